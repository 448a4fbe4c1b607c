// Pan and zoom for the SVG in a .stage, picking points on it, and the choosing of what is drawn on it.

const MAX_ZOOM = 60;
const STEP = 1.5;
const DRAG_PIXELS = 4; // less than this is a click
const REST_MS = 120;
const GLIDE_MS = 180;
const ZOOM_KEYS = { "+": STEP, "=": STEP, "-": 1 / STEP, 0: 1 / MAX_ZOOM };
const PAN_KEYS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const views = new WeakMap();

// While the view moves, the browser only shifts and scales the picture that it has. It draws again at rest.
class View {
  constructor(svg) {
    this.svg = svg;
    this.stage = svg.parentElement;
    this.whole = DOMRect.fromRect(svg.viewBox.baseVal);
    this.now = this.drawn = { x: this.whole.x + this.whole.width / 2, y: this.whole.y + this.whole.height / 2, zoom: 1 };
    this.size = { width: 1, height: 1 };
    new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width) return;
      this.size = contentRect;
      this.show(this.now);
      this.draw();
    }).observe(svg);
  }

  // Screen pixels to one of the SVG's units.
  scaleAt(zoom) {
    return zoom * Math.min(this.size.width / this.whole.width, this.size.height / this.whole.height);
  }

  within({ x, y, zoom }) {
    zoom = clamp(zoom, 1, MAX_ZOOM);
    const inside = (middle, start, length, screen) => {
      const half = Math.min(screen / this.scaleAt(zoom), length) / 2;
      return clamp(middle, start + half, start + length - half);
    };
    const { whole, size } = this;
    return { x: inside(x, whole.x, whole.width, size.width), y: inside(y, whole.y, whole.height, size.height), zoom };
  }

  show(wanted) {
    cancelAnimationFrame(this.gliding);
    const { x, y, zoom } = (this.now = this.within(wanted));
    const scale = this.scaleAt(zoom);
    this.svg.style.transform = `translate(${(this.drawn.x - x) * scale}px, ${(this.drawn.y - y) * scale}px) scale(${zoom / this.drawn.zoom})`;
    this.stage.classList.toggle("zoomed", zoom > 1);
    clearTimeout(this.resting);
    this.resting = setTimeout(() => this.draw(), REST_MS);
  }

  draw() {
    clearTimeout(this.resting);
    const { x, y, zoom } = (this.drawn = this.now);
    const [width, height] = [this.whole.width / zoom, this.whole.height / zoom];
    this.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    this.svg.style.transform = "";
    this.svg.style.setProperty("--px", 1 / this.scaleAt(zoom));
    this.svg.dispatchEvent(new CustomEvent("drawn", { bubbles: true, detail: this.scaleAt(zoom) }));
  }

  pointAt({ clientX, clientY }) {
    const [frame, scale] = [this.stage.getBoundingClientRect(), this.scaleAt(this.now.zoom)];
    const [across, down] = [clientX - frame.x - this.size.width / 2, clientY - frame.y - this.size.height / 2];
    return { x: this.now.x + across / scale, y: this.now.y + down / scale };
  }

  pan(across, down) {
    const { x, y, zoom } = this.now;
    this.show({ x: x - across / this.scaleAt(zoom), y: y - down / this.scaleAt(zoom), zoom });
  }

  zoomBy(factor, fixed = this.now) {
    const { x, y, zoom } = this.now;
    const shrink = zoom / clamp(zoom * factor, 1, MAX_ZOOM);
    this.show({ x: fixed.x - (fixed.x - x) * shrink, y: fixed.y - (fixed.y - y) * shrink, zoom: zoom / shrink });
  }

  glideTo(wanted) {
    const [from, to, started] = [this.now, this.within(wanted), performance.now()];
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const time = still ? 1 : Math.min((performance.now() - started) / GLIDE_MS, 1);
      const between = (one, other) => one + (other - one) * time * (2 - time);
      this.show({ x: between(from.x, to.x), y: between(from.y, to.y), zoom: 1 / between(1 / from.zoom, 1 / to.zoom) });
      if (time < 1) this.gliding = requestAnimationFrame(step);
    };
    step();
  }

  // Fill this share of the stage with a box.
  look({ x, y, width, height }, share = 0.7) {
    const zoom = (share * Math.min(this.size.width / width, this.size.height / height)) / this.scaleAt(1);
    this.glideTo({ x: x + width / 2, y: y + height / 2, zoom });
  }

  // Move as little as it takes to see a box whole, and at no fewer than `least` screen pixels.
  reveal(box, least = 0) {
    const { x, y, zoom } = this.now;
    const [scale, size] = [this.scaleAt(zoom), this.size];
    const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    const [width, height] = [box.width * scale, box.height * scale];
    const isOut = (offset, length, screen) => 2 * Math.abs(offset) * scale + length > screen;
    if (width > size.width || height > size.height) this.look(box);
    else if (Math.max(width, height) < least) this.look(box, 0.35);
    else if (isOut(middle.x - x, width, size.width) || isOut(middle.y - y, height, size.height)) this.glideTo({ ...middle, zoom });
  }

  // Whether the key was one that moves the view.
  obeys(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in ZOOM_KEYS || event.key in PAN_KEYS)) return false;
    event.preventDefault();
    if (event.key in ZOOM_KEYS) this.zoomBy(ZOOM_KEYS[event.key]);
    else this.pan(...PAN_KEYS[event.key]);
    return true;
  }
}

