"""What all our classifiers share."""

import warnings
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from perceptron_lab.errors import InputError
from perceptron_lab.estimators.inputs import (
    as_features,
    as_labels,
    check_comparable,
    class_numbers,
    find_classes,
    is_dask,
    weights_by_number,
)
from perceptron_lab.learners.dataset import MemoryDataset, sample_weights
from perceptron_lab.learners.learner import FitResult
from perceptron_lab.learners.settings import KernelSettings, NetworkSettings
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.training.driver import fit


def on_dask() -> Any:
    """The module for Dask input, which loads only when some is given."""
    return import_module("perceptron_lab.estimators.on_dask")


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass keeps its trained model in the attribute that `_holder` names."""

    _holder: str
    _needs_floats = True  # to predict from
    stop: str
    class_weight: Any
    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, in the labels that were given. Dask input gives a Dask array."""
        if is_dask(X):
            return on_dask().lazily(self, "predict", X)  # type: ignore[no-any-return]
        codes = self._model().predict(as_features(self, X, reset=False, widen=self._needs_floats))
        return self.classes_[codes]  # type: ignore[no-any-return]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted right. Unlike scikit-learn's, it takes labels like 0.5."""
        if is_dask(X):
            return float(on_dask().accuracy(self, X, y, sample_weight))
        predicted = self.predict(X)
        y, weights = as_labels(y, len(predicted)), sample_weights(sample_weight, len(predicted))
        check_comparable(y, self.classes_)
        if weights is not None and not weights.any():
            raise InputError("No row has a weight above zero, so there is nothing to score.")
        return float(np.average(predicted == y, weights=weights))

    def __sklearn_is_fitted__(self) -> bool:
        return self._holder in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _model(self) -> Any:
        if self._holder not in self.__dict__:
            check_is_fitted(self)
        return self.__dict__[self._holder]

    def _hold(self, model: Any) -> None:
        setattr(self, self._holder, model)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        scores = self._model().scores(as_features(self, X, reset=False, widen=self._needs_floats))
        return scores[:, 0] if scores.shape[1] == 1 else scores  # type: ignore[no-any-return]

    def _dataset(
        self, X: Any, y: Any, sample_weight: Any, warm: bool = False
    ) -> tuple[NDArray[Any], MemoryDataset]:
        """The classes, which a `warm` start keeps, and the rows with their class numbers."""
        X = as_features(self, X, reset=not warm)
        y = as_labels(y, X.shape[0])
        classes = self.classes_ if warm else find_classes(y)
        codes = class_numbers(y, classes, found=not warm)
        return classes, MemoryDataset(
            X, codes, len(classes), None, sample_weights(sample_weight, len(y))
        )

    def _fit(
        self, kind: type[KernelSettings | NetworkSettings], X: Any, y: Any, sample_weight: Any
    ) -> FitResult:
        with Unchanged(self):
            self.classes_, data = self._dataset(X, y, sample_weight)
            values = {name: getattr(self, name) for name in kind._fields}
            values["class_weight"] = weights_by_number(self.class_weight, self.classes_)
            result = fit(data, kind(**values))
        self._hold(result.predictor)
        self._record_ending(result.mistakes, result.reason, result.message, stacklevel=4)
        return result

    def _record_ending(
        self, mistakes: list[int], reason: Stop, message: str, stacklevel: int = 3
    ) -> None:
        self.mistakes_, self.n_iter_ = np.array(mistakes), len(mistakes)
        self.converged_ = reason is Stop.CONVERGED
        self.stop_reason_, self.message_ = str(reason), message
        if reason is Stop.LIMIT and self.stop != "never":
            warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)


class Unchanged:
    """Put an estimator's attributes back if the block raises."""

    def __init__(self, estimator: Any) -> None:
        self._estimator, self._before = estimator, estimator.__dict__.copy()

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            self._estimator.__dict__ = self._before
