"""Adaline, batches, margins and random mistakes, against worked runs and a naive loop."""

import csv
import pickle
from fractions import Fraction as F
from random import Random

import pandas as pd
import pytest

import perceptron_lab as lab

GATE, OR = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, 1]
BIPOLAR, BIPOLAR_OR = [[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, 1, 1, -1]
ADALINE = "or --bipolar --order 4,3,2,1 --rule delta --w0 0.1 --b0 0.1"


@pytest.mark.parametrize(
    ("margin", "w", "b", "clean"), [("0.2", (2, 3), -4, 10), (1, (4, 5), -7, 16)]
)
def test_fausetts_and_with_an_undecided_band(margin, w, b, clean):
    run = lab.trace(GATE[::-1], [1, -1, -1, -1], tie="mistake", rate=1, margin=margin)
    assert (run.w, run.b, run.outcome, run.mistakes.index(0) + 1) == (w, b, "converged", clean)
    assert "undecided, so a mistake" in run.explain(1)


def test_adaline(perceptron):
    found = perceptron.json("trace", *ADALINE.split(), "--epochs", 1)
    assert (found["w"], found["b"]) == (["0.26213", "0.27873"], "0.24387")
    assert found["squared_errors"] == ["3.02108749"]
    assert found["steps"][1]["squared_error"] == "0.6889"


def test_adaline_in_batch():
    run = lab.trace(BIPOLAR, BIPOLAR_OR, "delta", w0="0.1", b0="0.1", epochs=2, batch=True)
    assert (*run.w, run.b) == (F("0.356"),) * 3
    assert "(0.1, 0.1, 0.1) + (0.16, 0.16, 0.16) = (0.26, 0.26, 0.26)" in run.explain(4)


def test_the_perceptron_in_batch():
    run = lab.trace(GATE, OR, tie="mistake", rate=1, batch=True)
    assert (run.w, run.b, run.mistakes) == ((2, 2), -1, [4, 1, 1, 1, 0])


def naive_change(W, x, y, rule, tie, rate, margin, learn_bias):
    """For a class y from 0, and units of weights that end in the bias."""
    scores = [sum(a * b for a, b in zip(w, [*x, 1], strict=True)) for w in W]
    if len(W) > 1:  # ties are mistakes, and the first of equal rivals is taken
        rival = max((k for k in range(len(W)) if k != y), key=scores.__getitem__)
        wrong = scores[y] - scores[rival] <= margin
        factors = [wrong * ((k == y) - (k == rival)) for k in range(len(W))]
    elif rule == "delta":
        factors = [2 * y - 1 - scores[0]]
    else:
        positive = scores[0] >= margin if tie == "positive" else scores[0] > margin
        negative = scores[0] <= -margin if tie == "negative" else scores[0] < -margin
        factors = [0 if (positive if y else negative) else 2 * y - 1]
    return [[rate * factor * v for v in [*x, learn_bias]] for factor in factors]


def plus(W, change):
    return [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(W, change, strict=True)]


def exercise(seed, rule, n_classes):
    random = Random(seed)
    width, units = random.randint(1, 3), n_classes if n_classes > 2 else 1

    def numbers(size):
        return [F(random.randint(-3, 3), random.choice([1, 1, 2, 3])) for _ in range(size)]

    X = [numbers(width) for _ in range(random.randint(1, 5))]
    y = [random.randrange(n_classes) for _ in X]
    W = [numbers(width + 1) for _ in range(units)]
    settings = {
        "rule": rule,
        "tie": "mistake" if units > 1 else random.choice(["positive", "negative", "mistake"]),
        "rate": random.choice([F(1), F(1, 10), F(1, 3)]),
        "margin": 0 if rule == "delta" else random.choice([0, 1, F(1, 2), F(2, 7)]),
        "learn_bias": random.random() < 0.7,
    }
    start = {"w0": [w[:-1] for w in W], "b0": [w[-1] for w in W], "classes": range(n_classes)}
    return X, y, W, settings, start


def units_after(step, W):
    pairs = zip(step.w, step.b, strict=True) if len(W) > 1 else [(step.w, step.b)]
    return [[*w, b] for w, b in pairs]


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize(("rule", "n_classes"), [("signed", 2), ("signed", 3), ("delta", 2)])
def test_each_step_agrees_with_a_naive_loop(rule, n_classes, batch):
    for seed in range(60):
        X, y, W, settings, start = exercise(seed, rule, n_classes)
        run = lab.trace(X, y, epochs=4, stop=False, batch=batch, **settings, **start)
        steps = iter(run.steps)
        for _ in range(4):
            pending = W
            for row, x in enumerate(X):
                change = naive_change(W, x, y[row], **settings)
                assert list(map(list, run.steps.response(W, row).change)) == change
                pending = plus(pending, change)
                if not batch or row == len(X) - 1:
                    W = pending
                assert units_after(next(steps), W) == W, seed
        assert run.explain(len(X))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_random_mistakes_agree_with_a_naive_loop(n_classes):
    for seed in range(60):
        X, y, W, settings, start = exercise(seed, "signed", n_classes)
        run = lab.trace(X, y, epochs=4, order="mistake", seed=seed, **settings, **start)
        with_bias = settings | {"learn_bias": True}  # so that every mistake shows as a change
        for step in run.steps:
            assert any(map(any, naive_change(W, X[step.row], y[step.row], **with_bias)))
            W = plus(W, naive_change(W, X[step.row], y[step.row], **settings))
            assert units_after(step, W) == W
        left = any(
            any(map(any, naive_change(W, *row, **with_bias))) for row in zip(X, y, strict=True)
        )
        assert run.outcome == ("limit" if left else "converged")
        assert sum(run.mistakes) == len(run.steps)


def test_the_seed_chooses_among_all_the_misclassified_rows():
    runs = [lab.trace(GATE, OR, tie="mistake", order="mistake", seed=seed) for seed in range(30)]
    assert {run.steps[0].row for run in runs} == {0, 1, 2, 3}
    assert runs[7].steps == lab.trace(GATE, OR, tie="mistake", order="mistake", seed=7).steps
    assert runs[7].steps == pickle.loads(pickle.dumps(runs[7])).steps


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html", "csv", "json"])
@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "delta"},
        {"rule": "delta", "exact": False, "batch": True},
        {"batch": True, "margin": 1},
        {"order": "mistake"},
        {"order": "mistake", "w0": [1, 1], "b0": -1},  # no step at all
    ],
)
def test_every_format(format, settings):
    run = lab.trace(GATE, OR, epochs=3, **settings)
    assert "rate" in run.table(format, keep="average", updates_only=True)


