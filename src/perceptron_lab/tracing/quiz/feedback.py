"""Marks, in words and as plain values."""

from collections.abc import Iterator
from typing import Any

from perceptron_lab.tracing.explanation import explain
from perceptron_lab.tracing.quiz.marking import MarkedStep, Slip
from perceptron_lab.tracing.quiz.slips import CAUSES
from perceptron_lab.tracing.record import Trace
from perceptron_lab.tracing.statement import convention_line
from perceptron_lab.writing.document import Block, Grid, Paragraph, count


def summary(steps: list[MarkedStep]) -> dict[str, Any]:
    records = [step._asdict() | {"slip": step.slip and step.slip._asdict()} for step in steps]
    return {
        "credited": sum(step.verdict in ("right", "follow-through") for step in steps),
        "follow_through": sum(step.verdict == "follow-through" for step in steps),
        "out_of": len(steps),
        "first_wrong": next((record for record in records if record["slip"]), None),
        "steps": records,
    }


def document(key: Trace, steps: list[MarkedStep]) -> Iterator[Block]:
    marks = summary(steps)
    yield convention_line(key.problem)
    yield Paragraph(
        f"Credit for {marks['credited']} of {count(len(steps), 'step')}",
        f", {marks['follow_through']} of them right given an earlier slip"
        * bool(marks["follow_through"]),
        ".",
    )
    first = next((step for step in steps if step.verdict != "right"), None)
    if first is None:
        return
    if first.slip:
        yield Paragraph(f"The first wrong cell is in step {first.step}: {_describe(first.slip)}.")
    else:
        yield Paragraph(f"Step {first.step} is {first.verdict}.")
    if first.step <= len(key.steps):
        yield from explain(key.steps, first.step)
    rows = [[*map(str, step[:4]), _describe(step.slip) if step.slip else ""] for step in steps]
    yield Grid(["step", "epoch", "row", "verdict", "why"], lambda: rows, "rrrll")


def _describe(slip: Slip) -> str:
    found = f"{slip.column} on {slip.place} is {slip.given or 'blank'}, not {slip.expected}"
    return found if slip.cause == "blank" else f"{found}; likely {CAUSES[slip.cause]}"
