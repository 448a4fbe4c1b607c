// What was entered in a form comes back with its page, if the server refused it or the session had ended.

const STORE = "unsent form";
const here = () => location.pathname + location.search;
const isTick = (field) => ["checkbox", "radio"].includes(field.type);
const nameOf = (field) => (isTick(field) ? `${field.name}=${field.value}` : field.id || field.name);
const formsLike = (action) => [...document.querySelectorAll("main form[method=post]")].filter((form) => form.getAttribute("action") === action);

function isEntered(field) {
  // A field that sends itself shows the server's state.
  if (!field.name || ["password", "file"].includes(field.type) || field.closest("[data-submits]")) return false;
  // With the values that the page was opened with, a colleague's change is still noticed.
  if (field.type === "hidden") return field.name === "opened_with";
  if (field.type === "select-one") return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  return isTick(field) ? field.checked !== field.defaultChecked : field.value !== (field.defaultValue ?? field.value);
}

export function keepEntries(form, dialog) {
  const action = form.getAttribute("action");
  const entries = [...form.elements].filter(isEntered).map((field) => [nameOf(field), isTick(field) ? field.checked : field.value]);
  const hadFiles = [...form.elements].some((field) => field.files?.length);
  const number = formsLike(action).indexOf(form);
  sessionStorage.setItem(STORE, JSON.stringify({ page: here(), action, number, dialog: dialog?.id, entries, hadFiles }));
}

function putBack({ action, number, dialog, entries }) {
  const values = new Map(entries);
  if (dialog) document.querySelector(`[data-opens="${dialog}"]`)?.click();
  for (const field of formsLike(action)[number]?.elements ?? []) {
    if (!values.has(nameOf(field))) continue;
    field[isTick(field) ? "checked" : "value"] = values.get(nameOf(field));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

function sayUnsent({ hadFiles }) {
  const textContent = `Your session had ended, so that was not saved. ${hadFiles ? "Choose the files again." : "Send it again."}`;
  const notice = Object.assign(document.createElement("p"), { className: "notice warning", role: "alert", textContent });
  (document.querySelector("dialog[open] .stack, dialog.stack[open]") ?? document.querySelector("dialog[open]") ?? document.querySelector("main")).prepend(notice);
}

// By then the page's other scripts are listening.
addEventListener("load", () => {
  const [kept, refused] = [JSON.parse(sessionStorage.getItem(STORE)), document.querySelector(".notice.unsent")];
  if (document.querySelector("main.door")) {
    if (kept && refused) sessionStorage.setItem(STORE, JSON.stringify({ ...kept, signedOut: true }));
    return;
  }
  sessionStorage.removeItem(STORE);
  if (kept?.page !== here() || !(refused || kept.signedOut)) return;
  putBack(kept);
  if (kept.signedOut) sayUnsent(kept);
});
