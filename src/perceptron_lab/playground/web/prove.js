// Prove: the verdict and its written proof, as the points move.
import { element } from "./dom.js";
import { COLOURS, INK } from "./plot.js";

function blockElement({ text, lines, table }) {
  if (lines) return element("div", { class: "formula" }, lines.map((line) => element("div", {}, line)));
  if (!table) return element("p", {}, text);
  const cells = (line, k) => element("tr", {}, line.map((cell) => element(k ? "td" : "th", {}, cell)));
  return element("div", { class: "scrolls" }, element("table", {}, table.map(cells)));
}

export function proveView(app) {
  const proof = element("div", { class: "proof" });
  let written = null;
  return {
    title: "Prove",
    panel: element("div", {}, element("h2", {}, "Can any line do it?"), proof),
    update({ separable, blocks }) {
      let verdict;
      if (separable === null) verdict = ["", "Undecided"];
      else verdict = [separable ? "good" : "bad", separable ? "✓ A line exists" : "✗ No line exists"];
      if (written !== blocks) proof.replaceChildren(...(written = blocks).map(blockElement));
      return verdict;
    },
    paint(plot, { line, conflict, meeting, points }) {
      if (line) {
        plot.regions(line);
        plot.line(line);
      }
      COLOURS.forEach((colour, label) => {
        const hull = conflict.map((i) => points[i]).filter((point) => point[2] === label);
        plot.path(hull, { fill: colour, opacity: 0.15 });
        plot.path(hull, { colour, closed: true });
      });
      const radius = plot.points(app.points, { ringed: conflict });
      for (const i of conflict) plot.label(points[i], `point ${i + 1}`, 1.7 * radius + 8);
      if (meeting) plot.disc(meeting, 4, { fill: "#ffd84d", colour: INK });
    },
  };
}
