"""Online learning, for `partial_fit`: one pass over each batch as it comes, with no last one."""

from operator import attrgetter
from typing import Any

import numpy as np

from perceptron_lab.compiled.perceptron import RUNNING
from perceptron_lab.learners.dataset import Batch
from perceptron_lab.learners.examples import Examples
from perceptron_lab.learners.perceptron import Pocket
from perceptron_lab.learners.run import Run, parallel_runs
from perceptron_lab.learners.scaler import Scaler
from perceptron_lab.learners.settings import Settings
from perceptron_lab.learners.weights import PerceptronWeights
from perceptron_lab.machine import finish
from perceptron_lab.models.linear import LinearModel

_SMALL_BATCH = 4096  # values: below this, setting a run up costs more than running it
_state_settings = attrgetter("scale", "fit_intercept", "multiclass", "keep")


class OnlinePerceptron:
    """The weights between batches, and the model that they last gave."""

    def __init__(
        self,
        n_classes: int,
        settings: Settings,
        model: LinearModel | None,
        weights: PerceptronWeights | None = None,
    ) -> None:
        self.n_classes, self.settings = n_classes, settings
        self.model, self.weights = model, weights
        self.intact = True  # False if a pass was cut short
        self._batches = self._clean_streak = 0
        self._reusable: Run | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_reusable": None}  # it holds the user's latest batch

    def adopt(self, settings: Settings) -> bool:
        """Carry on under new settings, such as a lower rate, if the state keeps its meaning."""
        if _state_settings(settings) != _state_settings(self.settings):
            return False
        self.settings, self._reusable = settings, None
        return True

    def learn(self, batch: Batch) -> tuple[LinearModel, int]:
        """Make one pass. Returns the model, and the mistakes made."""
        X, codes, row_weights = batch.X, batch.codes, batch.weights
        run, weights = self._reusable, self.weights
        if run and weights and row_weights is None and run.examples.refill(X, codes):
            self.intact, examples = False, run.examples
            weights.update_scaling(examples)
            if self.settings.auto_margin:
                run.params = weights.params(examples.mean_weight, stop="never")
            mistakes = run.repeat()
        else:
            small = isinstance(X, np.ndarray) and X.size <= _SMALL_BATCH and row_weights is None
            # Later batches are written over a small one, so it must be a copy.
            examples = Examples(Batch(X.copy(), codes.copy()) if small else batch)
            self.intact = False
            weights, mistakes = self._learn_afresh(examples, small)

        keep = self.settings.keep
        self._batches += 1
        self._clean_streak = 0 if mistakes else self._clean_streak + len(examples.rows)
        if keep != "pocket" or self.model is None:
            # A stream has no clean epoch. The nearest thing: no mistake in its latter half.
            clean = 2 * self._clean_streak >= weights.scaler.rows_seen
            self.model = weights.model(keep == "average" or (keep == "auto" and not clean))
        self.intact = True
        return self.model, mistakes

    def _learn_afresh(self, examples: Examples, reusable: bool) -> tuple[PerceptronWeights, int]:
        settings = self.settings
        if self.weights is None:
            scaler = Scaler(examples, settings.scale, may_centre=settings.fit_intercept)
            self.weights = PerceptronWeights(scaler, self.n_classes, settings, self.model)
        else:
            self.weights.update_scaling(examples)
        weights = self.weights
        weights.settings = settings
        weights.state.counters["status"] = RUNNING
        params = weights.params(examples.mean_weight, stop="never")
        # Each batch is an epoch, which gives it a shuffle of its own.
        task, last_epoch = (
            (weights, examples, params, self._batches, examples.rows),
            self._batches + 1,
        )
        self._reusable = None
        if settings.keep == "pocket":
            runs, pocket = [Run(*task)], Pocket(weights, examples, self.model)
            finish([pocket.watch(runs[0], last_epoch)])
            self.model = pocket.model
        else:
            runs = parallel_runs(*task)
            finish([run.steps(last_epoch) for run in runs])
            if reusable and len(runs) == 1:
                self._reusable = runs[0]
        return weights, sum(run.mistakes[0] for run in runs)
