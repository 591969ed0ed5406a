// Controls that show one part of the state and change it.
import { button, element, field, setOptions, setText } from "./dom.js";
import { readNumber } from "./numbers.js";

export function choice(app, label, name, options) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const select = element("select", {
    onchange: () => app.change({ [name]: pairs[select.selectedIndex][0] }),
  });
  setOptions(select, pairs, "");
  app.watch(() => {
    if (!pairs.some(([value]) => value === app.state[name])) {
      pairs.push([app.state[name], String(app.state[name])]); // a link may hold any value
      setOptions(select, pairs, "");
    }
    select.selectedIndex = pairs.findIndex(([value]) => value === app.state[name]);
  });
  return field(label, select);
}

// A text box that hands on what `read` makes of it, once Enter is pressed or the box is left.
// Where `read` throws, the reason is shown at the box and nothing is handed on.
export function textBox(label, read, onValue, attributes = {}) {
  const input = element("input", { type: "text", "aria-label": label, autocomplete: "off", spellcheck: "false", ...attributes });
  const reason = element("span", { class: "refusal", role: "alert", hidden: true });
  let [typing, shown] = [false, ""];
  const refuse = (text) => {
    setText(reason, text);
    [reason.hidden, input.ariaInvalid] = [!text, Boolean(text)];
  };
  function commit() {
    if (!typing) return;
    let value;
    try {
      value = read(input.value);
    } catch (error) {
      return refuse(error.message);
    }
    [typing, shown] = [false, null];
    onValue(value);
  }
  function cancel() {
    [typing, input.value] = [false, input.defaultValue];
    refuse("");
  }
  function show(value) {
    if (String(value) === shown || (typing && reason.hidden)) return;
    // Writing drops the selection, and the keys meant to replace the text would then add to it.
    const focused = input.getRootNode().activeElement === input;
    const selected = focused && input.selectionEnd - input.selectionStart === input.value.length;
    input.defaultValue = shown = String(value);
    cancel();
    if (selected) input.select();
  }
  input.addEventListener("input", () => {
    typing = true;
    refuse("");
  });
  input.addEventListener("change", commit);
  input.addEventListener("blur", commit);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") commit();
    if (key === "Escape") cancel();
  });
  addEventListener("popstate", cancel); // after Back, what was being typed would go to another state
  // `show` leaves alone what is being typed. Call `commit` or `cancel` before the box comes to mean something else.
  return { node: element("span", { class: "text-box" }, input, reason), input, show, commit, cancel };
}

export function wholeNumber(least, most) {
  return (text) => {
    const number = readNumber(text);
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    throw new RangeError(`Type a whole number from ${least} to ${most.toLocaleString("en")}.`);
  };
}

export function entry(app, label, name, read = readNumber, attributes = {}) {
  const box = textBox(label, read, (value) => app.change({ [name]: value }), attributes);
  app.watch(() => box.show(app.state[name]));
  return field(label, box.node);
}

export function tick(app, label, name) {
  const box = element("input", { type: "checkbox", onchange: () => app.change({ [name]: box.checked }) });
  app.watch(() => (box.checked = app.state[name]));
  return element("label", { class: "tick" }, box, label);
}

// `onValue` also gets a token that is the same throughout one drag, for `app.change`.
export function rangeInput(onValue, attributes) {
  let gesture = {};
  const input = element("input", {
    type: "range",
    ...attributes,
    oninput: () => onValue(Number(input.value), gesture),
    onchange: () => (gesture = {}),
  });
  return input;
}

export function slider(app, label, name, attributes, describe) {
  const shown = element("output");
  const input = rangeInput((value, gesture) => app.change({ [name]: value }, gesture), attributes);
  app.watch(() => {
    input.value = app.state[name];
    setText(shown, describe(app.state[name]));
  });
  return element("label", { class: "field" }, element("span", {}, `${label} `, shown), input);
}

// A play button. `advance` takes the seconds that have passed, and returns false at the end.
export function player(app, { restart, advance, atEnd }) {
  let previous = null;
  const play = button("Play", () => (previous === null ? start() : stop()), { class: "primary" });
  function start() {
    if (atEnd()) restart();
    previous = performance.now();
    setText(play, "Pause");
    requestAnimationFrame(frame);
  }
  function stop() {
    previous = null;
    setText(play, "Play");
  }
  function frame(now) {
    if (previous === null) return;
    const seconds = Math.min(Math.max(now - previous, 0) / 1000, 0.1);
    previous = now;
    if (!play.offsetParent || app.result.error || !advance(seconds)) stop();
    else requestAnimationFrame(frame);
  }
  return { play, stop };
}
