"""The kernel perceptron's and the MLP's defaults, and the choices that solve offers."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification, make_moons
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import perceptron_lab as lab
from perceptron_lab.training import model_search

GATE, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def noisy_moons():
    """Few rows to learn from, with idle columns to overfit by, and many to test on."""
    X, y = make_moons(3300, noise=0.3, random_state=0)
    X = np.c_[X, np.random.default_rng(0).normal(size=(len(X), 3))]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    return (X[:300], y[:300]), (X[300:], y[300:])


@pytest.mark.parametrize("blocks", [False, True])
def test_the_default_kernel_matches_a_naive_argmax_rule(blocks, monkeypatch, tmp_path):
    if blocks:
        monkeypatch.setattr("perceptron_lab.learners.kernel._ONE_NARROW_BLOCK", 0)
    rng = np.random.default_rng(1)
    X, y, new = rng.normal(size=(600, 3)), rng.integers(4, size=600), rng.normal(size=(9, 3))
    K, alpha, total = rbf_kernel(X, X, 0.5) + 0.1, np.zeros((600, 4)), np.zeros((600, 4))
    mistakes = [0, 0, 0]
    for epoch, i in np.ndindex(3, 600):
        scores = K[i] @ alpha
        rival = np.where(np.arange(4) == y[i], -np.inf, scores).argmax()
        mistakes[epoch] += scores[y[i]] <= scores[rival]
        if scores[y[i]] - scores[rival] <= 4:
            alpha[i, [y[i], rival]] += 1, -1
        total += alpha
    model = lab.KernelPerceptron(gamma=0.5, max_iter=3, scale=False, shuffle=False, stop="never")
    lab.save(model.fit(X, y), tmp_path / "model")
    expected = (rbf_kernel(new, X, 0.5) + 0.1) @ total / 1800
    assert_allclose(lab.load(tmp_path / "model").decision_function(new), expected, atol=1e-7)
    assert model.mistakes_.tolist() == mistakes


@pytest.mark.parametrize(
    ("new", "old"),
    [
        (lab.KernelPerceptron(), lab.KernelPerceptron("poly", margin=0, multiclass="ovr")),
        (lab.MLP(), lab.MLP((16,), l2=0)),
    ],
)
def test_noise_is_not_overfitted_and_ends_without_a_warning(new, old):
    train, test = noisy_moons()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        accuracy = new.fit(*train).score(*test)
    assert (new.converged_, new.stop_reason_) == (False, "plateau")
    assert accuracy > SVC().fit(*train).score(*test) - 0.02
    assert accuracy > old.fit(*train).score(*test)


@pytest.mark.parametrize("kind", [lab.MLP, lab.KernelPerceptron])
def test_the_default_solves_xor_on_every_seed(kind):
    assert all(kind(random_state=seed).fit(GATE, XOR).converged_ for seed in range(100))


def test_keep_last_is_the_textbook_rule():
    X, y = make_classification(200, n_informative=4, n_classes=3, random_state=0)
    spelled = lab.KernelPerceptron("poly", degree=4, margin=0, multiclass="ovr", keep="last")
    assert_array_equal(
        lab.KernelPerceptron(keep="last").fit(X, y).decision_function(X),
        spelled.fit(X, y).decision_function(X),
    )


def test_the_kernel_can_be_asked_to_fit_every_row():
    X, y = make_moons(200, noise=0.15, random_state=0)
    model = lab.KernelPerceptron(gamma=3, stop="converged").fit(X, y)
    assert (model.converged_, model.score(X, y)) == (True, 1)


def test_a_vote_refuses_argmax():
    with pytest.raises(lab.InputError, match="ovr"):
        lab.KernelPerceptron(keep="voted", multiclass="argmax").fit(GATE, XOR)


def test_best_takes_the_most_accurate_and_gives_probabilities(perceptron, tmp_path):
    (X, y), test = noisy_moons()
    best = lab.solve(X, y, best=True, time_limit=None)
    assert {trial.kind for trial in best.trials} == set(model_search.KINDS)
    assert best.chosen.accuracy == max(trial.accuracy for trial in best.trials)
    assert "simplest good" in str(best)
    assert "most accurate" in str(best)
    probabilities = best.predict_proba(test[0])
    assert_array_equal(probabilities.argmax(axis=1), best.predict(test[0]))
    assert log_loss(test[1], probabilities) < 0.4

    data, saved = tmp_path / "data.csv", tmp_path / "model"
    np.savetxt(data, np.c_[X, y], "%.17g", ",")
    result = perceptron.json("solve", data, "--best", "--time-limit", 1000, "-o", saved)
    assert (result["most_accurate"], result["kind"]) == (True, best.kind)
    assert sum(trial["simplest"] for trial in result["trials"]) == 1
    assert_allclose(lab.load(saved).predict_proba(data), best.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_one_tanh_unit_is_a_line(sign):
    network = lab.Network([([[1, -2]], [0.3]), ([[3 * sign]], [1])], ["tanh", "sigmoid"])
    X = np.random.default_rng(0).normal(size=(500, 2))
    assert_array_equal(model_search._as_line(network).predict(X), network.predict(X))


def test_wrong_labels_get_a_robust_line_and_not_a_network():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2500, 5))
    y = X @ rng.normal(size=5) > 0
    solution = lab.solve(X[:500], y[:500] ^ (rng.random(500) < 0.1), time_limit=None)
    assert solution.kind == "line"
    assert solution.trials[1].robust
    assert np.mean(solution.trials[1].model.predictor.predict(X[500:]) == y[500:]) > 0.97


def test_a_large_table_tests_fewer_folds_and_tries_the_kernel_first(monkeypatch):
    monkeypatch.setattr(model_search, "_LARGE", 0)
    monkeypatch.setattr(model_search, "_ENOUGH_TESTED", 100)

    def no_time(*_):
        raise model_search.OutOfReach

    monkeypatch.setattr(model_search, "forward_selection", no_time)
    solution = lab.solve(*noisy_moons()[0], time_limit=None)
    assert [trial.kind for trial in solution.trials[:3]] == ["line", "hidden", "kernel"]
    assert (len(solution.chosen.right), solution.out_of_time) == (120, True)
