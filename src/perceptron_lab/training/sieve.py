"""When to skip rows with `kernels.sieve`, and against which reference."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.kernels.passes import Source
from perceptron_lab.kernels.sieve import Mesh, measure_clearance, sift
from perceptron_lab.kernels.state import Plan, Units
from perceptron_lab.training.examples import Examples

_FEW_MISTAKES = 0.09  # a row, times √columns: on round data, that leaves a third of rows in doubt
_WORTH_IT = 1 / 3  # the share of rows read above which plain epochs are quicker
_STALE = 4  # epochs' worth of rows read before the reference is renewed
_MEMORY = 0.7  # the reference is a running mean of the weights, which wander around it
_ROOM = 256


class Sieve:
    """Switches itself on when mistakes are rare, and off again if too many rows stay in doubt."""

    def __init__(self, examples: Examples, source: Source, units: Units) -> None:
        self._examples, self._source, self._units = examples, source, units
        self._scattered = source._replace(lookahead=examples.lookahead)
        self._mean = np.zeros(examples.row_size + 1)
        self._mesh: Mesh | None = None
        self._read = self._read_in_all = 0  # this epoch, and with this reference
        self._next_try = 3

    @property
    def on(self) -> bool:
        return self._mesh is not None

    def prepare(self, mistakes: list[int], epochs_left: int) -> Iterator[None]:
        """Before an epoch: decide whether it is sifted, and measure the rows if need be."""
        n, epoch = len(self._examples.rows), len(mistakes)
        self._mean = _MEMORY * self._mean + _unit(np.append(self._units.W[0], self._units.b))
        read, self._read = self._read, 0
        self._read_in_all += read
        if read > _WORTH_IT * n:
            self._mesh, self._next_try = None, epoch * 3 // 2  # so tries that fail cost little
        elif epoch >= self._next_try and epochs_left > 2:
            rare = mistakes[-1] * math.sqrt(len(self._mean)) < _FEW_MISTAKES * n
            if self._read_in_all > _STALE * n if self.on else rare:
                yield from self._measure()

    def show(self, rows: NDArray[Any], plan: Plan) -> int:
        """Returns -1, or else a row whose score was not finite."""
        assert self._mesh
        read, bad_row = sift(self._scattered, rows, self._units, plan, self._mesh)
        self._read += read
        return bad_row

    def _measure(self) -> Iterator[None]:
        examples, direction = self._examples, _unit(self._mean)
        # 1e-5 covers the float64 cancellation in |r| and the float32 in which clearances are kept.
        rounding = 1e-5 + 2 * len(direction) * float(np.finfo(examples.dtype).eps)
        clearance = self._mesh.clearance if self._mesh else np.empty(len(examples.X), np.float32)
        room = np.empty(_ROOM, np.uint32), np.empty(_ROOM, np.int64)
        self._mesh, self._read_in_all = Mesh(direction, clearance, rounding, *room), 0
        for rows in examples.slices(examples.rows):
            measure_clearance(self._source, rows, self._mesh)
            yield


def _unit(vector: NDArray[Any]) -> NDArray[np.float64]:
    length = math.hypot(*vector)
    return vector / length if 0 < length < math.inf else np.zeros(len(vector))
