"""Large dense data is double-buffered and screened. Neither may change a single weight."""

import math
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import Perceptron

import perceptron_lab as lab
from perceptron_lab.learners import large


def plane(n, d, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, (X @ rng.normal(size=d) > 0.3) ^ (rng.random(n) < noise)


@pytest.fixture
def reads(monkeypatch):
    """The share of its rows that each screened pass read."""
    shares, learn_screened = [], large.learn_screened

    def counted(source, rows, *rest):
        picked, read, bad_row = learn_screened(source, rows, *rest)
        shares.append(read / len(rows))
        return picked, read, bad_row

    monkeypatch.setattr(large, "learn_screened", counted)
    return shares


def outcome(model):
    return model.coef_.tolist(), model.intercept_.tolist(), model.mistakes_.tolist()


@pytest.mark.parametrize("noise", [0, 0.05])
def test_the_weights_are_scikit_learns_on_integers(reads, noise):
    X = np.random.default_rng(0).integers(-99, 100, (40_000, 40)).astype(float)
    y = (X @ np.sqrt(np.arange(40)) > 7) ^ (np.random.default_rng(1).random(len(X)) < noise)
    ours = lab.Perceptron(max_iter=20, scale=False, keep="last", shuffle=False, stop="never")
    theirs = Perceptron(max_iter=20, shuffle=False, tol=None).fit(X, y)
    assert outcome(ours.fit(X, y))[:2] == (theirs.coef_.tolist(), theirs.intercept_.tolist())
    assert bool(reads) == (noise == 0)


@pytest.mark.parametrize("seed", range(24))
def test_any_settings_give_the_plain_runs_weights(monkeypatch, reads, seed):
    rng = np.random.default_rng(seed)

    def any_of(*choices):
        return choices[rng.integers(len(choices))]

    X, y = plane(30_000, any_of(1, 3, 17), any_of(0, 0, 0.001, 0.2), seed)
    X = (X * any_of(1, 1e-6, 1e6) + any_of(0, 5)).astype(any_of(np.float32, np.float64))
    weights = any_of(None, rng.integers(3, size=len(X)) / 2)
    model = lab.Perceptron(
        max_iter=14,
        eta0=any_of(1, 0.1, 1e-20),
        shuffle=any_of(True, False),
        scale=any_of(True, True, False),
        fit_intercept=any_of(True, True, False),
        keep=any_of("average", "last", "auto"),
        margin=any_of(0, 0, 0.5),
        tie=any_of("mistake", "positive"),
        stop="never",
    )
    plain = outcome(model.fit(X, y, sample_weight=weights))
    monkeypatch.setattr(large, "_LARGE_BYTES", 0)
    monkeypatch.setattr(large, "_BUFFER_ROWS", 50)
    monkeypatch.setattr(large, "_FEW_MISTAKES", math.inf)  # screen even where it does not pay
    assert outcome(model.fit(X, y, sample_weight=weights)) == plain
    assert reads


def test_rows_on_the_boundary_are_never_skipped(monkeypatch, reads):
    """Once the weights settle, these scores are rounding error, and only reading them tells."""
    X, y = plane(30_000, 4)
    model = lab.Perceptron(scale=False, keep="last", stop="never", max_iter=30, eta0=1e-7)
    w = np.array([[3.0, -1, 2, 0.7]])
    X[::50] -= (X[::50] @ w.T) * w / (w @ w.T)
    X, y = X.astype(np.float32), (X @ w[0] > 0)
    plain = outcome(model.fit(X, y, coef_init=w))
    monkeypatch.setattr(large, "_LARGE_BYTES", 0)
    assert outcome(model.fit(X, y, coef_init=w)) == plain
    assert min(plain[2]) > 0
    assert max(reads) < 0.1


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_first_bad_row_is_named(n_jobs):
    X, y = plane(40_000, 40)
    X[[20_001, 20_002, 30_000]] = 1e308
    with pytest.raises(lab.InputError, match="row 20001 overflowed"):
        lab.Perceptron(scale=False, shuffle=False, n_jobs=n_jobs).fit(X, y)


def noisy_fit(n_jobs):
    return outcome(lab.Perceptron(n_jobs=n_jobs).fit(*plane(150_000, 8, noise=0.1)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_more_fits_than_cores_agree_in_threads_and_forks():
    alone = noisy_fit(1)
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(noisy_fit, [2] * 12)) == [alone] * 12
    with multiprocessing.get_context("fork").Pool(3) as forks:
        assert forks.map_async(noisy_fit, [2] * 6).get(60) == [alone] * 6
