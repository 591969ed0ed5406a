"""Try ever richer models on the same folds, for as long as the time allows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.jit import seconds_compiling
from perceptron_lab.data.columns.encoder import Chunk, Encoder, Feature
from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Input
from perceptron_lab.data.columns.statistics import fit_transform
from perceptron_lab.data.formulas import Formula
from perceptron_lab.data.matrices import Features
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import MemoryDataset
from perceptron_lab.learners.settings import (
    TINY_ROWS,
    AnySettings,
    KernelSettings,
    NetworkSettings,
    Settings,
)
from perceptron_lab.models.calibration import Fold, calibrate
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import Model, TrainingColumns
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.networks.network import Network
from perceptron_lab.networks.synthesis import MAX_INPUTS, synthesize
from perceptron_lab.proofs.deadline import Deadline, OutOfReach
from perceptron_lab.proofs.evidence import Question
from perceptron_lab.proofs.points import Floats, Mask, as_points
from perceptron_lab.proofs.proof import JointProof, Proof, answer_for_argmax, pose
from perceptron_lab.proofs.report import chance_separable
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.numbers import nearest_float
from perceptron_lab.training.driver import fit
from perceptron_lab.training.feature_selection import forward_selection
from perceptron_lab.training.split import originals
from perceptron_lab.training.trials import KINDS, Trial, most_accurate

FOLDS = 5
_ENOUGH_TESTED = 4000  # rows: larger data needs fewer than all its folds
HIDDEN_SIZES = (2, 4, 8, 16, 32)
_ALWAYS_TRIED = 8  # units: a wider layer follows only the best so far
_LEAST_NETWORK_EPOCHS = 3
_KERNELS, _MOST_KERNEL_ROWS = 3, 25_000  # a kernel's time grows with the square of the rows
_LARGE = 200_000  # products in a line's epoch
_CALIBRATION_ROWS = 1000
_LEAST_PROOF_SECONDS, _MOST_PROOF_SECONDS = 0.2, 5
_PRODUCTS_A_SECOND = 2e9  # of an input and a weight, in training
_ROW_COST = 20  # what a row costs each unit beside its inputs, in such products


@dataclass(frozen=True)
class LabelledRows:
    """The labelled rows, parsed once. Each fold fits an encoder of its own to them."""

    inputs: Sequence[Input]
    chunk: Chunk
    codes: NDArray[np.int32]
    classes: list[str]
    columns: TrainingColumns | None
    as_given: bool = False  # for a sparse matrix, whose columns are the features

    def encoded(self, training: Mask, formulas: Sequence[Formula] = ()) -> tuple[Encoder, Features]:
        """The features of every row, with nothing learned from those outside `training`."""
        if self.as_given and (X := self.chunk.terms) is not None:
            return Encoder([Feature(SPARSE_INPUT, indices=range(X.shape[1]))]), X
        encoder, X = fit_transform(self.inputs, self.chunk, training, formulas)
        if not encoder.width:
            raise InputError("The rows to learn from have no features.")
        return encoder, X


class _SearchDeadline(Deadline):
    """It leaves out compiling, so that the first run tries the same models as the next."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__(seconds)
        self._compiling_before = seconds_compiling()

    @property
    def remaining(self) -> float:
        return super().remaining + (seconds_compiling() - self._compiling_before)


