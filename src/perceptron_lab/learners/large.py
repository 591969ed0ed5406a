"""One unit on dense data too large for the cache, where the time goes on waiting for memory.

There are two remedies, and neither changes a weight: double buffering, and screening.
"""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.double_buffer import FAILED, N_ATOMICS, Buffer, learn_in_turns
from perceptron_lab.compiled.perceptron import PerceptronParams, PerceptronState, RowSource
from perceptron_lab.compiled.screening import (
    ONE,
    ScreenState,
    learn_screened,
    measure_margins,
    quantise_rows,
)
from perceptron_lab.learners.examples import Examples, frozen, lookahead

_LARGE_BYTES = 1 << 23
_WIDEST_ROW_BYTES = 1 << 15  # beyond this, passing the weights between cores costs too much
_BUFFER_BYTES, _BUFFER_ROWS = 1 << 19, 4096

_MAX_QUANTISED = 1 << 29  # values: a gigabyte
_FIRST_TRY = 5  # epochs: quantising costs about two, and a run on noise has stopped by now
_FEW_MISTAKES = 0.04  # a row
_MAX_READ = 0.15  # the share of rows read above which plain epochs are quicker
_STALE = 6  # epochs' worth of quantised rows read before the reference is renewed
_DECAY = 0.8  # the reference is a running mean of the weights, which wander around it
_PICKED_ROWS = 512


def is_large(examples: Examples) -> bool:
    fewest_bytes = _LARGE_BYTES / len(examples.rows)
    return examples.dense and fewest_bytes <= examples.row_bytes <= _WIDEST_ROW_BYTES


class DoubleBuffer:
    """The threads of `compiled.double_buffer`. With no `pool`, this one takes every turn."""

    def __init__(
        self, source: RowSource, state: PerceptronState, pool: ThreadPoolExecutor | None
    ) -> None:
        self._source, self._state, self._pool = source, state, pool
        self._buffers = _buffer(source), _buffer(source)

    def learn(self, rows: NDArray[Any], params: PerceptronParams) -> int:
        """Returns -1, or else a row whose score was not finite."""
        atomics = np.zeros(N_ATOMICS, np.int64)
        task, (mine, theirs) = (self._source, rows, self._state, params), self._buffers
        other = self._pool and self._pool.submit(learn_in_turns, *task, theirs, atomics)
        learn_in_turns(*task, mine, atomics)
        if other and not other.cancel():
            other.result()
        return atomics.item(FAILED) - 1


def _buffer(source: RowSource) -> Buffer:
    size = min(_BUFFER_BYTES // source.X[0].nbytes + 1, _BUFFER_ROWS)
    X = np.empty((size, source.X.shape[1]), source.X.dtype)
    labels, weights = np.empty(size, np.int32), np.empty(size if len(source.weights) else 0)
    reader = source._replace(X=frozen(X), labels=labels, weights=weights, scale=False, lookahead=0)
    return Buffer(X, reader, np.arange(size, dtype=np.uint32))


class Screen:
    """Turns `compiled.screening` on when mistakes are rare, and off if it skips too few rows."""

    def __init__(self, examples: Examples, source: RowSource, state: PerceptronState) -> None:
        self.on = False
        self._examples, self._source, self._state = examples, source, state
        self._mean = np.zeros(examples.row_size + 1)
        self._screen: ScreenState | None = None
        self._picked = self._read = 0  # with this reference, and in this epoch
        self._next_try = _FIRST_TRY if examples.X.size <= _MAX_QUANTISED else math.inf

    def prepare(self, epochs_done: int, epochs_left: int) -> Iterator[None]:
        """Before an epoch: decide whether it is screened, and measure the rows if need be."""
        n, state = len(self._examples.rows), self._state
        self._mean = _DECAY * self._mean + _normalised(np.append(state.W[0], state.b))
        read, self._read = self._read, 0
        if read > _MAX_READ * n:
            self.on, self._next_try = False, 2 * epochs_done  # so tries that fail cost little
        elif epochs_done >= self._next_try and epochs_left >= _FIRST_TRY:
            mistakes = state.counters["latest"].item()
            due = self._picked > _STALE * n if self.on else mistakes < _FEW_MISTAKES * n
            if due:
                yield from self._renew()

    def learn(self, rows: NDArray[Any], params: PerceptronParams) -> int:
        """Returns -1, or else a row whose score was not finite."""
        assert self._screen
        picked, read, bad_row = learn_screened(
            self._source, rows, self._state, params, self._screen
        )
        self._picked, self._read = self._picked + picked, self._read + read
        return bad_row

    def _renew(self) -> Iterator[None]:
        slices = self._examples.slices(self._examples.rows)
        if self._screen is None:
            self._screen = _empty_screen(self._examples)
            for rows in slices:
                quantise_rows(self._source, rows, self._screen)
                yield
        self._screen.reference[: len(self._mean)] = _normalised(self._mean)
        for rows in slices:
            measure_margins(rows, self._screen)
            yield
        self.on, self._picked = True, 0


def _empty_screen(examples: Examples) -> ScreenState:
    n, inputs = len(examples.X), examples.row_size + 1
    width = -(-inputs // 8) * 8
    epsilon = float(np.finfo(np.float32).eps + np.finfo(examples.dtype).eps)
    return ScreenState(
        quantised=np.zeros((n, width), np.int16),
        error=math.sqrt(inputs) / (2 * ONE) + (inputs + 4) * epsilon,
        direction=np.zeros(width, np.float32),
        reference=np.zeros(width, np.float32),
        margins=np.empty(n, np.float32),
        picked=np.empty(_PICKED_ROWS, np.uint32),
        places=np.empty(_PICKED_ROWS, np.int64),
        lookahead=lookahead(2 * width),
    )


def _normalised(vector: NDArray[Any]) -> NDArray[np.float64]:
    length = math.hypot(*vector.tolist())
    return vector / length if 0 < length < math.inf else np.zeros(len(vector))
