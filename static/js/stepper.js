// In a [data-stepper], the slider chooses which [data-step="n"] elements show. A [data-go="n"] jumps to its step.

const sliderOf = (stepper) => stepper.querySelector(".stepper input");

function show(stepper) {
  const { value } = sliderOf(stepper);
  for (const element of stepper.querySelectorAll("[data-step]")) {
    element.toggleAttribute("hidden", element.dataset.step !== value);
  }
  for (const element of stepper.querySelectorAll("[data-go]")) {
    element.setAttribute("aria-current", element.dataset.go === value);
  }
}

const showAll = () => document.querySelectorAll("[data-stepper]").forEach(show);

document.addEventListener("input", ({ target }) => {
  if (target.closest(".stepper")) show(target.closest("[data-stepper]"));
});

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-stepper] :is([data-go], [data-by])");
  if (!control) return;
  const stepper = control.closest("[data-stepper]");
  const slider = sliderOf(stepper);
  slider.value = control.dataset.go ?? slider.valueAsNumber + Number(control.dataset.by);
  show(stepper);
});

document.addEventListener("htmx:afterSwap", showAll);
showAll();
