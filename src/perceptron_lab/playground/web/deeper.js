// Go deeper: features, hidden layers and backpropagation. Python trains up to the epoch asked for.
import { choice, entry, player } from "./controls.js";
import { drawNetwork, listWeights } from "./diagram.js";
import { button, element, field, plural, row, setOptions, setText } from "./dom.js";
import { tidy } from "./numbers.js";
import { INK, Plot } from "./plot.js";

const EPOCHS_A_SECOND = 60;
const TEST_COLOUR = "#b26a00";

function featurePicker(app) {
  const boxes = app.facts.features.map((name) => {
    const ticked = (other) => (other === name ? box.checked : app.state.features.includes(other));
    const box = element("input", {
      type: "checkbox",
      "aria-label": name,
      onchange: () => app.change({ features: app.facts.features.filter(ticked), weights: null }),
    });
    app.watch(() => (box.checked = app.state.features.includes(name)));
    const title = name.replaceAll("x1", "x₁").replaceAll("x2", "x₂").replace("^2", "²").replace("*", "");
    return element("label", { class: "tick" }, box, title);
  });
  const typed = entry(app, "or type one", "formula", String, { placeholder: "x1^2 + x2^2", maxlength: 200 });
  return element("div", { class: "row features", "data-part": "settings" }, boxes, typed);
}

function layerPicker(app) {
  const set = (hidden) => app.change({ hidden, weights: null });
  const counter = (label, read, write, least, most) => {
    const shown = element("span");
    const [fewer, more] = [-1, 1].map((by) =>
      button(by > 0 ? "+" : "−", () => write(read() + by), { "aria-label": `${by > 0 ? "More" : "Fewer"} ${label}` }),
    );
    const node = element("span", { class: "counter" }, fewer, shown, more);
    app.watch(() => {
      node.hidden = read() === undefined;
      setText(shown, plural(read(), label.includes("units") ? "unit" : "hidden layer"));
      [fewer.disabled, more.disabled] = [read() <= least, read() >= most];
    });
    return node;
  };
  const { layers, units } = app.facts.most;
  const depth = counter("layers", () => app.state.hidden.length, (n) => set([...app.state.hidden, 2].slice(0, n)), 0, layers);
  const widths = Array.from({ length: layers }, (_, k) =>
    counter(`units in layer ${k + 1}`, () => app.state.hidden[k], (n) => set(app.state.hidden.with(k, n)), 1, units),
  );
  return element("div", { class: "row", "data-part": "settings" }, depth, widths);
}

function paddedBox(points) {
  return [0, 1].flatMap((axis) => {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const pad = (high - low) * 0.15 || 0.5;
    return [low - pad, high + pad];
  });
}

