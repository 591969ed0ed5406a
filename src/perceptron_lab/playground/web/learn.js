// Learn: scrub through a run that Python has already traced.
import { choice, entry, player, wholeNumber } from "./controls.js";
import { button, element, plural, row, setText } from "./dom.js";
import { colourOfAge } from "./plot.js";

const TABLE_ROWS = 7;
const TRAIL_LINES = 60;
const COLUMNS = ["epoch", "row", "x₁", "x₂", "y", "score", "ŷ", "w₁", "w₂", "b"];
const inBrackets = (number) => (/^[-+]|\//.test(number) ? `(${number})` : number);

export function learnView(app) {
  const size = () => app.result.scores?.length ?? 0;
  const done = () => Math.min(app.state.step, size());
  const perEpoch = () => app.result.inputs?.length ?? 1;
  const go = (step) => app.show({ step: Math.min(Math.max(step, 0), size()) });
  const isUpdate = (step) => app.result.standing[step] > app.result.standing[step - 1];
  const nextUpdate = (direction) => {
    let step = done() + direction;
    while (step > 0 && step < size() && !isUpdate(step)) step += direction;
    return step;
  };

  let owed = 0;
  const { play, stop } = player(app, {
    atEnd: () => done() >= size(),
    restart: () => go(0),
    advance(seconds) {
      owed += seconds * Math.max(1.5, size() / 20);
      if (owed >= 1) go(done() + Math.floor(owed));
      owed %= 1;
      return done() < size();
    },
  });
  const jump = (title, label, target) => button(title, () => (stop(), go(target())), { "aria-label": label, title: label });
  const scrubber = element("input", {
    type: "range",
    min: 0,
    "aria-label": "Step",
    oninput: () => (stop(), go(Number(scrubber.value))),
  });
  const position = element("p", { class: "position" });
  const formula = [0, 1, 2, 3].map(() => element("div"));
  const convention = element("p", { class: "hint" });
  const rows = Array.from({ length: TABLE_ROWS }, () => element("tr", {}, COLUMNS.map(() => element("td"))));

  function cellsOf(step, run) {
    const i = (step - 1) % perEpoch();
    const place = [Math.ceil(step / perEpoch()), i + 1];
    const judged = [run.labels[i], run.scores[step - 1], run.predictions[step - 1]];
    return [...place, ...run.inputs[i], ...judged, ...run.weights[run.standing[step]]];
  }

  function spelledOut(step, run) {
    if (!step) return [`Start: (w₁, w₂, b) = (${run.weights[0].join(", ")})`, "Press Play, or step forward.", "", ""];
    const [, place, x1, x2, y, score, guess, ...after] = cellsOf(step, run);
    const before = run.weights[run.standing[step - 1]];
    const [w1, w2, b] = before.map(inBrackets);
    const lines = [`score = ${w1}·${inBrackets(x1)} + ${w2}·${inBrackets(x2)} + ${b} = ${score}`];
    const verdict = guess === "tie" ? "A tie" : `ŷ = ${guess} and y = ${y}`;
    if (!isUpdate(step)) return [...lines, `${verdict}: right, so nothing changes.`, "", ""];
    const factor = app.state.rule === "error" ? `(${y} − ${guess})` : inBrackets(y);
    return [
      ...lines,
      `${verdict}: a mistake on row ${place}.`,
      `w ← (${before[0]}, ${before[1]}) + ${inBrackets(run.rate)}·${factor}·(${x1}, ${x2}) = (${after[0]}, ${after[1]})`,
      `b ← ${before[2]} + ${inBrackets(run.rate)}·${factor} = ${after[2]}`,
    ];
  }

  return {
    title: "Learn",
    panel: element(
      "div",
      {},
      element(
        "div",
        { class: "fields", "data-part": "settings" },
        choice(app, "Ties", "tie", ["positive", "negative", "mistake"]),
        entry(app, "Rate", "rate"),
        choice(app, "Start", "start", [["zero", "Zero"], ["random", "Random"], ["hand", "My line"]]),
        entry(app, "Seed", "seed", wholeNumber(0, 2 ** 31)),
        entry(app, "Epochs", "epochs", wholeNumber(1, 1000)),
      ),
      element(
        "div",
        { class: "row transport" },
        jump("« Epoch", "Previous epoch", () => (Math.ceil(done() / perEpoch()) - 1) * perEpoch()),
        jump("‹ Update", "Previous update", () => nextUpdate(-1)),
        play,
        jump("Update ›", "Next update", () => nextUpdate(1)),
        jump("Epoch »", "Next epoch", () => (Math.floor(done() / perEpoch()) + 1) * perEpoch()),
      ),
      row(scrubber, position),
      element("div", { class: "formula steps" }, formula),
      element(
        "div",
        { class: "scrolls", tabindex: 0 },
        element("table", { class: "updates" }, element("tr", {}, COLUMNS.map((name) => element("th", {}, name))), rows),
      ),
      convention,
    ),
    update(run) {
      let verdict;
      const step = done();
      Object.assign(scrubber, { max: size(), value: step });
      setText(position, `Step ${step} of ${size()}`);
      setText(convention, run.convention);
      spelledOut(step, run).forEach((line, k) => setText(formula[k], line));
      const epoch = Math.floor(step / perEpoch());
      if (step >= run.decidedAt) verdict = [run.outcome === "converged" ? "good" : "bad", run.reason];
      else if (epoch) verdict = ["", `Epoch ${epoch} had ${plural(run.mistakes[epoch - 1], "mistake")}.`];
      else verdict = ["", "The first epoch."];
      const first = Math.max(step - TABLE_ROWS + 1, 1);
      rows.forEach((line, k) => {
        const cells = first + k <= step ? cellsOf(first + k, run) : [];
        line.className = `${first + k === step ? "current" : ""} ${cells.length && isUpdate(first + k) ? "update" : ""}`;
        [...line.children].forEach((cell, j) => setText(cell, cells[j] ?? "\u00a0"));
      });
      return verdict;
    },
    paint(plot, run) {
      const step = done();
      const now = run.standing[step];
      plot.regions(run.lines[now]);
      for (let k = 0; k < now; k += Math.ceil(now / TRAIL_LINES)) {
        const colour = colourOfAge(k / Math.max(run.lines.length - 2, 1));
        plot.line(run.lines[k], { colour, width: now > 20 ? 1 : 1.8, opacity: now > 20 ? 0.4 : 0.75 });
      }
      if (isUpdate(step)) plot.line(run.lines[now - 1], { dashed: true, width: 1.5 });
      plot.line(run.lines[now]);
      plot.arrow(run.lines[now]);
      const lit = step && app.points[(step - 1) % perEpoch()];
      if (lit) plot.disc(lit, app.points.length <= 12 ? 22 : 14, { fill: "#ffd84d", colour: "#8a6d00" });
      plot.points(app.points);
      if (!run.lines[now][0] && !run.lines[now][1]) {
        plot.label([(run.box[0] + run.box[1]) / 2, run.box[3]], "Zero weights draw no line", -24);
      }
    },
  };
}
