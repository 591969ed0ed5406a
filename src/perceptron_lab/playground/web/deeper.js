// Go deeper: features, hidden layers and backpropagation. Python trains up to the epoch asked for.
import { choice, player, rangeInput, textBox } from "./controls.js";
import { networkDiagram } from "./diagram.js";
import { button, element, field, plural, row, setText } from "./dom.js";
import { INK, Plot } from "./plot.js";
import { weightEditor } from "./weights.js";

const EPOCHS_A_SECOND = 60;
const MOST_RINGED = 30;
const TEST_COLOUR = "#b26a00";
const DELTA_EXPLAINED =
  "δ is a unit's error term, its share of the blame: how fast the loss changes with the unit's score. " +
  "Backpropagation passes this gradient back along the edges, which solves credit assignment. " +
  "Shown is its mean size over the training points; near 0, the unit learns little.";

function featurePicker(app, reshape) {
  const boxes = app.facts.features.map((name) => {
    const ticked = (other) => (other === name ? box.checked : app.state.features.includes(other));
    const box = element("input", {
      type: "checkbox",
      "aria-label": name,
      onchange: () => reshape({ features: app.facts.features.filter(ticked) }),
    });
    app.watch(() => (box.checked = app.state.features.includes(name)));
    const title = name.replaceAll("x1", "x₁").replaceAll("x2", "x₂").replace("^2", "²").replace("*", "");
    return element("label", { class: "tick" }, box, title);
  });
  const typed = textBox("or type one", String, (formula) => reshape({ formula }), { placeholder: "x1^2 + x2^2", maxlength: 200 });
  app.watch(() => typed.show(app.state.formula));
  return element("div", { class: "row features", "data-part": "settings" }, boxes, field("or type one", typed.node));
}

// Every counter keeps its place, whether or not its layer is there.
function layerPicker(app, reshape) {
  const counter = (title, label, read, hiddenFor, least, most) => {
    const shown = element("output");
    const [fewer, more] = [-1, 1].map((by) => {
      const count = () => read() + by >= least && read() + by <= most && reshape({ hidden: hiddenFor(read() + by) });
      return button(by > 0 ? "+" : "−", count, { "aria-label": `${by > 0 ? "More" : "Fewer"} ${label}` });
    });
    const node = element("div", { class: "field" }, element("span", {}, title), element("div", { class: "counter" }, fewer, shown, more));
    app.watch(() => {
      node.style.visibility = read() === undefined ? "hidden" : "";
      setText(shown, read() ?? "");
      [fewer.disabled, more.disabled] = [read() <= least, read() >= most];
    });
    return node;
  };
  const { layers, units } = app.facts.most;
  const depth = counter("Hidden layers", "layers", () => app.state.hidden.length, (n) => [...app.state.hidden, 2].slice(0, n), 0, layers);
  const widths = Array.from({ length: layers }, (_, k) =>
    counter(`Layer ${k + 1} units`, `units in layer ${k + 1}`, () => app.state.hidden[k], (n) => app.state.hidden.with(k, n), 1, units),
  );
  return element("div", { class: "counters", "data-part": "settings" }, depth, widths);
}

function paddedBox(points) {
  return [0, 1].flatMap((axis) => {
    const values = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const pad = (high - low) * 0.15 || 0.5;
    return [low - pad, high + pad];
  });
}

