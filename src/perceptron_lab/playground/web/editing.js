// Drawing, dragging and erasing points, by pointer or by keyboard.
import { tidy, toFloat } from "./numbers.js";

const SLACK = { mouse: 5, pen: 8, touch: 10 }; // pixels that a press may slip without becoming a drag
const HOLD = 300; // milliseconds for a resting finger to pick something up
const MANY_POINTS = 50;

// The step of each axis that points snap to, or 0. Unless told, a few points get a grid and a cloud none.
export function gridOf({ state, points }, box) {
  return [box[1] - box[0], box[3] - box[2]].map((span) => {
    const power = 10 ** Math.floor(Math.log10(span / 12));
    const suited = span / 12 >= 5 * power ? 5 * power : power;
    return state.grid ?? (points.length <= MANY_POINTS ? suited : 0);
  });
}

export function enableEditing(app, plot) {
  const { canvas } = plot;
  let press = null;
  const place = (event) => {
    const corner = canvas.getBoundingClientRect();
    return [event.clientX - corner.left, event.clientY - corner.top];
  };
  const spans = () => [plot.box[1] - plot.box[0], plot.box[3] - plot.box[2]];
  // With no grid, rounded to about a pixel, so that the numbers stay readable.
  const snapped = (point) =>
    gridOf(app, plot.box).map((step, axis) => {
      const grain = step || 10 ** Math.floor(Math.log10(spans()[axis] / 100));
      return tidy(Math.round(point[axis] / grain) * grain, 14);
    });
  const edit = (index, removed, ...added) => {
    const points = app.points.toSpliced(index, removed, ...added);
    if (points.length <= app.facts.most.points) app.change({ points, box: plot.box }, press);
  };
  const isAt = (point, [x, y]) => point[0] === x && point[1] === y;
  const move = (i, to) => isAt(app.points[i], snapped(to)) || edit(i, 1, [...snapped(to), app.points[i][2]]);
  const add = (at, label) => edit(app.points.length, 0, [...snapped(at), label]);
  const distance = ([x, y], [u, v]) => Math.hypot(x - u, y - v);
  const nearest = (at) => {
    const distances = app.points.map((point) => distance(plot.toScreen(point), at));
    const least = Math.min(...distances);
    return least < 16 * plot.unit ? distances.lastIndexOf(least) : -1;
  };

  // What a click does, and what each move of a drag does.
  function actionsAt(at) {
    const tool = app.mayEdit ? app.tool : "none";
    if (tool === "erase") {
      const erase = (to) => nearest(to) >= 0 && edit(nearest(to), 1);
      return { click: erase, drag: erase };
    }
    if (tool === 0 || tool === 1) {
      let last = null;
      const draw = (to) => {
        if (last && distance(last, to) < 22) return;
        last = to;
        const spot = snapped(plot.toData(to));
        if (!app.points.some((point) => isAt(point, spot) && point[2] === tool)) add(spot, tool);
      };
      return { click: draw, drag: draw };
    }
    const i = tool === "move" ? nearest(at) : -1;
    const drag = app.view.grab?.(plot, at, i >= 0);
    if (drag || i < 0) return { drag };
    const offset = plot.toScreen(app.points[i]).map((v, k) => v - at[k]);
    return { point: i, drag: (to) => app.points[i] && move(i, plot.toData(to.map((v, k) => v + offset[k]))) };
  }

  function release() {
    clearTimeout(press?.timer);
    press = null;
  }
  canvas.addEventListener("pointerdown", (event) => {
    release();
    if (!plot.box || !app.ready || event.button || !event.isPrimary) return;
    const at = place(event);
    const actions = actionsAt(at);
    if (!actions.drag) return;
    press = { ...actions, at, held: false, dragging: false };
    function pickUp() {
      press.held = true;
      app.select(actions.point ?? -1);
    }
    if (event.pointerType === "touch") press.timer = setTimeout(pickUp, HOLD);
    else pickUp();
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press) return;
    const to = place(event);
    if (!press.dragging) {
      if (distance(press.at, to) < (SLACK[event.pointerType] ?? SLACK.mouse)) return;
      // A finger that sets off up or down is scrolling the page, unless it rested first.
      if (!press.held && Math.abs(to[1] - press.at[1]) > Math.abs(to[0] - press.at[0])) return release();
      press.held = press.dragging = true;
      press.click?.(press.at);
    }
    press.drag(to, press);
  });
  canvas.addEventListener("pointerup", () => {
    if (press && !press.dragging) press.click?.(press.at);
    release();
  });
  canvas.addEventListener("pointercancel", release);
  for (const name of ["touchmove", "contextmenu"]) {
    canvas.addEventListener(name, (event) => press?.held && event.preventDefault(), { passive: false });
  }

  canvas.addEventListener("keydown", (event) => {
    if (!app.mayEdit || !plot.box || event.ctrlKey || event.metaKey || event.altKey) return;
    const [n, [x0, x1, y0, y1]] = [app.points.length, plot.box];
    const i = Math.min(Math.max(app.selected, 0), n - 1);
    const point = app.points[i];
    const steps = gridOf(app, plot.box).map((step, axis) => step || spans()[axis] / 40);
    const nudge = (...by) => point && move(i, by.map((sign, axis) => toFloat(point[axis]) + sign * steps[axis]));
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
    app.select(i);
    actions[event.key]();
  });
  canvas.addEventListener("blur", () => app.select(-1));
}
