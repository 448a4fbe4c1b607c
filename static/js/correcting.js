// The tools that correct a photo's outline. Each correction is sent at once, and the file is read again.

import { call, fetchPage } from "./api.js";
import { pointIn } from "./stage.js";

const SVG = "http://www.w3.org/2000/svg";
const WAIT_SECONDS = 60;
const MIN_BOX_PIXELS = 8;
const HINTS = {
  pick: "Click the part, or a piece that its outline lacks.",
  box: "Drag a box round the part.",
  part: "Dab or paint what belongs to the part.",
  ground: "Dab or paint a shadow or a hole.",
};

const tools = document.querySelector("[data-correcting]");
const svg = document.querySelector(".sketch");
const marks = svg.querySelector(".corrections");
const message = document.querySelector("#correcting-status");
const history = [JSON.parse(document.querySelector("#options").textContent)];
let [saved] = history;
let draft = null; // the options as they would be if the pointer were lifted now
let start = null;
let requests = Promise.resolve();

function mark(tag, attributes) {
  const element = marks.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
}

function draw({ picks = [], box, brushes = [], holes = true, every_object = false }) {
  marks.replaceChildren();
  for (const { paints, radius, points } of brushes) {
    mark("path", { class: `brush paints-${paints}`, "stroke-width": 2 * radius, d: `M${points.join(" ")}h0` });
  }
  if (box) mark("path", { class: "box", d: `M${box[0]},${box[1]}H${box[2]}V${box[3]}H${box[0]}Z` });
  for (const pick of picks) mark("path", { class: "pick", d: `M${pick}h0` });
  tools.elements.holes.checked = holes;
  tools.elements.every_object.checked = every_object;
  tools.elements.undo.disabled = history.length < 2;
}

// Only what was changed here replaces the file's present options, so that others' corrections stay.
function laidOver(present, options) {
  const changed = Object.keys({ ...saved, ...options }).filter((name) => options[name] !== saved[name]);
  const ours = new Set([saved, options].flatMap(({ brushes = [] }) => brushes.map(({ paints, points }) => paints + points)));
  const theirs = (present.brushes ?? []).filter(({ paints, points }) => !ours.has(paints + points));
  return { ...present, ...Object.fromEntries(changed.map((name) => [name, options[name]])), brushes: [...theirs, ...(options.brushes ?? [])] };
}

async function readAgain(options) {
  if (options !== history.at(-1)) return; // a later correction is waiting
  message.textContent = "Tracing…";
  try {
    const path = `files/${tools.dataset.correcting}/`;
    await call("PATCH", path, { options: laidOver((await call("GET", path)).options, options), wait: WAIT_SECONDS });
    saved = options;
    const { page } = await fetchPage(location.href);
    for (const id of ["shapes", "outcome"]) document.getElementById(id).replaceWith(page.getElementById(id));
    message.textContent = "Saved";
  } catch (error) {
    message.textContent = error.message;
  }
}

function apply() {
  const options = history.at(-1);
  draw(options);
  requests = requests.then(() => readAgain(options));
}

function correct(options) {
  history.push(options);
  apply();
}

function extend(event) {
  const { x, y } = pointIn(svg, event);
  const point = [x, y].map((value) => Math.round(value * 10) / 10);
  const options = history.at(-1);
  const tool = svg.dataset.tool;
  start ??= point;
  if (tool === "pick") {
    draft = { ...options, every_object: false, picks: [...(event.shiftKey ? options.picks ?? [] : []), point] };
  } else if (tool === "box") {
    const smaller = Math.min(Math.abs(point[0] - start[0]), Math.abs(point[1] - start[1]));
    draft = smaller * svg.getScreenCTM().a < MIN_BOX_PIXELS ? options : { ...options, box: [...start, ...point] };
  } else {
    const radius = tools.elements.size.valueAsNumber / 2 / svg.getScreenCTM().a;
    const points = [...(draft?.brushes.at(-1).points ?? []), point];
    draft = { ...options, brushes: [...(options.brushes ?? []), { paints: tool, radius, points }] };
  }
  draw(draft);
}

svg.addEventListener("pointerdown", (event) => {
  if (!svg.dataset.tool || !event.isPrimary || event.button) return;
  svg.setPointerCapture(event.pointerId);
  extend(event);
});
svg.addEventListener("pointermove", (event) => draft && event.isPrimary && extend(event));
svg.addEventListener("lostpointercapture", () => {
  if (draft && draft !== history.at(-1)) correct(draft);
  draft = start = null;
});

function takeTool() {
  const { value } = tools.elements.tool;
  if (value) svg.dataset.tool = value;
  else delete svg.dataset.tool;
  message.textContent = HINTS[value] ?? "";
}

tools.addEventListener("change", ({ target }) => {
  if (target.name === "tool") takeTool();
  else if (target.name === "holes") correct({ ...history.at(-1), holes: target.checked });
  else if (target.name === "every_object") correct({ ...history.at(-1), every_object: target.checked, picks: [] });
});
tools.elements.undo.addEventListener("click", () => {
  history.pop();
  apply();
});
tools.elements.clear.addEventListener("click", () => correct({}));
draw(history[0]);
takeTool();
