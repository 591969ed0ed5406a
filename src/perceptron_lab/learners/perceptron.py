"""The perceptron as a learner. Its kinds differ only in how an epoch reaches the rows."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

import numpy as np

from perceptron_lab.compiled.perceptron import ONE_PASS, RUNNING, PerceptronParams, close_epoch
from perceptron_lab.learners.dataset import Dataset, MemoryDataset
from perceptron_lab.learners.examples import Examples, examples_in
from perceptron_lab.learners.learner import (
    Arrays,
    FitResult,
    Learner,
    Progress,
    Status,
    status_from_mistakes,
)
from perceptron_lab.learners.run import Run, parallel_runs
from perceptron_lab.learners.scaler import Scaler, scan
from perceptron_lab.learners.settings import Settings
from perceptron_lab.learners.weights import PerceptronWeights
from perceptron_lab.machine import finish
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.stopping import Stop, is_noisy, margin_epochs
from perceptron_lab.rules.update import TIES

# Testing weights takes a pass over the data. Up to this many rows a pocket tests every update, as
# in the textbook. Beyond it the passes thin out, so that an epoch's cost stays linear in the rows.
TEST_EVERY_UPDATE_ROWS = 1000
# Wide data is separated soon or, where equal rows disagree, never. Finishing it may take this many
# epochs, or more while they show no more than this many rows to a unit.
_WIDE_EPOCHS, _WIDE_ROWS = 20, 2_000_000
_HELD_BIAS_EPOCHS = 15


class PerceptronLearner(Learner):
    """All but `advance`: the settings, the phases, and which weights are kept.

    With the automatic margin there are two phases. The first averages, for a set number of epochs.
    If that leaves errors, the second finishes from the average with no margin, and is kept only
    if it converges.
    """

    def __init__(
        self,
        data: Dataset,
        settings: Settings,
        start: LinearModel | None,
        scaler: Scaler,
        mean_weight: float,
        n_partitions: int = 1,
    ) -> None:
        self.data, self.max_epochs, self.mistakes = data, int(settings.max_iter), []
        self.weights = PerceptronWeights(scaler, data.n_classes, settings, start)
        self.params = self.weights.params(mean_weight, settings.stop, data.n_rows // n_partitions)
        self._mean_weight, self._finishing = mean_weight, False
        self._at_limit = Stop.LIMIT  # the reason to give when `max_epochs` have run
        if settings.auto_margin and settings.stop != "never":
            wanted = margin_epochs(max(data.n_rows // n_partitions, 1), scaler.has_rare_features)
            self.max_epochs = min(wanted, (self.max_epochs + 1) // 2)
            if settings.stop == "auto" and self.max_epochs == wanted:
                self._at_limit = Stop.PLATEAU

    def status(self) -> Status:
        counters, at_limit = self.weights.state.counters, len(self.mistakes) >= self.max_epochs
        stop, clean = status_from_mistakes(
            counters["status"].tolist(), counters["latest"].tolist(), at_limit
        )
        if stop is Stop.LIMIT:  # with a margin, updates need not be errors
            return Status(self._at_limit, self._averaging() and not self._noisy())
        return Status(stop, clean)

    def result(self, reason: Stop) -> FitResult:
        advice = "Either no line separates the classes, or finding it takes more epochs."
        if reason is Stop.PLATEAU:
            advice = "As with most real data, no line separates the classes, or only barely."
        return FitResult(
            predictor=self._model(),
            reason=reason,
            mistakes=self.mistakes.copy(),
            last_mistakes=sum(self.weights.state.counters["latest"].tolist()),
            factors=self.weights.scaler.scaling.factor,
            advice=advice,
            keep=self.weights.settings.keep,
            weights=self.weights,
        )

    def next_phase(self, reason: Stop) -> bool:
        if self._averaging() and reason is not Stop.CLEAN_EPOCH:
            return self._start_finishing()
        if self.weights.settings.fit_intercept and not self.params.bias_rate:
            self.max_epochs = self._last_epoch
            self._resume(self.params._replace(bias_rate=1.0))
            return len(self.mistakes) < self.max_epochs
        # If rounding flips a row after a clean epoch, go on until all are a step clear.
        params, averaged = self.params, self.weights.settings.keep == "average"
        if reason is not Stop.CLEAN_EPOCH or averaged or not params.stop_when_clean:
            return False
        step = params.rate * self._mean_weight
        if params.margin >= step:
            return False
        self._resume(params._replace(margin=step, tie=TIES["mistake"]))
        return True

    def _resume(self, params: PerceptronParams) -> None:
        self.params = params
        self.weights.state.counters["status"] = RUNNING
        self.weights.state.counters["fewest"] = 0

    def better(self, earlier: FitResult, later: FitResult) -> FitResult:
        if later.converged or not self._finishing:
            return later
        reason = self._at_limit if later.reason is Stop.CLEAN_EPOCH else later.reason
        return later._replace(predictor=earlier.predictor, weights=earlier.weights, reason=reason)

    def _averaging(self) -> bool:
        return self.weights.settings.auto_margin and not self._finishing

    def _noisy(self) -> bool:
        counters = self.weights.state.counters
        errors, before = counters["latest_errors"].tolist(), counters["earlier_errors"].tolist()
        return is_noisy(sum(errors), sum(before), self.data.n_rows)

    def _start_finishing(self) -> bool:
        settings, data, done = self.weights.settings, self.data, len(self.mistakes)
        if done >= settings.max_iter or (settings.stop == "auto" and self._noisy()):
            return False
        self._finishing, self.max_epochs = True, int(settings.max_iter)
        self.weights = self.weights.from_average()
        self.params = self.weights.params(self._mean_weight, settings.stop, finishing=True)
        if settings.stop == "auto" and data.n_features > data.n_rows:
            affordable = _WIDE_ROWS // (data.n_rows * len(self.weights.state.b))
            self.max_epochs = min(self.max_epochs, done + max(_WIDE_EPOCHS, affordable))
            if settings.fit_intercept:
                # A wide row can be mended by its own columns, and the bias would move all others.
                self._last_epoch = self.max_epochs
                self.max_epochs = min(self.max_epochs, done + _HELD_BIAS_EPOCHS)
                self.params = self.params._replace(bias_rate=0.0)
        return True

    def to_arrays(self) -> Arrays:
        return self.weights.state._asdict() | {"mistakes": np.array(self.mistakes, np.int64)}

    def restore(self, arrays: Arrays) -> None:
        self.mistakes = arrays["mistakes"].tolist()
        for name, array in self.weights.state._asdict().items():
            array[:] = arrays[name]

    def _model(self) -> LinearModel:
        keep = self.weights.settings.keep
        return self.weights.model(averaged=keep != "last", clean_keeps_last=keep == "auto")

    def _close_epoch(self) -> int:
        params, counters = self.params, self.weights.state.counters
        return int(close_epoch(counters, params.stop_when_clean, params.stop_when_stalled)[0])


class MemoryLearner(PerceptronLearner):
    """On one batch, where a compiled call can run many epochs and close each itself."""

    def __init__(self, data: MemoryDataset, settings: Settings, start: LinearModel | None) -> None:
        self._examples = examples = Examples(data.batch)
        self._order = examples.rows
        scaler = Scaler(examples, settings.scale, may_centre=settings.fit_intercept)
        super().__init__(data, settings, start, scaler, examples.mean_weight)

    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        epoch = len(self.mistakes)
        runs = parallel_runs(self.weights, self._examples, self.params, epoch, self._order)
        finish([run.steps(last_epoch) for run in runs], self._reporter(runs, progress))
        self._record(runs)

    def to_arrays(self) -> Arrays:
        return super().to_arrays() | {"order": self._order}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self._order = arrays["order"].copy()

    def _record(self, runs: list[Run]) -> None:
        self._order, mistakes = runs[0].order, runs[0].mistakes
        for run in runs[1:]:
            if len(run.mistakes) > len(mistakes):
                self._order = run.order
            mistakes = [a + b for a, b in zip_longest(mistakes, run.mistakes, fillvalue=0)]
        self.mistakes += mistakes

    def _reporter(self, runs: list[Run], progress: Progress | None) -> Callable[[], None] | None:
        if progress is None:
            return None

        def report() -> None:
            latest = [run.mistakes[-1] for run in runs if run.mistakes] or self.mistakes[-1:]
            epochs = len(self.mistakes) + max(run.rows_shown for run in runs) / len(self._order)
            progress(epochs, sum(latest) if latest else None)

        return report


class StreamLearner(PerceptronLearner):
    """On any number of batches. An epoch is a pass over each, and is closed after the last."""

    def __init__(self, data: Dataset, settings: Settings, start: LinearModel | None) -> None:
        scaler, batch_rows, mean_weight = scan(data, settings.scale, settings.fit_intercept)
        self._n_batches = len(batch_rows)
        super().__init__(data, settings, start, scaler, mean_weight)

    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        epoch = len(self.mistakes)
        for k, examples in enumerate(examples_in(self.data, epoch)):
            number = epoch * self._n_batches + k  # gives each pass a shuffle of its own
            if progress:
                progress(number / self._n_batches, self.mistakes[-1] if epoch else None)
            if examples is None:
                continue
            task = self.weights, examples, self.params, number, examples.rows
            # One unit gains nothing from a second core, which is busy fetching the next batch.
            runs = [Run(*task)] if len(self.weights.state.b) == 1 else parallel_runs(*task)
            finish([run.steps(ONE_PASS) for run in runs])
        self.mistakes.append(self._close_epoch())


class PocketLearner(MemoryLearner):
    """The pocket algorithm (Gallant, 1990): keep the best weights that the rule passes through."""

    def advance(self, last_epoch: int, progress: Progress | None) -> None:
        self._pocket = Pocket(self.weights, self._examples, None)
        run = Run(self.weights, self._examples, self.params, len(self.mistakes), self._order)
        finish([self._pocket.watch(run, last_epoch)], self._reporter([run], progress))
        self._record([run])

    def _model(self) -> LinearModel:
        return self._pocket.model


class Pocket:
    """Holds the model with the fewest training errors so far; the earliest, among equals."""

    def __init__(
        self, weights: PerceptronWeights, examples: Examples, model: LinearModel | None
    ) -> None:
        self._weights, self._examples = weights, examples
        self.model = model or weights.model(averaged=False)
        self._errors = examples.errors(self.model.predict(examples.X))

    def watch(self, run: Run, last_epoch: int) -> Iterator[None]:
        """The run's steps, with the weights tested along the way."""
        n = len(self._examples.rows)
        gap = 1 if n <= TEST_EVERY_UPDATE_ROWS else min(n**2 // TEST_EVERY_UPDATE_ROWS**2, n // 2)
        due = run.rows_shown + gap
        for _ in run.steps(last_epoch, pause_after=gap):
            if run.rows_shown >= due:
                self._test()
                due = run.rows_shown + gap
            yield
        self._test()

    def _test(self) -> None:
        if self._errors:
            model = self._weights.model(averaged=False)
            errors = self._examples.errors(model.predict(self._examples.X))
            if errors < self._errors:
                self.model, self._errors = model, errors
