from unittest.mock import Mock

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_circles

import perceptron_lab as lab
from perceptron_lab.data import builtin
from perceptron_lab.training import model_search
from perceptron_lab.training.driver import fit


@pytest.mark.parametrize(
    ("name", "kind", "features"),
    [
        ("or", "line", ()),
        ("blobs", "line", ()),
        ("xor", "features", ("x1*x2",)),
        ("circles", "features", ("x1^2", "x2^2")),
        ("exponential", "features", ("log(x2)",)),
        ("spirals", "hidden", ()),
        ("parity", "hidden", ()),
    ],
)
def test_each_built_in_set_gets_what_it_needs(name, kind, features):
    data = builtin.load(name)
    solution = lab.solve(data.X, data.y, time_limit=None)
    assert (solution.kind, solution.features, solution.solved) == (kind, features, True)
    assert solution.proof.separable == (kind == "line")
    assert solution.score(data.X, data.y) == 1


@pytest.mark.parametrize("seed", range(4))
def test_noisy_linear_data_gets_a_line(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 2))
    solution = lab.solve(X, (X @ [1, 2] > 0) ^ (rng.random(200) < 0.1), time_limit=None)
    assert (solution.kind, solution.solved) == ("line", True)


@pytest.mark.parametrize("seed", range(3))
def test_a_log_is_found_where_a_line_is_nearly_enough(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0.5, 30, 300)
    X = np.c_[x, np.log(x) + rng.choice([-1, 1], 300) * rng.uniform(0.05, 1, 300)]
    assert lab.solve(X, X[:, 1] > np.log(x), time_limit=None).features == ("log(x1)",)


def test_noisy_circles_get_squares():
    X, y = make_circles(300, noise=0.15, factor=0.5, random_state=0)
    assert lab.solve(X, y, time_limit=None).features == ("x1^2", "x2^2")


@pytest.mark.parametrize("shape", [(60, 3), (30, 40)])
def test_memorised_noise_is_no_solution(shape):
    rng = np.random.default_rng(0)
    solution = lab.solve(rng.normal(size=shape), rng.integers(2, size=shape[0]), time_limit=None)
    assert min(trial.errors for trial in solution.trials) == 0
    assert (solution.kind, solution.solved) == ("line", False)
    assert "no solution" in str(solution)


def test_out_of_time_still_gives_the_line(tmp_path):
    data = builtin.load("moons")
    solution = lab.solve(data.X, np.array(["a", "b"])[data.y], time_limit=0)
    assert (solution.kind, solution.out_of_time) == ("line", True)
    lab.save(solution, tmp_path / "model")
    np.savetxt(tmp_path / "rows.csv", data.X, delimiter=",")
    assert (
        lab.load(tmp_path / "model").predict(tmp_path / "rows.csv") == solution.predict(data.X)
    ).all()


def test_compiling_does_not_use_up_the_time_limit(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("perceptron_lab.proofs.deadline.time", Mock(monotonic=lambda: now[0]))

    def fit_after_a_minute(*arguments, **options):
        now[0] += 60
        return fit(*arguments, **options)

    monkeypatch.setattr(model_search, "fit", fit_after_a_minute)
    data = builtin.load("circles")
    assert lab.solve(data.X, data.y).out_of_time
    monkeypatch.setattr(model_search, "seconds_compiling", lambda: now[0])
    solution = lab.solve(data.X, data.y)
    assert (solution.kind, solution.out_of_time) == ("features", False)


@pytest.mark.parametrize(("name", "kind"), [("xor", "features"), ("parity", "hidden")])
def test_a_truth_table_with_repeated_rows_is_still_whole(name, kind):
    data = builtin.load(name)
    solution = lab.solve(np.tile(data.X, (2, 1)), np.tile(data.y, 2))
    assert (solution.kind, solution.solved, solution.score(data.X, data.y)) == (kind, True, 1)


@pytest.mark.parametrize("n_classes", [300, 900])
def test_many_classes_share_one_time_limit(n_classes, monkeypatch):
    # A clock that ticks only while a proof runs, and each of those takes all that it is given.
    now, epochs, answer = [0.0], [], model_search.answer_for_argmax
    monkeypatch.setattr("perceptron_lab.proofs.deadline.time", Mock(monotonic=lambda: now[0]))
    monkeypatch.setattr(model_search, "seconds_compiling", lambda: 0)

    def slow(question, seconds):
        now[0] += seconds
        return answer(question, 0)

    def counted_fit(data, settings, **options):
        epochs.append(settings.max_iter)
        return fit(data, settings, **options)

    monkeypatch.setattr(model_search, "answer_for_argmax", slow)
    monkeypatch.setattr(model_search, "fit", counted_fit)
    X = np.random.default_rng(0).normal(size=(3 * n_classes, 2))
    solution = lab.solve(X, np.arange(len(X)) % n_classes, time_limit=0.1)
    assert (len(solution.proof.classes), solution.out_of_time) == (n_classes, True)
    assert now[0] < 0.5
    assert epochs[0] < 100


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_copies_of_a_record_do_not_make_noise_look_solved(form):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 60)) * (rng.random((40, 60)) < 0.3), rng.integers(2, size=40)
    solution = lab.solve(form(np.tile(X, (4, 1))), np.tile(y, 4), time_limit=0)
    assert solution.trials[0].errors == 0
    assert solution.trials[0].accuracy < 0.75
    assert not solution.solved
    assert solution.score(form(X), y) == 1


def test_rows_without_a_label_or_all_with_gaps(perceptron, file):
    rows = [f"{i},,{'ab'[i > 9]}" if i % 2 else f",{i},{'ab'[i > 9]}" for i in range(20)]
    data = file("p,q,label", *rows, "3,4,")
    options = ["--numeric", "p", "--numeric", "q", "--time-limit", 0]
    result = perceptron.json("solve", data, *options)
    assert (result["kind"], result["separable"]) == ("line", None)
