"""Separation in logistic regression, against known answers and linear programs."""

import copy
import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array

import perceptron_lab as lab
from perceptron_lab.proofs import checker

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
DIAGONAL = [[0, 2], [1, 1], [2, 0], [1, 1], [2, 0], [0, 2], [0, 0], [1, 0], [2, 2], [1, 2]]
DIAGONAL_LABELS = [0, 0, 0, 1, 1, 1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("X", "y", "kind", "rows", "columns"),
    [
        ([1, 2, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1], "quasi", (0, 1, 4, 5), (0,)),
        (DIAGONAL, DIAGONAL_LABELS, "quasi", (6, 7, 8, 9), (0, 1)),
        (GATE, [0, 1, 1, 0], "none", (), ()),
        (GATE, [0, 1, 1, 1], "complete", (0, 1, 2, 3), (0, 1)),
        (GATE, [1, 1, 1, 1], "complete", (0, 1, 2, 3), (0, 1)),
        (["0.3", "0.3", "0.30000000000000000001"], [0, 1, 1], "quasi", (2,), (0,)),
        ([[1, 0.1 + 0.2], [1, 0.3], [1, 0.3]], [1, 0, 1], "quasi", (0,), (0, 1)),
    ],
)
def test_known_answers(X, y, kind, rows, columns):
    found = lab.separation(X, y)
    assert (found.kind, found.rows, found.columns) == (kind, rows, columns)
    assert lab.verify(X, y, found.certificate())
    assert str(found)


def test_a_cause_that_no_single_column_shows():
    noise = [[5], [3], [8], [1], [9], [4], [2], [7], [0], [6]]
    found = lab.separation(DIAGONAL, DIAGONAL_LABELS)
    assert found.causes == [
        "Every row with x1 + x2 > 2 has y = 1 (2 rows).",
        "Every row with x1 + x2 < 2 has y = 0 (2 rows).",
    ]
    X = np.c_[noise, DIAGONAL][6:]
    assert "x1" not in " ".join(lab.separation(X, DIAGONAL_LABELS[6:]).causes)


def by_linear_programs(X, y, intercept=True):
    """The perfect rows, and each independent term's least and greatest coefficient in a box."""
    A = np.c_[np.full(len(X), int(intercept)), X] * np.where(y, 1, -1)[:, None]
    kept = []
    for j in range(A.shape[1]):
        if np.linalg.matrix_rank(A[:, [*kept, j]]) > len(kept):
            kept.append(j)
    A, n = A[:, kept], len(A)
    # With each t at most 1 and at most its row's y·score, the largest sum counts the perfect rows.
    bounds = [(None, None)] * len(kept) + [(0, 1)] * n
    costs = np.r_[np.zeros(len(kept)), -np.ones(n)]
    rows = linprog(costs, np.c_[-A, np.eye(n)], np.zeros(n), bounds=bounds).x[len(kept) :] > 0.5
    estimates = ["dependent"] * (X.shape[1] + 1)
    for j, unit in zip(kept, np.eye(len(kept)), strict=True):
        down, up = (linprog(s * unit, -A, np.zeros(n), bounds=(-1, 1)).fun < -1e-7 for s in (1, -1))
        estimates[j] = ["finite", "+inf", "-inf", "either sign"][up + 2 * down]
    return tuple(np.flatnonzero(rows).tolist()), estimates


def small_table(rng):
    n = rng.integers(3, 40)
    columns = [rng.integers(-2, 3, n) for _ in range(rng.integers(1, 4))]
    columns += [rng.random(n) < 0.1 for _ in range(rng.integers(0, 3))]
    columns += list(np.eye(3, dtype=int)[rng.integers(0, 3, n)].T) * rng.integers(0, 2)
    columns += [columns[0] - 2 * columns[-1], np.full(n, 3)][: rng.integers(0, 3)]
    X = np.array(columns, int).T[:, rng.permutation(len(columns))]
    score = X @ rng.integers(-1, 2, X.shape[1]) * rng.choice([0, 0.5, 9])
    return X, (score + rng.normal(size=n) > 0).astype(int)


