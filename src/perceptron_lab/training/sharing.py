"""Share a fit's work among the cores."""

from itertools import pairwise

from perceptron_lab.kernels.state import Plan, Units
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.large_run import LargeRun, is_large
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.run import Run
from perceptron_lab.training.threads import thread_count


def share_out(learner: Learner, examples: Examples, plan: Plan) -> list[Run]:
    """As many runs as there are threads worth using. Argmax and a pocket need all the units."""
    units, n_units = learner.units, len(learner.units.progress)
    pocket = learner.settings.keep == "pocket"
    if len(units.b) == 1 and not pocket and is_large(examples):
        return [LargeRun(learner, examples, plan, units, 0)]
    if n_units == 1 or pocket:
        return [Run(learner, examples, plan, units, 0)]
    work = len(examples.rows) * examples.work(n_units)
    n_runs = min(thread_count(learner.settings.n_jobs, work), n_units)
    edges = [n_units * part // n_runs for part in range(n_runs + 1)]
    return [
        Run(learner, examples, plan, Units(*(array[first:end] for array in units)), first)
        for first, end in pairwise(edges)
    ]
