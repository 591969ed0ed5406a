"""How a run ended, in plain words, with what to try next."""

from collections.abc import Callable
from typing import Any, NamedTuple

from perceptron_lab.rules.stopping import Stop
from perceptron_lab.writing.document import count

_OTHER_CAUSE = {Stop.PLATEAU: "the gap is very thin", Stop.LIMIT: "finding it takes more epochs"}
_KEPT = {
    "auto": "the averaged weights",
    "average": "the averaged weights",
    "last": "the last weights",
    "voted": "a vote of all the weights",
    "pocket": "the best weights seen",
}


Progress = Callable[[float, int | None], None]  # epochs done, and the latest epoch's mistakes


class Fit(NamedTuple):
    """A model of any kind, with the story of its training."""

    model: Any
    reason: Stop
    ending: str
    mistakes: list[int]  # in each epoch
    cause: str = ""  # a guess at why it did not converge
    details: Any = None  # what else this kind of learner remembers

    @property
    def converged(self) -> bool:
        """Whether training ended with `model` getting every training row right."""
        return self.reason is Stop.CONVERGED

    @property
    def message(self) -> str:
        return self.ending + self.cause


def describe(
    reason: Stop, mistakes: list[int], keep: str | None = None, watched: str = "the mistakes"
) -> str:
    """What happened, for a report. `keep` is None for a learner with no choice of weights."""
    epochs = count(len(mistakes), "epoch")
    if reason is Stop.CONVERGED:
        return f"Converged after {epochs}: every training row is classified correctly."
    kept, latest = keep and _KEPT[keep], count(mistakes[-1], "mistake")
    if reason is Stop.CLEAN_EPOCH:
        return f"Reached a clean epoch in {epochs}, but {kept} still get a training row wrong."
    if reason is Stop.PLATEAU:
        why = f": after {epochs} {watched} had stopped falling"
    else:
        why = f" within the limit of {epochs}"
    return f"Did not converge{why} ({latest} in the last)." + (f" Kept {kept}." if kept else "")


def likely_cause(reason: Stop) -> str:
    """What the run alone can say about why."""
    other = _OTHER_CAUSE.get(reason)
    return f" Either no line separates the classes, or {other}." if other else ""
