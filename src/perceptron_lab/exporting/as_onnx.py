"""The steps of `standalone.py` as an ONNX graph. A graph cannot raise, so it marks rows."""

import json
import re
from functools import reduce
from typing import Any

import numpy as np

from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.values import LARGEST
from perceptron_lab.data.readers.number_formats import MISSING, MISSING_AMONG_NUMBERS, PLAIN_NUMBER
from perceptron_lab.exporting.graph import Graph
from perceptron_lab.exporting.plan import Column, Layer, Plan, refusal
from perceptron_lab.exporting.standalone import (
    EXACT_SUM,
    GRID,
    ROUNDED_ALIKE,
    ROUNDING,
    SMALL,
    on_grid,
)
from perceptron_lab.writing.document import listing

_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "^": "Pow"}
_UNKNOWN = -2


def requirements(plan: Plan) -> list[str]:
    """What the graph must be given, and how it answers."""
    numeric, categorical = _names(plan)
    lines = []
    if numeric:
        names = listing(list(map(repr, numeric)))
        lines.append(f"Input `numbers` (float64, NaN for a gap) has the columns {names}.")
    if categorical:
        names = listing(list(map(repr, categorical)))
        lines.append(
            f"Input `categories` (text, '' for a gap) has the columns {names}. "
            "A category must be one seen in training, and spelled as it was there."
        )
    return [
        *lines,
        "The file's metadata lists the columns in full, and the categories.",
        "A row that it rejects gets `index` -1, an empty `label` and NaN `scores`.",
    ]


def onnx_file(plan: Plan) -> bytes:
    categories = {str(c.name): c.categories for c in plan.columns if c.categories is not None}
    for text in [*plan.classes, *(term for terms in categories.values() for term in terms)]:
        if re.search("[\0\ud800-\udfff]", text):
            raise refusal(f"ONNX text cannot be trusted to hold {text!r}. Export it as Python")
    builder = _Builder(plan)
    x, doubts = builder.features()
    for layer in plan.layers:
        x, doubts = builder.layer(layer, x, doubts)
    builder.choose(x, doubts)
    metadata = {"classes": plan.classes, "numbers": _names(plan)[0], "categories": categories}
    model = builder.g.model(
        "\n".join(requirements(plan)), {key: json.dumps(value) for key, value in metadata.items()}
    )
    return bytes(model.SerializeToString())


def _names(plan: Plan) -> tuple[list[str | int], list[str | int]]:
    """The numeric columns, and the categorical."""
    return (
        [c.name for c in plan.columns if c.categories is None],
        [c.name for c in plan.columns if c.categories is not None],
    )


