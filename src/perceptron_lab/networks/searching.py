"""Small networks of step units for a truth table: exhaustive to four inputs, heuristic beyond."""

import math
from collections.abc import Iterator
from functools import cache, reduce
from itertools import combinations, count, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.logic import all_inputs
from perceptron_lab.networks.shrinking import Layers, trained
from perceptron_lab.proofs.algebra import null_vectors
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.rules.numbers import smallest_integers

MAX_EXHAUSTIVE_INPUTS = 4
_IDLE_ROUNDS = 12  # these end a search that has no time limit
_MOST_TRAINED = 500_000  # hidden units × rows
_MOST_INPUTS_PAIRED = 10


class Catalogue(NamedTuple):
    """Every function that one unit can compute, with its smallest weights; simplest first."""

    bits: NDArray[np.uint16]
    units: NDArray[np.int64]  # rows of (w1, ..., wn, b)


@cache
def catalogue(n: int) -> Catalogue:
    # Up to four inputs, weights within ±3 reach every one: the counts match OEIS A000609.
    units = np.array(list(product(*[range(-3, 4)] * n, range(-9, 9))))
    units = units[np.lexsort([np.abs(units[:, -1]), np.abs(units[:, :-1]).sum(axis=1)])]
    bits = _as_bits(units[:, :-1] @ all_inputs(n).T + units[:, -1:] >= 0)
    firsts = np.sort(np.unique(bits, return_index=True)[1])
    return Catalogue(bits[firsts], units[firsts])


def smallest_network(table: NDArray[Any]) -> Layers | None:
    """One unit if that will do, and otherwise the fewest hidden units that will.

    A function is held as the bits of one number, so that whole arrays of them combine at once.
    None if three will not do, which is so only for the parity of four inputs.
    """
    n, target = len(table).bit_length() - 1, _as_bits(table)
    bits, units = catalogue(n)
    if target in bits:
        chosen = units[bits == target]
        return [(chosen[:, :-1], chosen[:, -1])]
    # fitting[s] is the simplest unit that differs from the target only within the set s.
    everything, absent = 2 ** len(table) - 1, len(bits)
    fitting = np.full(everything + 1, absent, np.uint16)
    fitting[bits ^ target] = np.arange(len(bits))
    for place in range(len(table)):
        halves = fitting.reshape(-1, 2, 1 << place)
        np.minimum(halves[:, 1], halves[:, 0], out=halves[:, 1])

    every = np.arange(len(bits))
    for first in ([every], [every[:, None], every]):  # every choice of all the units but the last
        known = [bits[choice] for choice in first]
        for output in _outputs(len(first) + 1):
            # The last hidden unit is free wherever the others already settle the output.
            off, on = (_fires(output[:-2], -output[-1] - lift, known) for lift in (0, output[-2]))
            possible = np.flatnonzero(((off & ~target) | (target & ~on)) == 0)
            last = fitting[((off | ~on) & everything).ravel()[possible]]
            if (last < absent).any():
                others = [np.broadcast_to(choice, off.shape).flat[possible] for choice in first]
                best = np.argmin(np.where(last < absent, sum(others) + last, np.inf))
                hidden = units[[choice[best] for choice in (*others, last)]]
                return [(hidden[:, :-1], hidden[:, -1]), (output[None, :-1], output[-1:])]
    return None


def _outputs(size: int) -> NDArray[np.int64]:
    """Output units, up to order and sign: a hidden unit can always be moved or negated."""
    units = catalogue(size).units
    return units[(units[:, -2] > 0) & (np.diff(units[:, :-1]) <= 0).all(axis=1)]


def _fires(weights: Any, threshold: int, inputs: list[Any]) -> Any:
    """Where the weighted sum of some functions reaches a threshold."""
    result = np.zeros(np.broadcast_shapes(*map(np.shape, inputs)), np.uint16)
    for size in range(len(inputs) + 1):
        for chosen in combinations(range(len(inputs)), size):
            parts = weights[list(chosen)]
            if threshold <= parts.sum() < threshold + parts.min(initial=99):
                result |= reduce(np.bitwise_and, (inputs[k] for k in chosen), np.uint16(0xFFFF))
    return result


