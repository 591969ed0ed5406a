"""How surprising separability is."""

import math


def chance_separable(n_rows: int, n_columns: int) -> float:
    """The share of all labellings that a line separates, for rows in general position.

    It is Cover's (1965) count, 2·Σ C(n − 1, k) over k from 0 to d, divided by 2ⁿ.

    >>> round(chance_separable(4, 2) * 16)
    14
    """
    if n_columns >= n_rows - 1:
        return 1.0
    all_ways = math.lgamma(n_rows) - (n_rows - 1) * math.log(2)
    logs = (all_ways - math.lgamma(k + 1) - math.lgamma(n_rows - k) for k in range(n_columns + 1))
    return min(math.fsum(map(math.exp, logs)), 1.0)