function lossAndHiddenSpace() {
  const curves = new Plot({ role: "img", "aria-label": "Loss by epoch" });
  const space = new Plot({ role: "img", "aria-label": "The hidden space" });
  const lossTitle = element("h2");
  const cards = [[lossTitle, curves], [element("h2", {}, "Hidden space"), space]].map(([title, plot]) =>
    element("div", {}, title, plot.canvas),
  );

  function draw({ losses, hiddenSpace, points }) {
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

  return { node: element("div", { class: "card small-plots" }, cards), draw };
}

function epochControls(app) {
  let [owed, last, furthest] = [0, 0, 0];
  let own = null; // the state as these controls left it; any other comes of a change or an undo
  function go(epoch) {
    app.request({ epoch: Math.min(epoch, last) });
    own = app.state;
  }
  const { play, stop } = player(app, {
    atEnd: () => app.state.epoch >= last,
    restart: () => go(0),
    advance(seconds) {
      if (app.state !== own) return false;
      owed = Math.min(owed + seconds * EPOCHS_A_SECOND, 10);
      if (owed >= 1 && !app.busy) {
        go(app.state.epoch + Math.floor(owed));
        owed %= 1;
      }
      return app.state.epoch < last;
    },
  });
  play.addEventListener("click", () => (own = app.state));
  function seek(epoch) {
    stop();
    go(epoch);
  }
  const stepper = button("Epoch ›", () => seek(app.state.epoch + 1), { "aria-label": "Train one epoch" });
  const scrubber = rangeInput(seek, { min: 0, "aria-label": "Epoch" });
  const position = element("p", { class: "position" });
  function update({ epoch, lastEpoch }) {
    last = lastEpoch;
    if (app.state !== own && !app.state.epoch) furthest = 0;
    furthest = Math.min(Math.max(furthest, app.state.epoch, app.host.frozen ? last : 300), last);
    Object.assign(scrubber, { max: furthest, value: app.state.epoch });
    play.disabled = stepper.disabled = scrubber.disabled = !last;
    setText(position, `Epoch ${epoch}`);
  }
  return { node: row(play, stepper, scrubber, position), stop, update };
}

function networkVerdict({ wrong, test, points }) {
  if (!wrong.length) return ["good", "✓ No point is wrong"];
  const testWrong = wrong.filter((i) => test.includes(i)).length;
  const tested = test.length ? `; ${testWrong} of ${test.length} test points (hollow)` : "";
  return ["", `${wrong.length - testWrong} of ${plural(points.length - test.length, "point")} wrong${tested}`];
}

export function deeperView(app) {
  const [epochs, smallPlots] = [epochControls(app), lossAndHiddenSpace()];
  const editor = weightEditor(app, epochs.stop);
  const diagram = networkDiagram(editor.select, () => app.render());
  const showDeltas = element("input", { type: "checkbox", onchange: () => app.render() });
  const [explanation, help, note] = [DELTA_EXPLAINED, "", ""].map((text) => element("p", { class: "hint" }, text));
  const ringed = ({ wrong }) => (wrong.length <= MOST_RINGED && !diagram.enlarged() ? wrong : []);

  return {
    title: "Go deeper",
    // Whatever changes in height comes after the last control.
    panel: element(
      "div",
      { class: "deeper" },
      epochs.node,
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
      featurePicker(app, editor.reshape),
      layerPicker(app, editor.reshape),
      element("div", { class: "row editor" }, editor.node, element("label", { class: "tick" }, showDeltas, "Show error terms δ")),
      explanation,
      diagram.node,
      help,
      note,
    ),
    extra: smallPlots.node,
    update(result) {
      epochs.update(result);
      editor.update(result);
      diagram.draw(result, editor.selected(), showDeltas.checked);
      smallPlots.draw(result);
      const editable = !app.host.frozen && !app.state.hide.includes("settings");
      setText(help, `Click a unit to enlarge its picture${editable ? " and edit its bias, or an edge to edit its weight" : ""}.`);
      explanation.hidden = !showDeltas.checked;
      setText(note, result.note);
      const unit = diagram.enlarged();
      return unit ? ["", `Showing ${unit.name} alone. Click it again for the whole network.`] : networkVerdict(result);
    },
    paint(plot, result) {
      plot.shades(diagram.enlarged()?.picture ?? result.map);
      plot.points(app.points, { ringed: ringed(result), hollow: result.test });
    },
    key: (result) => [
      `The network at epoch ${result.epoch}`,
      ...(result.test.length ? ["Hollow: test points"] : []),
      ...(ringed(result).length ? ["Ringed: predicted wrongly"] : []),
    ],
  };
}
