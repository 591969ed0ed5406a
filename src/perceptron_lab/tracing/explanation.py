"""One step, with its numbers put into the formulas."""

from collections.abc import Iterator
from typing import Any

from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import bracketed, spell
from perceptron_lab.tracing.convention import RULES
from perceptron_lab.tracing.dual import Dual, alpha_after
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.steps import Step, Steps
from perceptron_lab.tracing.table import class_cell
from perceptron_lab.writing.document import Block, Lines, Math, Paragraph, math


def explain(steps: Steps, number: int, dual: Dual | None = None) -> list[Block]:
    if not 1 <= number <= len(steps):
        raise InputError(f"There is no step {number}: this run has steps 1 to {len(steps):,}.")
    problem, step = steps.problem, steps[number - 1]
    title = Paragraph(
        f"Step {step.number} (epoch {step.epoch}, row {step.row + 1}): ",
        Math(f"x = {math(step.x)}"),
        ", label ",
        class_cell(problem, step.label),
        ".",
    )
    if dual:
        lines = _dual(problem, step, dual, alpha_after(steps, number - 1))
    else:
        lines = _binary(problem, step) if problem.binary else _argmax(steps, step)
    return [title, Lines(list(lines))]


def _binary(problem: Problem, step: Step) -> Iterator[Paragraph]:
    yield _line("score = w·x" + " + b" * problem.has_bias, _products(problem, step), step.score)
    yield _verdict(problem, step)
    if step.mistake:
        convention = problem.convention
        formula, numbers = f"rate·{RULES[convention.rule]}", _step_size(problem, step)
        x = math((1,) * len(step.x) if convention.rule == "no-input" else step.x)
        yield _line(f"w ← w + {formula}", f"{math(step.w_before)} + {numbers}·{x}", step.w)
        yield from _bias_update(problem, step)
        yield _movement(problem, step)


def _dual(problem: Problem, step: Step, dual: Dual, alpha: Any) -> Iterator[Paragraph]:
    terms = [
        f"{_factor(size)}·({problem.sign(j):+})·{_factor(dual.gram[j][step.row])}"
        for j, size in enumerate(alpha)
        if size
    ]
    terms += [_factor(step.b_before)] * problem.has_bias
    formula = "score = Σ α·(±1)·G" + " + b" * problem.has_bias
    yield _line(formula, " + ".join(terms) or "0", step.score)
    yield _verdict(problem, step)
    if step.mistake:
        size, before = problem.convention.rate_for(1), alpha[step.row]
        yield Paragraph(
            Math(f"α{step.row + 1} ← {spell(before)} + {spell(size)} = {spell(before + size)}")
        )
        yield from _bias_update(problem, step)


def _argmax(steps: Steps, step: Step) -> Iterator[Paragraph]:
    problem = steps.problem
    for k, label in enumerate(problem.classes):
        unit = step._replace(w_before=step.w_before[k], b_before=step.b_before[k])
        yield Paragraph(
            f"Class {label}: ", *_line("score", _products(problem, unit), step.score[k])
        )
    yield _verdict(problem, step)
    if step.updated:
        rate = _factor(problem.convention.rate)
        for sign, k in [("+", problem.targets[step.row]), ("−", steps.rival(step.number - 1))]:
            label = problem.classes[k]
            numbers = f"{math(step.w_before[k])} {sign} {rate}·{math(step.x)}"
            yield Paragraph(f"Class {label}: ", *_line(f"w ← w {sign} rate·x", numbers, step.w[k]))
            if problem.convention.learn_bias:
                numbers = f"{spell(step.b_before[k])} {sign} {rate}"
                yield Paragraph(
                    f"Class {label}: ", *_line(f"b ← b {sign} rate", numbers, step.b[k])
                )


def _verdict(problem: Problem, step: Step) -> Paragraph:
    if step.predicted is None:
        return Paragraph("That is a tie, which counts as a mistake.")
    if not problem.binary:
        why = "The highest score wins"
    elif step.score == 0:
        why = f"A score of 0 counts as {problem.convention.tie}"
    else:
        why = f"The score is {'above' if step.score > 0 else 'below'} 0"
    outcome = "a mistake" if step.mistake else "right, and nothing changes"
    return Paragraph(
        f"{why}, so the prediction is ", class_cell(problem, step.predicted), f": {outcome}."
    )


def _step_size(problem: Problem, step: Step) -> str:
    """rate·y or rate·(y − ŷ), in numbers."""
    convention, sign = problem.convention, problem.sign(step.row)
    y, wrong = convention.code(sign), bracketed(convention.code(-sign))
    signed = RULES[convention.rule].startswith("y")
    return f"{_factor(convention.rate)}·{bracketed(y) if signed else f'({y} − {wrong})'}"


def _bias_update(problem: Problem, step: Step) -> Iterator[Paragraph]:
    if problem.convention.learn_bias:
        formula = RULES[problem.convention.rule].removesuffix("·x")
        numbers = f"{spell(step.b_before)} + {_step_size(problem, step)}"
        yield _line(f"b ← b + rate·{formula}", numbers, step.b)


def _movement(problem: Problem, step: Step) -> Paragraph:
    if not step.updated:
        return Paragraph("The change is zero, so this mistake is not corrected.")
    before, after = Boundary(step.w_before, step.b_before), Boundary(step.w, step.b)
    angle = before.angle_to(after)
    if angle:
        moved = f"The boundary turns by {angle:.3g}°. "
    else:
        moved = "The boundary shifts without turning. " * (angle == 0 and before != after)
    return Paragraph(moved, "Now the class is positive ", positive_side(problem, after), ".")


def positive_side(problem: Problem, boundary: Boundary) -> str:
    region = boundary.inequality(problem.names, problem.convention.tie)
    return f"where {region}" if boundary.exists else region


def _products(problem: Problem, step: Step) -> str:
    terms = [f"{_factor(w)}·{_factor(x)}" for w, x in zip(step.w_before, step.x, strict=True)]
    return " + ".join(terms + [_factor(step.b_before)] * problem.has_bias)


def _line(formula: str, numbers: str, result: Any) -> Paragraph:
    return Paragraph(Math(f"{formula} = {numbers} = {math(result)}"))


def _factor(number: Any) -> str:
    return bracketed(spell(number))
