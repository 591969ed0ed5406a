"""Train on a stream, one pass over one batch at a time."""

from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.state import RUNNING
from perceptron_lab.data.matrices import Features
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.pocket import Pocket
from perceptron_lab.training.run import Run, make_plan
from perceptron_lab.training.settings import Settings
from perceptron_lab.training.sharing import share_out
from perceptron_lab.training.threads import finish

_SMALL_BATCH = 4096  # values: below this, setting a run up costs more than running it
_state_settings = attrgetter("scale", "fit_intercept", "multiclass", "keep")


class Stream:
    """A learner between batches, and the model that it last gave out."""

    def __init__(
        self,
        n_classes: int,
        settings: Settings,
        model: LinearModel | None,
        learner: Learner | None = None,
    ) -> None:
        self.n_classes, self.settings, self.model = n_classes, settings, model
        self.intact = True  # False if a pass was cut short
        self._learner = learner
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

    def learn(
        self, X: Features, codes: NDArray[Any], weights: NDArray[np.float64] | None
    ) -> tuple[LinearModel, int]:
        """Make one pass. Returns the model, and the mistakes made."""
        run, learner = self._reusable, self._learner
        if run and learner and weights is None and run.examples.refill(X, codes):
            self.intact = False
            n_rows = len(codes)
            learner.measure(run.examples)
            mistakes = run.repeat()
        else:
            small = isinstance(X, np.ndarray) and X.size <= _SMALL_BATCH and weights is None
            # Later batches are written over a small one, so it must be a copy.
            examples = Examples(X.copy(), codes.copy()) if small else Examples(X, codes, weights)
            self.intact = False
            n_rows = len(examples.rows)
            learner, mistakes = self._learn_afresh(examples, small)

        keep = self.settings.keep
        self._batches += 1
        self._clean_streak = 0 if mistakes else self._clean_streak + n_rows
        if keep != "pocket" or self.model is None:
            # A stream has no clean epoch. The nearest thing: no mistake in its latter half.
            settled = 2 * self._clean_streak >= learner.scaler.rows_seen
            self.model = learner.model(keep == "average" or (keep == "auto" and not settled))
        self.intact = True
        return self.model, mistakes

    def _learn_afresh(self, examples: Examples, reusable: bool) -> tuple[Learner, int]:
        if self._learner is None:
            self._learner = Learner(examples, self.n_classes, self.settings, self.model)
        else:
            self._learner.measure(examples)
        learner = self._learner
        learner.settings = self.settings
        learner.units.progress["status"] = RUNNING
        runs = share_out(learner, examples, make_plan(learner, examples, 1, "never"))
        for run in runs:
            run.shuffle_as_epoch(self._batches)
        self._reusable = None
        if self.settings.keep == "pocket":
            pocket = Pocket(learner, examples, self.model)
            finish([pocket.watch(runs[0])])
            self.model = pocket.model
        else:
            finish([run.steps() for run in runs])
            if reusable and len(runs) == 1:
                self._reusable = runs[0]
        return learner, sum(run.mistakes[0] for run in runs)
