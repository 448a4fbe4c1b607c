// Sends a reviewer's steps in order. One that the server has not taken stays in view until it is saved or discarded.

import { call, hasSessionEnded } from "../api.js";
import { refresh, state } from "./news.js";
import { all, one, rows, toast, viewer } from "./page.js";

const SHELF = `steps of ${viewer.dataset.user} in ${viewer.dataset.scene}`; // it outlasts a reload and a sign-in

// A step is {label, path, body, method, finds}. It has a `cause` once it has failed.
let steps = JSON.parse(sessionStorage.getItem(SHELF) ?? "[]").map((step) => ({ cause: "The page was left before the server answered.", ...step }));
let queue = Promise.resolve();
let [waiting, leaving, newest] = [0, false, 0];

export const unsaved = () => steps.filter((step) => step.cause);

// The user's last event here, even if the news of it has not arrived.
export const lastEvent = () => (newest > state().seen ? newest : Number(state().undo));

// `work` may return a function, which is called once the page shows what the work has changed.
export function inTurn(work) {
  waiting += 1;
  queue = queue.then(async () => {
    const after = await work().catch((error) => toast(error.message, "error"));
    waiting -= 1;
    await refresh().catch(() => {}); // the next poll tries again
    show();
    after?.();
  });
}

// `saved` is given the server's answer, and may return a function as the work of `inTurn` does.
export function save(step, saved) {
  keep([...steps, step]);
  inTurn(() => attempt(step, saved));
}

export async function attempt(step, saved) {
  const earlier = steps.includes(step) ? steps.slice(0, steps.indexOf(step)) : steps;
  discard(earlier.filter((each) => each.cause && supersedes(step, each)));
  try {
    const answer = await call(step.method ?? "POST", `${step.path}/`, step.body ?? {});
    newest = answer?.event ?? newest;
    discard([step]);
    return saved?.(answer);
  } catch ({ message, status }) {
    Object.assign(step, { cause: message, isInvalid: status === 400, follows: lastEvent() });
    keep([...new Set([...steps, step])]);
  }
}

// A later word on the same find, the same request again, or another try at a part that could not be placed.
function supersedes(step, earlier) {
  if (earlier.finds?.length === 1 && step.finds?.includes(earlier.finds[0])) return true;
  return step.label === earlier.label && (earlier.isInvalid || JSON.stringify([step.path, step.body]) === JSON.stringify([earlier.path, earlier.body]));
}

export const discard = (some) => keep(steps.filter((step) => !some.includes(step)));

export function leaveFor(page) {
  leaving = true;
  location.assign(page);
  return new Promise(() => {}); // keys that are pressed meanwhile were not meant for this scene
}

function keep(these) {
  steps = these;
  if (steps.length) sessionStorage.setItem(SHELF, JSON.stringify(steps));
  else sessionStorage.removeItem(SHELF);
  show();
}

function show() {
  const holds = (some, row) => some.some((step) => step.finds?.includes(row.dataset.choice));
  for (const row of rows()) {
    row.classList.toggle("unsaved", holds(unsaved(), row));
    if (holds(steps, row) || !waiting) row.classList.toggle("saving", holds(steps, row) && !holds(unsaved(), row));
  }
  const box = one("#unsaved");
  if (!box) return;
  const item = (textContent) => Object.assign(document.createElement("li"), { textContent });
  const labels = unsaved().map((step) => step.label);
  const causes = [...new Set(unsaved().map((step) => step.cause))].join(" ");
  box.hidden = !labels.length;
  // A screen reader would say it all again at every poll.
  if (String(all("#unsaved li").map((each) => each.textContent)) !== String(labels)) box.querySelector("ul").replaceChildren(...labels.map(item));
  if (box.querySelector("output").value !== causes) box.querySelector("output").value = causes;
}

viewer.addEventListener("patched", show);
addEventListener("beforeunload", (event) => waiting > 0 && !leaving && !hasSessionEnded && event.preventDefault());
show();
