"""What a user can choose about training, and the checks on those choices."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.rules.update import TIES

CHOICES = {
    "keep": ("auto", "last", "average", "pocket"),
    "stop": ("auto", "converged", "never"),
    "tie": tuple(TIES),
    "init": ("zeros", "random"),
    "multiclass": ("ovr", "argmax"),
}
# The built-in types come first because a check against an abstract class is slow.
_WHOLE = (int, Integral)
_FLAG = (bool, np.bool_)
_REAL = (float, int, Real)


class Settings(NamedTuple):
    """The parameters of `lab.Perceptron`, which documents them."""

    max_iter: int = 1000
    eta0: float = 1.0
    shuffle: bool = True
    random_state: int | np.random.RandomState | np.random.Generator | None = 0
    fit_intercept: bool = True
    scale: bool = True
    keep: str = "auto"
    stop: str = "auto"
    tie: str = "mistake"
    init: str = "zeros"
    margin: float = 0.0
    multiclass: str = "ovr"
    class_weight: str | Mapping[Any, float] | None = None
    n_jobs: int | None = None

    def check(self) -> None:
        """Raise an InputError that names the first bad setting."""
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise self._bad(name, "one of " + ", ".join(map(repr, choices)))
        for name in ("shuffle", "fit_intercept", "scale"):
            if not isinstance(getattr(self, name), _FLAG):
                raise self._bad(name, "True or False")
        if not (isinstance(self.max_iter, _WHOLE) and 1 <= self.max_iter < 2**63):
            raise self._bad("max_iter", "a whole number, 1 or more")
        if not (isinstance(self.eta0, _REAL) and 0 < self.eta0 < math.inf):
            raise self._bad("eta0", "a finite number above 0")
        if not (isinstance(self.margin, _REAL) and 0 <= self.margin < math.inf):
            raise self._bad("margin", "a finite number, 0 or more")
        if not (self.n_jobs is None or (isinstance(self.n_jobs, _WHOLE) and self.n_jobs != 0)):
            raise self._bad("n_jobs", "None or a whole number other than 0")
        if not (self.class_weight in (None, "balanced") or isinstance(self.class_weight, Mapping)):
            raise self._bad("class_weight", "None, 'balanced' or a dict from class to weight")

    def seed(self) -> int:
        """The run's seed. A generator gives a new one each time, and so does None."""
        state = self.random_state
        if isinstance(state, _WHOLE):
            if state >= 0:
                return int(state) % 2**63
        elif state is None or isinstance(state, np.random.RandomState | np.random.Generator):
            return int.from_bytes((state or np.random).bytes(7))
        raise self._bad("random_state", "a whole number from 0 up, a NumPy generator or None")

    def _bad(self, name: str, wanted: str) -> InputError:
        return InputError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")