class ModelSearch:
    """Tries models until one cannot be beaten or time runs out."""

    def __init__(
        self,
        data: LabelledRows,
        questions: Sequence[Question],
        seconds: float | None,
        seed: int,
        show: Callable[[str], None],
    ) -> None:
        """`questions` ask whether a line separates the exact values."""
        self._data, self._questions, self._seed, self._show = data, questions, seed, show
        self._seconds, self._deadline, self.out_of_time = seconds, _SearchDeadline(seconds), False
        self._training_sets = [np.ones(len(data.codes), bool)]  # all the rows, and then each fold's
        self._whole = data.encoded(self._training_sets[0])
        self._refits_encoder = data.chunk.terms is not None or np.isnan(data.chunk.numbers).any()
        self._table_rows = _as_truth_table(self._whole[1], data.codes)
        original = originals(data.chunk)
        self._n_records = len(np.unique(original))
        if self._table_rows is None:
            folds = _stratified_folds(data.codes, original, seed)
            used = np.unique(folds)[: ceil(FOLDS * _ENOUGH_TESTED / len(folds))]
            self._training_sets += [folds != fold for fold in used]
        self.tested = ~np.all(self._training_sets, axis=0)  # the rows of `Trial.right`

    def run(self) -> list[Trial]:
        """The trials that were finished, simplest first."""
        trials = [self._line()]
        if self._table_rows is not None:  # the time so far went on loading, which must not decide
            self._deadline = _SearchDeadline(self._seconds)
        rungs = [self._features(), self._small_networks(), self._default_network(), self._kernels()]
        order = list(enumerate(rungs))
        if self._whole[1].size + _ROW_COST * len(self._data.codes) > _LARGE:
            # Time may run out, so the likeliest to be accurate go first.
            order = [order[k] for k in (3, 2, 0, 1)]
        ceiling = 0 if trials[0].unbeatable else len(rungs)  # no richer model is worth trying
        try:
            for rank, rung in order:
                for trial in rung if rank < ceiling else ():
                    trials.append(trial)
                    if trial.unbeatable:
                        ceiling = rank
                        break
        except OutOfReach:
            self.out_of_time = True
        return sorted(trials, key=lambda trial: (KINDS.index(trial.kind), trial.hidden))

    def _line(self) -> Trial:
        self._show("a line")
        return self._trial("line", self._line_settings())

    def _features(self) -> Iterator[Trial]:
        if not self._whole[0].numeric:
            return
        # Each fold picks its own features, so that the choice is tested too.
        searches = [self._search(training) for training in self._training_sets]
        for formulas in zip(*searches, strict=False):
            self._show(", ".join(formula.name for formula in formulas[0]))
            yield (trial := self._trial("features", self._line_settings(), formulas))
            if trial.convincing:
                break

    def _small_networks(self) -> Iterator[Trial]:
        """With little penalty and many epochs, for shapes that must be followed closely."""
        if self._table_rows is not None and len(self._data.classes) == 2:
            yield self._synthesized(self._table_rows)
        epochs = min(max(300_000 // len(self._data.codes), 30), 1500)
        if self._table_rows is None and len(self._data.classes) == 2:
            # One tanh unit draws a line too, and a wrong label far from it pulls it less.
            yield from self._network(
                NetworkSettings((1,), max_iter=epochs, l2=1e-4, restarts=0), "line"
            )
        trials: list[Trial] = []
        for size in HIDDEN_SIZES:
            if size > _ALWAYS_TRIED and trials and most_accurate(trials) is not trials[-1]:
                break
            for trial in self._network(NetworkSettings((size,), "tanh", max_iter=epochs, l2=1e-4)):
                trials.append(trial)
                yield trial

    def _default_network(self) -> Iterator[Trial]:
        return self._network(NetworkSettings())

    def _network(self, settings: NetworkSettings, kind: str = "hidden") -> Iterator[Trial]:
        """With the epochs that fit the time. Too few would show nothing."""
        (size,), (n, width) = settings.hidden, self._whole[1].shape
        steps = n / settings.batch_size
        products = size * (self._whole[1].size + n * len(self._data.classes) + 4 * steps * width)
        epochs = min(self._affordable_epochs(products), settings.max_iter)
        if epochs < _LEAST_NETWORK_EPOCHS:
            self.out_of_time = True
            return
        self._show(f"{size} hidden units" if kind == "hidden" else "a robust line")
        yield self._trial(kind, settings._replace(max_iter=epochs, random_state=self._seed))

    def _kernels(self) -> Iterator[Trial]:
        """The default, and then narrower ones while they gain."""
        if len(self._data.codes) > _MOST_KERNEL_ROWS:
            return
        settings, accuracy = KernelSettings(random_state=self._seed), -1.0
        for _ in range(_KERNELS):
            self._show("a kernel")
            yield (trial := self._trial("kernel", settings))
            if (trial.accuracy or 0) <= accuracy or not trial.gamma:
                break
            settings, accuracy = settings._replace(gamma=3 * trial.gamma), trial.accuracy or 0

    def _line_settings(self) -> Settings:
        """The line is always finished, so that there is an answer; its epochs must fit the time."""
        settings, classes = Settings(random_state=self._seed), len(self._data.classes)
        products = (self._whole[1].size + _ROW_COST * len(self._data.codes)) * unit_count(classes)
        epochs = self._affordable_epochs(products)
        return settings if epochs >= 1000 else settings._replace(max_iter=epochs)

    def _affordable_epochs(self, products: float) -> int:
        """For one trial, in half the time. The clock has no say, so a seed gives one model."""
        seconds = inf if self._seconds is None else max(self._seconds / 2, 1)
        epochs = seconds * _PRODUCTS_A_SECOND / len(self._training_sets) / products
        return int(min(max(epochs, 1), 1e9))

    def _prove(self, questions: Sequence[Question]) -> Proof | JointProof:
        """In a quarter of the time left."""
        seconds = min(self._deadline.remaining / 4, _MOST_PROOF_SECONDS)
        return answer_for_argmax(questions, max(seconds, _LEAST_PROOF_SECONDS))

    def _encoded(
        self, training: Mask, formulas: Sequence[Formula] = ()
    ) -> tuple[Encoder, Features]:
        if formulas or (self._refits_encoder and training is not self._training_sets[0]):
            return self._data.encoded(training, formulas)
        return self._whole

    def _search(self, training: Mask) -> Iterator[tuple[Formula, ...]]:
        self._deadline.check()
        codes, rows = self._data.codes, np.flatnonzero(training)
        for formulas in forward_selection(self._numbers(training), codes, rows):
            yield formulas
            self._deadline.check()

    def _numbers(self, training: Mask) -> dict[str, Floats]:
        encoder, X = self._encoded(training)
        places = encoder.numeric
        X = X[:, list(places.values())]
        return dict(zip(places, (X if isinstance(X, np.ndarray) else X.toarray()).T, strict=True))

    def _trial(
        self, kind: str, settings: AnySettings, formulas: Sequence[Sequence[Formula]] = ()
    ) -> Trial:
        formulas = formulas or [()] * len(self._training_sets)
        codes, classes = self._data.codes, self._data.classes
        first = kind == "line" and isinstance(settings, Settings)
        watch = None if first else lambda *_: self._deadline.check()

        def fitted(k: int) -> tuple[Predictor, Encoder, Features]:
            encoder, X = self._encoded(self._training_sets[k], formulas[k])
            used = np.flatnonzero(self._training_sets[k])
            dataset = MemoryDataset(X, codes, len(classes), used, prescaled=encoder.tfidf_blocks)
            predictor = fit(dataset, settings, progress=watch).predictor
            if kind == "line" and isinstance(predictor, Network):
                predictor = _as_line(predictor)
            return predictor, encoder, X

        right, folds = np.zeros(len(codes), bool), []
        for k in range(1, len(self._training_sets)):
            model, _, X = fitted(k)
            held_out = np.flatnonzero(~self._training_sets[k])
            scores = model.scores(X[held_out])
            right[held_out] = model.choose(scores) == codes[held_out]
            folds.append(Fold(model.scores(X[self._sample(k)]), scores, codes[held_out]))
        model, encoder, X = fitted(0)
        errors, proof = self._errors(model, X), None
        if first and self._questions:
            proof = self._prove(self._questions)
        elif kind == "features" and (errors <= len(codes) / 10 or len(codes) <= TINY_ROWS):
            labels = np.array(classes, object)[codes].tolist()
            positive = classes[1] if len(classes) == 2 else None
            names = encoder.names(range(X.shape[1]))
            questions = pose(as_points(X), labels, names, pairs=False, positive=positive)
            scope = (
                f"in the model's float64 features, with {', '.join(f.name for f in formulas[0])}"
            )
            proof = self._prove([question._replace(scope=scope) for question in questions])
        convincing = False
        if proof is not None and proof.separable:
            points = proof.question.points
            # Argmax has weights for each class but one to fit random labels with.
            width = points.width * (len(classes) - 1)
            convincing = chance_separable(min(len(points), self._n_records), width) < 1e-4
            if self._table_rows is not None and isinstance(proof, Proof):
                model = self._better_line(model, proof, X)
                errors = self._errors(model, X)
        return Trial(
            kind=kind,
            model=self._calibrated(model, encoder, X, folds),
            errors=errors,
            right=None if self._table_rows is not None else right[self.tested],
            features=tuple(formula.name for formula in formulas[0]),
            hidden=model.sizes[1] if isinstance(model, Network) else 0,
            robust=kind == "line" and not first,
            proof=proof,
            convincing=convincing,
        )

    def _sample(self, k: int) -> NDArray[np.intp]:
        """Some rows of a training set."""
        rows = np.flatnonzero(self._training_sets[k])
        return np.random.default_rng(self._seed).permutation(rows)[:_CALIBRATION_ROWS]

    def _calibrated(
        self, predictor: Predictor, encoder: Encoder, X: Features, folds: list[Fold]
    ) -> Model:
        """A truth table has no folds, nor any row that the model has not seen."""
        data, rows = self._data, self._sample(0)
        scores = predictor.scores(X[rows])
        calibration = calibrate(
            predictor, scores, folds or [Fold(scores, scores, data.codes[rows])]
        )
        return Model(predictor, data.classes, encoder, data.columns, calibration=calibration)

    def _better_line(self, trained: Predictor, proof: Proof, X: Features) -> Predictor:
        """The proof's whole weights read better, if they hold for the model's features too."""
        weights = np.array([nearest_float(value) for value in (*(proof.w or ()), proof.b or 0)])
        if len(weights) != X.shape[1] + 1 or not np.abs(weights).max() < 2**53:
            return trained
        proved = LinearModel(weights[None, :-1], weights[-1:])
        return trained if self._errors(proved, X) else proved

    def _errors(self, model: Predictor, X: Features) -> int:
        return int(np.count_nonzero(model.predict(X) != self._data.codes))

    def _synthesized(self, places: NDArray[Any]) -> Trial:
        encoder, X = self._whole
        X = X if isinstance(X, np.ndarray) else X.toarray()
        outputs = self._data.codes[np.unique(places, return_index=True)[1]]
        seconds = min(max(self._deadline.remaining, 0), 5)
        (W, b), *rest = synthesize(outputs, time_limit=seconds).layers
        # Inputs may be written as -1 and 1, or the like. Half a step of slack absorbs rounding.
        low, span = X.min(axis=0), np.ptp(X, axis=0)
        network = Network([(W / span, b + 0.5 - W @ (low / span)), *rest])
        return Trial(
            kind="hidden",
            model=self._calibrated(network, encoder, X, []),
            errors=self._errors(network, X),
            right=None,
            hidden=len(b),
        )


def _as_line(network: Network) -> LinearModel:
    """v·tanh(w·x + b) + c changes sign where w·x + b = artanh(-c / v)."""
    (w, b), (v, c) = network.layers
    level = np.arctanh(np.clip(-c / v[0], -1 + 1e-15, 1 - 1e-15))
    return LinearModel(np.sign(v) * w, np.sign(v[0]) * (b - level))


def _stratified_folds(
    codes: NDArray[np.int32], original: NDArray[np.intp], seed: int
) -> NDArray[np.intp]:
    """Each row's fold. Copies of a record share one, or a model would score by memory."""
    order = np.random.default_rng(seed).permutation(np.unique(original))
    order = order[np.argsort(codes[order], kind="stable")]
    folds = np.zeros(len(original), np.intp)
    folds[order] = np.arange(len(order)) % FOLDS
    return folds[original]


def _as_truth_table(X: Features, codes: NDArray[Any]) -> NDArray[Any] | None:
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
