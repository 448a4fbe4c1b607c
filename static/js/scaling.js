// The dialog that sets a scene's scale. It steps aside while two points are clicked in the photo.

import { pick } from "./stage.js";

const dialog = document.getElementById("scale");
const fields = dialog.querySelector("form").elements;
const picker = document.getElementById("scale-pick");
const OWN_FIELDS = { points: "mm", px_per_mm: "px_per_mm", markers: "bar" };

function update() {
  for (const [source, name] of Object.entries(OWN_FIELDS)) {
    fields[name].disabled = fields[name].closest(".field").hidden = fields.source.value !== source;
    fields[name].required = name !== "bar";
  }
  if (!picker) return;
  picker.hidden = fields.source.value !== "points";
  picker.lastElementChild.textContent = fields.points.value ? "Click again" : "Click the points";
}

async function pickPoints() {
  const svg = document.querySelector(".stage > svg");
  const line = document.createElementNS(svg.namespaceURI, "path");
  const draw = (...ends) => line.setAttribute("d", `M${ends.map(({ x, y }) => `${x},${y}`).join(" ")}`);
  dialog.close();
  const start = await pick(svg, "Zoom in, and click the first point on the table");
  if (start) {
    draw(start, start);
    document.getElementById("ruler").replaceChildren(line);
    const end = await pick(svg, "Click the second point, far from the first");
    if (end) draw(start, end);
    fields.points.value = end ? [start.x, start.y, end.x, end.y].map((n) => n.toFixed(2)).join() : "";
  }
  update();
  dialog.showModal();
  fields.mm.focus();
}

fields.source.addEventListener("change", update);
picker?.addEventListener("click", pickPoints);
dialog.addEventListener("submit", (event) => {
  if (fields.source.value !== "points" || fields.points.value || !picker) return;
  event.preventDefault();
  pickPoints();
});
update();
