// The state, its history, and the traffic with Python.
import { dataPanel } from "./data.js";
import { deeperView } from "./deeper.js";
import { enableEditing, gridOf } from "./editing.js";
import { handView } from "./hand.js";
import { History } from "./history.js";
import { learnView } from "./learn.js";
import { buildPage } from "./page.js";
import { Plot } from "./plot.js";
import { pointsTable } from "./points.js";
import { proveView } from "./prove.js";
import { sharingPanel } from "./sharing.js";

const PATIENCE = 100; // milliseconds without an answer, after which the last one is out of date

// A host gives `ask(request)` and `remember(state)`. A page also gives `address` and `addEntry(state)`.
// A view gives its `title` and `panel`, `update(result)`, which returns the verdict as [tone, text],
// `paint(plot, result)`, and `key(result)`, the lines that explain a downloaded picture.
// It may give an `extra` to go under the plot, and `grab` for dragging.
export class App {
  result = {};
  answered = null; // the state that `result` is about
  verdict = ["", ""];
  history = new History();
  tool = "move";
  selected = -1;
  ready = false; // until the first state is open, there is nothing to edit
  overdue = false;
  #asking = false;
  #opening = 0; // how many states from outside wait for Python
  #stale = false;
  #watchers = [];

  constructor(root, facts, host) {
    Object.assign(this, { facts, host, state: { ...facts.defaults } });
    this.plot = new Plot({ class: "main-plot", tabindex: 0, role: "application", "aria-label": "The points and the boundary" });
    this.views = { hand: handView(this), learn: learnView(this), prove: proveView(this), deeper: deeperView(this) };
    root.append(buildPage(this, [dataPanel(this), pointsTable(this), sharingPanel(this)]));
    enableEditing(this, this.plot);
    new ResizeObserver(() => this.render()).observe(this.plot.canvas);
    this.render();
  }

  get view() {
    return this.views[this.state.view];
  }

  get busy() {
    return this.#asking || this.#opening > 0;
  }

  // A built-in set's points come from Python, and until they do there are none to edit.
  get points() {
    const { state, answered } = this;
    const sameSet = answered && !answered.points && answered.data === state.data;
    return state.points ?? ((sameSet && this.result.points) || []);
  }

  get mayEdit() {
    return !this.host.frozen && !this.state.hide.includes("data") && Boolean(this.state.points || this.points.length);
  }

  // Whether `result` belongs to the view on show.
  get current() {
    return this.result.view === this.state.view && !this.result.error;
  }

  watch(refresh) {
    this.#watchers.push(refresh);
  }

  // Rings the point with this index, or none for -1.
  select(index) {
    this.selected = index;
    this.render();
  }

  async ask(request) {
    try {
      return await this.host.ask(request);
    } catch (error) {
      return { error: `Python did not answer: ${error.message}` };
    }
  }

  // Takes {state} or {link}. A state from outside is used only once Python has accepted it.
  async open(given) {
    const before = this.state;
    this.#opening++;
    this.render();
    const { state, error } = given.link ? await this.ask(given) : given;
    const result = error ? { error: `${error} Pick a data set to start afresh.` } : await this.ask({ state });
    this.#opening--;
    if (this.state !== before) return this.render();
    if (result.view) {
      if (this.ready) this.history.record(before);
      this.state = { ...this.facts.defaults, ...state, version: this.facts.defaults.version };
    }
    Object.assign(this, { result, answered: this.state, ready: true });
    this.render();
  }

  // For a change that needs nothing from Python.
  show(changes) {
    this.state = { ...this.state, ...changes };
    this.host.remember(this.state);
    this.render();
  }

  // For a change to the problem, which can be undone, and sends every run back to its start.
  change(changes, gesture = null) {
    const same = ([name, value]) => JSON.stringify(value) === JSON.stringify(this.state[name]);
    if (Object.entries(changes).every(same)) return this.result.error ? this.request({}) : this.render();
    if (this.history.record(this.state, gesture)) this.host.addEntry?.(this.state);
    this.request({ step: 0, epoch: 0, ...changes });
  }

  // Undo, for negative steps, or redo. False if there is no such state.
  travel(steps, beyond = null) {
    const state = this.history.travel(this.state, steps, beyond);
    if (state) this.request(state);
    return Boolean(state);
  }

  // One question is out at a time, so answers come in order, and a burst of edits costs one more.
  async request(changes) {
    this.show(changes);
    this.#stale = true;
    if (this.#asking) return;
    this.#asking = true;
    while (this.#stale) {
      this.#stale = false;
      const { state } = this;
      const timer = setTimeout(() => {
        this.overdue = true;
        this.render();
      }, PATIENCE);
      Object.assign(this, { result: await this.ask({ state }), answered: state });
      clearTimeout(timer);
      this.render();
    }
    this.#asking = this.overdue = false;
    this.render();
  }

  render() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      // A view is shown before it is updated, as it may measure its parts.
      for (const view of Object.values(this.views)) {
        for (const part of [view.panel, view.extra]) if (part) part.hidden = view !== this.view;
      }
      if (this.current) this.verdict = this.view.update(this.result);
      for (const refresh of this.#watchers) refresh();
      this.drawOn(this.plot, true);
    });
  }

  drawOn(plot, editing = false) {
    const box = this.state.box ?? this.result.box;
    if (!box) return;
    plot.draw(box, this.state.names, () => {
      if (editing && this.mayEdit) plot.grid(gridOf(this, box));
      if (this.current) this.view.paint(plot, this.result);
      else plot.points(this.points);
      if (editing && this.points[this.selected]) plot.disc(this.points[this.selected], 19, { colour: "#7b3294", width: 3 });
    });
  }
}
