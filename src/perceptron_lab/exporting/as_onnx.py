"""The steps of `standalone.py` as an ONNX graph. A graph cannot raise, so it marks rows."""

import json
import re
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.data.columns.encoder import Feature
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.values import LARGEST
from perceptron_lab.data.readers.number_formats import MISSING_AMONG_NUMBERS, marker_values
from perceptron_lab.errors import InputError
from perceptron_lab.exporting import parts
from perceptron_lab.exporting.standalone import (
    EXACT_SUM,
    GRID,
    ROUNDED_ALIKE,
    ROUNDING,
    SMALL,
    on_grid,
)
from perceptron_lab.models.model import Model
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.writing.document import listing

try:
    from onnx import ModelProto, helper, numpy_helper
except ImportError:
    raise InputError('Exporting to ONNX needs onnx. Run: pip install "onnx>=1.17"') from None

OPSETS = {"": 18, "ai.onnx.ml": 2}
_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "^": "Pow"}
_UNKNOWN = -2
_Columns = dict[str | int, Feature]


def requirements(model: Model) -> list[str]:
    """What the graph must be given, and how it answers."""
    numeric, categorical = _numeric_and_categorical(model)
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


def onnx_file(model: Model) -> bytes:
    layers = parts.layers_of(model)
    numeric, categorical = _numeric_and_categorical(model)
    categories = {str(name): feature.terms or [] for name, feature in categorical.items()}
    for text in [*model.classes, *(term for terms in categories.values() for term in terms)]:
        if re.search("[\0\ud800-\udfff]", text):
            raise parts.refusal(
                f"ONNX text cannot be trusted to hold {text!r}. Export it as Python"
            )
    builder = _Builder(model)
    x, bounds = builder.features()
    for layer in layers:
        x, bounds = builder.layer(layer, x, bounds)
    builder.choose(x, bounds)
    metadata = {"classes": model.classes, "numbers": list(numeric), "categories": categories}
    graph = builder.g.model(
        "\n".join(requirements(model)), {key: json.dumps(value) for key, value in metadata.items()}
    )
    return bytes(graph.SerializeToString())


def _numeric_and_categorical(model: Model) -> tuple[_Columns, _Columns]:
    columns = parts.columns_of(model).items()
    for name, feature in columns:
        if feature.column.kind in (Kind.TEXT, Kind.DATE):
            raise parts.refusal(
                f"ONNX has no way to read column {name!r} as {feature.column.kind}. "
                f"Export it as Python, or train with --ignore {name!r}"
            )
    return (
        {name: feature for name, feature in columns if feature.terms is None},
        {name: feature for name, feature in columns if feature.terms is not None},
    )


