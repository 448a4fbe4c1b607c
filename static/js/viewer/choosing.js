// The tabs beside the stage, stepping through their lists, and the close look at the find that is chosen.

import { choose } from "../stage.js";
import { loadTrace } from "./layers.js";
import { all, chosenRow, narrow, one, patch, piece, rows, svg, toast, view, viewer } from "./page.js";

const LEAST_PIXELS = 110; // a part smaller than this on the screen is zoomed in on
const PANELS = { d: "parts", a: "parts", h: "hypotheses", c: "comments" }; // by the first letter of a key

export function openTab(name) {
  for (const tab of all(".side [data-tab]")) tab.ariaPressed = String(tab.dataset.tab === name);
  for (const panel of all(".side [data-panel]")) panel.hidden = panel.dataset.panel !== name;
  if (name === "hypotheses") loadTrace();
}

export function inspect() {
  const key = chosenRow()?.dataset.choice;
  viewer.classList.toggle("has-choice", Boolean(svg.querySelector(".found.chosen, .lost.chosen")));
  for (const button of all("[data-needs-find]")) button.disabled = !key;
  one("#inspector").ariaBusy = String(Boolean(key));
  if (!key) return one("#inspector").replaceChildren();
  piece("finding", { key }).then(
    ({ page }) => {
      if (chosenRow()?.dataset.choice !== key) return;
      patch(page);
      one("#inspector").ariaBusy = "false";
      keepInSight(chosenRow());
    },
    (error) => toast(error.message, "error"),
  );
}

// Scrolls the row's own list. Only on a phone is the page that list.
function keepInSight(row) {
  const list = row?.closest(".scrolling");
  if (!list) return;
  if (narrow.matches) return row.scrollIntoView({ block: "nearest" });
  const [inner, outer] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
}

export function boxOfChosen() {
  const shape = svg.querySelector(".found.chosen, .lost.chosen");
  const pin = svg.querySelector(".pin.chosen")?.transform.baseVal[0].matrix;
  return shape?.getBBox() ?? (pin && { x: pin.e, y: pin.f, width: 0, height: 0 });
}

export function step(by) {
  const listed = all(".side [data-panel]:not([hidden]) button[data-choice]:not(.below)");
  if (!listed.length) return;
  const at = listed.findIndex((row) => row.classList.contains("chosen"));
  choose(listed.at(at < 0 ? Math.min(by, 0) : (at + by) % listed.length).dataset.choice);
}

// Goes on to the next find that waits for a verdict, and says whether there was one.
export function advance() {
  const at = rows().indexOf(chosenRow());
  const waiting = [...rows().slice(at + 1), ...rows().slice(0, Math.max(at, 0))];
  const next = waiting.find((row) => row.matches("[data-status=unreviewed]:not(.below, .saving, .unsaved)"));
  choose(next?.dataset.choice ?? null);
  if (!next) view.look(view.whole, 1);
  return Boolean(next);
}

document.addEventListener("chosen", ({ detail: { key, onStage } }) => {
  if (key) openTab(PANELS[key[0]]);
  for (const row of all(".side button[data-choice]:is(.chosen, [aria-current])")) row.ariaCurrent = row.matches(".chosen") ? "true" : null;
  inspect();
  keepInSight(one(".side button.chosen"));
  const box = boxOfChosen();
  if (box && !onStage) view.reveal(box, box.width ? LEAST_PIXELS : 0);
});

viewer.addEventListener("click", ({ target }) => {
  const { tab, step: by } = target.closest("[data-tab], [data-step]")?.dataset ?? {};
  if (tab) openTab(tab);
  if (by) step(Number(by));
});

// An address opens on a find (#d12) or a square (#left,top,side), once the stage knows its size.
function followHash() {
  const [x, y, side] = location.hash.slice(1).split(",").map(Number);
  if (/^#[adc]\d+$/.test(location.hash)) choose(location.hash.slice(1));
  else if (side > 0 && Number.isFinite(x + y + side)) view.look({ x, y, width: side, height: side });
}
svg.addEventListener("drawn", followHash, { once: true });
addEventListener("hashchange", followHash);
