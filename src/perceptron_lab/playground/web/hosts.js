// The four places that the playground runs. They differ only in how a question reaches Python.
import { addressBar } from "./address.js";
import { App } from "./app.js";
import { element, setText } from "./dom.js";

const RETRY_PAUSE = 1000; // in milliseconds, as are the next two
const SLOW_ANSWER = 20_000;
const SLOW_START = 45_000;
const WRITE_AGAIN = "Write the site again with perceptron play --site, and publish the whole folder.";

function startPage(root, facts, host) {
  const bar = addressBar(facts);
  const app = new App(root, facts, { ...bar, ownsPage: true, ...host });
  bar.follow(app);
  return app;
}

// Gives a function that says why Python is out of reach, or with "" that it no longer is.
function hostNotice(root) {
  const notice = element("p", { class: "perceptron-lab-notice", role: "alert", hidden: true });
  root.append(notice);
  return (text) => {
    setText(notice, text);
    notice.hidden = !text;
  };
}

// A question waits for a server that has gone, so that nothing asked meanwhile is lost.
export function startServed(root, facts) {
  const say = hostNotice(root);
  async function post(body) {
    const timer = setTimeout(say, SLOW_ANSWER, "The server is slow to answer: it may be busy, asleep or off the network. Your work is kept.");
    try {
      const response = await fetch("respond", { method: "POST", body });
      if (response.status === 503) return null;
      return { status: response.status, text: await response.text() };
    } catch {
      return null;
    } finally {
      clearTimeout(timer);
    }
  }
  async function ask(request) {
    const body = JSON.stringify(request);
    let answer;
    while (!(answer = await post(body))) {
      say("The server has stopped, or is out of reach. Your work is kept, and this page carries on once perceptron play is back at this address.");
      await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE));
    }
    say("");
    return answer.status === 500 ? { error: "Python failed. The terminal that runs perceptron play says why." } : JSON.parse(answer.text);
  }
  startPage(root, facts, facts.address ? { ask, address: facts.address } : { ask });
}

// Matches answers to questions over a channel that carries one message at a time.
function exchange(send) {
  const waiting = new Map();
  let queue = Promise.resolve();
  const post = (body) =>
    new Promise((resolve) => {
      const id = Math.random().toString(36);
      waiting.set(id, resolve);
      send({ id, body });
    });
  return {
    ask: (body) => (queue = queue.then(() => post(body))),
    receive({ id, result }) {
      waiting.get(id)?.(result);
      waiting.delete(id);
    },
  };
}

// Why a file of the site cannot be used, or null. Without some of them, Pyodide would wait for ever.
async function faultOfFile(path) {
  const response = await fetch(path, { method: "HEAD" }).catch(() => null);
  if (!response) {
    const cure = path.includes("://") ? " Where that site is blocked, write this one with --pyodide." : "";
    return `${path} is out of reach. Check the connection, and reload.${cure}`;
  }
  const type = response.headers.get("Content-Type") ?? "";
  // Some servers send a page of their own in place of a missing file.
  if ([403, 404].includes(response.status) || (response.ok && type.includes("html"))) return `${path} is missing. ${WRITE_AGAIN}`;
  const ending = path.split(".").at(-1);
  const needed = { js: "text/javascript", mjs: "text/javascript", wasm: "application/wasm" }[ending];
  if (!response.ok || !needed || type.includes(needed.split("/")[1])) return null;
  return `${path} is served as "${type}". Set the web server to send .${ending} files as ${needed}.`;
}

async function faultOfSite(files) {
  if (location.protocol === "file:") {
    return "A browser will not run this site from disk. In its folder, run python -m http.server --bind 127.0.0.1 and open the address printed, or put the folder on a web server.";
  }
  return (await Promise.all(files.map(faultOfFile))).find(Boolean);
}

// If Python cannot start, no question is answered: the page stays inert, and its address as it was.
export function startSite(root, facts) {
  const say = hostNotice(root);
  const timer = setTimeout(say, SLOW_START, `Python is slow to load. Check the connection, and reload. If it never loads, a file is damaged. ${WRITE_AGAIN}`);
  const { ask, receive } = exchange(async (message) => (await started)?.postMessage({ ...message, runtime: facts.runtime, numpy: facts.numpy }));
  function fail(text) {
    clearTimeout(timer);
    say(text);
    app.host.loading = "Python could not start.";
    app.render();
  }
  const started = faultOfSite(facts.files).then((fault) => {
    if (fault) return fail(fault);
    const worker = new Worker("worker.js", { type: "module" });
    worker.onerror = () => fail(`worker.js did not run. ${WRITE_AGAIN}`);
    worker.onmessage = ({ data }) => {
      if (data.failure) return fail(`A file of this site is damaged, or did not arrive (${data.failure}). Try a reload. ${WRITE_AGAIN}`);
      clearTimeout(timer);
      say("");
      receive(data);
    };
    return worker;
  });
  const app = startPage(root, facts, { ask, noUploads: true, loading: "Loading Python into your browser…" });
}

export function startReplay(root, facts) {
  const lastEpoch = facts.frames.at(-1).epoch;
  const ask = async ({ state }) =>
    facts.results[state.view] ?? { ...(facts.frames.findLast(({ epoch }) => epoch <= state.epoch) ?? facts.frames[0]), lastEpoch };
  new App(root, facts, { ask, remember() {}, frozen: true }).open({ state: facts.initial });
}

// To a notebook, X cuts the cell and Ctrl+Z undoes its code. Keys that save or run still reach it.
function keepKeyFromNotebook(event) {
  const isCommand = event.ctrlKey || event.metaKey;
  const isUndo = isCommand && /^[zy]$/i.test(event.key);
  if (isUndo) event.preventDefault(); // even in a text box, Chromium's undo goes on to the cells
  if (isUndo || (!isCommand && event.key?.length === 1)) event.stopPropagation();
}

export default {
  render({ model, el }) {
    const put = (name, value) => {
      model.set(name, value);
      model.save_changes();
    };
    const { ask, receive } = exchange((message) => put("request", message));
    model.on("change:response", () => receive(model.get("response")));
    el.addEventListener("keydown", keepKeyFromNotebook);
    let timer;
    const remember = (state) => {
      clearTimeout(timer);
      timer = setTimeout(() => put("state", state), 200);
    };
    new App(el, model.get("facts"), { ask, remember, loading: "Waiting for the notebook's Python…" }).open({ state: model.get("state") });
  },
};