def test_small_tables_agree_with_linear_programs():
    rng, kinds = np.random.default_rng(0), []
    for turn in range(120):
        X, y = small_table(rng)
        rows, estimates = by_linear_programs(X, y)
        given = [X, X / 10, csr_array(X)][turn % 3]
        found = lab.separation(given, y)
        assert found.kind == (
            "none" if not rows else "complete" if len(rows) == len(y) else "quasi"
        )
        assert (found.rows, list(found.coefficients.values())) == (rows, estimates), (X, y)
        of_columns = list(enumerate(estimates[1:]))
        assert found.columns == tuple(j for j, e in of_columns if e not in ("finite", "dependent"))
        assert found.dependent == tuple(j for j, e in of_columns if e == "dependent")
        assert lab.verify(given, y, json.loads(json.dumps(found.certificate())))
        assert bool(found.causes) == bool(rows)
        assert str(found)
        kinds.append(found.kind)
    assert min(map(kinds.count, ["none", "quasi", "complete"])) > 15


def test_with_no_intercept_too():
    rng, kinds = np.random.default_rng(2), set()
    for _ in range(60):
        X, y = small_table(rng)
        X[: rng.integers(0, 2)] = 0
        rows, estimates = by_linear_programs(X, y, intercept=False)
        found = lab.separation(X / 4, y, fit_intercept=False)
        assert (found.rows, list(found.coefficients.values())) == (rows, estimates[1:]), (X, y)
        assert "with no intercept" in str(found)
        assert lab.verify(X / 4, y, found.certificate())
        kinds.add(found.kind)
    assert kinds == {"none", "quasi", "complete"}


def test_a_claim_with_no_intercept_is_not_one_with_it(perceptron):
    X, y = [1, 2, 3, 4], [0, 0, 1, 1]
    certificate = lab.separation(X, y, fit_intercept=False).certificate()
    assert certificate["claims"][0].pop("fit_intercept") is False
    assert not lab.verify(X, y, certificate)
    certificate = lab.separation(X, y).certificate()
    certificate["claims"][0]["fit_intercept"] = False
    assert not lab.verify(X, y, certificate)
    assert lab.separation([0, 0], [0, 1], fit_intercept=False).kind == "none"
    assert perceptron.json("prove", "or", "--logistic", "--no-bias")["rows"] == [1, 2, 3]


def test_each_stated_cause_is_true_of_the_rows():
    rng, checked = np.random.default_rng(1), 0
    for _ in range(60):
        X, y = small_table(rng)
        frame = pd.DataFrame(X).add_prefix("c")
        for cause in lab.separation(frame, y).causes:
            if cause.startswith("Every row with "):
                condition, _, rest = cause.removeprefix("Every row with ").partition(" has y = ")
                condition = condition.replace("·", "*").replace(" = ", " == ")
                assert y[frame.eval(condition)].tolist() == [int(rest[0])] * int(
                    rest[3:].split()[0]
                )
                checked += 1
    assert checked > 30


def test_a_tampered_certificate_fails():
    X = np.c_[DIAGONAL, [0, 0, 0, 0, 0, 0, 0, 1, 0, 0]]
    certificate = lab.separation(X, DIAGONAL_LABELS).certificate()
    [claim] = certificate["claims"]
    assert lab.verify(X, DIAGONAL_LABELS, certificate)
    for change in [
        {"separation": "none"},
        {"separation": "complete"},
        {"separation": "none", "perfect": [], "direction": {}},
        {"separation": "none", "perfect": [], "direction": {}, "null_space": []},
        {"perfect": [7], "direction": {"2": "-1"}},  # true, but not all the perfect rows
        {"perfect": [7], "direction": {"2": "-1"}, "null_space": [{"2": "1"}, {"2": "2"}]},
        {"perfect": [0, *claim["perfect"]]},
        {"direction": {"0": "1"}},
        {"null_space": claim["null_space"][:1]},
        {"null_space": [*claim["null_space"][:1], {"9": "1"}]},
        {"multipliers": ["7", *claim["multipliers"][1:]]},
        {"rows": [], "multipliers": []},
        {"positive": "0", "negative": "1"},
    ]:
        forged = copy.deepcopy(certificate)
        forged["claims"][0] |= change
        assert not lab.verify(X, DIAGONAL_LABELS, forged), change
    X[0, 0] = -1
    assert not lab.verify(X, DIAGONAL_LABELS, certificate)


