"""A whole run written out: its convention, its update table, and how it ended."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import spell
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.vectors import Number
from perceptron_lab.tracing.explanation import convention_line, positive_side
from perceptron_lab.tracing.problem import Problem, Vector, class_cell, input_names, weight_names
from perceptron_lab.tracing.record import Dual, TraceRecord, Weights
from perceptron_lab.tracing.steps import FormattedStep, StepFormatter, Steps, split
from perceptron_lab.writing.document import Block, Math, Paragraph, TableBlock, count, listing, math
from perceptron_lab.writing.formats import write

KEPT_NAMES = {"last": "Final", "average": "Averaged", "pocket": "Pocket"}

RowEnding = Callable[[FormattedStep], Iterable[str]]  # gives the cells after the prediction
_ZERO = Math("0")


class ReportOptions(NamedTuple):
    updates_only: bool = False
    dual: bool = False
    keep: str = "last"
    most: int | None = None


def lines(
    run: TraceRecord, format: str, options: ReportOptions, standalone: bool = False
) -> Iterator[str]:
    if options.keep not in KEPT_NAMES:
        raise InputError(f"keep must be one of {', '.join(KEPT_NAMES)}, not {options.keep!r}.")
    if format == "json":
        return _json(run, options)
    blocks = document(run, options)
    if format == "csv":
        # The convention heads an empty last column, where it is in no program's way.
        table = update_table(run.steps, options.updates_only, options.dual)
        header = [*table.header, "".join(convention_line(run.problem, options.dual))]
        blocks = [TableBlock(header, lambda: ([*row, ""] for row in table.rows()))]
    return write(blocks, format, standalone)


def document(run: TraceRecord, options: ReportOptions) -> list[Block]:
    blocks: list[Block] = [convention_line(run.problem, options.dual)]
    if options.dual:
        blocks += [
            Paragraph("The Gram matrix G, of each row times each row:"),
            gram_table(run.dual),
        ]
    blocks += [
        update_table(run.steps, options.updates_only, options.dual, options.most),
        *ending(run),
    ]
    return blocks + [_weights(run, keep) for keep in dict.fromkeys(["last", options.keep])]


def reason(run: TraceRecord) -> str:
    return " ".join("".join(paragraph) for paragraph in ending(run))


def ending(run: TraceRecord) -> Iterator[Paragraph]:
    """Why the run ended, and which mistakes the rule could not correct."""
    mistakes = count(sum(run.mistakes), "mistake")
    if run.outcome == Stop.CONVERGED:
        unseen = len(run.problem.X) - len(set(run.problem.order))
        yield Paragraph(
            f"Converged after {mistakes}: epoch {run.mistakes.index(0) + 1} had none.",
            f" The order leaves out {count(unseen, 'row')}." if unseen else "",
        )
    elif run.cycle:
        start, period = run.cycle
        yield Paragraph(
            f"Cycle: the weights after epoch {start + period} are those ",
            f"after epoch {start}" if start else "at the start",
            f", so the same mistakes repeat for ever, with a period of {count(period, 'epoch')}.",
        )
    else:
        yield Paragraph(
            f"Stopped at the limit of {count(len(run.mistakes), 'epoch')}, "
            f"with {count(run.mistakes[-1], 'mistake')} in the last."
        )
    yield from _uncorrected(run)
    if run.diagnosis:
        yield Paragraph(run.diagnosis.sentence)


def _uncorrected(run: TraceRecord) -> Iterator[Paragraph]:
    problem, rule = run.problem, run.problem.convention.rule
    by_cause: dict[str, Counter[int]] = {}
    for row, times in Counter(map(run.steps.row_at, run.steps.mistaken)).items():
        x = problem.X[row]
        if rule == "unsigned" and problem.sign(row) < 0:
            cause = "changed nothing: the label is 0, so rate·y·x is 0. With labels ±1 it is not"
        elif not any(x) and not problem.convention.learn_bias:
            cause = "could not be corrected: the inputs are all 0, and no bias is learned"
        elif rule == "no-input" and min(x) < 0:
            cause = "moved a weight the wrong way: its input is negative, and the rule has no x"
        elif rule == "no-input" and len(set(x)) > 1 and run.outcome != Stop.CONVERGED:
            cause = "moved every weight alike, whatever its input, since the rule has no x"
        else:
            continue
        by_cause.setdefault(cause, Counter())[row + 1] = times
    for cause, rows in by_cause.items():
        place = f"{'rows' if len(rows) > 1 else 'row'} {listing(sorted(rows))}"
        yield Paragraph(f"{count(rows.total(), 'mistake')} on {place} {cause}.")


def _kept(run: TraceRecord, keep: str) -> Weights:
    if keep == "last":
        return Weights(run.w, run.b, run.errors)
    return run.pocket if keep == "pocket" else run.averaged


def _weights(run: TraceRecord, keep: str) -> Paragraph:
    problem, (w, b, errors) = run.problem, _kept(run, keep)
    pieces = [f"{KEPT_NAMES[keep]} weights: "]
    if problem.binary:
        pieces += _weight_pieces(problem, w, b)
        pieces += [". The class is positive ", positive_side(problem, Boundary(w, b)), ". "]
    else:
        for label, weights, bias in zip(problem.classes, w, b, strict=True):
            pieces += [f"class {label} has ", *_weight_pieces(problem, weights, bias), "; "]
        pieces[-1] = ". "
    return Paragraph(*pieces, f"Rows wrong: {errors:,} of {len(problem.X):,}.")


def _weight_pieces(problem: Problem, w: Vector, b: Number) -> list[str]:
    pieces: list[str] = [Math(f"w = {math(w)}")]
    if problem.has_bias:
        pieces += [", ", Math(f"b = {math(b)}")]
    return pieces


def _json(run: TraceRecord, options: ReportOptions) -> Iterator[str]:
    """One object, with a step to a line so that a long run is never held whole."""
    summary = {
        "convention": "".join(convention_line(run.problem, options.dual)),
        "columns": run.problem.names,
        "classes": run.problem.classes,
        "outcome": run.outcome,
        "reason": reason(run),
        "separable": run.diagnosis and run.diagnosis.separable,
        "cycle": run.cycle and run.cycle._asdict(),
        "mistakes": run.mistakes,
        **_kept(run, "last")._asdict(),
    }
    if options.keep != "last":
        summary[options.keep] = _kept(run, options.keep)._asdict()
    if options.dual:
        summary |= run.dual._asdict()
    opening = _ENCODER.encode(summary)[:-1] + ', "steps": ['
    indices = run.steps.mistaken if options.updates_only else range(len(run.steps))
    steps = (
        _ENCODER.encode(record) + ("," if record["number"] <= indices[-1] else "")
        for record in _step_records(run.steps, indices)
    )
    return chain([opening], steps, ["]}"])


def _step_records(steps: Steps, indices: Iterable[int]) -> Iterator[dict[str, Any]]:
    problem = steps.problem

    def numbers(spelled: list[Math]) -> list[Any]:
        return spelled if problem.exact else list(map(float, spelled))

    for step in StepFormatter(steps).steps(indices):
        w, b = split(tuple(map(tuple, map(numbers, step.units))))
        scores = numbers(step.scores)
        yield {
            "number": step.number,
            "epoch": step.epoch,
            "row": step.row + 1,
            "x": numbers(step.x),
            "label": problem.classes[problem.targets[step.row]],
            "score": scores[0] if problem.binary else scores,
            "predicted": None if step.winner is None else problem.classes[step.winner],
            "mistake": bool(step.change),
            "updated": step.updated,
            "w": w,
            "b": b,
            "change": step.change and numbers(step.change),
        }


def _jsonable(value: Any) -> str:
    """An exact number goes as text, which no reader will round."""
    return spell(value) if isinstance(value, Fraction) else str(value)


_ENCODER = json.JSONEncoder(default=_jsonable)


def update_table(
    steps: Steps, updates_only: bool, dual: bool, most: int | None = None
) -> TableBlock:
    problem = steps.problem
    names = {
        k: class_cell(problem, label) for k, label in [*enumerate(problem.classes), (None, None)]
    }
    formatter = StepFormatter(steps)
    columns = _dual_columns if dual else _primal_columns if problem.binary else _argmax_columns
    scores = ["score"] if problem.binary else [f"score {label}" for label in problem.classes]
    header = ["step", "epoch", "row", *input_names(problem), "label", *scores, "prediction"]

    def rows() -> Iterator[list[str]]:
        endings = columns(steps)
        indices = islice(steps.mistaken if updates_only else range(len(steps)), most)
        for step in formatter.steps(indices):
            yield [
                str(step.number),
                str(step.epoch),
                str(step.row + 1),
                *step.x,
                names[problem.targets[step.row]],
                *step.scores,
                names[step.winner],
                *endings(step),
            ]

    return TableBlock([*header, *_ending_header(problem, dual)], rows)


def gram_table(dual: Dual) -> TableBlock:
    rows = [[str(i + 1), *map(math, products)] for i, products in enumerate(dual.gram)]
    return TableBlock(["row", *(row[0] for row in rows)], lambda: rows)


def _ending_header(problem: Problem, dual: bool) -> list[str]:
    if dual:
        alphas: list[str] = [Math(f"α{i + 1}") for i in range(len(problem.X))]
        return [*alphas, Math("b")] if problem.convention.learn_bias else alphas
    if problem.binary:
        return [*(Math(f"Δ{name}") for name in weight_names(problem)), *weight_names(problem)]
    kept = "(w, b)" if problem.convention.learn_bias else "w"
    return ["change", "added to", "taken from", *(f"{kept} {label}" for label in problem.classes)]


def _primal_columns(steps: Steps) -> RowEnding:
    size = len(weight_names(steps.problem))
    no_change = [_ZERO] * size
    return lambda step: (step.change or no_change)[:size] + step.units[0][:size]


def _dual_columns(steps: Steps) -> RowEnding:
    convention, n_rows = steps.problem.convention, len(steps.problem.X)
    counts, alphas = [0] * n_rows, [_ZERO] * n_rows

    def cells(step: FormattedStep) -> Iterable[str]:
        if step.change:
            counts[step.row] += 1
            alphas[step.row] = math(counts[step.row] * convention.rate_for(1))
        return [*alphas, step.units[0][-1]] if convention.learn_bias else alphas

    return cells


def _argmax_columns(steps: Steps) -> RowEnding:
    problem, size = steps.problem, len(weight_names(steps.problem))
    names = [class_cell(problem, label) for label in problem.classes]

    def vector(numbers: list[Math]) -> Math:
        return Math(f"({', '.join(numbers[:size])})")

    def cells(step: FormattedStep) -> Iterable[str]:
        change = ["", "", ""]
        if step.change and step.updated:
            rival = steps.rival(step.number - 1)
            change = [vector(step.change), names[problem.targets[step.row]], names[rival]]
        return [*change, *map(vector, step.units)]

    return cells
