// Learn's settings: the exercise as it was set.
import { choice, entry, textBox, tick, wholeNumber } from "./controls.js";
import { element, field, row, setOptions, setText } from "./dom.js";
import { readNumber, toFloat } from "./numbers.js";

const CONVENTIONS = {
  A: { rule: "signed", tie: "positive" },
  B: { rule: "error", tie: "negative", signed_labels: false },
};
const LEARNING_RULES = [
  ["signed", "y·x, with labels ±1"],
  ["error", "(y − ŷ)·x"],
  ["delta", "Delta (Adaline)"],
  ["unsigned", "Broken: y·x on 0, 1"],
  ["no-input", "Broken: no x"],
];

const numberThat = (holds, advice) => (text) => {
  const number = readNumber(text);
  if (holds(toFloat(number))) return number;
  throw new RangeError(advice);
};

function conventionChoice(app) {
  const select = element("select", { onchange: () => app.change(CONVENTIONS[select.value]) });
  setOptions(select, [["A", "A: y·x, 0 is positive"], ["B", "B: (y − ŷ)·x, 0 is negative"], ["", "Other"]], "A");
  select.lastChild.disabled = true;
  app.watch(() => {
    const holds = (name) => Object.entries(CONVENTIONS[name]).every(([key, value]) => app.state[key] === value);
    select.value = Object.keys(CONVENTIONS).find(holds) ?? "";
  });
  return field("Convention", select);
}

// The boxes show any start, and typing in one makes it the user's own.
function startingWeights(app) {
  function weights() {
    const { start, line, start_weights } = app.state;
    const drawn = (app.state.view === "learn" && app.current && app.result.weights[0]) || [0, 0, 0];
    return { zero: [0, 0, 0], hand: line, typed: start_weights, random: drawn }[start];
  }
  return ["Start w₁", "Start w₂", "Start b"].map((label, k) => {
    const box = textBox(label, readNumber, (value) => app.change({ start: "typed", start_weights: weights().with(k, value) }));
    app.watch(() => box.show(weights()[k]));
    return field(label, box.node);
  });
}

export function learnSettings(app) {
  const signedLabels = tick(app, "Labels ±1 in y − ŷ", "signed_labels");
  const limit = element("p", { class: "hint limit" });
  app.watch(() => {
    signedLabels.control.disabled = !["error", "no-input"].includes(app.state.rule);
    setText(limit, app.result.limit ?? "");
  });
  const common = [
    conventionChoice(app),
    entry(app, "Rate", "rate", numberThat((rate) => rate > 0, "The rate must be above 0.")),
    entry(app, "Epochs", "epochs", wholeNumber(1, app.facts.most.epochs)),
    choice(app, "Start", "start", [["zero", "Zero"], ["random", "Random"], ["hand", "My line"], ["typed", "Typed"]]),
    ...startingWeights(app),
  ];
  const others = [
    choice(app, "Rule", "rule", LEARNING_RULES),
    choice(app, "Ties", "tie", ["positive", "negative", "mistake"]),
    entry(app, "Margin", "margin", numberThat((margin) => margin >= 0, "The margin must be 0 or more.")),
    choice(app, "Order", "order", [["given", "As given"], ["shuffle", "Shuffled each epoch"], ["mistake", "Random misclassified row"]]),
    entry(app, "Seed", "seed", wholeNumber(0, 2 ** 31)),
  ];
  const more = element(
    "details",
    {},
    element("summary", {}, "More rules and settings"),
    element("div", { class: "fields" }, others),
    row(tick(app, "Learn the bias", "learn_bias"), tick(app, "Batch updates", "batch_updates"), signedLabels),
  );
  return element("div", { class: "exercise", "data-part": "settings" }, element("div", { class: "fields" }, common), more, limit);
}
