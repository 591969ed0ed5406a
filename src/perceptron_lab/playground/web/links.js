// Writing a link. playground/links.py reads it.
import { base64Of } from "./dom.js";

// Only what differs from the defaults goes in, which keeps most links short.
export async function encodeState(state, defaults) {
  const differs = ([name, value]) => name === "version" || JSON.stringify(value) !== JSON.stringify(defaults[name]);
  const given = Object.fromEntries(Object.entries(state).filter(differs));
  if (given.points) {
    const [x1, x2, labels, rows] = [0, 1, 2, 3].map((k) => given.points.map((point) => point[k] ?? 0));
    given.points = [x1, x2, labels, rows.map((row, i) => row - (rows[i - 1] ?? 0))];
  }
  const packed = new Blob([JSON.stringify(given)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  return `z.${base64Of(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}
