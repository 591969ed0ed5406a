"""Exact linear algebra on arrays of Python's whole numbers. FLINT loads when it is first used."""

import math
import pickle
import subprocess
import sys
from collections.abc import Sequence

import numpy as np

from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.points import Integers

_LONG_SOLVE = 1  # second
_PRIME = 2**61 - 1


def matrix_of(rows: Sequence[dict[int, int]]) -> tuple[Integers, list[int]]:
    """Sparse rows as an array of the columns that they use, and those columns."""
    columns = sorted(set().union(*rows))
    place = {j: k for k, j in enumerate(columns)}
    matrix = np.zeros((len(rows), len(columns)), object)
    for dense, row in zip(matrix, rows, strict=True):
        dense[[place[j] for j in row]] = np.array(list(row.values()), object)
    return matrix, columns


def product(A: Integers, B: Integers) -> Integers:
    from flint import fmpz_mat

    entries = (fmpz_mat(A.tolist()) * fmpz_mat(B.tolist())).entries()
    return np.array(list(map(int, entries)), object).reshape(len(A), -1)


def independent_columns(A: Integers) -> list[int]:
    """Found modulo a prime, so once in a very long while there could have been more."""
    from flint import nmod_mat

    reduced, rank = nmod_mat(A.tolist(), _PRIME).rref()
    pivots = [-1]
    for i in range(rank):
        pivots.append(next(j for j in range(pivots[-1] + 1, A.shape[1]) if reduced[i, j]))
    return pivots[1:]


def dependence(A: Integers, deadline: Deadline) -> list[int] | None:
    """The null vector of A, if there is just one, up to scale."""
    basis = null_vectors(A, deadline)
    return basis[0] if len(basis) == 1 else None


def null_vectors(A: Integers, deadline: Deadline) -> list[list[int]]:
    """A basis of the null space. Each vector ends at a column that the others lack."""
    from perceptron_lab.proofs import null_space

    height, width = A.shape
    if solve_seconds(height, width, max(A.max(), -A.min()).bit_length()) < _LONG_SOLVE:
        return null_space.null_vectors(A.tolist())
    # FLINT heeds neither a time limit nor Ctrl-C, but a process of its own can be ended.
    try:
        solved = subprocess.run(
            [sys.executable, "-P", null_space.__file__],
            input=pickle.dumps(A.tolist()),
            capture_output=True,
            timeout=deadline.remaining if math.isfinite(deadline.remaining) else None,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise deadline.passed() from None
    except subprocess.CalledProcessError:
        raise OutOfReach("an exact solve was ended, perhaps for lack of memory") from None
    return pickle.loads(solved.stdout)  # type: ignore[no-any-return]


def solve_seconds(height: int, width: int, bits: int) -> float:
    """Roughly how long `null_vectors` takes on a matrix of numbers of so many bits."""
    return min(height, width) * height * width * (bits + 40) ** 2 / 3e11
