from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import estimator_checks

import perceptron_lab as lab
from perceptron_lab.data import builtin
from perceptron_lab.data.formulas import parse

X = np.random.default_rng(0).uniform(1, 2, (5, 3))


def test_squares_and_products_are_the_polynomial_features():
    ours, theirs = (
        lab.Features().fit_transform(X),
        PolynomialFeatures(include_bias=False).fit_transform(X),
    )
    assert_allclose(np.sort(ours), np.sort(theirs))
    estimator_checks.check_transformer_get_feature_names_out_pandas("Features", lab.Features())


def test_formulas_and_names():
    frame = pd.DataFrame(X, columns=["Petal width", "a`b", "c"])
    requests = ["petal_width² / -c, ln(x2)", "sqrt(`a``b`)^-3 - 0.5·sin(c)"]
    features = lab.Features(requests, keep_inputs=False).set_output(transform="pandas")
    result, (a, b, c) = features.fit_transform(frame), X.T
    assert_allclose(result, np.c_[a**2 / -c, np.log(b), b**-1.5 - np.sin(c) / 2])
    assert list(result)[1:] == ["log(a`b)", "sqrt(a`b)^(-3) - 0.5*sin(c)"]


EXPRESSIONS = st.recursive(
    st.sampled_from(["x1", "x2", "3", "0.1"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("(-{})^2".format, inner)
        | st.builds("{} / (x1 * 7)".format, inner)
    ),
    max_leaves=4,
)


@given(EXPRESSIONS)
def test_rational_formulas_are_exact_and_print_as_they_parse(text):
    formula, values = parse(f"{text} - x2", ["x1", "x2"]), {"x1": F(1, 3), "x2": F(-7, 10)}
    python = f"{text} - x2".replace("^", "**").replace("0.1", "F(1, 10)")
    columns = {name: np.array([value], object) for name, value in values.items()}
    assert formula.values(columns)[0] == eval(python, values | {"F": F})
    assert parse(formula.source, ["x1", "x2"]) == parse(formula.name, ["x1", "x2"]) == formula


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ("__import__('os').system('x')", "Cannot read"),
        ("x1 # + x2", "Cannot read"),
        (2, "words or formulas"),
        ("x1.real", "Cannot read"),
        ("cube", "square, product, log and sin"),
        ("x1^9^9^9 + ((x1^9)^9)^9", "degree"),
        ("(" * 240 + "x1" + ")" * 240, "Cannot read"),
        ("log(x2 - 5)", "Row 0, column 'x2'.*above 0"),
        ("1 / (x1 - x1)", "divides"),
        ("exp(1000 * x1)", "within range"),
    ],
)
def test_bad_features(request_, cause):
    with pytest.raises(lab.InputError, match=cause):
        lab.Features([request_]).fit_transform(X)


@pytest.mark.parametrize(
    ("name", "request_"), [("xor", "product"), ("circles", "square"), ("exponential", "log(x2)")]
)
def test_a_new_feature_makes_room_for_a_line(name, request_):
    data, features = builtin.load(name), lab.Features([request_])
    model = lab.Perceptron().fit(features.fit_transform(data.X), data.y)
    assert (lab.separability(data.X, data.y).separable, model.converged_) == (False, True)
    names = {"x1": data.X[:, 0], "x2": data.X[:, 1], "log": np.log}
    assert (
        eval(features.equation(model).replace("·", "*").replace("^", "**"), names) == data.y
    ).all()


@pytest.mark.parametrize("keep_inputs", [True, False])
def test_every_column_holds_what_its_name_says(keep_inputs):
    requests = ["product", "log", "x1^2", "square", "x1*x2", "sin"]
    features = lab.Features(requests, keep_inputs=keep_inputs)
    result = features.fit_transform(X)
    names = dict(zip(["x1", "x2", "x3"], X.T, strict=True)) | {"log": np.log, "sin": np.sin}
    assert result.shape[1] == 12 + 3 * keep_inputs
    for name, column in zip(features.get_feature_names_out(), result.T, strict=True):
        assert_allclose(column, eval(name.replace("^", "**"), names))


@pytest.mark.parametrize(("family", "value"), [("log", 0), ("square", 1e200), ("product", 1e200)])
def test_a_family_without_a_value_names_the_row(family, value):
    with pytest.raises(lab.InputError, match="Row 1, column 'x1'"):
        lab.Features(family).fit_transform([[1, 1], [value, value]])
