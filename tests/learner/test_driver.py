"""One driver for every learner and every dataset, and the weights of rows and classes."""

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.metrics.pairwise import rbf_kernel

import perceptron_lab as lab
from perceptron_lab.learners import dataset
from perceptron_lab.learners.dataset import Batch, MemoryDataset
from perceptron_lab.learners.settings import KernelSettings, NetworkSettings, Settings
from perceptron_lab.training.driver import fit
from perceptron_lab.training.evaluation import evaluate

ESTIMATORS = [lab.Perceptron, lab.KernelPerceptron, lab.MLP]


class Batches:
    """A dataset of many batches, one of them empty."""

    def __init__(self, X, codes, size=100):
        cuts = [slice(0, 0), *(slice(k, k + size) for k in range(0, len(codes), size))]
        self.parts = [Batch(X[cut], codes[cut]) for cut in cuts]
        self.class_counts = np.bincount(codes)
        self.n_classes, (self.n_rows, self.n_features) = len(self.class_counts), X.shape

    def batches(self, epoch):
        return iter(self.parts)


def in_one_batch(X, codes):
    return MemoryDataset(X, codes, codes.max() + 1)


def noisy(n_classes=2, n=400):
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 10, (n, 4)).astype(float)
    return X, (X @ rng.normal(size=(4, n_classes)) + rng.normal(0, 4, (n, n_classes))).argmax(1)


@pytest.mark.parametrize("keep", ["last", "average"])
def test_an_epoch_over_many_batches_is_the_textbook_epoch(keep):
    X, y = noisy()
    settings = Settings(5, scale=False, shuffle=False, keep=keep, class_weight={0: 3})
    result = fit(Batches(X, y), settings)
    history, mistakes = naive.binary(X, 2 * y - 1, 5, rates=np.where(y, 1, 3))
    expected = history[-1] if keep == "last" else history.mean(axis=0)
    assert_allclose(np.r_[result.predictor.coef[0], result.predictor.intercept], expected)
    assert result.mistakes == mistakes


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "settings",
    [
        Settings(shuffle=False),
        Settings(3, keep="pocket"),
        KernelSettings(max_iter=5, class_weight="balanced"),
        NetworkSettings(max_iter=9, batch_size=50, shuffle=False, class_weight="balanced"),
    ],
)
def test_many_batches_give_the_model_of_one(settings, storage):
    X, y = noisy(3)
    many, one = (fit(kind(storage(X), y), settings) for kind in (Batches, in_one_batch))
    assert_allclose(many.predictor.scores(X), one.predictor.scores(X), atol=1e-7)
    assert many.message == one.message


def test_a_streamed_network_learns_a_curve():
    X, y = make_moons(3000, noise=0.05, random_state=0)
    assert fit(Batches(X, y, 700), NetworkSettings()).converged


@pytest.mark.parametrize("settings", [KernelSettings(), Settings(keep="pocket")])
def test_a_learner_that_needs_every_row_refuses_what_cannot_fit(settings, monkeypatch):
    monkeypatch.setattr(dataset, "machine_memory", lambda: 20_000)
    with pytest.raises(lab.InputError, match="all 400 rows in memory"):
        fit(Batches(*noisy()), settings)
    with pytest.raises(lab.InputError, match="no checkpoint"):
        fit(Batches(*noisy()), settings, checkpoint=Saves())


class Saves(list):
    def load(self):
        return self[-1] if self else None

    save = list.append


@pytest.mark.parametrize("kind", [Batches, in_one_batch])
@pytest.mark.parametrize(
    "settings",
    [
        Settings(12),
        NetworkSettings(max_iter=12),
        NetworkSettings(max_iter=4, batch_size=400, restarts=2),
    ],
)
def test_a_run_resumed_after_any_epoch_gives_the_same_bytes(kind, settings):
    data, saves = kind(*noisy(3)), Saves()
    plain = fit(data, settings)
    results = [fit(data, settings, checkpoint=saves)]
    assert len(saves) == 12
    for done in range(1, 13):
        later = Saves(saves[:done])
        results.append(fit(data, settings, checkpoint=later))
        assert len(later) == 12  # no epoch ran twice
    assert results[3].resumed_after == 3
    X = noisy()[0]
    for result in results:
        assert_array_equal(result.predictor.scores(X), plain.predictor.scores(X))
        assert (result.mistakes, result.message) == (plain.mistakes, plain.message)


def test_confusions_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(dataset, "_BLOCK_VALUES", 99)
    X, y = noisy(3)
    predictor = fit(in_one_batch(X, y), Settings(2)).predictor
    predicted, odd = predictor.predict(X), np.arange(1, 400, 2)
    found, _ = evaluate(predictor, Batches(X, y), np.bincount(y))
    assert_array_equal(found.matrix(), confusion_matrix(y, predicted))
    some = MemoryDataset(X, np.where(np.arange(400) % 2, y, -1), 3, odd)
    found, _ = evaluate(predictor, some, some.class_counts)
    assert_array_equal(found.matrix(), confusion_matrix(y[odd], predicted[odd]))
    assert (found.n_rows, found.accuracy) == (200, np.mean(y[odd] == predicted[odd]))