@pytest.mark.parametrize("separated", [True, False])
def test_a_rare_dummy_among_many_rows(separated):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(5000, 12)), rng.integers(0, 2, 5000)
    X[:, 4], rare = 0, [17, 1801, 1802, 4999]
    X[rare, 4], y[rare] = 1, [0, 0, 0, int(not separated)]
    # Repeated rows of both classes make small conflicts, whose null spaces hold long numbers.
    X[100:108], y[100:108] = X[200:208], 1 - y[200:208]
    found = lab.separation(X, y)
    assert (found.rows, found.columns) == ((tuple(rare), (4,)) if separated else ((), ()))
    assert found.coefficients["x5"] == ("-inf" if separated else "finite")
    assert lab.verify(X, y, found.certificate())


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(24, 300)), np.arange(24) % 2
    X[:, 250] += 20 * y
    found = lab.separation(X, y)
    assert (found.kind, found.columns, len(found.dependent)) == ("complete", tuple(range(23)), 277)
    assert "x251 >" in found.causes[0]
    assert "even random labels" in str(found)


CLINIC = {
    "id": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
    "ward": ["b", "a", "a", "secret", "b", "a", "b", "secret", "a", "b"],
    "dose": [1.5, 2.5, 1.5, 2.0, None, 1.0, 2.5, 1.0, 2.25, 2.0],
    "died": ["yes", "no", "yes", "yes", "no", "no", "no", "yes", "yes", "no"],
}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_with_categories_and_a_gap(frame):
    data = frame(CLINIC)
    for X, y in [(data, "died"), (data[["id", "ward", "dose"]], data["died"])]:
        found = lab.separation(X, y)
        assert (found.kind, found.rows, found.columns) == ("quasi", (3, 7), (1,))
        assert found.causes == ["Every row with ward = secret has died = yes (2 rows)."]
        assert list(found.coefficients.items())[1:5] == [
            ("id", "finite"),
            ("ward = a", "baseline"),
            ("ward = b", "finite"),
            ("ward = secret", "+inf"),
        ]
        assert "leaving out 1 row" in str(found)
        assert lab.verify(X, y, found.certificate())
        assert "secret" not in json.dumps(found.certificate())


def test_a_separated_baseline_takes_the_intercept_with_it():
    frame = pd.DataFrame({"g": pd.Categorical([1, 1, 2, 2, 3, 3]), "y": [1, 1, 0, 1, 0, 1]})
    found = lab.separation(frame, "y")
    assert list(found.coefficients.values()) == ["+inf", "baseline", "-inf", "-inf"]
    assert found.causes == ["Every row with g = 1 has y = 1 (2 rows)."]


def test_dependent_columns_are_named_as_such():
    X = [[1, a, b, a + Fraction(b, 2)] for a, b in GATE]
    found = lab.separation(X, [0, 1, 1, 0], names=["const", "a", "b", "total"])
    assert (found.kind, found.columns, found.dependent) == ("none", (), (3,))
    assert "const is all ones, so it is the intercept" in str(found)
    assert "not separation: total = a + 0.5·b." in str(found)


def test_a_design_matrix_brings_its_own_intercept():
    X = [[1, x] for x in (1, 2, 3, 3, 4, 5)]
    found = lab.separation(X, [0, 0, 0, 1, 1, 1], names=["const", "x"])
    assert found.coefficients == {"const": "-inf", "x": "+inf"}
    assert (found.columns, found.dependent) == ((0, 1), ())


