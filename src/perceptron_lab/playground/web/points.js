// The points as a table.
import { element } from "./dom.js";

export function pointsTable() {
  return element("div");
}
