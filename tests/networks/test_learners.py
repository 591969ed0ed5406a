"""The MLP and the kernel perceptron."""

import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.neural_network import MLPClassifier
from sklearn.utils import estimator_checks

import perceptron_lab as lab

GATE, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


ORDER_MATTERS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "one long step is not several short ones"
    for kind in ("dense", "sparse")
}


@estimator_checks.parametrize_with_checks(
    [lab.MLP(), lab.KernelPerceptron(), lab.Features()],
    expected_failed_checks=lambda _: ORDER_MATTERS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_two_hidden_units_solve_xor_on_every_seed_and_own_up_to_restarts():
    models = [lab.MLP(hidden=(2,), random_state=seed).fit(GATE, XOR) for seed in range(100)]
    assert all(model.predict(GATE).tolist() == XOR for model in models)
    assert all(("restarted" in model.message_) == (model.restarts_ > 0) for model in models)
    assert 0 < sum(model.restarts_ > 0 for model in models) < 100


@pytest.mark.parametrize("solver", ["sgd", "adam"])
@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_training_retraces_scikit_learns_from_the_same_start(solver, activation, n_classes):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 4)), np.arange(60) % n_classes
    shared = {"solver": solver, "batch_size": 20, "shuffle": False}
    ours = lab.MLP((5, 3), activation=activation, scale=False, stop="never", **shared)
    start = ours.set_params(max_iter=1, learning_rate=1e-300).fit(X, y).network_.layers
    ours.set_params(max_iter=15, learning_rate=0.05, l2=0.01).fit(X, y)

    name = activation.replace("sigmoid", "logistic")
    peer = MLPClassifier((5, 3), name, alpha=0.01 * 20, learning_rate_init=0.05, **shared)
    peer.set_params(nesterovs_momentum=False, max_iter=1, warm_start=True).fit(X, y)
    peer.coefs_, peer.intercepts_ = [W.T.copy() for W, _ in start], [b.copy() for _, b in start]
    peer.set_params(max_iter=15, n_iter_no_change=99).fit(X, y)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hidden": (5, 3), "solver": "sgd", "l1": 0.01, "l2": 0.02},
        {"hidden": (4,), "activation": "sigmoid", "loss": "squared", "learning_rate": 0.05},
        {"hidden": (), "class_weight": "balanced", "scale": False},
    ],
)
def test_a_tiny_job_needs_no_kernel_and_ends_as_it_would_compiled(
    settings, storage, n_classes, monkeypatch
):
    rng = np.random.default_rng(0)
    X, y = storage(rng.normal(2, size=(14, 3))), np.arange(14) % n_classes
    model = lab.MLP(max_iter=50, restarts=1, **settings)
    with monkeypatch.context() as patch:
        patch.delattr("perceptron_lab.learners.mlp.run_batches")
        tiny = clone(model).fit(X, y, sample_weight=np.arange(14))
    monkeypatch.setattr("perceptron_lab.learners.mlp._NUMPY_ROWS", 0)
    model.fit(X, y, sample_weight=np.arange(14))
    assert tiny.message_ == model.message_
    assert_allclose(tiny.loss_curve_, model.loss_curve_, rtol=1e-7)
    assert_allclose(tiny.predict_proba(X), model.predict_proba(X), atol=1e-7)


def test_the_sigmoid_neuron_is_logistic_regression():
    X, y = make_moons(200, noise=0.3, random_state=0)
    ours = lab.MLP(hidden=(), l2=0, max_iter=2000, stop="never").fit(X, y)
    assert_allclose(
        ours.predict_proba(X), LogisticRegression(C=1e9).fit(X, y).predict_proba(X), atol=2e-3
    )


def test_l1_empties_idle_weights():
    X = np.random.default_rng(0).normal(size=(300, 6))
    ((W, _),) = lab.MLP(hidden=(), l1=0.03, stop="never").fit(X, X[:, 0] > 0).network_.layers
    assert np.abs(W[0, 1:]).max() < 0.01 < 1 < W[0, 0]


@pytest.mark.parametrize(
    "model",
    [
        lab.MLP(),
        lab.MLP(loss="squared"),
        lab.MLP(solver="sgd"),
        lab.KernelPerceptron(),
        lab.KernelPerceptron("rbf"),
    ],
)
def test_raw_and_sparse_data_work_by_default_and_survive_saving(model, tmp_path):
    X, y = load_wine(return_X_y=True)
    model.fit(X, y)
    assert (model.converged_, model.score(X, y)) == (True, 1)
    assert model.fit(sparse.csr_array(X[::2]), y[::2]).score(X[1::2], y[1::2]) > 0.88
    lab.save(model, tmp_path / "model")
    loaded = lab.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded._scores(X), model._scores(X))