def _as_bits(table: NDArray[Any]) -> Any:
    return (table @ (1 << np.arange(table.shape[-1]))).astype(np.uint16)


def lightest_unit(
    X: NDArray[Any], table: NDArray[np.bool_], known: NDArray[np.int64], deadline: Deadline
) -> tuple[NDArray[np.int64], bool]:
    """(w..., b) with the least Σ|w| that HiGHS finds, else `known`; and whether it is the least."""
    from scipy.optimize import LinearConstraint, milp

    # Each weight's sign is known, so only the rows on the edge of firing bind.
    signs, rows = np.where(known[:-1] < 0, -1, 1), np.arange(len(X))
    edge = np.ones(len(X), bool)
    for j in range(X.shape[1]):
        helps = (X[:, j] == 1) == (signs[j] > 0)
        edge &= (helps != table) | (table[rows ^ (len(X) >> (j + 1))] != table)
    A, fires = np.c_[X * signs, np.ones(len(X))][edge], table[edge]
    result = milp(
        np.append(np.ones(X.shape[1]), 0),
        constraints=LinearConstraint(A, np.where(fires, 0, -np.inf), np.where(fires, np.inf, -1)),
        integrality=1,
        bounds=(np.append(np.zeros(X.shape[1]), -np.inf), np.inf),
        options={"time_limit": min(max(deadline.remaining, 0.1), 1e6), "mip_rel_gap": 0},
    )
    if result.x is not None:
        unit = np.rint(result.x).astype(np.int64) * np.append(signs, 1)
        if ((X @ unit[:-1] + unit[-1] >= 0) == table).all():
            return unit, result.status == 0
    return known, False


def small_network(
    X: NDArray[Any], table: NDArray[np.bool_], deadline: Deadline, at_least: int = 2
) -> tuple[Layers, bool]:
    """The fewest hidden units found in the time, and whether that is proved to be the least.

    The attempts are seeded and come in a fixed order, so a faster machine only gets further.
    """
    random, points = np.random.default_rng(0), X.astype(np.float32)
    # Two that always work: stars, and weights of 1, 2, 4, ..., which give each row its own sum.
    stars = _decision_list(points, table, random, 2, len(X), Deadline(0))
    counting = _staircase(X, table, 1 << np.arange(X.shape[1])[::-1])
    best = min(filter(None, (counting, stars)), key=_size)
    if at_least < 3 and _size(best) > 2 and _two_cannot_do(X, table):
        at_least = 3
    if np.ptp((X.sum(axis=1) + table) % 2) == 0:  # parity, where no search has beaten this
        best = _staircase(X, table, np.ones(X.shape[1], np.int64)) or best
        return best, _size(best) == at_least
    patience = math.inf if math.isfinite(deadline.remaining) else _IDLE_ROUNDS
    idle = round_ = 0
    while _size(best) > at_least and idle < patience and (round_ == 0 or deadline.remaining > 0):
        before = _size(best)
        best = min([best, *_constructions(X, table, random, round_, before, deadline)], key=_size)
        best = _shrunk(X, table, best, at_least, random, deadline)
        idle, round_ = idle + 1 if _size(best) == before else 0, round_ + 1
    return best, _size(best) == at_least


