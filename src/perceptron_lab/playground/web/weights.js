// Setting a network's weights by hand. The state holds them by key, so they outlast a change of shape.
import { textBox } from "./controls.js";
import { listWeights } from "./diagram.js";
import { button, element, field, setOptions } from "./dom.js";
import { readNumber, tidy } from "./numbers.js";

const MOST_WEIGHTS_KEPT = 1000;

export function weightEditor(app, stopPlaying) {
  let shown = null; // the last network drawn, which an error leaves in place
  let shownState = null;
  let [selected, listed] = [0, ""];

  // The state overrules the last answer, which may be behind it, unless that answer is its training.
  function currentWeights() {
    const { weights, epoch } = app.state;
    const typed = weights?.filter(Array.isArray) ?? [];
    const drawn = shown.keys.map((key, i) => [key, shown.weights[i]]);
    const trained = epoch && shown.epoch && weights === shownState.weights;
    return new Map(trained ? [...typed, ...drawn] : [...drawn, ...typed]);
  }

  function setWeight(number) {
    const weights = currentWeights().set(shown.keys[selected], number);
    app.change({ weights: [...weights].slice(0, MOST_WEIGHTS_KEPT) });
  }

  function select(index) {
    value.commit();
    selected = index;
    value.cancel();
    app.render();
  }

  // For a change of features or layers. A notebook may have given the weights with no keys.
  function reshape(changes) {
    const { weights } = app.state;
    const unkeyed = weights?.length === shown?.keys.length && weights && !Array.isArray(weights[0]);
    app.change({ ...changes, weights: unkeyed ? shown.keys.map((key, i) => [key, weights[i]]) : weights });
  }

  function update(result) {
    const units = JSON.stringify(result.units);
    if (units !== listed) {
      if (shown && !result.keys.includes(shown.keys[selected])) value.cancel();
      [listed, selected] = [units, Math.max(result.keys.indexOf(shown?.keys[selected]), 0)];
      setOptions(which, listWeights(result.units).map(({ name }, i) => [i, name]), selected);
    }
    [shown, shownState] = [result, app.answered];
  }

  const which = element("select", { onchange: () => select(which.selectedIndex) });
  function onfocus() {
    stopPlaying();
    value.input.select();
  }
  const value = textBox("Value", readNumber, setWeight, { onfocus });
  app.watch(() => {
    which.disabled = value.input.disabled = !shown;
    if (!shown) return;
    which.selectedIndex = selected;
    const weight = currentWeights().get(shown.keys[selected]);
    value.show(typeof weight === "number" ? tidy(weight, 6) : weight);
  });
  const node = element(
    "div",
    { class: "row", "data-part": "settings" },
    field("Edit a weight", which),
    field("Value", value.node),
    button("New start", () => app.change({ seed: app.state.seed + 1, weights: null })),
  );
  return { node, select, reshape, update, selected: () => selected };
}