function listen(view) {
  const { svg, stage } = view;
  const pointers = new Map();
  const onControl = ({ target }) => target.closest(".zoom, .prompt, .toast");
  let [dragged, pressed] = [0, null];

  stage.addEventListener("wheel", (event) => {
    if (event.deltaY > 0 && view.now.zoom === 1) return; // the page scrolls on
    event.preventDefault();
    view.zoomBy(Math.exp(-clamp(event.deltaY, -120, 120) / (event.ctrlKey ? 100 : 400)), view.pointAt(event));
  });
  stage.addEventListener("pointerdown", (event) => {
    if (onControl(event) || event.button === 2) return;
    if (!svg.dataset.tool) pointers.set(event.pointerId, event);
    dragged = pointers.size > 1 ? Infinity : 0;
    pressed = pointers.size === 1 && !event.button ? event : null;
  });
  stage.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const [across, down] = [event.clientX - before.clientX, event.clientY - before.clientY];
    const other = [...pointers.values()].find((each) => each !== event);
    const apart = (from) => Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY) || 1;
    if (other) view.zoomBy(apart(event) / apart(before), view.pointAt(other));
    else if (pressed && view.picking?.sized) view.picking.span(view.pointAt(pressed), view.pointAt(event));
    else view.pan(across, down);
    if ((dragged += Math.hypot(across, down)) > DRAG_PIXELS) stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || !pressed || !view.picking) return;
    const isClick = Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) <= 2 * DRAG_PIXELS;
    if (isClick) view.picking.click(view.pointAt(event));
    else if (view.picking.sized) view.picking.end(view.picking.span(view.pointAt(pressed), view.pointAt(event)));
    dragged = Infinity; // the click that follows chooses nothing
  });
  // Or a quick stroke counts as a fling, and the browser spends the next tap, such as that on Undo, on stopping it.
  stage.addEventListener("touchmove", (event) => (svg.dataset.tool || view.picking) && event.preventDefault(), { passive: false });
  for (const ending of ["pointercancel", "pointerleave"]) stage.addEventListener(ending, (event) => pointers.delete(event.pointerId));
  stage.addEventListener("click", (event) => {
    const button = event.target.closest("[data-zoom]");
    if (button) view.zoomBy(ZOOM_KEYS[button.dataset.zoom]);
    else if (dragged <= DRAG_PIXELS && !svg.dataset.tool && !onControl(event)) toggleChoice(event.target.closest("[data-choice]"));
  });
  svg.addEventListener("keydown", (event) => view.obeys(event));
}

export function viewOf(svg) {
  if (!views.has(svg)) listen(views.set(svg, new View(svg)).get(svg));
  return views.get(svg);
}

export const pointIn = (svg, event) => viewOf(svg).pointAt(event);

function circleAcross(from, to) {
  const [x, y, diameter] = [(from.x + to.x) / 2, (from.y + to.y) / 2, Math.hypot(to.x - from.x, to.y - from.y)];
  return { answer: { x, y, diameter }, attributes: { cx: x, cy: y, r: diameter / 2 } };
}

