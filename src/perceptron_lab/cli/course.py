"""From the options of a convention to a traced run."""

import re
from typing import Any

from perceptron_lab.cli.loading import left_out_note, load_exact
from perceptron_lab.cli.options import Columns, Course, Reading
from perceptron_lab.cli.output import note
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact
from perceptron_lab.tracing.problem import check_size
from perceptron_lab.tracing.record import Trace
from perceptron_lab.tracing.running import trace


def trace_settings(course: Course, n_rows: int) -> dict[str, Any]:
    """The keywords for `lab.trace` that the user chose."""
    names = ("convention", "rule", "tie", "rate", "epochs", "spread")
    settings = {name: value for name in names if (value := getattr(course, name)) is not None}
    if course.convention and (course.rule or course.tie):
        raise InputError("Give --convention, or --rule and --tie, but not both.")
    if course.b0 and (course.threshold or not course.bias):
        raise InputError("--b0 starts a learned bias; --threshold fixes one. Give one of them.")
    for name in ("w0", "b0"):
        if text := getattr(course, name):
            values = _items(text)
            settings[name] = values[0] if len(values) == 1 else values
    settings["learn_bias"] = course.bias and course.threshold is None
    if course.threshold is not None:
        settings["b0"] = -exact(course.threshold, "--threshold")
    elif course.w0 == "random" and course.bias:
        settings.setdefault("b0", "random")
    if course.order == "shuffle":
        settings["order"] = course.order
    elif course.order is not None:
        rows = _items(course.order)
        if not all(re.fullmatch("[0-9]{1,9}", row) and 1 <= int(row) <= n_rows for row in rows):
            raise InputError(f"--order takes shuffle, or rows from 1 to {n_rows}, as 2,1.")
        settings["order"] = [int(row) - 1 for row in rows]
    return settings


def trace_data(data: str, course: Course, reading: Reading, columns: Columns, **more: Any) -> Trace:
    rows = load_exact(data, reading, columns)
    if rows.left_out:
        note(left_out_note(rows))
    size, width = rows.floats.shape
    check_size(size, course.epochs or 25, width + 1)
    X = [[0] * width for _ in range(size)]
    for i, row in enumerate(X):
        for j, value in rows.written(i):
            row[j] = value
    settings = trace_settings(course, size) | more
    return trace(
        X, rows.labels, names=rows.names, seed=course.seed, positive=columns.positive, **settings
    )


def _items(text: str) -> list[str]:

    text = re.sub(r"[()\[\]]", "", text).strip()
    return re.split(r"\s*[,;]\s*|\s+", text)
