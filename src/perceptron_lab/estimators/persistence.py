"""`lab.save` and `lab.load`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from perceptron_lab.data.columns.encoding import Encoding, Feature
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.matching import Layout
from perceptron_lab.errors import InputError
from perceptron_lab.training.linear import LinearModel
from perceptron_lab.training.model_file import read_model, write_model
from perceptron_lab.training.table_model import TableModel

_STORY = ("n_iter_", "mistakes_", "converged_", "stop_reason_", "message_")


def save(model: Any, path: str | Path) -> None:
    """Write a fitted `lab.Perceptron`, or a loaded model, to one file, atomically.

    `perceptron predict` can use the file: by column name if the estimator was fitted on a frame,
    and otherwise by position.
    """
    if isinstance(model, TableModel):
        write_model(path, model)
        return
    from perceptron_lab.estimators.perceptron import Perceptron

    if not (isinstance(model, Perceptron) and hasattr(model, "coef_")):
        raise InputError(
            f"Only a fitted lab.Perceptron can be saved, not this {type(model).__name__}."
        )
    named = hasattr(model, "feature_names_in_")
    names = (
        list(model.feature_names_in_)
        if named
        else [f"column {j + 1}" for j in range(model.n_features_in_)]
    )
    table_model = TableModel(
        LinearModel(model.coef_, model.intercept_, model.tie),
        [str(label) for label in model.classes_.tolist()],
        Encoding([Feature(Input(name, Kind.NUMERIC)) for name in names]),
        Layout(names, named, None),
    )
    parameters = model.get_params()
    if isinstance(model.random_state, np.random.RandomState | np.random.Generator):
        parameters["random_state"] = None
    if isinstance(model.class_weight, Mapping):  # JSON would turn its keys into text
        parameters["class_weight"] = list(model.class_weight.items())
    story = {name: getattr(model, name) for name in _STORY}
    dtype = model.classes_.dtype
    classes = model.classes_.astype(str) if dtype.kind in "MmS" else model.classes_
    details = {
        "parameters": parameters,
        "story": story,
        "classes": classes,
        "class_type": dtype.str,
    }
    write_model(path, table_model, _plain(details))


def load(path: str | Path) -> Any:
    """A saved `lab.Perceptron`; or, from `perceptron train`, a model for files and frames."""
    model, saved = read_model(path)
    if saved is None:
        return model
    from perceptron_lab.estimators.perceptron import Perceptron

    try:
        estimator = Perceptron(**saved["parameters"])
        if isinstance(estimator.class_weight, list):
            estimator.class_weight = dict(estimator.class_weight)
        estimator.classes_ = np.array(saved["classes"], saved["class_type"]).reshape(
            len(model.classes)
        )
        for name in _STORY:
            setattr(estimator, name, saved["story"][name])
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{path} is damaged: its estimator does not fit its weights.") from None
    estimator.mistakes_ = np.array(estimator.mistakes_)
    estimator.coef_, estimator.intercept_, _ = model.linear
    estimator.n_features_in_ = model.encoding.width
    if model.layout and model.layout.has_header:
        estimator.feature_names_in_ = np.array(model.layout.names, object)
    return estimator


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
