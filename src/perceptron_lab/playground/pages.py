"""The front end, wrapped for each place that it runs."""

import io
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.playground import state as states
from perceptron_lab.playground.service import MAX_UPLOAD_BYTES, view
from perceptron_lab.playground.state import State, as_json
from perceptron_lab.writing.files import replacing

WEB = Path(__file__).with_name("web")
PYODIDE_CDN = "https://cdn.jsdelivr.net/pyodide/v314.0.8/full/"
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_REPLAY_FRAMES, _REPLAY_EPOCHS = 60, 300


def script() -> str:
    """The modules as one, each after those it imports. A widget or a lone page can load no more."""
    texts: dict[str, str] = {}

    def add(name: str) -> None:
        text = (WEB / name).read_text("utf-8")
        imports = re.compile(r'^import [^;]* from "\./(\w+\.js)";\n', re.MULTILINE)
        for needed in imports.findall(text):
            if needed not in texts:
                add(needed)
        texts[name] = imports.sub("", text)

    add("hosts.js")
    return "\n".join(texts.values())


def style() -> str:
    sheets = [WEB / "style.css", *sorted(set(WEB.glob("*.css")) - {WEB / "style.css"})]
    return "".join(sheet.read_text("utf-8") for sheet in sheets)


def facts(state: State) -> dict[str, Any]:
    """What the front end is told once."""
    return {
        "defaults": as_json(State()),
        "initial": as_json(state),
        "data": states.DATA,
        "features": states.FEATURES,
        "hideable": states.HIDEABLE,
        "most": {
            "points": states.MAX_POINTS,
            "layers": states.MAX_LAYERS,
            "units": states.MAX_UNITS,
            "epochs": states.MAX_LEARN_EPOCHS,
            "upload": MAX_UPLOAD_BYTES,
        },
    }


def page(start: str, state: State, **more: Any) -> str:
    """`start` names the function in hosts.js that runs the page."""
    # With no < left in it, nothing that a user wrote can close the script.
    given = json.dumps(facts(state) | more, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Perceptron Lab</title><link rel="icon" href="data:,">
<style>body {{ margin: 0; background: #f5f6f8; }}
{style()}</style>
<body><div id="lab"></div>
<script type="module">{script()}
{start}(document.getElementById("lab"), {given});
document.getElementById("needs").remove();</script>
<p id="needs" style="margin: 2em; font: 1.2em system-ui">The playground needs JavaScript.
Turn it on for this page, or use a newer browser.</p>"""


def replay_page(state: State) -> str:
    """One file that needs no Python: the learning, the proof and the network are in it."""
    results = {name: view(replace(state, view=name)) for name in ("learn", "prove")}
    epochs = np.unique(np.linspace(0, state.epoch or _REPLAY_EPOCHS, _REPLAY_FRAMES).astype(int))
    frames = [view(replace(state, view="deeper", epoch=int(epoch))) for epoch in epochs]
    if state.view == "hand":
        state = replace(state, view="learn")
    return page("startReplay", state, results=results, frames=frames)


def write_site(folder: Path, state: State, pyodide: Path | None) -> None:
    """A static site that runs this package's Python in the browser."""
    _check_site_folder(folder)
    files: dict[str, bytes] = {}
    runtime, numpy = PYODIDE_CDN, "numpy"
    if pyodide:
        wheels = sorted(pyodide.glob("numpy-*wasm32.whl"))
        if not wheels or not all((pyodide / name).is_file() for name in _PYODIDE_FILES):
            raise InputError(
                f"{pyodide} needs {', '.join(_PYODIDE_FILES)} and NumPy's wasm32 wheel."
            )
        runtime, numpy = "pyodide/", f"pyodide/{wheels[-1].name}"
        files |= {
            f"pyodide/{name}": (pyodide / name).read_bytes()
            for name in (*_PYODIDE_FILES, wheels[-1].name)
        }
    package = Path(__file__).parents[1]
    with zipfile.ZipFile(source := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(package.rglob("*.py")):
            archive.write(path, path.relative_to(package.parent))
    files["perceptron_lab.zip"] = source.getvalue()
    files["worker.js"] = (WEB / "worker.js").read_bytes()
    needed = list(dict.fromkeys([*files, *(runtime + name for name in _PYODIDE_FILES)]))
    index = page("startSite", state, runtime=runtime, numpy=numpy, files=needed).encode()
    # The page goes first: it marks the folder as ours, even if the rest is interrupted.
    for name, content in ({"index.html": index} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name, kind=None) as file:
            file.write(content)


def _check_site_folder(folder: Path) -> None:
    """Hidden files, such as a new repository's .git, leave a folder as good as empty."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"Cannot write a site to {folder}: it is a file.")
    index = folder / "index.html"
    is_earlier_site = index.is_file() and b"\nstartSite(document" in index.read_bytes()
    if not is_earlier_site and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files, or another site. Choose an empty folder.")
