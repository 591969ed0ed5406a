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
    """One or two sentences for a report."""
    epochs = count(len(mistakes), "epoch")
    if reason is Stop.CONVERGED:
        return f"Converged after {epochs}: every training row is classified correctly."
    kept, latest = _KEPT[settings.keep], count(mistakes[-1], "mistake")
    if reason is Stop.CLEAN_EPOCH:
        return f"Reached a clean epoch in {epochs}, but {kept} still get a training row wrong."
    if reason is Stop.PLATEAU:
        return (
            f"Did not converge: after {epochs} the mistakes had stopped falling ({latest} in the "
            f"last): either no line separates the classes, or the gap is very thin. Kept {kept}."
        )
    return (
        f"Did not converge within the limit of {epochs} ({latest} in the last): either no line "
        f"separates the classes, or finding it takes more epochs. Kept {kept}."
    )
