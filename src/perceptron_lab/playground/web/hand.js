// By hand: set the weights, or drag the line.
import { rangeInput, textBox } from "./controls.js";
import { button, element, plural, row, setText } from "./dom.js";
import { readNumber, scaled, tidy, toFloat } from "./numbers.js";
import { INK } from "./plot.js";

export function handView(app) {
  const setLine = (line, gesture) => app.change({ line }, gesture);
  const scale = (factor) => () => setLine(app.state.line.map((weight) => scaled(weight, factor)));
  const weights = ["w₁", "w₂", "b"].map((title, k) => {
    const label = ["w1", "w2", "b"][k];
    const set = (value, gesture) => setLine(app.state.line.with(k, value), gesture);
    let slid = null;
    const range = rangeInput((value, gesture) => set((slid = value), gesture), { step: 0.1, "aria-label": label });
    const exact = textBox(`${label} exactly`, readNumber, set);
    app.watch(() => {
      const value = toFloat(app.state.line[k]);
      // The slider's own moves never change its range.
      if (value !== slid) {
        const reach = Math.abs(value) <= 5 ? 5 : Math.ceil(2 * Math.abs(value));
        Object.assign(range, { min: -reach, max: reach, value });
        slid = null;
      }
      exact.show(app.state.line[k]);
    });
    return element("div", { class: "weight" }, element("i", {}, title), range, exact.node);
  });
  const region = element("p", { class: "formula" });
  const handles = (plot) => {
    const [from, to] = plot.cut(app.state.line).ends;
    return to ? [0.15, 0.85].map((share) => from.map((v, k) => v + (to[k] - v) * share)) : [];
  };

  // The line through a point, keeping the weights' length. The bias gets the digits it needs.
  function through(point, direction, length, gesture) {
    const w = direction.map((part) => tidy((part * length) / Math.hypot(...direction)));
    const [x0, x1, y0, y1] = app.plot.box;
    const grain = 10 ** Math.floor(Math.log10(Math.hypot(w[0] * (x1 - x0), w[1] * (y1 - y0)) / 300));
    const b = Math.round(-(w[0] * point[0] + w[1] * point[1]) / grain) * grain;
    if (Number.isFinite(b)) setLine([...w, tidy(b, 14)], gesture);
  }

  // With a user's own data the line may lie far away, where there is nothing to drag.
  const fetchLine = button("Bring the line into view", () => {
    const [x0, x1, y0, y1] = app.plot.box;
    through([(x0 + x1) / 2, (y0 + y1) / 2], [y1 - y0, x0 - x1], 1);
  });

  return {
    title: "By hand",
    panel: element(
      "div",
      {},
      element("h2", {}, "Find a line yourself"),
      weights,
      row(button("Double", scale(2)), button("Halve", scale(0.5)), button("Negate", scale(-1)), fetchLine),
      region,
      element("p", { class: "hint" }, "A point is blue when w₁·x₁ + w₂·x₂ + b is above 0, and otherwise red. Use the sliders, or drag the line and its handles."),
      element("p", { class: "hint" }, "Scaling the weights leaves the line where it is. Negating them swaps its sides."),
    ),
    update({ wrong, onLine, points, region: words }) {
      setText(region, `Blue ${words}`);
      const ties = onLine ? `. On the line, and so red: ${plural(onLine, "point")}` : "";
      if (!points.length) return ["", "Draw some points."];
      if (wrong.length) return ["bad", `${wrong.length} of ${plural(points.length, "point")} wrong${ties}`];
      if (!points.some((point) => point[2] !== points[0][2])) return ["", "No point is wrong, but there is only one class."];
      return ["good", onLine ? `✓ No point is wrong${ties}` : "✓ Separated: no point is wrong"];
    },
    paint(plot, { wrong }) {
      plot.boundary(app.state.line);
      fetchLine.disabled = !plot.note;
      plot.points(app.points, { ringed: wrong });
      for (const handle of plot === app.plot ? handles(plot) : []) plot.disc(handle, 7, { fill: "#fff", colour: INK });
    },
    key: ({ region: words }) => [`Blue ${words}`, "Ringed: on the wrong side", "Arrow: the weight vector"],
    grab(plot, [x, y], onPoint) {
      const [w1, w2] = app.state.line.map(toFloat);
      const [length, ends] = [Math.hypot(w1, w2), handles(plot)];
      const screen = ends.map((end) => plot.toScreen(end));
      const held = screen.findIndex((end) => Math.hypot(end[0] - x, end[1] - y) < 18 * plot.unit);
      if (held >= 0) {
        const pivot = ends[1 - held];
        const normal = ([u, v]) => [pivot[1] - v, u - pivot[0]];
        const side = Math.sign(normal(ends[held])[0] * w1 + normal(ends[held])[1] * w2);
        return (to, gesture) => through(pivot, normal(plot.toData(to)).map((part) => side * part), length, gesture);
      }
      if (onPoint || !ends.length) return null;
      const [[ax, ay], [bx, by]] = screen;
      const away = Math.abs((bx - ax) * (ay - y) - (ax - x) * (by - ay)) / Math.hypot(bx - ax, by - ay);
      return away < 14 * plot.unit ? (to, gesture) => through(plot.toData(to), [w1, w2], length, gesture) : null;
    },
  };
}
