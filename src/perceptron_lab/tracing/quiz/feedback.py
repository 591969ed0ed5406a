"""Marks, in words and as plain values."""

from collections.abc import Iterator
from typing import Any

from perceptron_lab.tracing.explanation import convention_line, explain
from perceptron_lab.tracing.quiz.marking import Marks
from perceptron_lab.tracing.quiz.step import describe
from perceptron_lab.tracing.running import Trace
from perceptron_lab.writing.document import Block, Paragraph, TableBlock, count, listing


def summary(marks: Marks) -> dict[str, Any]:
    steps = marks.steps
    records = [step._asdict() | {"slip": step.slip and step.slip._asdict()} for step in steps]
    return {
        "credited": marks.credited,
        "follow_through": sum(step.verdict == "follow-through" for step in steps),
        "out_of": marks.out_of,
        "first_wrong": next((record for record in records if record["slip"]), None),
        "columns": marks.columns,
        "ignored_columns": marks.ignored,
        "lines": marks.lines,
        "skipped_lines": marks.skipped,
        "steps": records,
    }


def document(key: Trace, marks: Marks) -> Iterator[Block]:
    steps, followed = marks.steps, summary(marks)["follow_through"]
    yield convention_line(key.problem)
    right = sum(step.verdict == "right" for step in steps) + followed
    yield Paragraph(
        f"Marks: {marks.credited} of {marks.out_of}.",
        f" Credit for {right} of {count(len(steps), 'step')}",
        f", {followed} of them right given an earlier slip" if followed else "",
        ".",
    )
    yield _reading(marks)
    first = next((step for step in steps if step.verdict != "right"), None)
    if first is None:
        return
    if first.slip:
        found = f"The first {first.verdict} cell is in step {first.step}"
        yield Paragraph(f"{found}: {describe(first.slip)}.")
    else:
        yield Paragraph(f"Step {first.step} is {first.verdict}.")
    if first.step <= len(key.steps) and key.steps.row_at(first.step - 1) + 1 == first.row:
        yield from explain(key.steps, first.step)
    rows = [[*map(str, step[:4]), describe(step.slip) if step.slip else ""] for step in steps]
    yield TableBlock(["step", "epoch", "row", "verdict", "why"], lambda: rows, "rrrll")


def _reading(marks: Marks) -> Paragraph:
    read = [
        name if role in (name, f"input {name}") else f"{name} as {role}"
        for name, role in marks.columns.items()
    ]
    return Paragraph(
        f"Columns read: {listing(read, len(read))}.",
        f" Columns ignored: {listing(marks.ignored, 50)}." if marks.ignored else "",
        f" The lines were read as {marks.lines}.",
        f" Not marked: {listing(marks.skipped)}." if marks.skipped else "",
    )
