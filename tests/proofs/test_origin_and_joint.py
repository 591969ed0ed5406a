"""Lines through the origin, and the argmax rule, against a linear program and the definitions."""

import copy
import json
import pickle
from fractions import Fraction as F
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_digits

import perceptron_lab as lab
from perceptron_lab.proofs import joint

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
# Three intervals: no line parts the middle one from the rest, but argmax gets all right.
INTERVALS = [[0], [1], [4], [5], [8], [9]], list("aabbcc")
# A line separates each pair of these three sticks, but no three regions hold them.
PINWHEEL = [[1, 0], [0, 2], [0, 1], [-2, -2], [-1, -1], [2, 0]], list("aabbcc")


def feasible(A):
    """Whether some v has A·v > 0."""
    result = linprog(np.zeros(A.shape[1]), -A, -np.ones(len(A)), bounds=(None, None))
    assert result.status in (0, 2)
    return result.status == 0


def kesler(X, y, bias):
    X, units = np.c_[X, np.full(len(X), int(bias))], np.eye(max(y) + 1)
    return np.array(
        [np.kron(units[k] - units[j], x) for x, k in zip(X, y, strict=True) for j in set(y) - {k}]
    )


def verifies(X, y, proof):
    return lab.verify(X, y, json.loads(json.dumps(proof.certificate())))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda X: X / 10])
def test_through_the_origin_agrees_with_a_linear_program(form):
    random, verdicts = np.random.default_rng(0), set()
    for _ in range(80):
        X = random.integers(-3, 4, (random.integers(1, 14), random.integers(1, 9)))
        y = random.choice([-1, 1], len(X))
        proof = lab.separability(form(X), y, fit_intercept=False)
        signed = y[:, None] * X
        assert proof.separable == feasible(signed)
        if proof.separable:
            assert (proof.b, min(signed @ proof.w) > 0) == (0, True)
        else:
            assert len(proof.rows) <= X.shape[1] + 1
            assert (sum(proof.multipliers), min(proof.multipliers) > 0) == (1, True)
            assert not (np.array(proof.multipliers) @ signed[list(proof.rows)]).any()
        assert verifies(form(X), y, proof)
        verdicts.add(proof.separable)
    assert verdicts == {True, False}


def test_blame_through_the_origin_is_the_fewest():
    random = np.random.default_rng(1)
    for _ in range(8):
        X, y = random.integers(-2, 3, (7, 2)), random.choice([-1, 1], 7)
        signed = y[:, None] * X
        subsets = (list(rows) for size in range(7, 0, -1) for rows in combinations(range(7), size))
        most = next(len(rows) for rows in subsets if feasible(signed[rows]))
        blame = lab.separability(X, y, fit_intercept=False).blame()
        assert (len(blame.rows), blame.fewest, blame.b) == (7 - most, True, 0)
        assert min(np.delete(signed, blame.rows, axis=0) @ blame.w) > 0


def test_zero_rows_and_single_classes():
    zero = lab.separability(GATE, [0, 1, 1, 1], fit_intercept=False)
    assert (zero.rows, "0 < 0" in str(zero)) == ((0,), True)
    assert lab.separability([[0], [0]], [0, 1], fit_intercept=False).blame().rows == (0, 1)
    assert lab.separability([[1], [-2]], [1, 1], fit_intercept=False).separable is False
    one_side = lab.separability([[1], [2]], [0, 0], fit_intercept=False)
    assert (one_side.w, one_side.widest().margin, one_side.mistake_bound().updates) == ((-1,), 1, 4)
    assert "None" not in str(one_side)
    assert verifies([[1], [2]], [0, 0], alone := lab.separability([[1], [2]], [0, 0], joint=True))
    assert alone.separable


def test_the_written_proof_has_no_bias():
    said = str(lab.separability([[1, 0], [0, 1], [1, 1]], [1, 1, 0], fit_intercept=False))
    assert "Adding (1) and (2): w1 + w2 > 0" in said
    assert "From (3): w1 + w2 < 0" in said
    assert " b " not in said


