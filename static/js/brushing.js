// Drawing on a stage with the tool that a form has chosen, by mouse, pen or finger.

import { pointIn } from "./stage.js";

export function mark(group, tag, attributes) {
  const element = group.appendChild(document.createElementNS(group.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function markStroke(group, kind, { radius, points }) {
  // As a style, since any rule for paths would outrank an attribute.
  mark(group, "path", { class: `brush ${kind}`, d: `M${points.join(" ")}h0` }).style.strokeWidth = 2 * radius;
}

// `onMove` hears of each point of a drag, and `onEnd` that it is over. The form has the fields `tool` and maybe `size`.
export function followDrags(svg, tools, onMove, onEnd) {
  let points = null;

  function extend(event) {
    const { x, y } = pointIn(svg, event);
    points = [...points, [x, y].map((value) => Math.round(value * 10) / 10)];
    onMove({ tool: svg.dataset.tool, points, radius: tools.elements.size?.valueAsNumber / 2 / svg.getScreenCTM().a, shiftKey: event.shiftKey });
  }

  function takeTool() {
    const { value } = tools.elements.tool;
    if (value) svg.dataset.tool = value;
    else delete svg.dataset.tool;
  }

  svg.addEventListener("pointerdown", (event) => {
    if (!svg.dataset.tool || !event.isPrimary || event.button) return;
    svg.setPointerCapture(event.pointerId);
    points = [];
    extend(event);
  });
  svg.addEventListener("pointermove", (event) => points && event.isPrimary && extend(event));
  svg.addEventListener("lostpointercapture", (event) => {
    if (!points || !event.isPrimary) return;
    points = null;
    onEnd();
  });
  tools.addEventListener("change", takeTool);
  takeTool();
}
