// One step of a run from Python, and its working. Nothing is calculated here.

export const inBrackets = (number) => (/^[-+]|\//.test(number) ? `(${number})` : number);
export const asVector = (numbers) => `(${numbers.join(", ")})`;

// Steps count from 1.
export function stepOf(run, number) {
  const [k, place] = [number - 1, run.rows[number - 1]];
  return {
    epoch: Math.ceil(number / run.inputs.length),
    endsEpoch: number % run.inputs.length === 0,
    row: run.rowNames[place],
    x: run.inputs[place],
    y: run.labels[place],
    score: run.scores[k],
    guess: run.predictions[k],
    error: run.errors?.[k],
    change: run.changes?.[k],
    updates: run.updateCounts[number] > run.updateCounts[k],
    sum: run.sums?.[run.updateCounts[k]],
    before: run.weights[run.updateCounts[k]],
    after: run.weights[run.updateCounts[number]],
  };
}

function judgementOf(run, { row, y, score, guess, error }) {
  if (run.errors) return `Row ${row}: y − score = ${y} − ${inBrackets(score)} = ${error}`;
  if (guess === y) return `ŷ = ${guess} and y = ${y}: right, so ${run.changes ? "it adds nothing" : "nothing changes"}.`;
  const why = { tie: "A tie", undecided: "Within the margin" }[guess] ?? `ŷ = ${guess} and y = ${y}`;
  return `${why}: a mistake on row ${row}.`;
}

// The rate times y, y − ŷ or y − score. A tie is worked as the wrong class.
function stepSizeOf(run, { y, error }) {
  const wrong = run.codes.find((code) => code !== y);
  const factor = ["error", "no-input"].includes(run.rule) ? `(${y} − ${inBrackets(wrong)})` : inBrackets(error ?? y);
  return `${inBrackets(run.rate)}·${factor}`;
}

function updateLines(run, step) {
  const { before, after, change } = step;
  const [size, x] = [stepSizeOf(run, step), run.rule === "no-input" ? [1, 1] : step.x];
  if (!run.changes) {
    if (!step.updates) return [];
    return [
      `w ← ${asVector(before.slice(0, 2))} + ${size}·${asVector(x)} = ${asVector(after.slice(0, 2))}`,
      run.learnsBias ? `b ← ${before[2]} + ${size} = ${after[2]}` : `b is fixed at ${before[2]}.`,
    ];
  }
  const name = run.learnsBias ? "(w, b)" : "w";
  const learned = (numbers) => asVector(numbers.slice(0, run.learnsBias ? 3 : 2));
  const lines = change ? [`Δ${name} = ${size}·${learned([...x, 1])} = ${learned(change)}`] : [];
  if (step.updates) return [...lines, `${name} ← ${learned(before)} + ${learned(step.sum)} = ${learned(after)}`];
  return [...lines, step.endsEpoch ? "The epoch has no change to apply." : "The weights wait for the epoch's end."];
}

export function workingOf(run, number) {
  const step = stepOf(run, number);
  const [w1, w2, b, x1, x2] = [...step.before, ...step.x].map(inBrackets);
  return [`score = ${w1}·${x1} + ${w2}·${x2} + ${b} = ${step.score}`, judgementOf(run, step), ...updateLines(run, step)];
}
