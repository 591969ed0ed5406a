"""Train on a stream, one pass over one batch at a time."""

from perceptron_lab.kernels.epochs import RUNNING
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.linear import LinearModel
from perceptron_lab.training.pocket import Pocket
from perceptron_lab.training.run import Run, make_plan
from perceptron_lab.training.threads import finish


def learn_batch(
    learner: Learner, examples: Examples, held: LinearModel | None
) -> tuple[LinearModel, int]:
    """One pass over rows that the learner has measured. Returns the model and the mistakes.

    A pocket starts with the `held` model, and is judged on this batch.
    """
    keep = learner.settings.keep
    learner.units.progress["status"] = RUNNING
    plan = make_plan(learner, examples, 1, "never")
    runs = Run.split(learner, examples)
    if keep == "pocket":
        pocket = Pocket(learner, examples, held)
        finish([pocket.watch(runs[0], plan)])
        return pocket.model, runs[0].mistakes[0]

    finish([run.steps(plan) for run in runs])
    mistakes = sum([run.mistakes[0] for run in runs])
    learner.clean_streak = 0 if mistakes else learner.clean_streak + len(examples.rows)
    # A stream has no clean epoch. The nearest thing: no mistake in the latter half of it.
    settled = 2 * learner.clean_streak >= learner.rows_seen
    return learner.model(keep == "average" or (keep == "auto" and not settled)), mistakes
