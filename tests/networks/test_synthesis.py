from itertools import product

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import perceptron_lab as lab
from perceptron_lab.networks import searching


def inputs(n):
    return np.array(list(product([0, 1], repeat=n)))


def built(table, **options):
    """A network, after running its whole-number layers by hand on every input."""
    network = lab.synthesize(table, **options)
    values = inputs(len(table).bit_length() - 1)
    for W, b in network.layers:
        assert W.dtype.kind == b.dtype.kind == "i"
        values = (values @ W.T + b >= 0).astype(int)
    assert values[:, 0].tolist() == list(table)
    return network


def test_every_function_of_three_inputs_gets_the_fewest_units():
    units = {
        tuple(inputs(3) @ w + b >= 0): sum(map(abs, w))
        for w in sorted(product(range(-2, 3), repeat=3), key=lambda w: -sum(map(abs, w)))
        for b in range(-5, 5)
    }
    gates = [
        table for table in product([0, 1], repeat=4) if table not in [(0, 1, 1, 0), (1, 0, 0, 1)]
    ]
    by_two = {
        tuple(gate[2 * p + q] for p, q in zip(g, h, strict=True))
        for g in units
        for h in units
        for gate in gates
    }
    for table in product([0, 1], repeat=8):
        network = built(table)
        assert network.minimal
        assert network.proof.separable == (table in units)
        if table in units:
            assert np.abs(network.layers[0][0]).sum() == units[table]
        assert network.sizes[1:-1] == ([] if table in units else [2] if table in by_two else [3])


def test_a_sample_of_four_inputs():
    rng = np.random.default_rng(0)
    networks = [built(rng.integers(2, size=16)) for _ in range(120)]
    assert {network.sizes[1] for network in networks} == {1, 2, 3}
    assert all(network.minimal for network in networks)


@pytest.mark.parametrize("n", [2, 3, 4, 8])
@pytest.mark.parametrize("odd", [0, 1])
def test_parity_takes_a_unit_an_input(n, odd):
    network = built((inputs(n).sum(axis=1) + odd) % 2)
    assert (network.sizes, network.minimal) == ([n, n, 1], n <= 4)
    assert ("fewer may be possible" in str(network)) == (n > 4)


def test_majority_of_nine_is_one_unit():
    (W, b), *rest = built((inputs(9).sum(axis=1) >= 5).astype(int)).layers
    assert (W.tolist(), b.tolist(), rest) == ([[1] * 9], [-5], [])


def test_inputs_that_do_not_matter_cost_nothing():
    network = built(inputs(12)[:, [2, 9]].sum(axis=1) % 2)
    assert (network.sizes, network.minimal) == ([12, 2, 1], True)


@pytest.mark.parametrize(("n", "seconds"), [(5, 1), (7, 0.3), (12, 0)])
def test_any_function_is_built_however_little_the_time(n, seconds):
    network = built(np.random.default_rng(n).integers(2, size=2**n), time_limit=seconds)
    assert network.sizes[1] < (2**n if n == 12 else 2**n / 4)


def numbers(*widths):
    """The values of binary numbers of these widths, written side by side, for every input."""
    parts = np.split(inputs(sum(widths)), np.cumsum(widths)[:-1], axis=1)
    return [part @ 2 ** np.arange(part.shape[1])[::-1] for part in parts]


@pytest.mark.parametrize("bits", [2, 3, 4, 6])
@pytest.mark.parametrize("compare", [np.equal, np.not_equal])
def test_equality_takes_two_units_with_small_weights(bits, compare):
    network = built(compare(*numbers(bits, bits)) * 1, time_limit=None)
    assert (network.sizes[1], network.minimal) == (2, True)
    assert np.abs(network.layers[0][0]).max() == 2 ** (bits - 1)


@pytest.mark.parametrize(
    "table",
    [
        np.isin(numbers(6)[0], range(3, 10)),
        np.isin(inputs(6) @ [4, 1, 32, 2, 16, 8], range(11, 42)),
        inputs(7).sum(axis=1) == 3,
        np.add(*numbers(3, 3)) == 6,
        np.abs(np.subtract(*numbers(3, 3))) <= 1,
    ],
)
def test_a_band_of_one_weighted_sum_takes_two_units(table):
    network = built(table * 1, time_limit=None)
    assert (network.sizes[1], network.minimal) == (2, True)


def is_and_of_two_units(table):
    """By MILP: a 0/1 variable says which unit is off, for each row that must be off."""
    X = np.c_[inputs(len(table).bit_length() - 1), np.ones(len(table))]
    on, off = X[table], X[~table]
    choice, both = 1000 * np.eye(len(off)), np.eye(2)
    stay_on = np.c_[np.kron(both, on), np.zeros((2 * len(on), len(off)))]
    one_off = np.c_[np.kron(both, off), np.r_[-choice, choice]]
    whole = np.r_[np.zeros(2 * X.shape[1]), np.ones(len(off))]
    constraints = [
        LinearConstraint(stay_on, 0),
        LinearConstraint(one_off, ub=np.repeat([-1, 999], len(off))),
    ]
    bounds = np.where(whole, 0, -50), np.where(whole, 1, 50)
    return milp(0 * whole, constraints=constraints, integrality=whole, bounds=bounds).success


@pytest.mark.parametrize(
    "table",
    [np.add(*numbers(3, 3)) & 4 > 0, *(np.random.default_rng(0).random((4, 32)) < 0.4)],
)
def test_the_least_size_agrees_with_a_milp(table):
    network = built(table * 1, time_limit=None)
    least = 2 if is_and_of_two_units(table) or is_and_of_two_units(~table) else 3
    assert (network.sizes[1], network.minimal) == (least, True)


def test_two_units_are_never_ruled_out_wrongly():
    units = searching.catalogue(4).bits
    by_two = np.zeros(2**16, bool)
    by_two[units[:, None] & units] = by_two[units[:, None] | units] = True
    functions = np.random.default_rng(0).integers(1, 2**16 - 1, 500)
    ruled_out = [searching._two_cannot_do(inputs(4), f >> np.arange(16) & 1 > 0) for f in functions]
    assert not by_two[functions][ruled_out].any()
    assert sum(ruled_out) > 0.95 * (~by_two[functions]).sum()


def test_a_planted_network_is_matched_and_the_same_each_time():
    weights = np.random.default_rng(0).integers(-3, 4, (8, 3))
    table = (((2 * inputs(8) - 1) @ weights >= 0).sum(axis=1) >= 2) * 1
    first, second = (built(table, time_limit=seconds) for seconds in (None, 60))
    assert first.sizes[1] <= 3
    assert first.minimal
    assert str(first) == str(second)


def test_a_multiplexer_takes_a_unit_a_line():
    address, lines = numbers(2, 4)
    network = built(lines >> address & 1, time_limit=0.2)
    assert (network.sizes[1], network.minimal) == (4, False)
