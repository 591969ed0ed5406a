"""A model that `solve` tried, and the choice of the simplest that is as good as the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from perceptron_lab.models.kernel import KernelModel
from perceptron_lab.models.model import Model
from perceptron_lab.proofs.points import Mask
from perceptron_lab.proofs.proof import JointProof, Proof

# Simplest first. A kernel is last, since it keeps training rows and cannot be exported.
KINDS = ("line", "features", "hidden", "kernel")


@dataclass(frozen=True)
class Trial:
    kind: str  # one of KINDS
    model: Model
    errors: int  # on the training rows
    right: Mask | None  # for each row that was held out; None for a truth table
    features: tuple[str, ...] = ()
    hidden: int = 0
    robust: bool = False  # a line fitted so that wrong labels count for less
    proof: Proof | JointProof | None = None  # of whether a linear model in these features fits
    convincing: bool = False  # separable, where random labels would hardly be

    @property
    def accuracy(self) -> float | None:
        """Cross-validated."""
        return None if self.right is None else float(self.right.mean())

    @property
    def unbeatable(self) -> bool:
        if self.right is None:
            return not self.errors
        return bool(np.count_nonzero(~self.right) <= (4 if self.convincing else 1))

    @property
    def gamma(self) -> float | None:
        predictor = self.model.predictor
        return predictor.kernel.gamma if isinstance(predictor, KernelModel) else None

    @property
    def name(self) -> str:
        if self.kind == "kernel":
            return f"RBF kernel, gamma {self.gamma:.3g}"
        if self.kind == "hidden":
            return f"{self.hidden} hidden units"
        if self.robust:
            return "robust line"
        return f"line with {', '.join(self.features)}" if self.features else "line"


def mcnemar_z(first: Mask, second: Mask, correction: int = 0) -> float:
    """By how many standard errors one model beats another on the same rows (McNemar's test)."""
    wins, losses = np.count_nonzero(first & ~second), np.count_nonzero(second & ~first)
    return float((wins - losses - correction) / sqrt(wins + losses or 1))


def most_accurate(trials: Sequence[Trial]) -> Trial:
    """The first of them, in a tie."""
    return max(trials, key=lambda t: -t.errors if t.accuracy is None else t.accuracy)


def choose(trials: Sequence[Trial]) -> Trial:
    """The first trial that no other clearly beats. A convincing proof needs a smaller lead."""
    if trials[0].right is None:
        return most_accurate(trials)

    def beats(other: Trial, trial: Trial) -> bool:
        assert other.right is not None
        assert trial.right is not None
        if other.convincing and not trial.convincing:
            return mcnemar_z(other.right, trial.right) > 1
        # About ten models get a try, so a lead must be large as well as significant (at 5%).
        # Without the continuity correction, three rows would be enough.
        worthwhile = 1 - (other.accuracy or 0) < 0.9 * (1 - (trial.accuracy or 0))
        return worthwhile and mcnemar_z(other.right, trial.right, correction=1) > 1.65

    return next(trial for trial in trials if not any(beats(other, trial) for other in trials))
