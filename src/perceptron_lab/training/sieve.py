"""When to skip rows with `kernels.sieve`, and against which reference."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.passes import Source
from perceptron_lab.compiled.sieve import ONE, Mesh, draw_sketches, measure_clearance, sift
from perceptron_lab.compiled.state import Plan, Units
from perceptron_lab.training.examples import Examples, lookahead

_MOST_VALUES = 1 << 29  # a gigabyte of sketches
_FIRST_TRY = 5  # epochs: sketching costs about two, and a run on noise has stopped by now
_FEW_MISTAKES = 0.04  # a row
_WORTH_IT = 0.15  # the share of rows read above which plain epochs are quicker
_STALE = 6  # epochs' worth of sketches read before the reference is renewed
_MEMORY = 0.8  # the reference is a running mean of the weights, which wander around it
_ROOM = 512


class Sieve:
    """Switches itself on when mistakes are rare, and off again if too many rows stay in doubt."""

    def __init__(self, examples: Examples, source: Source, units: Units) -> None:
        self.on = False
        self._examples, self._source, self._units = examples, source, units
        self._mean = np.zeros(examples.row_size + 1)
        self._mesh: Mesh | None = None
        self._picked = self._read = 0  # with this reference, and in this epoch
        self._next_try = _FIRST_TRY if examples.X.size <= _MOST_VALUES else math.inf

    def prepare(self, mistakes: list[int], epochs_left: int) -> Iterator[None]:
        """Before an epoch: decide whether it is sifted, and measure the rows if need be."""
        n, epoch = len(self._examples.rows), len(mistakes)
        self._mean = _MEMORY * self._mean + _unit(np.append(self._units.W[0], self._units.b))
        read, self._read = self._read, 0
        if read > _WORTH_IT * n:
            self.on, self._next_try = False, 2 * epoch  # so tries that fail cost little
        elif epoch >= self._next_try and epochs_left >= _FIRST_TRY:
            due = self._picked > _STALE * n if self.on else mistakes[-1] < _FEW_MISTAKES * n
            if due:
                yield from self._renew()

    def show(self, rows: NDArray[Any], plan: Plan) -> int:
        """Returns -1, or else a row whose score was not finite."""
        assert self._mesh
        picked, read, bad_row = sift(self._source, rows, self._units, plan, self._mesh)
        self._picked, self._read = self._picked + picked, self._read + read
        return bad_row

    def _renew(self) -> Iterator[None]:
        slices = self._examples.slices(self._examples.rows)
        if self._mesh is None:
            self._mesh = _empty_mesh(self._examples)
            for rows in slices:
                draw_sketches(self._source, rows, self._mesh)
                yield
        self._mesh.reference[: len(self._mean)] = _unit(self._mean)
        for rows in slices:
            measure_clearance(rows, self._mesh)
            yield
        self.on, self._picked = True, 0


def _empty_mesh(examples: Examples) -> Mesh:
    n, inputs = len(examples.X), examples.row_size + 1
    width = -(-inputs // 8) * 8
    epsilon = float(np.finfo(np.float32).eps + np.finfo(examples.dtype).eps)
    return Mesh(
        np.zeros((n, width), np.int16),
        math.sqrt(inputs) / (2 * ONE) + (inputs + 4) * epsilon,
        np.zeros(width, np.float32),
        np.zeros(width, np.float32),
        np.empty(n, np.float32),
        np.empty(_ROOM, np.uint32),
        np.empty(_ROOM, np.int64),
        lookahead(2 * width),
    )


def _unit(vector: NDArray[Any]) -> NDArray[np.float64]:
    length = math.hypot(*vector.tolist())
    return vector / length if 0 < length < math.inf else np.zeros(len(vector))
