// Learn: scrub through a run that Python has already traced.
import { player, rangeInput, tick } from "./controls.js";
import { button, element, plural, row, setText } from "./dom.js";
import { learnSettings } from "./exercise.js";
import { asVector, workingOf } from "./formula.js";
import { colourOfAge } from "./plot.js";
import { practiseForm } from "./practise.js";
import { updateTable } from "./updates.js";

const TRAIL_LINES = 60;

export function learnView(app) {
  const size = () => app.result.scores?.length ?? 0;
  const done = () => Math.min(app.state.step, size());
  const perEpoch = () => app.result.inputs?.length ?? 1;
  const wantsPractice = () => app.state.practise && !app.host.frozen;
  const practising = () => wantsPractice() && !app.state.batch_updates;
  const known = () => (practising() ? done() : size()); // the steps that may be seen
  const go = (step) => app.show({ step: Math.min(Math.max(step, 0), size()) });
  const isUpdate = (step) => app.result.updateCounts?.[step] > app.result.updateCounts?.[step - 1];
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
      if (practising()) return false;
      owed += seconds * Math.max(1.5, size() / 20);
      if (owed >= 1) go(done() + Math.floor(owed));
      owed %= 1;
      return done() < size();
    },
  });
  function seek(step) {
    stop();
    go(Math.min(step, known()));
  }
  const jump = (sign, unit, label, target) => button([element("b", {}, sign), unit], () => seek(target()), { "aria-label": label, title: label });
  const back = [
    jump("‹‹‹", "Epoch", "Previous epoch", () => (Math.ceil(done() / perEpoch()) - 1) * perEpoch()),
    jump("‹‹", "Update", "Previous update", () => nextUpdate(-1)),
    jump("‹", "Step", "Previous step", () => done() - 1),
  ];
  const forward = [
    play,
    jump("›", "Step", "Next step", () => done() + 1),
    jump("››", "Update", "Next update", () => nextUpdate(1)),
    jump("›››", "Epoch", "Next epoch", () => (Math.floor(done() / perEpoch()) + 1) * perEpoch()),
  ];
  const scrubber = rangeInput(seek, { min: 0, "aria-label": "Step" });
  const position = element("p", { class: "position" });
  const practise = element("span", { "data-part": "settings", title: "Work each step yourself" }, tick(app, "Practise", "practise"));
  const notInBatch = element("p", { class: "hint refused" }, "Practise marks one step at a time, so it does not go with batch updates.");
  const formula = element("div", { class: "formula steps", tabindex: 0 });
  const convention = element("p", { class: "hint convention" });
  const form = practiseForm(app, go);
  const table = updateTable((step) => practising() || seek(step));
  const panel = element(
    "div",
    { class: "learn" },
    element("div", { class: "transport" }, back, forward),
    row(scrubber, position, practise),
    notInBatch,
    form.node,
    learnSettings(app),
    formula,
    table.node,
    convention,
  );
  app.watch(() => {
    panel.classList.toggle("practising", practising());
    form.node.hidden = !practising();
    form.node.inert = app.busy || !app.current;
    notInBatch.hidden = !wantsPractice() || practising();
    for (const control of [...forward, scrubber]) control.disabled = practising();
  });

  function opening(run) {
    const advice = practising() ? "Each step's working comes here once it is done." : "Press Play, or step forward.";
    return [`Start: (w₁, w₂, b) = ${asVector(run.weights[0])}`, size() ? advice : "These weights get every row right."];
  }

  return {
    title: "Learn",
    panel,
    update(run) {
      const step = done();
      Object.assign(scrubber, { max: known(), value: step });
      setText(position, practising() ? `${plural(step, "step")} done` : `Step ${step} of ${size()}`);
      position.style.width = `${practising() ? 15 : 9 + 2 * String(size()).length}ch`;
      setText(convention, run.convention);
      const working = (step ? workingOf(run, step) : opening(run)).join("\n");
      setText(formula, step && practising() ? `Step ${step}: ${working}` : working);
      table.show(run, known(), step);
      if (practising()) form.show(run, step);
      const epoch = Math.floor(step / perEpoch());
      if (step >= run.decidedAt) return [run.outcome === "converged" ? "good" : "bad", run.reason];
      return ["", epoch ? `Epoch ${epoch} had ${plural(run.mistakes[epoch - 1], "mistake")}.` : "The first epoch."];
    },
    paint(plot, run) {
      const step = done();
      const now = run.updateCounts[step];
      for (let k = 0; k < now; k += Math.ceil(now / TRAIL_LINES)) {
        const colour = colourOfAge(k / Math.max(run.updateCounts[known()] - 1, 1));
        plot.line(run.weights[k], { colour, width: now > 20 ? 1 : 1.8, opacity: now > 20 ? 0.4 : 0.75 });
      }
      if (isUpdate(step)) plot.line(run.weights[now - 1], { dashed: true, width: 1.5 });
      plot.boundary(run.weights[now]);
      const lit = app.points[run.rows[practising() ? step : step - 1]];
      if (lit) plot.disc(lit, app.points.length <= 12 ? 22 : 14, { fill: "#ffd84d", colour: "#8a6d00" });
      plot.points(app.points);
    },
    key: (run) => [
      `Step ${done()}: (w₁, w₂, b) = ${asVector(run.weights[run.updateCounts[done()]])}`,
      ...(done() ? ["Yellow disc: this step's point", "Thin lines: earlier weights"] : []),
    ],
  };
}
