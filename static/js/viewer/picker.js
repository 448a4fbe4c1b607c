// The dialog in which a part is chosen by typing, or among the likely ones.

import { all, holdKeys, one, piece } from "./page.js";

const dialog = one("#picker");
const search = dialog?.querySelector("input");
let [about, loading, settle] = ["", Promise.resolve(), () => {}];

const options = () => all("#picker [data-part]");

function load() {
  const words = search.value;
  loading = piece("choices", { q: words, key: about }).then(
    ({ page }) => {
      if (words !== search.value) return;
      one("#choices").replaceChildren(...page.body.childNodes);
      options()[0]?.classList.add("marked");
    },
    ({ message }) => one("#choices").replaceChildren(Object.assign(document.createElement("p"), { className: "fault", textContent: message })),
  );
}

function move(by) {
  const at = options().findIndex((option) => option.classList.contains("marked"));
  options()[at]?.classList.remove("marked");
  const next = options().at((at + by) % options().length);
  next?.classList.add("marked");
  next?.scrollIntoView({ block: "nearest" });
}

// Resolves to the part's {part, name}, or to null. `key` names a find whose rivals are offered first.
export function pickPart(title, key = "") {
  [about, search.value] = [key, ""];
  dialog.querySelector("h2").textContent = title;
  one("#choices").replaceChildren();
  load();
  dialog.showModal();
  return new Promise((resolve) => (settle = resolve));
}

search?.addEventListener("input", load);
search?.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (by === undefined || event.isComposing) return;
  event.preventDefault();
  if (by) loading.then(() => move(by));
  else holdKeys(loading.then(() => one("#choices .marked")?.click()));
});
dialog?.addEventListener("click", ({ target }) => {
  const option = target.closest("[data-part]");
  if (!option) return;
  dialog.close();
  settle(option.dataset);
});
dialog?.addEventListener("close", () => dialog.open || settle(null)); // it may have been opened again by now
