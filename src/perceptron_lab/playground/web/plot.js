// Drawing in data coordinates on a canvas. Positive is a blue circle, negative a red square.
import { bytesOf, element } from "./dom.js";
import { tidy, toFloat } from "./numbers.js";

export const COLOURS = ["#d6452f", "#2166ac"];
export const INK = "#1b2330";
const TINTS = [[244, 165, 150], [146, 190, 228]];
const PURPLE_TO_YELLOW = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [240, 210, 20]];

export function colourOfAge(share) {
  const place = Math.min(share, 0.999) * (PURPLE_TO_YELLOW.length - 1);
  const [from, to] = PURPLE_TO_YELLOW.slice(Math.floor(place));
  return `rgb(${from.map((part, k) => part + (to[k] - part) * (place % 1)).join(" ")})`;
}

// A square of shades from Python, as a canvas.
export function shadesToCanvas(base64, palette = TINTS) {
  const shades = bytesOf(base64);
  const side = Math.sqrt(shades.length);
  const image = new ImageData(side, side);
  shades.forEach((shade, i) => {
    const strength = Math.abs(shade - 127) / 127;
    const colour = palette[Number(shade > 127)];
    for (let k = 0; k < 3; k++) image.data[4 * i + k] = 255 + (colour[k] - 255) * strength;
    image.data[4 * i + 3] = 255;
  });
  const canvas = element("canvas", { width: side, height: side });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function ticksBetween(low, high, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((size) => size * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 20);
  return Array.from({ length }, (_, k) => tidy((first + k) * step, 12));
}

export class Plot {
  // A plot that is not on the page needs its `size`: width, height and pixel density.
  constructor(attributes, size = null) {
    this.size = size;
    this.canvas = element("canvas", attributes);
    this.pen = this.canvas.getContext("2d");
  }

  // Clears the canvas, draws the axes, and runs `paint` clipped to them.
  draw(box, names, paint) {
    const { canvas, pen } = this;
    const [width, height, density] = this.size ?? [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
    if (!width) return;
    const size = [Math.round(width * density), Math.round(height * density)];
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    pen.setTransform(density, 0, 0, density, 0, 0);
    this.unit = Math.min(Math.max(width / 520, 0.85), 1.6);
    const margin = 44 * this.unit;
    this.box = box;
    this.frame = [margin, 8, width - margin - 8, height - margin - 8];
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, width, height);
    pen.save();
    pen.beginPath();
    pen.rect(...this.frame);
    pen.clip();
    this.note = "";
    paint(this);
    if (this.note) this.label([(box[0] + box[1]) / 2, box[3]], this.note, -22);
    pen.restore();
    this.drawAxes(names);
  }

  drawAxes(names) {
    const { pen, box, unit } = this;
    const [left, top, width, height] = this.frame;
    pen.strokeStyle = "#b8c0cc";
    pen.lineWidth = 1;
    pen.strokeRect(...this.frame);
    const label = (text, x, y, turn, font, room) => {
      pen.save();
      pen.translate(x, y);
      pen.rotate(turn ? -Math.PI / 2 : 0);
      Object.assign(pen, { font, fillStyle: "#4a5566", textAlign: "center", textBaseline: "middle" });
      pen.fillText(text, 0, 0, room);
      pen.restore();
    };
    const [small, bold] = [`${12 * unit}px system-ui`, `600 ${13 * unit}px system-ui`];
    for (const x of ticksBetween(box[0], box[1], width / 60 / unit)) {
      label(x, this.toScreen([x, 0])[0], top + height + 12 * unit, false, small, 60 * unit);
    }
    for (const y of ticksBetween(box[2], box[3], Math.max(height / 60 / unit, 3))) {
      label(y, left - 12 * unit, this.toScreen([0, y])[1], true, small, 60 * unit);
    }
    label(names[0], left + width / 2, top + height + 32 * unit, false, bold, width);
    label(names[1], left - 32 * unit, top + height / 2, true, bold, height);
  }

  grid(steps) {
    const { pen, box, frame } = this;
    pen.beginPath();
    steps.forEach((step, axis) => {
      const [low, high] = box.slice(2 * axis);
      if (!step || (high - low) / step > 60) return;
      for (let k = 0; k <= (high - low) / step; k++) {
        const value = (Math.ceil(low / step) + k) * step;
        const [x, y] = this.toScreen([value, value]);
        pen.rect(...(axis ? [frame[0], y, frame[2], 1] : [x, frame[1], 1, frame[3]]));
      }
    });
    pen.fillStyle = "#edf0f4";
    pen.fill();
  }

  toScreen(point) {
    const [x, y] = [toFloat(point[0]), toFloat(point[1])];
    const [[x0, x1, y0, y1], [left, top, width, height]] = [this.box, this.frame];
    return [left + ((x - x0) / (x1 - x0)) * width, top + ((y1 - y) / (y1 - y0)) * height];
  }

  toData([x, y]) {
    const [[x0, x1, y0, y1], [left, top, width, height]] = [this.box, this.frame];
    const within = (share) => Math.min(Math.max(share, 0), 1);
    return [x0 + within((x - left) / width) * (x1 - x0), y1 - within((y - top) / height) * (y1 - y0)];
  }

  // Walks round the box: where the line crosses it, and the outline of each side.
  cut(line) {
    const [w1, w2, b] = line.map(toFloat);
    const [x0, x1, y0, y1] = this.box;
    const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
    const scores = corners.map(([x, y]) => w1 * x + w2 * y + b);
    const [ends, sides] = [[], [[], []]];
    corners.forEach((corner, k) => {
      const [next, here, there] = [corners[(k + 1) % 4], scores[k], scores[(k + 1) % 4]];
      sides[Number(here > 0)].push(corner);
      if (here > 0 !== there > 0) {
        const crossing = corner.map((from, j) => from + ((next[j] - from) * here) / (here - there));
        for (const list of [ends, ...sides]) list.push(crossing);
      }
    });
    return { ends, sides: w1 || w2 || b ? sides : [] };
  }

  path(points, style) {
    const { pen } = this;
    pen.save();
    pen.beginPath();
    for (const point of points) pen.lineTo(...this.toScreen(point));
    if (style.closed) pen.closePath();
    pen.globalAlpha = style.opacity ?? 1;
    pen.setLineDash(style.dashed ? [7, 6] : []);
    Object.assign(pen, { lineWidth: (style.width ?? 2.5) * this.unit, lineJoin: "round" });
    Object.assign(pen, { fillStyle: style.fill, strokeStyle: style.colour ?? INK });
    if (style.fill) pen.fill();
    else pen.stroke();
    pen.restore();
  }

  regions(line) {
    this.cut(line).sides.forEach((side, k) => this.path(side, { fill: COLOURS[k], opacity: 0.13 }));
  }

  shades(base64) {
    this.pen.globalAlpha = 0.7;
    this.pen.drawImage(shadesToCanvas(base64), ...this.frame);
    this.pen.globalAlpha = 1;
  }

  line(line, style = {}) {
    this.path(this.cut(line).ends, style);
  }

  // A line with its two sides and its weight vector, or a note on why it cannot be seen.
  boundary(line) {
    this.regions(line);
    this.line(line);
    this.arrow(line.map(toFloat));
    if (!toFloat(line[0]) && !toFloat(line[1])) this.note = "Zero weights draw no line";
    else if (this.cut(line).ends.length < 2) this.note = "The line is out of view";
  }

  // The weight vector, from the middle of the line towards the positive side.
  arrow(line) {
    const { pen, unit, box } = this;
    const ends = this.cut(line).ends.map((end) => this.toScreen(end));
    if (ends.length < 2) return;
    const angle = Math.atan2(-line[1] * (box[3] - box[2]), line[0] * (box[1] - box[0]));
    pen.save();
    pen.translate((ends[0][0] + ends[1][0]) / 2, (ends[0][1] + ends[1][1]) / 2);
    pen.scale(unit, unit);
    Object.assign(pen, { fillStyle: INK, font: "italic 600 16px serif", textAlign: "center" });
    pen.fillText("w", 66 * Math.cos(angle), 66 * Math.sin(angle) + 5);
    pen.rotate(angle);
    pen.fill(new Path2D("M0 -1.2H42V-6L55 0L42 6V1.2H0Z"));
    pen.restore();
  }

  disc(point, radius, { fill, colour, width = 2 }) {
    const { pen, unit } = this;
    pen.beginPath();
    pen.arc(...this.toScreen(point), radius * unit, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: fill, strokeStyle: colour, lineWidth: width * unit });
    if (fill) pen.fill();
    if (colour) pen.stroke();
  }

  label(point, text, lift) {
    const [x, y] = this.toScreen(point);
    const font = `600 ${13 * this.unit}px system-ui`;
    Object.assign(this.pen, { font, fillStyle: INK, strokeStyle: "#fff", lineWidth: 4, textAlign: "center" });
    this.pen.strokeText(text, x, y - lift * this.unit);
    this.pen.fillText(text, x, y - lift * this.unit);
  }

  // `ringed` and `hollow` list indices. Returns the radius used.
  points(points, { ringed = [], hollow = [], shrink = 1 } = {}) {
    const { pen, unit } = this;
    const crowded = points.length > 300;
    const radius = shrink * (points.length <= 12 ? 10 : crowded ? 2.8 : 4.6);
    const isHollow = new Set(hollow);
    points.forEach((point, i) => {
      const [[x, y], r, colour] = [this.toScreen(point), radius * unit, COLOURS[point[2]]];
      pen.beginPath();
      if (point[2]) pen.arc(x, y, r, 0, 2 * Math.PI);
      else pen.rect(x - 0.88 * r, y - 0.88 * r, 1.76 * r, 1.76 * r);
      [pen.fillStyle, pen.strokeStyle] = isHollow.has(i) ? ["#fff", colour] : [colour, "#fff"];
      pen.lineWidth = isHollow.has(i) ? 1.8 : 1;
      pen.fill();
      if (isHollow.has(i) || !crowded) pen.stroke(); // white edges would wash out a dense cloud
    });
    const [width, reach] = ringed.length > 12 ? [1.2, radius * 1.3] : [2, radius * 1.7 + 1];
    for (const i of ringed) if (points[i]) this.disc(points[i], reach, { colour: INK, width });
    return radius;
  }
}
