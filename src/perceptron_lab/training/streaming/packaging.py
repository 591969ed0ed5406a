"""The end of a streamed run, in the form that a run in memory has."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.schema import Schema
from perceptron_lab.data.table import Table
from perceptron_lab.models.model import Model, TrainingColumns
from perceptron_lab.training.result import FitResult
from perceptron_lab.training.streaming.ledger import Ledger
from perceptron_lab.training.streaming.settled import Settled
from perceptron_lab.training.table_training import Check, Trained


def packaged(
    head: Table,
    schema: Schema,
    missing: Sequence[str],
    ledger: Ledger,
    settled: Settled,
    fit: FitResult,
    confusions: NDArray[np.int64],
) -> Trained:
    columns = TrainingColumns.of(head, schema.label)
    model = Model(fit.predictor, settled.classes.names, settled.encoder, columns)
    gaps = {name: range(rows) for name, rows in ledger.columns.gaps.items()}
    training, held_out = map(_check, confusions)
    return Trained(model, fit, None, gaps, training, held_out if held_out.rows else None)


def _check(confusion: NDArray[np.int64]) -> Check:
    truth, predicted = np.nonzero(confusion)
    return Check(truth, predicted, confusion[truth, predicted])
