// Keeps the names on the stage readable: none covers another, and a part too small to carry its name has none.

import { all, svg, viewer } from "./page.js";

const SMALLEST_PART = 56; // screen pixels
const FEW = 12; // so few names are all shown, however small their parts
const plates = new WeakMap();
let scale = 0;

function measure(names) {
  const fresh = names.filter((name) => !plates.has(name)).map((name) => [name, name.querySelector("text").getBBox()]);
  for (const [name, box] of fresh.filter(([, box]) => box.width)) {
    plates.set(name, { x: box.x - 7, y: box.y - 3, width: box.width + 14, height: box.height + 6 });
    for (const [side, value] of Object.entries(plates.get(name))) name.querySelector("rect").setAttribute(side, value);
  }
}

export function fitNames() {
  const names = all("#names > .name");
  const taken = [];
  const isFree = (box) => !taken.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
  measure(names);
  for (const name of names.filter((each) => plates.has(each))) {
    const plate = plates.get(name);
    const [x, y, size] = name.dataset.place.split(" ").map((value) => value * scale);
    const placed = (down) => new DOMRect(x + plate.x, y + plate.y + down, plate.width, plate.height);
    const lines = size >= SMALLEST_PART || names.length <= FEW ? [0, 1, -1, 2, -2] : [];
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
document.fonts.ready.then(() => {
  for (const name of all("#names > .name")) plates.delete(name);
  fitNames();
});
viewer.addEventListener("layered", fitNames);
