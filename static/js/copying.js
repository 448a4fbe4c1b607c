// A [data-copies] button copies the text of the element that it names.

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copies]");
  if (!button) return;
  getSelection().selectAllChildren(document.getElementById(button.dataset.copies));
  // navigator.clipboard is missing over plain HTTP, as in a local network.
  if (document.execCommand("copy")) button.querySelector("span").textContent = "Copied";
});
