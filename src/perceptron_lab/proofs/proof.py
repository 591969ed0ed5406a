"""`lab.separability`: from rows and labels to two-class questions, and their proofs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.proofs import certificates, report
from perceptron_lab.proofs.blame import Blame, find_blame
from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.deciding import decide
from perceptron_lab.proofs.evidence import Line, Question, Verdict
from perceptron_lab.proofs.points import Mask, Points, as_points
from perceptron_lab.proofs.widest import MistakeBound, Widest, mistake_bound, widest_line
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.writing.formats import render

Found = TypeVar("Found")
MAX_QUESTIONS = 10_000


class Proof(Verdict):
    """Printing a proof, or showing it in a notebook, writes it out."""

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
        points, positive = self.question.points, self.question.positive
        found = find_blame(points, positive, frozenset(self.evidence.rows), time_limit)
        return Blame(self._in_x(found.rows), found.at_least, found.w, found.b)

    def explain(self, format: str = "text", *, standalone: bool = False) -> str:
        """The verdict and its proof, as "text", "markdown", "latex" or "html"."""
        return render(report.document(self), format, standalone)

    def certificate(self) -> dict[str, Any]:
        """The evidence as plain JSON values, for `lab.verify` or `perceptron verify`."""
        return certificates.certificate([self])

    def save(self, path: str | Path) -> None:
        certificates.save(self.certificate(), path)

    def __bool__(self) -> bool:
        raise TypeError("A proof may go either way: test its `separable`.")

    def __str__(self) -> str:
        return self.explain()

    def __repr__(self) -> str:
        return f"<Proof: {report.verdict(self)}>"

    def _repr_html_(self) -> str:
        return self.explain("html")

    def _about_the_margin(
        self, find: Callable[[Points, Mask, Deadline], Found], time_limit: float | None
    ) -> Found | None:
        points, positive = self.question.points, self.question.positive
        if not self.separable or positive.all() or not positive.any():
            raise InputError("A margin needs two classes that were proved separable.")
        try:
            return find(points, positive, Deadline(time_limit))
        except OutOfReach:
            return None


class Proofs(dict[Any, Proof]):
    """A proof for each class against the rest, or for each (negative, positive) pair."""

    @property
    def separable(self) -> bool | None:
        """Whether all are separable; None if that hangs on one that is undecided."""
        verdicts = {proof.separable for proof in self.values()}
        return False if False in verdicts else None if None in verdicts else True

    def explain(self, format: str = "text", *, standalone: bool = False) -> str:
        return render(report.overview(list(self.values())), format, standalone)

    def certificate(self) -> dict[str, Any]:
        return certificates.certificate(list(self.values()))

    def save(self, path: str | Path) -> None:
        certificates.save(self.certificate(), path)

    def __str__(self) -> str:
        return self.explain()

    def _repr_html_(self) -> str:
        return self.explain("html")


def separability(
    X: Any,
    y: Any,
    *,
    pairs: bool = False,
    time_limit: float | None = TIME_LIMIT,
    names: Sequence[str] | None = None,
    positive: object = None,
) -> Proof | Proofs:
    """Prove whether a line (in general, a hyperplane) puts the classes strictly apart.

    X may be dense or sparse. Its numbers are judged as written: ints, Fractions, Decimals and
    numeric strings as they are, and a float as the shortest decimal that prints it.

    Two classes give a `Proof`, and `positive` may name the positive one. More give `Proofs`, a
    dict with one for each class against the rest, or for each pair if `pairs`. A question that
    outlasts `time_limit` seconds is left undecided.

    >>> gate = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> print(separability(gate, [0, 1, 1, 1]).boundary)
    x1 + x2 > 0.5
    >>> xor = separability(gate, [0, 1, 1, 0])
    >>> xor.separable, xor.rows, xor.multipliers[0]
    (False, (0, 1, 2, 3), Fraction(1, 2))
    """
    points = as_points(X)
    labels = given.label_list(y, len(points))
    names = names or given.column_names(X) or default_names(points.width)
    questions = pose(points, labels, names, pairs, positive)
    return one_or_many(answer(question, time_limit) for question in questions)


def pose(
    points: Points,
    labels: Sequence[Any],
    names: Sequence[str],
    pairs: bool,
    positive: object = None,
) -> Iterator[Question]:
    """Each two-class question."""
    classes = given.sorted_classes(labels, positive)
    if (len(classes) * (len(classes) - 1) // 2 if pairs else len(classes)) > MAX_QUESTIONS:
        raise InputError(
            f"{len(classes):,} classes make over {MAX_QUESTIONS:,} questions. Is that the label?"
        )
    place = {label: k for k, label in enumerate(classes)}
    codes = np.fromiter(map(place.__getitem__, labels), np.intp, len(labels))
    if len(classes) == 1:
        # A lone 0 or -1 is surely the negative class; anything else is the larger label.
        number = exact_or_none(classes[0])
        side = positive is not None or number is None or number > 0
        high, low = (classes[0], None) if side else (None, classes[0])
        yield Question(points, np.full(len(labels), side), high, low, labels, names)
    elif len(classes) == 2:
        yield Question(points, codes == 1, classes[1], classes[0], labels, names)
    elif not pairs:
        for k, label in enumerate(classes):
            yield Question(points, codes == k, label, None, labels, names)
    else:
        for low, high in combinations(classes, 2):
            rows = np.flatnonzero((codes == place[low]) | (codes == place[high]))
            is_high = codes[rows] == place[high]
            yield Question(points.take(rows), is_high, high, low, labels, names)


def questions_about(
    rows: given.ExactData, pairs: bool = False, positive: object = None
) -> Iterator[Question]:
    """The questions about a file's rows, which know their lines and name any derived features."""
    points = Points(rows.floats, rows.written, rows.whole)
    for question in pose(points, rows.labels, rows.names, pairs, positive):
        yield question._replace(lines=rows.lines, line_word=rows.line_word, scope=rows.scope)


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


def each_of(proofs: Proof | Proofs) -> list[Proof]:
    return [proofs] if isinstance(proofs, Proof) else list(proofs.values())


def answer(question: Question, time_limit: float | None) -> Proof:
    try:
        return Proof(question, decide(question.points, question.positive, Deadline(time_limit)))
    except OutOfReach as obstacle:
        return Proof(question, None, str(obstacle))
    finally:
        question.points.release()
