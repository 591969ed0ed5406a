from fractions import Fraction as F

import numpy as np
import pytest
from scipy.optimize import nnls

from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.widest import mistake_bound, widest_line


@pytest.mark.parametrize("seed", range(8))
def test_through_the_origin_the_margin_is_the_distance_to_the_hull(seed):
    X = np.random.default_rng(seed).normal(size=(60, 4)).round(2)
    X = X[X @ [1, -2, 3, 1] > (0.1 if seed % 2 else -np.inf)]  # odd seeds have one class
    y = X @ [1, -2, 3, 1.001] > 0
    signed = np.where(y, 1, -1)[:, None] * X
    shares = nnls(np.c_[signed, np.ones(len(X))].T, [0, 0, 0, 0, 1])[0]
    given = as_points(X), y, Deadline(None)
    widest, bound = widest_line(*given, False), mistake_bound(*given, False)
    assert widest.margin == pytest.approx(np.linalg.norm(shares @ signed) / shares.sum())
    exact = np.array([[F(str(value)) for value in row] for row in signed])
    assert (widest.b, min(exact @ widest.w)) == (0, 1)
    assert bound.margin_squared == widest.margin_squared
    assert bound.updates == max((exact**2).sum(axis=1)) // widest.margin_squared
