"""`lab.separability`: from rows and labels to two-class questions, and their proofs."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.proofs import certificates, joint_report, report
from perceptron_lab.proofs.base import BaseProof
from perceptron_lab.proofs.blame import Blame, find_blame
from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.deciding import decide
from perceptron_lab.proofs.evidence import Line, Question, Verdict
from perceptron_lab.proofs.joint import JointQuestion, JointVerdict, decide_jointly
from perceptron_lab.proofs.origin import decide_through_origin
from perceptron_lab.proofs.points import Indices, Mask, Points, as_points
from perceptron_lab.proofs.widest import MistakeBound, Widest, mistake_bound, widest_line
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.rules.printing import ConsoleText
from perceptron_lab.writing.document import Block

Found = TypeVar("Found")
MAX_QUESTIONS = 10_000


class _Separability(BaseProof):
    @abstractmethod
    def verdicts(self) -> Sequence[report.AnyVerdict]: ...

    def certificate(self) -> dict[str, Any]:
        """The evidence as plain JSON values, for `lab.verify` or `perceptron verify`."""
        return certificates.certificate(self.verdicts())


class _OneProof(_Separability):
    def verdicts(self) -> Sequence[Any]:
        return [self]

    def __bool__(self) -> bool:
        raise TypeError("A proof may go either way: test its `separable`.")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {ConsoleText(report.verdict(*self.verdicts()))}>"


class JointProof(_OneProof, JointVerdict):
    """Whether the argmax of a linear score for each class can get every row right."""

    def document(self) -> Iterator[Block]:
        return joint_report.document(self)


class Proof(_OneProof, Verdict):
    """Whether a line separates two classes."""

    def widest(self, time_limit: float | None = TIME_LIMIT) -> Widest | None:
        """The line with the widest margin, between proven bounds, or None if time runs out."""
        return self._about_the_margin(widest_line, time_limit)

    def mistake_bound(self, time_limit: float | None = TIME_LIMIT) -> MistakeBound | None:
        """The convergence theorem's (R/γ)², or None if time runs out."""
        return self._about_the_margin(mistake_bound, time_limit)

    def blame(self, time_limit: float | None = 10) -> Blame:
        """Rows whose removal leaves the rest separable, as few as can be found in the time."""
        if self.evidence is None:
            raise InputError(f"There is nothing to blame yet: {self.obstacle}.")
        if isinstance(self.evidence, Line):
            return Blame((), 0, tuple(self.evidence.w), self.evidence.b)
        found = find_blame(self.question, frozenset(self.evidence.rows), time_limit)
        return Blame(self._in_x(found.rows), found.at_least, found.w, found.b)

    def document(self) -> Iterator[Block]:
        return report.document(self)

    def _about_the_margin(
        self, find: Callable[[Points, Mask, Deadline, bool], Found], time_limit: float | None
    ) -> Found | None:
        question = self.question
        if not self.separable or question.trivial:
            raise InputError("A margin needs two classes that were proved separable.")
        try:
            return find(
                question.points, question.positive, Deadline(time_limit), question.fit_intercept
            )
        except OutOfReach:
            return None


class Proofs(_Separability, dict[Any, Proof]):
    """A proof for each class against the rest, or for each (negative, positive) pair."""

    @property
    def separable(self) -> bool | None:
        """Whether all are separable; None if that hangs on one that is undecided."""
        verdicts = {proof.separable for proof in self.values()}
        return False if False in verdicts else None if None in verdicts else True

    def document(self) -> Iterator[Block]:
        return report.overview(self.verdicts())

    def verdicts(self) -> list[Proof]:
        return list(self.values())


def separability(
    X: Any,
    y: Any,
    *,
    pairs: bool = False,
    time_limit: float | None = TIME_LIMIT,
    names: Sequence[str] | None = None,
    positive: object = None,
    fit_intercept: bool = True,
    joint: bool = False,
) -> Proof | Proofs | JointProof:
    """Prove whether a line (in general, a hyperplane) puts the classes strictly apart.

    X may be dense or sparse. Its numbers are judged as written: ints, Fractions, Decimals and
    numeric strings as they are, and a float as the shortest decimal that prints it.

    Two classes give a `Proof`, and `positive` may name the positive one. More give `Proofs`, a
    dict with one for each class against the rest, or for each pair if `pairs`. A question that
    outlasts `time_limit` seconds is left undecided.

    With `joint`, one `JointProof` says whether the argmax rule can get every row right. Without
    `fit_intercept` there is no bias, so a line must go through the origin.

    >>> gate = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> print(separability(gate, [0, 1, 1, 1]).boundary)
    x1 + x2 > 0.5
    >>> xor = separability(gate, [0, 1, 1, 0])
    >>> xor.separable, xor.rows, xor.multipliers[0]
    (False, (0, 1, 2, 3), Fraction(1, 2))
    """
    points = as_points(X)
    whole = type(y) is np.ndarray and y.dtype.kind in "biu" and y.shape == (len(points),)
    labels = y if whole else given.label_list(y, len(points))
    names = names or given.column_names(X) or default_names(points.width)
    if joint and pairs:
        raise InputError("Give joint or pairs, but not both.")
    questions = pose(points, labels, names, pairs, positive, fit_intercept)
    if joint:
        return answer_jointly(jointly(list(questions)), time_limit)
    return one_or_many(answer(question, time_limit) for question in questions)


