// Keeps the names on the stage readable: none covers another, and a part too small to carry its name has none.
// On a phone each find has only the number of its row, where there is room for the whole name.

import { all, narrow, rows, svg, viewer } from "./page.js";

const SMALLEST_PART = 56; // screen pixels
const FEW = 12; // so few names are all shown, however small their parts
const FEW_NUMBERS = 40;
const plates = new WeakMap();
let scale = 0;

function number() {
  const numbers = new Map(rows().map((row, at) => [row.dataset.choice, String(at + 1)]));
  for (const name of all("#names > .name")) {
    const [text, wanted] = [name.querySelector(".ordinal"), numbers.get(name.dataset.choice)];
    if (text.textContent === wanted) continue;
    text.textContent = wanted;
    plates.delete(name);
  }
}

function measure(names) {
  const [across, down] = narrow.matches ? [4, 0] : [7, 3];
  const fresh = names.filter((name) => !plates.has(name)).map((name) => [name, name.querySelector(narrow.matches ? ".ordinal" : "text").getBBox()]);
  for (const [name, box] of fresh.filter(([, box]) => box.width)) {
    plates.set(name, { x: box.x - across, y: box.y - down, width: box.width + 2 * across, height: box.height + 2 * down });
    for (const [side, value] of Object.entries(plates.get(name))) name.querySelector("rect").setAttribute(side, value);
  }
}

export function fitNames() {
  const names = all("#names > .name");
  const taken = [];
  const isFree = (box) => !taken.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
  if (narrow.matches) number();
  measure(names);
  for (const name of names.filter((each) => plates.has(each))) {
    const plate = plates.get(name);
    const [x, y, size] = name.dataset.place.split(" ").map((value) => value * scale);
    const placed = (down) => new DOMRect(x + plate.x, y + plate.y + down, plate.width, plate.height);
    const lines = size >= SMALLEST_PART || names.length <= (narrow.matches ? FEW_NUMBERS : FEW) ? [0, 1, -1, 2, -2] : [];
    const down = lines.map((line) => line * (plate.height + 3)).find((each) => isFree(placed(each)));
    if (down !== undefined) taken.push(placed(down));
    name.classList.toggle("crowded", down === undefined);
    name.firstElementChild.style.setProperty("--down", `${down ?? 0}px`);
  }
}

svg.addEventListener("drawn", ({ detail }) => {
  if (detail === scale) return;
  scale = detail;
  fitNames();
});
document.addEventListener("chosen", fitNames); // a name that was hidden has had no size
function measureAgain() {
  for (const name of all("#names > .name")) plates.delete(name);
  fitNames();
}
document.fonts.ready.then(measureAgain);
narrow.addEventListener("change", measureAgain);
viewer.addEventListener("layered", fitNames);
