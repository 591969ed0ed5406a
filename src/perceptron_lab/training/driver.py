"""The one training loop: for every learner, on every kind of dataset."""

from typing import Protocol

from perceptron_lab.learners.dataset import (
    Dataset,
    DistributedDataset,
    MemoryDataset,
    in_memory,
    makes_errors,
    with_class_weights,
)
from perceptron_lab.learners.learner import Arrays, FitResult, Learner, Progress
from perceptron_lab.learners.perceptron import MemoryLearner, PocketLearner, StreamLearner
from perceptron_lab.learners.settings import AnySettings, KernelSettings, NetworkSettings, check
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.stopping import Stop


class Checkpoint(Protocol):
    """Keeps the state of one run: the same data and the same settings."""

    def load(self) -> Arrays | None: ...

    def save(self, arrays: Arrays, /) -> None: ...


def fit(
    data: Dataset,
    settings: AnySettings,
    *,
    start: LinearModel | None = None,
    progress: Progress | None = None,
    checkpoint: Checkpoint | None = None,
) -> FitResult:
    """Train the learner that `settings` are for. `start` is a perceptron's first weights."""
    check(settings, resumable=checkpoint is not None)
    if settings.class_weight is not None:
        data = with_class_weights(data, settings.class_weight)
    learner = _learner_for(data, settings, start)
    saved = dict(checkpoint.load() or {}) if checkpoint is not None else {}
    resumed_after = max(
        (len(saved[name]) for name in saved if name.endswith(".mistakes")), default=0
    )
    phase = 0
    best = latest = _run_phase(learner, progress, checkpoint, saved, phase)
    while not latest.converged and learner.next_phase(latest.reason):
        phase += 1
        latest = _run_phase(learner, progress, checkpoint, saved, phase)
        best = learner.better(best, latest)
    return best._replace(resumed_after=resumed_after) if resumed_after else best


def _learner_for(data: Dataset, settings: AnySettings, start: LinearModel | None) -> Learner:
    """Those that the perceptron does not need load when they are first used."""
    if isinstance(settings, NetworkSettings):
        from perceptron_lab.learners.mlp import MLPLearner

        return MLPLearner(data, settings)
    if isinstance(settings, KernelSettings):
        from perceptron_lab.learners.kernel import KernelLearner

        return KernelLearner(data, settings)
    if settings.keep == "pocket":
        return PocketLearner(in_memory(data, "The pocket algorithm"), settings, start)
    if isinstance(data, MemoryDataset):
        return MemoryLearner(data, settings, start)
    if isinstance(data, DistributedDataset):
        from perceptron_lab.training.cluster.mixing import MixingLearner

        return MixingLearner(data, settings, start)
    return StreamLearner(data, settings, start)


def _run_phase(
    learner: Learner,
    progress: Progress | None,
    checkpoint: Checkpoint | None,
    saved: Arrays,
    phase: int,
) -> FitResult:
    """Run epochs until the learner stops. It has converged only if its predictor makes no error.

    `saved` has the latest state of every phase, so that a resumed run can still choose the best.
    """
    prefix = f"{phase}."
    if saved and f"{prefix}mistakes" in saved:
        learner.restore({name: saved[prefix + name] for name in learner.to_arrays()})
    while True:
        stop, clean = learner.status() if learner.mistakes else (None, False)
        if clean:
            result = learner.result(Stop.CONVERGED)
            if not makes_errors(result.predictor, learner.data):
                return result
        if stop:
            return learner.result(stop)
        if checkpoint is not None:
            learner.advance(len(learner.mistakes) + 1, progress)
            saved |= {prefix + name: array.copy() for name, array in learner.to_arrays().items()}
            checkpoint.save(dict(saved))
        else:
            learner.advance(learner.max_epochs, progress)
