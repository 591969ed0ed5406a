"""How a run ended, in plain words, with what to try next."""

from perceptron_lab.rules.stopping import Stop
from perceptron_lab.training.settings import Settings
from perceptron_lab.writing.document import count

_KEPT = {
    "auto": "the averaged weights",
    "average": "the averaged weights",
    "last": "the last weights",
    "pocket": "the best weights seen",
}


def describe(reason: Stop, mistakes: list[int], settings: Settings) -> str:
    """What happened, for a report."""
    epochs = count(len(mistakes), "epoch")
    if reason is Stop.CONVERGED:
        return f"Converged after {epochs}: every training row is classified correctly."
    kept, latest = _KEPT[settings.keep], count(mistakes[-1], "mistake")
    if reason is Stop.CLEAN_EPOCH:
        return f"Reached a clean epoch in {epochs}, but {kept} still get a training row wrong."
    if reason is Stop.PLATEAU:
        why = f": after {epochs} the mistakes had stopped falling"
    else:
        why = f" within the limit of {epochs}"
    return f"Did not converge{why} ({latest} in the last). Kept {kept}."


def likely_cause(reason: Stop) -> str:
    """What the run alone can say about why."""
    other = {Stop.PLATEAU: "the gap is very thin", Stop.LIMIT: "finding it takes more epochs"}
    return f" Either no line separates the classes, or {other[reason]}." if reason in other else ""
