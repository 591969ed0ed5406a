// The network: each unit's own picture, and an edge for each weight.
import { element } from "./dom.js";
import { tidy } from "./numbers.js";
import { COLOURS, shadesToCanvas } from "./plot.js";

const UNIT_PALETTE = [[214, 69, 47], [33, 102, 172]];
const [TILE, PITCH] = [38, 56];

// Every weight in the order that Python lists them: the edges layer by layer, then the biases.
export function listWeights(units) {
  const layers = units.slice(1);
  const edges = layers.flatMap((layer, k) =>
    layer.flatMap((name, to) => units[k].map((source, from) => ({ k, from, to, name: `${source} → ${name}` }))),
  );
  return [...edges, ...layers.flatMap((layer, k) => layer.map((name, to) => ({ k, to, name: `bias of ${name}` })))];
}

export function drawNetwork(svg, { units, weights, thumbnails, blame }, { selected, showBlame, onSelect }) {
  const width = svg.clientWidth;
  const height = PITCH * Math.max(...units.map((layer) => layer.length), 3);
  svg.setAttribute("height", height);
  const centre = (k, u) => [
    TILE + (k * (width - 2 * TILE)) / (units.length - 1),
    height / 2 + (u - (units[k].length - 1) / 2) * PITCH - 7,
  ];
  const most = Math.max(...blame.flat(), 1e-12);
  const all = listWeights(units);

  const edges = all.flatMap(({ k, from, to, name }, i) => {
    if (from === undefined) return [];
    const [[x0, y0], [x1, y1]] = [centre(k, from), centre(k + 1, to)];
    const middle = (x0 + x1) / 2;
    const d = `M${x0 + TILE / 2} ${y0}C${middle} ${y0} ${middle} ${y1} ${x1 - TILE / 2} ${y1}`;
    const look = showBlame
      ? { stroke: "#b26a00", class: "blame", "stroke-width": Math.min(0.4 + (4 * blame[k][to] * Math.abs(weights[i])) / most, 7) }
      : { stroke: COLOURS[Number(weights[i] > 0)], "stroke-width": Math.min(0.5 + 1.3 * Math.abs(weights[i]), 6) };
    const title = element("title", {}, `${name}: ${tidy(weights[i])}`);
    return [
      element("path", { d, class: i === selected ? "grip selected" : "grip", onpointerdown: () => onSelect(i) }, title),
      element("path", { d, "pointer-events": "none", opacity: 0.75, ...look }),
    ];
  });

  const tiles = units.flatMap((layer, k) =>
    layer.map((name, u) => {
      const [x, y] = centre(k, u);
      const square = { x: x - TILE / 2, y: y - TILE / 2, width: TILE, height: TILE };
      const bias = all.findIndex((weight) => weight.from === undefined && weight.k === k - 1 && weight.to === u);
      const short = name.length > 11 ? `${name.slice(0, 10)}…` : name;
      const caption = showBlame && k ? `δ ${tidy(blame[k - 1][u], 2)}` : short;
      return element(
        "g",
        { onpointerdown: () => k && onSelect(bias) },
        element("title", {}, k ? `${name}, with a bias of ${tidy(weights[bias])}` : name),
        element("image", { ...square, href: shadesToCanvas(thumbnails[k][u], UNIT_PALETTE).toDataURL() }),
        element("rect", { ...square, rx: 3, class: bias === selected && k ? "selected" : "" }),
        element("text", { x, y: y + TILE / 2 + 13 }, caption),
      );
    }),
  );
  svg.replaceChildren(...edges, ...tiles);
}
