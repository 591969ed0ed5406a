"""Many classes at once: can the argmax of a linear score for each class get every row right?

Each row must outscore each rival class, which is one strict inequality in all the classes' weights
together. Written as a long row (Kesler's construction), it asks for a line through the origin.
Those rows are many and wide, so two-class questions go first and settle what they can.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.data.matrices import append_columns
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.deciding import decide
from perceptron_lab.proofs.evidence import Conflict, Line, score_ranges
from perceptron_lab.proofs.float_search import MAX_VALUES
from perceptron_lab.proofs.origin import decide_through_origin, exact_entries
from perceptron_lab.proofs.points import Indices, Mask, Matrix, Points

_MOST_DENSE_VALUES = 4_000_000
_FIRST_POOL = 200  # pairs of a row and a rival; a small problem is decided in one round

Weights = list[list[int]]  # for each class; any bias comes last
Pair = tuple[int, int]  # a row, and the code of a rival class


class JointQuestion(NamedTuple):
    """Can the argmax rule get every row right? The fields are as in `Question`."""

    points: Points
    codes: Indices  # each row's place in `classes`
    classes: Sequence[Any]
    labels: Sequence[Any]
    names: Sequence[str]
    lines: Sequence[int] | None = None
    line_word: str = "row"
    scope: str = ""
    fit_intercept: bool = True


class JointConflict(NamedTuple):
    """With the multipliers, the rows' own scores and their rivals' have the same sum."""

    conflict: Conflict  # in which a row comes once for each of its rivals
    rivals: list[int]  # codes

    @property
    def multipliers(self) -> list[int]:
        return self.conflict.multipliers


@dataclass(frozen=True, eq=False, repr=False)
class JointVerdict:
    question: JointQuestion
    evidence: Weights | JointConflict | None
    obstacle: str = ""  # why it is undecided

    @property
    def separable(self) -> bool | None:
        """True or False, each with checked evidence; or None if undecided."""
        return None if self.evidence is None else isinstance(self.evidence, list)

    @property
    def classes(self) -> tuple[Any, ...]:
        return tuple(self.question.classes)

    @property
    def w(self) -> tuple[tuple[int, ...], ...] | None:
        """Whole weights for each of `classes`, with which each row's own scores highest."""
        if not isinstance(self.evidence, list):
            return None
        return tuple(tuple(unit[: self.question.points.width]) for unit in self.evidence)

    @property
    def b(self) -> tuple[int, ...] | None:
        if not isinstance(self.evidence, list):
            return None
        return tuple(unit[-1] if self.question.fit_intercept else 0 for unit in self.evidence)

    @property
    def rows(self) -> tuple[int, ...] | None:
        """Rows of X, from 0, that cannot all outscore their `rivals`. One may have several."""
        if not isinstance(self.evidence, JointConflict):
            return None
        return tuple(self.question.points.source_rows[self.evidence.conflict.rows].tolist())

    @property
    def rivals(self) -> tuple[Any, ...] | None:
        """A class for each of `rows`."""
        if not isinstance(self.evidence, JointConflict):
            return None
        return tuple(self.question.classes[rival] for rival in self.evidence.rivals)

    @property
    def multipliers(self) -> tuple[int, ...] | None:
        """A whole number for each of `rows`."""
        if not isinstance(self.evidence, JointConflict):
            return None
        return tuple(self.evidence.multipliers)


def decide_jointly(question: JointQuestion, deadline: Deadline) -> Weights | JointConflict:
    """Checked evidence, or an OutOfReach.

    It is necessary that a line separates each pair of classes. A class that a line separates from
    all the rest is no obstacle: a large multiple of that line serves as its score.
    """
    points, codes, n_classes = question.points, question.codes, len(question.classes)
    bias = question.fit_intercept
    W = [[0] * (points.width + bias) for _ in range(n_classes)]
    if n_classes == 1:
        return W

    def line(part: Points, positive: Mask) -> list[int] | Conflict:
        found = (decide if bias else decide_through_origin)(part, positive, deadline)
        return [*found.w, found.b][: len(W[0])] if isinstance(found, Line) else found

    apart: dict[int, list[int]] = {}
    between: dict[tuple[int, int], list[int]] = {}
    for k in range(n_classes):
        if n_classes > 2 and not isinstance(found := line(points, codes == k), Conflict):
            apart[k] = found
            continue
        for j in range(n_classes):
            if j != k and j not in apart and (j, k) not in between:
                rows = np.flatnonzero((codes == j) | (codes == k))
                found = line(points.take(rows), codes[rows] == j)
                if isinstance(found, Conflict):
                    conflict = found.renumbered(rows)
                    return JointConflict(conflict, (j + k - codes[conflict.rows]).tolist())
                between[k, j] = found

    inputs, others = extended(question), [k for k in range(n_classes) if k not in apart]
    if len(others) == 2:
        W[others[1]] = between[others[0], others[1]]
    elif len(others) > 2:
        rows = np.flatnonzero(np.isin(codes, others))
        inner = _kesler(inputs.take(rows), np.searchsorted(others, codes[rows]), deadline)
        if isinstance(inner, JointConflict):
            return JointConflict(inner.conflict.renumbered(rows), [others[k] for k in inner.rivals])
        for k, unit in zip(others, inner, strict=True):
            W[k] = unit
    power = 0
    while True:
        for k, unit in apart.items():
            W[k] = [value << power for value in unit]
        if not (apart and between) or not any(wrong_pairs(inputs, codes, W, deadline)):
            return W
        power += power // 4 + 1


