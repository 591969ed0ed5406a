// The network: each unit's own picture, and an edge for each weight.
import { element, setText } from "./dom.js";
import { tidy, toFloat } from "./numbers.js";
import { COLOURS, shadesToCanvas } from "./plot.js";

const UNIT_PALETTE = [[214, 69, 47], [33, 102, 172]];
const DELTA_COLOUR = "#b26a00";

// Every weight in the order that Python lists them: the edges layer by layer, then the biases.
export function listWeights(units) {
  const layers = units.slice(1);
  const edges = layers.flatMap((layer, k) =>
    layer.flatMap((name, to) => units[k].map((source, from) => ({ k, from, to, name: `${source} → ${name}` }))),
  );
  return [...edges, ...layers.flatMap((layer, k) => layer.map((name, to) => ({ k, to, name: `bias of ${name}` })))];
}

// Short enough to fit under a unit on a phone.
const briefly = (size) => (size && size < 0.01 ? size.toExponential(0) : tidy(size, size < 0.1 ? 1 : 2));

// The parts are kept for as long as the units are, so that a click or the focus outlasts a redraw.
export function networkDiagram(onSelect, onEnlarge) {
  const node = element("div", { class: "network", role: "group", "aria-label": "The network" });
  let [built, tiles, edges, enlarged] = ["", [], [], null];

  function makeTile(name, bias, isOutput) {
    const onclick = () => {
      enlarged = enlarged === tile || isOutput ? null : tile; // the plot shows the output already
      if (bias >= 0) onSelect(bias);
      onEnlarge();
    };
    const tile = { name, bias, caption: element("span", {}, name) };
    tile.button = element("button", { type: "button", "aria-label": `Enlarge ${name}`, onclick });
    return tile;
  }

  function build(units) {
    const all = listWeights(units);
    const biasOf = (k, u) => all.findIndex(({ k: layer, from, to }) => from === undefined && layer === k - 1 && to === u);
    enlarged = null;
    tiles = units.map((layer, k) => layer.map((name, u) => makeTile(name, biasOf(k, u), k === units.length - 1)));
    edges = all.filter(({ from }) => from !== undefined).map((edge, i) => {
      const title = element("title");
      const grip = element("path", { class: "grip", onclick: () => onSelect(i) }, title);
      return { ...edge, title, grip, line: element("path", { "pointer-events": "none", opacity: 0.75 }) };
    });
    const unit = ({ button, caption }) => element("div", { class: "unit" }, button, caption);
    node.replaceChildren(
      element("svg", { "aria-hidden": "true" }, edges.map(({ grip }) => grip), edges.map(({ line }) => line)),
      ...tiles.map((layer) => element("div", { class: "layer" }, layer.map(unit))),
    );
  }

  function joinTiles() {
    const origin = node.getBoundingClientRect();
    const boxes = tiles.map((layer) => layer.map(({ button }) => button.getBoundingClientRect()));
    for (const { k, from, to, grip, line } of edges) {
      const [start, end] = [boxes[k][from], boxes[k + 1][to]];
      const [x0, x1] = [start.right - origin.x, end.left - origin.x];
      const [y0, y1] = [start, end].map((box) => box.y + box.height / 2 - origin.y);
      const middle = (x0 + x1) / 2;
      for (const path of [grip, line]) path.setAttribute("d", `M${x0} ${y0}C${middle} ${y0} ${middle} ${y1} ${x1} ${y1}`);
    }
  }

  function draw({ units, weights, scales, pictures, deltas }, selected, showDeltas) {
    if (built !== JSON.stringify(units)) {
      built = JSON.stringify(units);
      build(units);
      joinTiles();
    }
    const most = Math.max(...deltas.flat(), 1e-12);
    edges.forEach(({ k, from, to, name, title, grip, line }, i) => {
      const weight = toFloat(weights[i]);
      const size = Math.abs(weight) * (k ? 1 : scales[from]); // a small weight on a large feature counts for much
      setText(title, `${name}: ${tidy(weight)}`);
      grip.classList.toggle("selected", i === selected);
      line.classList.toggle("delta", showDeltas);
      line.style.stroke = showDeltas ? DELTA_COLOUR : COLOURS[Number(weight > 0)];
      line.style.strokeWidth = Math.min(0.5 + size * (showDeltas ? (4 * deltas[k][to]) / most : 1.3), 6);
    });
    tiles.forEach((layer, k) =>
      layer.forEach((tile, u) => {
        const { name, bias, button, caption } = tile;
        if (tile.picture !== pictures[k][u]) button.replaceChildren(shadesToCanvas(pictures[k][u], UNIT_PALETTE));
        tile.picture = pictures[k][u];
        button.title = k ? `${name}, with a bias of ${tidy(toFloat(weights[bias]))}` : name;
        button.ariaPressed = tile === enlarged;
        button.classList.toggle("selected", bias === selected);
        setText(caption, showDeltas && k ? `δ ${briefly(deltas[k - 1][u])}` : name);
      }),
    );
  }

  new ResizeObserver(joinTiles).observe(node);
  return { node, draw, enlarged: () => enlarged };
}
