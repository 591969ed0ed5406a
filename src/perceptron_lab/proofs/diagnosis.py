"""Whether a line exists for a run's data, proved on the exact values quickly or not at all."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.proofs import report
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.evidence import Question, Verdict, gap
from perceptron_lab.proofs.points import Floats, Points, as_points
from perceptron_lab.proofs.proof import answer, questions_about

if TYPE_CHECKING:
    from perceptron_lab.data.columns.schema import Schema
    from perceptron_lab.data.formulas import Formula
    from perceptron_lab.data.table import Table

MAX_VALUES = 1_000_000
MAX_FRACTIONS = 100_000  # which are slow to make
MAX_CLASSES = 100
SECONDS = 1.0


class Diagnosis(NamedTuple):
    separable: bool  # as `prove` would answer
    sentence: str  # empty where a converged run leaves nothing to add


def diagnose(
    questions: Callable[[bool], list[Question]],
    argmax: bool,
    advice: Callable[[list[Verdict]], str],
) -> Diagnosis | None:
    """Why a run did not converge, or None if that is not proved at once.

    `questions(pairs)` poses them for each class or each pair. `advice` ends the sentence if a line
    exists.
    """
    deadline = Deadline(SECONDS)
    each = questions(False)
    verdicts = _until_not_separable(each, deadline)
    if verdicts[-1].separable:
        return Diagnosis(True, f"Proved: {report.claim(verdicts)}{advice(verdicts)}")
    if argmax and len(each) > 1:  # argmax needs less than that, but at least each pair apart
        verdicts = _until_not_separable(questions(True), deadline)
    if verdicts[-1].separable is False:
        return Diagnosis(False, f"Proved: {report.claim(verdicts)}, so more epochs cannot help.")
    return None


def diagnose_fit(
    table: "Table",
    schema: "Schema",
    formulas: "Sequence[Formula]",
    coef: Floats,
    *,
    n_values: int,
    converged: bool,
    argmax: bool,
    fit_intercept: bool,
) -> Diagnosis | None:
    """For a perceptron trained on a whole table, whose matrix X stored `n_values` numbers."""
    from perceptron_lab.data.columns.exact import exact_data
    from perceptron_lab.data.expansion import with_formulas

    too_large = n_values > (MAX_FRACTIONS if formulas else MAX_VALUES)
    if too_large or len(schema.classes.names) > MAX_CLASSES:
        return None
    try:
        rows = with_formulas(exact_data(table, schema), formulas, table.source)
    except InputError:  # as when every row has a gap: `prove` has no answer either
        return None
    if len(set(rows.labels)) < 2:
        return None
    if converged:
        return _confirmed(list(questions_about(rows)), coef)

    def advice(verdicts: list[Verdict]) -> str:
        if rows.left_out:
            return "."
        if not fit_intercept:
            return ", though it may need a bias."
        if not _hold_in_floats(verdicts):
            return ", but by digits that training in float64 rounds away."
        return ", so more epochs are needed. Try --stop converged with more --epochs."

    return diagnose(lambda pairs: list(questions_about(rows, pairs)), argmax, advice)


def _until_not_separable(questions: list[Question], deadline: Deadline) -> list[Verdict]:
    verdicts: list[Verdict] = []
    for question in questions:
        verdicts.append(answer(question, max(deadline.remaining, 0)))
        if not verdicts[-1].separable:
            break
    return verdicts


def _confirmed(questions: list[Question], coef: Floats) -> Diagnosis | None:
    """Convergence in floats proves nothing, but its weights mostly pass the exact check."""
    deadline = Deadline(SECONDS)
    if coef.shape == (len(questions), questions[0].points.width) and np.isfinite(coef).all():
        # Whole numbers of 52 bits. Which of two classes is positive may differ, so try both signs.
        largest = np.abs(coef).max(axis=1, keepdims=True).clip(1e-300)
        whole = np.rint(coef / largest * 2.0**52).astype(np.int64)
        questions = [
            question
            for question, w in zip(questions, whole, strict=True)
            if not any(_separates(question.points, question, v.tolist(), deadline) for v in (w, -w))
        ]
    verdicts = _until_not_separable(questions, deadline)
    if not verdicts or verdicts[-1].separable:
        return Diagnosis(True, "")
    if verdicts[-1].separable is False and len(coef) == 1:
        return Diagnosis(False, f"Proved: {report.claim(verdicts)}; rounding let it converge.")
    return None


def _hold_in_floats(verdicts: list[Verdict]) -> bool:
    rounded, deadline = as_points(verdicts[0].question.points.floats), Deadline(None)
    return all(_separates(rounded, v.question, v.w or (), deadline) for v in verdicts)


def _separates(points: Points, question: Question, w: Sequence[int], deadline: Deadline) -> bool:
    try:
        return gap(points, question.positive, w, deadline).separates
    except OutOfReach:
        return False
