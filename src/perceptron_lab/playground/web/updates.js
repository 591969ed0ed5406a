// Learn's table. It scrolls through every step, but only the rows in view are on the page.
import { element, setText } from "./dom.js";
import { stepOf } from "./formula.js";

const POOL = 24; // more rows than fit in the table's height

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
  const node = element("div", { class: "scrolls updates", tabindex: 0, role: "group", "aria-label": "Every step", onscroll: fill }, table);
  let [run, size, current, first] = [null, 0, 0, 1];
  const rowHeight = () => head.getBoundingClientRect().height;

  // Each column is as wide as its longest number, so that none is cut and none shifts.
  function layOut() {
    const names = columnsOf(run);
    const longest = [...names];
    for (let number = 1; number <= size; number++) {
      cellsOf(stepOf(run, number), run).forEach((cell, j) => cell.length > longest[j].length && (longest[j] = cell));
    }
    const widths = longest.map((text, j) => widthOf(text) + (j ? 1.2 : 0.3));
    const cells = (tag) => widths.map((width) => element(tag, { style: `width: ${width}ch` }));
    head.replaceChildren(...cells("th"));
    names.forEach((name, j) => setText(head.children[j], name));
    const length = Math.min(size, POOL);
    body.replaceChildren(...Array.from({ length }, (_, k) => element("tr", { onclick: () => onPick(first + k) }, cells("td"))));
    table.style.setProperty("--characters", widths.reduce((sum, width) => sum + width));
  }

  function fill() {
    const height = rowHeight();
    if (!height) return;
    first = 1 + Math.max(Math.min(Math.floor(node.scrollTop / height) - 2, size - POOL), 0);
    body.style.paddingTop = `${(first - 1) * height}px`;
    [...body.children].forEach((line, k) => {
      const step = stepOf(run, first + k);
      const time = first + k === current ? "current" : first + k > current ? "later" : "";
      line.className = `${time} ${step.updates ? "update" : ""}`;
      cellsOf(step, run).forEach((cell, j) => setText(line.children[j], cell));
    });
  }

  // scrollIntoView would move the page too.
  function follow() {
    const height = rowHeight();
    body.style.height = `${size * height}px`;
    const [least, most] = [(current + 2) * height - node.clientHeight, (current - 1) * height];
    node.scrollTop = Math.min(Math.max(node.scrollTop, least), most);
    fill();
  }
  new ResizeObserver(follow).observe(head);

  // Lists the first `count` steps.
  function show(result, count, step) {
    const [isNew, moved] = [result !== run || count !== size, step !== current];
    [run, size, current] = [result, count, step];
    if (isNew) layOut();
    if (isNew || moved) follow();
  }
  return { node, show };
}
