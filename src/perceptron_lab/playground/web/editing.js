// Drawing, dragging and erasing points, by pointer or by keyboard.
import { tidy } from "./numbers.js";

export function gridOf() {
  return 0;
}

export function enableEditing(app, plot) {
  const { canvas } = plot;
  let drag = null;
  const place = (event) => {
    const corner = canvas.getBoundingClientRect();
    return [event.clientX - corner.left, event.clientY - corner.top];
  };
  // Rounded to about a pixel, so that the numbers stay readable.
  const rounded = (point) =>
    point.slice(0, 2).map((value, axis) => {
      const span = plot.box[2 * axis + 1] - plot.box[2 * axis];
      const grain = 10 ** Math.floor(Math.log10(span / 100));
      return tidy(Math.round(value / grain) * grain, 14);
    });
  const edit = (index, removed, ...added) => {
    const points = app.points.toSpliced(index, removed, ...added);
    if (points.length <= app.facts.most.points) app.change({ points, box: plot.box });
  };
  const move = (i, to) => edit(i, 1, [...rounded(to), app.points[i][2]]);
  const add = (at, label) => edit(app.points.length, 0, [...rounded(at), label]);
  const distanceTo = (point, [x, y]) => Math.hypot(...plot.toScreen(point).map((v, k) => v - [x, y][k]));
  const nearest = (at) => {
    const distances = app.points.map((point) => distanceTo(point, at));
    const least = Math.min(...distances);
    return least < 16 * plot.unit ? distances.indexOf(least) : -1;
  };

  function begin(at) {
    const tool = app.mayEdit ? app.tool : "none";
    if (tool === "erase") return (to) => nearest(to) >= 0 && edit(nearest(to), 1);
    if (tool === 0 || tool === 1) {
      let last = null;
      return (to) => {
        if (!last || distanceTo(last, to) > 22) add((last = plot.toData(to)), tool);
      };
    }
    const i = tool === "move" ? nearest(at) : -1;
    return app.view.grab?.(plot, at, i >= 0) ?? (i >= 0 ? (to) => to !== at && move(i, plot.toData(to)) : null);
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (!plot.box) return;
    const at = place(event);
    drag = begin(at);
    if (drag) canvas.setPointerCapture(event.pointerId);
    drag?.(at);
  });
  // A finger scrolls the page unless it has hold of something.
  canvas.addEventListener("touchstart", (event) => drag && event.preventDefault(), { passive: false });
  canvas.addEventListener("pointermove", (event) => drag?.(place(event)));
  for (const name of ["pointerup", "pointercancel"]) canvas.addEventListener(name, () => (drag = null));

  canvas.addEventListener("keydown", (event) => {
    if (!app.mayEdit || !plot.box || event.ctrlKey || event.metaKey || event.altKey) return;
    const [n, [x0, x1, y0, y1]] = [app.points.length, plot.box];
    const i = Math.min(Math.max(app.selected, 0), n - 1);
    const point = app.points[i];
    const nudge = (dx, dy) => point && move(i, [point[0] + (dx * (x1 - x0)) / 40, point[1] + (dy * (y1 - y0)) / 40]);
    const actions = {
      ArrowLeft: () => nudge(-1, 0),
      ArrowRight: () => nudge(1, 0),
      ArrowUp: () => nudge(0, 1),
      ArrowDown: () => nudge(0, -1),
      n: () => (app.selected = (i + 1) % n),
      p: () => (app.selected = (i + n - 1) % n),
      c: () => point && edit(i, 1, [point[0], point[1], 1 - point[2]]),
      Delete: () => point && edit(i, 1),
      a() {
        app.selected = n;
        add([(x0 + x1) / 2, (y0 + y1) / 2], 1);
      },
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    event.stopPropagation(); // a notebook has shortcuts of its own
    app.selected = i;
    actions[event.key]();
    app.render();
  });
  canvas.addEventListener("blur", () => {
    app.selected = -1;
    app.render();
  });
}
