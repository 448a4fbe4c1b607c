// The bar of actions for the rows that are ticked.

const ticks = () => [...document.querySelectorAll(".tick input")];

function update() {
  const bar = document.querySelector(".selection");
  if (!bar) return;
  const chosen = ticks().filter((tick) => tick.checked);
  const every = bar.querySelector("[name=every]");
  bar.hidden = !chosen.length;
  bar.querySelector("output").value = `${every.checked ? every.dataset.count : chosen.length} chosen`;
  const merging = bar.querySelector("[data-opens=merging]");
  if (!merging) return;
  merging.disabled = chosen.length < 2 || every.checked;
  document.querySelector("[name=kept]").replaceChildren(...chosen.map((tick) => new Option(tick.dataset.name, tick.value)));
}

document.addEventListener("change", ({ target }) => {
  if (target.name === "every") ticks().forEach((tick) => (tick.checked = target.checked));
  else if (target.closest(".tick")) target.form.querySelectorAll("[name=every]").forEach((every) => (every.checked = false));
  else return;
  update();
});
document.addEventListener("reset", () => setTimeout(update));
addEventListener("pageshow", update);

// Enter would press the form's first button, which archives.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#parts dialog input")) return;
  event.preventDefault();
  event.target.closest("dialog").querySelector(".primary").click();
});
