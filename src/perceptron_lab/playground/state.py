"""Everything that a link holds, and the points it stands for. Every field is checked."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data import builtin
from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, exact_or_none, nearest_float, spell
from perceptron_lab.rules.update import TIES
from perceptron_lab.tracing.problem import PRESETS, RULES

VERSION = 2
MAX_POINTS, MAX_LAYERS, MAX_UNITS = 1000, 4, 8
MAX_LEARN_EPOCHS, MAX_NETWORK_EPOCHS = 1000, 3000
MAX_SIZE, MAX_DIGITS = 1e100, 100  # of a number
VIEWS = ("hand", "learn", "prove", "deeper")
DATA = ("or", "and", "nand", "xor", "blobs", "circles", "moons", "spirals", "exponential")
FEATURES = ("x1", "x2", "x1^2", "x2^2", "x1*x2", "sin(x1)", "sin(x2)")
HIDEABLE = ("views", "data", "settings", "downloads")
_CONVENTIONS = PRESETS | {"mistake": ("signed", "mistake")}

Typed = float | str  # text where a float would not be exact, as in "1/3"


def as_typed(value: Any) -> Typed:
    number = exact(value)
    rounded = nearest_float(number)
    return rounded if math.isfinite(rounded) and exact(rounded) == number else spell(number)


@dataclass(frozen=True)
class State:
    version: int = VERSION
    view: str = "hand"
    hide: tuple[str, ...] = ()
    seed: int = 0
    # The data: a built-in set with some noise, or the user's own points. A point is
    # (x1, x2, 0 or 1), and then its row in the file for as long as it is as the file has it.
    data: str = "or"
    noise: float = 0
    points: tuple[tuple[Any, ...], ...] | None = None
    source: tuple[Any, ...] | None = None  # the fields of a source.Source
    box: tuple[float, ...] | None = None
    names: tuple[str, ...] = ("x1", "x2")
    classes: tuple[str, ...] = ("0", "1")
    grid: float | None = None  # what drawn points snap to: 0 for nothing, None to suit the box
    # By hand
    line: tuple[Typed, ...] = (1, -1, 0.4)
    # Learn
    rule: str = "signed"
    tie: str = "positive"
    signed_labels: bool = False  # whether y − ŷ is worked on ±1 rather than on 0 and 1
    rate: Typed = 0.1
    margin: Typed = 0
    order: str = "given"
    batch_updates: bool = False
    learn_bias: bool = True
    start: str = "zero"
    start_weights: tuple[Typed, ...] = (0, 0, 0)  # for the start "typed"
    practise: bool = False
    epochs: int = 25
    step: int = 0
    # Go deeper
    features: tuple[str, ...] = ("x1", "x2")
    formula: str = ""
    hidden: tuple[int, ...] = (4,)
    activation: str = "tanh"
    pace: float = 0.03  # the learning rate, under the name that links have for it
    penalty: str = "none"
    strength: float = 0.003
    batch: int = 30
    test: float = 0.2
    weights: tuple[Any, ...] | None = None  # pairs of a key and a number, or every number in order
    epoch: int = 0


Check = Callable[[Any], Any]
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can hold one, but no file can


def _number(low: float = -MAX_SIZE, high: float = MAX_SIZE) -> Check:
    return lambda v: type(v) in (int, float) and low <= v <= high


def _whole(low: int, high: int) -> Check:
    return lambda v: type(v) is int and low <= v <= high


def _text(most: int) -> Check:
    return lambda v: isinstance(v, str) and len(v) <= most and not _LONE_SURROGATE.search(v)


def _list(check: Check, least: int, most: int) -> Check:
    return lambda v: isinstance(v, tuple) and least <= len(v) <= most and all(map(check, v))


def _optional(check: Check) -> Check:
    return lambda v: v is None or check(v)


def is_typed(v: Any) -> bool:
    if not isinstance(v, str):
        return bool(_number()(v))
    # Fraction would read an exponent of any size.
    number = (
        exact_or_none(v) if _text(MAX_DIGITS)(v) and not ("/" in v and "e" in v.lower()) else None
    )
    return number is not None and (not number or 1 / MAX_SIZE <= abs(number) <= MAX_SIZE)


def _flag(v: Any) -> bool:
    return type(v) is bool


def _point(v: Any) -> bool:
    return bool(_list(is_typed, 3, 4)(v) and v[2] in (0, 1) and all(map(_whole(1, 10**12), v[3:])))


def _source(v: Any) -> bool:
    rows = _whole(0, 10**12)
    checks = (_text(300), _text(20), rows, rows, rows, _flag)
    fits = isinstance(v, tuple) and len(v) == len(checks)
    return fits and all(check(field) for check, field in zip(checks, v, strict=True))


def _keyed_weight(v: Any) -> bool:
    return isinstance(v, tuple) and len(v) == 2 and _text(2000)(v[0]) and is_typed(v[1])


def _pair_of_names(v: Any) -> bool:
    return bool(_list(_text(200), 2, 2)(v) and all(v) and v[0] != v[1])


_CHECKS: dict[str, Check] = {
    "version": _whole(1, VERSION),
    "view": VIEWS.__contains__,
    "hide": _list(HIDEABLE.__contains__, 0, len(HIDEABLE)),
    "seed": _whole(0, 2**31),
    "data": DATA.__contains__,
    "noise": _number(0, 1),
    "points": _optional(_list(_point, 0, MAX_POINTS)),
    "source": _optional(_source),
    "box": _optional(lambda v: _list(_number(), 4, 4)(v) and v[0] < v[1] and v[2] < v[3]),
    "names": _pair_of_names,
    "classes": _pair_of_names,
    "grid": _optional(_number(0)),
    "line": _list(is_typed, 3, 3),
    "rule": tuple(RULES).__contains__,
    "tie": tuple(TIES).__contains__,
    "signed_labels": _flag,
    # Version 1 kept a rate that was no number, and Learn explained it.
    "rate": lambda v: is_typed(v) or (_text(12)(v) and "e" not in v.lower()),
    "margin": is_typed,
    "order": ("given", "shuffle", "mistake").__contains__,
    "batch_updates": _flag,
    "learn_bias": _flag,
    "start": ("zero", "random", "hand", "typed").__contains__,
    "start_weights": _list(is_typed, 3, 3),
    "practise": _flag,
    "epochs": _whole(1, MAX_LEARN_EPOCHS),
    "step": _whole(0, 10**6),
    "features": _list(FEATURES.__contains__, 0, len(FEATURES)),
    "formula": _text(200),
    "hidden": _list(_whole(1, MAX_UNITS), 0, MAX_LAYERS),
    "activation": ("step", "sigmoid", "tanh", "relu").__contains__,
    "pace": _number(1e-6, 10),
    "penalty": ("none", "l1", "l2").__contains__,
    "strength": _number(0, 10),
    "batch": _whole(1, MAX_POINTS),
    "test": _number(0, 0.9),
    "weights": _optional(lambda v: _list(_keyed_weight, 1, 1000)(v) or _list(is_typed, 1, 1000)(v)),
    "epoch": _whole(0, MAX_NETWORK_EPOCHS),
}


def checked(given: Any) -> State:
    """A state from JSON. What it leaves out takes its default."""
    if not isinstance(given, dict):
        raise InputError("The playground's settings must be a mapping.")
    if _whole(VERSION + 1, 10**9)(given.get("version")):
        raise InputError("This link was made by a newer Perceptron Lab.")
    values = {name: _frozen(value) for name, value in given.items()}
    if values.get("convention") in tuple(_CONVENTIONS):  # short for a rule and a tie, as in trace
        values["rule"], values["tie"] = _CONVENTIONS[values.pop("convention")]
    for name, value in values.items():
        if name not in _CHECKS or not _CHECKS[name](value):
            limit = f" It takes up to {MAX_POINTS:,}." if name == "points" else ""
            raise InputError(f"The playground cannot use this value of {name!r}.{limit}")
    return State(**values)


def as_json(state: State) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(state)))  # type: ignore[no-any-return]


def _frozen(value: Any, depth: int = 2) -> Any:
    if depth and isinstance(value, list | tuple):
        return tuple(_frozen(item, depth - 1) for item in value)
    return value


class Scene(NamedTuple):
    X: NDArray[np.float64]
    y: NDArray[np.int_]
    box: list[float]  # left, right, bottom, top
    cells: list[list[Typed]]  # X as it was typed

    @property
    def points(self) -> list[list[Typed]]:
        return [[*x, label] for x, label in zip(self.cells, self.y.tolist(), strict=True)]

    def require_points(self) -> None:
        if not len(self.y):
            raise InputError("Draw some points first.")


def scene_of(state: State) -> Scene:
    if state.points is not None:
        cells = [list(point[:2]) for point in state.points]
        floats = [float(exact(v) if isinstance(v, str) else v) for x in cells for v in x]
        X, y = np.reshape(floats, (-1, 2)), np.array([point[2] for point in state.points], int)
    else:
        data = builtin.load(state.data)
        X, y = data.X.astype(np.float64), data.y
        if state.noise:
            if data.complete:  # a noisy gate is a cloud at each corner
                X, y = np.tile(X, (25, 1)), np.tile(y, 25)
            scatter = np.random.RandomState(state.seed).normal(size=X.shape)
            X = (X + state.noise * X.std(axis=0) * scatter).round(3)
        cells = X.tolist()
    return Scene(X, y, list(state.box or box_around(X)), cells)


def box_around(X: NDArray[np.float64]) -> list[float]:
    """Padded in proportion, and square unless the two columns are of unlike sizes."""
    if not len(X):
        return [-3, 3, -3, 3]
    low, high = X.min(axis=0), X.max(axis=0)
    middle, span = (low + high) / 2, high - low
    span = np.where(span > 0, span, span.max() or max(np.abs(middle).max(), 1))
    span = np.maximum(span, 1e-9 * np.abs(middle))
    if span.max() < 3 * span.min():
        span[:] = span.max()
    reach = span * (0.9 if len(X) <= 8 else 0.58)
    return np.column_stack([middle - reach, middle + reach]).ravel().tolist()  # type: ignore[no-any-return]
