"""Which rows a logistic regression can predict perfectly, and which overlap. All exact.

Write a for a row's y·(x, 1). The likelihood rises for ever along coefficients β if every a·β ≥ 0,
and the rows with a·β > 0 are then predicted perfectly (Albert and Anderson, 1984). If positive
multiples of some rows add up to zero, each of them has a·β = 0 for every such β, and so has every
row in their span. So find a conflict, keep only the β that its rows leave free, and ask again.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from perceptron_lab.proofs.algebra import dependence, independent_columns, matrix_of, null_vectors
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.deciding import decide
from perceptron_lab.proofs.evidence import Conflict, Line, conflict_from, signed_row
from perceptron_lab.proofs.logistic.design import Design, Vector
from perceptron_lab.proofs.origin import decide_through_origin
from perceptron_lab.proofs.points import Floats, Indices, Integers, Points
from perceptron_lab.rules.numbers import smallest_integers

Basis = dict[int, Vector]  # each vector is under a term that no other vector has


class Overlap(NamedTuple):
    perfect: Indices
    direction: Vector  # a·β > 0 on the perfect rows, and 0 on the others
    basis: Basis  # of every β with a·β = 0 on the others
    conflicts: list[Conflict]  # each adds up to a vector in the span of the earlier ones' rows


def find_overlap(design: Design, deadline: Deadline) -> Overlap:
    rows, basis = np.arange(len(design.rows)), {j: {j: 1} for j in design.order}
    conflicts: list[Conflict] = []
    if design.question.fit_intercept:
        found = _decided(design, list(range(design.intercept)), rows, deadline)
    else:
        found = strict_direction(design, basis, rows, deadline, many_rows=True)
    while isinstance(found, Conflict):
        conflicts.append(found)
        basis = null_basis(design, {i for each in conflicts for i in each.rows}, deadline)
        rows = outside_span(design, basis, rows, deadline)
        found = strict_direction(design, basis, rows, deadline, many_rows=True)
    return Overlap(rows, found, basis, conflicts)


def dependent_terms(design: Design, overlap: Overlap, deadline: Deadline) -> Basis:
    """Each term that follows from earlier ones, with the relation: its score is 0 on every row."""
    n = len(design.question.points)
    if n < len(design.order):
        A, terms = _matrix(design, range(n), deadline)
        # As many independent terms as rows span everything. The relations would be huge.
        if terms and len(kept := {terms[k] for k in independent_columns(A)}) == n:
            return {j: {} for j in design.order if j not in kept}
    basis, rows = overlap.basis, overlap.perfect
    pool = {i for conflict in overlap.conflicts for i in conflict.rows}
    while len(rows):
        pool.update(_spread(rows, 2 * len(basis)).tolist())
        basis = null_basis(design, pool, deadline)
        rows = outside_span(design, basis, rows, deadline)
    return basis


def null_basis(design: Design, rows: Iterable[int], deadline: Deadline) -> Basis:
    """The coefficients that score 0 on all these rows, each under its last term in order."""
    A, terms = _matrix(design, _without_copies(design, rows, deadline), deadline)
    basis = {j: {j: 1} for j in set(design.order) - set(terms)}
    if terms and len(independent_columns(A)) < len(terms):
        for values in null_vectors(A, deadline):
            vector = {j: v for j, v in zip(terms, smallest_integers(values), strict=True) if v}
            basis[list(vector)[-1]] = vector
    return {j: basis[j] for j in design.order if j in basis}


def outside_span(design: Design, basis: Basis, rows: Indices, deadline: Deadline) -> Indices:
    """Those of the rows that some vector of the basis does not score 0."""
    inside = rows
    for vector in basis.values():
        inside = inside[design.signs(vector, inside, deadline) == 0]
    return np.setdiff1d(rows, inside, assume_unique=True)


def without(basis: Basis, terms: Iterable[int]) -> Basis:
    """The part of the span in which these terms have no coefficient."""
    basis = dict(basis)
    for term in terms:
        users = [key for key, vector in basis.items() if term in vector]
        if users:
            pivot = basis.pop(users.pop())
            for key in users:
                basis[key] = _combination([basis[key], pivot], [pivot[term], -basis[key][term]])
    return basis


def strict_direction(
    design: Design, basis: Basis, rows: Indices, deadline: Deadline, many_rows: bool = False
) -> Vector | Conflict:
    """A β in the span with a·β > 0 on all these rows, or a conflict among them within that span.

    It is sought on a pool of the rows, which takes in more until the answer holds for all.
    `many_rows` first tries for a conflict of many rows.
    """
    if not len(rows):
        return {}
    points, positive = design.question.points, design.question.positive
    terms = [j for j in basis if j != design.intercept]
    are_plain_columns = len(basis) > len(terms) > 0 and all(len(v) == 1 for v in basis.values())
    if are_plain_columns and not many_rows:
        return _decided(design, terms, rows, deadline)
    size = 4 * len(basis) + 20
    pool = _spread(rows, size)
    while True:
        P, factors = _projected(design, basis, pool, deadline)
        projected, units = _as_points(P)
        large = _conflict_of_many_rows(P, projected.floats, deadline) if many_rows else None
        found = large or decide_through_origin(projected, np.ones(len(pool), bool), deadline)
        if isinstance(found, Conflict):
            shares = ((int(pool[k]), v * factors[k]) for k, v in zip(*found, strict=True))
            return conflict_from(points, shares)
        weights = smallest_integers(list(map(Fraction, found.w, units)))
        direction = _combination(list(basis.values()), weights)
        sides = np.where(positive[rows], 1, -1)
        wrong = np.flatnonzero(design.signs(direction, rows, deadline) != sides)
        if not len(wrong):
            return direction
        pool, size = np.union1d(pool, _spread(rows[wrong], size)), size * 3 // 2


def total_conflict(design: Design, overlap: Overlap, deadline: Deadline) -> Conflict:
    """The conflicts as one, whose rows add up to exactly zero."""
    points = design.question.points
    total: dict[int, int] = {}  # for each row's whole form
    for conflict in overlap.conflicts:
        whole = [Fraction(v, points.row(i).denominator) for i, v in zip(*conflict, strict=True)]
        shares = dict(zip(conflict.rows, smallest_integers(whole), strict=True))
        A, _ = _matrix(design, [*total, *shares], deadline)
        earlier, rest = A[: len(total)], np.array([*shares.values()], object) @ A[len(total) :]
        if rest.any():
            kept = independent_columns(earlier.T)
            solution = dependence(np.vstack([earlier[kept], rest]).T, deadline)
            assert solution is not None
            *mend, scale = solution if solution[-1] > 0 else [-v for v in solution]
            # Enough of the earlier conflict keeps each of its multipliers positive.
            mends = dict(zip(np.array(list(total))[kept].tolist(), mend, strict=True))
            times = max(abs(v) // total[i] for i, v in mends.items()) + 1
            total = {i: times * v + mends.get(i, 0) for i, v in total.items()}
            shares = {i: scale * v for i, v in shares.items()}
        total |= shares
    return conflict_from(points, total.items())


def _without_copies(design: Design, rows: Iterable[int], deadline: Deadline) -> list[int]:
    """Rows of categories mostly repeat, and a copy adds nothing to their span."""
    distinct = {}
    for i in deadline.watch(rows, every=16):
        columns, numerators, denominator = design.question.points.row(i)
        distinct[*columns, *numerators, denominator] = i
    return list(distinct.values())


def _matrix(design: Design, rows: Iterable[int], deadline: Deadline) -> tuple[Integers, list[int]]:
    """The rows' whole forms, on the terms that they use, in order."""
    points, positive = design.question.points, design.question.positive
    A, used = matrix_of([signed_row(points, positive, i) for i in deadline.watch(rows, every=16)])
    place = {j: k for k, j in enumerate(used)}
    terms = [j for j in design.order if j in place]
    return A[:, [place[j] for j in terms]], terms


