"""Why the rows are separated, in as few of the user's columns as can be found, and the signs."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.evidence import Conflict, gap
from perceptron_lab.proofs.logistic.design import Design, Vector
from perceptron_lab.proofs.logistic.overlap import Basis, strict_direction, without
from perceptron_lab.proofs.points import Indices

_MOST_FOR_PAIRS = 8  # columns


class Threshold(NamedTuple):
    """Every row with the term beyond `limit` has the one class."""

    term: int
    above: bool
    limit: int | Fraction
    limit_row: int  # a row of the other class that is at the limit
    positive: bool
    rows: Indices
    round: int  # from 0; it holds once the rows of earlier rounds are set aside


class Causes(NamedTuple):
    thresholds: list[Threshold]
    direction: Vector  # what separates the perfect rows that no threshold covers
    rows: Indices


def find_causes(
    design: Design, basis: Basis, terms: list[int], perfect: Indices, known: Vector, seconds: float
) -> Causes:
    """`terms` may take part, and the direction `known` stands if time runs out."""
    deadline, everything = Deadline(seconds), np.arange(len(design.question.points))
    thresholds: list[Threshold] = []
    left, complete = everything, len(perfect) == len(everything)
    with suppress(OutOfReach):
        while np.isin(left, perfect).any():
            round_ = thresholds[-1].round + 1 if thresholds else 0
            found = _fewest(design, list(_thresholds(design, terms, left, round_, deadline)))
            if not found:
                break
            thresholds += found
            left = left[~np.isin(left, np.concatenate([each.rows for each in found]))]
    left = left[np.isin(left, perfect)]
    # One weighted sum says more of complete separation than a list of partial rules.
    if complete and (len(left) or len({design.columns[each.term] for each in thresholds}) > 2):
        thresholds, left = [], perfect
    direction: Vector = known if len(left) else {}
    with suppress(OutOfReach):
        for found_direction in _ever_fewer_columns(design, basis, left, deadline):
            direction = found_direction
    return Causes(thresholds, direction, left)


def find_signs(
    design: Design, basis: Basis, perfect: Indices, seconds: float
) -> dict[int, int | None]:
    """For each term of the basis: +1 or -1, 0 if either sign will do, or None if time ran out.

    A sign is determined if the same rows cannot all be separated with that coefficient at 0.
    """
    signs: dict[int, int | None] = dict.fromkeys(j for vector in basis.values() for j in vector)
    deadline = Deadline(seconds)
    with suppress(OutOfReach):
        first = strict_direction(design, basis, perfect, deadline)
        assert not isinstance(first, Conflict)
        others = [first]
        for term in signs:
            if all(other.get(term, 0) * first.get(term, 0) > 0 for other in others):
                found = strict_direction(design, without(basis, [term]), perfect, deadline)
                if isinstance(found, Conflict):
                    signs[term] = 1 if first[term] > 0 else -1
                    continue
                others.append(found)
            signs[term] = 0
    return signs


def _thresholds(
    design: Design, terms: list[int], rows: Indices, round_: int, deadline: Deadline
) -> Iterator[Threshold]:
    positive = design.question.positive[rows]
    if positive.all() or not positive.any():
        return
    for term in deadline.watch(terms, every=1):
        values = design.floats([term], rows)[:, 0]
        for sign in (1, -1):
            along = sign * values
            if along[~positive].max() > along[positive].min():
                continue
            found = gap(design.part([term], rows), positive, [sign], deadline)
            if found.low > found.high:
                continue
            ends = [(True, found.low, found.low_row), (False, found.high, found.high_row)]
            if not design.question.fit_intercept:  # so the limit can only be 0
                ends = [(side, 0, row) for side, _, row in ends if found.low <= 0 <= found.high]
            for side, limit, row in ends:
                top, bottom = Fraction(limit).as_integer_ratio()
                score = {term: sign * bottom, design.intercept: -top}
                beyond = rows[design.signs(score, rows, deadline) == (1 if side else -1)]
                above = side == (sign > 0)
                # Rows outside a category are better named by their own categories.
                if len(beyond) and (above or not design.is_category(term)):
                    yield Threshold(term, above, sign * limit, int(rows[row]), side, beyond, round_)


def _fewest(design: Design, thresholds: list[Threshold]) -> list[Threshold]:
    """Greedily: the column that covers most goes first, and what adds no row is left out."""
    covered, chosen = np.zeros(len(design.question.points), bool), []
    reach: dict[int, int] = {}
    for each in thresholds:
        reach[design.columns[each.term]] = reach.get(design.columns[each.term], 0) + len(each.rows)
    for each in sorted(thresholds, key=lambda t: (-reach[design.columns[t.term]], t.term)):
        if not covered[each.rows].all():
            covered[each.rows] = True
            chosen.append(each)
    return chosen


def _ever_fewer_columns(
    design: Design, basis: Basis, rows: Indices, deadline: Deadline
) -> Iterator[Vector]:
    """Directions that separate these rows, each in fewer columns than the last."""
    if not len(rows):
        return
    terms = {j for vector in basis.values() for j in vector} - {design.intercept}

    def using(columns: set[int]) -> Vector | None:
        dropped = [j for j in terms if design.columns[j] not in columns]
        found = strict_direction(design, without(basis, dropped), rows, deadline)
        return None if isinstance(found, Conflict) else found

    every = {design.columns[j] for j in terms}
    direction = using(every)
    assert direction is not None
    yield direction
    own, sample = [j for j in direction if j in terms], rows[:: len(rows) // 1000 + 1]
    largest, influence = max(map(abs, direction.values())), dict.fromkeys(every, 0.0)
    for j, spread in zip(own, design.floats(own, sample).std(axis=0), strict=True):
        influence[design.columns[j]] += spread * (abs(direction[j]) / largest)
    # Drop the columns of least influence first: in large groups, and at last one by one.
    kept, size = sorted(every, key=influence.__getitem__), len(every)
    while size > 1:
        size, start = size // 2, 0
        while start < len(kept):
            fewer = kept[:start] + kept[start + size :]
            if found := using(set(fewer)):
                kept = fewer
                yield found
            else:
                start += size
    if len(kept) > 2 and len(every) <= _MOST_FOR_PAIRS:
        for pair in combinations(sorted(every), 2):
            if found := using(set(pair)):
                yield found
                return
