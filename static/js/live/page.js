// The Live page. The tally is on the server, so it outlasts a lost connection, a lost camera and a reload.

import { call, fetchPage, formOf } from "../api.js";
import { capture, closeCamera, nextCamera, openCamera, openClip, trouble } from "./camera.js";
import { draw } from "./drawing.js";
import { feed } from "./feeding.js";

const STALE_MS = 700; // without an answer, after which the camera's own picture shows
const RETRY_MS = 2000;
const LINES_MS = 400; // between requests for the tally's rows
const PATIENCE_MS = 10_000;
const STATES = {
  starting: "Starting…",
  slow: "Still waiting, for the catalogue's training or for a free worker…",
  unanswered: "The server's worker is not answering. Your tally is safe; trying again…",
};
const LOST = "The connection is lost. Your tally is safe; trying again…";

const byId = (id) => document.getElementById(id);
const { catalogue, clip } = byId("live").dataset;
const [video, canvas] = ["video", "canvas"].map((name) => document.querySelector(`.screen ${name}`));
let { tally } = byId("live").dataset;
let stopFeeding = () => {};
let [version, chosen, last, track, staleness, retrying, answered, connected] = [];
let [frames, lags, since] = [0, 0, performance.now()];

function say(text, isBad = false) {
  if (byId("state").textContent !== text) byId("state").textContent = text;
  byId("state").classList.toggle("is-bad", isBad);
}

function halt({ title = "Counting has stopped", message, status }) {
  stopFeeding();
  say("");
  if (clip) video.pause();
  const [heading, remedy] = byId("trouble").children;
  heading.textContent = status === 429 ? "Waiting for a turn" : title;
  remedy.textContent = message + (tally ? " What has been counted is kept." : "");
  byId("trouble").hidden = false;
  if (status === 429) retrying = setTimeout(() => attempt(connect), RETRY_MS);
}

const attempt = (work) => work().catch(halt);

let linesAsked = Promise.resolve();
let linesWaiting = false;

// One request at a time, and at most one more in wait.
function refreshLines() {
  if (linesWaiting) return;
  linesWaiting = true;
  linesAsked = linesAsked.then(async () => {
    linesWaiting = false;
    const { page } = await fetchPage(`/tallies/${tally}/lines/`);
    while (document.querySelector("#lines :active")) await new Promise(requestAnimationFrame); // or the tap is lost
    const [old, focused] = [byId("lines"), document.activeElement.dataset.part];
    const { scrollTop } = old.querySelector("ul");
    old.replaceWith(page.getElementById("lines"));
    byId("lines").querySelector("ul").scrollTop = scrollTop;
    document.querySelector(`[data-part="${focused}"]`)?.focus({ preventScroll: true });
    markChosen();
    await new Promise((resolve) => setTimeout(resolve, LINES_MS));
  }).catch(() => (version = undefined));
}

function markChosen() {
  for (const line of document.querySelectorAll("[data-part]")) line.setAttribute("aria-pressed", Number(line.dataset.part) === chosen);
}

function show() {
  canvas.hidden = false;
  draw(canvas, last.frame, last.pieces, chosen);
  const isAway = chosen && !last.pieces.some(({ parts }) => parts.includes(chosen));
  const name = isAway && document.querySelector(`[data-part="${chosen}"] .naming`)?.textContent;
  say(name ? `No ${name} is in view.` : video.ended ? "The clip has ended." : "");
}

function notePace(frame) {
  const now = performance.now();
  [frames, lags] = [frames + 1, lags + now - frame.taken];
  canvas.dispatchEvent(new CustomEvent("shown", { bubbles: true, detail: { taken: frame.taken, now } }));
  if (now - since < 1000) return;
  byId("pace").textContent = `${Math.round((1000 * frames) / (now - since))} fps · ${Math.round(lags / frames)} ms behind`;
  [frames, lags, since] = [0, 0, now];
}