export function deeperView(app) {
  const last = () => app.result.lastEpoch ?? 0;
  const go = (epoch) => app.request({ epoch: Math.min(Math.max(epoch, 0), last()) });
  let [owed, selected, furthest, listed] = [0, 0, 0, ""];
  const { play, stop } = player(app, {
    atEnd: () => app.state.epoch >= last(),
    restart: () => go(0),
    advance(seconds) {
      owed = Math.min(owed + seconds * EPOCHS_A_SECOND, 10);
      if (owed >= 1 && !app.busy) {
        go(app.state.epoch + Math.floor(owed));
        owed %= 1;
      }
      return app.state.epoch < last();
    },
  });
  const stepper = button("Epoch ›", () => (stop(), go(app.state.epoch + 1)), { "aria-label": "Train one epoch" });
  const scrubber = element("input", { type: "range", min: 0, "aria-label": "Epoch", oninput: () => (stop(), go(Number(scrubber.value))) });
  const position = element("p", { class: "position" });
  const note = element("p", { class: "hint" });
  const svg = element("svg", { class: "network", role: "img", "aria-label": "The network" });
  const blame = element("input", { type: "checkbox", onchange: () => app.render() });
  const select = (index) => ((selected = index), app.render());
  const which = element("select", { onchange: () => select(which.selectedIndex) });
  const value = element("input", {
    type: "number",
    step: "any",
    onchange() {
      stop();
      if (value.value) app.change({ weights: app.result.weights.with(selected, value.valueAsNumber) });
    },
  });
  const curves = new Plot({ role: "img", "aria-label": "Loss by epoch" });
  const space = new Plot({ role: "img", "aria-label": "The hidden space" });
  const lossTitle = element("h2");
  const cards = [[lossTitle, curves], [element("h2", {}, "Hidden space"), space]].map(([title, plot]) =>
    element("div", {}, title, plot.canvas),
  );

  function drawSmallPlots({ losses, hiddenSpace, points }) {
    [cards[0].hidden, cards[1].hidden] = [!losses.length, !hiddenSpace];
    if (losses.length) {
      const [epoch, ...now] = losses.at(-1);
      setText(lossTitle, `Loss ${now[0].toFixed(3)}${now[1] === undefined ? "" : `, test (dashed) ${now[1].toFixed(3)}`}`);
      const top = Math.max(...losses.flatMap((mark) => mark.slice(1)), 1e-6) * 1.08;
      curves.draw([0, Math.max(epoch, 10) * 1.06, 0, top], ["epoch", "loss"], (plot) =>
        now.forEach((_, k) => {
          const path = losses.map((mark) => [mark[0], mark[k + 1]]);
          plot.path(path, { colour: k ? TEST_COLOUR : INK, dashed: k, width: 2 });
          plot.disc(path.at(-1), 3, { fill: k ? TEST_COLOUR : INK });
        }),
      );
    }
    if (hiddenSpace) {
      space.draw(paddedBox(hiddenSpace.points), hiddenSpace.names, (plot) => {
        plot.regions(hiddenSpace.line);
        plot.line(hiddenSpace.line, { width: 1.5 });
        plot.points(hiddenSpace.points.map((point, i) => [...point, points[i][2]]), { shrink: 0.75 });
      });
    }
  }

  return {
    title: "Go deeper",
    panel: element(
      "div",
      {},
      element(
        "div",
        { class: "fields", "data-part": "settings" },
        choice(app, "Units", "activation", [["step", "Step"], ["sigmoid", "Sigmoid"], ["tanh", "Tanh"], ["relu", "ReLU"]]),
        choice(app, "Rate", "pace", [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]),
        choice(app, "Penalty", "penalty", [["none", "None"], ["l1", "L1"], ["l2", "L2"]]),
        choice(app, "Strength", "strength", [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]),
        choice(app, "Batch", "batch", [1, 10, 30, 100, [1000, "All"]]),
        choice(app, "Test split", "test", [0, 0.2, 0.3, 0.5].map((share) => [share, `${share * 100}%`])),
      ),
      featurePicker(app),
      layerPicker(app),
      row(play, stepper, scrubber, position),
      note,
      svg,
      element(
        "div",
        { class: "row editor" },
        element(
          "div",
          { class: "row", "data-part": "settings" },
          field("Edit a weight", which),
          field("Value", value),
          button("New start", () => app.change({ seed: app.state.seed + 1, weights: null })),
        ),
        element("label", { class: "tick" }, blame, "Show the blame"),
      ),
    ),
    extra: element("div", { class: "card small-plots" }, cards),
    update(result) {
      let verdict;
      const { epoch, wrong, test, points, units, weights } = result;
      furthest = Math.max(epoch ? furthest : 0, epoch, app.host.frozen ? last() : Math.min(300, last()));
      Object.assign(scrubber, { max: furthest, value: app.state.epoch });
      play.disabled = stepper.disabled = scrubber.disabled = !last();
      setText(position, `Epoch ${epoch}`);
      setText(note, result.note);
      const testWrong = wrong.filter((i) => test.includes(i)).length;
      const trained = `${wrong.length - testWrong} of ${plural(points.length - test.length, "point")} wrong`;
      const tested = test.length ? `; ${testWrong} of ${test.length} test points (hollow)` : "";
      verdict = [wrong.length ? "" : "good", wrong.length ? trained + tested : "✓ No point is wrong"];
      if (listed !== JSON.stringify(units)) {
        [listed, selected] = [JSON.stringify(units), 0];
        setOptions(which, listWeights(units).map(({ name }, i) => [i, name]), 0);
      }
      which.selectedIndex = selected;
      if (value.getRootNode().activeElement !== value) value.value = tidy(weights[selected], 4);
      drawNetwork(svg, result, { selected, showBlame: blame.checked, onSelect: select });
      drawSmallPlots(result);
      return verdict;
    },
    paint(plot, { map, wrong, test }) {
      plot.shades(map);
      plot.points(app.points, { ringed: wrong.length <= 30 ? wrong : [], hollow: test });
    },
  };
}
