// Pan and zoom for the SVG in a .stage, and the choosing of what is drawn on it.

const MAX_ZOOM = 60;
const STEP = 1.5;
const DRAG_PIXELS = 4; // less than this is a click

export const pointIn = (svg, { clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function enliven(svg) {
  const box = svg.viewBox.baseVal;
  const whole = DOMRect.fromRect(box);
  const pointers = new Map();
  let dragged = 0;

  function show(x, y, zoom) {
    [box.width, box.height] = [whole.width / zoom, whole.height / zoom];
    box.x = clamp(x, whole.x, whole.right - box.width);
    box.y = clamp(y, whole.y, whole.bottom - box.height);
    svg.classList.toggle("zoomed", zoom > 1);
    svg.style.setProperty("--px", 1 / svg.getScreenCTM().a);
  }
  const zoomNow = () => whole.width / box.width;
  const pan = (across, down) => show(box.x - across / svg.getScreenCTM().a, box.y - down / svg.getScreenCTM().a, zoomNow());
  function zoomBy(factor, fixed = { x: box.x + box.width / 2, y: box.y + box.height / 2 }) {
    const zoom = clamp(zoomNow() * factor, 1, MAX_ZOOM);
    const shrink = zoomNow() / zoom;
    show(fixed.x - (fixed.x - box.x) * shrink, fixed.y - (fixed.y - box.y) * shrink, zoom);
  }

  svg.addEventListener("wheel", (event) => {
    if (event.deltaY > 0 && !svg.classList.contains("zoomed")) return; // the page scrolls on
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -120, 120) / (event.ctrlKey ? 100 : 400)), pointIn(svg, event));
  });
  svg.addEventListener("pointerdown", (event) => {
    if (!svg.dataset.tool) pointers.set(event.pointerId, event);
    dragged = 0;
  });
  svg.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const [across, down] = [event.clientX - before.clientX, event.clientY - before.clientY];
    const other = [...pointers.values()].find((each) => each !== event);
    const apart = (from) => Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY);
    if (other) zoomBy(apart(event) / apart(before), pointIn(svg, other));
    else pan(across, down);
    if ((dragged += Math.hypot(across, down)) > DRAG_PIXELS) svg.setPointerCapture(event.pointerId);
  });
  for (const ending of ["pointerup", "pointercancel", "pointerleave"]) {
    svg.addEventListener(ending, (event) => pointers.delete(event.pointerId));
  }
  svg.addEventListener("click", ({ target }) => {
    if (dragged <= DRAG_PIXELS && !svg.dataset.tool) toggleChoice(target.closest("[data-choice]"));
  });

  const zooms = { "+": STEP, "=": STEP, "-": 1 / STEP, 0: 1 / MAX_ZOOM };
  const moves = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
  svg.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in zooms || event.key in moves)) return;
    event.preventDefault();
    if (event.key in zooms) zoomBy(zooms[event.key]);
    else pan(...moves[event.key]);
  });
  for (const button of svg.parentElement.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(zooms[button.dataset.zoom]));
  }
  new ResizeObserver(() => {
    zoomBy(1);
    fitNames(svg);
  }).observe(svg);
  svg.closest(".viewer")?.addEventListener("change", () => fitNames(svg)); // hidden names have no size
  document.fonts.ready.then(() => fitNames(svg));
}

// Sizes each name's plate to its text, and moves it up or down a line or two if it would cover another.
function fitNames(svg) {
  const texts = [...svg.querySelectorAll(".name text")];
  const boxes = texts.map((text) => [text.getBBox(), text.closest(".name").getScreenCTM()]);
  const taken = [];
  const isFree = (box) => !taken.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
  texts.forEach((text, number) => {
    const [box, origin] = boxes[number];
    if (!box.width) return;
    const plate = { x: box.x - 7, y: box.y - 3, width: box.width + 14, height: box.height + 6 };
    const placed = (down) => new DOMRect(origin.e + plate.x, origin.f + plate.y + down, plate.width, plate.height);
    const down = [0, 1, -1, 2, -2].map((lines) => lines * (plate.height + 3)).find((each) => isFree(placed(each))) ?? 0;
    taken.push(placed(down));
    for (const [name, value] of Object.entries(plate)) text.previousElementSibling.setAttribute(name, value);
    text.parentElement.style.setProperty("--down", `${down}px`);
  });
}

// All elements with the same data-choice, on the stage and in the lists, are chosen together.
function toggleChoice(element) {
  const key = element && !element.classList.contains("chosen") ? element.dataset.choice : null;
  for (const each of document.querySelectorAll("[data-choice]")) {
    const chosen = each.dataset.choice === key;
    each.classList.toggle("chosen", chosen);
    if (each.matches("details")) each.open = chosen;
    if (chosen && each.matches("details") && element !== each) each.parentElement.scrollTo({ top: each.offsetTop });
  }
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("details[data-choice] > summary, tr[data-choice]");
  if (!row || event.target.closest("a")) return;
  event.preventDefault();
  toggleChoice(row.closest("[data-choice]"));
  if (row.matches("tr")) document.querySelector(".stage").scrollIntoView({ block: "nearest", behavior: "smooth" });
});

const enlivened = new WeakSet();
function enlivenAll() {
  for (const svg of document.querySelectorAll(".stage > svg")) {
    if (!enlivened.has(svg)) enliven(svg);
    enlivened.add(svg);
  }
}
document.addEventListener("htmx:afterSettle", enlivenAll);
enlivenAll();
