"""`lab.Features`, a scikit-learn transformer that adds new columns."""

from itertools import accumulate, pairwise, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from perceptron_lab.data.expansion import (
    check_size,
    family_size,
    formulas_in,
    requested,
    write_family,
)
from perceptron_lab.data.formulas import Formula
from perceptron_lab.data.matrices import check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.estimators.inputs import as_features
from perceptron_lab.rules.geometry import Boundary, default_names


class Features(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The input columns, followed by new ones made from them.

    Parameters
    ----------
    features : list of str, default=("square", "product")
        "square", "product", "log" and "sin" apply to every column. Anything else is a formula,
        in which columns go by name or as x1, x2 and so on.
    keep_inputs : bool, default=True

    Examples
    --------
    >>> features = Features(["product", "x1^2 + x2^2"])
    >>> features.fit_transform([[3, 4]]).tolist()
    [[3.0, 4.0, 12.0, 25.0]]
    >>> features.get_feature_names_out().tolist()
    ['x1', 'x2', 'x1*x2', 'x1^2 + x2^2']
    """

    def __init__(self, features: Any = ("square", "product"), *, keep_inputs: bool = True) -> None:
        self.features = features
        self.keep_inputs = keep_inputs

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        return self._expanded(self._fit(X))

    def transform(self, X: Any) -> NDArray[np.float64]:
        if "wanted_" not in self.__dict__:
            check_is_fitted(self)
        return self._expanded(self._checked(X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        check_is_fitted(self)
        renamed = dict(zip(self._inputs(None), self._inputs(input_features), strict=True))
        return np.array([formula.spelled(renamed) for formula in self._formulas()], object)

    def equation(self, model: Any) -> str:
        """Where a two-class linear model on these features is positive, in the original columns."""
        check_is_fitted(self)
        terms = [formula.term for formula in self._formulas()]
        if np.size(getattr(model, "coef_", ())) != len(terms):
            raise InputError(f"This takes a two-class linear model of these {len(terms)} features.")
        return Boundary(model.coef_, model.intercept_).rounded(4).inequality(terms)

    def _fit(self, X: Any) -> NDArray[Any]:
        rows = self._checked(X, reset=True)
        self.wanted_ = requested(self.features, self._inputs(None))
        return rows

    def _checked(self, X: Any, reset: bool) -> NDArray[Any]:
        if issparse(X):
            raise InputError(
                "New features take dense data, not sparse. Use X.toarray(), or "
                "lab.KernelPerceptron, which has the squares and products without making them."
            )
        rows: NDArray[Any] = as_features(self, X, reset=reset)
        check_finite(rows)
        return rows

    def _formulas(self) -> list[Formula]:
        inputs = self._inputs(None)
        kept = list(map(Formula, inputs)) if self.keep_inputs else []
        return kept + formulas_in(self.wanted_, inputs)

    def _expanded(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """The families that come first are made whole, and the rest a formula at a time."""
        n, width = X.shape
        families = list(takewhile(lambda part: isinstance(part, str), self.wanted_))
        kept = width if self.keep_inputs else 0
        ends = list(accumulate((family_size(str(name), width) for name in families), initial=kept))
        rest = self._formulas()[ends[-1] :] if len(families) < len(self.wanted_) else []
        check_size(n, ends[-1] + len(rest))
        result = np.empty((ends[-1] + len(rest), n))
        inputs = result[:kept] if kept else np.empty((width, n))
        inputs[:] = X.T
        with np.errstate(all="ignore"):
            for name, span in zip(families, pairwise(ends), strict=True):
                write_family(str(name), inputs, result[slice(*span)])
        low, high = inputs.min(), inputs.max()
        if max(-low, high) > 1e150 or ("log" in families and low <= 0):
            rest = self._formulas()  # which will say where a value is missing
        if rest:
            columns = dict(zip(self._inputs(None), inputs, strict=True))
            for values, formula in zip(result[-len(rest) :], rest, strict=True):
                values[:] = formula.values(columns)
        return result.T

    def _inputs(self, given: Any) -> list[str]:
        known = getattr(self, "feature_names_in_", None)
        if given is not None and known is not None and list(given) != list(known):
            raise InputError("input_features is not equal to feature_names_in_.")
        if given is not None and len(given) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        names = known if given is None else given
        return default_names(self.n_features_in_) if names is None else list(map(str, names))
