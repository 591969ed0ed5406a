import itertools
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn import datasets

from perceptron_lab.data import builtin
from perceptron_lab.data.readers import read
from perceptron_lab.errors import InputError


def is_separable(X, y):
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    signed = np.column_stack([scaled, np.ones(len(y))]) * (2 * y - 1)[:, None]
    result = linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(y)), bounds=(None, None))
    assert result.status in (0, 2)
    return result.status == 0


def with_squares_and_product(X):
    return np.column_stack([X, X**2, X.prod(axis=1)])


@pytest.mark.parametrize(
    ("name", "outputs"),
    {
        "and": "0001",
        "or": "0111",
        "not": "10",
        "nand": "1110",
        "nor": "1000",
        "xor": "0110",
        "xnor": "1001",
        "parity": "01101001",
        "Parity_4": "0110100110010110",
        "majority": "00010111",
    }.items(),
)
def test_truth_tables(name, outputs):
    data = builtin.load(name)
    assert data.complete
    assert list(map(tuple, data.X)) == list(itertools.product([0, 1], repeat=len(data.columns)))
    assert "".join(map(str, data.y)) == outputs


@pytest.mark.parametrize(
    ("name", "by_line", "by_conic"),
    [
        ("blobs", True, True),
        ("circles", False, True),
        ("moons", False, False),
        ("spirals", False, False),
        ("exponential", False, False),
    ],
)
def test_shapes_need_the_features_they_are_meant_to(name, by_line, by_conic):
    data = builtin.load(name)
    assert not data.complete
    assert np.array_equal(data.X, builtin.load(name).X.round(3))
    assert is_separable(data.X, data.y) == by_line
    assert is_separable(with_squares_and_product(data.X), data.y) == by_conic


def test_squares_separate_circles_and_a_log_the_exponential_set():
    circles, exponential = builtin.load("circles"), builtin.load("exponential")
    assert is_separable(circles.X**2, circles.y)
    x1, x2 = exponential.X.T
    assert is_separable(np.column_stack([x1, np.log(x2)]), exponential.y)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_classics_equal_scikit_learns(name):
    ours, theirs = builtin.load(name.upper()), getattr(datasets, f"load_{name}")()
    assert np.array_equal(ours.X, theirs.data)
    assert np.array_equal(ours.y, theirs.target_names[theirs.target])
    assert list(ours.columns) == list(theirs.feature_names)


@pytest.mark.parametrize("name", builtin.NAMES)
def test_each_set_reads_as_a_table(name):
    data, table = builtin.load(name), read(name)
    assert table.names == [*data.columns, "label"]
    assert np.array_equal(table.numbers(data.columns[0]).values, data.X[:, 0])
    assert table.text("label").to_list() == [str(label) for label in data.y]


@pytest.mark.parametrize(("name", "cause"), [("nope", "xor, xnor"), ("parity99", "1 to 20")])
def test_unknown_names_are_explained(name, cause):
    with pytest.raises(InputError, match=cause):
        builtin.load(name)


def test_loading_needs_only_numpy():
    script = (
        "import sys; from perceptron_lab.data import builtin, table;"
        "[builtin.load(name) for name in builtin.NAMES];"
        "print({'polars', 'sklearn', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
