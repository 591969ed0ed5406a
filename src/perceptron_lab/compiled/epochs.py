"""Whole epochs in one call, so that small data pays for no Python between them."""

from collections.abc import Callable
from functools import cache

from numba import int64

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.passes import Show, Source, row_loop
from perceptron_lab.compiled.rows import Array
from perceptron_lab.compiled.shuffle import shuffle
from perceptron_lab.compiled.state import CLEAN, RUNNING, STALLED, Plan, Units
from perceptron_lab.rules.stopping import is_improvement, patience

inlined(is_improvement)
inlined(patience)


@cache
def epochs_kernel(show: Show) -> Callable[..., tuple[bool, int, int]]:
    """The training loop, compiled around one of the functions in `showing`."""
    show_rows = row_loop(show)

    def run_epochs(
        source: Source,
        order: Array,
        units: Units,
        first_class: int,
        plan: Plan,
        cursor: Array,
        log: Array,
        least: int,
        most: int,
    ) -> tuple[bool, int, int]:
        """Carry a run on for `most` rows, or until the first update after `least`, or to its end.

        Each finished epoch's mistakes go into `log`. Returns whether the run goes on, how many
        epochs were logged, and -1 or else a row whose score was not finite.
        """
        here, logged, running = cursor[0], 0, True
        while running and most > 0 and logged < len(log):
            if here.position == 0 and plan.shuffle:
                shuffle(order, plan.seed, here.epoch)
            rows = order[here.position : here.position + most]
            done, finite, paused = show_rows(source, rows, units, first_class, plan, least)
            if not finite:
                return False, logged, int64(rows[done])
            here.position, least = here.position + done, least - done
            most = 0 if paused else most - done
            if here.position == len(order):
                log[logged], running = close_epoch(units.progress, plan)
                here.epoch, here.position, logged = here.epoch + 1, 0, logged + 1
                running &= here.epoch < plan.max_epochs
        return running, logged, -1

    run_epochs.__qualname__ = f"run_epochs_{show.__name__}"  # names its cache file
    return kernel(run_epochs)


@inlined
def close_epoch(learners: Array, plan: Plan) -> tuple[int, bool]:
    """Stop the learners that are done. Returns the epoch's mistakes, and whether any goes on."""
    total, running = 0, False
    for learner in learners:
        if learner.status != RUNNING:
            continue
        if learner.mistakes == 0:
            learner.status = CLEAN if plan.stop_when_clean else RUNNING
        elif learner.fewest == 0 or is_improvement(learner.mistakes, learner.fewest):
            learner.fewest, learner.waited = learner.mistakes, 0
        else:
            learner.waited += 1
            if plan.stop_when_stalled and learner.waited >= patience(learner.fewest):
                learner.status = STALLED
        total += learner.mistakes
        learner.latest, learner.mistakes = learner.mistakes, 0
        running |= learner.status == RUNNING
    return total, running
