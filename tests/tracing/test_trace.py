import pickle
import statistics
import tracemalloc
from decimal import Decimal
from fractions import Fraction as F

import naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import perceptron_lab as lab

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
OR, XOR = [0, 1, 1, 1], [0, 1, 1, 0]
TIES = ["mistake", "positive", "negative"]


@pytest.mark.parametrize(
    ("settings", "tenths"),
    [
        ({}, (1, 1, -1)),
        ({"convention": "A"}, (1, 1, -1)),
        ({"convention": "B"}, (1, 1, 0)),
        ({"rule": "error", "tie": "negative"}, (1, 1, 0)),
        ({"tie": "mistake"}, (2, 2, -1)),
    ],
)
def test_or_under_each_convention(settings, tenths):
    run = lab.trace(GATE, OR, **settings)
    assert (*run.w, run.b) == tuple(F(n, 10) for n in tenths)
    assert (run.outcome, run.errors) == ("converged", 0)


@pytest.mark.parametrize("tie", TIES)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_exact_float_and_compiled_runs_agree(tie, n_classes):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.integers(-2, 3, (rng.integers(3, 10), rng.integers(1, 5)))
        y, bias = rng.permutation(np.arange(len(X)) % n_classes), bool(seed % 3)
        runs = [
            lab.trace(X, y, tie=tie, rate=1, epochs=6, stop=False, learn_bias=bias, exact=exact)
            for exact in (True, False)
        ]
        assert runs[0].steps == runs[1].steps
        for keep, storage in [
            ("last", np.array),
            ("last", sparse.csr_array),
            ("average", np.array),
        ]:
            model = lab.Perceptron(
                max_iter=6, scale=False, shuffle=False, stop="never", multiclass="argmax"
            ).set_params(tie=tie, keep=keep, fit_intercept=bias)
            model.fit(storage(X), y)
            for run in runs:
                kept = run if keep == "last" else run.averaged
                found = np.r_[model.coef_.ravel(), model.intercept_]
                wanted = np.r_[np.ravel(kept.w), np.ravel(kept.b)].astype(float)
                assert found == pytest.approx(wanted, rel=0, abs=0 if keep == "last" else 1e-12)
                assert model.mistakes_.tolist() == run.mistakes


@pytest.mark.parametrize("learn_bias", [True, False])
def test_awkward_fractions_match_a_loop_on_fractions(learn_bias):
    rng = np.random.default_rng(1)
    X = [[F(int(rng.integers(-9, 9)), int(rng.integers(1, 9))) for _ in "xy"] for _ in range(7)]
    y, w, b, rate = [1, -1, 1, 1, -1, -1, 1], [F(1, 11), F(-2, 13)], F(3, 17), F(2, 19)
    run = lab.trace(X, y, rate=rate, w0=w, b0=b, epochs=9, stop=False, learn_bias=learn_bias)
    for step, x, label in zip(run.steps, X * 9, y * 9, strict=True):
        score = w[0] * x[0] + w[1] * x[1] + b
        if (1 if score >= 0 else -1) != label:
            w = [w[0] + rate * label * x[0], w[1] + rate * label * x[1]]
            b += rate * label * learn_bias
        assert (step.score, list(step.w), step.b) == (score, w, b)
    mean = [statistics.mean(step.w[j] for step in run.steps) for j in (0, 1)]
    assert list(run.averaged.w) == mean
    sides = [lab.Boundary(mean, run.averaged.b).side(x) for x in X]
    assert run.averaged.errors == sum(side != label for side, label in zip(sides, y, strict=True))


BIG = 2**60 + 1


@pytest.mark.parametrize(
    "X",
    [
        [[0.1, BIG], [0.2, 0]],
        [["0.1", str(BIG)], ["1/5", "0e5"]],
        [[Decimal("0.10"), np.int64(BIG)], [np.float32(0.2), False]],
        pd.DataFrame({"a": np.float32([0.1, 0.2]), "b": [BIG, 0]}),
        pl.DataFrame({"a": [0.1, 0.2], "b": [BIG, 0]}),
    ],
)
def test_numbers_mean_what_was_written(X):
    run = lab.trace(X, ["no", "yes"], rate=0.1)
    assert run.steps[0].w == (F(-1, 100), F(-BIG, 10))
    assert run.steps[1].x == (F(1, 5), 0)


def test_the_error_rule_doubles_the_step_on_signed_labels():
    signed = lab.trace(GATE, [-1, 1, 1, 1])
    assert lab.trace(GATE, [-1, 1, 1, 1], rule="error").w == tuple(2 * w for w in signed.w)
    assert lab.trace(GATE, [-1, 1, 1, 1], convention="B").w == (F(1, 10), F(1, 10))


def test_from_zero_the_rate_only_rescales():
    slow, fast = lab.trace(GATE, OR, rate="0.001"), lab.trace(GATE, OR, rate=50)
    assert (slow.mistakes, slow.boundary) == (fast.mistakes, fast.boundary)


def test_from_a_given_start_large_steps_swing_and_small_ones_creep():
    def first_turn(rate):
        step = next(lab.trace(GATE[1:] + GATE[:1], [1, 1, 1, 0], rate=rate, w0=[1, -1]).updates())
        return lab.Boundary(step.w_before).angle_to(lab.Boundary(step.w))

    assert first_turn("0.01") < 1 < 90 < first_turn(10)


def test_a_fixed_threshold_stays_put():
    run = lab.trace([1, 2, 3, 4], [0, 0, 1, 1], b0=-5, learn_bias=False, convention="B", epochs=99)
    assert (run.outcome, run.b, str(run.boundary)) == ("converged", -5, "x > 50/17")
    assert "fixed threshold 5" in run.table()


