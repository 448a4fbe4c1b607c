// The brush for a view's zones. The strokes are sent together, so that a training never sees half of them.

import { call } from "./api.js";
import { followDrags, markStroke } from "./brushing.js";

const tools = document.querySelector("[data-zoning]");
const svg = document.querySelector(".zoning");
const [stored, brushed] = svg.querySelector(".zones").children;
const [saveButton, leave, fault] = ["save-zones", "leave-zones", "zoning-fault"].map((id) => document.getElementById(id));
const fromThumbnail = tools.dataset.fromThumbnail.match(/-?[\d.]+(e[-+]?\d+)?/g).map(Number);
const history = [{ cleared: false, strokes: [] }];
let draft = null;

function draw({ cleared, strokes }) {
  stored.classList.toggle("cleared", cleared);
  brushed.replaceChildren();
  for (const stroke of strokes) markStroke(brushed, stroke.erases ? "erases" : "paints", stroke);
  tools.elements.undo.disabled = saveButton.disabled = history.length < 2;
  tools.elements.clear.disabled = !strokes.length && (cleared || !stored.children.length);
  fault.textContent = "";
}

function step(state) {
  history.push(state);
  draw(state);
}

function inViewsUnits({ erases, radius, points }) {
  const [across, , , down, left, top] = fromThumbnail;
  return { erases, radius: radius * across, points: points.map(([x, y]) => [left + x * across, top + y * down]) };
}

const guard = (event) => history.length > 1 && event.preventDefault();

async function save() {
  const { cleared, strokes } = history.at(-1);
  saveButton.disabled = true;
  try {
    await call("POST", `views/${tools.dataset.zoning}/zones/`, { zones: cleared ? [] : undefined, strokes: strokes.map(inViewsUnits) });
    leave.click();
  } catch (error) {
    [saveButton.disabled, fault.textContent] = [false, error.message[0].toUpperCase() + error.message.slice(1)];
  }
}

function extend({ tool, radius, points }) {
  const { cleared, strokes } = history.at(-1);
  draw((draft = { cleared, strokes: [...strokes, { erases: tool === "erase", radius, points }] }));
}

followDrags(svg, tools, extend, () => step(draft));
tools.elements.clear.addEventListener("click", () => step({ cleared: true, strokes: [] }));
tools.elements.undo.addEventListener("click", () => {
  history.pop();
  draw(history.at(-1));
});
saveButton.addEventListener("click", save);
leave.addEventListener("click", () => removeEventListener("beforeunload", guard));
addEventListener("beforeunload", guard);
draw(history[0]);
