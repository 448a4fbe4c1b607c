// A box that is dragged on the photo goes to the dialog that makes it a pattern.

import { pickBox } from "../stage.js";
import { one, svg, view } from "./page.js";

async function makePattern() {
  const dragged = await pickBox(svg, "Drag a box round the pattern");
  if (!dragged) return;
  const [dialog, { left, top, right, bottom }] = [one("#pattern"), view.whole];
  const box = dragged.map((value, at) => (at % 2 ? Math.min(Math.max(value, top), bottom) : Math.min(Math.max(value, left), right)));
  const [crop, [x, y]] = [dialog.querySelector("svg svg"), box];
  dialog.querySelector("[name=box]").value = JSON.stringify(box);
  for (const each of [crop, crop.parentElement]) each.setAttribute("viewBox", [x, y, box[2] - x, box[3] - y].join(" "));
  for (const [name, value] of Object.entries({ x, y, width: box[2] - x, height: box[3] - y })) crop.setAttribute(name, value);
  dialog.showModal();
}

one("#make-pattern")?.addEventListener("click", makePattern);
