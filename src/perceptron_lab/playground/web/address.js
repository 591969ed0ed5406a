// Keeps the state in the address bar, and makes Back and Forward undo and redo.
import { encodeState } from "./links.js";

const PAUSE = 150; // in milliseconds; browsers limit how often the address may change
const STORED = "perceptron-lab";

export function addressBar(facts) {
  let place = history.state?.place ?? 0; // of this entry in the browser's history
  let [latest, timer, writes] = [null, null, 0];

  async function writeLink() {
    const [state, turn] = [latest, ++writes];
    timer = null;
    const link = await encodeState(state, facts.defaults);
    if (turn === writes) history.replaceState({ place, state }, "", `#${link}`);
  }
  // A page that is being reloaded can no longer change its address, so its last state waits in storage.
  function keepOverReload() {
    const kept = JSON.parse(sessionStorage.getItem(STORED));
    sessionStorage.removeItem(STORED);
    // A reload takes the address as it was at its start, which the old page may then have changed.
    // Chromium then forgets the entry's state too.
    const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
    const sameEntry = history.state ? kept?.place === place && (reloaded || kept.href === location.href) : reloaded;
    if (kept && sameEntry) {
      place = kept.place;
      history.replaceState({ place, state: kept.state }, "");
      latest = stateOfEntry();
      if (latest) writeLink();
    }
    addEventListener("pagehide", () => sessionStorage.setItem(STORED, JSON.stringify({ place, href: location.href, state: latest })));
  }

  const stateOfEntry = () => (history.state?.state?.version === facts.defaults.version ? history.state.state : null);
  function open(app) {
    if (stateOfEntry()) app.open({ state: stateOfEntry() });
    else app.open(location.hash.length > 1 ? { link: location.hash } : { state: facts.initial });
  }

  return {
    address: location.href.split("#")[0],
    remember(state) {
      latest = state;
      timer ??= setTimeout(writeLink, PAUSE);
    },
    addEntry(state) {
      // Compressing takes a moment, so each entry also holds its state as it is.
      writes++;
      history.replaceState({ place, state }, "");
      history.pushState({ place: ++place }, "");
    },
    follow(app) {
      try {
        keepOverReload();
      } catch {
        // Storage is blocked. A reload then loses only the last moment.
      }
      addEventListener("popstate", ({ state: entry }) => {
        const steps = entry ? entry.place - place : 0; // a typed or pasted address has no entry
        place = entry?.place ?? place + 1;
        clearTimeout(timer);
        [latest, timer] = [null, null];
        writes++;
        if (!(steps && app.ready && app.travel(steps, stateOfEntry()))) open(app);
      });
      open(app);
    },
  };
}
