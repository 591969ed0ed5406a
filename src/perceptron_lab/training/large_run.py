"""One unit on dense data too large for the cache, where the time goes on waiting for memory."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from perceptron_lab.compiled.epochs import close_epoch
from perceptron_lab.compiled.shuffle import reshuffle
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.relay import Relay
from perceptron_lab.training.run import Run
from perceptron_lab.training.sieve import Sieve
from perceptron_lab.training.threads import thread_count

_LARGE_BYTES = 1 << 23
_SHORT_ROW_BYTES = 256
_WIDEST_ROW_BYTES = 1 << 15  # beyond this, passing the weights between cores costs too much


def is_large(examples: Examples) -> bool:
    fewest_bytes = _LARGE_BYTES / len(examples.rows)
    return examples.dense and fewest_bytes <= examples.row_bytes <= _WIDEST_ROW_BYTES


class LargeRun(Run):
    """Learns what a plain run does, but skips rows where it can and else uses a second core."""

    def steps(self, pause_after: int | None = None) -> Iterator[None]:
        examples, mistakes = self.examples, self.mistakes
        # Short rows, read in order and as they are, arrive as fast as the rule can take them.
        waits = self.plan.shuffle or self._source.scale or examples.row_bytes > _SHORT_ROW_BYTES
        shared = waits and thread_count(self._n_jobs, len(examples.rows) * examples.work(1)) > 1
        with ThreadPoolExecutor(1) as helper:
            relay = Relay(self._source, self._units, helper if shared else None)
            sieve = Sieve(examples, self._source, self._units)
            running = True
            while running and (epochs_left := self.plan.max_epochs - len(mistakes)):
                yield from sieve.prepare(mistakes, epochs_left)
                yield from self._epoch(sieve if sieve.on else relay)
                made, running = close_epoch(self._units.progress.view(np.recarray), self.plan)
                mistakes.append(int(made))
                self._cursor[0] = self._cursor["epoch"][0] + 1, 0
                yield

    def _epoch(self, way: Relay | Sieve) -> Iterator[None]:
        if self.plan.shuffle:
            reshuffle(self._order, self.plan.seed, self._cursor["epoch"].item())
        for rows in self.examples.slices(self._order):
            if (bad_row := way.show(rows, self.plan)) >= 0:
                raise self._overflow(bad_row)
            self._cursor["position"] += len(rows)
            yield
