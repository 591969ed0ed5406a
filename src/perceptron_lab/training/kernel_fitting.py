"""Train a kernel perceptron: scale the rows, run the epochs, and say how it ended."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, check_finite, overflow
from perceptron_lab.errors import InputError
from perceptron_lab.models.kernel import Kernel, Prepared
from perceptron_lab.rules.stopping import Stop, is_improvement, patience
from perceptron_lab.rules.units import unit_count
from perceptron_lab.training.examples import Examples
from perceptron_lab.training.kernel_run import KernelRun
from perceptron_lab.training.outcome import Fit, Progress, describe
from perceptron_lab.training.scaler import Scaler
from perceptron_lab.training.settings import KernelSettings, check, seed_of

MAX_ROWS = 1_000_000  # time grows with rows × mistakes
MAX_SCORES = 100_000_000  # rows × classes
# Scaled data past either size is held in float32, at twice the speed.
_MANY_VALUES, _MANY_ROWS = 1_000_000, 5000


def fit_kernel(
    X: Features,
    codes: NDArray[Any],
    n_classes: int,
    settings: KernelSettings,
    *,
    rows: NDArray[Any] | None = None,
    progress: Progress | None = None,
) -> Fit:
    check(settings)
    examples = Examples(X, codes, rows=rows)
    if (n := len(examples.rows)) > MAX_ROWS:
        raise InputError(f"A kernel perceptron takes {MAX_ROWS:,} rows, not {n:,}. Try an MLP.")
    if n * n_classes > MAX_SCORES:
        raise InputError(
            f"{n:,} rows of {n_classes:,} classes are past a kernel perceptron's limit of "
            f"{MAX_SCORES:,} scores. Try an MLP."
        )
    check_finite(X)
    order = examples.rows
    if settings.shuffle:  # once only, so that each block knows which mistakes it has seen
        order = np.random.default_rng(seed_of(settings)).permutation(order)
    kernel, Z = _kernel_and_rows(examples, order, settings)
    units = np.arange(n_classes)[-unit_count(n_classes) :]
    signs = np.where(examples.labels[order, None] == units, np.int8(1), np.int8(-1))
    run = KernelRun(kernel, Z, signs)

    with np.errstate(all="ignore"):
        mistakes, reason = _epochs(run, settings, progress)
    if not run.finite:
        raise overflow(X, "The kernel")

    keep = settings.keep if settings.keep != "auto" else "average" if mistakes[-1] else "last"
    model = run.model(keep)
    if not mistakes[-1]:
        reason = Stop.CLEAN_EPOCH if examples.errors(model.predict(X)) else Stop.CONVERGED
    cause = " A higher degree or gamma fits more closely." * bool(mistakes[-1])
    return Fit(model, reason, describe(reason, mistakes, keep), mistakes, cause)


def _epochs(
    run: KernelRun, settings: KernelSettings, progress: Progress | None
) -> tuple[list[int], Stop]:
    mistakes: list[int] = []
    fewest = waited = 0
    for epoch in range(settings.max_iter):
        for share in run.epoch():
            if progress:
                progress(epoch + share, mistakes[-1] if epoch else None)
        mistakes.append(run.updates)
        improved = not fewest or is_improvement(mistakes[-1], fewest)
        fewest, waited = (mistakes[-1], 0) if improved else (fewest, waited + 1)
        if not mistakes[-1] and settings.stop != "never":
            break
        if settings.stop == "auto" and waited >= patience(fewest):
            return mistakes, Stop.PLATEAU
    return mistakes, Stop.LIMIT


def _kernel_and_rows(
    examples: Examples, order: NDArray[Any], settings: KernelSettings
) -> tuple[Kernel, Prepared]:
    centre, factor, _ = Scaler(examples, settings.scale).scaling
    if settings.kernel == "rbf" and not settings.scale:  # it keeps distances, and their digits
        centre = Scaler(examples, True).scaling.centre
    large = examples.X.size > _MANY_VALUES or len(order) > _MANY_ROWS
    if settings.scale and large and 1e-30 < factor.min() <= factor.max() < 1e30:
        factor = factor.astype(np.float32)
    kernel = Kernel(
        settings.kernel, int(settings.degree), 1.0, float(settings.coef0), centre, factor
    )
    if examples.dense:
        Z = Prepared(
            np.empty((len(order), len(factor)), factor.dtype), np.empty(len(order), factor.dtype)
        )
        step = (1 << 17) // len(factor) + 1
        for part in (slice(start, start + step) for start in range(0, len(order), step)):
            Z.rows[part], Z.squares[part] = kernel.prepared(examples.X[order[part]])
    else:
        Z = kernel.prepared(examples.X[order])
    gamma = settings.gamma
    if isinstance(gamma, str):  # a typical row is then 1 long
        gamma = 1 / (Z.squares.mean(dtype=np.float64) or 1)
    return kernel._replace(gamma=float(gamma)), Z
