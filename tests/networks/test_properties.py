"""Seeded properties of the two parsers, of synthesis, and of exact steps."""

from contextlib import suppress
from fractions import Fraction as F
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import perceptron_lab as lab
from perceptron_lab.data.formulas import parse

MEANINGS = {
    "and": all,
    "or": any,
    "nand": lambda on: not all(on),
    "nor": lambda on: not any(on),
    "xor": lambda on: sum(on) % 2,
    "xnor": lambda on: 1 - sum(on) % 2,
    "majority": lambda on: sum(on) > len(on) / 2,
}
TREES = st.recursive(
    st.sampled_from(["a", "b", "c", "d", "1", "false"]),
    lambda inner: st.tuples(
        st.sampled_from(list(MEANINGS)), st.lists(inner, min_size=1, max_size=3)
    ),
    max_leaves=6,
)


def written(tree):
    if isinstance(tree, str):
        return tree
    name, parts = tree[0], list(map(written, tree[1]))
    if len(parts) == 2 and name != "majority":
        return f"({parts[0]} {name} {parts[1]})"
    return f"{name}({', '.join(parts)})"


def value(tree, inputs):
    if isinstance(tree, str):
        return (inputs | {"1": 1, "false": 0})[tree]
    return int(MEANINGS[tree[0]]([value(part, inputs) for part in tree[1]]))


@given(TREES)
def test_both_kinds_of_network_compute_their_expression(tree):
    tree = ("or", [tree, "a"])
    for network in (lab.compose(written(tree)), lab.synthesize(written(tree))):
        names = network.names[0]
        X = list(product([0, 1], repeat=len(names)))
        expected = [value(tree, dict(zip(names, x, strict=True))) for x in X]
        assert network.predict(X).tolist() == expected


def accepted(read, texts, junk):
    """What `read` makes of the texts, half of which get a piece of junk. Most must be accepted."""
    random, results = Random(0), []
    for k in range(200):
        text = random.choice(texts)
        if k % 2:
            place = random.randrange(len(text) + 1)
            text = text[:place] + "".join(random.choices(junk, k=k % 3 + 1)) + text[place:]
        with suppress(lab.InputError):
            results.append(read(text))
    assert 100 < len(results) < 200
    return results


def test_any_expression_is_built_or_refused():
    texts = ["a", "a xor b", "~a & (b | 1)", "maj(a, b, é)"]
    junk = [*"ab01(),~^&|é² \0", " not ", " xor ", "maj", "01"]
    for network in accepted(lab.compose, texts, junk):
        assert all(name.isidentifier() for name in network.names[0])


def test_any_formula_is_refused_or_parses_again_from_its_source():
    columns, texts = ["x1", "if"], ["x1", "x1² - if", "log(x2)/-2", "(x1 + π)^-1"]
    junk = [*"+-*/^(),.`#'\\ \n\0²⁻eπé10", "x1", "x2", "log(", "if", "1e308", "[", "9" * 30]
    for formula in accepted(lambda text: parse(text, columns), texts, junk):
        assert parse(formula.source, columns) == formula


@pytest.mark.parametrize(
    ("text", "name"),
    [("x1¹²", "x1^12"), ("x1⁻¹", "x1^(-1)"), ("x2*class", "class*class"), ("π*x1", f"{np.pi}*x1")],
)
def test_spellings(text, name):
    assert parse(text, ["x1", "class"]).name == name


@pytest.mark.parametrize("seed", range(12))
def test_synthesis_matches_tables_of_any_density(seed):
    rng = np.random.default_rng(seed)
    n = 5 + seed % 6
    table = rng.random(2**n) < rng.random()
    network = lab.synthesize(table, time_limit=0.02 * (seed % 2))
    values = np.array(list(product([0, 1], repeat=n)))
    for W, b in network.layers:
        values = values @ W.T + b >= 0
    assert values[:, 0].tolist() == table.tolist()
    assert network.sizes[1] <= 2**n / 4


TENTHS = st.integers(-4, 4).map(lambda k: F(k, 10))
PAIRS = st.lists(TENTHS, min_size=2, max_size=2)


@given(
    st.lists(PAIRS, min_size=3, max_size=3), PAIRS, st.sampled_from(["relu", "identity", "step"])
)
def test_a_true_zero_fires_after_any_exact_unit(W, b, kind):
    X = [[F(i, 10), F(j, 10)] for i, j in product(range(-3, 4), repeat=2)]
    unit = {"relu": lambda z: max(z, 0), "identity": lambda z: z, "step": lambda z: z >= 0}[kind]
    hidden = [[unit(np.dot(w, x) + c) for w, c in zip(W, b, strict=False)] for x in X]
    expected = [np.dot(W[2], h) >= 0 for h in hidden]
    network = lab.Network([(W[:2], b), (W[2:], [0])], [kind, "step"])
    assert network.predict(np.array(X, float)).tolist() == expected


def test_rounding_in_an_earlier_layer_or_a_huge_sum_decides_no_step():
    network = lab.Network([([[1, 1]], [-0.3]), ([[-1]], [0])], ["relu", "step"])
    assert network.predict([[0.1, 0.2]]).tolist() == [1]
    big = 2**52 - 1
    assert lab.Network([([[big, -big, -1]], [0])]).predict([[1001, 1001, 1]]).tolist() == [0]
