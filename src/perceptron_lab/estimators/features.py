"""`lab.Features`, a scikit-learn transformer that adds new columns."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from perceptron_lab.data.expansion import check_size, formulas_for
from perceptron_lab.data.formulas import Formula
from perceptron_lab.errors import InputError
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
        validate_data(self, X, dtype=np.float64)
        self.formulas_ = self._formulas(self._inputs(None))
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float64, order="F")
        check_size(len(X), len(self.formulas_))
        columns = dict(zip(self._inputs(None), X.T, strict=True))
        result = np.empty((len(X), len(self.formulas_)), order="F")
        for j, formula in enumerate(self.formulas_):
            result[:, j] = formula.values(columns)
        return result

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        check_is_fitted(self)
        renamed = dict(zip(self._inputs(None), self._inputs(input_features), strict=True))
        return np.array([formula.spelled(renamed) for formula in self.formulas_], object)

    def equation(self, model: Any) -> str:
        """Where a two-class linear model on these features is positive, in the original columns."""
        check_is_fitted(self)
        terms = [formula.term for formula in self.formulas_]
        return Boundary(model.coef_, model.intercept_).rounded(4).inequality(terms)

    def _formulas(self, inputs: list[str]) -> list[Formula]:
        kept = list(map(Formula, inputs)) if self.keep_inputs else []
        return kept + formulas_for(self.features, inputs)

    def _inputs(self, given: Any) -> list[str]:
        known = getattr(self, "feature_names_in_", None)
        if given is not None and known is not None and list(given) != list(known):
            raise InputError("input_features is not equal to feature_names_in_.")
        if given is not None and len(given) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        names = known if given is None else given
        return default_names(self.n_features_in_) if names is None else list(map(str, names))
