// Practise: the student works the next step, and Python marks it.
import { textBox } from "./controls.js";
import { button, element, field, setText } from "./dom.js";
import { asVector, stepOf } from "./formula.js";
import { readNumber } from "./numbers.js";

// `go` moves the run to a step.
export function practiseForm(app, go) {
  const question = element("p", { class: "question" });
  const feedback = element("p", { class: "feedback", role: "status" });
  const labels = ["Score", "New w₁", "New w₂", "New b"];
  // The marker gets the text itself, since it goes by the places written.
  const boxes = labels.map((label) => textBox(label, (text) => text.trim() && readNumber(text), () => {}));
  const fields = boxes.map((box, k) => field(labels[k], box.node));
  const buttons = [button("Check", check, { class: "primary" }), button("Reveal", () => advance("", "revealed; its working is below."))];
  const onkeydown = ({ key }) => key === "Enter" && check();
  const node = element("div", { class: "practise" }, question, element("div", { class: "answers", onkeydown }, fields), element("div", { class: "marking" }, buttons, feedback));
  let asked = {}; // the run and the steps done, for the question on show

  function say(tone, text) {
    feedback.className = `feedback ${tone}`;
    setText(feedback, text);
  }

  function advance(tone, words) {
    const { run, done } = asked;
    go(done + 1);
    show(run, done + 1);
    say(tone, `Step ${done + 1} is ${words}`);
  }

  async function check() {
    const [marked, used] = [asked, boxes.slice(0, asked.run.learnsBias ? 4 : 3)];
    for (const box of used) box.commit();
    const refused = used.find(({ input }) => input.ariaInvalid === "true");
    if (refused) return refused.input.focus();
    const { error, slip } = await app.ask({ state: { ...app.answered, step: marked.done }, mark: used.map(({ input }) => input.value) });
    if (marked !== asked) return;
    if (error || slip) return say("bad", error ?? `${slip}.`);
    const wasTyping = node.querySelector("input:focus");
    advance("good", "right.");
    if (wasTyping) boxes[0].input.focus({ preventScroll: true });
  }

  function show(run, done) {
    const ended = done === run.scores.length;
    for (const control of [...buttons, ...boxes.map(({ input }) => input)]) control.disabled = ended;
    if (run === asked.run && done === asked.done) return;
    asked = { run, done };
    for (const box of boxes) box.cancel();
    fields[3].hidden = !run.learnsBias;
    say("", ended ? "" : "Leave a weight blank if it stays the same.");
    if (ended) return setText(question, "The run has ended.");
    const { row, x, y, before } = stepOf(run, done + 1);
    setText(question, `Step ${done + 1}, row ${row}: x = ${asVector(x)} and y = ${y}.\nSo far w = ${asVector(before.slice(0, 2))} and b = ${before[2]}.`);
  }
  return { node, show };
}
