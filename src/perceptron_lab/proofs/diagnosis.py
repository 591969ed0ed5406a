"""Whether a run's model can get every row right, proved exactly, and quickly or not at all."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.proofs import report
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.evidence import Question, gap
from perceptron_lab.proofs.joint import JointQuestion, JointVerdict, extended, wrong_pairs
from perceptron_lab.proofs.points import Indices, as_points
from perceptron_lab.proofs.proof import (
    answer,
    answer_for_argmax,
    answer_jointly,
    jointly,
    questions_about,
)
from perceptron_lab.proofs.report import AnyVerdict
from perceptron_lab.rules.update import TIES

if TYPE_CHECKING:
    from perceptron_lab.data.columns.schema import Schema
    from perceptron_lab.data.formulas import Formula
    from perceptron_lab.data.table import Table
    from perceptron_lab.learners.settings import Settings
    from perceptron_lab.models.linear import LinearModel

MAX_VALUES = 1_000_000
MAX_FRACTIONS = 100_000  # which are slow to make
MAX_CLASSES = 100
SECONDS = 1.0


class Diagnosis(NamedTuple):
    separable: bool  # as `prove` would answer, with --joint for argmax and any --no-bias
    sentence: str  # empty where a converged run leaves nothing to add


def diagnose(
    questions: list[Question],
    advice: Callable[[list[AnyVerdict]], str],
    *,
    argmax: bool,
    tie: str,
    classes: Sequence[Any],
) -> Diagnosis | None:
    """Why a run did not converge, or None if that is not proved at once.

    `questions` are for each class against the rest, and `classes` are in the run's order, by which
    it breaks ties. `advice` ends the sentence if the model can get every row right.
    """
    deadline = Deadline(SECONDS)
    verdicts = _until_not_separable(questions, argmax, deadline)
    last = verdicts[-1]
    if last.separable is None:
        return None
    if last.separable:
        ending = advice(verdicts)
    elif _despite_ties(last, TIES[tie], classes, deadline):
        ending = ", so more epochs cannot help."
    else:
        ending = ", unless rows may score a tie, as this run allows."
    return Diagnosis(last.separable, f"Proved: {report.claim(verdicts)}{ending}")


def diagnose_fit(
    table: "Table",
    schema: "Schema",
    formulas: "Sequence[Formula]",
    model: "LinearModel",
    settings: "Settings",
    *,
    n_values: int,
    converged: bool,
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
    classes, argmax = schema.classes.names, settings.argmax
    positive = classes[1] if len(classes) == 2 else None
    questions = list(questions_about(rows, False, positive, settings.fit_intercept))
    # Convergence in floats proves nothing, but its weights mostly pass the exact check.
    if converged and _model_is_right(questions, model, classes, argmax):
        return Diagnosis(True, "")
    if converged:
        verdicts = _until_not_separable(questions, argmax, Deadline(SECONDS))
        if (separable := verdicts[-1].separable) is None:
            return None
        cause = (
            "a tie or rounding" if TIES[settings.tie] and not settings.fit_intercept else "rounding"
        )
        sentence = (
            "" if separable else f"Proved: {report.claim(verdicts)}; {cause} let it converge."
        )
        return Diagnosis(separable, sentence)

    def advice(verdicts: list[AnyVerdict]) -> str:
        if rows.left_out:
            return "."
        if not _hold_in_floats(verdicts):
            return ", but by digits that training in float64 rounds away."
        return ", so more epochs are needed. Try --stop converged with more --epochs."

    return diagnose(questions, advice, argmax=argmax, tie=settings.tie, classes=classes)


def _until_not_separable(
    questions: list[Question], argmax: bool, deadline: Deadline
) -> list[AnyVerdict]:
    if argmax:
        return [answer_for_argmax(questions, max(deadline.remaining, 0))]
    verdicts: list[AnyVerdict] = []
    for question in questions:
        verdicts.append(answer(question, max(deadline.remaining, 0)))
        if not verdicts[-1].separable:
            break
    return verdicts


def _despite_ties(proof: AnyVerdict, tie: int, classes: Sequence[Any], deadline: Deadline) -> bool:
    """Whether some row must be wrong even under this rule for ties.

    A bias can be nudged to break any tie. With none, the rows of a conflict can all score a tie,
    so it needs one that would lose it. If it has none, the other rows may still conflict.
    """
    if not tie or proof.question.fit_intercept:
        return True
    place, question = {label: k for k, label in enumerate(classes)}, proof.question
    while proof.rows:
        if isinstance(proof, JointVerdict):
            pairs = zip(proof.rows, proof.rivals or (), strict=True)
            leads = [place[question.labels[i]] - place[rival] for i, rival in pairs]
        else:
            sides = proof.question
            signs = np.where(sides.positive[np.isin(sides.points.source_rows, proof.rows)], 1, -1)
            flipped = sides.negative_class is not None and (
                place[sides.positive_class] < place[sides.negative_class]
            )
            leads = (-signs if flipped else signs).tolist()
        if any(tie * lead < 0 for lead in leads):
            return True
        kept = np.flatnonzero(~np.isin(proof.question.points.source_rows, proof.rows))
        proof = _on_rows(proof.question, kept, max(deadline.remaining, 0))
    return False


def _on_rows(question: Question | JointQuestion, rows: Indices, seconds: float) -> AnyVerdict:
    points = question.points.take(rows)
    if isinstance(question, Question):
        return answer(question._replace(points=points, positive=question.positive[rows]), seconds)
    present, codes = np.unique(question.codes[rows], return_inverse=True)
    classes = [question.classes[k] for k in present]
    return answer_jointly(question._replace(points=points, codes=codes, classes=classes), seconds)


def _model_is_right(
    questions: list[Question], model: "LinearModel", classes: Sequence[Any], argmax: bool
) -> bool:
    units = np.column_stack([model.coef, model.intercept])
    if units.shape != (len(questions), questions[0].points.width + 1):
        return False
    if not np.isfinite(units).all():
        return False
    whole = np.rint(units / np.abs(units).max().clip(1e-300) * 2.0**52).astype(np.int64).tolist()
    if len(questions) > 1:
        whole = [whole[classes.index(question.positive_class)] for question in questions]
        if argmax:
            return _is_right(jointly(questions), whole)
    return all(map(_line_is_right, questions, whole))


def _hold_in_floats(verdicts: list[AnyVerdict]) -> bool:
    rounded = as_points(verdicts[0].question.points.floats)
    return all(
        _is_right(v.question._replace(points=rounded), v.evidence)
        if isinstance(v, JointVerdict)
        else _line_is_right(v.question._replace(points=rounded), [*(v.w or ()), v.b or 0])
        for v in verdicts
    )


def _line_is_right(question: Question, unit: list[int]) -> bool:
    """`unit` ends in a bias. With one allowed, any that fits will do."""
    with suppress(OutOfReach):
        found = gap(question.points, question.positive, unit[:-1], Deadline(SECONDS))
        return found.separates if question.fit_intercept else found.low < 0 < found.high
    return False


def _is_right(question: JointQuestion, W: Any) -> bool:
    inputs = extended(question)
    with suppress(OutOfReach):
        units = [unit[: inputs.width] for unit in W]
        return not any(wrong_pairs(inputs, question.codes, units, Deadline(SECONDS)))
    return False
