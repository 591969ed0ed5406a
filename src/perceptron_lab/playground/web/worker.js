// Runs the package under Pyodide, off the page's thread.
let starting;

async function start({ runtime, numpy }) {
  const here = (path) => new URL(path, location.href).href;
  const { loadPyodide } = await import(here(`${runtime}pyodide.mjs`));
  const python = await loadPyodide({ indexURL: here(runtime) });
  await python.loadPackage(numpy.endsWith(".whl") ? here(numpy) : numpy, { messageCallback() {} });
  // loadPackage only logs its failures.
  if (!python.loadedPackages.numpy) throw new Error("NumPy could not be loaded");
  python.unpackArchive(await (await fetch("perceptron_lab.zip")).arrayBuffer(), "zip");
  return python.runPython(`
import json
from perceptron_lab.playground.service import respond
lambda text: json.dumps(respond(json.loads(text)))`);
}

// Python's message is a whole traceback.
const lastLine = (error) => String(error.message ?? error).trim().split("\n").at(-1);

onmessage = async ({ data }) => {
  const respond = await (starting ??= start(data).catch((error) => postMessage({ failure: lastLine(error) })));
  if (!respond) return;
  try {
    postMessage({ id: data.id, result: JSON.parse(respond(JSON.stringify(data.body))) });
  } catch (error) {
    postMessage({ id: data.id, result: { error: `Python failed: ${lastLine(error)}` } });
  }
};
