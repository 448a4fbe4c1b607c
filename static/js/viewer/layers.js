// What the stage shows: the layers that are ticked, and the finds that reach the slider's score.

import { all, one, patch, piece, toast, viewer } from "./page.js";

const form = one("#layers");
const slider = one("#least-score");
const remembered = JSON.parse(sessionStorage.layers ?? "{}");
let [evidence, traceNotice] = [null, ""];

export const belowTheSlider = () => all("#findings > .below");

function apply() {
  // Outlines are most of the page, so it holds each only once.
  for (const casing of all(".casing:not([d])")) casing.setAttribute("d", casing.nextElementSibling.getAttribute("d"));
  const on = new Set(all("#layers :checked").map((box) => box.name));
  for (const each of all("[data-layer]")) each.classList.toggle("on", on.has(each.dataset.layer));
  viewer.classList.toggle("shows-evidence", on.has("evidence"));
  viewer.classList.toggle("dimmed", on.has("edges") || on.has("segmentation"));
  if (on.has("evidence")) evidence ??= piece("evidence").then(({ page }) => patch(page), (error) => toast(error.message, "error"));
  const edges = one("#trace-layers [data-href]");
  if (edges && on.has("edges")) edges.setAttribute("href", edges.dataset.href);
  if (one("#layers [data-traced]:checked")) awaitTrace();
  filter();
  viewer.dispatchEvent(new Event("layered"));
}

// A find that someone has judged, or that has no score, always shows.
function filter() {
  const isBelow = ({ dataset }) => dataset.status === "unreviewed" && dataset.score && Math.round(100 * dataset.score) < slider.valueAsNumber;
  const below = new Set(all("#findings > .find").filter(isBelow).map((row) => row.dataset.choice));
  for (const each of all(".viewer [data-choice]")) each.classList.toggle("below", below.has(each.dataset.choice));
  one("[for=least-score] output").value = `${slider.value}%`;
  one("#below").hidden = !below.size;
  one("#below output").value = `${below.size} hidden by the slider`;
}

export const loadTrace = () => htmx.trigger("#trace", "wanted");

// Why a layer is still empty is said on a tab that may be closed.
function awaitTrace() {
  loadTrace();
  const notice = one("#trace > .notice span")?.textContent ?? "";
  if (notice !== traceNotice) toast((traceNotice = notice));
}

export function toggleLayer(name) {
  form.elements[name].click();
}

export function slide(steps) {
  slider.valueAsNumber += steps;
  filter();
}

// Those that start a job are not carried on to the next scene.
const lasting = all("#layers [type=checkbox]:not([data-traced])");
for (const box of lasting) box.checked = remembered[box.name] ?? box.checked;
form.addEventListener("change", () => {
  sessionStorage.layers = JSON.stringify(Object.fromEntries(lasting.map((box) => [box.name, box.checked])));
  apply();
});
slider.addEventListener("input", filter);
viewer.addEventListener("patched", apply);
document.addEventListener("htmx:afterSettle", apply);
apply();