@pytest.mark.parametrize("kernel", ["poly", "rbf"])
@pytest.mark.parametrize("keep", ["last", "average", "voted"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_kernel_perceptron_matches_a_naive_one(kernel, keep, n_classes, monkeypatch):
    # One block that keeps all its kernel values; one that runs out of room; and small blocks.
    run = "perceptron_lab.learners.kernel"
    if keep == "average":
        monkeypatch.setattr(f"{run}._CACHE_BYTES", 0)
        monkeypatch.setattr(f"{run}._CACHE_BYTES_A_ROW", 800)
    elif keep == "voted":
        monkeypatch.setattr(f"{run}._ONE_NARROW_BLOCK", 0)
    monkeypatch.setattr("perceptron_lab.models.kernel._TILE_ROWS", 2)
    rng = np.random.default_rng(1)
    X, y, new = (
        rng.normal(size=(600, 3)),
        rng.integers(n_classes, size=600),
        rng.normal(size=(9, 3)),
    )
    function = {
        "poly": lambda A: polynomial_kernel(A, X, 3, 0.5),
        "rbf": lambda A: rbf_kernel(A, X, 0.5),
    }[kernel]
    K, to_new, expected = function(X), function(new), []
    for unit in [1] if n_classes == 2 else range(n_classes):
        alpha, history = np.zeros(600), []
        for i in [*range(600)] * 2:
            sign = 1 if y[i] == unit else -1
            alpha[i] += sign * (sign * (K[i] @ alpha) <= 0)
            history.append(to_new @ alpha)
        expected.append(
            {
                "last": history[-1],
                "average": np.mean(history, 0),
                "voted": np.sign(history).mean(0),
            }[keep]
        )
    model = lab.KernelPerceptron(kernel, degree=3, gamma=0.5, max_iter=2, keep=keep, scale=False)
    model.set_params(shuffle=False, stop="never").fit(X, y)
    assert_allclose(model.decision_function(new), np.transpose(expected).squeeze(), atol=1e-7)


def test_the_kernel_perceptron_holds_no_square_matrix():
    X, y = make_moons(12_000, noise=0.3, random_state=0)
    model = lab.KernelPerceptron("rbf", max_iter=2).fit(X[:50], y[:50])
    tracemalloc.start()
    accuracy = model.fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.9
    assert peak < len(X) ** 2 / 2


@pytest.mark.parametrize("model", [lab.MLP((64,)), lab.KernelPerceptron()])
def test_ctrl_c(interrupted, model):
    X, y = load_digits(return_X_y=True)
    model.set_params(max_iter=1, stop="never").fit(X, y)
    assert interrupted(lambda: model.set_params(max_iter=50_000).fit(X, y)) < 0.5


@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_sparse_rows_train_the_same_network_as_dense_ones(solver):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(205, 30)) * (rng.random((205, 30)) < 0.3)
    X[:, 3], X[7] = 2000 + rng.normal(size=205), 0  # a centred column, and an empty row
    model = lab.MLP((7, 4), solver=solver, batch_size=32, max_iter=5, stop="never")
    y = np.arange(205) % 3
    expected = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(sparse.csr_array(X), y).predict_proba(X), expected, atol=1e-8)


def test_dense_rows_that_are_mostly_zeros_train_the_same_network(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.random((1100, 1000)) * (rng.random((1100, 1000)) < 0.1)
    model, y = lab.MLP((64,), max_iter=1, stop="never"), X[:, :500].sum(axis=1) > 25
    skipping = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr("perceptron_lab.learners.mlp._SPARSE_UNITS", 65)
    assert_allclose(model.fit(X, y).predict_proba(X), skipping, atol=1e-8)


def test_wide_sparse_rows_are_never_written_out():
    X = sparse.random_array((2000, 200_000), density=2e-5, format="csr", rng=0)
    model = lab.MLP((2,), batch_size=2000, learning_rate=0.3, max_iter=20)
    y = np.arange(2000) % 2
    assert model.fit(X, y).score(X, y) > 0.95


@pytest.mark.parametrize("offset", [0, 1e6])
def test_many_float32_rows_score_as_their_float64_copies(offset):
    X, y = make_moons(3000, noise=0.1, random_state=0)
    X = (8 * X + offset).astype(np.float32)
    model = lab.MLP((16,), max_iter=5, stop="never").fit(wide := X.astype(np.float64), y)
    (W, b), (V, c) = model.network_.layers
    expected = 1 / (1 + np.exp(-np.tanh(wide @ W.T + b) @ V[0] - c))
    assert_allclose(model.predict_proba(wide)[:, 1], expected, atol=1e-9)
    assert_allclose(model.predict_proba(X)[:, 1], expected, atol=1e-5)
    X[2999, 1] = np.inf
    with pytest.raises(lab.InputError, match="row 2999, column 1"):
        model.predict(X)


@pytest.mark.parametrize(("width", "density"), [(40, 0.5), (200, 0.05), (3000, 0.002)])
def test_each_sparse_product_gives_the_dense_kernel(width, density):
    X = sparse.random_array((150, width), density=density, format="csr", rng=0)
    model, y = lab.KernelPerceptron("rbf", max_iter=3, stop="never"), np.arange(150) % 3
    expected = model.fit(X.toarray(), y).decision_function(X.toarray())
    assert_allclose(model.fit(X, y).decision_function(X), expected, atol=1e-9)
    assert_allclose(model.decision_function(X[:1]), expected[:1], atol=1e-9)


def test_an_unscaled_rbf_kernel_sees_only_distances():
    X, y = make_moons(100, noise=0.05, random_state=0)
    assert lab.KernelPerceptron("rbf", gamma=2, scale=False).fit(X + 1e9, y).converged_


def fitted_scores(model):
    X, y = make_moons(300, noise=0.3, random_state=0)
    return clone(model).fit(X, y)._scores(X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("model", [lab.MLP(stop="never"), lab.KernelPerceptron(stop="never")])
def test_fits_in_threads_and_forked_processes_agree(model):
    expected = fitted_scores(model)
    with ProcessPoolExecutor(2, get_context("fork")) as forks:
        results = list(forks.map(fitted_scores, [model] * 2, timeout=60))
    with ThreadPoolExecutor(4) as threads:
        results += threads.map(fitted_scores, [model] * 4)
    assert_array_equal(results, [expected] * 6)
