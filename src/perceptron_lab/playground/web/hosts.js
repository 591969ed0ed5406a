// The four places that the playground runs. They differ only in how a question reaches Python.
import { addressBar } from "./address.js";
import { App } from "./app.js";

function startPage(root, facts, host) {
  const bar = addressBar(facts);
  bar.follow(new App(root, facts, { ...bar, ownsPage: true, ...host }));
}

export function startServed(root, facts) {
  const ask = async (request) => (await fetch("respond", { method: "POST", body: JSON.stringify(request) })).json();
  startPage(root, facts, { ask });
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

export function startSite(root, facts) {
  const worker = new Worker("worker.js", { type: "module" });
  const { ask, receive } = exchange((message) => worker.postMessage({ ...message, runtime: facts.runtime, numpy: facts.numpy }));
  worker.onmessage = ({ data }) => receive(data);
  startPage(root, facts, { ask, noUploads: true, loading: "Loading Python into your browser…" });
}

export function startReplay(root, facts) {
  const lastEpoch = facts.frames.at(-1).epoch;
  const ask = async ({ state }) =>
    facts.results[state.view] ?? { ...(facts.frames.findLast(({ epoch }) => epoch <= state.epoch) ?? facts.frames[0]), lastEpoch };
  new App(root, facts, { ask, remember() {}, frozen: true }).open({ state: facts.initial });
}

export default {
  render({ model, el }) {
    const put = (name, value) => {
      model.set(name, value);
      model.save_changes();
    };
    const { ask, receive } = exchange((message) => put("request", message));
    model.on("change:response", () => receive(model.get("response")));
    let timer;
    const remember = (state) => {
      clearTimeout(timer);
      timer = setTimeout(() => put("state", state), 200);
    };
    new App(el, model.get("facts"), { ask, remember, loading: "Waiting for the notebook's Python…" }).open({ state: model.get("state") });
  },
};
