// Placing a view's named points. Each row of the form is one point, and the stage shows the rows.

import { call } from "./api.js";
import { followDrags } from "./brushing.js";

const form = document.querySelector("[data-pointing]");
const svg = document.querySelector(".zoning");
const [rows, marks, fault] = [form.querySelector(".point-rows"), svg.querySelector(".points"), form.querySelector(".fault")];
const [named, defaultPick] = ["named-points", "default-pick"].map((id) => JSON.parse(document.getElementById(id).textContent));
const [across, , , down, left, top] = form.dataset.fromThumbnail.match(/-?[\d.]+(e[-+]?\d+)?/g).map(Number);
const decimals = Math.min(Math.max(Math.ceil(-Math.log10(across)), 0), 12); // as fine as a unit of the thumbnail
const field = (row, name) => row.querySelector(`[name=${name}]`);
const placeOf = (row) => ["x", "y"].map((name) => field(row, name).valueAsNumber);

function draw() {
  marks.replaceChildren();
  for (const row of rows.children) {
    const [x, y] = placeOf(row);
    if (Number.isNaN(x + y)) continue;
    const mark = marks.appendChild(document.getElementById("point-mark").content.querySelector(".point").cloneNode(true));
    mark.setAttribute("transform", `translate(${(x - left) / across} ${(y - top) / down})`);
    mark.classList.toggle("chosen", field(row, "chosen").checked);
    mark.querySelector("text").textContent = field(row, "name").value;
  }
  fault.textContent = "";
}

function put(row, place, isDefault = false) {
  [field(row, "x").value, field(row, "y").value] = place;
  row.isDefault = isDefault;
  draw();
}

const rounded = (place) => place.map((value) => Number(value.toFixed(decimals)));

function addRow(name, place) {
  const row = rows.appendChild(document.getElementById("point-row").content.firstElementChild.cloneNode(true));
  const [button, isPick] = [row.querySelector("button"), name === "pick"];
  Object.assign(field(row, "name"), { value: name, readOnly: isPick });
  if (isPick) button.textContent = "Default";
  button.addEventListener("click", () => {
    if (isPick) return put(row, rounded(defaultPick), true);
    row.remove();
    choose(rows.lastElementChild);
  });
  row.addEventListener("focusin", () => choose(row));
  row.addEventListener("input", ({ target }) => {
    row.isDefault &&= target.type === "radio";
    draw();
  });
  put(row, place ?? rounded(defaultPick), !place);
  return row;
}

function choose(row) {
  field(row, "chosen").checked = true;
  draw();
}

async function save(event) {
  event.preventDefault();
  const names = [...rows.children].map((row) => field(row, "name").value.trim());
  const points = [...rows.children].flatMap((row, number) => (row.isDefault ? [] : [[names[number], placeOf(row)]]));
  try {
    if (new Set(names).size < names.length) throw new Error("two points have one name; give each its own");
    await call("POST", `views/${form.dataset.pointing}/points/`, { points: Object.fromEntries(points) });
    location.assign(form.dataset.back);
  } catch (error) {
    fault.textContent = error.message[0].toUpperCase() + error.message.slice(1);
  }
}

function place({ points }) {
  const [x, y] = points.at(-1);
  put(rows.querySelector(":checked").parentElement, rounded([left + x * across, top + y * down]));
}

const { pick, ...others } = named ?? {};
choose(addRow("pick", pick));
for (const [name, at] of Object.entries(others)) addRow(name, at);
followDrags(svg, form, place, draw);
form.elements.add.addEventListener("click", () => field(addRow("", ["", ""]), "name").focus());
form.addEventListener("submit", save);
