"""`lab.Playground`, the playground inside a notebook."""

from typing import Any

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.playground import pages
from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.service import respond
from perceptron_lab.playground.state import MAX_POINTS, as_json, as_typed, checked

try:
    import anywidget
    import traitlets
except ImportError:
    raise ImportError('lab.Playground needs anywidget: pip install "anywidget>=0.9"') from None


class Playground(anywidget.AnyWidget):
    """For Jupyter, Colab and marimo: `Playground("xor", view="learn")` or `Playground(X, y)`.

    `data` is a built-in name, a shared link, or two columns of numbers with their labels in `y`.
    Keywords set any other part of `state`, which follows what the user does.
    """

    _esm = pages.script()
    _css = pages.style()
    # All of it is JSON, since Colab has trouble with binary buffers.
    facts = traitlets.Dict().tag(sync=True)
    state = traitlets.Dict().tag(sync=True)
    request = traitlets.Dict().tag(sync=True)
    response = traitlets.Dict().tag(sync=True)

    def __init__(
        self, data: Any = "or", y: Any = None, *, positive: object = None, **settings: Any
    ) -> None:
        if not isinstance(data, str):
            start = _own_points(data, y, positive)
        elif positive is not None:
            raise InputError("positive applies only to your own X and y.")
        else:
            start = as_json(from_link(data)) if "#" in data else {"data": data.lower()}
        state = checked(start | settings)
        super().__init__(facts=pages.facts(state), state=as_json(state))
        self.observe(self._answer, "request")

    def _answer(self, change: Any) -> None:
        request = change["new"]
        try:
            result = respond(request.get("body"))
        except Exception as error:  # the page would otherwise wait for ever
            result = {"error": f"Python failed: {error!r}"}
        self.response = {"id": request.get("id"), "result": result}


def _own_points(X: Any, y: Any, positive: object) -> dict[str, Any]:
    n, width = given.shape_of(X)
    if width != 2 or n > MAX_POINTS:
        raise InputError(f"The playground takes two columns, and up to {MAX_POINTS:,} rows.")
    labels = given.label_list(y, n)
    classes = given.sorted_classes(labels, positive)
    if len(classes) != 2:
        raise InputError(f"The playground takes two classes, not {len(classes)}.")
    rows = [given.exact_row(row, i) for i, row in enumerate(given.cells(X))]
    return {
        "points": [
            [*map(as_typed, x), classes.index(label)] for x, label in zip(rows, labels, strict=True)
        ],
        "names": given.column_names(X) or ["x1", "x2"],
        "classes": list(map(str, classes)),
    }
