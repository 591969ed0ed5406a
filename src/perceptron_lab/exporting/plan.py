"""A model as plain data for either format to write, or the reason that it cannot be."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.data.columns.categories import ABSENT, look_up
from perceptron_lab.data.columns.encoder import Feature
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.formulas import Tree
from perceptron_lab.data.readers.number_formats import MISSING_AMONG_NUMBERS, is_number, own_markers
from perceptron_lab.errors import InputError
from perceptron_lab.exporting.standalone import ACTIVATIONS, OPERATIONS
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import Model
from perceptron_lab.networks.network import Network


class Column(NamedTuple):
    name: str | int  # a number is an svmlight index
    fill: float | None = None
    categories: list[str] | None = None


class Layer(NamedTuple):
    activation: str
    weights: Any  # [unit][input]
    biases: Any


class Plan(NamedTuple):
    classes: list[str]
    columns: list[Column]
    formulas: list[Any]  # trees, with floats for numbers
    layers: list[Layer]
    threshold: float  # the first class's score, where there is one output
    later_wins: bool  # a tie
    own_missing: list[str]
    decimal_comma: bool


def refusal(reason: str) -> InputError:
    return InputError(f"This model cannot be exported: {reason}.")


def plan_of(model: Model) -> Plan:
    # Types are matched exactly, since a subclass could predict in a way of its own.
    predictor, encoder = model.predictor, model.encoder
    if type(predictor) is LinearModel:
        layers = [Layer("identity", predictor.coef, predictor.intercept)]
        threshold, later_wins = 0.0, predictor.tie == "positive"
    elif type(predictor) is Network:
        pairs = zip(predictor.activations, predictor.layers, strict=True)
        layers = [Layer(activation, *layer) for activation, layer in pairs]
        threshold = 0.0 if layers[-1].activation == "tanh" else 0.5
        later_wins = predictor.sizes[-1] == 1
    else:
        raise refusal(f"it is a {type(predictor).__name__}, not a linear model or a network")
    if indices := encoder.features[0].indices:
        columns = list(map(Column, indices))
    else:
        columns = list(map(_column, encoder.features))
    formulas = [_plain(formula.tree) for formula in encoder.formulas]
    layers = [Layer(name, np.asarray(W, float), np.asarray(b, float)) for name, W, b in layers]
    if unknown := {layer.activation for layer in layers} - ACTIVATIONS.keys():
        raise refusal(f"{min(unknown)} units have no export")
    numbers = [[c.fill or 0.0 for c in columns], *(part for layer in layers for part in layer[1:])]
    if not all(np.isfinite(part).all() for part in numbers):
        raise refusal("it holds a number that is not finite")
    markers, comma = sorted(own_markers(model.missing)), model.decimal_comma
    return Plan(model.classes, columns, formulas, layers, threshold, later_wins, markers, comma)


def _column(feature: Feature) -> Column:
    name, kind = feature.column.name, feature.column.kind
    if kind is Kind.NUMERIC:
        return Column(name, feature.fill)
    if kind is not Kind.CATEGORICAL or not isinstance(feature.terms, list | tuple):
        raise refusal(
            f"column {name!r} is read as {kind}, which only this package does exactly. "
            f"Turn it into numbers or categories first, or train with --ignore {name!r}"
        )
    terms = list(feature.terms)
    # The readers judge these words by the rest of the column, which one row does not show.
    doubtful = ["na", *(sorted(MISSING_AMONG_NUMBERS) if any(map(is_number, terms)) else ())]
    for place in look_up(doubtful, terms):
        if place != ABSENT:
            raise refusal(
                f"whether {terms[place]!r} in column {name!r} is a category or a gap depends on "
                "the other rows of a file. Rename it, or train with --missing for it"
            )
    return Column(name, categories=terms)


def _plain(tree: Tree) -> Any:
    if isinstance(tree, str):
        return tree
    if isinstance(tree, Fraction):
        return float(tree)
    operation, *parts = tree
    if operation == "^" and parts[1] == 2:  # as a product it rounds alike everywhere
        operation, parts = "square", parts[:1]
    if operation not in OPERATIONS:
        raise refusal(f"{operation} in a formula has no export")
    return operation, *map(_plain, parts)