def pose(
    points: Points,
    labels: Sequence[Any] | NDArray[Any],
    names: Sequence[str],
    pairs: bool,
    positive: object = None,
    fit_intercept: bool = True,
) -> Iterator[Question]:
    """Each two-class question."""
    classes, codes = _classes_and_codes(labels, positive)
    if (len(classes) * (len(classes) - 1) // 2 if pairs else len(classes)) > MAX_QUESTIONS:
        raise InputError(
            f"{len(classes):,} classes make over {MAX_QUESTIONS:,} questions. Is that the label?"
        )
    labels = labels.tolist() if isinstance(labels, np.ndarray) else labels
    ask = partial(Question, labels=labels, names=names, fit_intercept=bool(fit_intercept))
    if len(classes) == 1:
        # A lone 0 or -1 is surely the negative class; anything else is the larger label.
        number = exact_or_none(classes[0])
        side = positive is not None or number is None or number > 0
        high, low = (classes[0], None) if side else (None, classes[0])
        yield ask(points, np.full(len(labels), side), high, low)
    elif len(classes) == 2:
        yield ask(points, codes == 1, classes[1], classes[0])
    elif not pairs:
        for k, label in enumerate(classes):
            yield ask(points, codes == k, label, None)
    else:
        for low, high in combinations(range(len(classes)), 2):
            rows = np.flatnonzero((codes == low) | (codes == high))
            yield ask(points.take(rows), codes[rows] == high, classes[high], classes[low])


def _classes_and_codes(
    labels: Sequence[Any] | NDArray[Any], positive: object
) -> tuple[list[Any], Indices]:
    if isinstance(labels, np.ndarray):  # label by label would be a third of a tall proof's time
        distinct = np.unique(labels)
        classes, codes = _classes_and_codes(distinct.tolist(), positive)
        return classes, codes[np.searchsorted(distinct, labels)]
    classes = given.sorted_classes(labels, positive)
    place = {label: k for k, label in enumerate(classes)}
    return classes, np.fromiter(map(place.__getitem__, labels), np.intp, len(labels))


def questions_about(
    rows: given.ExactData, pairs: bool = False, positive: object = None, fit_intercept: bool = True
) -> Iterator[Question]:
    """The questions about a file's rows, which know their lines and name any derived features."""
    points = Points(rows.floats, rows.written, rows.whole)
    for question in pose(points, rows.labels, rows.names, pairs, positive, fit_intercept):
        yield question._replace(lines=rows.lines, line_word=rows.line_word, scope=rows.scope)


def jointly(questions: Sequence[Question]) -> JointQuestion:
    """The question about the argmax rule, from those about each class against the rest."""
    first = questions[0]
    classes = [question.positive_class for question in questions]
    codes = np.zeros(len(first.points), np.intp)
    if len(questions) > 1:
        for k, question in enumerate(questions):
            codes[question.positive] = k
    elif first.positive.all() or not first.positive.any():
        classes = [first.labels[0]]
    else:
        classes, codes[first.positive] = [first.negative_class, *classes], 1
    shared = {key: getattr(first, key) for key in JointQuestion._fields if key in first._fields}
    return JointQuestion(codes=codes, classes=classes, **shared)


def collected(proofs: Iterable[Proof]) -> Proofs:
    """Each under its class, or its (negative, positive) pair."""
    found = Proofs()
    for proof in proofs:
        low, high = proof.question.negative_class, proof.question.positive_class
        found[high if low is None else (low, high)] = proof
    return found


def one_or_many(proofs: Iterable[Proof]) -> Proof | Proofs:
    found = collected(proofs)
    return found if len(found) > 1 else found.popitem()[1]


def answer(question: Question, time_limit: float | None) -> Proof:
    solver = decide if question.fit_intercept else decide_through_origin
    try:
        return Proof(question, solver(question.points, question.positive, Deadline(time_limit)))
    except OutOfReach as obstacle:
        return Proof(question, None, str(obstacle))
    finally:
        question.points.release()


def answer_for_argmax(questions: Sequence[Question], time_limit: float) -> Proof | JointProof:
    """About a model that takes the argmax of three or more scores, or the sign of one."""
    if len(questions) == 1:
        return answer(questions[0], time_limit)
    return answer_jointly(jointly(questions), time_limit)


def answer_jointly(question: JointQuestion, time_limit: float | None) -> JointProof:
    try:
        return JointProof(question, decide_jointly(question, Deadline(time_limit)))
    except OutOfReach as obstacle:
        return JointProof(question, None, str(obstacle))
    finally:
        question.points.release()
