import pickle
import re
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import nnls
from sklearn.svm import SVC

import perceptron_lab as lab
from perceptron_lab.proofs import float_margin, report
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.widest import mistake_bound, widest_line
from perceptron_lab.writing.formats import render


@pytest.mark.parametrize("seed", range(8))
def test_through_the_origin_the_margin_is_the_distance_to_the_hull(seed):
    X = np.random.default_rng(seed).normal(size=(60, 4)).round(2)
    X = X[(0.1 if seed % 2 else -np.inf) < X @ [1, -2, 3, 1]]  # odd seeds have one class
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


def encloses(bounds, square):
    return F(bounds.lower) ** 2 <= square <= F(bounds.upper) ** 2


def awkward(seed):
    """Rows that a line through the origin separates, in each form that rounding could upset."""
    rng = np.random.default_rng(seed)
    n, d = [(40, 5), (8, 20), (14, 12)][seed % 3]
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < 0.8)
    X[:, 0] = np.resize([1, -1], n) * rng.uniform(0.1, 1, n)
    forms = [
        X,
        X * 10.0 ** rng.integers(-5, 6, d),
        X * 10.0 ** rng.integers(-4, 5, (n, 1)),
        X * 10.0 ** rng.integers(-200, 200),
        X + np.append(0, 10.0 ** rng.integers(1, 13, d - 1)),
        X * np.append(10.0 ** -rng.integers(2, 12), np.ones(d - 1)),
        np.vstack([X, X]).round(1),
        (X * 10).astype(int),
        X.astype(np.float32),
        sparse.csr_array(X.astype(np.float32)),
        [[F(value) / 3 for value in row] for row in X],
    ]
    points = as_points(forms[seed % len(forms)])
    return points, np.arange(len(points)) % 2 == 0


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("seed", range(66))
def test_the_bounds_are_tight_and_enclose_the_exact_values(seed, fit_intercept):
    given = *awkward(seed), Deadline(None), fit_intercept
    widest, bound = widest_line(*given), mistake_bound(*given)
    assert encloses(widest.margin_bounds, widest.margin_squared)
    assert widest.margin == pytest.approx(widest.exact().margin, rel=1e-9, abs=0)
    assert encloses(bound.margin_bounds, bound.margin_squared)
    assert encloses(bound.radius_bounds, bound.radius_squared)
    least, most = bound.updates_bounds
    assert least <= bound.updates == bound.radius_squared // bound.margin_squared <= most


@pytest.mark.parametrize("seed", range(33))
def test_even_loose_bounds_hold(seed, monkeypatch):
    monkeypatch.setattr(float_margin, "_TOLERANCE", 1e300)
    widest = widest_line(*awkward(seed), Deadline(None))
    assert encloses(widest.margin_bounds, widest.margin_squared)


@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
@pytest.mark.parametrize("shape", [(300, 40), (40, 300)])
def test_ordinary_data_needs_no_fractions(shape, form, monkeypatch):
    for name in ("exact_widest", "exact_bound"):
        monkeypatch.setattr(f"perceptron_lab.proofs.widest.{name}", lambda *_: pytest.fail("exact"))
    X = np.random.default_rng(0).normal(size=shape)
    y = X.sum(axis=1) > 1
    proof = lab.separability(form(X), y)
    widest, svm = proof.widest(), SVC(kernel="linear", C=1e10, tol=1e-7).fit(X, y)
    assert widest.coef == pytest.approx(svm.coef_[0], abs=1e-3)
    assert widest.intercept == pytest.approx(svm.intercept_[0], abs=1e-3)
    assert widest.to_show()[0].support == tuple(sorted(svm.support_))
    assert proof.mistake_bound().updates > 0


def test_the_text_says_which_figures_are_bounds():
    X = np.random.default_rng(0).normal(size=(30, 80))
    proof = lab.separability(X, X[:, 0] > 0)
    widest = pickle.loads(pickle.dumps(proof.widest()))
    assert widest.exact(time_limit=0) is None
    text = " ".join(render(report.widest(proof.question, widest), "text", False).split())
    lower, upper = re.search(r"at least (\S+) and at most (\S+)\. .* estimates", text).groups()
    assert F(lower) ** 2 < widest.margin_squared < F(upper) ** 2


def test_a_whole_number_of_updates_is_not_rounded_down():
    bound = mistake_bound(as_points(np.eye(7)), np.ones(7, bool), Deadline(None), False)
    assert (bound.updates_bounds, bound.updates) == ((6, 7), 7)
