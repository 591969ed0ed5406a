"""What a user can choose about training, and the checks on those choices."""

import math
from collections.abc import Callable, Mapping
from itertools import compress
from numbers import Integral, Real
from operator import is_not
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.gradients.activations import NO_SLOPE
from perceptron_lab.gradients.backpropagation import LOSSES
from perceptron_lab.gradients.descent import SOLVERS
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.update import TIES

MAX_WEIGHTS = 200_000_000
TINY_ROWS = 64  # up to here, as for a truth table, a kernel or network aims to get every row right

# The built-in types come first because a check against an abstract class is slow.
_WHOLE: Any = (int, Integral)
_REAL: Any = (float, int, Real)
_FLAG = (bool, np.bool_)
_GENERATOR = (np.random.RandomState, np.random.Generator)

Seed = int | np.random.RandomState | np.random.Generator | None
ClassWeight = str | Mapping[Any, float] | None
Requirement = tuple[Callable[[Any], Any], str]


class Settings(NamedTuple):
    """The parameters of `lab.Perceptron`, which documents them."""

    max_iter: int = 1000
    eta0: float = 1.0
    shuffle: bool = True
    random_state: Seed = 0
    fit_intercept: bool = True
    scale: bool = True
    keep: str = "auto"
    stop: str = "auto"
    tie: str = "mistake"
    init: str = "zeros"
    margin: float | str = "auto"
    multiclass: str = "auto"
    class_weight: ClassWeight = None
    n_jobs: int | None = None

    # Any other `keep` names a textbook algorithm, which "auto" must leave as it is.
    @property
    def auto_margin(self) -> bool:
        return self.margin == "auto" and self.keep == "auto"

    @property
    def argmax(self) -> bool:
        return self.multiclass == "argmax" or (self.multiclass == "auto" and self.keep == "auto")


class NetworkSettings(NamedTuple):
    """The parameters of `lab.MLP`, which documents them."""

    hidden: Any = (64,)
    activation: str = "auto"
    solver: str = "adam"
    max_iter: int = 200
    batch_size: int = 200
    learning_rate: float | str = "auto"
    momentum: float = 0.9
    l1: float = 0.0
    l2: float | str = "auto"
    loss: str = "cross-entropy"
    scale: bool = True
    shuffle: bool = True
    stop: str = "auto"
    restarts: int | str = "auto"
    random_state: Seed = 0
    class_weight: ClassWeight = None


class KernelSettings(NamedTuple):
    """The parameters of `lab.KernelPerceptron`, which documents them."""

    kernel: str = "auto"
    degree: int | None = None
    gamma: float | str = "auto"
    coef0: float | None = None
    margin: float | str = "auto"
    multiclass: str = "auto"
    max_iter: int | str = "auto"
    keep: str = "auto"
    stop: str = "auto"
    scale: bool = True
    shuffle: bool = True
    random_state: Seed = 0
    class_weight: ClassWeight = None


AnySettings = Settings | NetworkSettings | KernelSettings


def _one_of(*choices: str) -> Requirement:
    return choices.__contains__, "one of " + ", ".join(map(repr, choices))


def _or_auto(requirement: Requirement) -> Requirement:
    return lambda v: v == "auto" or requirement[0](v), f"{requirement[1]}, or 'auto'"


_SWITCH: Requirement = lambda v: isinstance(v, _FLAG), "True or False"
_COUNT: Requirement = lambda v: isinstance(v, _WHOLE) and 1 <= v < 2**63, "a whole number from 1"
_POSITIVE: Requirement = lambda v: isinstance(v, _REAL) and 0 < v < math.inf, "a number above 0"
_AMOUNT: Requirement = lambda v: isinstance(v, _REAL) and 0 <= v < math.inf, "a number, 0 or more"

_SHARED: dict[str, Requirement] = {
    **dict.fromkeys(("shuffle", "fit_intercept", "scale"), _SWITCH),
    **dict.fromkeys(("max_iter", "batch_size", "degree"), _COUNT),
    **dict.fromkeys(("l1", "coef0"), _AMOUNT),
    **dict.fromkeys(("learning_rate", "gamma"), _or_auto(_POSITIVE)),
    **dict.fromkeys(("margin", "l2"), _or_auto(_AMOUNT)),
    "eta0": _POSITIVE,
    "keep": _one_of("auto", "last", "average", "pocket"),
    "stop": _one_of("auto", "converged", "never"),
    "tie": _one_of(*TIES),
    "init": _one_of("zeros", "random"),
    "multiclass": _one_of("auto", "ovr", "argmax"),
    "kernel": _one_of("auto", "poly", "rbf"),
    "activation": _one_of("auto", "sigmoid", "tanh", "relu"),
    "solver": _one_of(*SOLVERS),
    "loss": _one_of(*LOSSES),
    "momentum": (lambda v: isinstance(v, _REAL) and 0 <= v < 1, "at least 0 and below 1"),
    "restarts": _or_auto((lambda v: isinstance(v, _WHOLE) and v >= 0, "a whole number from 0")),
    "hidden": (
        lambda v: all(map(_COUNT[0], v if isinstance(v, tuple | list) else [v])),
        "each hidden layer's size, such as (8,), or () for none",
    ),
    "n_jobs": (lambda v: v is None or (isinstance(v, _WHOLE) and v), "None or a non-zero number"),
    "class_weight": (
        lambda v: v in (None, "balanced") or isinstance(v, Mapping),
        "None, 'balanced' or a dict from class to weight",
    ),
    "random_state": (
        lambda v: v >= 0 if isinstance(v, _WHOLE) else v is None or isinstance(v, _GENERATOR),
        "a whole number from 0, a NumPy generator or None",
    ),
}
_OF_KERNELS = _SHARED | {
    "keep": _one_of("auto", "last", "average", "voted"),
    "max_iter": _or_auto(_COUNT),
}


def check(settings: AnySettings, resumable: bool = False) -> None:
    """Raise an InputError that names the first bad setting, or one that bars a checkpoint."""
    requirements = _OF_KERNELS if isinstance(settings, KernelSettings) else _SHARED
    changed = map(is_not, settings, settings._field_defaults.values())
    for name, value in compress(zip(settings._fields, settings, strict=True), changed):
        if not requirements[name][0](value):
            if name == "activation" and value == "step":
                raise InputError(NO_SLOPE)
            raise InputError(f"{name} must be {requirements[name][1]}, not {value!r}.")
    if resumable and (
        isinstance(settings, KernelSettings) or getattr(settings, "keep", "") == "pocket"
    ):
        raise InputError("The kernel perceptron and the pocket algorithm take no checkpoint.")


def check_weight_count(n_classes: int, width: int) -> None:
    if width * unit_count(n_classes) > MAX_WEIGHTS:
        raise InputError(
            f"{n_classes:,} classes of {width:,} features need more than the limit of "
            f"{MAX_WEIGHTS:,} weights."
        )


def seed_of(settings: AnySettings) -> int:
    """The run's seed. A generator gives a new one each time, and so does None."""
    state = settings.random_state
    if state is None or isinstance(state, _GENERATOR):
        return int.from_bytes((state or np.random).bytes(7))
    return int(state) % 2**63