class _Builder:
    def __init__(self, plan: Plan) -> None:
        self.g, self._plan = Graph(), plan
        self._checks: list[str] = []  # columns of booleans, all true for a row that is accepted
        self._places = {name: k for k, name in enumerate(_names(plan)[0])}

    def features(self) -> tuple[str, str]:
        """X, and the doubt in each of its values."""
        g, plan = self.g, self._plan
        parts = [self._read_numbers()] if self._places else []
        if count := len(_names(plan)[1]):
            g.input("categories", object, count)
        order, end, k = [], len(self._places), 0
        for column in plan.columns:
            if column.categories is None:
                order.append(self._places[column.name])
                continue
            parts.append(self._read_category(g("Gather", "categories", [k], axis=1), column))
            order += range(end, end + len(column.categories))
            end, k = end + len(column.categories), k + 1
        x = g("Gather", g("Concat", *parts, axis=1), order, axis=1)
        if not plan.formulas:
            return x, g("Sub", x, x)
        more = [self._evaluate(formula, parts[0]) for formula in plan.formulas]
        zero = g("Sub", more[0][0], more[0][0])
        return (
            g("Concat", x, *(value for value, _ in more), axis=1),
            g("Concat", g("Sub", x, x), *(doubt or zero for _, doubt in more), axis=1),
        )

    def _read_numbers(self) -> str:
        g, plan = self.g, self._plan
        given = g.input("numbers", float, len(self._places))
        gap = g("IsNaN", given)
        for marker in plan.own_missing:
            if re.fullmatch(PLAIN_NUMBER, marker):
                gap = g("Or", gap, g("Equal", given, float(marker)))
        fills = np.array([c.fill for c in plan.columns if c.categories is None], float)
        numbers = g("Where", gap, fills, given)  # NaN where the model has no fill value
        self._checks.append(g.every(g("LessOrEqual", g("Abs", numbers), LARGEST)))
        return numbers

    def _read_category(self, cells: str, column: Column) -> str:
        g, terms = self.g, column.categories or []
        words = sorted(MISSING_AMONG_NUMBERS)
        gaps = {*MISSING, *self._plan.own_missing}
        gaps |= {w for w, place in zip(words, look_up(words, terms), strict=True) if place < 0}
        spellings = {case(gap) for gap in gaps for case in (str, str.upper, str.title)} | {"NaN"}
        codes = {text: ABSENT for text in sorted(spellings) if text.lower() in gaps}
        codes |= {term: place for place, term in enumerate(terms)}
        code = g(
            "LabelEncoder",
            cells,
            domain="ai.onnx.ml",
            keys_strings=list(codes),
            values_int64s=list(codes.values()),
            default_int64=_UNKNOWN,
        )
        # Any other text may be a new category or a known one respelled, and a graph cannot tell.
        self._checks.append(g("Greater", code, _UNKNOWN))
        return g.floats(g("Equal", code, np.arange(len(terms))))

    def _evaluate(self, formula: Any, numbers: str) -> tuple[str, str | None]:
        """A value and its doubt, which is None where every library agrees."""
        g = self.g
        if isinstance(formula, str):
            return g("Gather", numbers, [self._places[formula]], axis=1), None
        if not isinstance(formula, tuple):
            # As a column, or onnxruntime would turn (1/x)*y into y/x, which rounds differently.
            return g("Expand", formula, g("Shape", g("Gather", numbers, [0], axis=1))), None
        operation = formula[0]

        def apply(*values: str) -> str:
            if operation == "square":
                return g("Mul", values[0], values[0])
            return g(_OPERATORS.get(operation, operation.title()), *values)

        values, doubts = zip(*(self._evaluate(part, numbers) for part in formula[1:]), strict=True)
        value = apply(*values)
        self._checks.append(self._finite(value))
        if operation in ROUNDED_ALIKE and not any(doubts):
            return value, None
        doubt = g("Mul", g("Abs", value), ROUNDING)
        for k, nudge in enumerate(doubts):
            if nudge:
                moved = apply(*values[:k], g("Add", values[k], nudge), *values[k + 1 :])
                doubt = g("Add", doubt, g("Abs", g("Sub", moved, value)))
        self._checks.append(self._finite(doubt))
        return value, doubt

    def _finite(self, value: str) -> str:
        return self.g("Less", self.g("Abs", value), np.inf)

    def layer(self, layer: Layer, x: str, doubts: str) -> tuple[str, str]:
        g, (activation, weights, biases) = self.g, layer
        W = g.constant(weights.T)
        sums, heft = g("Add", g("MatMul", x, W), biases), g("Abs", W)
        sizes = g("Add", g("MatMul", g("Abs", x), heft), np.abs(biases))
        self._checks.append(g.every(self._finite(sizes)))
        size = g.across("Max", sizes)
        rounding = g("Mul", size, (weights.shape[1] + 1) * ROUNDING)
        if on_grid(biases) and on_grid(weights.flat):
            steps = g("Div", x, GRID)
            fits = g("And", g("Equal", steps, g("Round", steps)), g("Less", g("Abs", x), SMALL))
            rounding = g(
                "Where", g("And", g.every(fits), g("Less", size, EXACT_SUM)), 0.0, rounding
            )
        doubt = g("Add", g.across("Max", g("MatMul", doubts, heft)), rounding)
        if activation == "step":
            self._checks.append(g.every(g("GreaterOrEqual", g("Abs", sums), doubt)))
            x, doubt = g.floats(g("GreaterOrEqual", sums, 0.0)), g("Sub", doubt, doubt)
        elif activation == "sigmoid":
            x = g("Div", g("Add", g("Tanh", g("Div", sums, 2.0)), 1.0), 2.0)
        else:
            x = g(activation.title(), sums)
        if activation not in ROUNDED_ALIKE:
            doubt = g("Add", doubt, ROUNDING)
        return x, g("Expand", doubt, [1, len(biases)])

    def choose(self, scores: str, doubts: str) -> None:
        g, plan = self.g, self._plan
        width = len(plan.layers[-1].biases)
        outputs = g("Pad", scores, [0, 1, 0, 0], plan.threshold) if width == 1 else scores
        doubt = g.across("Max", doubts)
        behind = g("Sub", g.across("Max", outputs), outputs)
        close = g.across("Sum", g.floats(g("LessOrEqual", behind, g("Add", doubt, doubt))))
        clear = g("Or", g("Equal", doubt, 0.0), g("Equal", close, 1.0))
        accepted = reduce(lambda a, b: g("And", a, b), self._checks, clear)
        best = g("ArgMax", outputs, axis=1, select_last_index=int(plan.later_wins))
        index = g("Squeeze", g("Where", accepted, best, -1), [1])
        g.output("label", g("Gather", np.array([*plan.classes, ""], object), index), object)
        g.output("index", index, np.int64)
        g.output("scores", g("Where", accepted, scores, np.nan), float, width)
