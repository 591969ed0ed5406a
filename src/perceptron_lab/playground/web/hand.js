// By hand: set the weights, or drag the line.
import { button, element, plural, row, setText } from "./dom.js";
import { tidy } from "./numbers.js";
import { INK } from "./plot.js";

export function handView(app) {
  const setLine = (line) => app.change({ line });
  const scale = (factor) => () => setLine(app.state.line.map((weight) => tidy(weight * factor, 14) + 0));
  const weights = ["w₁", "w₂", "b"].map((title, k) => {
    const label = ["w1", "w2", "b"][k];
    const oninput = ({ target }) => {
      if (Number.isFinite(target.valueAsNumber)) setLine(app.state.line.with(k, target.valueAsNumber));
    };
    const range = element("input", { type: "range", step: 0.1, "aria-label": label, oninput });
    const exact = element("input", { type: "number", step: "any", "aria-label": `${label} exactly`, oninput });
    app.watch(() => {
      const reach = Math.max(5, Math.ceil(Math.abs(app.state.line[k])));
      Object.assign(range, { min: -reach, max: reach, value: app.state.line[k] });
      exact.value = app.state.line[k];
    });
    return element("div", { class: "weight" }, element("i", {}, title), range, exact);
  });
  const region = element("p", { class: "formula" });
  const handles = (plot) => {
    const [from, to] = plot.cut(app.state.line).ends;
    return to ? [0.15, 0.85].map((share) => from.map((v, k) => v + (to[k] - v) * share)) : [];
  };

  // The line through a point, keeping the weights' length. The bias gets the digits it needs.
  function through(point, direction, length) {
    const w = direction.map((part) => tidy((part * length) / Math.hypot(...direction)));
    const [x0, x1, y0, y1] = app.result.box;
    const grain = 10 ** Math.floor(Math.log10(Math.hypot(w[0] * (x1 - x0), w[1] * (y1 - y0)) / 300));
    const b = Math.round(-(w[0] * point[0] + w[1] * point[1]) / grain) * grain;
    if (Number.isFinite(b)) setLine([...w, tidy(b, 14)]);
  }

  // With a user's own data the line may lie far away, where there is nothing to drag.
  const fetchLine = button("Bring the line into view", () => {
    const [x0, x1, y0, y1] = app.result.box;
    through([(x0 + x1) / 2, (y0 + y1) / 2], [y1 - y0, x0 - x1], 1);
  });

  return {
    title: "By hand",
    panel: element(
      "div",
      {},
      element("h2", {}, "Find a line yourself"),
      element("p", { class: "hint" }, "A point is blue when w₁·x₁ + w₂·x₂ + b is above 0. Use the sliders, or drag the line and its handles."),
      weights,
      region,
      row(button("Double", scale(2)), button("Halve", scale(0.5)), button("Negate", scale(-1)), fetchLine),
      element("p", { class: "hint" }, "Scaling the weights leaves the line where it is. Negating them swaps its sides."),
    ),
    update({ wrong, onLine, points, box, region: words }) {
      let verdict;
      const [w1, w2, b] = app.state.line;
      const corners = box.slice(0, 2).flatMap((x) => box.slice(2).map((y) => w1 * x + w2 * y + b));
      fetchLine.hidden = Math.min(...corners) < 0 && Math.max(...corners) > 0;
      const ties = onLine ? `, ${onLine} of them on the line` : "";
      if (!points.length) verdict = ["", "Draw some points."];
      else if (wrong.length) verdict = ["bad", `${wrong.length} of ${plural(points.length, "point")} wrong${ties}`];
      else verdict = ["good", "✓ Separated: no point is wrong"];
      setText(region, `Blue ${words}`);
      return verdict;
    },
    paint(plot, { wrong }) {
      plot.regions(app.state.line);
      plot.line(app.state.line);
      plot.arrow(app.state.line);
      plot.points(app.points, { ringed: wrong });
      for (const handle of handles(plot)) plot.disc(handle, 7, { fill: "#fff", colour: INK });
    },
    grab(plot, [x, y], onPoint) {
      const [w1, w2] = app.state.line;
      const [length, ends] = [Math.hypot(w1, w2), handles(plot)];
      const screen = ends.map((end) => plot.toScreen(end));
      const held = screen.findIndex((end) => Math.hypot(end[0] - x, end[1] - y) < 18 * plot.unit);
      if (held >= 0) {
        const pivot = ends[1 - held];
        const normal = ([u, v]) => [pivot[1] - v, u - pivot[0]];
        const side = Math.sign(normal(ends[held])[0] * w1 + normal(ends[held])[1] * w2);
        return (to) => through(pivot, normal(plot.toData(to)).map((part) => side * part), length);
      }
      if (onPoint || !ends.length) return null;
      const [[ax, ay], [bx, by]] = screen;
      const away = Math.abs((bx - ax) * (ay - y) - (ax - x) * (by - ay)) / Math.hypot(bx - ax, by - ay);
      return away < 14 * plot.unit ? (to) => through(plot.toData(to), [w1, w2], length) : null;
    },
  };
}
