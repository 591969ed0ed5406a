"""What the driver asks of a learner."""

from abc import ABC, abstractmethod
from itertools import compress
from typing import Any, NamedTuple

from numpy.typing import NDArray

from perceptron_lab.compiled.perceptron import RUNNING
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.training.dataset import Dataset
from perceptron_lab.training.result import FitResult, Progress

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