def test_a_weighted_sigmoid_neuron_is_weighted_logistic_regression():
    X, y = make_moons(200, noise=0.3, random_state=0)
    weights, by_class = np.arange(200) % 4 * 50, {0: 1, 1: 5}
    ours = lab.MLP((), max_iter=2000, l2=0, stop="never", class_weight=by_class).fit(X, y, weights)
    theirs = LogisticRegression(C=1e9, class_weight=by_class).fit(X, y, weights)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=2e-3)


@pytest.mark.parametrize("one_block", [True, False])
def test_a_weighted_kernel_perceptron_matches_a_naive_one(one_block, monkeypatch):
    if not one_block:
        monkeypatch.setattr("perceptron_lab.learners.kernel._ONE_NARROW_BLOCK", 0)
    X, y = make_moons(900, noise=0.3, random_state=0)
    weights, signs = np.arange(900) % 4 / 3, 2 * y - 1
    K, alpha = rbf_kernel(X, gamma=2), np.zeros(900)
    for i in [*range(900)] * 3:
        if signs[i] * (K[i] @ alpha) <= 0:
            alpha[i] += signs[i] * weights[i] * (2 if y[i] else 1)
    model = lab.KernelPerceptron("rbf", gamma=2, max_iter=3, keep="last", class_weight={1: 2})
    model.set_params(scale=False, shuffle=False).fit(X, y, weights)
    assert_allclose(model.decision_function(X), K @ alpha, atol=1e-7)


@pytest.mark.parametrize("model", ["kernel", "mlp"])
def test_the_command_weights_classes(perceptron, file, model):
    X, y = make_moons(300, noise=0.6, random_state=0)
    data = file("a,b,label", *(f"{a},{b},{'ny'[k]}" for (a, b), k in zip(X, y, strict=True)))
    train = "train", data, "--model", model, "--holdout", 0, "--epochs", 20, "--class-weight"
    chosen = [np.sum(perceptron.json(*train, f"{k}=9")["confusion_matrix"], axis=0) for k in "ny"]
    assert chosen[0][0] > chosen[1][0]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("total", "storage"),
    [(1, np.float64), (1e9, np.float64), (-100, np.float32), (1, sparse.csr_array)],
)
def test_rounding_noise_in_a_constant_column_is_not_a_feature(estimator, total, storage):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), np.arange(200) % 2
    X[:, 0] = X[:, 0] / 9 + y
    shares = rng.random((200, 5), np.float32 if storage is np.float32 else np.float64)
    X[:, 2] = (total * shares / shares.sum(axis=1, keepdims=True)).sum(axis=1)
    assert np.ptp(X[:, 2]) > 0
    model = estimator().fit(storage(X), y)
    X[:, 2] = 0.999 * total
    assert model.score(storage(X), y) == 1


@pytest.mark.parametrize(("origin", "step"), [(1.7e15, 1), (1, 1e-12), (0, 1e-30)])
def test_small_steps_that_are_meant_are_still_learned(origin, step):
    steps = np.r_[0:3, 6:9]
    assert lab.Perceptron().fit(origin + step * steps[:, None], steps > 4).converged_


@pytest.mark.parametrize("kind", [Batches, in_one_batch])
def test_the_last_mistakes_are_those_of_every_class(kind):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(302, 2)), np.r_[np.arange(300) % 3, 3, 3]  # the rare class runs longest
    result = fit(kind(X, y), Settings(margin=0, multiclass="ovr"))
    assert result.mistakes[-1] < 20
    assert result.last_mistakes > 300


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("trained", "scored", "words"),
    [
        ([0, 1], ["0", "1"], "y holds text"),
        (["0", "1"], [0, 1], "y holds numbers"),
        (["a", "b"], [b"a", b"b"], "y holds bytes"),
        ([0, 1], np.array(["0", "1"], object), "y holds text"),
        ([0, 1], [0, np.nan], "NaN at row 1"),
        (["a", "b"], ["a", None], "no label at row 1"),
    ],
)
def test_score_refuses_labels_that_no_prediction_could_equal(estimator, trained, scored, words):
    with pytest.raises(ValueError, match=words):
        estimator().fit([[0], [1]], trained).score([[0], [1]], scored)


def test_score_takes_equal_numbers_of_any_type_and_new_classes():
    model = lab.Perceptron().fit([[0], [1]], [0, 1])
    labels = [0.0, 1.0], [False, True], np.array([0, 1], object), [0, 2]
    assert [model.score([[0], [1]], y) for y in labels] == [1, 1, 1, 0.5]
