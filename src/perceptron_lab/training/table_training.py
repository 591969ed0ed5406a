"""Train on a table: once without the held-out rows to measure, and once on every row to keep."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.data.formulas import Formula
from perceptron_lab.errors import InputError
from perceptron_lab.models.model import Model
from perceptron_lab.training.dataset import MemoryDataset
from perceptron_lab.training.driver import fit
from perceptron_lab.training.material import Material
from perceptron_lab.training.result import FitResult, Progress
from perceptron_lab.training.settings import AnySettings, seed_of
from perceptron_lab.training.threads import result_of

FEWEST_ROWS_TO_HOLD_OUT = 20
# Every row is scored for every class, so a class for every few rows takes quadratic time.
MANY_CLASSES, MAX_SCORES = 1000, 10**9
_SCORES_AT_ONCE = 2**24


class Check(NamedTuple):
    """The true and the predicted class numbers of some rows."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    counts: NDArray[Any] | None = None  # how many rows each pair stands for, if not one

    @property
    def rows(self) -> int:
        return len(self.truth) if self.counts is None else int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return float(np.average(self.truth == self.predicted, weights=self.counts))


class Trained(NamedTuple):
    model: Model
    fit: FitResult
    X: Any  # None if it was streamed
    gaps: dict[str, Any]  # for each column, the rows whose number was filled in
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
    material: Material,
    formulas: Sequence[Formula],
    settings: AnySettings,
    share: float,
    progress: Progress,
    scatter: Callable[..., Any] | None = None,
) -> Trained:
    codes, labelled = material.codes, material.labelled
    n_classes = len(material.classes)
    if n_classes > MANY_CLASSES and n_classes * len(codes) > MAX_SCORES:
        raise InputError(
            f"{material.source}: {n_classes:,} classes of {len(codes):,} rows are over the limit "
            f"of {MAX_SCORES:,} scores. Is this the right --label? If so, merge the rare classes."
        )
    held = hold_out(codes, share, seed_of(settings))
    encoder, X = material.encoded(labelled, formulas)

    def learn(X: Any, chosen: NDArray[np.bool_], progress: Progress) -> FitResult:
        rows = np.flatnonzero(chosen)
        data = MemoryDataset(X, codes, n_classes, rows)
        return fit(scatter(data) if scatter else data, settings, progress=progress)

    def check(result: FitResult, X: Any, chosen: NDArray[np.bool_]) -> Check:
        step = _SCORES_AT_ONCE // n_classes + 1
        parts = [X] if step >= len(codes) else (X[i : i + step] for i in range(0, len(codes), step))
        return Check(codes[chosen], np.concatenate([*map(result.predictor.predict, parts)])[chosen])

    cancelled = Event()

    def unless_cancelled(*_: object) -> None:
        if cancelled.is_set():
            raise CancelledError

    def measure() -> Check | None:
        if not held.any():
            return None
        blind = material.encoded(labelled & ~held, formulas)[1] if material.learns_from_rows else X
        return check(learn(blind, labelled & ~held, unless_cancelled), blind, held)

    with ThreadPoolExecutor(1) as pool:
        try:
            measuring = pool.submit(measure)
            # The other learners' matrix products use every core already.
            if getattr(settings, "n_jobs", 1) == 1:
                result_of(measuring)
            final = learn(X, labelled, progress)
            training, held_out = check(final, X, labelled), result_of(measuring)
        finally:
            cancelled.set()
    return Trained(
        material.packaged(final.predictor, encoder), final, X, material.gaps, training, held_out
    )
