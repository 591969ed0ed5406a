"""Data sets that need no file: truth tables, seeded shapes and four classics."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.logic import BITS, all_inputs, operands, outputs_of, parse_logic
from perceptron_lab.errors import InputError

MAX_PARITY_INPUTS, MAX_LOGIC_INPUTS = 20, 14
POINTS_PER_CLASS = 100


@dataclass(frozen=True, eq=False)
class Dataset:
    X: NDArray[Any]
    y: NDArray[Any]
    columns: tuple[str, ...]
    label: str = "label"
    complete: bool = False
    """True for a whole truth table, where no row can be held out."""


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in range(1, count + 1))


def _truth_table(inputs: int, fires: Callable[[NDArray[np.int64]], NDArray[Any]]) -> Dataset:
    """Every gate here depends only on how many of its inputs are on."""
    X = all_inputs(inputs)
    return Dataset(X, fires(X.sum(axis=1)).astype(np.int64), _numbered(inputs), complete=True)


def _parity(inputs: int) -> Dataset:
    if not 1 <= inputs <= MAX_PARITY_INPUTS:
        raise InputError(f"parity takes 1 to {MAX_PARITY_INPUTS} inputs, not {inputs}.")
    return _truth_table(inputs, lambda on: on % 2)


def _scatter(shape: Callable[..., tuple[Any, Any]], noise: float) -> Dataset:
    """Points near shape(t, y), for t from 0 to 1 along each class y."""
    # RandomState's stream is frozen, so the data is the same under every NumPy.
    random = np.random.RandomState(0)
    y = np.tile([0, 1], POINTS_PER_CLASS)
    X = np.column_stack(shape(random.uniform(size=len(y)), y))
    X += random.normal(scale=noise, size=X.shape)
    return Dataset(X.round(3) + 0.0, y, _numbered(2))  # Adding 0.0 turns -0.0 into 0.0.


def _polar(radius: Any, turns: Any) -> tuple[Any, Any]:
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


def _moons(t: Any, y: Any) -> tuple[Any, Any]:
    across, up = _polar(1, (t + y) / 2)
    return across + y, up + y / 2


def _exponential() -> Dataset:
    """Two bands either side of x2 = exp(x1), over so many decades that no conic fits between."""
    logs = _scatter(lambda t, y: (12 * t - 3, 12 * t - 3 + (y - 0.5)), noise=0.1)
    X = np.column_stack([logs.X[:, 0], np.exp(logs.X[:, 1]).round(3)])
    return Dataset(X, logs.y, logs.columns)


def _bundled(file: str) -> Path:
    """A file that ships with scikit-learn, found without the second it takes to import it."""
    spec = find_spec("sklearn")
    if spec is None or spec.origin is None:
        raise InputError("This data set comes with scikit-learn, which is not installed.")
    return Path(spec.origin).parent / "datasets" / "data" / file


def _classic(file: str, columns: list[str]) -> Dataset:
    sizes_and_classes, *rows = _bundled(file).read_text(encoding="utf-8").splitlines()
    classes = np.array(sizes_and_classes.split(",")[2:])
    cells = np.loadtxt(rows, delimiter=",")
    return Dataset(cells[:, :-1].copy(), classes[cells[:, -1].astype(int)], tuple(columns))


def _iris() -> Dataset:
    parts, sizes = ("sepal", "petal"), ("length", "width")
    return _classic("iris.csv", [f"{part} {size} (cm)" for part in parts for size in sizes])


def _wine() -> Dataset:
    columns = (
        "alcohol malic_acid ash alcalinity_of_ash magnesium total_phenols flavanoids "
        "nonflavanoid_phenols proanthocyanins color_intensity hue od280/od315_of_diluted_wines "
        "proline"
    )
    return _classic("wine_data.csv", columns.split())


def _breast_cancer() -> Dataset:
    measures = (
        "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
        "fractal dimension"
    )
    forms = ("mean {}", "{} error", "worst {}")
    columns = [form.format(measure) for form in forms for measure in measures.split(",")]
    return _classic("breast_cancer.csv", columns)


def _digits() -> Dataset:
    cells = np.loadtxt(_bundled("digits.csv.gz"), delimiter=",", dtype=np.int64)
    columns = tuple(f"pixel_{row}_{column}" for row in range(8) for column in range(8))
    return Dataset(cells[:, :-1].copy(), cells[:, -1].copy(), columns)


_MAKERS: dict[str, Callable[[], Dataset]] = {
    "and": lambda: _truth_table(2, lambda on: on == 2),
    "or": lambda: _truth_table(2, lambda on: on > 0),
    "not": lambda: _truth_table(1, lambda on: on == 0),
    "nand": lambda: _truth_table(2, lambda on: on < 2),
    "nor": lambda: _truth_table(2, lambda on: on == 0),
    "xor": lambda: _parity(2),
    "xnor": lambda: _truth_table(2, lambda on: on != 1),
    "parity": lambda: _parity(3),
    "majority": lambda: _truth_table(3, lambda on: on >= 2),
    "blobs": lambda: _scatter(lambda t, y: (3.0 * y - 1.5, 2.0 * y - 1), noise=0.55),
    "circles": lambda: _scatter(lambda t, y: _polar(2 - y, t), noise=0.12),
    "moons": lambda: _scatter(_moons, noise=0.08),
    "spirals": lambda: _scatter(lambda t, y: _polar(0.4 + 3 * t, 1.5 * t + y / 2), noise=0.08),
    "exponential": _exponential,
    "iris": _iris,
    "wine": _wine,
    "breast-cancer": _breast_cancer,
    "digits": _digits,
}
NAMES = tuple(_MAKERS)


def _maker(name: str) -> Callable[[], Dataset] | None:
    name = name.lower().replace("_", "-")
    if sized := re.fullmatch(r"parity-?([0-9]{1,9})", name):
        return lambda: _parity(int(sized[1]))
    return _MAKERS.get(name)


def _is_logic(text: str) -> bool:
    """Whether this is a truth table or an expression, and not a slip in a file's name."""
    if re.fullmatch(BITS, text):
        return len(re.findall("[01]", text)) > 1
    if not (names := operands(text)):
        return False
    if all(re.fullmatch(r"\w\d*", name) for name in names):
        return True
    # With whole words, as in "cats and dogs", it may as well be a name.
    from difflib import get_close_matches

    try:
        parse_logic(text)
        return not get_close_matches(text, [Path(file).stem for file in os.listdir()], 1, 0.8)
    except (InputError, OSError):
        return False


def _logic(text: str) -> Dataset:
    try:
        outputs, names = outputs_of(text, MAX_LOGIC_INPUTS)
    except InputError as error:
        raise InputError(f"There is no file {text[:80]!r}. {error}") from None
    if "label" in names:
        raise InputError("An input cannot be called label, which is the name of the output.")
    return Dataset(all_inputs(len(names)), outputs.astype(np.int64), tuple(names), complete=True)


def is_meant(name: str) -> bool:
    """Whether this is a built-in name, a truth table or an expression.

    A file of that name wins. A folder wins too, except over a built-in name.
    """
    if _maker(name) is None:
        return not os.path.exists(name) and _is_logic(name)
    return os.path.isdir(name) or not os.path.exists(name)


def load(name: str) -> Dataset:
    """One of `NAMES`, in any case and with _ for -, or parityN for N inputs; or logic.

    >>> load("xor").y.tolist()
    [0, 1, 1, 0]
    >>> load("a and not b").y.tolist() == load("0010").y.tolist()
    True
    """
    make = _maker(name)
    if make is None and _is_logic(name):
        return _logic(name)
    if make is None:
        raise InputError(f"There is no built-in data set {name!r}. Choose from {', '.join(NAMES)}.")
    return make()
