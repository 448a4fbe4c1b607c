// Files and folders that are dropped on the page, or chosen in a [data-drop] zone, go to the API in lots.

import { call, formOf } from "./api.js";

const LOT_FILES = 50;
const LOT_BYTES = 32 * 2 ** 20;

const zone = document.querySelector("[data-drop]");
const { catalogue, part, batch } = zone.dataset;
const fileName = (path) => path.split("/").at(-1);
const isJunk = ({ path }) => /(^|\/)(\.|__MACOSX\/|thumbs\.db$|desktop\.ini$)/i.test(path);

async function* filesIn(entry) {
  if (entry.isFile) {
    yield { path: entry.fullPath.slice(1), file: await new Promise((...settle) => entry.file(...settle)) };
    return;
  }
  const reader = entry.createReader();
  for (let entries; (entries = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const child of entries) yield* filesIn(child);
  }
}

async function dropped({ items }) {
  // The items can be asked for their entries only before the first await.
  const things = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  for (const [entry, file] of things) {
    if (entry?.isDirectory) for await (const each of filesIn(entry)) found.push(each);
    else found.push({ path: file.name, file });
  }
  return found;
}

function* lotsOf(files) {
  let lot = [];
  let bytes = 0;
  for (const each of files) {
    if (lot.length === LOT_FILES || (lot.length && bytes + each.file.size > LOT_BYTES)) {
      yield lot;
      [lot, bytes] = [[], 0];
    }
    lot.push(each);
    bytes += each.file.size;
  }
  yield lot;
}

// Each sender takes the files, and returns a function that sends one lot and gives the page to go to.
const senders = {
  models() {
    let upload;
    return async (lot, onProgress) => {
      const files = lot.flatMap(({ path, file }) => [["files", file], ["paths", path]]);
      const form = formOf([["catalogue", catalogue], ["part", part], ...files]);
      upload = await call("POST", upload ? `uploads/${upload.id}/files/` : "uploads/", form, onProgress);
      return upload.page;
    };
  },
  scenes(files) {
    if (files.length === 1) {
      const form = formOf([["catalogue", catalogue], ["batch", batch], ["image", files[0].file]]);
      return async (_, onProgress) => (await call("POST", "scenes/", form, onProgress)).page;
    }
    const folder = files[0].path.includes("/") && files[0].path.split("/")[0];
    const name = folder || `${files.length} scenes, ${new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
    let target = batch && { id: batch, page: location.href };
    return async (lot, onProgress) => {
      target ||= await call("POST", "batches/", { catalogue, name });
      await call("POST", `batches/${target.id}/scenes/`, formOf(lot.map(({ file }) => ["images", file])), onProgress);
      return target.page;
    };
  },
};

const status = zone.querySelector("[role=status]");
const [bar, message] = status.children;
const stayOnPage = (event) => event.preventDefault();
let sending = false;

async function send(found) {
  if (sending) return;
  sending = true;
  addEventListener("beforeunload", stayOnPage);
  status.hidden = bar.hidden = false;
  message.className = "muted small";
  let [sent, page] = [0];
  try {
    const files = (await found).filter((each) => !isJunk(each));
    if (!files.length) throw new Error("There were no files in what you chose.");
    // Options must be there before the files that they apply to are read.
    const isOptions = ({ path }) => fileName(path) === "webrec.json";
    files.sort((one, other) => isOptions(other) - isOptions(one) || one.path.localeCompare(other.path, [], { numeric: true }));
    const sendLot = senders[zone.dataset.drop](files);
    for (const lot of lotsOf(files)) {
      message.textContent = `Uploading ${(sent + lot.length).toLocaleString()} of ${files.length.toLocaleString()}…`;
      page = await sendLot(lot, (share) => (bar.value = (sent + share * lot.length) / files.length));
      sent += lot.length;
    }
    removeEventListener("beforeunload", stayOnPage);
    location.assign(page);
  } catch (error) {
    removeEventListener("beforeunload", stayOnPage);
    bar.hidden = true;
    message.className = "fault";
    message.textContent = error.message + (sent ? ` The first ${sent.toLocaleString()} files have arrived.` : "");
  }
  sending = false;
}

zone.addEventListener("change", ({ target }) => {
  send([...target.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
  target.value = "";
});

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.add("over");
});
addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || zone.classList.remove("over"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.remove("over");
  send(dropped(event.dataTransfer));
});
addEventListener("pageshow", () => (status.hidden = true));
