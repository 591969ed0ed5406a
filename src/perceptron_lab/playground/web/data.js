// The data panel: built-in sets, drawing tools and uploads.
import { slider } from "./controls.js";
import { base64Of, button, element, field, row, setOptions, setText } from "./dom.js";

const GATES = ["or", "and", "nand", "xor"];

export function dataPanel(app) {
  const { names, classes } = app.facts.defaults;
  const fresh = { points: null, box: null, names, classes };
  const columns = element("div", { class: "fields" });
  const note = element("p", { class: "hint", role: "status" });
  const say = (text, refused) => {
    note.className = refused ? "hint refused" : "hint";
    setText(note, text);
  };
  let turns = 0; // only the latest choice of data counts
  const leaveUpload = (changes) => {
    turns++;
    columns.replaceChildren();
    say("");
    app.change({ ...fresh, ...changes });
  };

  const sets = app.facts.data.map((data) => {
    const title = GATES.includes(data) ? data.toUpperCase() : data[0].toUpperCase() + data.slice(1);
    const node = button(title, () => leaveUpload({ data }));
    app.watch(() => (node.ariaPressed = app.state.data === data && !app.state.points));
    return node;
  });
  const tools = [["move", "Move"], [1, "● Draw"], [0, "■ Draw"], ["erase", "Erase"]].map(([tool, title]) => {
    const label = { 0: "Draw red points", 1: "Draw blue points" }[tool] ?? title;
    const node = button(title, () => ((app.tool = tool), app.render()), { class: `tool-${tool}`, "aria-label": label });
    app.watch(() => (node.ariaPressed = app.tool === tool));
    return node;
  });
  const clear = () => {
    app.tool = 1;
    leaveUpload({ points: [] });
  };

  async function choose(upload, choice) {
    const turn = ++turns;
    say(`Reading ${upload.name}…`);
    const answer = await app.ask({ ...upload, choice });
    if (turn !== turns) return;
    const words = answer.error ?? answer.refusal ?? answer.note;
    const aboutOptions = / --[a-z]/.test(words) ? " (Such options go with the command perceptron play FILE.)" : "";
    say(words + aboutOptions, !answer.state);
    const chosen = { ...(answer.choice ?? choice) };
    const lists = [
      ["label", "Label", answer.columns],
      ["positive", "Blue class", answer.classes],
      ["x", "Across", answer.numeric],
      ["y", "Up", answer.numeric],
    ];
    const selects = lists.filter(([, , options]) => options).map(([name, title, options]) => {
      const select = element("select", { onchange: () => choose(upload, Object.assign(chosen, { [name]: select.value })) });
      setOptions(select, options.map((option) => [option, option]), chosen[name]);
      return field(title, select);
    });
    columns.replaceChildren(...selects);
    if (answer.state) app.change({ ...fresh, ...answer.state });
  }
  const picker = element("input", {
    type: "file",
    hidden: true,
    async onchange() {
      const [file] = picker.files;
      if (!file) return;
      if (file.size > app.facts.most.upload) {
        say(`${file.name} is over the limit of ${app.facts.most.upload / 1e6} MB.`, true);
      } else {
        await choose({ name: file.name, upload: base64Of(new Uint8Array(await file.arrayBuffer())) }, {});
      }
      picker.value = "";
    },
  });

  const noise = slider(app, "Noise", "noise", { min: 0, max: 0.6, step: 0.05 }, (v) => `${Math.round(v * 100)}%`);
  app.watch(() => (noise.hidden = Boolean(app.state.points)));
  return element(
    "section",
    { class: "card data", "data-part": "data", "aria-label": "Data" },
    element("h2", {}, "Data"),
    element("div", { class: "chips" }, sets),
    noise,
    element("h2", {}, "Your own"),
    element("div", { class: "chips" }, tools),
    row(button("Clear", clear), app.host.noUploads ? null : button("Upload…", () => picker.click()), picker),
    columns,
    note,
    element(
      "p",
      { class: "hint keys" },
      "On the plot: N and P pick a point, arrows move it, C changes its class, A adds, Delete erases.",
    ),
  );
}
