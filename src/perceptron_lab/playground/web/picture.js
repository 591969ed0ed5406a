// The plot as a 16:9 slide, with its legend and verdict beside it.
import { element } from "./dom.js";
import { COLOURS, INK, Plot } from "./plot.js";

const [WIDTH, HEIGHT, MARGIN] = [1920, 1080, 50];

function wrapped(pen, text, room) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && pen.measureText(longer).width <= room) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

export function slideOf(app) {
  const side = HEIGHT - 2 * MARGIN;
  const plot = new Plot({}, [side / 2, side / 2, 2]);
  app.drawOn(plot);
  const canvas = element("canvas", { width: WIDTH, height: HEIGHT });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, WIDTH, HEIGHT);
  pen.drawImage(plot.canvas, MARGIN, MARGIN);

  const left = side + 2 * MARGIN;
  const room = WIDTH - left - MARGIN;
  let y = MARGIN;
  function write(text, size, colour = INK, weight = 400) {
    Object.assign(pen, { font: `${weight} ${size}px system-ui`, fillStyle: colour });
    for (const line of wrapped(pen, text, room)) pen.fillText(line, left, (y += 1.35 * size), room);
  }
  for (const label of [1, 0]) write(`${"■●"[label]} ${app.state.classes[label]}`, 48, COLOURS[label], 600);
  if (app.current) {
    y += 40;
    write(app.verdict[1], 38, INK, 600);
    y += 20;
    for (const line of app.view.key(app.result)) write(line, 34);
  }
  return canvas;
}
