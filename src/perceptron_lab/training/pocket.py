"""The pocket algorithm (Gallant, 1990): keep the best weights that the rule passes through."""

from collections.abc import Iterator

from perceptron_lab.models.linear import LinearModel
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.run import Run

# Judging takes a pass over the data. Up to this many rows every update is judged, as in the
# textbook. Beyond it the passes thin out, so that an epoch's cost stays linear in the rows.
JUDGE_EVERY_UPDATE_ROWS = 1000


class Pocket:
    """Holds the model with the fewest training errors so far; the earliest, among equals."""

    def __init__(self, learner: Learner, examples: Examples, held: LinearModel | None) -> None:
        self._learner, self._examples = learner, examples
        self.model = held or learner.model(averaged=False)
        self._errors = examples.errors(self.model.predict(examples.X))

    def watch(self, run: Run) -> Iterator[None]:
        """The run's steps, with the weights judged along the way."""
        n = len(self._examples.rows)
        gap = 1 if n <= JUDGE_EVERY_UPDATE_ROWS else min(n**2 // JUDGE_EVERY_UPDATE_ROWS**2, n // 2)
        due = run.rows_shown + gap
        for _ in run.steps(pause_after=gap):
            if run.rows_shown >= due:
                self._judge()
                due = run.rows_shown + gap
            yield
        self._judge()

    def _judge(self) -> None:
        if self._errors:
            model = self._learner.model(averaged=False)
            errors = self._examples.errors(model.predict(self._examples.X))
            if errors < self._errors:
                self.model, self._errors = model, errors
