// The state, the traffic with Python, and the page around the four views.
import { dataPanel } from "./data.js";
import { deeperView } from "./deeper.js";
import { button, element, setText } from "./dom.js";
import { enableEditing } from "./editing.js";
import { handView } from "./hand.js";
import { learnView } from "./learn.js";
import { Plot } from "./plot.js";
import { proveView } from "./prove.js";
import { sharingPanel } from "./sharing.js";

// A host gives `ask(request)` and `remember(state)`, and may give an `address` for links.
export class App {
  result = {};
  tool = "move";
  selected = -1;
  busy = false;
  #stale = false;
  #watchers = [];

  constructor(root, facts, host) {
    Object.assign(this, { facts, host, state: { ...facts.defaults } });
    this.plot = new Plot({ class: "main-plot", tabindex: 0, role: "application", "aria-label": "The points and the boundary" });
    this.views = { hand: handView(this), learn: learnView(this), prove: proveView(this), deeper: deeperView(this) };
    this.#build(root);
    enableEditing(this, this.plot);
    new ResizeObserver(() => this.render()).observe(this.plot.canvas);
  }

  get view() {
    return this.views[this.state.view];
  }

  get points() {
    return this.state.points ?? this.result.points ?? [];
  }

  get mayEdit() {
    return !this.host.frozen && !this.state.hide.includes("data");
  }

  watch(refresh) {
    this.#watchers.push(refresh);
  }

  async ask(request) {
    try {
      return await this.host.ask(request);
    } catch (error) {
      return { error: `Python did not answer: ${error.message}` };
    }
  }

  // A state from outside is used only once Python has accepted it.
  async open(given) {
    const before = this.state;
    const result = await this.ask({ state: given });
    if (this.state !== before) return;
    if (result.view) this.state = { ...this.facts.defaults, ...given };
    this.result = result;
    this.render();
  }

  // For a change that needs nothing from Python.
  show(changes) {
    this.state = { ...this.state, ...changes };
    this.host.remember(this.state);
    this.render();
  }

  // For a change to the problem, which sends every run back to its start.
  change(changes) {
    this.request({ step: 0, epoch: 0, ...changes });
  }

  // One question is out at a time, so answers come in order, and a burst of edits costs one more.
  async request(changes) {
    this.show(changes);
    this.#stale = true;
    if (this.busy) return;
    this.busy = true;
    while (this.#stale) {
      this.#stale = false;
      this.result = await this.ask({ state: this.state });
      this.render();
    }
    this.busy = false;
    this.render();
  }

  render() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.#paint();
    });
  }

  #paint() {
    const { result, state, view } = this;
    const current = result.view === state.view && !result.error;
    for (const refresh of this.#watchers) refresh();
    if (current) view.update(result);
    if (!result.box) return;
    this.plot.draw(result.box, state.names, (plot) => {
      if (current) view.paint(plot, result);
      else plot.points(this.points);
      if (this.points[this.selected]) plot.disc(this.points[this.selected], 19, { colour: "#7b3294", width: 3 });
    });
  }

  #build(root) {
    const entries = Object.entries(this.views);
    const tabs = entries.map(([name, view], k) => {
      const tab = button([element("b", {}, k + 1), view.title], () => this.request({ view: name }), { "aria-label": view.title });
      tab.hidden = Boolean(this.host.frozen) && name === "hand";
      this.watch(() => {
        tab.ariaPressed = this.state.view === name;
        for (const part of [view.panel, view.extra]) if (part) part.hidden = this.state.view !== name;
      });
      return tab;
    });
    const message = element("p", { class: "banner bad", role: "alert" });
    const legend = [1, 0].map((label) => element("span", { class: `tool-${label}` }));
    const page = element(
      "div",
      { class: "perceptron-lab" },
      element("header", {}, element("h1", {}, "Perceptron Lab"), element("nav", { "data-part": "views" }, tabs)),
      element(
        "div",
        { class: "layout" },
        element("div", { class: "side" }, dataPanel(this), sharingPanel(this, this.plot)),
        element("section", { class: "card picture" }, element("p", { class: "legend" }, legend), this.plot.canvas, this.views.deeper.extra),
        element("section", { class: "card panel" }, message, entries.map(([, view]) => view.panel)),
      ),
    );
    this.watch(() => {
      const { state, result } = this;
      const waiting = !result.view && !result.error;
      setText(message, result.error ?? (waiting ? (this.host.loading ?? "") : ""));
      message.className = result.error ? "banner bad" : "banner";
      legend.forEach((node, k) => setText(node, `${"●■"[k]} ${state.classes[1 - k]}`));
      const hidden = this.host.frozen ? [...state.hide, "data", "settings"] : state.hide;
      Object.assign(page.dataset, { view: state.view, hide: hidden.join(" "), failed: Boolean(result.error) });
      page.ariaBusy = this.busy || waiting;
    });
    root.append(page);
    this.render();
  }
}
