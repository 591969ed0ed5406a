// Prove: the verdict and its written proof, as the points move.
import { element } from "./dom.js";
import { COLOURS, INK } from "./plot.js";

const AROUND = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]];

function blockElement({ text, lines, table }) {
  if (lines) return element("div", { class: "formula" }, lines.map((line) => element("div", {}, line)));
  if (!table) return element("p", {}, text);
  const cells = (line, k) => element("tr", {}, line.map((cell) => element(k ? "td" : "th", {}, cell)));
  return element("div", { class: "scrolls" }, element("table", {}, table.map(cells)));
}

// Puts each name at the first place round its point that is clear of the points and the other names.
function labelApart(plot, points, names, radius) {
  const { pen, unit } = plot;
  const [left, top, width, height] = plot.frame;
  const [reach, halfHeight] = [(1.7 * radius + 3) * unit, 8 * unit];
  const centres = points.map((point) => plot.toScreen(point));
  const taken = centres.map(([x, y]) => [x, y, reach - 1, reach - 1]); // centres and half sizes
  const isClear = ([x, y, w, h]) =>
    x - w >= left && x + w <= left + width && y - h >= top && y + h <= top + height &&
    taken.every((other) => Math.abs(x - other[0]) >= w + other[2] || Math.abs(y - other[1]) >= h + other[3]);
  centres.forEach(([x, y], k) => {
    pen.font = `600 ${13 * unit}px system-ui`;
    const halfWidth = pen.measureText(names[k]).width / 2 + 2;
    const places = [1, 3, 5, 7].flatMap((far) =>
      AROUND.map(([dx, dy]) => [x + dx * (reach + halfWidth), y + dy * (reach + far * 1.05 * halfHeight), halfWidth, halfHeight]),
    );
    const index = Math.max(places.findIndex(isClear), 0);
    const [atX, atY] = places[index];
    taken.push(places[index]);
    if (index >= AROUND.length) plot.path([points[k], plot.toData([atX, atY])], { width: 0.8 });
    plot.label(plot.toData([atX, atY]), names[k], -4.5);
  });
}

export function proveView(app) {
  const proof = element("div", { class: "proof" });
  let written = null;
  app.watch(() => (proof.ariaBusy = app.overdue || app.result.view !== "prove"));
  return {
    title: "Prove",
    panel: element("div", {}, element("h2", {}, "Can any line do it?"), proof),
    update({ separable, scope, blocks }) {
      if (written !== blocks) proof.replaceChildren(...blocks.map(blockElement));
      written = blocks;
      if (separable === null) return ["", "Undecided"];
      const [tone, verdict] = separable ? ["good", "✓ A line exists"] : ["bad", "✗ No line exists"];
      return [tone, scope ? `${verdict} for ${scope}` : verdict];
    },
    // Evidence is drawn only with the points that it is about.
    paint(plot, { line, conflict, places, meeting, points }) {
      if (app.overdue) return plot.points(app.points);
      if (line) plot.boundary(line);
      COLOURS.forEach((colour, label) => {
        const hull = conflict.map((i) => points[i]).filter((point) => point[2] === label);
        plot.path(hull, { fill: colour, opacity: 0.15 });
        plot.path(hull, { colour, closed: true });
      });
      const radius = plot.points(points, { ringed: conflict });
      if (meeting) plot.disc(meeting, 4, { fill: "#ffd84d", colour: INK });
      labelApart(plot, conflict.map((i) => points[i]), places, radius);
    },
    key: ({ conflict }) => (conflict.length ? ["Ringed: points that conflict"] : []),
  };
}
