// What a reviewer does. The page moves on at once, and the requests follow in order.

import { call } from "../api.js";
import { choose, pick } from "../stage.js";
import { advance, openTab } from "./choosing.js";
import { belowTheSlider } from "./layers.js";
import { refresh, state } from "./news.js";
import { chosenRow, one, rows, svg, toast, viewer } from "./page.js";
import { pickPart } from "./picker.js";
import { attempt, discard, inTurn, lastEvent, leaveFor, save, unsaved } from "./saving.js";

const scene = Number(viewer.dataset.scene);
const justSigned = JSON.parse(sessionStorage.signed ?? "null"); // the scene before this one, which Undo goes back to
sessionStorage.removeItem("signed");

const nameOf = (row) => row.querySelector("strong").textContent;
const keyOf = (verdict) => (verdict.detection ? `d${verdict.detection}` : `a${verdict.annotation}`);

// A verdict is about what the row shows: people's correction if it has one, or else the engine's find.
function subjectOf({ dataset }) {
  return dataset.detection && dataset.status !== "relabelled" ? { detection: dataset.detection } : { annotation: dataset.annotation };
}

function judge(row, label, fields) {
  save({ label, path: "verdicts", body: { ...subjectOf(row), ...fields }, finds: [row.dataset.choice] }, showDispute);
  if (!advance() && !state().signedOff) toast("That was the last find. Enter signs the scene off.");
}

const accept = (row) => judge(row, `Accept ${nameOf(row)}`, { action: "accept" });
const relabel = (row, { part, name }) => judge(row, `Relabel ${nameOf(row)} as ${name}`, { action: "relabel", part });

function showDispute(verdict) {
  if (verdict?.disputed) return () => showObstacle("Someone else sees that differently. Both verdicts are kept.", keyOf(verdict));
}

function showObstacle(text, key) {
  choose(key);
  toast(text, "warning");
}

function ask(id) {
  const dialog = one(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const done = () => {
      resolve(dialog.returnValue ? dialog.querySelector("[name=text]").value : null);
      if (dialog.returnValue) dialog.querySelector("form").reset();
    };
    dialog.addEventListener("close", done, { once: true });
  });
}

const withFind = (act) => (given) => (chosenRow() ? act(chosenRow(), given) : advance() || toast("Choose a find first."));

// Leaving would hide a verdict that failed, and a sign-off would turn it into an acceptance.
const ifAllIsSaved = (work) => inTurn(async () => (unsaved().length ? toast("First save or discard what is not saved.", "warning") : work()));

function goOn() {
  const query = new URLSearchParams({ after: scene, batch: new URLSearchParams(location.search).get("batch") ?? "" });
  return leaveFor(`${viewer.dataset.next}?${query}`);
}

// Those that only an open scene allows.
export const JUDGING = {
  accept: withFind(accept),
  reject: withFind((row) => judge(row, `Reject ${nameOf(row)}`, { action: "reject" })),

  relabel: withFind(async (row) => {
    const picked = await pickPart("Which part is it?", row.dataset.choice);
    if (picked) relabel(row, picked);
  }),

  // The row knows its rivals, so a digit need not wait for the inspector. A button there names its own find.
  "name-it"({ dataset: { digit, find } }) {
    const row = find ? one(`#row-${find}`) : chosenRow();
    const rival = row?.querySelector("template")?.content.children[digit - 1]?.dataset;
    if (!rival) toast(row ? `This find has no candidate ${digit}.` : "Choose a find first.");
    else if (rival.own) accept(row);
    else relabel(row, rival);
  },

  async missed() {
    const { part, name } = (await pickPart("Which part was missed?")) ?? {};
    const place = part && (await pick(svg, `Click on ${name}, or drag from one end of it to the other`, true));
    if (!place) return;
    toast(`Fitting ${name} to the edges…`);
    const body = { action: "add", scene, part, point: [place.x, place.y], diameter: place.diameter };
    save({ label: `Add ${name}`, path: "verdicts", body }, (verdict) => {
      const wasThere = one(`#row-${keyOf(verdict)}[data-status=added]`);
      toast(wasThere ? `${name} had been marked there already. For a second one, mark it again.` : `Added ${name}. If it lies wrong, undo and drag across the part.`);
      return showDispute(verdict) ?? (() => choose(keyOf(verdict), svg));
    });
  },

  "new-part": withFind(async ({ dataset }) => {
    if (!one("#naming") || !dataset.unknown) return toast("An editor can make an unknown object a new part.");
    const name = await ask("#naming");
    if (!name) return;
    const step = { label: `Make the new part ${name}`, path: "verdicts/new-part", body: { detection: dataset.detection, name }, finds: [dataset.choice] };
    save(step, (verdict) => toast(`${verdict.name} is now a part. Train again to have it found.`, "success"));
    advance();
  }),

  uphold({ dataset }) {
    const body = { overrules: dataset.overrules.split(" ").filter(Boolean) };
    save({ label: `Keep “${dataset.phrase}”`, path: `verdicts/${dataset.verdict}/uphold`, body, finds: [dataset.find] });
  },

  "reject-hidden"() {
    const hidden = belowTheSlider().filter((row) => !row.matches(".saving, .unsaved")).map((row) => row.dataset);
    const body = { decision: "reject", detections: hidden.map((each) => each.detection) };
    if (hidden.length) save({ label: `Reject the ${hidden.length} that the slider hides`, path: "verdicts/bulk", body, finds: hidden.map((each) => each.choice) });
  },

  "sign-off"() {
    const { seen } = state();
    ifAllIsSaved(async () => {
      if (state().signedOff) return;
      const blocked = rows().find((row) => row.dataset.obstacle);
      if (blocked) return () => showObstacle(blocked.dataset.obstacle, blocked.dataset.choice);
      if (belowTheSlider().length) return toast("The slider hides finds that nobody has judged. Reject them, or slide back.", "warning");
      const event = await call("POST", `reviews/${scene}/sign-off/`, { recognition: viewer.dataset.recognition, seen });
      sessionStorage.signed = JSON.stringify({ scene, event: event.id, page: location.pathname + location.search, name: viewer.dataset.name });
      await goOn();
    });
  },
};

