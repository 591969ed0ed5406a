"""Train on a table: once without the held-out rows to measure, and once on every row to keep."""

from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.encoding import Encoding
from perceptron_lab.data.columns.indexed import IndexEncoding
from perceptron_lab.data.columns.matching import Layout
from perceptron_lab.data.columns.plan import Plan
from perceptron_lab.data.columns.spelling import ABSENT
from perceptron_lab.data.columns.values import Terms, read_values
from perceptron_lab.data.table import SparseTable, Table
from perceptron_lab.errors import InputError
from perceptron_lab.training.fitting import Fit, Progress, fit
from perceptron_lab.training.settings import Settings
from perceptron_lab.training.table_model import TableModel

MAX_WEIGHTS = 200_000_000
FEWEST_ROWS_TO_HOLD_OUT = 20


class Check(NamedTuple):
    """The true and the predicted class numbers of some rows."""

    truth: NDArray[Any]
    predicted: NDArray[Any]

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.truth == self.predicted))


class Trained(NamedTuple):
    model: TableModel
    fit: Fit
    X: Any
    gaps: dict[str, NDArray[np.intp]]  # for each column, the rows whose number was filled in
    training: Check
    held_out: Check | None


def hold_out(codes: NDArray[Any], share: float, seed: int) -> NDArray[np.bool_]:
    """Flags a share of each class at random, always leaving it a row to learn from."""
    if not 0 <= share < 1:
        raise InputError(f"The share to hold out must be at least 0 and below 1, not {share}.")
    held, labelled = np.zeros(len(codes), bool), np.flatnonzero(codes != ABSENT)
    if len(labelled) >= FEWEST_ROWS_TO_HOLD_OUT:
        random = np.random.default_rng(seed)
        by_class = labelled[np.argsort(codes[labelled], kind="stable")]
        for rows in np.split(by_class, np.cumsum(np.bincount(codes[labelled]))[:-1]):
            held[random.choice(rows, min(round(share * len(rows)), len(rows) - 1), False)] = True
    return held


def train_table(
    table: Table | SparseTable, plan: Plan, settings: Settings, share: float, progress: Progress
) -> Trained:
    codes, classes = plan.classes.codes, plan.classes.names
    if len(classes) < 2:
        place = table.source if plan.label is None else f"{table.source}, label {plan.label!r}"
        raise InputError(f"{place}: there is only one class, {classes[0]!r}; training needs two.")
    labelled, held = codes != ABSENT, hold_out(codes, share, settings.seed())
    columns = _Columns(table, plan)
    encoding, X = columns.encoded(labelled)
    if encoding.width * (len(classes) if len(classes) > 2 else 1) > MAX_WEIGHTS:
        raise InputError(
            f"{table.source}: {len(classes):,} classes of {encoding.width:,} features need more "
            f"than the limit of {MAX_WEIGHTS:,} weights."
        )

    def learn(X: Any, chosen: NDArray[np.bool_], progress: Progress) -> Fit:
        rows = np.flatnonzero(chosen)
        return fit(X, codes.clip(0), len(classes), settings, rows=rows, progress=progress)

    def check(result: Fit, X: Any, chosen: NDArray[np.bool_]) -> Check:
        return Check(codes[chosen], result.model.predict(X)[chosen])

    cancelled = Event()

    def unless_cancelled(*_: object) -> None:
        if cancelled.is_set():
            raise CancelledError

    def measure() -> Check | None:
        if not held.any():
            return None
        blind = columns.encoded(labelled & ~held)[1] if columns.learn_from_rows else X
        return check(learn(blind, labelled & ~held, unless_cancelled), blind, held)

    with ThreadPoolExecutor(1) as pool:
        try:
            measuring = pool.submit(measure)
            if settings.n_jobs == 1:
                measuring.result()
            final = learn(X, labelled, progress)
            training, held_out = check(final, X, labelled), measuring.result()
        finally:
            cancelled.set()
    layout = Layout(table.names, table.has_header, plan.label) if isinstance(table, Table) else None
    model = TableModel(final.model, classes, encoding, layout, match_case=plan.match_case)
    return Trained(model, final, X, columns.gaps, training, held_out)


class _Columns:
    """The cells, read once, and the features that any choice of training rows gives."""

    def __init__(self, table: Table | SparseTable, plan: Plan) -> None:
        self._table, self._inputs = table, plan.inputs
        self._values = [
            read_values(table, column, match_case=plan.match_case)
            for column in plan.inputs
            if isinstance(table, Table)
        ]
        self.gaps = {
            column.name: rows
            for column, cells in zip(plan.inputs, self._values, strict=True)
            if not isinstance(cells, Terms) and (rows := np.flatnonzero(np.isnan(cells))).size
        }
        self.learn_from_rows = bool(self.gaps) or any(isinstance(v, Terms) for v in self._values)

    def encoded(self, chosen: NDArray[np.bool_]) -> tuple[Encoding | IndexEncoding, Any]:
        if isinstance(self._table, SparseTable):
            indices = IndexEncoding.learn(self._table)
            return indices, indices.matrix(self._table)
        encoding = Encoding.learn(self._inputs, self._values, chosen)
        if not encoding.width:
            raise InputError(f"{self._table.source}: the rows to learn from have no features.")
        return encoding, encoding.matrix(self._values, len(self._table))
