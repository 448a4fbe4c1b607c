// Behaviour that any page asks for with data attributes.

import "./copying.js";
import "./submitting.js";

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  target.closest("[data-closes]")?.closest("dialog").close();
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (opener || !menu.contains(target)) menu.open = false;
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

let pressed = null;
document.addEventListener("pointerdown", ({ target }) => (pressed = target));
for (const ending of ["pointerup", "pointercancel", "contextmenu"]) document.addEventListener(ending, () => (pressed = null));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // Replacing a live region would lose a click that has begun, or what was entered in its dialog. It will ask again.
  const inUse = detail.target.contains(pressed) || detail.target.querySelector("dialog[open]");
  if (detail.target.matches("[hx-trigger^=every]") && inUse) detail.shouldSwap = false;
});
