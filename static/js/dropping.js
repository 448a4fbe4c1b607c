// Files and folders that are dropped or pasted on the page, or chosen in a [data-drop] zone, go to the API in lots.

import { call, formOf } from "./api.js";
import { shrunkForTheJob } from "./shrinking.js";

const LOT_FILES = 50;
const REQUEST_FILES = 500;
const LOT_BYTES = 32 * 2 ** 20;

const zone = document.querySelector("[data-drop]");
const { catalogue, part, batch, suffixes } = zone.dataset;
const fileName = (path) => path.split("/").at(-1);
const isJunk = ({ path }) => /(^|\/)(\.|__MACOSX\/|thumbs\.db$|desktop\.ini$)/i.test(path);
const isZip = ({ path }) => /\.zip$/i.test(path);
// The batch outlasts a failed upload, so that trying again fills it up. The server skips what it has.
let target = batch && { id: batch, page: location.href };
let leftOut = "";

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
  if (files.some(({ path }) => fileName(path) === "webrec-catalogue.json")) {
    if (files.length > REQUEST_FILES) throw new Error("This is an exported catalogue with too many files for one upload. Zip its folder, and drop the ZIP.");
    return yield files; // an unzipped export is read as a whole
  }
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
    const options = zone.querySelector("[name=pattern]:checked") && JSON.stringify({ pattern: true });
    let upload;
    return async (lot, onProgress) => {
      const files = lot.flatMap(({ path, file }) => [["files", file], ["paths", path]]);
      const form = formOf(upload ? files : [["catalogue", catalogue], ["part", part], ["alike_only", Boolean(part)], ["options", options], ...files]);
      upload = await call("POST", upload ? `uploads/${upload.id}/files/` : "uploads/", form, onProgress);
      return upload.page;
    };
  },
  orders(files) {
    return async (lot, onProgress) => {
      let order;
      for (const { file } of lot) order = await call("POST", "orders/", formOf([["catalogue", catalogue], ["file", file]]), onProgress);
      return files.length > 1 ? location.href : order.page;
    };
  },
  videos(files) {
    return async (lot, onProgress) => {
      let tally;
      for (const { file } of lot) tally = await call("POST", "tallies/", formOf([["catalogue", catalogue], ["video", file]]), onProgress);
      return files.length > 1 ? location.href : tally.page;
    };
  },
  scenes(files) {
    const [first] = files;
    if (files.length === 1 && first.file.type.startsWith("video/")) return senders.videos(files);
    if (files.length === 1 && !isZip(first) && !first.path.includes("/")) {
      const form = formOf([["catalogue", catalogue], ["batch", batch], ["image", first.file]]);
      return async (_, onProgress) => (await call("POST", "scenes/", form, onProgress)).page;
    }
    const top = first.path.split("/")[0];
    const folder = files.every(({ path }) => path.startsWith(`${top}/`)) ? top : "";
    const now = new Date().toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const name = folder || (files.length === 1 ? top.replace(/(.)\.zip$/i, "$1") : `${files.length} files, ${now}`);
    return async (lot, onProgress) => {
      target ||= await call("POST", "batches/", { catalogue, name });
      const images = lot.filter((each) => !isZip(each)).flatMap(({ path, file }) => [["images", file], ["paths", path]]);
      if (images.length) await call("POST", `batches/${target.id}/scenes/`, formOf(images), onProgress);
      for (const { file } of lot.filter(isZip)) await call("POST", "archives/", formOf([["batch", target.id], ["file", file]]), onProgress);
      return target.page;
    };
  },
};

// A folder of photos also holds notes, videos and the like. One file by itself is always tried.
function withoutOtherFiles(files) {
  if (!suffixes || files.length === 1) return files;
  const isImage = ({ path, file }) => suffixes.split(",").some((suffix) => path.toLowerCase().endsWith(suffix)) || !/\.\w+$/.test(file.name);
  const others = files.filter((each) => !isImage(each) && !isZip(each));
  if (others.length === files.length) throw new Error("There were no images in what you chose.");
  if (others.length) {
    const names = others.slice(0, 3).map(({ file }) => file.name).join(", ");
    leftOut = `Left out, as they are not images: ${names}${others.length > 3 ? ` and ${others.length - 3} more` : ""}.`;
  }
  return files.filter((each) => !others.includes(each));
}

const status = zone.querySelector("[role=status]");
const [bar, message] = status.children;
const stayOnPage = (event) => event.preventDefault();
let sending = false;

async function send(found) {
  if (sending) return;
  [sending, leftOut] = [true, ""];
  addEventListener("beforeunload", stayOnPage);
  status.hidden = bar.hidden = false;
  [message.className, message.textContent] = ["muted small", "Preparing…"];
  let [sent, page] = [0];
  try {
    const chosen = (await found).filter((each) => !isJunk(each));
    if (!chosen.length) throw new Error("There were no files in what you chose.");
    const files = withoutOtherFiles(chosen);
    // Options must be there before the files that they apply to are read.
    const isOptions = ({ path }) => fileName(path) === "webrec.json";
    // A table comes last, so that its rows find the drawings that came with it, and not older ones of the same name.
    const turn = (each) => (isOptions(each) ? 0 : /\.(csv|tsv|xlsx)$/i.test(each.path) ? 2 : 1);
    files.sort((one, other) => turn(one) - turn(other) || one.path.localeCompare(other.path, [], { numeric: true }));
    const sendLot = senders[zone.dataset.drop](files);
    for (const lot of lotsOf(files)) {
      message.textContent = `Uploading ${(sent + lot.length).toLocaleString()} of ${files.length.toLocaleString()}…`;
      page = await sendLot(lot, (share) => (bar.value = (sent + share * lot.length) / files.length));
      sent += lot.length;
    }
    removeEventListener("beforeunload", stayOnPage);
    sessionStorage.setItem("left out", leftOut);
    location.assign(page);
  } catch (error) {
    removeEventListener("beforeunload", stayOnPage);
    bar.hidden = true;
    message.className = "fault";
    message.textContent = error.message + (sent ? ` The first ${sent.toLocaleString()} files have arrived.` : "");
    if (error.status === 401) sessionStorage.setItem("left out", `${message.textContent} Please send ${sent ? "the rest" : "that"} again.`);
  }
  sending = false;
}

zone.addEventListener("change", ({ target }) => {
  if (!target.files) return;
  const chosen = [...target.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  const asking = !zone.querySelector("[name=original]:checked") && target.dataset.shrinks;
  send(asking ? shrunkForTheJob(chosen, asking) : chosen);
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
addEventListener("paste", (event) => {
  const files = [...event.clipboardData.files];
  // A copied cell of a spreadsheet is both text and a picture; in a field, the text is meant.
  if (!files.length || (event.target.closest?.("input, textarea") && event.clipboardData.types.includes("text/plain"))) return;
  event.preventDefault();
  // Browsers call every pasted picture image.png.
  const stamp = new Date().toLocaleString("sv").replaceAll(":", ".");
  const named = files.map((file) => (file.name === "image.png" ? new File([file], `Pasted ${stamp}.png`) : file));
  send(named.map((file) => ({ path: file.name, file })));
});
addEventListener("pageshow", () => {
  message.textContent = sessionStorage.getItem("left out") ?? "";
  sessionStorage.removeItem("left out");
  message.className = "muted small";
  [status.hidden, bar.hidden] = [!message.textContent, true];
});
