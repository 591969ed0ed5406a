"""From scores to probabilities, by temperature scaling: it cannot change which class wins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.models.predictor import Predictor

Floats = NDArray[np.float64]

_LOWEST, _HIGHEST, _HALVINGS = 1e-3, 1e3, 14  # of the search for the slope
_TIE_BREAK = 1e-12


class Fold(NamedTuple):
    """The scores of a model that was fitted without some rows. A sample of each part will do."""

    training: Floats
    held_out: Floats
    codes: NDArray[np.integer[Any]]
    """The held-out rows' true classes."""
    weights: Floats | None = None


class Calibration(NamedTuple):
    """A softmax of -slope × asinh(gap / unit), where a class's gap is how far it trails the winner.

    The asinh flattens large gaps, which come from outliers more often than from certainty.
    """

    unit: float
    slope: float

    def probabilities(self, predictor: Predictor, scores: Floats, codes: NDArray[Any]) -> Floats:
        """Rows × classes. `codes` are the predictions, which stay ahead even in a tie."""
        odds = np.exp(-self.slope * np.arcsinh(_gaps(predictor, scores) / self.unit))
        odds[np.arange(len(codes)), codes] += _TIE_BREAK
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def choose(self, predictor: Predictor, scores: Floats, threshold: float) -> NDArray[np.intp]:
        """Of two classes, the second if it is that likely. Of more, -1 unless the winner is."""
        codes = predictor.choose(scores)
        probabilities = self.probabilities(predictor, scores, codes)
        if scores.shape[1] == 1:
            return (probabilities[:, 1] >= threshold).astype(np.intp)
        return np.where(probabilities.max(axis=1) >= threshold, codes, -1)


def calibrate(predictor: Predictor, training: Floats, folds: Sequence[Fold]) -> Calibration:
    """For a `predictor` whose own rows get the scores `training`, from others of its kind.

    Each model has a scale of its own, so its gaps are measured in units of its median lead on the
    rows that it learned from. A held-out row would not do: the last model has learned from it too.
    """
    gaps = np.vstack([_gaps(predictor, f.held_out) / _lead(predictor, f.training) for f in folds])
    codes = np.concatenate([fold.codes for fold in folds])
    weights = np.concatenate(
        [np.ones(len(fold.codes)) if fold.weights is None else fold.weights for fold in folds]
    )
    return Calibration(_lead(predictor, training), _slope(np.arcsinh(gaps), codes, weights))


def log_odds(predictor: Predictor, scores: Floats) -> Floats:
    """A network's outputs from 0 to 1 are put on the scale of the other models' scores."""
    if not predictor.threshold:
        return scores
    logs = np.log(np.maximum(scores, 1e-300))
    if scores.shape[1] == 1:
        logs -= np.log(np.maximum(1 - scores, 2.0**-54))
    return logs


def _gaps(predictor: Predictor, scores: Floats) -> Floats:
    scores = log_odds(predictor, scores)
    if scores.shape[1] == 1:
        return np.maximum(scores * (1, -1), 0)
    return np.asarray(scores.max(axis=1, keepdims=True) - scores)


def _lead(predictor: Predictor, scores: Floats) -> float:
    """The median of the winner's lead over the runner-up, ties aside."""
    leads = np.sort(_gaps(predictor, scores), axis=1)[:, 1]
    leads = np.sort(leads[leads > 0])
    return float(leads[len(leads) // 2]) if len(leads) else 1.0


def _slope(gaps: Floats, codes: NDArray[Any], weights: Floats) -> float:
    """The log loss is least where the gap that the probabilities expect is the true classes'."""
    n_rows = len(codes)
    weights = weights / (weights.sum() or 1)
    # As under Jeffreys' prior, half an error more is supposed than was seen. Otherwise a perfect
    # result on a few rows would give certainty.
    runner_up = np.sort(gaps, axis=1)[:, 1]
    observed = weights @ (n_rows * gaps[np.arange(n_rows), codes] + runner_up / 2) / (n_rows + 1)
    low, high = _LOWEST, _HIGHEST
    for _ in range(_HALVINGS):
        slope = (low * high) ** 0.5
        odds = np.exp(-slope * gaps)
        expected = weights @ (np.einsum("ij,ij->i", odds, gaps) / odds.sum(axis=1))
        low, high = (slope, high) if expected > observed else (low, slope)
    return float((low * high) ** 0.5)
