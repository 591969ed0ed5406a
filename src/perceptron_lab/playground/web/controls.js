// Controls that show one part of the state and change it.
import { button, element, field, setOptions, setText } from "./dom.js";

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
    select.value = app.state[name];
  });
  return field(label, select);
}

export function entry(app, label, name, attributes) {
  const isNumber = attributes.type === "number";
  const input = element("input", {
    ...attributes,
    onchange() {
      if (input.reportValidity()) app.change({ [name]: isNumber ? Number(input.value) : input.value });
    },
  });
  app.watch(() => showValue(input, app.state[name]));
  return field(label, input);
}

export function slider(app, label, name, attributes, describe) {
  const shown = element("output");
  const input = element("input", {
    type: "range",
    ...attributes,
    oninput: () => app.change({ [name]: Number(input.value) }),
  });
  app.watch(() => {
    input.value = app.state[name];
    setText(shown, describe(app.state[name]));
  });
  return element("label", { class: "field" }, element("span", {}, `${label} `, shown), input);
}

// Leaves alone what is being typed.
export function showValue(input, value) {
  if (input.getRootNode().activeElement !== input) input.value = value;
}

// A play button. `advance` takes the seconds that have passed, and returns false at the end.
export function player(app, { restart, advance, atEnd }) {
  let previous = null;
  const play = button("Play", () => (previous === null ? start() : stop()), { class: "primary" });
  function start() {
    if (atEnd()) restart();
    previous = performance.now();
    setText(play, "Pause");
    requestAnimationFrame(tick);
  }
  function stop() {
    previous = null;
    setText(play, "Play");
  }
  function tick(now) {
    if (previous === null) return;
    const seconds = Math.min(Math.max(now - previous, 0) / 1000, 0.1);
    previous = now;
    if (!play.offsetParent || app.result.error || !advance(seconds)) stop();
    else requestAnimationFrame(tick);
  }
  return { play, stop };
}
