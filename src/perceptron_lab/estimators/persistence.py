"""`lab.save` and `lab.load`."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import perceptron_lab
from perceptron_lab.errors import InputError
from perceptron_lab.models.file import read_model, write_model
from perceptron_lab.models.model import ArrayColumns, Model
from perceptron_lab.networks.network import Network

_ESTIMATORS = ("Perceptron", "MLP", "KernelPerceptron")
_ATTRIBUTES = ("n_iter_", "mistakes_", "converged_", "stop_reason_", "message_")
_NETWORK = {"name": "Network"}
_OWN_ATTRIBUTES = ("loss_curve_", "restarts_", "n_support_")


def save(model: Any, path: str | Path) -> None:
    """Write a fitted estimator, a Network, a `lab.train` or `lab.solve` result, atomically.

    `perceptron predict` can use the file: by column name if the estimator was fitted on a frame,
    and otherwise by position.
    """
    packaged = getattr(model, "model", model)
    if isinstance(packaged, Model):
        write_model(path, packaged)
        return
    if isinstance(model, Network):
        _save_network(model, path)
        return
    from perceptron_lab.estimators.classifier import Classifier

    if not isinstance(model, Classifier):
        raise InputError(
            f"A model file holds one of our classifiers, not a {type(model).__name__}. Save it "
            "with pickle or joblib; or use `perceptron train -o`, whose file also keeps the "
            "scaling, categories, gaps and --features."
        )
    if not model.__sklearn_is_fitted__():
        raise InputError(f"This {type(model).__name__} is not fitted. Call fit before saving it.")
    names = list(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    spelled = [str(label) for label in model.classes_.tolist()]
    saved = Model(model._model(), spelled, ArrayColumns(model.n_features_in_, names))
    parameters = model.get_params()
    if isinstance(model.random_state, np.random.RandomState | np.random.Generator):
        parameters["random_state"] = None
    if isinstance(parameters.get("class_weight"), Mapping):  # JSON would turn its keys into text
        parameters["class_weight"] = list(model.class_weight.items())
    dtype = model.classes_.dtype
    details = {
        "name": next(kind.__name__ for kind in type(model).__mro__ if kind.__name__ in _ESTIMATORS),
        "parameters": parameters,
        "story": {
            name: getattr(model, name)
            for name in _ATTRIBUTES + _OWN_ATTRIBUTES
            if hasattr(model, name)
        },
        "classes": model.classes_.astype(str) if dtype.kind in "MmS" else model.classes_,
        "class_type": dtype.str,
    }
    write_model(path, saved, _plain(details))


def load(path: str | Path) -> Any:
    """A saved estimator; or, from `train` or `solve`, a model that predicts files and frames."""
    model, saved = read_model(path)
    if saved is None:
        return model
    if saved == _NETWORK:
        return model.predictor
    try:
        parameters = saved["parameters"]
        for name, restore in [("class_weight", dict), ("hidden", tuple)]:
            if isinstance(parameters.get(name), list):
                parameters[name] = restore(parameters[name])
        kind = getattr(perceptron_lab, _ESTIMATORS[_ESTIMATORS.index(saved["name"])])
        estimator = kind(**parameters)
        classes = np.array(saved["classes"], saved["class_type"])
        estimator.classes_ = classes.reshape(len(model.classes))
        for name in (*_ATTRIBUTES, *saved["story"].keys() & _OWN_ATTRIBUTES):
            value = saved["story"][name]
            setattr(estimator, name, np.array(value) if isinstance(value, list) else value)
        estimator._hold(model.predictor)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise InputError(f"{path} is damaged: its estimator does not fit its weights.") from None
    if model.array_columns:
        estimator.n_features_in_, names, _ = model.array_columns
    else:  # version 1
        estimator.n_features_in_ = model.encoder.width
        names = model.columns.names if model.columns and model.columns.has_header else None
    if names:
        estimator.feature_names_in_ = np.array(names, object)
    return estimator


def _save_network(network: Network, path: str | Path) -> None:
    rounded = Network(network.layers, network.activations).exact_layers
    pairs = zip(chain(*rounded), chain(*network.exact_layers), strict=True)
    if network.sizes[-1] == 2 or not all((a == b).all() for a, b in pairs):
        raise InputError(
            "A model file holds float64 weights, and one output or one for each of three or more "
            "classes. This network would change on the way."
        )
    names = network.names[0]
    classes = [str(k) for k in range(max(network.sizes[-1], 2))]
    write_model(path, Model(network, classes, ArrayColumns(len(names), names)), _NETWORK)


def _plain(value: Any) -> Any:
    """The same value in JSON's types."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if not isinstance(value, str | int | float | None):
        raise InputError(f"A model file cannot hold {value!r}. Use numbers, text or booleans.")
    return value
