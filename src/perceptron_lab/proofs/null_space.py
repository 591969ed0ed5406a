"""One exact solve, by FLINT. Run as a script, it takes and gives pickles on its pipes."""

import pickle
import sys

from flint import fmpz_mat


def null_vectors(matrix: list[list[int]]) -> list[list[int]]:
    """A basis of the whole x with matrix·x = 0. Each ends at a column that the others lack."""
    basis, nullity = fmpz_mat(matrix).nullspace()
    return [[int(basis[i, k]) for i in range(basis.nrows())] for k in range(nullity)]


if __name__ == "__main__":
    pickle.dump(null_vectors(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
