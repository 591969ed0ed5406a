"""One exact solve, by FLINT. Run as a script, it takes and gives pickles on its pipes."""

import pickle
import sys

from flint import fmpz_mat


def null_vector(matrix: list[list[int]]) -> list[int] | None:
    """Whole x with matrix·x = 0, if there is just one, up to scale."""
    basis, nullity = fmpz_mat(matrix).nullspace()
    return [int(basis[i, 0]) for i in range(basis.nrows())] if nullity == 1 else None


if __name__ == "__main__":
    pickle.dump(null_vector(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
