"""The one function behind every playground: from a request in JSON to a result in JSON."""

import base64
from typing import Any

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.playground import downloads, practise
from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.pasting import pasted_points
from perceptron_lab.playground.source import source_note
from perceptron_lab.playground.state import State, as_json, checked, scene_of
from perceptron_lab.playground.views import VIEWS

MAX_UPLOAD_BYTES = 10_000_000
_DOWNLOADS = {
    "table": ("table.csv", downloads.table),
    "model": ("playground.model", downloads.model),
    "certificate": ("certificate.json", downloads.certificate),
    "python": ("playground_run.py", downloads.python),
}


def respond(request: Any) -> dict[str, Any]:
    """A refusal is {error}.

    {state} asks for a view, {state, download} for a file, {link} for its state, and
    {upload, name, choice} or {paste, classes, adding} for points.
    {state, mark} asks for the slip in a step of Practise.
    """
    try:
        with np.errstate(all="ignore"):
            if not isinstance(request, dict):
                raise InputError("A request must be a mapping.")
            if "upload" in request:
                return _upload(request)
            if "paste" in request:
                classes = checked({"classes": request.get("classes")}).classes
                text, adding = str(request["paste"]), bool(request.get("adding"))
                return {"state": pasted_points(text, classes, adding)}
            if "link" in request:
                return {"state": as_json(from_link(str(request["link"])))}
            state = checked(request.get("state", {}))
            if "mark" in request:
                return practise.mark(state, scene_of(state), request["mark"])
            if "download" not in request:
                return view(state)
            if str(request["download"]) not in _DOWNLOADS:
                raise InputError(f"The downloads are {', '.join(_DOWNLOADS)}.")
            name, make = _DOWNLOADS[request["download"]]
            return {
                "name": name,
                "content": base64.b64encode(make(state, scene_of(state))).decode(),
            }
    except InputError as error:
        return {"error": str(error)}


def view(state: State) -> dict[str, Any]:
    """The points come even with an error, so that they can be moved to mend it."""
    scene = scene_of(state)
    result = {
        "view": state.view,
        "points": scene.points,
        "box": scene.box,
        "sourceNote": source_note(state),
    }
    try:
        return result | VIEWS[state.view].show(state, scene)
    except InputError as error:
        return result | {"error": str(error)}


def _upload(request: dict[str, Any]) -> dict[str, Any]:
    from perceptron_lab.playground.uploads import read_upload

    name, choice = str(request.get("name", "the file"))[:100], request.get("choice")
    try:
        content = base64.b64decode(str(request["upload"]), validate=True)
    except ValueError:
        raise InputError("The upload was damaged on the way.") from None
    if len(content) > MAX_UPLOAD_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB.")
    given = choice.items() if isinstance(choice, dict) else ()
    return read_upload(content, name, {key: text for key, text in given if isinstance(text, str)})
