"""Why a run did not converge, where that can be decided at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.proof import answer, pose

MAX_VALUES = 1_000_000
SECONDS = 1.0


class Diagnosis(NamedTuple):
    separable: bool
    sentence: str


def diagnose(X: Any, labels: Sequence[Any], argmax: bool, advice: str) -> Diagnosis | None:
    """`advice` says what to do if a line exists. None if the answer would take a while."""
    deadline, points = Deadline(SECONDS), as_points(X)
    classes = len(set(labels))

    def obstacle(pairs: bool) -> Any:
        """The first question that is not proved separable, and its verdict."""
        for _, question in pose(points, labels, (), pairs):
            verdict = answer(question, max(deadline.remaining, 0)).separable
            if not verdict:
                return question, verdict
        return None, True

    if not 2 <= classes <= 100:
        return None
    question, verdict = obstacle(pairs=False)
    if verdict:
        which = "the classes" if classes == 2 else "each class from the rest"
        return Diagnosis(True, f"Proved: a line does separate {which}{advice}")
    if argmax and classes > 2:  # argmax needs less than that, but at least each pair apart
        question, verdict = obstacle(pairs=True)
    if verdict is not False:
        return None
    other = "the rest" if question.negative_class is None else question.negative_class
    which = "the classes" if classes == 2 else f"{question.positive_class} from {other}"
    return Diagnosis(False, f"Proved: no line separates {which}, so more epochs cannot help.")
