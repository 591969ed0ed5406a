"""Share a fit's work among the cores."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from perceptron_lab.compiled.state import Plan, Units
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.large_run import LargeRun, is_large
from perceptron_lab.training.learner import Learner, aligned_zeros
from perceptron_lab.training.run import Run
from perceptron_lab.training.threads import thread_count


def share_out(learner: Learner, examples: Examples, plan: Plan) -> list[Run]:
    """As many runs as there are threads worth using. Argmax and a pocket need all the units."""
    units, n_units = learner.units, len(learner.units.progress)
    pocket = learner.settings.keep == "pocket"
    if len(units.b) == 1 and not pocket and is_large(examples):
        return [LargeRun(learner, examples, plan, units, 0)]
    n_runs = 1
    if n_units > 1 and not pocket:
        work = len(examples.rows) * examples.work(n_units)
        n_runs = min(thread_count(learner.settings.n_jobs, work), n_units)
    if n_runs == 1:
        return [Run(learner, examples, plan, units, 0)]
    edges = [n_units * part // n_runs for part in range(n_runs + 1)]
    return [
        _Share(learner, examples, plan, Units(*(array[first:end] for array in units)), first)
        for first, end in pairwise(edges)
    ]


class _Share(Run):
    """Works on its own biases and tallies: two cores that write to one cache line both wait."""

    def steps(self, pause_after: int | None = None) -> Iterator[None]:
        shared = self._units
        own = {name: _apart(getattr(shared, name)) for name in ("b", "b_lag", "progress")}
        self._units = shared._replace(**own)
        yield from super().steps(pause_after)
        for name, values in own.items():
            getattr(shared, name)[:] = values
        self._units = shared


def _apart(values: NDArray[Any]) -> NDArray[Any]:
    copy = aligned_zeros(values.shape, values.dtype)
    copy[:] = values
    return copy
