"""A first look at data with thousands of columns, where holding a basis would be costly."""

from typing import Any

import numpy as np

from perceptron_lab.proofs.active_set import Floats
from perceptron_lab.proofs.deadline import Deadline


def squared_hinge(Z: Any, positive: Any, deadline: Deadline) -> tuple[Floats, Floats]:
    """Weights that leave little of Σ max(0, 1 − y·score)², and each row's y·score.

    They separate the rows if that is easy. If not, the lowest rows are the likeliest to conflict.
    """
    from scipy.optimize import minimize

    signs = np.where(positive, 1.0, -1.0)

    def margins(v: Floats) -> Floats:
        return signs * (Z @ v[:-1] + v[-1])  # type: ignore[no-any-return]

    def loss(v: Floats) -> tuple[float, Floats]:
        deadline.check()
        shortfalls = np.maximum(1 - margins(v), 0)
        pull = -signs * shortfalls
        return shortfalls @ shortfalls / 2, np.append(Z.T @ pull, pull.sum())

    def stop_when_clear(intermediate_result: Any) -> None:
        if intermediate_result.fun < 0.1:  # so no row falls short by half
            raise StopIteration

    start, options = np.zeros(Z.shape[1] + 1), {"maxiter": 1000}
    v = minimize(
        loss, start, jac=True, method="L-BFGS-B", callback=stop_when_clear, options=options
    ).x
    return v[:-1], margins(v)
