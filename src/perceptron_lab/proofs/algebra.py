"""Exact linear algebra on whole numbers, by FLINT."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any


def matrix_of(rows: Sequence[dict[int, int]]) -> Any:
    """Sparse rows as a matrix, without the columns that none of them uses."""
    from flint import fmpz_mat

    columns = sorted(set().union(*rows)) or [0]
    return fmpz_mat([[row.get(j, 0) for j in columns] for row in rows])


def dependence(rows: Sequence[dict[int, int]]) -> list[int] | None:
    """Amounts of the rows that add up to zero, if there is just one such set, up to scale."""
    basis, nullity = matrix_of(rows).transpose().nullspace()
    return [int(basis[i, 0]) for i in range(len(rows))] if nullity == 1 else None


def solve(system: list[list[Any]], right: list[int]) -> list[Fraction] | None:
    """The solution of a square system, or None if it is singular."""
    from flint import fmpz_mat

    try:
        solution = fmpz_mat(system).solve(fmpz_mat([[value] for value in right]))
    except ZeroDivisionError:
        return None
    return [Fraction(int(value.p), int(value.q)) for value in solution.entries()]
