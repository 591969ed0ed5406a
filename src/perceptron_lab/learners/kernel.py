"""The kernel perceptron (Freund and Schapire, 1999) as a learner, a block of rows at a time.

Each row keeps its score, and on its next turn adds only the mistakes made since. Where all the
rows are one block, the kernel values of those that erred are cached, as far as they fit.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.dual import Block, Rule, learn_rows
from perceptron_lab.compiled.perceptron import COUNTERS, close_epoch
from perceptron_lab.data.matrices import check_finite, overflow
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import Dataset, Weights, in_memory
from perceptron_lab.learners.examples import Examples
from perceptron_lab.learners.learner import (
    FitResult,
    Learner,
    Progress,
    Status,
    status_from_mistakes,
)
from perceptron_lab.learners.scaler import Scaler
from perceptron_lab.learners.settings import TINY_ROWS, KernelSettings, seed_of
from perceptron_lab.models.kernel import BLOCK_ROWS, Kernel, KernelModel, Prepared, tiles
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.stopping import Stop

MAX_ROWS = 1_000_000  # time grows with rows × mistakes
MAX_SCORES = 100_000_000  # rows × classes
# Scaled data past either size is held in float32, at twice the speed.
_MANY_VALUES, _MANY_ROWS = 1_000_000, 5000
_CACHE_BYTES, _CACHE_BYTES_A_ROW = 48_000_000, 4000  # whichever allows more
_ONE_BLOCK, _ONE_NARROW_BLOCK = 4000, 50_000  # rows
_NARROW = 16  # columns
_LOOKAHEAD = 300  # rows
_MARGIN = 4  # in updates: each moves its own row's score by K(x, x)
_EPOCHS, _EPOCHS_TO_CONVERGE = 20, 100  # with a margin, stopping early is the regularisation
_BIAS = 0.1  # lets rbf learn the class of rows that are far from all others


class KernelLearner(Learner):
    """All its units stop together, on the sum of their mistakes."""

    def __init__(self, data: Dataset, settings: KernelSettings) -> None:
        n, n_classes = data.n_rows, data.n_classes
        if n > MAX_ROWS:
            raise InputError(f"A kernel perceptron takes {MAX_ROWS:,} rows, not {n:,}. Try an MLP.")
        if n * n_classes > MAX_SCORES:
            raise InputError(
                f"{n:,} rows of {n_classes:,} classes are past a kernel perceptron's limit of "
                f"{MAX_SCORES:,} scores. Try an MLP."
            )
        self.data = data = in_memory(data, "A kernel perceptron")
        self.mistakes, self._settings = [], settings
        self._counters = dict.fromkeys(COUNTERS.names or (), 0)  # quicker in Python than a record
        examples = Examples(data.batch)
        self._X = examples.X
        check_finite(examples.X)
        order = examples.rows
        if settings.shuffle:  # once only, so that each block knows which mistakes it has seen
            order = np.random.default_rng(seed_of(settings)).permutation(order)
        self._kernel, Z = _kernel_and_rows(examples, order, settings)
        units = np.arange(n_classes)[-unit_count(n_classes) :]
        signs = np.where(examples.labels[order, None] == units, np.int8(1), np.int8(-1))
        weights = examples.weights[order] if len(examples.weights) else np.ones(len(order))
        # Any other `keep` names a textbook algorithm, which "auto" must leave as it is.
        textbook, margin = settings.keep != "auto", settings.margin
        if isinstance(margin, str):
            exact = textbook or settings.stop == "converged" or len(order) <= TINY_ROWS
            margin = 0 if exact else _MARGIN * self._kernel.median_diagonal(Z) * weights.mean()
        if margin and self._kernel.name == "rbf":
            self._kernel = self._kernel._replace(bias=_BIAS)
        epochs = settings.max_iter
        self._planned = epochs == "auto" and margin > 0
        if epochs == "auto":
            epochs = _EPOCHS if self._planned else _EPOCHS_TO_CONVERGE
        self.max_epochs, self._margin = int(epochs), margin
        argmax = settings.multiclass == "argmax" or (settings.multiclass == "auto" and not textbook)
        if argmax and settings.keep == "voted":
            raise InputError("keep='voted' counts each class's votes alone: use multiclass='ovr'.")
        rule = Rule(argmax and n_classes > 2, float(margin), np.zeros(len(units)))
        self._run = _DualRun(self._kernel, Z, signs, weights, rule)

    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        stop, running = self._settings.stop, True
        with np.errstate(all="ignore"):
            while running and (epoch := len(self.mistakes)) < last_epoch:
                for share in self._run.epoch():
                    if progress:
                        progress(epoch + share, self.mistakes[-1] if epoch else None)
                self._counters["mistakes"] = self._run.updates
                _, running = close_epoch([self._counters], stop != "never", stop == "auto")
                self.mistakes.append(self._run.mistakes)
        if not self._run.finite:
            raise overflow(self._X, "The kernel")

    def status(self) -> Status:
        at_limit = len(self.mistakes) >= self.max_epochs
        stop, clean = status_from_mistakes(
            [self._counters["status"]], [self._run.updates], at_limit
        )
        if stop is Stop.LIMIT and self._planned:
            stop = Stop.PLATEAU
        if self._margin and stop:
            clean = self.mistakes[-1] <= 1 + self.data.n_rows // 100  # the average may make none
        return Status(stop, clean)

    def result(self, reason: Stop) -> FitResult:
        keep = self._settings.keep
        if keep == "auto":
            keep = "average" if self._run.updates else "last"
        return FitResult(
            predictor=self._run.model(keep),
            reason=reason,
            mistakes=self.mistakes,
            last_mistakes=self.mistakes[-1],
            factors=self._kernel.factor,
            advice="A higher gamma fits the training rows more closely.",
            keep=keep,
        )


def _kernel_and_rows(
    examples: Examples, order: NDArray[Any], settings: KernelSettings
) -> tuple[Kernel, Prepared]:
    if (name := settings.kernel) == "auto":
        asks_for_poly = settings.degree is not None or settings.coef0 is not None
        name = "poly" if asks_for_poly or settings.keep != "auto" else "rbf"
    centre, factor, _ = Scaler(examples, settings.scale).scaling
    if name == "rbf" and not settings.scale:  # it keeps distances, and their digits
        centre = Scaler(examples, True).scaling.centre
    large = examples.X.size > _MANY_VALUES or len(order) > _MANY_ROWS
    if settings.scale and large and 1e-30 < factor.min() <= factor.max() < 1e30:
        factor = factor.astype(np.float32)
    coef0 = 1.0 if settings.coef0 is None else float(settings.coef0)
    kernel = Kernel(name, int(settings.degree or 4), 1.0, coef0, centre, factor)
    if examples.dense:
        Z = Prepared(
            np.empty((len(order), len(factor)), factor.dtype), np.empty(len(order), factor.dtype)
        )
        step = (1 << 17) // len(factor) + 1
        for part in (slice(start, start + step) for start in range(0, len(order), step)):
            Z.rows[part], Z.squares[part] = kernel.prepared(examples.X[order[part]])
    else:
        Z = kernel.prepared(examples.X[order])
    gamma = settings.gamma
    if isinstance(gamma, str):  # a typical row is then 1 long
        gamma = 1 / (Z.squares.mean(dtype=np.float64) or 1)
    return kernel._replace(gamma=float(gamma)), Z


class _DualRun:
    """The mistakes so far: when each was made, and the ±1 it added to each unit that erred."""

    def __init__(
        self, kernel: Kernel, Z: Prepared, signs: NDArray[np.int8], weights: Weights, rule: Rule
    ) -> None:
        self._rule = rule
        self._kernel, self._Z, self._signs, self._weights = kernel, Z, signs, weights
        self._n, n_units = signs.shape
        self._times = np.zeros(0, np.int64)
        self._changes = np.zeros((0, n_units), np.int8)
        self._logged = self._filled = self.epochs = self.updates = self.mistakes = 0
        at_once = _ONE_NARROW_BLOCK if Z.rows.shape[1] <= _NARROW else _ONE_BLOCK
        self._divide(np.zeros((n_units, self._n)), self._n if self._n <= at_once else BLOCK_ROWS)

    def epoch(self) -> Iterator[float]:
        """Show every row once, yielding the share done between short steps."""
        self.updates = self.mistakes = 0
        if self._cache_overflowed:  # values that are not kept are better made in small blocks
            self._divide(self._blocks[0].scores, BLOCK_ROWS)
        for k, block in enumerate(self._blocks):
            start, size = k * self._size, len(block.signs)
            if len(self._blocks) > 1 or not self._against:
                self._enter(block, start, self._seen[k])
            if self._logged + size > len(self._times):
                more = self._logged + size
                self._times = np.append(self._times, np.zeros(more, np.int64))
                self._changes = np.vstack([self._changes, np.zeros((more, len(block.scores)), "b")])
            i, clock = 0, self.epochs * self._n + start
            while i < size:
                log = self._times, self._changes, self._logged
                i, self._logged, updates, mistakes = learn_rows(block, self._rule, i, clock, *log)
                self.updates += updates
                self.mistakes += mistakes
                if i < size:
                    self._compute_values(block, start, i)
                yield (start + i) / self._n
            self._seen[k] = self._logged
        self.epochs += 1

    @property
    def finite(self) -> bool:
        return all(np.isfinite(block.scores).all() for block in self._blocks)

    def model(self, keep: str) -> KernelModel:
        times, changes = self._times[: self._logged], self._changes[: self._logged]
        shown, rows = self.epochs * self._n, times % self._n
        steps = changes * self._weights[rows, None]
        if keep == "voted":
            terms = np.diff(times, append=shown).astype(np.float64)
            return KernelModel(self._kernel, self._Z.take(rows), steps, terms)
        share = 1 - times / shown if keep == "average" else 1
        rows, place = np.unique(rows, return_inverse=True)
        weights = np.column_stack([np.bincount(place, own * share) for own in steps.T])
        return KernelModel(self._kernel, self._Z.take(rows), weights)

    def _divide(self, scores: NDArray[np.float64], size: int) -> None:
        """Make blocks of `size` rows, from scores that are up to date."""
        self._size, self._cache_overflowed = size, False
        # A product that reads many columns costs little more for several rows than for one.
        self._guesses = min(max(self._Z.rows.shape[1] // 2, len(scores), 10_000 // size, 1), 48)
        capacity = max(_CACHE_BYTES // size, _CACHE_BYTES_A_ROW) // self._Z.squares.itemsize
        cache = np.empty((min(capacity, size), size), self._Z.squares.dtype)
        self._blocks = []
        for start in range(0, self._n, size):
            signs = self._signs[start : start + size]
            shared = cache.ravel()[: len(cache) * len(signs)].reshape(-1, len(signs))
            own = scores[:, start : start + size].copy()
            weights = self._weights[start : start + size]
            self._blocks.append(Block(own, signs, weights, np.full(len(signs), -1), shared))
        self._seen = [self._logged] * len(self._blocks)  # the mistakes in each block's scores
        self._against: Callable[[Prepared], NDArray[Any]] | None = None

    def _enter(self, block: Block, start: int, seen: int) -> None:
        """Bring a block's scores up to date."""
        self._against = self._kernel.against(self._Z.take(slice(start, start + self._size)))
        self._clear_cache(block)
        rows = self._times[seen : self._logged] % self._n
        changes = self._changes[seen : self._logged]
        for tile in tiles(len(rows)):
            K = self._against(self._Z.take(rows[tile]))
            steps = changes[tile] * self._weights[rows[tile], None]
            block.scores[:] += steps.T.astype(K.dtype) @ K

    def _compute_values(self, block: Block, start: int, i: int) -> None:
        """Make the kernel values of row i, and of the coming rows that look likeliest to err."""
        assert self._against
        coming = i + np.flatnonzero(block.slots[i : i + _LOOKAHEAD] < 0)
        signs = block.signs[coming].T
        leads = block.scores[:, coming] * signs
        if self._rule.argmax:  # the row's own score, less its best rival's
            leads = leads.sum(axis=0, where=signs > 0) + leads.min(
                0, where=signs < 0, initial=np.inf
            )
        else:
            leads = leads.min(axis=0)
        rows = coming[np.argsort(np.fmax(leads, self._rule.margin), kind="stable")[: self._guesses]]
        if self._filled + len(rows) > len(block.cache):
            self._clear_cache(block)
            self._cache_overflowed = True
        first, self._filled = self._filled, self._filled + len(rows)
        block.slots[rows] = np.arange(first, self._filled)
        block.cache[first : self._filled] = self._against(self._Z.take(start + rows))

    def _clear_cache(self, block: Block) -> None:
        block.slots.fill(-1)
        self._filled = 0