def test_adaline_runs_past_clean_epochs_in_a_narrow_table():
    run = lab.trace(BIPOLAR, BIPOLAR_OR, "delta")
    assert (run.outcome, len(run.mistakes), run.mistakes[-1]) == ("limit", 25, 0)
    assert "Converged" not in run.reason
    assert "smaller rate" not in run.reason
    assert max(map(len, run.table().splitlines()[2:104])) < 170
    assert F(list(csv.DictReader(run.table("csv").splitlines()))[-1]["b"]) == run.b


def test_adalines_other_endings():
    assert lab.trace([[1], [-1]], [1, -1], "delta", rate="0.5").outcome == "converged"
    assert lab.trace(BIPOLAR, BIPOLAR_OR, "delta", rate="1/4", batch=True).cycle == (1, 1)
    assert "smaller rate" in lab.trace(BIPOLAR, BIPOLAR_OR, "delta", rate=2).reason


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"margin": -1}, "0 or more"),
        ({"rule": "delta", "margin": 1}, "no margin"),
        ({"rule": "delta", "classes": [-1, 1, 2]}, "two classes"),
        ({"rule": "delta", "epochs": 1000}, "1,000 digits"),
        ({"rule": "delta", "epochs": 2000, "batch": True}, "1,000 digits"),
        ({"rule": "delta", "epochs": 10**5}, "500,000 steps"),
        ({"rule": "delta", "epochs": 60, "rate": 5, "exact": False}, "Lower the rate"),
        ({"order": "mistake", "batch": True}, "every row"),
    ],
)
def test_refusals(settings, cause):
    with pytest.raises(lab.InputError, match=cause):
        lab.trace(GATE, OR, **settings)


def test_new_points(perceptron):
    run = lab.trace(GATE, OR, tie="mistake", rate=1)  # ends at 2·x1 + 2·x2 − 1
    assert run.predict([[2, -1], [0, 0], ["0.1", "0.4"]]) == [1, -1, None]
    run = lab.trace(pd.DataFrame(GATE, columns=["p", "q"]), [0, 0, 1, 1])
    assert run.predict(pd.DataFrame({"q": [0, 9], "p": [9, -9]})) == [1, 0]
    with pytest.raises(lab.InputError, match="needs 2 values"):
        run.predict([[1, 2, 3]])
    found = perceptron.json(
        "trace", "or", "--rate", 1, "--predict", "-1,1/2", "--predict", "(3, 0)"
    )
    assert [(p["score"], p["predicted"]) for p in found["predictions"]] == [
        ("-1.5", "0"),
        ("2", "1"),
    ]


def test_one_example_of_three_classes(perceptron, file):
    data = file("f1,f2,f3,topic", "-2,3,1,2")
    start = ["--w0", "-2,2,1; 0,3,4; 1,4,-2", "--no-bias", "--rate", 1, "--epochs", 1]
    found = perceptron.json("trace", data, "--classes", "0,1,+2", *start)
    assert found["steps"][0]["score"] == ["11", "13", "8"]
    assert found["w"] == [["-2", "2", "1"], ["2", "0", "3"], ["-1", "7", "-1"]]


def test_bipolar_inputs_come_before_new_features(perceptron):
    found = perceptron.json("trace", "xor", "--bipolar", "--features", "product")
    assert [step["x"][2] for step in found["steps"][:4]] == ["1", "-1", "-1", "1"]
    perceptron("trace", "blobs", "--bipolar", status=2)


@pytest.mark.parametrize(
    ("names", "weights"),
    [("x0 x1", "w0 w1"), ("x2 x1", "w2 w1"), ("X_0 age", "w0 w1"), ("age x1", "w1 w2")],
)
def test_weights_follow_their_columns_numbers(names, weights):
    header = lab.trace(GATE, OR, names=names.split()).table().splitlines()[2]
    assert header.split()[-3:-1] == weights.split()
