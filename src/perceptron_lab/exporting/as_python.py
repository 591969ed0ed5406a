"""The text of `standalone.py`, with a model in place of its empty constants."""

import inspect
import re
from typing import Any

from perceptron_lab.data.columns.values import LARGEST
from perceptron_lab.data.readers.number_formats import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    PADDING,
    PLAIN_NUMBER,
)
from perceptron_lab.exporting import standalone
from perceptron_lab.exporting.plan import Plan, refusal

# Compiling a literal takes far more memory than the numbers in it.
MAX_WEIGHTS = 1_000_000


def python_file(plan: Plan) -> bytes:
    if (size := sum(layer.weights.size for layer in plan.layers)) > MAX_WEIGHTS:
        raise refusal(f"it has {size:,} weights, and a Python file takes {MAX_WEIGHTS:,}. Use ONNX")
    constants = {
        "CLASSES": list(plan.classes),
        "COLUMNS": list(map(tuple, plan.columns)),
        "FORMULAS": plan.formulas,
        "LAYERS": [(activation, W.tolist(), b.tolist()) for activation, W, b in plan.layers],
        "THRESHOLD": plan.threshold,
        "LATER_WINS": plan.later_wins,
        "MISSING": sorted(MISSING),
        "MISSING_AMONG_NUMBERS": sorted(MISSING_AMONG_NUMBERS),
        "OWN_MISSING": plan.own_missing,
        "DECIMAL_COMMA": plan.decimal_comma,
        "PADDING": PADDING,
        "PLAIN_NUMBER": PLAIN_NUMBER,
        "LARGEST": LARGEST,
    }
    # One pass, so that nothing in a name or label is ever taken for part of the template.
    return re.sub(
        rf"(?m)^({'|'.join(constants)}): .*$",
        lambda line: f"{line[1]} = {_literal(constants[line[1]])}",
        inspect.getsource(standalone),
    ).encode()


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
