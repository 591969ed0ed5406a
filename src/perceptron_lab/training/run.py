"""One thread's share of a run: its units, its place in the epoch, and its record."""

from collections.abc import Iterator

import numpy as np

from perceptron_lab.compiled.epochs import epochs_kernel
from perceptron_lab.compiled.passes import Source
from perceptron_lab.compiled.state import CURSOR, Plan, Units
from perceptron_lab.data.matrices import overflow
from perceptron_lab.errors import InputError
from perceptron_lab.rules.update import TIES
from perceptron_lab.training.examples import Examples, lookahead
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.scaler import Scaler
from perceptron_lab.training.settings import Settings

_EPOCHS_PER_CALL = 1024


def make_plan(learner: Learner, examples: Examples, max_epochs: int, stop: str) -> Plan:
    """The settings as the kernel takes them."""
    settings = learner.settings
    margin = float(settings.margin)
    if settings.scale and settings.tie == "mistake":
        # Scaling rounds, so a true tie can come out a hair to either side of zero.
        margin = max(margin, 1e-9 * settings.eta0 * examples.typical_weight)
    return Plan(
        float(settings.eta0),
        bool(settings.fit_intercept),
        TIES["mistake" if margin else settings.tie],
        margin,
        settings.keep in ("auto", "average"),
        bool(settings.shuffle),
        learner.seed,
        int(max_epochs),
        stop != "never",
        stop == "auto",
    )


class Run:
    """Epochs for some of a learner's units.

    Every run of a fit shuffles alike, so the weights do not depend on the number of threads.
    """

    def __init__(
        self, learner: Learner, examples: Examples, plan: Plan, units: Units, first: int
    ) -> None:
        self.examples, self.plan = examples, plan
        self.mistakes: list[int] = []
        self._kernel = epochs_kernel(learner.show)
        self._units, self._n_jobs = units, learner.settings.n_jobs
        self._first_class = 1 if len(learner.units.b) == 1 else first
        self._order = examples.rows.copy() if plan.shuffle else examples.rows
        self._source = _source(examples, learner.scaler, learner.settings)
        self._cursor = np.zeros(1, CURSOR)
        self._log = np.empty(_EPOCHS_PER_CALL, np.int64)

    @property
    def rows_shown(self) -> int:
        return len(self.mistakes) * len(self._order) + int(self._cursor["position"][0])

    def shuffle_as_epoch(self, epoch: int) -> None:
        """Number a one-epoch run, so that each batch of a stream gets an order of its own."""
        self._cursor["epoch"] = epoch

    def steps(self, pause_after: int | None = None) -> Iterator[None]:
        """Train to the end, yielding often, and at the first update `pause_after` rows on."""
        most = self.examples.slice_rows(len(self._units.b))
        running = len(self.mistakes) < self.plan.max_epochs
        while running:
            running, logged = self._advance(pause_after or most, most)
            self.mistakes += self._log[:logged].tolist()
            yield

    def repeat(self) -> int:
        """One more epoch, over refilled dense examples. Returns its mistakes."""
        self._order[:] = self.examples.rows
        self._advance(len(self._order), len(self._order))
        return self._log.item(0)

    def _advance(self, least: int, most: int) -> tuple[bool, int]:
        running, logged, bad_row = self._kernel(
            self._source,
            self._order,
            self._units,
            self._first_class,
            self.plan,
            self._cursor,
            self._log,
            least,
            most,
        )
        if bad_row >= 0:
            raise self._overflow(bad_row)
        return running, logged

    def _overflow(self, row: int) -> InputError:
        return overflow(self.examples.X, f"The score of row {row}")


def _source(examples: Examples, scaler: Scaler, settings: Settings) -> Source:
    return Source(
        examples.matrix,
        examples.labels,
        examples.weights,
        bool(settings.scale),
        scaler.scaling,
        examples.scratch(len(scaler.scaling.centred)),
        0 if examples.dense and not settings.shuffle else lookahead(examples.row_bytes),
    )
