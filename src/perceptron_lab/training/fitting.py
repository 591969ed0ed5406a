"""Train on a whole data set: run the epochs, choose the weights, and say how it ended."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from typing import Any

from numpy.typing import NDArray

from perceptron_lab.compiled.state import RUNNING, Plan
from perceptron_lab.data.matrices import Features
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.rules.update import TIES
from perceptron_lab.training.examples import Examples, row_weights
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.outcome import Fit, Progress, describe, likely_cause
from perceptron_lab.training.pocket import Pocket
from perceptron_lab.training.run import Run, make_plan
from perceptron_lab.training.settings import Settings, check
from perceptron_lab.training.sharing import share_out
from perceptron_lab.training.threads import finish

Errors = Callable[[LinearModel], float]


def fit(
    X: Features,
    codes: NDArray[Any],
    n_classes: int,
    settings: Settings,
    *,
    sample_weight: Any = None,
    rows: NDArray[Any] | None = None,
    start: LinearModel | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Learn class numbers `codes` from X, or from the given `rows` of it alone."""
    check(settings)
    weights = row_weights(codes, n_classes, sample_weight, settings.class_weight, rows)
    examples = Examples(X, codes, weights, rows)
    learner = Learner(examples, n_classes, settings, start)
    plan = make_plan(learner, examples, settings.max_iter, settings.stop)
    return conclude(learner, examples, share_out(learner, examples, plan), progress)


def conclude(
    learner: Learner,
    examples: Examples,
    runs: list[Run],
    progress: Progress | None,
    errors: Errors | None = None,
) -> Fit:
    """Take the runs to their end. `errors` judges a model, if the rows are not in `examples`."""
    settings, plan = learner.settings, runs[0].plan
    model, reason = _train(learner, examples, runs, progress, errors)
    step = plan.rate * examples.typical_weight
    if reason is Stop.CLEAN_EPOCH and _may_widen(settings, plan, step):
        # A row so near the boundary that rounding flips it: go on until all are a step clear.
        learner.units.progress["status"] = RUNNING
        learner.units.progress["fewest"] = 0
        for run in runs:
            run.plan = plan._replace(margin=step, tie=TIES["mistake"])
        model, reason = _train(learner, examples, runs, progress, errors)

    mistakes = runs[0].mistakes
    for run in runs[1:]:
        mistakes = [a + b for a, b in zip_longest(mistakes, run.mistakes, fillvalue=0)]
    ending = describe(reason, mistakes, settings.keep)
    return Fit(model, reason, ending, mistakes, likely_cause(reason), learner)


def _may_widen(settings: Settings, plan: Plan, step: float) -> bool:
    return plan.stop_when_clean and settings.keep != "average" and plan.margin < step


def _train(
    learner: Learner,
    examples: Examples,
    runs: list[Run],
    progress: Progress | None,
    errors: Errors | None,
) -> tuple[LinearModel, Stop]:
    report = partial(_report, runs, progress) if progress else None
    if learner.settings.keep == "pocket":
        pocket = Pocket(learner, examples, None)
        finish([pocket.watch(runs[0])], report)
        model = pocket.model
    else:
        finish([run.steps() for run in runs], report)
        model = learner.final_model()
    if reason := learner.why_erring():
        return model, reason
    wrong = errors(model) if errors else examples.errors(model.predict(examples.X))
    return model, Stop.CLEAN_EPOCH if wrong else Stop.CONVERGED


def _report(runs: list[Run], progress: Progress) -> None:
    latest = [run.mistakes[-1] for run in runs if run.mistakes]
    epochs = max(run.rows_shown for run in runs) / len(runs[0].examples.rows)
    progress(epochs, sum(latest) if latest else None)
