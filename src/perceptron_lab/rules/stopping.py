"""Why a run ends, and when waiting longer has stopped paying."""

from enum import StrEnum


class Stop(StrEnum):
    """The reason a run ended."""

    CONVERGED = "converged"
    # More epochs had stopped helping: the normal end on noisy data.
    PLATEAU = "plateau"
    LIMIT = "limit"
    # The same weights came back at the same point of a fixed order.
    CYCLE = "cycle"
    # An epoch was clean, but the weights asked for, such as the average, still get a row wrong.
    CLEAN_EPOCH = "clean epoch"
    # One batch of a stream was learned; more may follow.
    BATCH = "batch"


def is_improvement(mistakes: int, fewest: int) -> bool:
    """Whether an epoch beat the best one so far by 2%."""
    return 50 * mistakes < 49 * fewest


def patience(fewest: int) -> int:
    """How many epochs to wait for an improvement.

    Thousands of mistakes that will not fall mean noise. A handful is weak evidence,
    and is how separable data with a thin margin looks, so it earns a long wait.
    """
    return max(3, 2000 // fewest)


def margin_epochs(n_rows: int, rare_features: bool) -> int:
    """How many epochs to run with a margin. They limit the weights' size, as a penalty would.

    However many rows there are, a rare feature such as a word gets only a few updates an epoch.
    """
    return min(max(200_000 // n_rows + 1, 5 if rare_features else 2), 100)


def is_noisy(errors: int, errors_before: int, n_rows: int) -> bool:
    """Whether an epoch's errors are too many, and fall too slowly, to hope for a clean one."""
    return errors > max(1000, n_rows // 100) and 3 * errors > 2 * errors_before


def loss_has_stalled(losses: list[float], steps_per_epoch: int) -> bool:
    """Whether ten epochs, and at least 200 steps, have not lowered a loss by 1%."""
    wait = max(10, 200 // steps_per_epoch)
    return len(losses) > wait and min(losses[-wait:]) > 0.99 * min(losses[:-wait])
