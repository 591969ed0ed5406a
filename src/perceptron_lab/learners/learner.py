"""What the driver asks of a learner, and what a fit gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.perceptron import RUNNING
from perceptron_lab.learners.dataset import Dataset
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.writing.document import count

if TYPE_CHECKING:
    from perceptron_lab.learners.weights import PerceptronWeights

_KEPT = {
    "auto": "the averaged weights",
    "average": "the averaged weights",
    "last": "the last weights",
    "voted": "a vote of all the weights",
    "pocket": "the best weights seen",
}

Progress = Callable[[float, int | None], None]  # epochs done, and the latest epoch's mistakes


class FitResult(NamedTuple):
    """A predictor of any kind, with the record of its training."""

    predictor: Predictor
    reason: Stop
    mistakes: list[int]  # made in each epoch
    # Summed over each unit's own last epoch. One that stopped early is not in `mistakes[-1]`.
    last_mistakes: int
    factors: NDArray[np.floating[Any]]  # each feature's scaling factor
    advice: str  # what may help, if it did not converge
    keep: str | None = None  # which weights, for a learner that has a choice
    losses: Sequence[float] = ()  # an MLP's mean loss in each epoch
    restarts: int = 0
    resumed_after: int = 0  # the epochs that came from a checkpoint
    weights: PerceptronWeights | None = None  # for `partial_fit` to go on from

    @property
    def converged(self) -> bool:
        """Whether training ended with the predictor getting every training row right."""
        return self.reason is Stop.CONVERGED

    @property
    def message(self) -> str:
        if self.reason in (Stop.PLATEAU, Stop.LIMIT):
            return f"{self.ending} {self.advice}"
        return self.ending

    @property
    def ending(self) -> str:
        """What happened, without the advice."""
        if not self.restarts:
            return self._last_run()
        return (
            f"{self._last_run()} It stuck in a local minimum and restarted "
            f"{count(self.restarts, 'time')} from new weights."
        )

    def _last_run(self) -> str:
        epochs = count(len(self.mistakes), "epoch")
        if self.converged:
            return f"Converged after {epochs}: every training row is classified correctly."
        kept = _KEPT[self.keep] if self.keep else None
        if self.reason is Stop.CLEAN_EPOCH:
            return f"Reached a clean epoch in {epochs}, but {kept} still get a training row wrong."
        if self.reason is Stop.PLATEAU:
            # A perceptron may simply have run the epochs that were planned for its data.
            why = ", when the loss had levelled off" if self.losses else ""
            ending = f"Finished after {epochs}{why}."
        else:
            last = count(self.last_mistakes, "mistake")
            ending = f"Did not converge within the limit of {epochs} ({last} in the last)."
        return f"{ending} Kept {kept}." if kept else ending


Arrays = dict[str, NDArray[Any]]


class Status(NamedTuple):
    stop: Stop | None  # why no more epochs should run
    clean: bool  # whether the predictor may be right on every row, which the driver then checks


class Learner(ABC):
    """Training goes in phases. Most fits have one; a restart from new weights is another."""

    data: Dataset  # as the learner holds it
    max_epochs: int
    mistakes: list[int]  # made in each epoch so far

    @abstractmethod
    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        """Run an epoch, or several while `status` has nothing to report, up to `last_epoch`."""

    @abstractmethod
    def status(self) -> Status:
        """After the latest epoch."""

    @abstractmethod
    def result(self, reason: Stop) -> FitResult:
        """The predictor as it now stands."""

    def next_phase(self, reason: Stop) -> bool:
        """After a phase that did not converge: begin another, or return False."""
        return False

    def better(self, earlier: FitResult, later: FitResult) -> FitResult:
        """Which of two phases' results to keep."""
        return later

    def to_arrays(self) -> Arrays:
        """All that changes from epoch to epoch, "mistakes" included, for a checkpoint."""
        raise NotImplementedError

    def restore(self, arrays: Arrays) -> None:
        """Go on from what `to_arrays` gave."""
        raise NotImplementedError


def status_from_mistakes(statuses: list[int], latest: list[int], at_limit: bool) -> Status:
    """For a learner whose epochs end in `close_epoch`, which stops its units one by one."""
    if RUNNING in statuses and not at_limit:
        return Status(None, False)
    erring = list(compress(statuses, latest))
    if not erring:
        return Status(Stop.CLEAN_EPOCH, True)
    return Status(Stop.LIMIT if RUNNING in erring else Stop.PLATEAU, False)
