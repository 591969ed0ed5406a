// The points as a table, to type an exercise in, paste it, and put it in order.
import { choice, textBox } from "./controls.js";
import { button, element, plural, row, setText } from "./dom.js";
import { readNumber, toFloat } from "./numbers.js";

const PAGE_ROWS = 6;

export function pointsTable(app) {
  let first = 0; // the index of the first point on show
  const note = element("p", { class: "hint refused", role: "status" });
  const allBoxes = [];
  const pageOf = (i) => i - (i % PAGE_ROWS);
  function turnTo(i) {
    for (const box of allBoxes) box.cancel(); // a refused number must not stay beside another point
    first = pageOf(i);
    app.render();
  }

  // The plot keeps its place unless a point falls outside it.
  function setPoints(points) {
    const { box } = app.state;
    const inside = (point) => [0, 1].every((k) => toFloat(point[k]) > box[2 * k] && toFloat(point[k]) < box[2 * k + 1]);
    app.change({ points, box: box && points.every(inside) ? box : null });
  }

  // The rows from `start` on give way to the pasted ones.
  async function paste(text, start) {
    const { state, error } = await app.ask({ paste: text, classes: app.state.classes, adding: start > 0 });
    const points = [...app.points.slice(0, start), ...(state?.points ?? [])];
    const tooMany = points.length > app.facts.most.points && `The playground takes up to ${app.facts.most.points} points.`;
    setText(note, error || tooMany || "");
    if (note.textContent) return false;
    app.change({ ...(start ? {} : { ...state, source: null }), points, box: null });
    return true;
  }

  const rows = Array.from({ length: PAGE_ROWS }, (_, k) => {
    const at = () => first + k;
    const point = () => app.points[at()];
    // An edited point is no longer its row of the file.
    const set = (column) => (value) => {
      if (point() && value !== point()[column]) setPoints(app.points.with(at(), point().slice(0, 3).with(column, value)));
      else app.render();
    };
    function onpaste(event) {
      const text = event.clipboardData.getData("text").trim();
      if (text.split(/[\s,;]+/).length < 3 || /^\S+ \/ \S+$/.test(text)) return;
      event.preventDefault();
      paste(text, at());
    }
    const swap = (by) => () => {
      const to = at() + by;
      setPoints(app.points.with(at(), app.points[to]).with(to, point()));
      turnTo(to);
      rows[to % PAGE_ROWS].querySelector(by < 0 ? ".up" : ".down").focus();
    };
    const number = element("th", { scope: "row" });
    const boxes = [0, 1].map((column) => textBox("", readNumber, set(column), { onpaste }));
    allBoxes.push(...boxes);
    const flip = button("", () => set(2)(1 - point()[2]));
    const [up, down] = [button("↑", swap(-1), { class: "up" }), button("↓", swap(1), { class: "down" })];
    const erase = button("×", () => {
      setPoints(app.points.toSpliced(at(), 1));
      turnTo(first);
    });
    const cells = [...boxes.map((box) => box.node), flip, up, down, erase].map((node) => element("td", {}, node));
    const line = element("tr", { onfocusin: () => app.select(at()), onfocusout: () => app.select(-1) }, number, cells);
    app.watch(() => {
      if (first >= app.points.length) first = pageOf(Math.max(app.points.length - 1, 0));
      line.hidden = !point();
      if (!point()) return;
      const [name, label] = [`point ${at() + 1}`, point()[2]];
      setText(number, at() + 1);
      number.title = point()[3] ? `Row ${point()[3]} of the file` : "";
      boxes.forEach((box, column) => {
        box.show(point()[column]);
        box.input.title = point()[column];
        box.input.ariaLabel = `x${column + 1} of ${name}`;
      });
      setText(flip, label ? "●" : "■");
      Object.assign(flip, { className: `tool-${label}`, title: app.state.classes[label], ariaLabel: `Class of ${name}: ${app.state.classes[label]}` });
      Object.assign(up, { disabled: !at(), ariaLabel: `Move ${name} up` });
      Object.assign(down, { disabled: at() === app.points.length - 1, ariaLabel: `Move ${name} down` });
      erase.ariaLabel = `Erase ${name}`;
    });
    return line;
  });

  function addPoint() {
    const { length } = app.points;
    setPoints([...app.points, [0, 0, 1]]);
    turnTo(length);
    requestAnimationFrame(() => rows[length % PAGE_ROWS].querySelector("input").select());
  }
  const add = button("Add", addPoint, { "aria-label": "Add a point" });
  const earlier = button("‹", () => turnTo(first - PAGE_ROWS), { "aria-label": "Earlier points" });
  const later = button("›", () => turnTo(first + PAGE_ROWS), { "aria-label": "Later points" });
  const count = element("span", { class: "hint" });
  const names = [element("th"), element("th")];
  const pasted = element("textarea", {
    rows: 2,
    "aria-label": "Paste points",
    placeholder: "Paste rows such as 1, 2, + to replace the points",
    async onchange() {
      if (pasted.value.trim() && (await paste(pasted.value, 0))) pasted.value = "";
    },
    onpaste: () => pasted.value || setTimeout(() => pasted.blur()),
  });
  app.watch(() => {
    const { length } = app.points;
    names.forEach((cell, k) => setText(cell, app.state.names[k]));
    setText(count, plural(length, "point"));
    add.disabled = !app.mayEdit || length >= app.facts.most.points;
    [earlier.disabled, later.disabled] = [!first, first + PAGE_ROWS >= length];
  });
  return element(
    "section",
    { class: "card points", "data-part": "data", "aria-label": "Points" },
    element("h2", {}, "Points, in order"),
    pasted,
    row(add, count, earlier, later),
    element("table", {}, element("tr", {}, element("th"), names, element("th", { colspan: 4 }, "class")), rows),
    note,
    choice(app, "Snap to a grid", "grid", [[null, "Automatic"], [0, "Off"], 0.1, 0.25, 0.5, 1]),
  );
}
