// What a reviewer does. The page moves on at once, and the requests follow in order.

import { call } from "../api.js";
import { choose, pick } from "../stage.js";
import { advance, inspected, openTab } from "./choosing.js";
import { belowTheSlider } from "./layers.js";
import { refresh, state } from "./news.js";
import { all, chosenRow, one, rows, svg, toast, viewer } from "./page.js";
import { pickPart } from "./picker.js";

const scene = Number(viewer.dataset.scene);
const justSigned = JSON.parse(sessionStorage.signed ?? "null"); // the scene before this one, which Undo goes back to
sessionStorage.removeItem("signed");
let queue = Promise.resolve();
let [unsent, failures] = [0, 0];

const post = (path, body = {}) => call("POST", `${path}/`, body);

function send(work) {
  unsent += 1;
  queue = queue.then(async () => {
    let after;
    try {
      after = await work();
    } catch (error) {
      failures += 1;
      toast(error.message, "error");
    }
    unsent -= 1;
    await refresh().catch(() => {});
    if (!unsent) for (const row of all(".saving")) row.classList.remove("saving");
    after?.();
  });
}

// A verdict is about what the row shows: people's correction if it has one, or else the engine's find.
function subjectOf({ dataset }) {
  return dataset.detection && dataset.status !== "relabelled" ? { detection: dataset.detection } : { annotation: dataset.annotation };
}

function judge(row, fields) {
  row.classList.add("saving");
  if (!advance()) toast("That was the last find. Enter signs the scene off.");
  send(async () => {
    const verdict = await post("verdicts", { ...subjectOf(row), ...fields });
    if (verdict.disputed) return () => showObstacle("Someone else sees that differently. Both verdicts are kept.", row.dataset.choice);
  });
}

function showObstacle(text, key) {
  choose(key);
  toast(text, "warning");
}

function ask(id) {
  const dialog = one(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const done = () => {
      resolve(dialog.returnValue ? dialog.querySelector("[name=text]").value : null);
      if (dialog.returnValue) dialog.querySelector("form").reset();
    };
    dialog.addEventListener("close", done, { once: true });
  });
}

const withFind = (act) => () => (chosenRow() ? act(chosenRow()) : advance() || toast("Choose a find first."));

function goOn() {
  const query = new URLSearchParams({ after: scene, batch: new URLSearchParams(location.search).get("batch") ?? "" });
  location.assign(`${viewer.dataset.next}?${query}`);
}

// Those that only an open scene allows.
export const JUDGING = {
  accept: withFind((row) => judge(row, { action: "accept" })),
  reject: withFind((row) => judge(row, { action: "reject" })),

  relabel: withFind(async (row) => {
    const picked = await pickPart("Which part is it?", row.dataset.choice);
    if (picked) judge(row, { action: "relabel", part: picked.part });
  }),

  "name-it": ({ dataset }) => judge(chosenRow(), dataset.own ? { action: "accept" } : { action: "relabel", part: dataset.part }),

  async missed() {
    const picked = await pickPart("Which part was missed?");
    const place = picked && (await pick(svg, `Click on ${picked.name}, or drag from one end of it to the other`, true));
    if (!place) return;
    toast(`Fitting ${picked.name} to the edges…`);
    send(async () => {
      const verdict = await post("verdicts", { action: "add", scene, part: picked.part, point: [place.x, place.y], diameter: place.diameter });
      toast(`Added ${picked.name}. If it lies wrong, undo and drag across the part.`);
      return () => choose(verdict.detection ? `d${verdict.detection}` : `a${verdict.annotation}`, svg);
    });
  },

  "new-part": withFind(async ({ dataset }) => {
    if (!one("#naming") || !dataset.unknown) return toast("An editor can make an unknown object a new part.");
    const name = await ask("#naming");
    if (!name) return;
    advance();
    send(async () => {
      const verdict = await post("verdicts/new-part", { detection: dataset.detection, name });
      toast(`${verdict.name} is now a part. Train again to have it found.`, "success");
    });
  }),

  uphold: ({ dataset }) => send(async () => void (await post(`verdicts/${dataset.verdict}/uphold`, { overrules: dataset.overrules.split(" ").filter(Boolean) }))),

  "reject-hidden"() {
    const detections = belowTheSlider().map((row) => row.dataset.detection);
    send(async () => void (await post("verdicts/bulk", { decision: "reject", detections })));
  },

  "sign-off"() {
    const [seen, failed] = [state().seen, failures];
    send(async () => {
      if (failures > failed || state().signedOff) return; // a verdict that was refused must not turn into an acceptance
      const blocked = rows().find((row) => row.dataset.obstacle);
      if (blocked) return () => showObstacle(blocked.dataset.obstacle, blocked.dataset.choice);
      if (belowTheSlider().length) return toast("The slider hides finds that nobody has judged. Reject them, or slide back.", "warning");
      const event = await post(`reviews/${scene}/sign-off`, { recognition: viewer.dataset.recognition, seen });
      sessionStorage.signed = JSON.stringify({ scene, event: event.id, page: location.pathname + location.search, name: viewer.dataset.name });
      unsent = 0;
      goOn();
      await new Promise(() => {}); // the page is leaving, and keys pressed meanwhile were not meant for it
    });
  },
};

export const ALWAYS = {
  skip: () => send(async () => goOn),
  reopen: () => send(async () => void (await post(`reviews/${scene}/reopen`))),

  undo: () =>
    send(async () => {
      const back = justSigned && justSigned.scene !== scene && Number(state().undo || 0) < justSigned.event;
      if (!back && !state().undo) return toast("You have nothing to undo in this scene.");
      const key = state().undoes;
      const { summary } = await post(`events/${back ? justSigned.event : state().undo}/undo`);
      if (back) return () => location.assign(justSigned.page);
      toast(`You ${summary}.`);
      return () => choose(one(`[data-choice="${key}"]`) ? key : null);
    }),

  async comment() {
    const place = await pick(svg, "Click where the comment belongs");
    const text = place && (await ask("#commenting"));
    if (!text) return;
    const [x, y] = [Math.min(Math.max(place.x, 0), viewer.dataset.width), Math.min(Math.max(place.y, 0), viewer.dataset.height)];
    send(async () => {
      const made = await post("comments", { scene, text, x, y });
      return () => choose(`c${made.id}`, svg);
    });
  },
  resolve: ({ dataset }) => send(async () => void (await post(`comments/${dataset.comment}/${dataset.verb}`))),
  "delete-comment": ({ dataset }) => confirm("Delete this comment?") && send(async () => void (await call("DELETE", `comments/${dataset.comment}/`))),
};

export async function nameByDigit(digit) {
  const row = chosenRow();
  await inspected();
  if (row && row === chosenRow()) one(`#inspector [data-digit="${digit}"]`)?.click();
}

viewer.addEventListener("submit", (event) => {
  const { replyTo } = event.target.dataset;
  if (replyTo === undefined) return;
  event.preventDefault();
  const { id, value: text } = event.target.elements.text;
  send(async () => {
    await post("comments", { scene, text, reply_to: replyTo || null });
    document.getElementById(id).value = "";
    openTab("comments");
  });
});
viewer.addEventListener("change", ({ target }) => {
  if (target.id === "assignee") send(async () => void (await post("reviews/assign", { scenes: [scene], assignee: target.value || null })));
});
addEventListener("beforeunload", (event) => unsent > 0 && event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
if (justSigned) toast(`Signed off ${justSigned.name}. Z takes that back.`, "success");
