"""One model's training, with each epoch spread over many shards."""

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.compiled.epochs import close_epoch
from perceptron_lab.compiled.state import RUNNING
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.training.examples import Examples, row_weights
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.outcome import Fit, describe, likely_cause
from perceptron_lab.training.run import Run, make_plan
from perceptron_lab.training.settings import Settings
from perceptron_lab.training.sharing import share_out
from perceptron_lab.training.streaming.settled import Rows
from perceptron_lab.training.threads import finish


class Trainee:
    """`counts` has the rows of each class. A `blind` one never sees a held-out row."""

    learner: Learner

    def __init__(self, settings: Settings, counts: NDArray[np.int64], blind: bool) -> None:
        self.mistakes: list[int] = []
        self._settings, self._blind, self._n_classes = settings, blind, len(counts)
        classes = np.arange(len(counts))
        totals = row_weights(classes, len(counts), counts, settings.class_weight)
        assert totals is not None
        self._class_weights = totals / np.maximum(counts, 1)
        # Refuses weights that leave nothing to learn.
        Examples(np.empty((len(counts), 1)), classes, self._class_weights)

    @property
    def running(self) -> bool:
        any_unit = (self.learner.units.progress["status"] == RUNNING).any()
        return bool(any_unit) and len(self.mistakes) < self._settings.max_iter

    def measure(self, shard: Rows) -> None:
        """Take a shard into the scaling, which is chosen once all of them are in."""
        if not (examples := self._examples(shard)):
            return
        if hasattr(self, "learner"):
            self.learner.scaler.tally(examples)
        else:
            self.learner = Learner(examples, self._n_classes, self._settings, None)
            self._plan = make_plan(self.learner, examples, 1, self._settings.stop)

    def learn(self, shard: Rows, turn: int) -> None:
        if not (examples := self._examples(shard)):
            return
        progress = self.learner.units.progress
        before = progress.copy()
        plan = self._plan._replace(stop_when_clean=False, stop_when_stalled=False)
        units = self.learner.units
        # One unit gains nothing from a second core, which is busy fetching the next shard.
        alone = len(units.b) == 1
        runs = (
            [Run(self.learner, examples, plan, units, 0)]
            if alone
            else share_out(self.learner, examples, plan)
        )
        for run in runs:
            run.shuffle_as_epoch(turn)
        finish([run.steps() for run in runs])
        # The kernel took the shard for a whole epoch, so that epoch is opened again.
        before["mistakes"] = np.where(before["status"] == RUNNING, progress["latest"], 0)
        before["shown"] = progress["shown"]
        progress[:] = before

    def end_epoch(self) -> None:
        mistakes, _ = close_epoch(self.learner.units.progress.view(np.recarray), self._plan)
        self.mistakes.append(int(mistakes))

    def outcome(self, model: LinearModel, confusion: NDArray[np.int64]) -> Fit:
        errors = (confusion.sum(axis=1) - confusion.diagonal()) @ self._class_weights
        reason = self.learner.why_erring() or (Stop.CLEAN_EPOCH if errors else Stop.CONVERGED)
        ending = describe(reason, self.mistakes, self._settings.keep)
        return Fit(model, reason, ending, self.mistakes, likely_cause(reason), self.learner)

    def _examples(self, shard: Rows) -> Examples | None:
        weights = self._class_weights[shard.codes]
        rows = np.flatnonzero((weights > 0) & ~(shard.held & self._blind))
        if not len(rows):
            return None
        X = shard.blind_X if self._blind else shard.X
        return Examples(X, shard.codes, weights if self._settings.class_weight else None, rows)
