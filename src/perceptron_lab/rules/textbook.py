"""The perceptron algorithm as lecture notes give it, for reading. Nothing else calls it.

`lab.Perceptron(scale=False, keep="last", shuffle=False, stop="converged")` finds the same weights.
"""

from collections.abc import Sequence


def train(
    X: Sequence[Sequence[float]], y: Sequence[int], rate: float = 1, max_epochs: int = 1000
) -> tuple[list[float], float]:
    """Weights w and a bias b, for labels y of +1 and -1."""
    w: list[float] = [0] * len(X[0])
    b: float = 0
    for _ in range(max_epochs):
        mistakes = 0
        for x, label in zip(X, y, strict=True):
            score = sum(w[j] * x[j] for j in range(len(w))) + b
            if label * score <= 0:
                for j in range(len(w)):
                    w[j] += rate * label * x[j]
                b += rate * label
                mistakes += 1
        if mistakes == 0:
            break
    return w, b
