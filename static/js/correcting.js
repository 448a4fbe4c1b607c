// The tools that correct a photo's outline. Each correction is sent at once, and the file is read again.

import { call, fetchPage } from "./api.js";
import { followDrags, mark, markStroke } from "./brushing.js";

const WAIT_SECONDS = 60;
const MIN_BOX_PIXELS = 8;
const HINTS = {
  pick: "Click the part, or a piece that its outline lacks.",
  box: "Drag a box round what is to be found.",
  part: "Dab or paint what belongs to the part.",
  ground: "Dab or paint a shadow or a hole.",
};

const tools = document.querySelector("[data-correcting]");
const svg = document.querySelector(".sketch");
const marks = svg.querySelector(".corrections");
const message = document.querySelector("#correcting-status");
const history = [JSON.parse(document.querySelector("#options").textContent)];
// By itself, a box would ask for the outline of what is in it.
const asPattern = "pattern" in tools.dataset ? { pattern: true } : {};
let [saved] = history;
let draft = null; // the options as they would be if the pointer were lifted now
let requests = Promise.resolve();

function draw({ picks = [], box, brushes = [], holes = true, every_object = false }) {
  marks.replaceChildren();
  for (const brush of brushes) markStroke(marks, `paints-${brush.paints}`, brush);
  if (box) mark(marks, "path", { class: "box", d: `M${box[0]},${box[1]}H${box[2]}V${box[3]}H${box[0]}Z` });
  for (const pick of picks) mark(marks, "path", { class: "pick", d: `M${pick}h0` });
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

function extend({ tool, points, radius, shiftKey }) {
  const [options, start, point] = [history.at(-1), points[0], points.at(-1)];
  if (tool === "pick") {
    draft = { ...options, every_object: false, picks: [...(shiftKey ? options.picks ?? [] : []), point] };
  } else if (tool === "box") {
    const smaller = Math.min(Math.abs(point[0] - start[0]), Math.abs(point[1] - start[1]));
    draft = smaller * svg.getScreenCTM().a < MIN_BOX_PIXELS ? options : { ...options, ...asPattern, box: [...start, ...point] };
  } else {
    draft = { ...options, brushes: [...(options.brushes ?? []), { paints: tool, radius, points }] };
  }
  draw(draft);
}

const hint = () => (message.textContent = HINTS[tools.elements.tool.value] ?? "");

followDrags(svg, tools, extend, () => draft !== history.at(-1) && correct(draft));
tools.addEventListener("change", ({ target }) => {
  if (target.name === "tool") hint();
  else if (target.name === "holes") correct({ ...history.at(-1), holes: target.checked });
  else if (target.name === "every_object") correct({ ...history.at(-1), every_object: target.checked, picks: [] });
});
tools.elements.undo.addEventListener("click", () => {
  history.pop();
  apply();
});
tools.elements.clear.addEventListener("click", () => {
  const { pattern, face, zones } = history.at(-1); // these are no corrections
  correct({ pattern, face, zones });
});
draw(history[0]);
hint();
