// A button with `data-picks` asks for a click in the photo, and sends its form with that point as `x` and `y`.

import { pick } from "./stage.js";

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-picks]");
  const point = button && (await pick(document.querySelector(".stage > svg"), button.dataset.picks));
  if (!point) return;
  for (const name of ["x", "y"]) button.form.elements[name].value = point[name].toFixed(1);
  button.form.requestSubmit();
});
