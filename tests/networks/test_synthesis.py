from itertools import product

import numpy as np
import pytest

import perceptron_lab as lab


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
