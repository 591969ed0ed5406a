"""Calls of the perceptron's compiled loop on one batch, shared among the cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.perceptron import (
    CURSOR,
    PerceptronParams,
    PerceptronState,
    RowSource,
    close_epoch,
    epochs_kernel,
)
from perceptron_lab.compiled.rows import shuffle_kernel
from perceptron_lab.data.matrices import overflow
from perceptron_lab.errors import InputError
from perceptron_lab.learners.examples import Examples, lookahead
from perceptron_lab.learners.large import DoubleBuffer, Screen, is_large
from perceptron_lab.learners.weights import PerceptronWeights, aligned_zeros
from perceptron_lab.machine import thread_count

_EPOCHS_PER_CALL = 1024
_SHORT_ROW_BYTES = 256
_LONG_BLOCK = 1024  # rows: prefetching each costs more than waiting for the first


class Run:
    """One thread's epochs, from number `epoch` on. Each shuffles `order` as the last left it.

    Every run of a fit shuffles alike, so the weights do not depend on the number of threads.
    """

    def __init__(
        self,
        weights: PerceptronWeights,
        examples: Examples,
        params: PerceptronParams,
        epoch: int,
        order: NDArray[np.uint32],
    ) -> None:
        if params.shuffle and weights.settings.auto_margin and examples.block > 1:
            params = params._replace(block=examples.block)
        self.examples, self.params = examples, params
        self.order = order.copy() if params.shuffle else order
        self.mistakes: list[int] = []
        self._kernel = epochs_kernel(weights.step)
        self._state, self._n_jobs = weights.state, weights.settings.n_jobs
        self._first_class = 1 if len(weights.state.b) == 1 else 0
        scaling = weights.scaler.scaling
        in_order = not params.shuffle or params.block >= _LONG_BLOCK
        self._source = RowSource(
            examples.matrix,
            examples.labels,
            examples.weights,
            weights.scaler.enabled,
            scaling,
            examples.scratch(len(scaling.centred), weights.state.W.dtype),
            0 if examples.dense and in_order else lookahead(examples.row_bytes),
        )
        self._cursor = np.zeros(1, CURSOR)
        if epoch:
            self._cursor["epoch"] = epoch
        self._log = np.empty(_EPOCHS_PER_CALL, np.int64)

    @property
    def rows_shown(self) -> int:
        return len(self.mistakes) * len(self.order) + int(self._cursor["position"][0])

    def steps(self, last_epoch: int, pause_after: int | None = None) -> Iterator[None]:
        """Train to the end, yielding often, and at the first update `pause_after` rows on."""
        most = self.examples.slice_rows(len(self._state.b))
        running = True
        while running:
            running, logged = self._call(last_epoch, pause_after or most, most)
            self.mistakes += self._log[:logged].tolist()
            yield

    def repeat(self) -> int:
        """One more epoch, after `Examples.refill`. Returns its mistakes."""
        self.order[:] = self.examples.rows
        self._call(1, len(self.order), len(self.order))
        return self._log.item(0)

    def _call(self, last_epoch: int, least: int, most: int) -> tuple[bool, int]:
        running, logged, bad_row = self._kernel(
            self._source,
            self.order,
            self._state,
            self._first_class,
            self.params,
            self._cursor,
            self._log,
            last_epoch,
            least,
            most,
        )
        if bad_row >= 0:
            raise self._overflow(bad_row)
        return running, logged

    def _overflow(self, row: int) -> InputError:
        return overflow(self.examples.X, f"The score of row {row}")


class _PartialRun(Run):
    """Trains only some of the units, each of which learns its class against the rest."""

    def keep_units(self, first: int, end: int) -> None:
        self._state = PerceptronState(*(array[first:end] for array in self._state))
        self._first_class = first

    def steps(self, last_epoch: int, pause_after: int | None = None) -> Iterator[None]:
        # The small arrays are copied apart: two cores that write to one cache line both wait.
        shared, own = self._state, {}
        for name in ("b", "b_weighted_sum", "counters"):
            values = getattr(shared, name)
            own[name] = aligned_zeros(values.shape, values.dtype)
            own[name][:] = values
        self._state = shared._replace(**own)
        yield from super().steps(last_epoch, pause_after)
        for name, values in own.items():
            getattr(shared, name)[:] = values
        self._state = shared


class _LargeRun(Run):
    """Learns what a plain run does, but skips rows where it can and else uses a second core."""

    def steps(self, last_epoch: int, pause_after: int | None = None) -> Iterator[None]:
        examples, params = self.examples, self.params
        # Short rows, read in order and as they are, arrive as fast as the rule can take them.
        waits = params.shuffle or self._source.scale or examples.row_bytes > _SHORT_ROW_BYTES
        shared = waits and thread_count(self._n_jobs, len(examples.rows) * examples.work(1)) > 1
        with ThreadPoolExecutor(1) as pool:
            double_buffer = DoubleBuffer(self._source, self._state, pool if shared else None)
            screen = Screen(examples, self._source, self._state)
            epoch, running = self._cursor["epoch"].item(), True
            while running and epoch < last_epoch:
                yield from screen.prepare(len(self.mistakes), last_epoch - epoch)
                if params.shuffle:
                    shuffle_kernel(self.order, params.seed, epoch, params.block)
                for rows in examples.slices(self.order):
                    bad_row = (screen if screen.on else double_buffer).learn(rows, params)
                    if bad_row >= 0:
                        raise self._overflow(bad_row)
                    self._cursor["position"] += len(rows)
                    yield
                mistakes, running = close_epoch(
                    self._state.counters, params.stop_when_clean, params.stop_when_stalled
                )
                self.mistakes.append(int(mistakes))
                epoch += 1
                self._cursor[0] = epoch, 0
                yield


def parallel_runs(
    weights: PerceptronWeights,
    examples: Examples,
    params: PerceptronParams,
    epoch: int,
    order: NDArray[np.uint32],
) -> list[Run]:
    """As many runs as there are threads worth using. Argmax needs all the units in one."""
    if len(weights.state.b) == 1 and is_large(examples):
        return [_LargeRun(weights, examples, params, epoch, order)]
    n_runs = n_units = len(weights.state.counters)
    if n_units > 1:
        work = len(examples.rows) * examples.work(n_units)
        n_runs = min(thread_count(weights.settings.n_jobs, work), n_units)
    if n_runs == 1:
        return [Run(weights, examples, params, epoch, order)]
    runs: list[Run] = []
    for first, end in pairwise(n_units * part // n_runs for part in range(n_runs + 1)):
        run = _PartialRun(weights, examples, params, epoch, order)
        run.keep_units(first, end)
        runs.append(run)
    return runs
