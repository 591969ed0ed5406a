"""The boundary that a set of weights draws."""

import math
from collections.abc import Iterable, Sequence
from decimal import Context
from fractions import Fraction
from itertools import product
from typing import Any, Literal

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact, is_sequence, smallest_integers, spell, spell_sum
from perceptron_lab.rules.printing import ConsoleText
from perceptron_lab.rules.vectors import Row, dot

Point = tuple[Fraction, ...]
MAX_CLIP_DIMENSIONS = 14  # a box has d·2^(d-1) edges, and a plane can cut very many of them
_MAX_WHOLE = 1000  # whole coefficients below this read better than the decimals they stand for


def default_names(size: int) -> list[str]:
    return ["x"] if size == 1 else [f"x{j + 1}" for j in range(size)]


def hull_corners(points: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """The convex hull in a plane, by Andrew's chains, which allow points all in a line."""
    ordered = sorted(set(points))
    corners = []
    for sweep in (ordered, ordered[::-1]):
        chain: list[tuple[Any, ...]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (x0, y0), (x1, y1) = chain[-2:]
                if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                    break
                chain.pop()
            chain.append((x, y))
        corners += chain[:-1]
    return corners or ordered


class Boundary:
    """The points where w·x + b = 0: a point in 1-D, a line in 2-D, a plane in 3-D, and so on.

    The numbers are exact. Two boundaries are equal if they have the same place and sides.
    With `tie="positive"` the boundary itself is positive, so it prints with ≥.

    >>> print(Boundary([2], 4))
    x > -2
    >>> Boundary([2], 4) == Boundary([1], 2), Boundary([2], 4).compare(Boundary([-1], -2))
    (True, 'flipped')
    """

    def __init__(self, w: Any, b: Any = 0, tie: str = "negative") -> None:
        self.tie = tie
        self.w = _vector(w, "A weight")
        self.b, *others = _vector(b, "The bias")
        if others:
            raise InputError(f"A boundary has one bias, not {len(others) + 1}.")

    def __repr__(self) -> str:
        return f"Boundary({[spell(weight) for weight in self.w]}, {spell(self.b)!r})"

    def __str__(self) -> str:
        return str(ConsoleText(self.inequality()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Boundary) and self._reduced() == other._reduced()

    def __hash__(self) -> int:
        return hash(tuple(self._reduced()))

    def __mul__(self, factor: Any) -> "Boundary":
        factor = exact(factor)
        return Boundary([factor * weight for weight in self.w], factor * self.b, self.tie)

    __rmul__ = __mul__

    def __neg__(self) -> "Boundary":
        return self * -1

    @property
    def exists(self) -> bool:
        """False for zero weights, which give every point the same score and draw nothing."""
        return any(self.w)

    @property
    def normal(self) -> tuple[float, ...]:
        """The unit vector at right angles to the boundary, towards the positive side."""
        length = self._length()
        return tuple(float(weight / length) for weight in self.w)

    def rounded(self, digits: int) -> "Boundary":
        """Scaled and rounded to read well. A large bias, which cancels, brings more digits."""
        largest = max(map(abs, self.w)) or Fraction(1)
        extra = min(len(str(int(abs(self.b) / largest))) - 1, 12)
        w = [
            Context(prec=digits + extra).divide(*(v / largest).as_integer_ratio())
            for v in (*self.w, self.b)
        ]
        return Boundary(w[:-1], w[-1], self.tie)

    def inequality(self, names: Sequence[str] | None = None, tie: str | None = None) -> str:
        """Where the class is positive. With `tie="positive"` that takes in the boundary itself."""
        tie = tie or self.tie
        if not self.exists:
            everywhere = self.b > 0 or (self.b == 0 and tie == "positive")
            return f"{'everywhere' if everywhere else 'nowhere'} (zero weights draw no boundary)"
        left, right, reversed_ = self._sides(names)
        above, below = ("≥", "≤") if tie == "positive" else (">", "<")
        return f"{left} {below if reversed_ else above} {right}"

    def equation(self, names: Sequence[str] | None = None) -> str:
        """The boundary itself, such as `x1 + x2 = 0.5`."""
        if not self.exists:
            return "no boundary (the weights are zero)"
        left, right, _ = self._sides(names)
        return f"{left} = {right}"

    def score(self, x: Any) -> Fraction:
        """w·x + b"""
        return dot(self.w, Row(self._point(x))) + self.b  # type: ignore[no-any-return]

    def side(self, x: Any) -> int:
        """+1, -1, or 0 on the boundary, where negating the weights changes nothing."""
        score = self.score(x)
        return (score > 0) - (score < 0)

    def distance(self, x: Any) -> float:
        """The distance from the boundary to x: negative on the negative side."""
        return float(self.score(x) / self._length())

    def angle_to(self, other: Any) -> float | None:
        """The degrees, 0 to 180, that the normal turns to reach the other's; None without one."""
        other = other if isinstance(other, Boundary) else Boundary(other)
        self._point(other.w)
        if not (self.exists and other.exists):
            return None
        # Unlike the arc cosine of a dot product, this stays accurate for tiny turns.
        mine, theirs = self.normal, other.normal
        apart, together = math.dist(mine, theirs), math.dist(mine, [-part for part in theirs])
        return math.degrees(2 * math.atan2(apart, together))

    def compare(self, other: "Boundary") -> Literal["same", "flipped", "different"]:
        """A positive multiple is the "same"; a negative one keeps the place and swaps the sides."""
        return "same" if self == other else "flipped" if self == -other else "different"

    def clip(self, low: Any, high: Any) -> list[Point]:
        """The corners of the part inside a box, or none if it misses the box or does not exist.

        A line gives its two ends, and a plane its polygon in drawing order. `low` and `high`
        are opposite corners of the box, or one number each for every axis.
        """
        size = len(self.w)
        if size > MAX_CLIP_DIMENSIONS:
            raise InputError(f"Clipping takes up to {MAX_CLIP_DIMENSIONS} dimensions, not {size}.")
        ends = [_vector(end, "A corner") for end in (low, high)]
        ends = [self._point(end * size if len(end) == 1 else end) for end in ends]
        ranges = [sorted(pair) for pair in zip(*ends, strict=True)]
        corners = set()
        for axis, weight in enumerate(self.w):
            if weight:
                for edge in product(*ranges[:axis], [Fraction(0)], *ranges[axis + 1 :]):
                    crossing = -(dot(self.w, Row(edge)) + self.b) / weight
                    if ranges[axis][0] <= crossing <= ranges[axis][1]:
                        corners.add((*edge[:axis], crossing, *edge[axis + 1 :]))
        return self._around(sorted(corners)) if size == 3 and corners else sorted(corners)

    def _around(self, corners: list[Point]) -> list[Point]:
        """A convex polygon's corners by angle, seen along the axis that faces it most."""
        u, v, _ = sorted(range(3), key=lambda axis: abs(self.w[axis]))
        mid_u, mid_v = (sum(corner[axis] for corner in corners) / len(corners) for axis in (u, v))
        return sorted(corners, key=lambda corner: math.atan2(corner[v] - mid_v, corner[u] - mid_u))

    def _sides(self, names: Sequence[str] | None) -> tuple[str, str, bool]:
        """Both sides, scaled to read well, and whether that reversed the inequality."""
        size = len(self.w)
        names = names or default_names(size)
        if len(names) != size:
            raise InputError(f"There are {size} weights but {len(names)} names.")
        names = [f"[{name}]" if " = " in name else name for name in names]  # 1 if true, else 0
        first, whole = next(filter(None, self.w)), smallest_integers(self.w)
        scale = (
            next(filter(None, whole)) / first if max(map(abs, whole)) < _MAX_WHOLE else Fraction(1)
        )
        scale *= 1 if first > 0 else -1
        left = spell_sum((scale * weight, name) for weight, name in zip(self.w, names, strict=True))
        return left, spell(-scale * self.b), first < 0

    def _reduced(self) -> list[int]:
        return smallest_integers([*self.w, self.b])

    def _length(self) -> Fraction:
        if not self.exists:
            raise InputError("Zero weights draw no boundary, so it has no normal and no distance.")
        largest = max(map(abs, self.w))  # dividing first keeps extreme weights within a float
        return largest * Fraction(math.hypot(*(weight / largest for weight in self.w)))

    def _point(self, x: Any) -> Point:
        point = _vector(x, "A coordinate")
        if len(point) != len(self.w):
            raise InputError(f"The boundary has {len(self.w)} dimensions, not {len(point)}.")
        return point


def _vector(values: Any, what: str) -> Point:
    """A number or a sequence as fractions. A model's one-row `coef_` counts as that row."""
    if not is_sequence(values):
        return (exact(values, what),)
    values = list(values)
    if not values:
        raise InputError(f"{what} is missing.")
    if len(values) == 1:
        return _vector(values[0], what)
    return tuple(exact(value, what) for value in values)
