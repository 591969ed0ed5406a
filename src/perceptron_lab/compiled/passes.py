"""Show rows to the units, one after another: the loop that every way of training goes through."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from numba import uint64

from perceptron_lab.compiled.jit import inlined
from perceptron_lab.compiled.processor import prefetch
from perceptron_lab.compiled.rows import Array, Matrix, prefetch_row, row
from perceptron_lab.compiled.scaling import Scaling, scaled
from perceptron_lab.compiled.state import RUNNING, Plan, Units
from perceptron_lab.rules.vectors import Row

Show = Callable[..., tuple[bool, bool]]


class Source(NamedTuple):
    """Examples, and how to read them."""

    X: Matrix
    labels: Array
    weights: Array  # empty if every row weighs 1
    scale: bool
    scaling: Scaling
    scratch: Row
    lookahead: int  # how many rows ahead to prefetch; 0 leaves it to the processor


@cache
def row_loop(show: Show) -> Callable[..., tuple[int, bool, bool]]:
    """The loop, compiled around one of the functions in `showing`."""

    def show_rows(
        source: Source, rows: Array, units: Units, first_class: int, plan: Plan, least: int
    ) -> tuple[int, bool, bool]:
        """Show `rows`, pausing at the first update after `least` of them.

        Unit k learns class `first_class + k`. Returns how many rows were shown, whether the
        scores were finite (if not, the next row's was the first), and whether it paused.
        """
        done, paused = 0, False
        for i in rows:
            look_ahead(source, rows, done)
            x = scaled(row(source.X, i), source.scale, source.scaling, source.scratch)
            rate = plan.rate * source.weights[i] if len(source.weights) else plan.rate
            label, soon = source.labels[i] - first_class, rows[min(done + 1, len(rows) - 1)]
            finite, updated = show(units, x, label, rate, plan, done, row(source.X, soon))
            if not finite:
                return done, False, False
            done += 1
            if updated and done >= least:
                paused = True
                break
        for learner in units.progress:
            if learner.status == RUNNING:
                learner.shown += done
        return done, True, paused

    return inlined(show_rows)


@inlined
def look_ahead(source: Source, rows: Array, done: int) -> None:
    """Tell the processor which rows come next."""
    distance = source.lookahead
    if distance and done + 2 * distance < len(rows):
        soon, later = rows[uint64(done + distance)], rows[uint64(done + 2 * distance)]
        prefetch_row(source.X, soon, later)
        prefetch(source.labels, soon)
