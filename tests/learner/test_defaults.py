"""The defaults are right on inputs that trip other perceptrons."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import perceptron_lab as lab

Q = np.array([[-2, -1], [-1, -2], [1, 2], [2, 1]])
HALVES = [0, 0, 1, 1]
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
STEPS = np.arange(1.0, 5.0)[:, None]


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "X", [STEPS, STEPS + 2018, STEPS + 1.7e9, STEPS + 1.7e12, STEPS * 1e-300, STEPS * 1e300]
)
def test_offset_and_scale_do_not_matter(storage, X):
    for seed in range(20):
        model = lab.Perceptron(random_state=seed).fit(storage(X), HALVES)
        assert model.converged_
        assert model.predict(X).tolist() == HALVES


def test_float32_years():
    X = (STEPS + 2018).astype(np.float32)
    assert lab.Perceptron().fit(X, HALVES).score(X, HALVES) == 1


@pytest.mark.parametrize("multiclass", ["ovr", "argmax"])
def test_raw_wine(multiclass):
    X, y = load_wine(return_X_y=True)
    model = lab.Perceptron(multiclass=multiclass).fit(X, y)
    assert (model.converged_, model.stop_reason_, model.score(X, y)) == (True, "converged", 1)


@pytest.mark.parametrize("digit", [0, 2, 4, 5, 6, 7])
def test_separable_digits_end_with_no_error(digit):
    X, y = load_digits(return_X_y=True)
    assert lab.Perceptron().fit(X, y == digit).score(X, y == digit) == 1


@pytest.mark.filterwarnings("error")
def test_xor_says_that_it_did_not_converge_and_why():
    model = lab.Perceptron().fit(GATE, [0, 1, 1, 0])
    assert "no line separates" in model.message_
    assert model.converged_ is False
    assert model.stop_reason_ == "plateau"


def test_overlapping_irises_are_good_on_every_seed():
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    assert min(lab.Perceptron(random_state=s).fit(X, y).score(X, y) for s in range(50)) >= 0.94


def test_noise_stops_soon_with_weights_near_the_truth():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50_000, 5))
    truth = X.sum(axis=1) > 0
    model = lab.Perceptron().fit(X, truth ^ (rng.random(len(X)) < 0.1))
    assert model.stop_reason_ == "plateau"
    assert model.n_iter_ < 10
    assert model.score(X, truth) > 0.98


@pytest.mark.parametrize("tie", ["mistake", "positive", "negative"])
@pytest.mark.parametrize("keep", ["auto", "average", "pocket"])
def test_converged_means_every_row_is_right(tie, keep):
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 4, (10, 2))
        y = np.mean(X @ [2, -3]) < X @ [2, -3]
        model = lab.Perceptron(tie=tie, keep=keep, random_state=seed).fit(X / 10, y)
        assert model.converged_ == (model.score(X / 10, y) == 1)
        assert model.converged_ or (keep, model.stop_reason_) == ("average", "clean epoch")


def test_scaling_is_standardising_first():
    X, y = load_wine(return_X_y=True)
    Z = StandardScaler().fit_transform(X)
    inside, outside = lab.Perceptron().fit(X, y), lab.Perceptron(scale=False).fit(Z, y)
    assert_allclose(inside.decision_function(X), outside.decision_function(Z), atol=1e-9)


def test_no_intercept_means_none_after_scaling_too():
    model = lab.Perceptron(fit_intercept=False, init="random").fit(Q + 1, HALVES)
    assert model.intercept_.tolist() == [0]


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_sparse_gives_the_dense_model(index_type):
    digits, y = load_digits(return_X_y=True)
    for X, labels in [(STEPS, HALVES), (digits[:300], y[:300] == 8)]:
        csr = sparse.csr_array(X)
        csr.indices, csr.indptr = csr.indices.astype(index_type), csr.indptr.astype(index_type)
        dense, thin = lab.Perceptron().fit(X, labels), lab.Perceptron().fit(csr, labels)
        assert_allclose(thin.coef_, dense.coef_, atol=1e-9)
        assert_allclose(thin.intercept_, dense.intercept_, atol=1e-9)


@pytest.mark.parametrize("pair", [(-1, 1), (1, 2), ("no", "yes"), (False, True), (-0.5, 0.5)])
@pytest.mark.parametrize("copies", [1, 30, 2000])
def test_answers_come_in_the_users_labels(pair, copies):
    y = np.tile(np.repeat(pair, 2), copies)
    predicted = lab.Perceptron().fit(np.tile(Q, (copies, 1)), y).predict(Q)
    assert_array_equal(predicted, y[:4], strict=True)


def test_a_rare_class_is_found():
    y = np.zeros(5000, int)
    y[[1, 4998]] = 7, -3
    assert lab.Perceptron().fit(y[:, None], y).classes_.tolist() == [-3, 0, 7]


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_work_and_reordered_columns_are_named(library):
    frame = library.DataFrame({"height": Q[:, 0], "width": Q[:, 1] / 2})
    model = lab.Perceptron().fit(frame, library.Series(["a", "a", "b", "b"]))
    assert model.predict(frame).tolist() == ["a", "a", "b", "b"]
    with pytest.raises(ValueError, match="'width' where 'height'"):
        model.predict(frame[["width", "height"]])


def test_rows_of_zero_weight_change_nothing():
    X, y = load_wine(return_X_y=True)
    kept = np.arange(len(y)) % 3 > 0
    weighted = lab.Perceptron().fit(np.where(kept[:, None], X, 1e6), y, sample_weight=kept)
    assert weighted.converged_
    assert_allclose(weighted.coef_, lab.Perceptron().fit(X[kept], y[kept]).coef_)


def test_threads_do_not_change_the_result():
    X, y = load_digits(return_X_y=True)
    one, *others = (lab.Perceptron(n_jobs=n, max_iter=30).fit(X, y) for n in (1, 2, 7))
    for other in others:
        assert_array_equal(other.coef_, one.coef_)
        assert_array_equal(other.mistakes_, one.mistakes_)


def test_a_random_start_is_small_and_seeded():
    def start(seed):
        model = lab.Perceptron(init="random", random_state=seed, scale=False, max_iter=1)
        return model.fit(np.zeros((2, 5000)), [0, 1]).coef_

    assert start(1).std() == pytest.approx(0.01, rel=0.05)
    assert_array_equal(start(1), start(1))
    assert (start(1) != start(2)).all()


@pytest.mark.parametrize("n_classes", [2, 30])
@pytest.mark.parametrize("layout", ["uint8", "bool", "float32", "float64", "Fortran"])
def test_many_rows_are_scored_as_one_product_would(layout, n_classes):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(20_001, 30))
    X = np.asfortranarray(X) if layout == "Fortran" else X.astype(layout)
    model = lab.Perceptron(max_iter=1, scale=False, keep="last", stop="never")
    model.fit(X[:300].astype(float), np.arange(300) % n_classes)
    scores = X.astype(float) @ model.coef_.T + model.intercept_
    assert np.array_equal(model.decision_function(X), scores.squeeze())
    assert np.array_equal(model.predict(X), scores.argmax(1) if n_classes > 2 else scores[:, 0] > 0)


def test_rare_features_are_learned_from_many_rows():
    """Column k is used with chance 1/k, as words are, so most get few updates in an epoch."""
    random, n, width = np.random.default_rng(0), 230_000, 2**15
    columns = (width ** random.random(10 * n)).astype(np.int32) - 1
    X = sparse.csr_array((np.ones(10 * n), columns, np.arange(0, 10 * n + 1, 10, dtype=np.int32)))
    X.sum_duplicates()
    scores = X @ random.standard_normal(X.shape[1])
    y = (scores > np.median(scores)) ^ (random.random(n) < 0.05)
    ours, peer = (
        model.fit(X[:210_000], y[:210_000]).score(X[210_000:], y[210_000:])
        for model in (lab.Perceptron(), LinearSVC(C=0.1, dual=True, tol=0.1))
    )
    assert ours > peer - 0.01
