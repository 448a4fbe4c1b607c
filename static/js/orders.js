// Printing an order's report, and dropping photos on its page.

document.querySelector("[data-prints]")?.addEventListener("click", () => print());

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
