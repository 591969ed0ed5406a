import math
from fractions import Fraction as F

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import perceptron_lab as lab
from perceptron_lab import Boundary


@pytest.mark.parametrize(
    ("w", "b", "words"),
    [
        ([2], 4, "x > -2"),
        ([1], 2, "x > -2"),
        (-2, -4, "x < -2"),
        ([0.1, 0.1], -0.05, "x1 + x2 > 0.5"),
        ([3, 0], -1, "x1 > 1/3"),
        ([-2, 4, 6], 2, "x1 - 2·x2 - 3·x3 < 1"),
        ([0.1234, -1], 0, "0.1234·x1 - x2 > 0"),
        (np.array([[0.0, 2.0]]), np.array([1.0]), "x2 > -0.5"),
        ([0, 0], 1, "everywhere (zero weights draw no boundary)"),
    ],
)
def test_words(w, b, words):
    assert str(Boundary(w, b)) == words


def test_multiples_and_negation():
    line = Boundary([0.1, 0.2], 0.3)
    assert line.compare(Boundary([1, 2], 3)) == line.compare(7 * line) == "same"
    assert line.compare(-line) == "flipped"
    assert line.compare(Boundary([1, 2], 4)) == "different"
    assert [line.side([1, 1]), (-line).side([1, 1])] == [1, -1]
    assert line.side([-1, -1]) == (-line).side([-1, -1]) == 0  # on it, nothing swaps
    assert line.equation(["a", "b"]) == (-line).equation(["a", "b"]) == "a + 2·b = -3"


@pytest.mark.parametrize("size", [1, F(10) ** -400, F(10) ** 400])
def test_normal_distance_and_angle(size):
    line = size * Boundary([3, 4], -5)
    assert line.normal == pytest.approx((0.6, 0.8))
    assert [line.distance([0, 0]), line.distance([3, 4])] == pytest.approx([-1, 4])
    assert line.angle_to(Boundary([1, 0])) == pytest.approx(math.degrees(math.atan2(4, 3)))
    assert [line.angle_to(Boundary([3, 4], 9)), line.angle_to(-line)] == pytest.approx([0, 180])


def test_zero_weights_draw_nothing_and_say_so():
    nothing = Boundary([0, 0], 0)
    assert (nothing.clip(-1, 1), nothing.angle_to(Boundary([1, 0]))) == ([], None)
    with pytest.raises(lab.InputError, match="no boundary"):
        nothing.distance([1, 1])


def test_clipping_points_and_lines():
    assert Boundary([2], 4).clip(-5, 5) == [(-2,)]
    assert Boundary([1, 0], 0).clip([-1, -2], [1, 3]) == [(0, -2), (0, 3)]
    assert Boundary([1, 1], -1).clip(0, 1) == [(0, 1), (1, 0)]
    assert Boundary([1, 1], -3).clip(0, 1) == []


def test_a_clipped_plane_is_a_polygon_in_drawing_order():
    corners = np.array(Boundary([1, 1, 1], -1.5).clip(0, 1), float)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    assert sides == pytest.approx([math.sqrt(0.5)] * 6)


@pytest.mark.parametrize("size", [3, 4, 5])
def test_clipping_holds_every_point_of_the_plane_in_the_box(size):
    rng = np.random.default_rng(size)
    w = rng.integers(1, 9, size)
    plane = Boundary(w, 1)
    corners = plane.clip(-1, 1)
    assert {plane.score(corner) for corner in corners} == {0}
    hull = ConvexHull(np.array(corners, float)[:, :-1])
    points = rng.uniform(-1, 1, (500, size - 1))
    in_box = np.abs((points @ w[:-1] + 1) / w[-1]) <= 1
    in_hull = (np.c_[points, np.ones(500)] @ hull.equations.T <= 0).all(axis=1)
    assert (in_box == in_hull).all()