function onAnswer(answer, frame) {
  if (answer.version !== version) refreshLines();
  version = answer.version;
  if (answer.state !== "tracking") {
    frame.picture.close();
    if (answer.state === "paused") return attempt(pausedOrFailed);
    if (clip) video.pause();
    if (answered || answer.state === "unanswered") return say(STATES.unanswered, true);
    return say(performance.now() - connected > PATIENCE_MS ? STATES.slow : STATES.starting);
  }
  last?.frame.picture.close();
  [last, answered] = [{ frame, pieces: answer.in_view }, true];
  show();
  notePace(frame);
  clearTimeout(staleness);
  staleness = setTimeout(() => (canvas.hidden = !video.ended), STALE_MS);
  if (clip && video.paused && !video.ended) video.play();
}

function onFault(error) {
  if (error.status < 500) return halt(error);
  say(LOST, true);
  if (clip) video.pause();
}

// A session that gave way to another goes on by itself. One that failed or was cancelled waits for a person.
async function pausedOrFailed() {
  stopFeeding();
  const { job } = await call("GET", `tallies/${tally}/`);
  if (job.state === "failed" || job.state === "cancelled") throw new Error(job.error || "An editor cancelled the session.");
  await connect();
}

async function connect() {
  clearTimeout(retrying);
  if (tally) await call("POST", `tallies/${tally}/resume/`, {});
  else tally = (await call("POST", "tallies/", { catalogue, order: byId("order")?.value || null })).id;
  const query = new URLSearchParams(location.search);
  query.set("tally", tally);
  history.replaceState(null, "", `?${query}`);
  [byId("trouble").hidden, byId("finish").disabled, answered, connected] = [true, false, false, performance.now()];
  say(STATES.starting);
  stopFeeding();
  stopFeeding = feed(video, tally, { onAnswer, onFault });
}

async function open(deviceId) {
  if (clip) {
    await openClip(video, clip);
  } else {
    track = await openCamera(video, deviceId);
    track.onended = () => halt(trouble("The camera has stopped", "It was unplugged, or its permission was taken away."));
    byId("switch").hidden = !(await nextCamera(track));
    navigator.wakeLock?.request().catch(() => {}); // a phone on a stand would fall asleep
  }
  byId("keep").disabled = false;
  await connect();
}

async function keep() {
  const note = byId("kept");
  note.textContent = "Keeping…";
  try {
    const { jpeg, picture } = await capture(video, Infinity, 0.95);
    picture.close();
    const name = `Live ${new Date().toLocaleString("sv").replaceAll(":", ".")}.jpg`;
    const { page } = await call("POST", "scenes/", formOf([["catalogue", catalogue], ["image", new File([jpeg], name)]]));
    note.replaceChildren(Object.assign(document.createElement("a"), { href: page, target: "_blank", textContent: "Kept as a scene" }));
  } catch (error) {
    note.textContent = `Not kept. ${error.message}`;
  }
}

async function finish() {
  stopFeeding();
  say("Finishing…");
  const { page } = await call("POST", `tallies/${tally}/finish/`, { wait: 5 });
  closeCamera(video);
  location.replace(page);
}

async function chooseOrder({ target }) {
  if (!tally) return;
  await call("PATCH", `tallies/${tally}/`, { order: target.value || null });
  refreshLines();
}

document.addEventListener("click", ({ target }) => {
  const part = Number(target.closest("[data-part]")?.dataset.part);
  if (!part) return;
  chosen = part === chosen ? undefined : part;
  markChosen();
  if (last && !canvas.hidden) show();
});
video.onresize = () => video.parentNode.style.setProperty("--shape", `${video.videoWidth} / ${video.videoHeight}`);
video.onended = () => {
  if (last) show();
  setTimeout(refreshLines, 1000);
};
byId("again").onclick = () => attempt(() => open(track?.readyState === "live" && track.getSettings().deviceId));
byId("switch").onclick = () => attempt(async () => open(await nextCamera(track)));
byId("keep").onclick = keep;
byId("finish").onclick = () => attempt(finish);
byId("order")?.addEventListener("change", (event) => attempt(() => chooseOrder(event)));
attempt(open);
