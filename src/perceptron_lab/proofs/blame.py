"""The rows to blame: a set whose removal leaves the rest separable, and a bound on how few do.

Finding the fewest is NP-hard, so the two bounds close in on each other for as long as allowed.
Every removal must take a row from each conflict; both bounds rest on exact evidence alone.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.deciding import decide, exact_line
from perceptron_lab.proofs.evidence import Conflict, Line, Question, score_ranges
from perceptron_lab.proofs.float_search import conditioned
from perceptron_lab.proofs.origin import decide_through_origin
from perceptron_lab.proofs.points import Floats, Mask, Matrix

Rows = frozenset[int]
_FIRST_PASS_SECONDS = 0.3  # an easy case needs no more than a rough guess


@dataclass(frozen=True)
class Blame:
    """Without `rows`, the line (w, b) separates the data. Removing under `at_least` cannot do."""

    rows: tuple[int, ...]
    at_least: int
    w: tuple[int, ...]
    b: int

    @property
    def fewest(self) -> bool:
        """Whether no smaller set exists."""
        return len(self.rows) == self.at_least


def find_blame(question: Question, conflict: Rows, seconds: float | None) -> Blame:
    search = _Search(question, conflict)
    deadline = Deadline(seconds)
    _tighten_bounds(search, 20, Deadline(min(max(deadline.remaining, 0) / 10, _FIRST_PASS_SECONDS)))
    _tighten_bounds(search, 300, deadline)
    w, b = search.line
    return Blame(tuple(sorted(search.removed)), search.at_least, tuple(w), b)


def _tighten_bounds(search: "_Search", steps: int, deadline: Deadline) -> None:
    """Each stage gets a share of the time left, and hands on what it does not use."""
    stages: list[Callable[[Deadline], None]]
    guess = search.guess if search.bias else search.guess_through_origin
    stages = [partial(guess, steps), search.put_back, search.pack_conflicts, search.branch]
    for stage, share in zip(stages, (0.3, 0.4, 0.6, 1), strict=True):
        if search.at_least < len(search.removed):
            with suppress(OutOfReach):
                stage(Deadline(max(share * deadline.remaining, 0)))


class _Search:
    def __init__(self, question: Question, conflict: Rows) -> None:
        points, positive = question.points, question.positive
        self.points, self.positive, self.bias = points, positive, question.fit_intercept
        self.conflicts, self.at_least = [conflict], 1
        # Zero weights get the larger class right with a bias, and no row without.
        b = self.bias * (1 if 2 * np.count_nonzero(positive) >= len(positive) else -1)
        self.removed = Rows(np.flatnonzero(np.where(positive, b, -b) <= 0).tolist())
        self.line = Line([0] * points.width, b)

    def guess(self, steps: int, deadline: Deadline) -> None:
        data = conditioned(self.points)
        for w in _robust_lines(data.Z, self.positive, steps, deadline):
            right = _best_threshold(data.Z @ w, self.positive)
            if np.count_nonzero(~right) < len(self.removed):
                kept = np.flatnonzero(right)
                rest = self.points.take(kept), self.positive[kept], data._replace(Z=data.Z[kept])
                if line := exact_line(*rest, w, deadline):
                    self.removed, self.line = Rows(np.flatnonzero(~right).tolist()), line

    def guess_through_origin(self, steps: int, deadline: Deadline) -> None:
        """Columns may be rescaled but not shifted. A row stays if its score is provably right."""
        X, units = self.points.floats, np.maximum(self.points.peaks, 1e-150)
        if units.max() > 1e150:
            return
        Z = X / units if self.points.dense else X.multiply(1 / units).tocsr()
        for v in _robust_lines(Z, self.positive, steps, deadline, bias_input=0):
            w = v / units
            whole = np.rint(w / (np.abs(w).max() or 1) * 2.0**40).astype(np.int64).tolist()
            least, most = score_ranges(self.points, whole)
            wrong = np.flatnonzero(np.where(self.positive, least <= 0, most >= 0))
            if len(wrong) < len(self.removed):
                self.removed, self.line = Rows(wrong.tolist()), Line(whole, 0)

    def put_back(self, deadline: Deadline) -> None:
        """Return each removed row that turns out to fit."""
        for row in sorted(self.removed):
            self._conflict_without(self.removed - {row}, deadline)

    def pack_conflicts(self, deadline: Deadline) -> None:
        """Conflicts that share no row each need a removal. Try for one for each removed row."""
        used: set[int] = set()
        found = 0
        for row in [*sorted(self.removed), *[None] * len(self.removed)]:
            left_out = used if row is None else used | self.removed - {row}
            if conflict := self._conflict_without(Rows(left_out), deadline):
                used |= conflict
                found += 1
                self.at_least = max(self.at_least, found)
                if self.at_least == len(self.removed):
                    return
            elif row is None:
                return

    def branch(self, deadline: Deadline) -> None:
        """Rule out every removal of `at_least` rows, then of one more, and so on."""
        while self.at_least < len(self.removed):
            # Each entry is the rows removed so far, and rows already tried in their place.
            waiting = [(Rows(), Rows())]
            while waiting and self.at_least < len(self.removed):
                deadline.check()
                removed, tried = waiting.pop()
                open_ = sorted(
                    (c - tried for c in self.conflicts if c.isdisjoint(removed)), key=len
                )
                if len(removed) + _count_disjoint(open_) > self.at_least:
                    continue
                if open_:
                    choices = sorted(open_[0], key=self.removed.__contains__, reverse=True)
                    branches = [
                        (removed | {r}, tried.union(choices[:k])) for k, r in enumerate(choices)
                    ]
                    waiting += reversed(branches)
                elif self._conflict_without(removed, deadline):
                    waiting.append((removed, tried))
            self.at_least = min(self.at_least + 1, len(self.removed))

    def _conflict_without(self, removed: Rows, deadline: Deadline) -> Rows | None:
        """Decide the rest of the rows, and remember whatever that teaches."""
        kept = np.delete(np.arange(len(self.points)), list(removed))
        solver = decide if self.bias else decide_through_origin
        found = solver(self.points.take(kept), self.positive[kept], deadline)
        if isinstance(found, Conflict):
            self.conflicts.append(Rows(kept[found.rows].tolist()))
            return self.conflicts[-1]
        if len(removed) < len(self.removed):
            self.removed, self.line = removed, found
        return None


def _count_disjoint(conflicts: Iterable[Rows]) -> int:
    used: set[int] = set()
    count = 0
    for conflict in conflicts:
        if used.isdisjoint(conflict):
            used |= conflict
            count += 1
    return count


def _robust_lines(
    Z: Matrix, positive: Mask, steps: int, deadline: Deadline, bias_input: float = 1
) -> Iterator[Floats]:
    """Weights from ever sharper sigmoid losses, which give up on rows that are far out."""
    signs = np.where(positive, 1.0, -1.0)
    v = np.zeros(Z.shape[1] + 1)
    mean, square = v.copy(), v.copy()
    for stage in range(12):
        for step in range(steps):
            if deadline.remaining <= 0:
                return
            error = (1 - np.tanh(signs * (Z @ v[:-1] + v[-1]) / 2)) / 2
            # The logistic loss finds the neighbourhood; the sigmoid then counts errors.
            slopes = signs * (error if stage < 2 else error * (1 - error))
            gradient = np.append(Z.T @ slopes, bias_input * slopes.sum())
            # Adam, with a step in proportion to the weights.
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            learning_rate = 0.02 * (1 + np.abs(v).mean()) * (1 - step / steps)
            v += learning_rate * mean / (np.sqrt(square) + 1e-12)
        yield v[:-1].copy()
        v *= 1.5


def _best_threshold(scores: Floats, positive: Mask) -> Any:
    """Which rows the best threshold on these scores gets right. Near-ties are never parted."""
    order = np.argsort(scores)
    ranked, rising = scores[order], np.where(positive[order], 1, -1)
    errors = np.append(0, np.cumsum(rising))  # up to a constant, with the cut before each row
    apart = np.diff(ranked, prepend=-np.inf, append=np.inf) > 1e-7 * np.abs(ranked).mean()
    cut = np.flatnonzero(apart)[errors[apart].argmin()]
    above = np.zeros(len(scores), bool)
    above[order[cut:]] = True
    return above == positive