function boxBetween(from, to) {
  const [x, y, width, height] = [Math.min(from.x, to.x), Math.min(from.y, to.y), Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
  return { answer: [x, y, x + width, y + height], attributes: { x, y, width, height } };
}

// Resolves to the {x, y} of a click, or to null. If `sized`, a drag gives the middle of a circle and its `diameter`.
export function pick(svg, prompt, sized = false) {
  return ask(svg, prompt, { sized, takesClicks: true, tag: "circle", spanOf: circleAcross, onEnter: ({ now }) => ({ x: now.x, y: now.y }) });
}

// Resolves to the [left, top, right, bottom] of a drag, or to null. Enter takes all that is in view.
export function pickBox(svg, prompt) {
  function inView(view) {
    const { left, top, right, bottom } = view.stage.getBoundingClientRect();
    return boxBetween(view.pointAt({ clientX: left, clientY: top }), view.pointAt({ clientX: right, clientY: bottom })).answer;
  }
  return ask(svg, prompt, { sized: true, takesClicks: false, tag: "rect", spanOf: boxBetween, onEnter: inView });
}

function ask(svg, prompt, { sized, takesClicks, tag, spanOf, onEnter }) {
  const view = viewOf(svg);
  view.picking?.end(null);
  const banner = view.stage.appendChild(Object.assign(document.createElement("p"), { className: "prompt", role: "status" }));
  const cancel = Object.assign(document.createElement("button"), { className: "button small", textContent: "Cancel" });
  const spanned = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  banner.append(prompt, cancel);
  spanned.classList.add("span");
  view.stage.classList.add("picking");
  view.stage.scrollIntoView({ block: "nearest" });
  svg.focus({ preventScroll: true });

  function span(from, to) {
    const { answer, attributes } = spanOf(from, to);
    for (const [name, value] of Object.entries(attributes)) spanned.setAttribute(name, value);
    return answer;
  }

  return new Promise((resolve) => {
    const listening = new AbortController();
    function end(point) {
      listening.abort();
      for (const element of [banner, spanned]) element.remove();
      view.stage.classList.remove("picking");
      view.picking = null;
      resolve(point);
    }
    function onKey(event) {
      if (event.key !== "Escape" && !(event.key === "Enter" && event.target === svg)) return;
      event.preventDefault();
      if (!event.repeat) end(event.key === "Enter" ? onEnter(view) : null);
    }
    view.picking = { sized, span, end, click: (point) => takesClicks && end(point) };
    cancel.addEventListener("click", () => end(null));
    document.addEventListener("keydown", onKey, { capture: true, signal: listening.signal });
  });
}

// All elements with the same data-choice, on the stage and in the lists, are chosen together.
export function choose(key, origin = null) {
  for (const each of document.querySelectorAll(`.chosen[data-choice], [data-choice="${CSS.escape(key)}"]`)) {
    const chosen = each.dataset.choice === key;
    each.classList.toggle("chosen", chosen);
    if (each.matches("details")) each.open = chosen;
    if (chosen && each.matches("details") && origin !== each) each.parentElement.scrollTo({ top: each.offsetTop });
  }
  document.dispatchEvent(new CustomEvent("chosen", { detail: { key, onStage: origin instanceof SVGElement } }));
}

function toggleChoice(element) {
  choose(element && !element.classList.contains("chosen") ? element.dataset.choice : null, element);
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("details[data-choice] > summary, tr[data-choice], button[data-choice]");
  if (row && !event.target.closest("a, tr form, tr input")) {
    event.preventDefault();
    toggleChoice(row.closest("[data-choice]"));
    if (row.matches("tr")) document.querySelector(".stage").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
  const [x, y, width, height] = event.target.closest("[data-look]")?.dataset.look.split(" ").map(Number) ?? [];
  if (width) {
    const view = viewOf(document.querySelector(".stage > svg"));
    view.look({ x, y, width, height });
    view.stage.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
});

const enlivenAll = () => document.querySelectorAll(".stage > svg").forEach(viewOf);
document.addEventListener("htmx:afterSettle", enlivenAll);
enlivenAll();
