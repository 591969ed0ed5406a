"""One door to every learner. Each loads when it is first used."""

from typing import Any

from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.rules.units import unit_count
from perceptron_lab.training.outcome import Fit, Progress
from perceptron_lab.training.settings import AnySettings, KernelSettings, NetworkSettings

MAX_WEIGHTS = 200_000_000


def check_weight_count(n_classes: int, width: int) -> None:
    if width * unit_count(n_classes) > MAX_WEIGHTS:
        raise InputError(
            f"{n_classes:,} classes of {width:,} features need more than the limit of "
            f"{MAX_WEIGHTS:,} weights."
        )


def fit_any(
    X: Any,
    codes: NDArray[Any],
    n_classes: int,
    settings: AnySettings,
    rows: NDArray[Any],
    progress: Progress | None = None,
) -> Fit:
    check_weight_count(n_classes, X.shape[1])
    codes = codes.clip(0)  # a row without a label is never among `rows`
    if isinstance(settings, NetworkSettings):
        from perceptron_lab.training.network_fitting import fit_network

        return fit_network(X, codes, n_classes, settings, rows=rows, progress=progress)
    if isinstance(settings, KernelSettings):
        from perceptron_lab.training.kernel_fitting import fit_kernel

        return fit_kernel(X, codes, n_classes, settings, rows=rows, progress=progress)
    from perceptron_lab.training.fitting import fit

    return fit(X, codes, n_classes, settings, rows=rows, progress=progress)
