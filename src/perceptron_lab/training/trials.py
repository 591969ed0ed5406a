"""Try ever richer models on the same folds, and choose the simplest that is as good as the best."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.formulas import Formula
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import Model
from perceptron_lab.networks.network import Network
from perceptron_lab.networks.synthesis import MAX_INPUTS, synthesize
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.proof import separability
from perceptron_lab.proofs.report import chance_separable
from perceptron_lab.training.feature_search import growing_sets
from perceptron_lab.training.learners import fit_any
from perceptron_lab.training.material import Material
from perceptron_lab.training.settings import AnySettings, NetworkSettings, Settings

FOLDS = 5
HIDDEN_SIZES = (2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Trial:
    kind: str  # "line", "features" or "hidden"
    model: Model
    errors: int  # on the training rows
    right: NDArray[np.bool_] | None  # for each row, when it was held out; None for a truth table
    features: tuple[str, ...] = ()
    hidden: int = 0
    proof: Any = None  # of whether a line separates the classes in these features
    convincing: bool = False  # separable, where random labels would hardly be

    @property
    def accuracy(self) -> float | None:
        """Cross-validated."""
        return None if self.right is None else float(self.right.mean())

    @property
    def name(self) -> str:
        if self.kind == "hidden":
            return f"{self.hidden} hidden units"
        return f"line with {', '.join(self.features)}" if self.features else "line"


def lead(challenger: Any, holder: Any) -> float:
    """By how many standard errors one model beats another on the same rows (McNemar's test)."""
    wins, losses = np.count_nonzero(challenger & ~holder), np.count_nonzero(holder & ~challenger)
    return float((wins - losses) / sqrt(wins + losses or 1))


def choose(trials: Sequence[Trial]) -> Trial:
    """The first trial that no other clearly beats. A convincing proof needs less of a lead."""
    if trials[0].right is None:
        return min(trials, key=lambda trial: trial.errors)

    def beats(other: Trial, trial: Trial) -> bool:
        if other.convincing and not trial.convincing:
            return lead(other.right, trial.right) > 1
        # About ten models get a try, so a lead of two standard errors is too often luck.
        worthwhile = 1 - (other.accuracy or 0) < 0.9 * (1 - (trial.accuracy or 0))
        return worthwhile and lead(other.right, trial.right) > 3

    return next(trial for trial in trials if not any(beats(other, trial) for other in trials))


class Trials:
    """Iterating runs them, simplest first, until one cannot be beaten or time runs out."""

    def __init__(
        self, material: Material, seconds: float | None, seed: int, show: Callable[[str], None]
    ) -> None:
        self._material, self._seed, self._show = material, seed, show
        self._seconds, self._deadline, self.out_of_time = seconds, Deadline(seconds), False
        self._rows = np.flatnonzero(material.labelled)
        self._truth = material.codes[self._rows]
        self._whole, self._varies = material.encoded(material.labelled), material.learns_from_rows
        self._bits = _as_truth_table(self._whole[1][self._rows], self._truth)
        # Dealing each class out in turn gives every fold its share.
        dealt = np.random.default_rng(seed).permutation(self._rows)
        dealt = dealt[np.argsort(material.codes[dealt], kind="stable")]
        self._choices = [material.labelled]
        for fold in range(0 if self._bits is not None else min(FOLDS, len(dealt))):
            self._choices.append(material.labelled.copy())
            self._choices[-1][dealt[fold::FOLDS]] = False

    def __iter__(self) -> Iterator[Trial]:
        self.out_of_time = True
        with suppress(OutOfReach):
            for trial in self._all():
                yield trial
                misses = trial.errors if trial.right is None else np.count_nonzero(~trial.right)
                if misses <= (0 if trial.right is None else 4 if trial.convincing else 1):
                    break
            self.out_of_time = False

    def _all(self) -> Iterator[Trial]:
        line = Settings(random_state=self._seed)
        self._show("a line")
        yield self._trial("line", line, [()] * len(self._choices))
        if self._bits is not None:  # the time so far went on compiling, which must not decide
            self._deadline = Deadline(self._seconds)
        # Each fold picks its own features, so that the choice is tested too.
        searches = [self._search(chosen) for chosen in self._choices]
        for formulas in zip(*searches, strict=False) if self._material.numeric else ():
            self._show(", ".join(formula.name for formula in formulas[0]))
            yield (trial := self._trial("features", line, formulas))
            if trial.convincing:
                break
        if self._bits is not None and len(self._material.classes) == 2:
            yield self._synthesized(self._bits)
        epochs = min(max(600_000 // len(self._rows), 30), 1500)
        for size in HIDDEN_SIZES:
            self._show(f"{size} hidden units")
            network = NetworkSettings((size,), max_iter=epochs, l2=1e-4, random_state=self._seed)
            yield self._trial("hidden", network, [()] * len(self._choices))

    def _encoded(self, chosen: NDArray[np.bool_], formulas: Sequence[Formula] = ()) -> Any:
        if formulas or (self._varies and chosen is not self._material.labelled):
            return self._material.encoded(chosen, formulas)
        return self._whole

    def _search(self, chosen: NDArray[np.bool_]) -> Iterator[tuple[Formula, ...]]:
        self._deadline.check()
        codes, rows = self._material.codes, np.flatnonzero(chosen)
        for formulas in growing_sets(self._numbers(chosen), codes, rows):
            yield formulas
            self._deadline.check()

    def _numbers(self, chosen: NDArray[np.bool_]) -> dict[str, Any]:
        encoder, X = self._encoded(chosen)
        places = encoder.numeric
        X = X[:, list(places.values())]
        return dict(zip(places, (X if isinstance(X, np.ndarray) else X.toarray()).T, strict=True))

    def _trial(
        self, kind: str, settings: AnySettings, formulas: Sequence[Sequence[Formula]]
    ) -> Trial:
        material, rows = self._material, self._rows
        # The line is always finished, so that there is an answer.
        watch = None if kind == "line" else lambda *_: self._deadline.check()

        def fitted(k: int) -> tuple[Any, Any, Any]:
            encoder, X = self._encoded(self._choices[k], formulas[k])
            used = np.flatnonzero(self._choices[k])
            fit = fit_any(X, material.codes, len(material.classes), settings, used, watch)
            return fit.model, encoder, X

        right = np.zeros(len(material.codes), bool)
        for k in range(1, len(self._choices)):
            model, _, X = fitted(k)
            held = np.flatnonzero(material.labelled & ~self._choices[k])
            right[held] = model.predict(X[held]) == material.codes[held]
        model, encoder, X = fitted(0)
        proof: Any = None
        convincing = False
        if kind != "hidden":
            seconds = min(max(self._deadline.remaining / 4 / len(material.classes), 0.2), 5)
            labels = np.array(material.classes, object)[self._truth]
            names = encoder.names(range(X.shape[1]))
            proof = separability(X[rows], labels, time_limit=seconds, names=names)
            convincing = bool(proof.separable) and chance_separable(len(rows), X.shape[1]) < 1e-4
            if self._bits is not None and proof.separable and len(material.classes) == 2:
                model = LinearModel(np.array([proof.w], float), np.array([proof.b], float))
        return Trial(
            kind,
            material.packaged(model, encoder),
            int(np.count_nonzero(model.predict(X)[rows] != self._truth)),
            None if self._bits is not None else right[rows],
            tuple(formula.name for formula in formulas[0]),
            settings.hidden[0] if isinstance(settings, NetworkSettings) else 0,
            proof,
            convincing,
        )

    def _synthesized(self, places: NDArray[Any]) -> Trial:
        encoder, X = self._whole
        X = X if isinstance(X, np.ndarray) else X.toarray()
        outputs = self._truth[np.unique(places, return_index=True)[1]]
        seconds = min(max(self._deadline.remaining, 0), 5)
        (W, b), *rest = synthesize(outputs, time_limit=seconds).layers
        # Inputs may be written as -1 and 1, or the like. Half a step of slack absorbs rounding.
        low, span = X[self._rows].min(axis=0), np.ptp(X[self._rows], axis=0)
        network = Network([(W / span, b + 0.5 - W @ (low / span)), *rest])
        errors = int(np.count_nonzero(network.predict(X[self._rows]) != self._truth))
        return Trial(
            "hidden", self._material.packaged(network, encoder), errors, None, hidden=len(b)
        )


def _as_truth_table(X: Any, codes: NDArray[Any]) -> NDArray[Any] | None:
    """Each row's place in binary order, if the rows are every combination of two-valued inputs.

    A row may be repeated, with the same class.
    """
    if X.shape[1] > MAX_INPUTS or X.shape[0] < 2 ** X.shape[1]:
        return None
    X = X if isinstance(X, np.ndarray) else X.toarray()
    high = X.max(axis=0) == X
    if not (high | (X.min(axis=0) == X)).all():
        return None
    places: NDArray[Any] = high @ (1 << np.arange(X.shape[1])[::-1])
    table = np.full(2 ** X.shape[1], -1)
    table[places] = codes
    return places if table.min() >= 0 and (table[places] == codes).all() else None