function saveAgain(reopening) {
  inTurn(async () => {
    await refresh();
    if (reopening && state().signedOff) await call("POST", `reviews/${scene}/reopen/`, {});
    let after;
    for (const step of unsaved()) after = (await attempt(step, showDispute)) ?? after;
    toast(unsaved().length ? "That is still not saved." : "", "warning");
    return after;
  });
}

export const ALWAYS = {
  skip: () => ifAllIsSaved(goOn),
  reopen: () => saveAgain(true),
  retry: () => saveAgain(false),
  discard: () => discard(unsaved()),

  undo: () =>
    inTurn(async () => {
      const [last, key] = [unsaved().at(-1), state().undoes];
      if (last && !last.undoes && !(last.follows < lastEvent())) {
        discard([last]);
        return toast(`Discarded “${last.label}”.`);
      }
      const back = justSigned && justSigned.scene !== scene && lastEvent() < justSigned.event;
      if (!back && !lastEvent()) return toast("You have nothing to undo in this scene.");
      return attempt({ label: "Undo", path: `events/${back ? justSigned.event : lastEvent()}/undo`, undoes: true }, ({ summary }) => {
        if (back) return () => leaveFor(justSigned.page);
        toast(`You ${summary}.`);
        return () => choose(one(`[data-choice="${key}"]`) ? key : null);
      });
    }),

  async comment() {
    const place = await pick(svg, "Click where the comment belongs");
    const text = place && (await ask("#commenting"));
    if (!text) return;
    const [x, y] = [Math.min(Math.max(place.x, 0), viewer.dataset.width), Math.min(Math.max(place.y, 0), viewer.dataset.height)];
    save({ label: `Comment “${text}”`, path: "comments", body: { scene, text, x, y } }, (made) => () => choose(`c${made.id}`, svg));
  },
  resolve: ({ dataset, textContent }) => save({ label: `${textContent}: a comment`, path: `comments/${dataset.comment}/${dataset.verb}` }),
  "delete-comment": ({ dataset }) => confirm("Delete this comment?") && save({ label: "Delete a comment", path: `comments/${dataset.comment}`, method: "DELETE" }),
};

viewer.addEventListener("submit", (event) => {
  const { replyTo } = event.target.dataset;
  if (replyTo === undefined) return;
  event.preventDefault();
  const text = event.target.elements.text.value;
  event.target.reset();
  save({ label: `Comment “${text}”`, path: "comments", body: { scene, text, reply_to: replyTo || null } }, () => openTab("comments"));
});
viewer.addEventListener("change", ({ target }) => {
  if (target.id !== "assignee") return;
  save({ label: `Assign to ${target.value ? target.selectedOptions[0].text : "nobody"}`, path: "reviews/assign", body: { scenes: [scene], assignee: target.value || null } });
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
if (justSigned) toast(`Signed off ${justSigned.name}. Z takes that back.`, "success");
