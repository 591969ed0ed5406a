"""A model's layers and formulas as both formats write them, or the reason that they cannot."""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.encoder import Feature
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.formulas import Tree
from perceptron_lab.errors import InputError
from perceptron_lab.exporting.standalone import ACTIVATIONS, OPERATIONS
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import Model
from perceptron_lab.networks.network import Network

FloatTree: TypeAlias = "str | float | tuple[FloatTree, ...]"


class Layer(NamedTuple):
    activation: str
    weights: NDArray[np.float64]  # [unit][input]
    biases: NDArray[np.float64]


def refusal(reason: str) -> InputError:
    return InputError(f"This model cannot be exported: {reason}.")


def layers_of(model: Model) -> list[Layer]:
    # Types are matched exactly, since a subclass could predict in a way of its own.
    predictor = model.predictor
    if type(predictor) is LinearModel:
        activations, layers = ["identity"], [(predictor.coef, predictor.intercept)]
    elif type(predictor) is Network:
        activations, layers = predictor.activations, predictor.layers
    else:
        raise refusal(f"it is a {type(predictor).__name__}, not a linear model or a network")
    if unknown := set(activations) - ACTIVATIONS.keys():
        raise refusal(f"{min(unknown)} units have no export")
    return [
        Layer(activation, np.asarray(W, float), np.asarray(b, float))
        for activation, (W, b) in zip(activations, layers, strict=True)
    ]


def later_class_wins_a_tie(model: Model) -> bool:
    if isinstance(model.predictor, LinearModel):
        return model.predictor.tie == "positive"
    return len(model.classes) == 2


def columns_of(model: Model) -> dict[str | int, Feature]:
    """Each input by its name, or by its svmlight index."""
    features = model.encoder.features
    if indices := features[0].indices:
        return dict.fromkeys(indices, Feature(features[0].column))
    for feature in features:
        if feature.column.kind is Kind.TEXT and not feature.tfidf:
            raise refusal(
                f"it was saved by a release that split column {feature.column.name!r} into words "
                "in a way that only this package can. Train it again"
            )
    return {feature.column.name: feature for feature in features}


def formulas_of(model: Model) -> list[FloatTree]:
    return [_in_floats(formula.tree) for formula in model.encoder.formulas]


def _in_floats(tree: Tree) -> FloatTree:
    if isinstance(tree, str):
        return tree
    if isinstance(tree, Fraction):
        return float(tree)
    operation, *parts = tree
    if operation == "^" and parts[1] == 2:  # as a product it rounds alike everywhere
        operation, parts = "square", parts[:1]
    if operation not in OPERATIONS:
        raise refusal(f"{operation} in a formula has no export")
    return operation, *map(_in_floats, parts)
