// Uploading a file, and choosing its sheet, label and columns.
import { button, element, field, setOptions, setText } from "./dom.js";

const PICKERS = { sheet: "Sheet", label: "Label", positive: "Blue class", x: "Across", y: "Up" };

// What was chosen for one sheet or label means nothing for another.
function withChoice(choice, name, value) {
  if (name === "sheet") return { sheet: value };
  if (name === "label") return { ...choice, label: value, positive: null };
  const opposite = { x: "y", y: "x" }[name];
  const swapped = choice[opposite] === value ? { [opposite]: choice[name] } : {};
  return { ...choice, ...swapped, [name]: value };
}

// The browser's own encoder is several times quicker than a script, and does not hold the page up.
function readAsBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

// The selects stay in place from one answer to the next, and so keep the focus.
function filePickers(choose) {
  let reading = null;
  const fields = Object.entries(PICKERS).map(([name, title]) => {
    function onchange() {
      // A second choice builds on the first, even before that is answered.
      reading = { ...reading, choice: withChoice(reading.choice, name, select.value) };
      choose(reading.file, reading.choice);
    }
    const select = element("select", { onchange, "aria-label": title });
    return { name, select, node: field(title, select) };
  });
  function show(next) {
    reading = next;
    for (const { name, select, node } of fields) {
      const options = reading?.options?.[name] ?? [];
      node.hidden = options.length < 2;
      setOptions(select, options.map((option) => [option, option]), reading?.choice?.[name]);
    }
  }
  show(null);
  return { node: element("div", { class: "pickers" }, fields.map(({ node }) => node)), show };
}

// `use` takes the state that a file gives. A refused file gets pickers of its own, beside the reason.
export function uploader(app, use) {
  const readings = new WeakMap(); // by the state's source, so that undo brings the pickers back too
  const [pickers, retry] = [filePickers(choose), filePickers(choose)];
  const status = element("p", { class: "hint", role: "status" });
  const reason = element("p", { role: "alert" });
  const refused = element("div", { class: "hint refused", hidden: true }, reason, retry.node, button("Dismiss", dismiss));
  let turns = 0; // only the latest choice of data counts
  let source = null;

  function showCurrent() {
    const reading = readings.get(app.state.source);
    pickers.show(reading);
    setText(status, reading?.unreadable.join(" ") ?? "");
  }
  function dismiss() {
    turns++;
    refused.hidden = true;
    retry.show(null);
    showCurrent();
  }
  function refuse(words, reading) {
    setText(reason, words);
    retry.show(reading);
    refused.hidden = false;
    showCurrent();
    refused.scrollIntoView({ block: "nearest" });
  }
  async function choose(file, choice) {
    const turn = ++turns;
    setText(status, `Reading ${file.name}…`);
    const { state, ...answer } = await app.ask({ ...file, choice });
    if (turn !== turns) return;
    if (!state) return refuse(answer.error ?? answer.refusal, { file, ...answer });
    use(state);
    source = app.state.source;
    readings.set(source, { file, ...answer });
    dismiss();
  }
  const input = element("input", {
    type: "file",
    hidden: true,
    onchange() {
      const [[file], limit] = [input.files, app.facts.most.upload];
      input.value = ""; // so that the same file, once mended, can be chosen again
      if (!file) return;
      if (file.size > limit) return refuse(`${file.name} is over the limit of ${limit / 1e6} MB.`, null);
      readAsBase64(file).then(
        (upload) => choose({ name: file.name, upload }, {}),
        (error) => refuse(`${file.name} cannot be read: ${error.message}`, null),
      );
    },
  });

  const note = element("p", { class: "hint source", role: "status" });
  app.watch(() => {
    if (source !== app.state.source) {
      source = app.state.source;
      dismiss();
    }
    setText(note, source && app.answered?.source === source ? (app.result.sourceNote ?? "") : "");
  });
  return {
    button: app.host.noUploads ? null : button("Upload…", () => input.click()),
    node: element("div", { class: "upload" }, input, pickers.node, note, status, refused),
    dismiss,
  };
}