def extended(question: JointQuestion) -> Points:
    """The rows with the bias's 1 as a last input, if there is a bias."""
    points = question.points
    if not question.fit_intercept:
        return points
    return Points(
        append_columns(points.floats, np.ones((len(points), 1))),
        lambda i: [*exact_entries(points, i), (points.width, 1)],
        points.whole,
        points.rounding.dtype,
    )


def wrong_pairs(inputs: Points, codes: Indices, W: Weights, deadline: Deadline) -> Iterator[Pair]:
    """For each class and rival, a row that does not strictly outscore it, if any. This is exact."""
    for k, own in enumerate(W):
        rows = np.flatnonzero(codes == k)
        part = inputs.take(rows)
        for rival, other in enumerate(W):
            deadline.check()
            if rival != k:
                lead = [a - b for a, b in zip(own, other, strict=True)]
                doubtful = np.flatnonzero(score_ranges(part, lead)[0] <= 0)
                for i in deadline.watch(doubtful.tolist()):
                    if part.row(i).whole_score(lead) <= 0:
                        yield int(rows[i]), rival
                        break


def _kesler(inputs: Points, codes: Indices, deadline: Deadline) -> Weights | JointConflict:
    """Decide a pool of pairs, which takes in the worst of the others until its answer holds.

    Only differences of scores matter, so the first class's weights stay at 0.
    """
    n, width, n_classes = len(inputs), inputs.width, int(codes.max()) + 1
    size = max(_FIRST_POOL, width * n_classes)
    pool: set[Pair] = set()
    for own, rival in permutations(range(n_classes), 2):
        rows = np.flatnonzero(codes == own)
        spaced = rows[:: len(rows) * n_classes * (n_classes - 1) // size + 1]
        pool.update((i, rival) for i in spaced.tolist())
    while True:
        rows, rivals = np.array(sorted(pool)).T
        long_rows = _long_rows(inputs.take(rows), codes[rows], rivals, n_classes)
        found = decide_through_origin(long_rows, np.ones(len(rows), bool), deadline)
        if isinstance(found, Conflict):
            return JointConflict(found.renumbered(rows), rivals[found.rows].tolist())
        W = [[0] * width, *(found.w[k * width : (k + 1) * width] for k in range(n_classes - 1))]
        if not (wrong := set(wrong_pairs(inputs, codes, W, deadline))):
            return W
        largest = max(map(abs, found.w))
        with np.errstate(all="ignore"):
            scores = inputs.floats @ np.array([[value / largest for value in w] for w in W]).T
            leads = scores[np.arange(n), codes][:, None] - scores
        leads[np.arange(n), codes] = np.inf
        # One rival a row, since a row that loses badly loses to many.
        rivals = leads.argmin(axis=1)
        worst = np.argsort(leads.min(axis=1))[:size]
        worst = worst[rivals[worst] != codes[worst]]  # as when every score overflows
        pool |= wrong | set(zip(worst.tolist(), rivals[worst].tolist(), strict=True))


def _long_rows(inputs: Points, codes: Indices, rivals: Indices, n_classes: int) -> Points:
    """Each x in its own class's columns and -x in its rival's."""
    blocks = np.arange(1, n_classes)
    signs = (codes[:, None] == blocks) * 1.0 - (rivals[:, None] == blocks)
    X: Matrix = inputs.floats
    if 2 * X.size > MAX_VALUES:
        raise OutOfReach(f"the search would need over {8 * MAX_VALUES / 1e9:g} GB")
    if inputs.dense and X.size * len(blocks) <= _MOST_DENSE_VALUES:
        floats = np.hstack([np.where(sign[:, None], X, 0) * sign[:, None] for sign in signs.T])
    else:
        from scipy import sparse

        X = sparse.csr_array(X)
        parts = [sparse.diags_array(sign, format="csr") @ X for sign in signs.T]
        floats = sparse.hstack(parts, format="csr")

    def written(i: int) -> Iterator[tuple[int, Any]]:
        for block in np.flatnonzero(signs[i]).tolist():
            for j, value in exact_entries(inputs, i, int(signs[i, block])):
                yield block * inputs.width + j, value

    return Points(floats, written, inputs.whole, inputs.rounding.dtype)
