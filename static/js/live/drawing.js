// A frame with its own outlines and names, so that they never trail the parts.

const HUES = 8;
const UNSURE = "#e6e9f0";
const LABEL_PX = 14; // on the screen, whatever the frame's size

const hues = Array.from({ length: HUES }, (_, number) => {
  const probe = document.body.appendChild(Object.assign(document.createElement("i"), { className: `hue-${number}` }));
  const hue = getComputedStyle(probe).getPropertyValue("--hue");
  probe.remove();
  return hue;
});

function pathOf({ outline }) {
  const path = new Path2D();
  for (const ring of outline) {
    ring.forEach(([x, y], place) => (place ? path.lineTo(x, y) : path.moveTo(x, y)));
    path.closePath();
  }
  return path;
}

const colourOf = ({ number, hidden, parts }) => (number && !hidden ? hues[parts[0] % HUES] : UNSURE);
const meet = (one, other) => one.x < other.x + other.width && other.x < one.x + one.width && Math.abs(one.y - other.y) < one.height;

// A long name loses its middle, since names of one family differ at their ends.
function shortened(context, text, width) {
  const kept = Math.floor((text.length * width) / context.measureText(text).width / 2);
  return 2 * kept >= text.length ? text : `${text.slice(0, kept)}…${text.slice(1 - kept)}`;
}

function drawNames(context, pieces, pixel) {
  const { width: right, height: bottom } = context.canvas;
  const [height, placed] = [1.55 * LABEL_PX * pixel, []];
  context.font = `600 ${LABEL_PX * pixel}px "Inter Variable", system-ui, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const piece of pieces.filter(({ number }) => number)) {
    const text = shortened(context, piece.name, Math.min(260 * pixel, 0.55 * right));
    const width = context.measureText(text).width + 12 * pixel;
    const x = Math.max(0, Math.min(piece.centre[0] - width / 2, right - width));
    const boxes = [0, 1, -1, 2, -2].map((step) => ({ x, y: Math.max(0, Math.min(piece.centre[1] + (1.1 * step - 0.5) * height, bottom - height)), width, height }));
    const box = boxes.find((each) => !placed.some((other) => meet(each, other))) ?? boxes[0];
    placed.push(box);
    context.fillStyle = colourOf(piece);
    context.beginPath();
    context.roundRect(box.x, box.y, width, height, 5 * pixel);
    context.fill();
    context.fillStyle = "#10141d";
    context.fillText(text, box.x + width / 2, box.y + 0.53 * height);
  }
}

// While a part is `chosen`, all but its pieces lies in the dark.
export function draw(canvas, { picture, width, height }, pieces, chosen) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { alpha: false });
  const pixel = Math.max(width / canvas.clientWidth, height / canvas.clientHeight);
  const shown = chosen ? pieces.filter(({ parts }) => parts.includes(chosen)) : pieces;
  const paths = shown.map(pathOf);
  context.drawImage(picture, 0, 0, width, height);
  if (chosen) {
    context.fillStyle = "rgb(8 11 18 / 60%)";
    context.fillRect(0, 0, width, height);
  }
  context.lineJoin = "round";
  shown.forEach((piece, place) => {
    context.fillStyle = context.strokeStyle = colourOf(piece);
    context.lineWidth = (piece.number ? 2.5 : 1.5) * pixel;
    context.setLineDash(piece.number && !piece.hidden ? [] : [6 * pixel, 5 * pixel]);
    if (chosen) {
      context.globalAlpha = 0.75;
      context.fill(paths[place], "evenodd");
      context.globalAlpha = 1;
    }
    context.stroke(paths[place]);
  });
  drawNames(context, shown, pixel);
}
