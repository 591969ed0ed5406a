"""One thread's share of a run: its units, its place in the epoch, and its record."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from perceptron_lab.kernels.epochs import CURSOR, Plan, Units, run_epochs
from perceptron_lab.rules.update import TIES
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.learner import Learner
from perceptron_lab.training.matrices import overflow
from perceptron_lab.training.threads import thread_count

_EPOCHS_PER_CALL = 1024
_BYTES_AHEAD = 2048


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
        learner.argmax,
        settings.keep in ("auto", "average"),
        bool(settings.scale),
        bool(settings.shuffle),
        (learner.seed + learner.rows_seen) % 2**63,  # each batch of a stream gets its own order
        int(max_epochs),
        stop != "never",
        stop == "auto",
        _BYTES_AHEAD // (examples.row_size * examples.dtype.itemsize + 64) + 2,
    )


class Run:
    """Epochs for some of a learner's units.

    Every run of a fit shuffles alike, so the weights do not depend on the number of threads.
    """

    def __init__(self, learner: Learner, examples: Examples, units: Units, first: int) -> None:
        self.examples, self.units, self.scaling = examples, units, learner.scaling
        self.first_class = 1 if len(learner.units.b) == 1 else first
        self.order = examples.rows.copy()
        self.cursor = np.zeros(1, CURSOR)
        self.mistakes: list[int] = []

    @classmethod
    def split(cls, learner: Learner, examples: Examples) -> list["Run"]:
        """As many runs as there are threads worth using. Argmax and a pocket need all the units."""
        n_units = len(learner.units.b)
        if n_units == 1 or learner.argmax or learner.settings.keep == "pocket":
            return [cls(learner, examples, learner.units, 0)]
        work = len(examples.rows) * examples.work(n_units)
        n_runs = min(thread_count(learner.settings.n_jobs, work), n_units)
        edges = [n_units * part // n_runs for part in range(n_runs + 1)]
        return [
            cls(learner, examples, Units(*(array[first:end] for array in learner.units)), first)
            for first, end in pairwise(edges)
        ]

    @property
    def rows_shown(self) -> int:
        return len(self.mistakes) * len(self.order) + int(self.cursor["position"][0])

    def steps(self, plan: Plan, pause_after: int | None = None) -> Iterator[None]:
        """Train to the end, yielding often, and at the first update `pause_after` rows on."""
        examples = self.examples
        most = examples.slice_rows(len(self.units.b))
        least = most if pause_after is None else pause_after
        scratch = examples.scratch(len(self.scaling.centred))
        log = np.empty(min(plan.max_epochs, _EPOCHS_PER_CALL), np.int64)
        running = len(self.mistakes) < plan.max_epochs
        while running:
            running, logged, bad_row = run_epochs(
                examples.matrix,
                examples.labels,
                examples.weights,
                self.order,
                self.scaling,
                scratch,
                self.units,
                self.first_class,
                plan,
                self.cursor,
                log,
                least,
                most,
            )
            if bad_row >= 0:
                raise overflow(examples.X, f"The score of row {bad_row}")
            self.mistakes += log[:logged].tolist()
            yield
