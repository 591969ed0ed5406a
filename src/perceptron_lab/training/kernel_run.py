"""A kernel perceptron's run (Freund and Schapire, 1999), a block of rows at a time.

Each row keeps its score, and on its next turn adds only the mistakes made since. Where all the
rows are one block, the kernel values of those that erred are kept, as far as there is room.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.dual import Block, show_rows
from perceptron_lab.models.kernel import BLOCK_ROWS, Kernel, KernelModel, Prepared, tiles

_KNOWN_BYTES, _KNOWN_BYTES_A_ROW = 48_000_000, 4000  # whichever allows more
_ONE_BLOCK, _ONE_NARROW_BLOCK = 4000, 50_000  # rows
_NARROW = 16  # columns
_LOOKAHEAD = 300  # rows


class KernelRun:
    """The mistakes so far: when each was made, and the ±1 it added to each unit that erred."""

    def __init__(self, kernel: Kernel, Z: Prepared, signs: NDArray[np.int8]) -> None:
        self._kernel, self._Z, self._signs = kernel, Z, signs
        self._n, n_units = signs.shape
        self._times = np.zeros(0, np.int64)
        self._changes = np.zeros((0, n_units), np.int8)
        self._logged = self._filled = self.epochs = self.updates = 0
        at_once = _ONE_NARROW_BLOCK if Z.rows.shape[1] <= _NARROW else _ONE_BLOCK
        self._divide(np.zeros((n_units, self._n)), self._n if self._n <= at_once else BLOCK_ROWS)

    def epoch(self) -> Iterator[float]:
        """Show every row once, yielding the share done between short steps."""
        self.updates = 0
        if self._crowded:  # values that are not kept are better made a small block at a time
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
                i, self._logged, updates = show_rows(block, i, clock, *log)
                self.updates += updates
                if i < size:
                    self._work_out(block, start, i)
                yield (start + i) / self._n
            self._seen[k] = self._logged
        self.epochs += 1

    @property
    def finite(self) -> bool:
        return all(np.isfinite(block.scores).all() for block in self._blocks)

    def model(self, keep: str) -> KernelModel:
        times, changes = self._times[: self._logged], self._changes[: self._logged]
        shown, rows = self.epochs * self._n, times % self._n
        if keep == "voted":
            terms = np.diff(times, append=shown).astype(np.float64)
            return KernelModel(self._kernel, self._Z.take(rows), changes.astype(np.float64), terms)
        worth = 1 - times / shown if keep == "average" else 1
        rows, place = np.unique(rows, return_inverse=True)
        weights = np.column_stack([np.bincount(place, own * worth) for own in changes.T])
        return KernelModel(self._kernel, self._Z.take(rows), weights)

    def _divide(self, scores: NDArray[np.float64], size: int) -> None:
        """Make blocks of `size` rows, from scores that are up to date."""
        self._size, self._crowded = size, False
        # A product that reads many columns costs little more for several rows than for one.
        self._guesses = min(max(self._Z.rows.shape[1] // 2, len(scores), 10_000 // size, 1), 48)
        room = max(_KNOWN_BYTES // size, _KNOWN_BYTES_A_ROW) // self._Z.squares.itemsize
        known = np.empty((min(room, size), size), self._Z.squares.dtype)
        self._blocks = []
        for start in range(0, self._n, size):
            signs = self._signs[start : start + size]
            shared = known.ravel()[: len(known) * len(signs)].reshape(-1, len(signs))
            own = scores[:, start : start + size].copy()
            self._blocks.append(Block(own, signs, np.full(len(signs), -1), shared))
        self._seen = [self._logged] * len(self._blocks)  # the mistakes in each block's scores
        self._against: Callable[[Prepared], NDArray[Any]] | None = None

    def _enter(self, block: Block, start: int, seen: int) -> None:
        """Bring a block's scores up to date."""
        self._against = self._kernel.against(self._Z.take(slice(start, start + self._size)))
        self._forget(block)
        rows = self._times[seen : self._logged] % self._n
        changes = self._changes[seen : self._logged]
        for tile in tiles(len(rows)):
            K = self._against(self._Z.take(rows[tile]))
            block.scores[:] += changes[tile].T.astype(K.dtype) @ K

    def _work_out(self, block: Block, start: int, i: int) -> None:
        """Make the kernel values of row i, and of the coming rows that look likeliest to err."""
        assert self._against
        coming = i + np.flatnonzero(block.slots[i : i + _LOOKAHEAD] < 0)
        margins = (block.scores[:, coming] * block.signs[coming].T).min(axis=0)
        rows = coming[np.argsort(np.fmax(margins, 0), kind="stable")[: self._guesses]]
        if self._filled + len(rows) > len(block.known):
            self._forget(block)
            self._crowded = True
        first, self._filled = self._filled, self._filled + len(rows)
        block.slots[rows] = np.arange(first, self._filled)
        block.known[first : self._filled] = self._against(self._Z.take(start + rows))

    def _forget(self, block: Block) -> None:
        block.slots.fill(-1)
        self._filled = 0