def test_a_random_start_is_seeded_and_wider_ones_take_longer():
    def median_epochs(spread):
        starts = {"w0": "random", "b0": "random", "spread": spread, "epochs": 200}
        return statistics.median(
            len(lab.trace(GATE, OR, seed=s, **starts).mistakes) for s in range(400)
        )

    assert 3 <= median_epochs("0.1") <= 5 < 9 <= median_epochs(1) <= 15
    assert lab.trace(GATE, OR, w0="random").steps == lab.trace(GATE, OR, w0="random").steps


def test_given_and_shuffled_orders():
    given = lab.trace(GATE, OR, order=[3, 0, 0], epochs=2, stop=False)
    assert [step.row for step in given.steps] == [3, 0, 0] * 2
    assert "leaves out 2 rows" in lab.trace(GATE, OR, order=[3, 0, 0]).reason
    shuffled = lab.trace(GATE, XOR, order="shuffle", seed=4, rate=1)
    rows = np.reshape([step.row for step in shuffled.steps], (25, 4))
    assert (np.sort(rows) == range(4)).all()
    assert len(np.unique(rows, axis=0)) > 5
    signs = 2 * np.array(XOR)[rows.ravel()] - 1
    history, _ = naive.binary(np.array(GATE)[rows.ravel()], signs, 1, "positive")
    assert ([*shuffled.w, shuffled.b], shuffled.outcome) == (history[-1].tolist(), "limit")


@pytest.mark.parametrize("tie", TIES)
def test_xor_cycles_and_no_line_gets_all_four(tie):
    for seed in range(20):
        settings = {"tie": tie, "w0": "random" if seed else None, "seed": seed}
        start, period = lab.trace(GATE, XOR, **settings).cycle
        run = lab.trace(GATE, XOR, stop=False, **settings)
        later = [(step.score, step.w, step.b) for step in run.steps[4 * start :]]
        assert later[4 * period :] == later[: -4 * period]
        assert (run.outcome, len(run.mistakes)) == ("cycle", 25)
        assert run.pocket.errors >= 1


def test_a_longer_period_is_measured():
    run = lab.trace([[1], [2], [5]], [1, 0, 1], rate=1, epochs=50)
    ends = [(0, 0)] + [(*step.w, step.b) for step in run.steps[2::3]]
    assert run.cycle.period > 1
    assert ends[-1] == ends[-1 - run.cycle.period]
    assert len(set(ends)) == len(ends) - 1


def test_the_pocket_is_the_compiled_one():
    rng = np.random.default_rng(0)
    X, y = rng.integers(-3, 4, (30, 2)), rng.integers(2, size=30)
    pocket = lab.trace(X, y, tie="negative", rate=1, stop=False).pocket
    model = lab.Perceptron(max_iter=25, scale=False, shuffle=False, stop="never", keep="pocket")
    model.set_params(tie="negative").fit(X, y)
    assert [*pocket.w, pocket.b] == [*model.coef_[0], *model.intercept_]
    assert pocket.errors == np.count_nonzero(model.predict(X) != y)


@pytest.mark.parametrize("order", [None, "shuffle"])
def test_unsigned_labels_never_learn_or(order):
    run = lab.trace(GATE, OR, rule="unsigned", order=order)
    assert run.outcome == "cycle"
    assert [(step.row, step.updated) for step in run.updates()] == [(0, False)]
    assert "row 1 changed nothing: the label is 0" in run.reason


def test_without_its_input_the_rule_moves_a_weight_the_wrong_way():
    run = lab.trace([[-2], [2]], [1, 0], rule="no-input", tie="negative")
    assert run.steps[0].w == (F(1, 10),)  # the row needs a negative weight
    assert run.outcome != "converged"
    assert "row 1 moved a weight the wrong way" in run.reason
    assert lab.trace([[-2], [2]], [1, 0], rule="error", tie="negative").outcome == "converged"


def test_memory_follows_updates_not_steps():
    X = np.random.default_rng(0).integers(1, 9, (2, 200)) * [[1], [-1]]
    tracemalloc.start()
    run = lab.trace(X, [1, 0], epochs=1000, stop=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(run.steps) == 2000
    assert peak < 2000 * 200  # a byte for each step and feature
    assert pickle.loads(pickle.dumps(run)).steps[-1] == run.steps[-1]


@pytest.mark.parametrize(
    ("X", "y", "settings", "cause"),
    [
        (np.broadcast_to(0.0, (10**7, 100)), None, {}, "perceptron train"),
        (GATE, OR, {"epochs": 10**9}, "perceptron train"),
        ([[0, 0], [1, np.nan]], [0, 1], {}, "row 1, column 1"),
        ([[0, 0], [1, "1e999999999"]], [0, 1], {}, "digits"),
        ([[0, 0], [1]], [0, 1], {}, "Row 1 of X has 1"),
        ([], [], {}, "at least one row"),
        (GATE, [0, 1], {}, "4 rows but y has 2"),
        (GATE, [0, None, 1, 1], {}, "row 1"),
        (GATE, [0.1, 0.2, 0.3, 0.4], {}, "continuous"),
        (GATE, OR, {"rate": 0}, "above 0"),
        (GATE, OR, {"rate": "fast"}, "not a number"),
        (GATE, OR, {"w0": [1, 2, 3]}, "w0 should have 2"),
        (GATE, OR, {"order": [4]}, "0 to 3"),
        (GATE, OR, {"rule": "hebb"}, "rule must be"),
        (GATE, OR, {"convention": "B", "tie": "mistake"}, "not both"),
        ([[1e200], [2e200]], [0, 1], {"exact": False}, "overflowed"),
    ],
)
def test_bad_input(X, y, settings, cause):
    with pytest.raises(lab.InputError, match=cause):
        lab.trace(X, y, **settings)
