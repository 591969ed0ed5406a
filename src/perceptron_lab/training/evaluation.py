"""One pass over a dataset, wherever it lies: a predictor's metrics, and a sample of the rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.learners.dataset import Batch, Dataset, blocks, concatenate, for_each_batch
from perceptron_lab.models.calibration import log_odds
from perceptron_lab.models.metrics import Metrics
from perceptron_lab.models.predictor import Predictor

_SAMPLE_ROWS, _SAMPLE_VALUES, _FEWEST_ROWS = 5000, 2**21, 200
_ROWS_OF_A_RARE_CLASS = 20


class Sample(NamedTuple):
    """Random rows, in which a rare class has more than its share."""

    rows: Batch
    weights: NDArray[np.float64]
    """How many of the dataset's rows each stands for."""


def evaluate(
    predictor: Predictor, data: Dataset, class_counts: NDArray[Any], with_auc: bool = True
) -> tuple[Metrics, Sample]:
    total, parts = Metrics(data.n_classes), []
    arguments = predictor, with_auc, class_counts, _SAMPLE_ROWS
    for metrics, part in for_each_batch(data, _evaluate_batch, *arguments):
        total.merge(metrics)
        parts.append(part)
    return total, _joined(parts, class_counts)


def sample(data: Dataset, class_counts: NDArray[Any], n_rows: int) -> Sample:
    return _joined(list(for_each_batch(data, _sample_batch, class_counts, n_rows)), class_counts)


def as_chunk(rows: Batch) -> Chunk:
    """For `split`, to find the copies of a record."""
    X = rows.X
    if isinstance(X, np.ndarray):
        return Chunk(X, None)
    used, indices = np.unique(X.indices, return_inverse=True)
    terms = type(X)((X.data, indices, X.indptr), shape=(X.shape[0], len(used)))
    return Chunk(np.empty((X.shape[0], 0)), terms, [used])


def _evaluate_batch(
    batch: Batch, predictor: Predictor, with_auc: bool, class_counts: NDArray[Any], n_rows: int
) -> tuple[Metrics, Batch]:
    metrics = Metrics(len(class_counts))
    for X, codes in blocks(batch, metrics.n_classes):
        if with_auc and metrics.n_classes == 2:
            scores = predictor.scores(X)
            metrics.add(codes, predictor.choose(scores))
            metrics.add_scores(codes, log_odds(predictor, scores)[:, 0])
        else:
            metrics.add(codes, predictor.predict(X))
    return metrics, _sample_batch(batch, class_counts, n_rows)


def _sample_batch(batch: Batch, class_counts: NDArray[Any], n_rows: int) -> Batch:
    n_classes, rows = len(class_counts), batch.used_rows()
    codes = batch.codes if rows is None else batch.codes[rows]
    values_a_row = n_classes + batch.X.size // max(len(batch.codes), 1)
    n_rows = min(n_rows, max(_SAMPLE_VALUES // values_a_row, _FEWEST_ROWS))
    fewest = min(_ROWS_OF_A_RARE_CLASS, n_rows / n_classes)
    shares = np.maximum(n_rows / class_counts.sum(), fewest / np.maximum(class_counts, 1))
    chosen = np.flatnonzero(np.random.default_rng(len(codes)).random(len(codes)) < shares[codes])
    return batch.take(chosen if rows is None else rows[chosen])


def _joined(parts: list[Batch], class_counts: NDArray[Any]) -> Sample:
    rows = concatenate(*parts)
    return Sample(rows, class_counts[rows.codes] / np.bincount(rows.codes)[rows.codes])