class _Builder:
    def __init__(self, model: Model) -> None:
        self.g, self._model = Graph(), model
        self._numeric, self._categorical = _numeric_and_categorical(model)
        self._places = {name: k for k, name in enumerate(self._numeric)}
        self._checks: list[str] = []  # columns of booleans, all true for a row that is accepted
        self._gaps: list[str] = []  # and all true for a row that is empty

    def features(self) -> tuple[str, str]:
        """X, and a bound on the error in each of its values."""
        g = self.g
        blocks = [self._read_numbers()] if self._numeric else []
        if blocks:  # the missing indicators, of which some may be wanted
            blocks.append(g("Where", self._gaps[0], 1.0, 0.0))
        if self._categorical:
            g.input("categories", object, len(self._categorical))
        order, end, k = [], 2 * len(self._places), 0
        for name, feature in parts.columns_of(self._model).items():
            if feature.terms is None:
                order.append(self._places[name])
                if feature.flags_gaps:
                    order.append(len(self._places) + self._places[name])
                continue
            blocks.append(self._read_category(g("Gather", "categories", [k], axis=1), feature))
            order += range(end, end + feature.width)
            end, k = end + feature.width, k + 1
        self._checks.append(g("Not", g.every(g("Concat", *self._gaps, axis=1))))
        x = g("Gather", g("Concat", *blocks, axis=1), order, axis=1)
        more = [self._evaluate(formula, blocks[0]) for formula in parts.formulas_of(self._model)]
        if not more:
            return x, g("Sub", x, x)
        zero = g("Sub", more[0][0], more[0][0])
        return (
            g("Concat", x, *(value for value, _ in more), axis=1),
            g("Concat", g("Sub", x, x), *(bound or zero for _, bound in more), axis=1),
        )

    def _read_numbers(self) -> str:
        g, features = self.g, self._numeric.values()
        given = g.input("numbers", float, len(features))
        gap = g("IsNaN", given)
        markers = [marker_values(feature.column.missing) for feature in features]
        for one_of_each in zip_longest(*markers, fillvalue=np.nan):
            gap = g("Or", gap, g("Equal", given, np.array(one_of_each)))
        self._gaps.append(gap)
        fills = np.array([feature.fill for feature in features], float)
        numbers = g("Where", gap, fills, given)  # NaN where the model has no fill value
        self._checks.append(g.every(g("LessOrEqual", g("Abs", numbers), LARGEST)))
        return numbers

    def _read_category(self, cells: str, feature: Feature) -> str:
        g, terms = self.g, feature.terms or []
        # A word such as "unknown" adds nothing, as a gap does, unless it is a category.
        words = sorted(MISSING_AMONG_NUMBERS)
        places = zip(words, feature.places(words), strict=True)
        gaps = feature.column.markers | {word for word, place in places if place == ABSENT}
        spellings = {case(gap) for gap in gaps for case in (str, str.upper, str.title)} | {"NaN"}
        codes = {term: place for place, term in enumerate(terms)}
        codes |= {text: ABSENT for text in sorted(spellings) if text.lower() in gaps}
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
        self._gaps.append(g("Equal", code, ABSENT))
        return g.floats(g("Equal", code, np.arange(len(terms))))

    def _evaluate(self, formula: Any, numbers: str) -> tuple[str, str | None]:
        """A value and its error bound, which is None where every library agrees."""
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

        values, bounds = zip(*(self._evaluate(part, numbers) for part in formula[1:]), strict=True)
        value = apply(*values)
        self._checks.append(self._finite(value))
        if operation in ROUNDED_ALIKE and not any(bounds):
            return value, None
        bound = g("Mul", g("Abs", value), ROUNDING)
        for k, shift in enumerate(bounds):
            if shift:
                moved = apply(*values[:k], g("Add", values[k], shift), *values[k + 1 :])
                bound = g("Add", bound, g("Abs", g("Sub", moved, value)))
        self._checks.append(self._finite(bound))
        return value, bound

    def _finite(self, value: str) -> str:
        return self.g("Less", self.g("Abs", value), np.inf)

    def layer(self, layer: parts.Layer, x: str, bounds: str) -> tuple[str, str]:
        g, (activation, weights, biases) = self.g, layer
        W = g.constant(weights.T)
        sums, abs_W = g("Add", g("MatMul", x, W), biases), g("Abs", W)
        sizes = g("Add", g("MatMul", g("Abs", x), abs_W), np.abs(biases))
        self._checks.append(g.every(self._finite(sizes)))
        size = g.across("Max", sizes)
        rounding = g("Mul", size, (weights.shape[1] + 1) * ROUNDING)
        if on_grid(biases) and on_grid(weights.flat):
            steps = g("Div", x, GRID)
            fits = g("And", g("Equal", steps, g("Round", steps)), g("Less", g("Abs", x), SMALL))
            rounding = g(
                "Where", g("And", g.every(fits), g("Less", size, EXACT_SUM)), 0.0, rounding
            )
        bound = g("Add", g.across("Max", g("MatMul", bounds, abs_W)), rounding)
        if activation == "step":
            self._checks.append(g.every(g("GreaterOrEqual", g("Abs", sums), bound)))
            x, bound = g.floats(g("GreaterOrEqual", sums, 0.0)), g("Sub", bound, bound)
        elif activation == "sigmoid":
            x = g("Div", g("Add", g("Tanh", g("Div", sums, 2.0)), 1.0), 2.0)
        else:
            x = g(activation.title(), sums)
        if activation not in ROUNDED_ALIKE:
            bound = g("Add", bound, ROUNDING)
        return x, g("Expand", bound, [1, len(biases)])

    def choose(self, scores: str, bounds: str) -> None:
        g, model = self.g, self._model
        width, threshold = unit_count(len(model.classes)), model.predictor.threshold
        outputs = g("Pad", scores, [0, 1, 0, 0], threshold) if width == 1 else scores
        bound = g.across("Max", bounds)
        behind = g("Sub", g.across("Max", outputs), outputs)
        close = g.across("Sum", g.floats(g("LessOrEqual", behind, g("Add", bound, bound))))
        clear = g("Or", g("Equal", bound, 0.0), g("Equal", close, 1.0))
        accepted = reduce(lambda a, b: g("And", a, b), self._checks, clear)
        best = g(
            "ArgMax", outputs, axis=1, select_last_index=int(parts.later_class_wins_a_tie(model))
        )
        index = g("Squeeze", g("Where", accepted, best, -1), [1])
        g.output("label", g("Gather", np.array([*model.classes, ""], object), index), object)
        g.output("index", index, np.int64)
        g.output("scores", g("Where", accepted, scores, np.nan), float, width)


class Graph:
    """Built a node at a time. A value is the name of an output. Other operands are constants."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def __call__(self, operation: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in operands]
        result = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [result], **attributes))
        return result

    def constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def floats(self, value: str) -> str:
        return self("Cast", value, to=_type(float))

    def across(self, reduction: str, value: str) -> str:
        """Reduce each row to a column of one."""
        return self(f"Reduce{reduction}", value, [1])

    def every(self, holds: str) -> str:
        return self("Greater", self.across("Min", self.floats(holds)), 0.0)

    def input(self, name: str, dtype: type, width: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", width]))
        return name

    def output(self, name: str, value: str, dtype: type, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _type(dtype), ["rows", *shape]))

    def model(self, description: str, metadata: dict[str, str]) -> ModelProto:
        graph = helper.make_graph(
            self._nodes, "classifier", self._inputs, self._outputs, self._constants
        )
        # The oldest format that holds these operators opens in the most runtimes.
        model = helper.make_model_gen_version(
            graph,
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
            producer_name="perceptron-lab",
            doc_string=description,
        )
        helper.set_model_props(model, metadata)
        return model


def _type(dtype: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
