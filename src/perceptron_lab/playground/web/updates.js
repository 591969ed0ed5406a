// Learn's table. It scrolls through every step, but only the rows in view are on the page.
import { element } from "./dom.js";
import { stepOf } from "./formula.js";

// In digits' widths. A point or a minus is narrower.
const widthOf = (text) => text.length - 0.4 * (text.match(/[-.]/g)?.length ?? 0);

function columnsOf(run) {
  const changes = run.changes ? ["Δw₁", "Δw₂", "Δb"] : [];
  return ["epoch", "row", "x₁", "x₂", "y", "score", "ŷ", ...(run.errors ? ["error"] : []), ...changes, "w₁", "w₂", "b"];
}

function cellsOf({ epoch, row, x, y, score, guess, error, change, after }, run) {
  const changes = run.changes ? (change ?? ["0", "0", "0"]) : [];
  return [String(epoch), String(row), ...x, y, score, guess, ...(run.errors ? [error] : []), ...changes, ...after];
}

// `onPick` gets the number of a step that is clicked.
export function updateTable(onPick) {
  const [head, body] = [element("tr"), element("tbody")];
  const table = element("table", {}, element("thead", {}, head), body);
  const node = element("div", { class: "scrolls updates", tabindex: 0, role: "group", "aria-label": "Every step", onscroll }, table);
  const lines = new Map(); // by step, for the rows in view
  let [run, size, current, widths] = [null, 0, 0, []];
  let [rowHeight, height, top] = [0, 0, 0]; // kept, since measuring at every frame is slow

  const cellsAs = (tag, texts) => texts.map((text, j) => element(tag, { style: `width: ${widths[j]}ch` }, text));

  // Each column is as wide as its longest number, so that none is cut and none shifts.
  function layOut() {
    const longest = columnsOf(run);
    for (let number = 1; number <= size; number++) {
      cellsOf(stepOf(run, number), run).forEach((cell, j) => cell.length > longest[j].length && (longest[j] = cell));
    }
    widths = longest.map((text, j) => widthOf(text) + (j ? 1.2 : 0.3));
    table.style.setProperty("--characters", widths.reduce((sum, width) => sum + width));
    head.replaceChildren(...cellsAs("th", columnsOf(run)));
    body.replaceChildren();
    lines.clear();
  }

  function lineOf(number) {
    const step = stepOf(run, number);
    return element("tr", { class: step.updates && "update", onclick: () => onPick(number) }, cellsAs("td", cellsOf(step, run)));
  }

  function fill() {
    if (!rowHeight) return;
    const [first, last] = [Math.floor(top / rowHeight) + 1, Math.min(Math.ceil((top + height) / rowHeight), size)];
    for (const [number, line] of lines) {
      if (number >= first && number <= last) continue;
      line.remove();
      lines.delete(number);
    }
    for (let number = last; number >= first; number--) {
      if (!lines.has(number)) lines.set(number, body.insertBefore(lineOf(number), lines.get(number + 1) ?? null));
      lines.get(number).classList.toggle("current", number === current);
      lines.get(number).classList.toggle("later", number > current);
    }
    body.style.paddingTop = `${(first - 1) * rowHeight}px`;
  }

  function onscroll() {
    top = node.scrollTop;
    fill();
  }

  // Keeps the current row and the next in view. scrollIntoView would move the page too.
  function follow() {
    const least = (Math.min(current + 1, size) + 1) * rowHeight - height;
    const most = Math.min((current - 1) * rowHeight, (size + 1) * rowHeight - height);
    top = Math.max(Math.min(Math.max(top, least), most), 0);
    body.style.height = `${size * rowHeight}px`;
    fill();
    node.scrollTop = top;
  }

  const sizes = new ResizeObserver(() => {
    [rowHeight, height] = [head.getBoundingClientRect().height, node.clientHeight];
    follow();
  });
  sizes.observe(head);
  sizes.observe(node);

  // Lists the first `count` steps.
  function show(result, count, step) {
    const [isNew, moved] = [result !== run || count !== size, step !== current];
    [run, size, current] = [result, count, step];
    if (isNew) layOut();
    if (isNew || moved) follow();
  }
  return { node, show };
}
