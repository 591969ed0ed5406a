"""What is known once every chunk is read, which turns kept rows into rows to learn from."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from perceptron_lab.data.columns.categories import Levels
from perceptron_lab.data.columns.encoder import Encoder
from perceptron_lab.data.expansion import side_by_side
from perceptron_lab.data.formulas import BadValue
from perceptron_lab.data.matrices import Features
from perceptron_lab.models.linear import LinearModel

STORED_WIDTH = 2**31 - 1


class Rows(NamedTuple):
    X: Features
    blind_X: Features  # with gaps filled without a look at the held-out rows
    codes: NDArray[np.int32]
    held: NDArray[np.bool_]

    def confusions(self, model: LinearModel, blind: LinearModel | None = None) -> NDArray[np.int64]:
        """The model's confusion matrix on every row, and the blind model's on those held out."""
        X, blind_X, codes, held = self
        n_classes = max(len(model.coef), 2)
        counts = np.zeros((2, n_classes, n_classes), np.int64)
        # With many classes, the scores of all the rows would outweigh the rows.
        step = 2**22 // len(model.coef)
        for start in range(0, len(codes), step):
            part = slice(start, start + step)
            predicted = model.predict(X if len(codes) <= step else X[part])
            np.add.at(counts[0], (codes[part], predicted), 1)
            if blind:
                which = start + np.flatnonzero(held[part])
                np.add.at(counts[1], (codes[which], blind.predict(blind_X[which])), 1)
        return counts


class Settled(NamedTuple):
    classes: Levels
    counts: NDArray[np.int64]  # for each class, its rows that are not held out and those that are
    encoder: Encoder
    places: NDArray[np.int32] | None  # each lasting number's column, unless the base gives it
    # By column of X, if there are gaps: the means of all rows, and of those not held out.
    fills: NDArray[np.float64] | None

    def rows(self, X: Features, marks: NDArray[np.int32]) -> Rows:
        """From what `Ledger.renumbered` gives, which stays as it is."""
        X = self._placed(X)
        if self.fills is None:
            full = blind = self._extended(X)
        else:
            full, blind = (self._extended(_filled(X, fills)) for fills in self.fills)
        return Rows(full, blind, self.classes.codes.take(marks >> 1), (marks & 1).astype(bool))

    def _placed(self, X: Features) -> Features:
        if isinstance(X, np.ndarray):
            return X
        encoder = self.encoder
        width, base = encoder.starts[-1], (encoder.features[0].indices or [0])[0]
        if self.places is not None:
            indices = self.places.take(X.indices)
        else:
            indices = X.indices - base if base else X.indices
        return csr_array((X.data, indices, X.indptr), shape=(X.shape[0], width))

    def _extended(self, X: Features) -> Features:
        if not (isinstance(self.encoder, Encoder) and self.encoder.formulas):
            return X
        numeric = self.encoder.numeric
        numbers = X[:, list(numeric.values())]
        numbers = numbers if isinstance(X, np.ndarray) else numbers.toarray()
        columns = dict(zip(numeric, np.ascontiguousarray(numbers.T), strict=True))
        try:
            return side_by_side(X, np.array([f.values(columns) for f in self.encoder.formulas]).T)
        except BadValue as bad:
            raise bad.placed(lambda *_: "In a row with a missing number") from None


def _filled(X: Features, fills: NDArray[np.float64]) -> Features:
    if isinstance(X, np.ndarray):
        return np.where(np.isnan(X), fills, X)
    values = np.where(np.isnan(X.data), fills[X.indices], X.data)
    return csr_array((values, X.indices, X.indptr), shape=X.shape)
