// Keeps the page up with what has been done to the scene, here or by others, without touching the view.

import { inspect } from "./choosing.js";
import { chosenRow, one, patch, piece, toast, viewer } from "./page.js";

const POLL_MS = 4000;
const CHECKING_MS = 500; // while a part that was named waits for its check

let soon;
let latest = Promise.resolve();
export const state = () => one("#progress > div").dataset;

async function ask() {
  const { headers, page } = await piece("news", { since: state().seen, ...(viewer.dataset.outdated ? {} : { newest: 1 }) });
  if (headers.has("HX-Refresh")) return location.reload();
  const present = decodeURIComponent(headers.get("X-Also-Here"));
  one("#present").hidden = !present;
  one("#present output").value = `${present} also here`;
  if (page) show(page);
  clearTimeout(soon);
  if (state().checking && !document.hidden) soon = setTimeout(() => refresh().catch(() => {}), CHECKING_MS);
}

function show(page) {
  const [before, theirs] = [chosenRow(), page.querySelector("#by-others")?.textContent];
  patch(page);
  if (chosenRow() !== before) inspect();
  if (theirs && !one(".toast:is(.warning, .error):not(:empty)")) toast(theirs);
}

// One at a time, so that an older answer never replaces a newer one.
export const refresh = () => (latest = latest.then(ask, ask));

async function poll() {
  if (!document.hidden) await refresh().catch(() => {}); // the next one tries again
  setTimeout(poll, POLL_MS);
}
setTimeout(poll, POLL_MS);
