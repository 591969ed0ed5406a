"""The text of `standalone.py`, with a model in place of its empty constants."""

import inspect
import math
import re
from collections.abc import Sequence
from typing import Any

from perceptron_lab.data.columns.encoder import Feature
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.values import LARGEST
from perceptron_lab.data.readers import number_formats
from perceptron_lab.exporting import parts, standalone
from perceptron_lab.models.model import Model
from perceptron_lab.rules import dates, ngrams

# Compiling a literal takes far more memory than the numbers in it.
MAX_WEIGHTS = 1_000_000


def python_file(model: Model) -> bytes:
    layers, columns = parts.layers_of(model), parts.columns_of(model)
    if (size := sum(layer.weights.size for layer in layers)) > MAX_WEIGHTS:
        raise parts.refusal(
            f"it has {size:,} weights, and a Python file takes {MAX_WEIGHTS:,}. Use ONNX"
        )
    idf = [f.tfidf.idf.tolist() if f.tfidf else None for f in columns.values()]
    constants = {
        "CLASSES": model.classes,
        "IDF": idf if any(idf) else [],
        "COLUMNS": [(name, feature.fill, _terms(feature)) for name, feature in columns.items()],
        "FORMULAS": parts.formulas_of(model),
        "LAYERS": [(activation, W.tolist(), b.tolist()) for activation, W, b in layers],
        "THRESHOLD": model.predictor.threshold,
        "LATER_WINS": parts.later_class_wins_a_tie(model),
        "READING": {name: how for name, f in columns.items() if (how := _reading(f))},
        "MISSING": sorted(number_formats.MISSING),
        "MISSING_AMONG_NUMBERS": sorted(number_formats.MISSING_AMONG_NUMBERS),
        "PADDING": number_formats.PADDING,
        "PLAIN_NUMBER": number_formats.PLAIN_NUMBER,
        "LARGEST": LARGEST,
    }
    # One pass, so that nothing in a name or label is ever taken for part of the template.
    return re.sub(
        rf"(?m)^({'|'.join(constants)}): .*$",
        lambda line: f"{line[1]} = {_literal(constants[line[1]])}",
        _template({feature.column.kind for feature in columns.values()}),
    ).encode()


def _template(kinds: set[Kind]) -> str:
    """`standalone.py`, with the text of the modules that it imports from us, if they are needed."""
    sources = [re.sub(r"(?m)^from perceptron_lab.*\n", "", inspect.getsource(standalone))]
    for kind, module in (Kind.TEXT, ngrams), (Kind.DATE, dates):
        if kind in kinds:
            sources.append(inspect.getsource(module))
    return "\n\n".join(sources)


def _terms(feature: Feature) -> Sequence[str] | list[int] | None:
    return feature.tfidf.buckets.tolist() if feature.tfidf else feature.terms


def _reading(feature: Feature) -> dict[str, object]:
    """Where the column is not read in the usual way."""
    column = feature.column
    reading = {
        "flags_gaps": feature.flags_gaps,
        "date": (column.day_first, column.years) if column.kind is Kind.DATE else None,
        "missing": sorted(column.missing),
        "missing_values": sorted(
            filter(math.isfinite, number_formats.marker_values(column.missing))
        ),
        "not_missing": sorted(column.not_missing),
        "codes": column.codes,
        "point_may_group": column.decimal != ".",
        "needs_unit": column.unit in number_formats.MULTIPLIERS,
    }
    return {key: value for key, value in reading.items() if value}


def _literal(value: Any, margin: str = "") -> str:
    """`repr`, with a long list broken over lines between its items."""
    if len(text := repr(value)) + len(margin) < 76 or not isinstance(value, list | tuple):
        return text
    inner, lines = margin + "    ", [""]
    nested = any(isinstance(item, list | tuple) for item in value)
    for item in value:
        piece = f"{_literal(item, inner)},"
        if lines[-1] and (nested or len(inner + lines[-1] + piece) >= 100):
            lines.append("")
        lines[-1] += f" {piece}" if lines[-1] else piece
    return "\n".join([text[0], *(inner + line for line in lines), margin + text[-1]])
