"""Train a kernel perceptron (Freund and Schapire, 1999), a block of rows at a time.

Each row keeps its score, and on its next turn adds only the mistakes made since. No kernel
matrix is held beyond one block against one tile.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, check_finite, overflow
from perceptron_lab.errors import InputError
from perceptron_lab.rules.stopping import Stop, is_improvement, patience
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.kernel_model import BLOCK_ROWS, Kernel, KernelModel, Prepared, tiles
from perceptron_lab.training.outcome import Fit, Progress, describe
from perceptron_lab.training.scaler import Scaler
from perceptron_lab.training.settings import KernelSettings, check, seed_of

MAX_ROWS = 1_000_000  # time grows with rows × mistakes
_LARGE = 1_000_000  # values: scaled data past this size is held in float32, at twice the speed


def fit_kernel(
    X: Features,
    codes: NDArray[Any],
    n_classes: int,
    settings: KernelSettings,
    *,
    rows: NDArray[Any] | None = None,
    progress: Progress | None = None,
) -> Fit:
    check(settings)
    examples = Examples(X, codes, rows=rows)
    if (n := len(examples.rows)) > MAX_ROWS:
        raise InputError(f"A kernel perceptron takes {MAX_ROWS:,} rows, not {n:,}. Try an MLP.")
    check_finite(X)
    order = examples.rows
    if settings.shuffle:  # once only, so that each block knows which mistakes it has seen
        order = np.random.default_rng(seed_of(settings)).permutation(order)
    kernel, Z = _kernel_and_rows(examples, order, settings)
    units = np.array([1]) if n_classes == 2 else np.arange(n_classes)
    run = _Run(kernel, Z, np.where(examples.labels[order, None] == units, 1, -1).astype(np.int8))

    mistakes: list[int] = []
    reason, fewest, waited = Stop.LIMIT, 0, 0
    for epoch in range(settings.max_iter):
        mistakes.append(0)
        for start in range(0, n, BLOCK_ROWS):
            mistakes[-1] += run.show_block(start, epoch * n)
            if progress:
                progress(epoch + start / n, mistakes[-2] if epoch else None)
        if not np.isfinite(run.scores).all():
            raise overflow(X, "The kernel")
        improved = not fewest or is_improvement(mistakes[-1], fewest)
        fewest, waited = (mistakes[-1], 0) if improved else (fewest, waited + 1)
        if not mistakes[-1] and settings.stop != "never":
            break
        if settings.stop == "auto" and waited >= patience(fewest):
            reason = Stop.PLATEAU
            break

    keep = settings.keep if settings.keep != "auto" else "average" if mistakes[-1] else "last"
    model = run.model(keep, len(mistakes) * n)
    if not mistakes[-1]:
        reason = Stop.CLEAN_EPOCH if examples.errors(model.predict(X)) else Stop.CONVERGED
    cause = " A higher degree or gamma fits more closely." * bool(mistakes[-1])
    return Fit(model, reason, describe(reason, mistakes, keep), mistakes, cause)


def _kernel_and_rows(
    examples: Examples, order: NDArray[Any], settings: KernelSettings
) -> tuple[Kernel, Prepared]:
    centre, factor, _ = Scaler(examples, settings.scale).scaling
    if settings.scale and examples.X.size > _LARGE and 1e-30 < factor.min() <= factor.max() < 1e30:
        factor = factor.astype(np.float32)
    kernel = Kernel(
        settings.kernel, int(settings.degree), 1.0, float(settings.coef0), centre, factor
    )
    blocks = [kernel.prepared(examples.X[order[tile]]) for tile in tiles(len(order))]
    if examples.dense:
        stacked = np.vstack([block.rows for block in blocks])
    else:
        from scipy.sparse import vstack

        stacked = vstack([block.rows for block in blocks], "csr")
    Z = Prepared(stacked, np.concatenate([block.squares for block in blocks]))
    gamma = settings.gamma
    if isinstance(gamma, str):  # a typical row is then 1 long
        gamma = 1 / (Z.squares.mean(dtype=np.float64) or 1)
    return kernel._replace(gamma=float(gamma)), Z


class _Run:
    """The mistakes so far: which row, when, and the ±1 it added to each unit that erred."""

    def __init__(self, kernel: Kernel, Z: Prepared, signs: NDArray[np.int8]) -> None:
        self._kernel, self._Z, self._signs = kernel, Z, signs
        self.scores = np.zeros(signs.shape)
        self._rows: list[int] = []
        self._times: list[int] = []
        self._changes: list[NDArray[np.int8]] = []
        self._seen: dict[int, int] = {}  # for each block, how many mistakes its scores include

    def show_block(self, start: int, shown_before: int) -> int:
        """Show a block's rows in turn. Returns the updates made."""
        span = slice(start, start + BLOCK_ROWS)
        block, scores, signs = self._Z.take(span), self.scores[span], self._signs[span]
        seen = self._seen.get(start, 0)
        rows, changes = self._rows[seen:], np.array(self._changes[seen:], block.squares.dtype)
        updates, i = 0, 0
        with np.errstate(all="ignore"):
            for tile in tiles(len(rows)):
                scores += self._kernel.between(block, self._Z.take(rows[tile])) @ changes[tile]
            while (wrong := signs[i:] * scores[i:] <= 0).any():
                skipped = int(wrong.argmax()) // wrong.shape[1]
                i += skipped
                change = signs[i] * wrong[skipped]
                scores += self._kernel.between(block, block.take(slice(i, i + 1))) * change
                self._rows.append(start + i)
                self._times.append(shown_before + start + i)
                self._changes.append(change)
                updates += int(np.count_nonzero(change))
                i += 1
        self._seen[start] = len(self._rows)
        return updates

    def model(self, keep: str, shown: int) -> KernelModel:
        changes, times = np.array(self._changes, np.float64), np.array(self._times)
        if keep == "voted":
            terms = np.diff(times, append=shown).astype(np.float64)
            return KernelModel(self._kernel, self._Z.take(self._rows), changes, terms)
        if keep == "average":
            changes *= (1 - times / shown)[:, None]
        rows, place = np.unique(self._rows, return_inverse=True)
        weights = np.zeros((len(rows), changes.shape[1]))
        np.add.at(weights, place, changes)
        return KernelModel(self._kernel, self._Z.take(rows), weights)
