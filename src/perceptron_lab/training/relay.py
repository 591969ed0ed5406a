"""The two threads of `kernels.relay`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.passes import Source
from perceptron_lab.compiled.relay import COUNTERS, FAILED, Tray, relay
from perceptron_lab.compiled.state import Plan, Units
from perceptron_lab.training.examples import frozen

_TRAY_BYTES = 1 << 19
_TRAY_ROWS = 4096


class Relay:
    """Shows dense rows to one unit. With no `helper`, this thread takes every turn."""

    def __init__(self, source: Source, units: Units, helper: ThreadPoolExecutor | None) -> None:
        self._source, self._units, self._helper = source, units, helper
        self._trays = _tray(source), _tray(source)

    def show(self, rows: NDArray[Any], plan: Plan) -> int:
        """Returns -1, or else a row whose score was not finite."""
        counters = np.zeros(COUNTERS, np.int64)
        task, (mine, theirs) = (self._source, rows, self._units, plan), self._trays
        other = self._helper and self._helper.submit(relay, *task, theirs, counters)
        relay(*task, mine, counters)
        if other and not other.cancel():
            other.result()
        return counters.item(FAILED) - 1


def _tray(source: Source) -> Tray:
    X = source.X
    size = min(_TRAY_BYTES // X[0].nbytes + 1, _TRAY_ROWS)
    room = np.empty((size, X.shape[1]), X.dtype)
    labels, weights = np.empty(size, np.int32), np.empty(size if len(source.weights) else 0)
    reader = source._replace(
        X=frozen(room), labels=labels, weights=weights, scale=False, lookahead=0
    )
    return Tray(room, reader, np.arange(size, dtype=np.uint32))
