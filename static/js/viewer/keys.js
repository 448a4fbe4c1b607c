// The scene's page: its buttons and keys. templates/review/keys.html lists them for users.

import { choose } from "../stage.js";
import { ALWAYS, JUDGING } from "./acts.js";
import { boxOfChosen, step } from "./choosing.js";
import { slide, toggleLayer } from "./layers.js";
import "./names.js";
import { state } from "./news.js";
import { one, svg, toast, view, viewer } from "./page.js";
import "./pattern.js";

const ACTS = { Enter: "sign-off", a: "accept", r: "reject", l: "relabel", m: "missed", p: "new-part", c: "comment", z: "undo", n: "skip" };
const LAYERS = { o: "outlines", t: "names", v: "evidence", e: "edges", s: "segmentation", y: "hypotheses" };
const LOOKING = {
  j: () => step(1),
  k: () => step(-1),
  f: () => view.look(boxOfChosen()?.width ? boxOfChosen() : view.whole, boxOfChosen()?.width ? 0.8 : 1),
  h: () => viewer.classList.add("bare"),
  "[": () => slide(-5),
  "]": () => slide(5),
  "?": () => one("#keys").showModal(),
  Escape: () => choose(null),
};

// A colleague may sign off a moment before a key is pressed. That verdict is refused, and so stays in view.
let wasOpen = !state().signedOff;
viewer.addEventListener("patched", () => (wasOpen ||= !state().signedOff));

function act(name, button) {
  if (viewer.dataset.barred) toast(viewer.dataset.barred);
  else if (name in ALWAYS) ALWAYS[name](button);
  else if (name === "sign-off" && state().signedOff) ALWAYS.skip();
  else if (wasOpen) JUDGING[name](button);
  else toast("This scene is signed off. Reopen it to change it.", "warning");
}

viewer.addEventListener("click", (event) => {
  const button = event.target.closest("[data-act]");
  // After a click the keys belong to the stage again, or Enter would press the same button.
  if (event.detail && event.target.closest("button, .chip")) setTimeout(() => one("dialog[open]") || svg.focus({ preventScroll: true }));
  if (button) act(button.dataset.act, button);
});
viewer.addEventListener("pointerup", ({ target }) => target.type === "range" && svg.focus({ preventScroll: true }));

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const typing = target.matches("textarea, select, input:not([type=checkbox], [type=range])");
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.defaultPrevented || typing || one("dialog[open]") || (modified && (key !== "z" || event.shiftKey))) return;
  if (key === "Enter" && target !== svg && target !== document.body) return;
  if (target.type !== "range" && view.obeys(event)) return;
  if (key in LAYERS) toggleLayer(LAYERS[key]);
  else if (key in LOOKING) LOOKING[key]();
  else if (event.repeat || view.picking) return; // a key that is held must not sign off scene after scene
  else if (key === "b") one("#make-pattern")?.click();
  else if (key in ACTS) act(ACTS[key]);
  else if (/^[1-9]$/.test(key)) act("name-it", { dataset: { digit: key } });
  else return;
  event.preventDefault();
});
for (const ending of ["keyup", "blur"]) addEventListener(ending, () => viewer.classList.remove("bare"));