def test_the_baseline_is_the_first_category_that_a_frame_declares():
    doses, order = ["low", "low", "mid", "mid", "high", "high"], ["none", "low", "mid", "high"]
    y = [0, 1, 0, 1, 1, 1]
    for frame in [
        pd.DataFrame({"dose": pd.Categorical(doses, order), "y": y}),
        pl.DataFrame({"dose": pl.Series(doses, dtype=pl.Enum(order)), "y": y}),
    ]:
        assert lab.separation(frame, "y").coefficients == {
            "intercept": "finite",
            "dose = low": "baseline",
            "dose = mid": "finite",
            "dose = high": "+inf",
        }


def test_many_cells_that_floats_cannot_tell_apart(perceptron, file):
    rows = [*(f"0.5,{k % 2}" for k in range(300)), "0.50000000000000000001,1", "0.75,1"]
    assert perceptron.json("prove", file("x,label", *rows), "--logistic")["rows"] == [300, 301]
    X = np.r_[np.full(300, 0.1), 0.7]
    assert lab.separation(X, np.r_[np.arange(300) % 2, 0]).rows == (300,)


def test_the_command_and_both_checkers(perceptron, file, tmp_path):
    rows = [",".join(map(str, [*x, y])) for x, y in zip(DIAGONAL, DIAGONAL_LABELS, strict=True)]
    data = file("a,b,label", *rows)
    found = perceptron.json("prove", data, "--logistic", "-c", "proof.json")
    assert (found["kind"], found["lines"], found["columns"]) == (
        "quasi",
        [8, 9, 10, 11],
        ["a", "b"],
    )
    assert found["coefficients"] == {"intercept": "-inf", "a": "+inf", "b": "+inf"}
    assert "has quasi-complete separation" in perceptron("verify", data, "proof.json")
    alone = subprocess.check_output([sys.executable, "-I", checker.__file__, data, "proof.json"])
    assert b"quasi-complete" in alone
    assert "a + b > 2 has label = 1" in perceptron("prove", data, "--logistic", "--positive", 0)
    assert "Undecided" in perceptron("prove", data, "--logistic", "--time-limit", 0, status=3)
    assert "--blame" in perceptron.error("prove", data, "--logistic", "--blame")


def test_one_class_of_three_against_the_rest(perceptron):
    assert "two classes" in perceptron.error("prove", "iris", "--logistic")
    perceptron("prove", "iris", "--logistic", "--positive", "Setosa", "-c", "proof.json")
    assert "Complete separation" in perceptron.out
    assert "complete separation" in perceptron("verify", "iris", "proof.json")
    assert (
        perceptron.json("prove", "iris", "--logistic", "--positive", "versicolor")["kind"] == "none"
    )


def test_a_date_is_named_by_its_line(perceptron, file):
    rows = ["2024-01-01,0", "2024-01-03,1", "2024-01-03,0", "2024-02-01,1"]
    found = perceptron.json("prove", file("seen,label", *rows), "--logistic")
    assert found["causes"][0] == "Every row with seen later than in line 4 has label = 1 (1 row)."


def test_too_many_categories_are_refused():
    frame = pd.DataFrame({"zip": pd.Categorical(np.arange(5000) // 2)})
    with pytest.raises(lab.InputError, match="Most come from 'zip'"):
        lab.separation(frame, np.arange(5000) % 2)


def test_the_endometrial_data(public_data):
    found = lab.separation(public_data / "endometrial.csv", "HG")
    assert (found.kind, len(found.rows), found.columns) == ("quasi", 13, (0,))
    assert found.causes == ["Every row with NV = 1 has HG = 1 (13 rows)."]
    assert list(found.coefficients.values()) == ["finite", "+inf", "finite", "finite"]


@pytest.mark.parametrize("call", [lab.separation, lab.separability, lab.trace])
def test_a_dict_of_columns_is_refused_by_name(call):
    with pytest.raises(lab.InputError, match="not dict"):
        call({"a": [1, 2]}, [0, 1])