def _shrunk(
    X: NDArray[Any],
    table: NDArray[np.bool_],
    best: Layers,
    at_least: int,
    random: np.random.Generator,
    deadline: Deadline,
) -> Layers:
    """Train smaller networks, for as long as that succeeds."""
    most = _MOST_TRAINED // len(X)
    while (size := _size(best)) > at_least and deadline.remaining > 0:
        # A function with a pattern may need far fewer units, so try a leap first.
        leap = int(at_least * (min(size, most) / at_least) ** random.random())
        found = trained(X, table, leap, random, deadline)
        if not found and size <= most:
            found = trained(X, table, size - 1 - size // 16, random, deadline, best)
            found = found or trained(X, table, size - 1, random, deadline)
        if not found:
            break
        best = found
    return best


def _size(layers: Layers) -> int:
    return len(layers[0][1])


def _two_cannot_do(X: NDArray[Any], table: NDArray[np.bool_]) -> bool:
    """True only with a proof that two hidden units are too few.

    The output would be an AND or an OR of them, so each would cut off rows of one output alone.
    No cut takes two rows whose midpoint is also that of two rows of the other output. If the
    graph of such pairs is not bipartite, two cuts cannot take all the rows.
    """
    if X.shape[1] > _MOST_INPUTS_PAIRED:
        return False
    codes = X @ 3 ** np.arange(X.shape[1])  # in base 3, two rows add with no carry
    on, off = (np.add.outer(codes[side], codes[side]) for side in (table, ~table))
    return not _is_bipartite(np.isin(on, off)) and not _is_bipartite(np.isin(off, on))


def _is_bipartite(adjacent: NDArray[Any]) -> bool:
    """By breadth-first search: no edge may join two nodes at the same depth."""
    unseen = adjacent.sum(axis=0) > 0
    while unseen.any():
        level = np.flatnonzero(unseen)[:1]
        while len(level):
            unseen[level] = False
            reached = adjacent[level].sum(axis=0) > 0
            if reached[level].any():
                return False
            level = np.flatnonzero(reached & unseen)
    return True


def _constructions(
    X: NDArray[Any],
    table: NDArray[np.bool_],
    random: np.random.Generator,
    round_: int,
    most: int,
    deadline: Deadline,
) -> list[Layers]:
    points = X.astype(np.float32)
    direction = _best_direction(points, table, random, all_ones=round_ == 0)
    found = [_staircase(X, table, direction)]
    if round_ == 0:
        found += [_plane(X, table, side) for side in (table, ~table)]
    found.append(_decision_list(points, table, random, 2 - round_ % 3, most, deadline))
    return list(filter(None, found))


def _plane(X: NDArray[Any], table: NDArray[np.bool_], side: NDArray[np.bool_]) -> Layers | None:
    """Two units, if a plane holds just the rows of this side, as for two equal numbers."""
    offsets = X.astype(np.int64) - X[side][0]
    gram = offsets[side].T @ offsets[side]
    if np.linalg.matrix_rank(gram) == X.shape[1]:
        return None
    w = np.zeros(X.shape[1], np.int64)
    for vector in null_vectors(gram.astype(object), Deadline(None)):
        normal = np.array(smallest_integers(vector))
        # The least multiple that brings no row back onto the plane.
        sums, steps = offsets @ w, offsets @ normal
        times = next(k for k in count(1) if not ((sums + k * steps == 0) & (steps != 0)).any())
        w += times * normal
    return _staircase(X, table, w)


def _staircase(X: NDArray[Any], table: NDArray[np.bool_], w: NDArray[Any]) -> Layers | None:
    """If the output depends only on w·x: a hidden unit at each sum where it turns on or off."""
    levels, firsts, level_of = np.unique(X @ w, return_index=True, return_inverse=True)
    outputs = table[firsts].astype(np.int64)
    if (outputs[level_of] != table).any():
        return None
    sign_changes = np.flatnonzero(np.diff(outputs)) + 1
    hidden = np.tile(w, (len(sign_changes), 1)), -levels[sign_changes]
    return [hidden, (np.diff(outputs)[None, sign_changes - 1], outputs[:1] - 1)]


def _best_direction(
    X: NDArray[Any], table: NDArray[np.bool_], random: np.random.Generator, all_ones: bool
) -> NDArray[np.int64]:
    """Whole weights that leave few rows at odds with others of the same sum, by descent."""
    n = X.shape[1]

    def cost(w: NDArray[Any]) -> float:
        sums = (X @ w).astype(np.intp) - int(w.clip(None, 0).sum())
        on, off = (np.bincount(sums, flags) for flags in (table, ~table))
        return np.minimum(on, off).sum() + np.count_nonzero(np.diff((on > off)[on + off > 0])) / 1e5  # type: ignore[no-any-return]

    w = np.ones(n, np.float32) if all_ones else random.choice(np.array([-1, 1], np.float32), n)
    moves = _moves(n)
    for _ in range(4 * n):
        move = np.argmin([cost(w + change) for change in moves])
        if move == 0:
            break
        w += moves[move]
    return w.astype(np.int64)


def _decision_list(
    X: NDArray[Any],
    table: NDArray[np.bool_],
    random: np.random.Generator,
    sides: int,
    most: int,
    deadline: Deadline,
) -> Layers | None:
    """Cut off rows of one output, again and again. An earlier cut outvotes all the later ones.

    `sides` is the output to cut off, or 2 for whichever gives the larger cut. Once time
    is out, what is left goes in stars, which take no search.
    """
    cuts: list[tuple[Any, int, int]] = []
    while 0 < np.count_nonzero(table) < len(table):
        if len(cuts) >= most:
            return None
        if deadline.remaining <= 0:
            side = sides if sides < 2 else int(table.mean() <= 0.5)
            cuts += [(w, b, side) for w, b in _stars(X[table == side])]
            table = np.array([not side])
            break
        choices = [sides] * 2 if sides < 2 else [0, 1]
        tries = [(_largest_cut(X, table == side, random), side) for side in choices]
        (w, threshold, _), side = max(tries, key=lambda found: found[0][2])
        kept = X @ w < threshold
        X, table = X[kept], table[kept]
        cuts.append((w, -threshold, side))
    votes, bias = [], int(table[0]) - 1
    highest = lowest = bias
    for *_, side in reversed(cuts):
        votes.append(max(-lowest, 1) if side else min(-highest - 1, -1))
        highest, lowest = highest + max(votes[-1], 0), lowest + min(votes[-1], 0)
    if highest - lowest > 10**6:
        return None
    W, b, _ = zip(*cuts, strict=True)
    return [
        (np.array(W, np.int64), np.array(b, np.int64)),
        (np.array([votes[::-1]]), np.array([bias])),
    ]


def _largest_cut(
    X: NDArray[Any], wanted: NDArray[np.bool_], random: np.random.Generator
) -> tuple[Any, int, int]:
    """Weights, a threshold that only wanted rows reach, and how many do: by hill climbing."""
    inside, outside, n = X[wanted], X[~wanted], X.shape[1]
    moves = _moves(n)
    w = (2 * inside[random.integers(len(inside))] - 1) * random.integers(
        1, 5
    )  # cuts off one corner
    idle = best = 0
    while idle < 4:
        neighbours = w + moves
        thresholds = (neighbours @ outside.T).max(axis=1) + 1
        sizes = np.count_nonzero(neighbours @ inside.T >= thresholds[:, None], axis=1)
        k = np.argmax(sizes + random.random(len(sizes)) / 2)  # wander among equals
        idle = 0 if sizes[k] > best else idle + 1
        w, best = neighbours[k], sizes[k]
    return w, int(thresholds[k]), int(best)


def _stars(rows: NDArray[Any]) -> Iterator[tuple[Any, int]]:
    """Units (w, b) that between them fire on just these rows: each on one, and its neighbours."""
    n = rows.shape[1]
    places = 1 << np.arange(n)
    centres = rows.astype(np.int64) @ places
    wanted = np.zeros(1 << n, bool)
    wanted[centres] = True
    around = centres[:, None] ^ np.append(0, places)
    left = wanted.copy()
    for size in range(n + 1, 0, -1):  # greedily: the stars that add the most rows come first
        for k in np.flatnonzero(left[around].sum(axis=1) >= size):
            if np.count_nonzero(left[around[k]]) >= size:
                left[around[k]] = False
                # A step to a wanted neighbour costs 1, any other step 2, and 1 can be spared.
                w = (2 * rows[k] - 1) * (2 - wanted[around[k, 1:]])
                yield w, 1 - int(w @ rows[k])


def _moves(n: int) -> NDArray[np.float32]:
    """Staying put, and each small change to one weight."""
    steps = (step * np.eye(n) for step in (1, -1, 2, -2))
    return np.vstack([np.zeros(n), *steps]).astype(np.float32)
