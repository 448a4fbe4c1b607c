// Printing an order's report, dropping photos on its page, and asking before typed stacks are lost.

document.querySelector("[data-prints]")?.addEventListener("click", () => print());

document.addEventListener("click", (event) => {
  if (event.target.dataset.asks && !confirm(event.target.dataset.asks)) event.preventDefault();
});

// A form takes 2,000 fields, so a photo of many pieces sends only the quantities that were changed.
document.querySelector(".pieces")?.closest("form").addEventListener("formdata", ({ formData }) => {
  const names = ["piece", "shown", "quantity"];
  const [pieces, shown, quantities] = names.map((name) => formData.getAll(name));
  for (const name of names) formData.delete(name);
  pieces.forEach((piece, row) => {
    if (shown[row] === quantities[row]) return;
    formData.append("piece", piece);
    formData.append("shown", shown[row]);
    formData.append("quantity", quantities[row]);
  });
});

const photos = document.querySelector("[name=images]");
for (const type of photos ? ["dragover", "drop"] : []) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type !== "drop") return;
    photos.files = event.dataTransfer.files;
    photos.form.requestSubmit();
  });
}

// The page stays until the upload has ended, which can take a while on a phone.
photos?.form.addEventListener("submit", () => (photos.form.querySelector("h2").textContent = "Uploading…"));
