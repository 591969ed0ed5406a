"""A whole run written out: its convention, its update table, and how it ended."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.numbers import spell
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.vectors import Number
from perceptron_lab.tracing.explanation import convention_line, positive_side
from perceptron_lab.tracing.problem import (
    SHOWN_DIGITS,
    Problem,
    Vector,
    class_cell,
    input_names,
    weight_names,
)
from perceptron_lab.tracing.record import Dual, TraceRecord, Weights, check_dual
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
    points: Sequence[Vector] = ()  # new rows to predict
    row_names: Sequence[object] = ()  # for CSV, in place of 1, 2, ...


def lines(
    run: TraceRecord, format: str, options: ReportOptions, standalone: bool = False
) -> Iterator[str]:
    if options.keep not in KEPT_NAMES:
        raise InputError(f"keep must be one of {', '.join(KEPT_NAMES)}, not {options.keep!r}.")
    if format == "json":
        return _json(run, options)
    if format != "csv":
        return write(document(run, options), format, standalone)
    if options.dual:
        check_dual(run.problem)
    table = update_table(
        run.steps, options.updates_only, options.dual, whole=True, row_names=options.row_names
    )
    # The convention heads an empty last column, where it is in no program's way.
    header = [*table.header, "".join(convention_line(run.problem, options.dual))]
    return write([TableBlock(header, lambda: ([*row, ""] for row in table.rows()))], format)


def document(run: TraceRecord, options: ReportOptions) -> list[Block]:
    blocks: list[Block] = [convention_line(run.problem, options.dual)]
    if options.dual:
        blocks += [
            Paragraph("The Gram matrix G, of each row times each row:"),
            gram_table(run.dual),
        ]
    blocks.append(update_table(run.steps, options.updates_only, options.dual, options.most))
    convention = run.problem.convention
    if convention.rule == "delta":
        sums = [
            [str(epoch), Math(convention.spell(total))]
            for epoch, total in enumerate(run.squared_errors[: options.most], 1)
        ]
        blocks += [
            Paragraph(
                f"Numbers are shown to {SHOWN_DIGITS} significant digits. Each epoch's total:"
            ),
            TableBlock(["epoch", "squared error"], lambda: sums),
        ]
    blocks += ending(run)
    blocks += [_weights(run, keep) for keep in dict.fromkeys(["last", options.keep])]
    if options.points:
        blocks += [
            Paragraph("New points, under the final weights:"),
            _new_points(run, options.points),
        ]
    return blocks


def _new_points(run: TraceRecord, points: Sequence[Vector]) -> TableBlock:
    problem, rows = run.problem, []
    for x, score, label in zip(points, run.scores(points), run.predict(points), strict=True):
        scores = [Math(problem.convention.spell(s)) for s in ([score] if problem.binary else score)]
        rows.append([*map(math, x), *scores, class_cell(problem, label)])
    return TableBlock([*input_names(problem), *_score_names(problem), "prediction"], lambda: rows)


def _score_names(problem: Problem) -> list[str]:
    return ["score"] if problem.binary else [f"score {label}" for label in problem.classes]


def reason(run: TraceRecord, row_names: Sequence[object] = ()) -> str:
    return " ".join("".join(paragraph) for paragraph in ending(run, row_names))


def ending(run: TraceRecord, row_names: Sequence[object] = ()) -> Iterator[Paragraph]:
    """Why the run ended, and which mistakes the rule could not correct."""
    mistakes = count(sum(run.mistakes), "mistake")
    if run.problem.convention.rule == "delta":
        yield _delta_ending(run)
    elif run.problem.mistake_seed is not None:
        steps = count(len(run.steps), "step")
        if run.outcome == Stop.CONVERGED:
            yield Paragraph(f"Converged after {steps}: no row is misclassified.")
        else:
            yield Paragraph(f"Stopped at the limit of {steps}, with a row still misclassified.")
    elif run.outcome == Stop.CONVERGED:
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
    yield from _uncorrected(run, row_names or range(1, len(run.problem.X) + 1))
    if run.diagnosis:
        yield Paragraph(run.diagnosis.sentence)


def _delta_ending(run: TraceRecord) -> Paragraph:
    """Right predictions do not end this rule, so what counts is how its error went."""
    sums, convention = run.squared_errors, run.problem.convention
    if run.outcome == Stop.CONVERGED:
        return Paragraph(f"Converged: in epoch {sums.index(0) + 1} every score equals its label.")
    if run.cycle:
        start, period = run.cycle
        opening = (
            f"The weights after epoch {start + period} are those "
            f"{f'after epoch {start}' if start else 'at the start'}, so more epochs only repeat."
        )
    else:
        opening = (
            f"Stopped at the limit of {count(len(sums), 'epoch')}: the delta rule goes on "
            "for as long as any score differs from its label."
        )
    pieces = [opening, " The squared error was ", Math(convention.spell(sums[0]))]
    if len(sums) > 1:
        pieces += [" in the first epoch and ", Math(convention.spell(sums[-1])), " in the last"]
    # Zero weights have an error of 1 a row, so growth well past that is not just settling.
    if sums[-1] > max(sums[0], 2 * len(run.problem.order)):
        pieces += [". It has grown, so try a smaller rate"]
    return Paragraph(*pieces, ".")


def _uncorrected(run: TraceRecord, row_names: Sequence[object]) -> Iterator[Paragraph]:
    problem, rule = run.problem, run.problem.convention.rule
    by_cause: dict[str, Counter[int]] = {}
    for row, times in Counter(map(run.steps.row_at, run.steps.mistaken)).items():
        x = problem.X[row]
        if rule == "delta":
            continue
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
        by_cause.setdefault(cause, Counter())[row] = times
    for cause, rows in by_cause.items():
        place = (
            f"{'rows' if len(rows) > 1 else 'row'} {listing([row_names[k] for k in sorted(rows)])}"
        )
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
        if problem.convention.rule == "delta":
            pieces += [". "]  # a boundary from rounded weights would not be the run's own
        else:
            pieces += [". The class is positive ", positive_side(problem, Boundary(w, b)), ". "]
    else:
        for label, weights, bias in zip(problem.classes, w, b, strict=True):
            pieces += [f"class {label} has ", *_weight_pieces(problem, weights, bias), "; "]
        pieces[-1] = ". "
    return Paragraph(*pieces, f"Rows wrong: {errors:,} of {len(problem.X):,}.")


def _weight_pieces(problem: Problem, w: Vector, b: Number) -> list[str]:
    show = problem.convention.spell
    pieces: list[str] = [Math(f"w = ({', '.join(map(show, w))})")]
    if problem.has_bias:
        pieces += [", ", Math(f"b = {show(b)}")]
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
    if run.problem.convention.rule == "delta":
        summary["squared_errors"] = run.squared_errors
    if points := options.points:
        summary["predictions"] = [
            {"x": x, "score": score, "predicted": label}
            for x, score, label in zip(points, run.scores(points), run.predict(points), strict=True)
        ]
    opening = _ENCODER.encode(summary)[:-1] + ', "steps": ['
    indices = _indices(run.steps, options.updates_only)
    steps = (
        _ENCODER.encode(record) + ("," if record["number"] <= indices[-1] else "")
        for record in _step_records(run.steps, indices)
    )
    return chain([opening], steps, ["]}"])


def _indices(steps: Steps, updates_only: bool) -> Sequence[int]:
    # A batch's weights change at its last row, which need not be a mistake.
    return sorted({*steps.mistaken, *steps.applied}) if updates_only else range(len(steps))


def _step_records(steps: Steps, indices: Iterable[int]) -> Iterator[dict[str, Any]]:
    problem = steps.problem

    def numbers(spelled: list[Math]) -> list[Any]:
        return spelled if problem.exact else list(map(float, spelled))

    for step in StepFormatter(steps, whole=True).steps(indices):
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
            "mistake": step.winner != problem.targets[step.row],
            "updated": step.updated,
            "w": w,
            "b": b,
            "change": step.change and numbers(step.change),
            **dict(zip(("error", "squared_error"), numbers(step.error), strict=False)),
        }


def _jsonable(value: Any) -> str:
    """An exact number goes as text, which no reader will round."""
    return spell(value) if isinstance(value, Fraction) else str(value)


_ENCODER = json.JSONEncoder(default=_jsonable)


def update_table(
    steps: Steps,
    updates_only: bool,
    dual: bool,
    most: int | None = None,
    whole: bool = False,
    row_names: Sequence[object] = (),
) -> TableBlock:
    problem = steps.problem
    names = {
        k: class_cell(problem, label) for k, label in [*enumerate(problem.classes), (None, None)]
    }
    formatter = StepFormatter(steps, whole)
    columns = _dual_columns if dual else _primal_columns if problem.binary else _argmax_columns
    header = [
        "step",
        "epoch",
        "row",
        *input_names(problem),
        "label",
        *_score_names(problem),
        "prediction",
    ]
    if problem.convention.rule == "delta":
        header += ["error", "squared error"]

    def rows() -> Iterator[list[str]]:
        endings = columns(steps)
        indices = islice(_indices(steps, updates_only), most)
        for step in formatter.steps(indices):
            yield [
                str(step.number),
                str(step.epoch),
                str(row_names[step.row] if row_names else step.row + 1),
                *step.x,
                names[problem.targets[step.row]],
                *step.scores,
                names[step.winner],
                *step.error,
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
        if step.change and (step.updated or problem.convention.batch):
            rival = steps.rival(step.number - 1)
            change = [vector(step.change), names[problem.targets[step.row]], names[rival]]
        return [*change, *map(vector, step.units)]

    return cells
