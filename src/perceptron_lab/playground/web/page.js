// The page around the four views: tabs, undo, the legend and the verdict.
import { button, element, setText } from "./dom.js";

function tabs(app) {
  return Object.entries(app.views).map(([name, view], k) => {
    const open = () => name !== app.state.view && app.change({ view: name, step: app.state.step, epoch: app.state.epoch });
    const tab = button([element("b", {}, k + 1), view.title], open, { "aria-label": view.title });
    tab.hidden = Boolean(app.host.frozen) && name === "hand";
    app.watch(() => (tab.ariaPressed = app.state.view === name));
    return tab;
  });
}

function undoButtons(app) {
  const undo = button("↶ Undo", () => app.travel(-1), { "aria-label": "Undo", title: "Ctrl+Z" });
  const redo = button("Redo ↷", () => app.travel(1), { "aria-label": "Redo", title: "Ctrl+Shift+Z" });
  app.watch(() => ([undo.disabled, redo.disabled] = [!app.history.earlier.length, !app.history.later.length]));
  return element("span", { class: "undo", hidden: Boolean(app.host.frozen) }, undo, redo);
}

function undoKeys(app, event) {
  const steps = { z: event.shiftKey ? 1 : -1, y: 1 }[event.key?.toLowerCase()];
  const [target] = event.composedPath();
  const isTyping = target.matches?.("input[type=text], textarea") && target.value !== target.defaultValue;
  if (!steps || isTyping || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.stopPropagation(); // a notebook has an undo of its own
  app.travel(steps);
}

// One banner of a fixed size holds the verdict or the error, so that neither moves a control.
function verdictBanner(app) {
  const banner = element("p", { tabindex: 0 });
  app.watch(() => {
    const { error } = app.result;
    let [tone, text] = app.verdict;
    if (!app.ready) [tone, text] = ["", app.host.loading ?? ""];
    else if (app.overdue && tone) [tone, text] = ["", "Working…"];
    else if (error) [tone, text] = ["bad", error];
    else if (!app.current) [tone, text] = ["", "Working…"];
    banner.className = `banner ${tone}`;
    banner.role = text === error ? "alert" : "status";
    setText(banner, text);
  });
  return banner;
}

export function buildPage(app, sidePanels) {
  const views = Object.values(app.views);
  const legend = [1, 0].map((label) => element("span", { class: `tool-${label}` }));
  const nav = element("nav", { "data-part": "views" }, tabs(app));
  const above = element("div", { class: "above" }, undoButtons(app), element("p", { class: "legend" }, legend));
  const picture = element("section", { class: "card picture" }, above, app.plot.canvas, verdictBanner(app));
  const extras = views.map((view) => view.extra ?? null);
  const panel = element("section", { class: "card panel" }, views.map((view) => view.panel));
  const side = element("div", { class: "side" }, sidePanels);
  const page = element(
    "div",
    { class: "perceptron-lab", tabindex: -1 },
    element("header", {}, element("h1", {}, "Perceptron Lab"), nav),
    element("div", { class: "layout" }, side, element("div", { class: "stage" }, picture, extras), panel),
  );
  (app.host.ownsPage ? document : page).addEventListener("keydown", (event) => undoKeys(app, event));
  app.watch(() => {
    const { state, result } = app;
    legend.forEach((node, k) => setText(node, `${"●■"[k]} ${state.classes[1 - k]}`));
    const hidden = app.host.frozen ? [...state.hide, "data", "settings"] : state.hide;
    const outdated = Boolean(result.error);
    Object.assign(page.dataset, { view: state.view, hide: hidden.join(" "), outdated, ready: app.ready });
    for (const part of [nav, panel, side]) part.inert = !app.ready;
    page.ariaBusy = app.busy || !app.ready;
  });
  return page;
}