def test_the_bound_and_the_real_run_have_no_bias(perceptron, file):
    data = file("p,q,label", "3,4,1", "3,-4,1", "-3,0,0")
    found = perceptron.json("prove", data, "--no-bias", "--widest")
    assert F(found["widest"]["margin"]) == 3
    assert (F(found["bound"]["R"]), F(found["bound"]["gamma"])) == (5, 3)
    run = lab.trace([[3, 4], [3, -4], [-3, 0]], [1, 1, 0], tie="mistake", learn_bias=False)
    assert found["bound"]["real_run"]["updates"] == sum(run.mistakes) == 2


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda X: X / 10])
def test_joint_agrees_with_a_linear_program(monkeypatch, form, bias):
    monkeypatch.setattr(joint, "_FIRST_POOL", 1)  # so that it takes several rounds
    random, verdicts = np.random.default_rng(2), set()
    for _ in range(25):
        X = random.integers(-9, 10, (random.integers(8, 40), random.integers(2, 4)))
        scores = X @ random.normal(size=(X.shape[1], 5)) + bias * random.normal(size=5)
        y = (scores + random.choice([0, 1.5]) * random.normal(size=scores.shape)).argmax(axis=1)
        proof = lab.separability(form(X), y, joint=True, fit_intercept=bias)
        assert proof.separable == feasible(kesler(X, y.tolist(), bias))
        assert verifies(form(X), y, proof)
        verdicts.add(proof.separable)
    assert verdicts == {True, False}


def test_argmax_needs_less_than_each_class_apart_and_more_than_each_pair():
    X, y = INTERVALS
    proof = pickle.loads(pickle.dumps(lab.separability(X, y, joint=True)))
    assert lab.separability(X, y).separable is False
    scores = np.array(X) @ np.array(proof.w).T + proof.b
    assert [proof.classes[k] for k in scores.argmax(axis=1)] == y

    X, y = PINWHEEL
    proof = lab.separability(X, y, joint=True)
    assert (lab.separability(X, y, pairs=True).separable, proof.separable) == (True, False)
    assert set(proof.rivals) == set("abc")
    assert "A sum cannot be greater than itself" in str(proof)


def test_joint_judges_digits_that_floats_lose():
    X, y = INTERVALS
    X = [[10**20 + x] for [x] in [*X, [12], [13], [16]]]
    y = [*y, "d", "d", "e"]
    proof = lab.separability(X, y, joint=True)
    assert proof.separable
    assert verifies(X, y, proof)


def test_digits_are_jointly_separable():
    X, y = load_digits(return_X_y=True)
    proof = lab.separability(X, y, joint=True)
    assert ((X @ np.array(proof.w).T + proof.b).argmax(axis=1) == y).all()
    assert lab.separability(X, y, joint=True, time_limit=0).separable is None


def rows_of(X, y):
    header = ",".join([*"pq"[: len(X[0])], "label"])
    return [header, *(",".join(map(str, [*x, label])) for x, label in zip(X, y, strict=True))]


SAVED = {
    "no-bias-line": (([[1, 2], [2, 1]], [0, 1]), ["--no-bias"]),
    "no-bias-conflict": (([[1, 0], [0, 1], [1, 1]], [1, 1, 0]), ["--no-bias"]),
    "joint-weights": (INTERVALS, ["--joint"]),
    "joint-conflict": (PINWHEEL, ["--joint"]),
    "joint-no-bias": (INTERVALS, ["--joint", "--no-bias"]),
    "logistic": (([[0], [1], [1], [2]], [0, 0, 1, 1]), ["--logistic"]),
}


def saved(name):
    return Path(__file__).with_name("certificates") / f"{name}-0.3.0.json"


@pytest.mark.parametrize("name", SAVED)
def test_saved_and_new_certificates_verify(perceptron, file, name):
    data, options = file(*rows_of(*SAVED[name][0])), SAVED[name][1]
    perceptron("prove", data, *options, "-c", "c.json")
    for path in (Path("c.json"), saved(name)):
        assert json.loads(path.read_text())["version"] == 2
        said = perceptron("verify", data, path)
        assert ("no bias" in said, "argmax" in said) == (
            "--no-bias" in options,
            "--joint" in options,
        )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("no-bias-line", {"w": ["1", "0"], "b": "-3/2"}),  # right only with that bias
        ("no-bias-line", {"fit_intercept": "no"}),
        ("no-bias-conflict", {"fit_intercept": True}),
        ("no-bias-conflict", {"multipliers": ["1", "1", "2"]}),
        ("no-bias-conflict", {"rows": [], "multipliers": []}),
        ("joint-weights", {"fit_intercept": False}),
        ("joint-weights", {"w": [["0"]] * 3, "b": ["0"] * 3}),
        ("joint-weights", {"classes": ["b", "a", "c"]}),
        ("joint-weights", {"classes": ["a", "b"]}),
        ("joint-weights", {"separable": False, "rows": [0], "rivals": ["a"], "multipliers": ["1"]}),
        ("joint-weights", {"separable": False, "rows": [0], "rivals": ["b"], "multipliers": ["0"]}),
        ("joint-conflict", {"multipliers": ["1"] * 6}),
        ("joint-conflict", {"rivals": []}),
        ("joint-no-bias", {"fit_intercept": True}),
        ("logistic", {"fit_intercept": False}),
    ],
)
def test_a_tampered_certificate_fails(name, change):
    (X, y), certificate = SAVED[name][0], json.loads(saved(name).read_text())
    tampered = copy.deepcopy(certificate)
    tampered["claims"][0] |= change
    assert (lab.verify(X, y, certificate), lab.verify(X, y, tampered)) == (True, False)