def _projected(
    design: Design, basis: Basis, rows: Indices, deadline: Deadline
) -> tuple[Integers, list[int]]:
    """Each row's a·β for each β of the basis, and the factors that bring the rows to one size."""
    A, terms = _matrix(design, rows.tolist(), deadline)
    bits = [design.question.points.row(i).denominator.bit_length() for i in rows.tolist()]
    factors = [1 << (max(bits) - own) for own in bits]
    place, P = {j: k for k, j in enumerate(terms)}, np.zeros((len(rows), len(basis) or 1), object)
    for k, vector in enumerate(deadline.watch(basis.values(), every=16)):
        for j in vector.keys() & place.keys():
            P[:, k] += A[:, place[j]] * vector[j]
    return P * np.array(factors, object)[:, None], factors


def _as_points(P: Integers) -> tuple[Points, list[int]]:
    """With each column's unit: one of long numbers is divided to fit in floats."""
    units = [1 << max(value.bit_length() - 50, 0) for value in np.abs(P).max(axis=0)]
    floats = (P / np.array(units, object)).astype(float)

    def written(i: int) -> Iterable[tuple[int, Fraction]]:
        return enumerate(map(Fraction, P[i], units))

    return Points(floats, written, whole=max(units) == 1), units


def _conflict_of_many_rows(P: Integers, floats: Floats, deadline: Deadline) -> Conflict | None:
    """Multipliers that cancel the sum of many rows at once, if floats can find them.

    Rows of categories often conflict in pairs, and each pair alone would take a round.
    """
    from scipy.optimize import nnls

    Z = floats / np.maximum(np.abs(floats).max(axis=0), 1e-300)
    rows = np.arange(len(Z))
    while len(rows):
        deadline.check()
        shares, _ = nnls(Z.T, -Z[rows].sum(axis=0), maxiter=30 * len(Z))
        # What cannot be cancelled points along a direction that separates some of the rows.
        overlapping = Z[rows] @ (shares @ Z + Z[rows].sum(axis=0)) < 1e-8
        if overlapping.all():
            used = np.flatnonzero(shares > 1e-10)
            solution = dependence(np.vstack([P[used], P[rows].sum(axis=0)]).T, deadline)
            if solution is None or min(solution) < 0 < max(solution) or not solution[-1]:
                return None
            found = dict.fromkeys(rows.tolist(), abs(solution[-1]))
            for k, share in zip(used.tolist(), solution[:-1], strict=True):
                found[k] = found.get(k, 0) + abs(share)
            return Conflict(list(found), list(found.values()))
        rows = rows[overlapping]
    return None


def _decided(
    design: Design, terms: list[int], rows: Indices, deadline: Deadline
) -> Vector | Conflict:
    """Whether a line in these terms separates the rows."""
    points = design.question.points
    if (len(rows), terms) != (len(points), list(range(points.width))):
        points = design.part(terms, rows)
    found = decide(points, design.question.positive[rows], deadline)
    if isinstance(found, Line):
        weights = zip([*terms, design.intercept], [*found.w, found.b], strict=True)
        return {j: weight for j, weight in weights if weight}
    return Conflict(rows[found.rows].tolist(), found.multipliers)


def _combination(vectors: list[Vector], weights: list[int]) -> Vector:
    total: Vector = {}
    for vector, weight in zip(vectors, weights, strict=False):
        for j, value in vector.items():
            total[j] = total.get(j, 0) + weight * value
    whole = smallest_integers(list(total.values()))
    return {j: value for j, value in zip(total, whole, strict=True) if value}


def _spread(rows: Indices, most: int) -> Indices:
    return rows[:: len(rows) // max(most, 1) + 1] if len(rows) > 2 * most else rows
