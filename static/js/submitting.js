// Forms are sent once, and a dialog stays as it is, with the cause, when the server refuses what was entered.

import { csrfToken } from "./api.js";
import { keepEntries } from "./unsent.js";

const DOUBLE_CLICK_MS = 3000;
const firstToken = csrfToken();

let visit; // tells the server a form that is sent on purpose after going Back from one that is sent twice
const pressedAt = new WeakMap();
const newVisit = () => (visit = String(Math.random()));
newVisit();
addEventListener("pageshow", ({ persisted }) => persisted && newVisit());

function isSecondClick(button) {
  const last = button && pressedAt.get(button);
  if (last?.visit === visit && Date.now() - last.time < DOUBLE_CLICK_MS) return true;
  if (button) pressedAt.set(button, { visit, time: Date.now() });
  return false;
}

function showRefusal(dialog, text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error refused", role: "alert", textContent: text });
  const buttons = [...dialog.querySelectorAll(".row")].at(-1);
  if (buttons) buttons.before(notice);
  else dialog.append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function go(address) {
  const [target, here] = [new URL(address, location.href), location.href.split("#")[0]];
  location.assign(target);
  if (target.hash && target.href.split("#")[0] === here) location.reload();
}

// Gives the cause if it was refused.
async function send(form, button) {
  const entries = new FormData(form, button);
  const body = form.enctype === "multipart/form-data" ? entries : new URLSearchParams(entries);
  // A form's own `action` may be one of its buttons.
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const answer = await fetch(address, { method: "POST", body, headers: { "X-Dialog": "true" } });
  if (answer.headers.get("Content-Type") === "application/json") {
    const { refusal, location } = await answer.json();
    return refusal ?? go(location);
  }
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!answer.ok) return page.querySelector("main h1 ~ p")?.textContent ?? "The server could not do this. Try again in a moment.";
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
}

async function sendFrom(dialog, form, button) {
  if (dialog.ariaBusy) return;
  dialog.ariaBusy = "true";
  dialog.querySelector(".refused")?.remove();
  const refusal = await send(form, button).catch(() => "The server could not be reached. Check the connection, and try again.");
  dialog.ariaBusy = null;
  if (refusal) showRefusal(dialog, refusal);
}

// On the window, so that every listener that may call the submission off comes first.
addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const dialog = (button ?? form).closest("dialog");
  if (dialog || isSecondClick(button)) event.preventDefault();
  if (dialog) sendFrom(dialog, form, button);
  if (form.closest("main:not(.door)")) keepEntries(form, dialog);
});

function stamp({ target: form, formData }) {
  if (form.getAttribute("method") !== "post") return;
  formData.set("visit", visit);
  // Otherwise the page's own token stays, by which the server knows a repeat.
  if (csrfToken() !== firstToken) formData.set("csrfmiddlewaretoken", csrfToken());
}

addEventListener("formdata", stamp, true);
addEventListener("close", ({ target }) => target.querySelector?.(".refused")?.remove(), true);

// On a phone, the field that was refused may lie below the first screen.
document.querySelector("[aria-invalid=true]")?.focus();
