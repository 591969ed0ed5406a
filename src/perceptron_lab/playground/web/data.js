// The data panel: built-in sets, drawing tools and uploads.
import { slider } from "./controls.js";
import { button, element } from "./dom.js";
import { uploader } from "./upload.js";

const GATES = ["or", "and", "nand", "xor"];

export function dataPanel(app) {
  const { names, classes } = app.facts.defaults;
  const fresh = { points: null, source: null, box: null, grid: null, names, classes };
  const upload = uploader(app, use);
  let cleared = null; // the state before Clear, which took up the drawing tool
  function use(changes, tool = "move") {
    upload.dismiss();
    app.tool = tool;
    app.change({ ...fresh, ...changes });
  }

  const sets = app.facts.data.map((data) => {
    const title = GATES.includes(data) ? data.toUpperCase() : data[0].toUpperCase() + data.slice(1);
    const node = button(title, () => use({ data }));
    app.watch(() => (node.ariaPressed = app.state.data === data && !app.state.points));
    return node;
  });
  const tools = [["move", "Move"], [1, "● Draw"], [0, "■ Draw"], ["erase", "Erase"]].map(([tool, title]) => {
    const label = { 0: "Draw red points", 1: "Draw blue points" }[tool] ?? title;
    function take() {
      app.tool = tool;
      app.render();
    }
    const node = button(title, take, { class: `tool-${tool}`, "aria-label": label });
    app.watch(() => (node.ariaPressed = app.tool === tool));
    return node;
  });
  const clear = () => {
    cleared = app.state;
    use({ points: [] }, 1);
  };
  app.watch(() => {
    if (app.state.points !== cleared?.points || app.state.points?.length === 0) return;
    [app.tool, cleared] = ["move", null]; // Clear was undone
    app.render();
  });

  const noise = slider(app, "Noise", "noise", { min: 0, max: 0.6, step: 0.05 }, (v) => `${Math.round(v * 100)}%`);
  app.watch(() => (noise.querySelector("input").disabled = Boolean(app.state.points)));
  return element(
    "section",
    { class: "card data", "data-part": "data", "aria-label": "Data" },
    element("h2", {}, "Data"),
    element("div", { class: "chips" }, sets),
    noise,
    element("h2", {}, "Your own"),
    element("div", { class: "chips" }, tools.slice(0, 3)),
    element("div", { class: "chips" }, tools[3], button("Clear", clear), upload.button),
    upload.node,
    element(
      "p",
      { class: "hint keys" },
      "On the plot: N and P pick a point, arrows move it, C changes its class, A adds, Delete erases.",
    ),
    element("p", { class: "hint touch" }, "On the plot, rest a finger on a point or the line to pick it up."),
  );
}
