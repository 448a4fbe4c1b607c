// The parts of the scene's page that its modules share.

import { fetchPage } from "../api.js";
import { viewOf } from "../stage.js";

const TOAST_MS = 7000;

export const one = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];

export const viewer = one(".viewer");
export const svg = one(".viewer .stage > svg");
export const view = viewOf(svg);

export const narrow = matchMedia("(max-width: 600px)"); // as in css/viewer-phone.css

export const rows = () => all("#findings > .find");
export const chosenRow = () => one("#findings > .chosen");

let fading;
export function toast(text, kind = "") {
  const box = one(".toast");
  box.textContent = text;
  box.className = `toast ${kind}`;
  clearTimeout(fading);
  fading = setTimeout(() => (box.textContent = ""), kind === "error" ? 2 * TOAST_MS : TOAST_MS);
}

// Keys that are pressed until the promise settles are played afterwards, to whatever has the focus by then.
export async function holdKeys(promise) {
  const [held, listening] = [[], new AbortController()];
  function hold(event) {
    if (event.key === "Escape" || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    held.push(event);
  }
  addEventListener("keydown", hold, { capture: true, signal: listening.signal });
  await promise;
  await new Promise((resolve) => setTimeout(resolve)); // whoever else awaits it goes first
  listening.abort();
  for (const { key, shiftKey, repeat } of held) {
    const isFree = document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey, repeat, bubbles: true, cancelable: true }));
    if (isFree && key.length === 1 && document.activeElement.matches("input[type=text]")) {
      document.activeElement.value += key;
      document.activeElement.dispatchEvent(new Event("input"));
    }
  }
}

// Asks for a piece of this scene's page.
export function piece(name, query = {}) {
  const { scene, recognition } = viewer.dataset;
  return fetchPage(`/scenes/${scene}/${name}/?${new URLSearchParams({ recognition, ...query })}`);
}

// Moves the content of each [data-into] to the element of that id. With data-keys, only some children are new,
// and the keys say which of the others stay.
export function patch(page) {
  const focused = document.activeElement.id;
  const drafts = all(".viewer input[type=text][id]").map(({ id, value }) => [id, value]);
  const chosen = one(".chosen[data-choice]")?.dataset.choice;
  for (const source of page.querySelectorAll("[data-into]")) {
    const target = document.getElementById(source.dataset.into);
    if (source.dataset.keys === undefined) target.replaceChildren(...source.childNodes);
    else merge(target, source);
    htmx.process(target);
  }
  if (chosen) for (const each of all(`[data-choice="${chosen}"]`)) each.classList.add("chosen");
  for (const [id, value] of drafts) if (document.getElementById(id)) document.getElementById(id).value = value;
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
  viewer.dispatchEvent(new Event("patched"));
}

function merge(target, source) {
  const keys = new Set(source.dataset.keys.split(" "));
  const present = new Map([...target.children].map((child) => [child.dataset.choice, child]));
  for (const [key, child] of present) if (!keys.has(key)) child.remove();
  for (const child of [...source.children]) {
    if (present.has(child.dataset.choice)) present.get(child.dataset.choice).replaceWith(child);
    else target.append(child);
  }
}
