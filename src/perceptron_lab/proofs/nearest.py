"""The floating-point search: the point nearest the origin in the hull of the signed rows.

If that point is the origin, the rows that make it conflict. If not, it is the normal of a line.
Nothing here is trusted; it only proposes.
"""

from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.proofs.active_set import ActiveSet, Floats
from perceptron_lab.proofs.deadline import Deadline

_AT_ORIGIN = 1e-13


class Proposal(NamedTuple):
    rows: list[int]  # those that make the nearest point
    amounts: Floats
    w: Floats | None  # None if that point seems to be the origin


def nearest_point(
    Z: Any, positive: Any, deadline: Deadline, bias_input: float = 1.0, enough: float = 0.2
) -> Proposal:
    """Stop once every row's margin is `enough` of the active rows' margin. Rows are about 1 long.

    Each round takes the worst rows of all into a pool, and then works within the pool.
    """
    n, d = Z.shape
    signs = np.where(positive, 1.0, -1.0)
    active = ActiveSet(d + 2)
    pool_size, shortest, idle_rounds = min(n, max(200, min(d, 1000))), np.inf, 0
    while idle_rounds < 3:
        active.refine()
        residual = active.residual
        length = float(np.sqrt(residual @ residual))
        if length < _AT_ORIGIN:
            return Proposal(active.rows, active.amounts, None)
        # A row's shortfall is 0 on the active rows' margin, and length² on the line itself.
        shortfalls = signs * (Z @ residual[:d] + bias_input * residual[d]) + residual[-1]
        shortfalls[active.rows] = 0
        tolerated = (1 - enough) * length**2
        if shortfalls.max() <= tolerated:
            break
        idle_rounds = 0 if length < shortest else idle_rounds + 1
        shortest = min(length, shortest)

        pool = _worst_of_each_class(shortfalls, positive, pool_size)
        rows = np.ones((len(pool), d + 2))
        rows[:, :d] = Z[pool] if isinstance(Z, np.ndarray) else Z[pool].toarray()
        rows[:, d] = bias_input
        rows[:, :-1] *= signs[pool, None]
        usable = ~np.isin(pool, active.rows)
        for _ in range(pool_size if len(pool) == n else pool_size // 4):
            deadline.check()
            shortfalls = (rows @ active.residual) * usable
            worst = shortfalls.argmax()
            squared = active.residual @ active.residual
            if shortfalls[worst] <= (1 - enough) * squared or squared < _AT_ORIGIN**2:
                break
            usable[worst] = False
            active.add(int(pool[worst]), rows[worst])
    return Proposal(active.rows, active.amounts, -active.residual[:d])


def _worst_of_each_class(shortfalls: Floats, positive: Any, size: int) -> Any:
    if size >= len(shortfalls):
        return np.arange(len(shortfalls))
    halves = []
    for rows in (np.flatnonzero(positive), np.flatnonzero(~positive)):
        if len(rows) > size // 2:
            rows = rows[np.argpartition(shortfalls[rows], -size // 2)[-size // 2 :]]
        halves.append(rows)
    return np.concatenate(halves)