@pytest.mark.parametrize("options", [["--joint"], ["--no-bias"], ["--joint", "--no-bias"]])
@pytest.mark.parametrize("data", [INTERVALS, PINWHEEL])
def test_figures(perceptron, file, data, options):
    perceptron("prove", file(*rows_of(*data)), *options, "--plot", "f.svg")
    assert ("by argmax" if "--joint" in options else "origin") in Path("f.svg").read_text()


@pytest.mark.parametrize("options", [["--logistic", "--joint"], ["--joint", "--blame"]])
def test_options_that_do_not_go_together(perceptron, options):
    assert "does not go with" in perceptron.error("prove", "xor", *options)


class TestRuns:
    @pytest.fixture(autouse=True)
    def patient(self, monkeypatch):
        monkeypatch.setattr("perceptron_lab.proofs.diagnosis.SECONDS", 60)
        monkeypatch.setattr("perceptron_lab.training.model_search._LEAST_PROOF_SECONDS", 60)

    @pytest.mark.parametrize("bias", [[], ["--no-bias"]])
    @pytest.mark.parametrize("rows", [INTERVALS, PINWHEEL])
    def test_they_agree_with_prove(self, perceptron, file, rows, bias):
        data = file(*rows_of(*rows))
        separable = perceptron.json("prove", data, "--joint", *bias)["separable"]
        assert separable == (rows is INTERVALS and not bias)
        for epochs in (1, 500):
            assert (
                perceptron.json("train", data, "--epochs", epochs, *bias)["separable"] is separable
            )
        assert perceptron.json("trace", data, "--epochs", 1, *bias)["separable"] is separable
        assert perceptron.json("train", data, "--multiclass", "ovr", *bias)["separable"] is False
        if not bias:
            assert perceptron.json("solve", data, "--time-limit", 0)["separable"] is separable

    def test_train_with_no_bias(self, perceptron):
        message = perceptron.json("train", "and", "--no-bias")["message"]
        assert "no line through the origin separates the classes, so more epochs cannot" in message

    @pytest.mark.parametrize("n_classes", [2, 3])
    @pytest.mark.parametrize("tie", ["positive", "negative", "mistake"])
    def test_more_epochs_never_help_once_that_is_said(self, tie, n_classes):
        random, said = np.random.default_rng(3), set()
        for _ in range(60):
            X = random.integers(-1, 2, (4, 2)).tolist()
            y = random.permutation(np.arange(4) % n_classes).tolist()
            options = {"tie": tie, "learn_bias": False}
            if found := lab.trace(X, y, epochs=1, **options).diagnosis:
                hopeless = "cannot help" in found.sentence
                said.add(hopeless)
                assert not (
                    hopeless and lab.trace(X, y, epochs=40, **options).outcome == "converged"
                )
        assert said == {True, False}

    def test_a_row_that_wins_its_tie_does_not_hide_a_conflict(self):
        xor = lab.trace(GATE, [0, 1, 1, 0], tie="negative", learn_bias=False)
        assert "cannot help" in xor.diagnosis.sentence
        either = lab.trace(GATE, [0, 1, 1, 1], tie="negative", learn_bias=False, epochs=1)
        assert "may score a tie" in either.diagnosis.sentence

    @pytest.mark.parametrize(("b0", "separable"), [(-3, True), (3, False)])
    def test_a_fixed_bias(self, b0, separable):
        found = lab.trace(GATE, [0, 0, 0, 1], b0=b0, learn_bias=False, epochs=1).diagnosis
        assert found.separable is separable
        assert f"(with the bias fixed at {b0})" in found.sentence
