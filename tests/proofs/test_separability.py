import copy
import json
import pickle
import tracemalloc
from decimal import Decimal
from fractions import Fraction as F
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

import perceptron_lab as lab
from perceptron_lab.proofs import algebra, deciding, evidence
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.evidence import simplest_between
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.report import chance_separable

HARD = {
    case["name"]: case
    for case in json.loads(Path(__file__).with_name("hard_cases.json").read_text())
}
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = [0, 1, 1, 0]


def fractions(X):
    return np.array([[F(str(value)) for value in row] for row in X], object)


def signs(y):
    return np.where(np.array(y) == max(y), 1, -1).astype(object)


def judged(X, y, given=None):
    """A proof, after checking its evidence from the definitions and through its certificate."""
    proof = lab.separability(X if given is None else given, y)
    exact = fractions(X)
    if proof.separable:
        assert (signs(y) * (exact @ np.array(proof.w, object) + proof.b) > 0).all()
    else:
        rows, amounts = list(proof.rows), np.array(proof.multipliers, object)
        positive = signs(y)[rows] > 0
        assert len(set(rows)) == len(rows) <= exact.shape[1] + 2
        assert min(amounts) > 0
        assert sum(amounts[positive]) == sum(amounts[~positive]) == 1
        assert not ((amounts * signs(y)[rows]) @ exact[rows]).any()
    assert lab.verify(X, y, json.loads(json.dumps(proof.certificate())))
    return proof


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("copies", [1, 40])
def test_hard_cases(name, copies):
    case = HARD[name]
    copies = min(copies, 200 // len(case["y"]))
    assert judged(case["X"] * copies, case["y"] * copies).separable == case["separable"]


def degenerate(rng):
    """Low-rank, repeated and constant data at wild scales and offsets, labelled near a plane."""
    n, d = rng.integers(2, 60), rng.integers(1, 12) if rng.random() < 0.8 else 70
    rank = rng.integers(1, d + 1)
    X = rng.integers(-2, 3, (n, rank)) @ rng.integers(-2, 3, (rank, d)) * (rng.random(d) < 0.85)
    X = X[rng.integers(n, size=n)] if rng.random() < 0.3 else X
    scores = X @ rng.integers(-3, 4, d)
    y = (scores > np.median(scores)) ^ (rng.random(n) < rng.choice([0, 0, 0.05, 0.5]))
    y[:2] = y[:2] if y.any() and not y.all() else [False, True]
    X = X.astype(object)
    if rng.random() < 0.3 and d < 12:
        X = X + rng.integers(-1, 2, X.shape).astype(object) * F(1, 10**20)
    if rng.random() < 0.5:
        X = X + rng.choice([0, 0, 10**9, 10**18], d).astype(object)
    if rng.random() < 0.5 and d < 12:
        X = X * [F(10) ** int(power) for power in rng.choice([0, 0, -12, 12, -330, 330], d)]
    return X.tolist(), y.astype(int).tolist()


def test_degenerate_data_always_gets_a_certificate():
    verdicts = [judged(*degenerate(np.random.default_rng(seed))).separable for seed in range(250)]
    assert 50 < sum(verdicts) < 200


@pytest.mark.parametrize("storage", [np.float64, np.float32, sparse.csr_array, pd.DataFrame])
def test_floats_mean_their_shortest_decimals(storage):
    # Every row is on one line in decimals, and on none in binary.
    tenths = np.array([[k / 10, (150 - k) / 10] for k in range(150)])
    y = [int(k == 75) for k in range(150)]
    assert not judged(tenths, y, storage(tenths)).separable


@pytest.mark.parametrize("kind", [np.array, list, pd.DataFrame, sparse.csr_array])
def test_integers_beyond_floats(kind):
    X = np.array([[2**62 + k, k % 2] for k in range(120)])
    assert judged(X, [k > 60 for k in range(120)], kind(X)).separable


def test_mixed_types_of_number():
    X = [[F(1, 3)], [Decimal("0.33333333333333333333334")], ["0.34"], [0.3]]
    assert judged(X, [0, 1, 1, 0]).separable


@pytest.mark.parametrize(("inputs", "count"), [(1, 4), (2, 14), (3, 104)])
def test_threshold_functions_are_counted_and_have_small_weights(inputs, count):
    X = list(product([0, 1], repeat=inputs))
    proofs = [lab.separability(X, y) for y in product([0, 1], repeat=2**inputs)]
    assert sum(proof.separable for proof in proofs) == count  # OEIS A000609
    assert max(max(map(abs, [*proof.w, proof.b])) for proof in proofs if proof.w) <= 5


def test_small_weights_are_found_where_they_exist():
    X = np.random.default_rng(0).integers(-20, 21, (3000, 4))
    proof = judged(X, X @ [3, -1, 0, 2] > 4)
    assert (proof.w, proof.b) == ((6, -2, 0, 4), -9)


def test_real_data_agrees_with_a_linear_program():
    pixels, digits = load_digits(return_X_y=True)
    for X, y in [(pixels, digits == 1), (pixels, digits == 8), load_breast_cancer(return_X_y=True)]:
        A = -signs(y).astype(float)[:, None] * np.c_[X, np.ones(len(X))]
        program = linprog(np.zeros(A.shape[1]), A, -np.ones(len(X)), bounds=(None, None))
        assert judged(X, y).separable == (program.status == 0)


@pytest.mark.parametrize("storage", [np.array, np.float32, sparse.csr_array, pd.DataFrame, list])
@pytest.mark.parametrize("bias", [True, False])
def test_multipliers_wait_until_asked_for_and_outlast_changes_to_x(storage, bias, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = np.c_[rng.normal(size=(90, 9)).round(3), np.zeros(90)], rng.integers(2, size=90)
    given = storage(X.copy())
    with monkeypatch.context() as patch:
        patch.setattr(evidence, "dependence", None)
        proof = lab.separability(given, y, fit_intercept=bias)
    for part in given if storage is list else [given]:
        part *= 0
    assert lab.verify(X, y, pickle.loads(pickle.dumps(proof)).certificate())


@pytest.mark.parametrize("storage", [np.float32, np.float64, list])
def test_error_bounds_never_prove_a_false_conflict(storage):
    """One row lies just inside or just outside a face of the simplex that the others make."""
    rng, proved = np.random.default_rng(0), []
    for power, side, _ in product(range(1, 25), [-1, 0, 1], range(3)):
        corners = rng.integers(-99, 100, (8, 7)).astype(object) * F(1, 10) + 10 ** (power % 4)
        shares = np.array([side * F(1, 10**power), *rng.integers(1, 9, 7).tolist()])
        X, positive = storage([*corners, shares @ corners / sum(shares)]), np.arange(9) == 8
        found = evidence.enclosed_conflict(as_points(X), positive, list(range(9)), Deadline(None))
        if found:
            proved.append(power)
            amounts = np.array(found.multipliers, object)
            assert min(amounts) > 0
            assert not (amounts * signs(positive) @ fractions(X)).any()
    assert min(proved) == 1
    assert max(proved) < 16


def test_a_column_that_rounds_to_zero_still_counts():
    rng = np.random.default_rng(0)
    X, y = rng.integers(99, size=(60, 8)).tolist(), rng.integers(2, size=60).tolist()
    assert not judged(X, y).separable
    assert judged([[*x, F(label, 10**400)] for x, label in zip(X, y, strict=True)], y).separable


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("whole", [False, True])
def test_very_sparse_rows_need_no_active_set(noise, whole, monkeypatch):
    monkeypatch.setattr(deciding, "nearest_point", None)
    rng = np.random.default_rng(0)
    X = sparse.random_array((1200, 320), density=0.01, format="csr", rng=rng)
    X = X[np.diff(X.indptr) > 1]
    X.data = np.ceil(X.data * 9) / (1 if whole else 10)
    y = (X @ rng.normal(size=320) > 0) ^ (rng.random(X.shape[0]) < noise)
    proof = lab.separability(X, y)
    assert proof.separable == (not noise)
    assert lab.verify(X, y, proof.certificate())


def test_wide_data_with_a_conflict_in_most_of_its_rows():
    """Every row has a column of its own, but for the last, which is the mean of the others."""
    rows = 210
    X = sparse.eye_array(rows - 1, format="csr") * (rows - 1)
    X = sparse.hstack([sparse.vstack([X, np.ones((1, rows - 1))])] * (1200 // rows + 1))
    assert len(lab.separability(X, np.arange(rows) == rows - 1).rows) == rows


def test_blas_has_one_thread_during_a_proof_and_its_own_number_after(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    during, search = [], deciding.nearest_point

    def watched(*arguments, **options):
        during.append(threads())
        return search(*arguments, **options)

    monkeypatch.setattr(deciding, "nearest_point", watched)
    with threadpool_limits(2, "blas"):
        before = threads()
        lab.separability(*load_breast_cancer(return_X_y=True))
        assert (during, threads()) == ([{1}], before)


@pytest.mark.parametrize("conflict", [False, True])
def test_wide_sparse_data_is_not_made_dense(conflict):
    X = sparse.random_array((3000, 20_000), density=1e-3, format="csr", rng=0).ceil()
    y = np.arange(3000) % 2
    if conflict:
        X, y = sparse.vstack([X, X[[7]]]), np.append(y, 0)
    tracemalloc.start()
    proof = lab.separability(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.shape[0] * X.shape[1]  # a byte a cell
    assert proof.rows == ((7, 3000) if conflict else None)
    assert lab.verify(X, y, proof.certificate())


@pytest.mark.parametrize(
    ("y", "change"),
    [
        ([0, 1, 1, 1], {"b": "0"}),
        ([0, 1, 1, 1], {"w": ["2", "0"]}),
        ([0, 1, 1, 1], {"w": ["2", "2", "2"]}),
        ([0, 1, 1, 1], {"positive": "0", "negative": "1"}),
        ([0, 1, 1, 1], {"positive": "7", "negative": "8"}),
        ([0, 1, 1, 1], {"separable": False, "rows": [], "multipliers": []}),
        ([0, 1, 1, 1], {"separable": False, "rows": [1, 1], "multipliers": ["1", "-1"]}),
        ([0, 1, 1, 1], {"separable": False, "rows": [0], "multipliers": ["1"]}),
        (XOR, {"multipliers": ["1", "1", "1", "2"]}),
        (XOR, {"multipliers": ["0", "0", "0", "0"]}),
        (XOR, {"rows": [0, 1, 2, -1]}),
        (XOR, {"rows": [0, 1, 2]}),
        (XOR, {"separable": True}),
        (XOR, {"separable": True, "w": ["0", "0"], "b": "nan"}),
        (XOR, {"separable": True, "w": ["1e999999999", "0"], "b": "0"}),
    ],
)
def test_a_tampered_certificate_fails(y, change):
    certificate = lab.separability(GATE, y).certificate()
    tampered = copy.deepcopy(certificate)
    tampered["claims"][0] |= change
    assert (lab.verify(GATE, y, certificate), lab.verify(GATE, y, tampered)) == (True, False)


@pytest.mark.parametrize("seed", range(12))
def test_columns_computed_from_others_are_decided_without_the_simplex(seed, monkeypatch):
    monkeypatch.setattr(deciding, "solve_exactly", None)
    rng = np.random.default_rng(seed)
    n, free = rng.choice([14, 60, 200]), rng.normal(size=(200, 3))
    X = np.c_[free @ rng.normal(size=(3, 9)), np.ones(200), free[:, 0], free[:, 0]][:n]
    judged(X * 10.0 ** rng.integers(-9, 9, 12), rng.integers(2, size=n).tolist())


def test_a_line_that_only_the_last_digits_allow(monkeypatch):
    monkeypatch.setattr(deciding, "solve_exactly", None)
    rng = np.random.default_rng(0)
    starts, waits = rng.integers(2**62, size=(400, 4)), rng.integers(10, size=(400, 4))
    assert judged(np.c_[starts, starts + waits], (waits.sum(axis=1) > 18).tolist()).separable


def test_a_long_exact_solve_heeds_the_time_limit_and_ctrl_c(monkeypatch, interrupted):
    monkeypatch.setattr(algebra, "_LONG_SOLVE", 0)
    x = algebra.dependence(np.array([[1, 0, 2], [0, 3, 1]], object), Deadline(None))
    assert [F(value, x[1]) for value in x] == [6, 1, -3]
    minutes_of_work = np.random.default_rng(0).integers(2**62, size=(200, 201)).astype(object) ** 9
    with pytest.raises(OutOfReach, match="time limit"):
        algebra.dependence(minutes_of_work, Deadline(0.1))
    interrupted(lambda: algebra.dependence(minutes_of_work, Deadline(None)))


@pytest.mark.parametrize("seed", range(10))
def test_the_margins_are_the_same_with_no_guess_from_floats(seed, monkeypatch):
    X = np.random.default_rng(seed).normal(size=(40, 4)).round(2)
    proof = lab.separability(X, X @ [1, -2, 3, 1] > 0.305)
    guessed = proof.widest().exact(), proof.mistake_bound().exact()
    monkeypatch.setattr("perceptron_lab.proofs.widest.estimate", lambda *_: ([], None))
    assert (proof.widest().exact(), proof.mistake_bound().exact()) == guessed


def test_xor_is_refuted_in_writing():
    proof = lab.separability(GATE, XOR)
    for needed in ("b < 0", "w1 + b ≥ 0", "w1 + w2 + 2·b ≥ 0", "w1 + w2 + 2·b < 0"):
        assert needed in proof.explain()
        assert needed in proof.explain("markdown")
    assert r"w_{1} + w_{2} + 2\cdot b \geq  0" in proof.explain("latex")
    assert "Adding 2 × (1) and (3): 3·w1 + 3·b < 0" in str(lab.separability([0, 1, 3], [0, 1, 0]))


def test_out_of_time_is_undecided_and_has_no_certificate():
    proof = lab.separability(GATE, XOR, time_limit=0)
    assert (proof.separable, proof.w, proof.rows) == (None, None, None)
    with pytest.raises(lab.InputError, match="time limit"):
        proof.certificate()


def test_many_classes(tmp_path):
    X, y = load_iris(return_X_y=True)
    rest, pairs = lab.separability(X, y), lab.separability(X, y, pairs=True)
    assert {k: proof.separable for k, proof in rest.items()} == {0: True, 1: False, 2: False}
    assert [key for key, proof in pairs.items() if not proof.separable] == [(1, 2)]
    assert min(pairs[1, 2].rows) >= 50
    pairs.save(tmp_path / "pairs.json")
    assert lab.verify(X, y, tmp_path / "pairs.json")


def test_covers_count_matches_counting():
    X = np.random.default_rng(0).normal(size=(8, 3))
    count = sum(lab.separability(X, y).separable for y in product([0, 1], repeat=8))
    assert chance_separable(8, 3) * 256 == pytest.approx(count)
    assert "means little" in str(lab.separability(X.T, [0, 1, 0]))
    assert "means little" not in str(lab.separability(*load_breast_cancer(return_X_y=True)))


def test_the_simplest_fraction_in_a_gap():
    ends = sorted({F(p, q) for p in range(-7, 8) for q in range(1, 6)})
    by_size = sorted(
        (F(p, q) for p in range(-15, 16) for q in range(1, 12)),
        key=lambda v: (v.denominator, abs(v)),
    )
    for low, high in combinations(ends, 2):
        assert simplest_between(low, high) == next(v for v in by_size if low < v < high)


@pytest.mark.parametrize("seed", range(12))
def test_the_widest_margin_is_a_hard_margin_svm(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-9, 10, (40, 3)) + 5
    y = X @ [2, -1, 1] > 10
    widest = lab.separability(X, y).widest()
    margins = signs(y) * (fractions(X) @ np.array(widest.w) + widest.b)
    assert min(margins) == 1
    assert set(margins[list(widest.support)]) == {1}
    svm = SVC(kernel="linear", C=1e6, tol=1e-8).fit(X, y)
    assert widest.margin == pytest.approx(1 / np.linalg.norm(svm.coef_), rel=1e-3)
    run = lab.trace(X, y, tie="mistake", epochs=5000)
    assert run.outcome == "converged"
    assert sum(run.mistakes) <= lab.separability(X, y).mistake_bound().updates


@pytest.mark.parametrize(
    "name", [name for name in HARD if len(HARD[name]["X"][0]) == 1 and HARD[name]["separable"]]
)
def test_margins_are_exact_where_floats_fail(name):
    proof = lab.separability(HARD[name]["X"], HARD[name]["y"])
    first, low, high, last = fractions(HARD[name]["X"])[:, 0]
    assert proof.widest().margin_squared == ((high - low) / 2) ** 2
    # γ is the distance from the origin to the segment from -(low, 1) to (high, 1).
    bound = proof.mistake_bound()
    assert bound.margin_squared == (high - low) ** 2 / ((high + low) ** 2 + 4)
    assert bound.radius_squared == max(first**2, last**2) + 1


def test_the_fewest_rows_to_blame():
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    for blame in (lab.separability(GATE, XOR).blame(), lab.separability(X, y).blame()):
        assert (len(blame.rows), blame.fewest) == (1, True)


@pytest.mark.parametrize("seed", range(6))
def test_blame_matches_trying_every_removal(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 5, (11, 2)), rng.permutation(11) % 2
    fewest = next(
        size
        for size in range(11)
        for rows in combinations(range(11), size)
        if lab.separability(np.delete(X, rows, 0), np.delete(y, rows)).separable
    )
    proof = lab.separability(X, y)
    for blame in (proof.blame(time_limit=0), proof.blame(time_limit=None)):
        assert blame.at_least <= fewest <= len(blame.rows)
        assert np.delete(signs(y) * (X @ blame.w + blame.b), blame.rows).min() > 0
    assert blame.fewest


def test_blame_finds_flipped_labels():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = X.sum(axis=1) > 0
    flipped = np.flatnonzero(np.abs(X.sum(axis=1)) > 1)[:15]
    y[flipped] ^= True
    blame = lab.separability(X, y).blame(time_limit=None)
    assert (blame.rows, blame.fewest) == (tuple(flipped), True)


@pytest.mark.parametrize(
    "X",
    [
        np.array([[0], [np.nan]]),
        [[0], [np.inf]],
        [["0"], [None]],
        sparse.csr_array([[0], [np.nan]]),
    ],
)
def test_missing_values_are_refused(X):
    with pytest.raises(lab.InputError, match="row 1, column 0"):
        lab.separability(X, [0, 1])
