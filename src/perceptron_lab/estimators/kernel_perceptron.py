"""`lab.KernelPerceptron`, the perceptron in a feature space that is never built."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.estimators.classifier import Classifier
from perceptron_lab.learners.settings import KernelSettings


class KernelPerceptron(Classifier):
    """The score is Σ αi·yi·K(xi, x), and a mistake on row i adds 1 to αi.

    By default it also learns from rows within a margin, and averages its weights. With any other
    ``keep``, every "auto" gives the textbook rule: "poly", no margin and "ovr".

    Parameters
    ----------
    kernel : {"auto", "rbf", "poly"}, default="auto"
        exp(−gamma·|x − z|²), or (gamma·x·z + coef0)^degree. "auto" is "rbf", unless ``degree``
        or ``coef0`` is given. With a margin, 0.1 is added to "rbf" as a bias.
    degree : int or None, default=None
        None is 4.
    gamma : float or "auto", default="auto"
        "auto" is 1 over the mean squared length of a row.
    coef0 : float or None, default=None
        None is 1.
    margin : float or "auto", default="auto"
        Also update while y·score is at most this. "auto" is 4 times the median of K(x, x); it
        is 0 if ``stop`` is "converged", and up to 64 rows, so that a truth table is learned.
    multiclass : {"auto", "argmax", "ovr"}, default="auto"
        All classes together, which "auto" means, or each against the rest.
    max_iter : int or "auto", default="auto"
        "auto" is 20 with a margin, and 100 without.
    keep : {"auto", "last", "average", "voted"}, default="auto"
        "voted" lets every weight vector vote for as long as it lasted. "auto" is the last after
        an epoch with no update, else the average.
    shuffle : bool, default=True
        Shuffle the rows, once.
    stop, scale, random_state
        As for `Perceptron`.
    class_weight : dict, "balanced" or None, default=None
        Multiplies what a mistake adds to αi, as ``sample_weight`` does.

    Attributes
    ----------
    n_support_ : int
        How many rows the model holds. They are training rows, and are saved with it.
    classes_, n_iter_, mistakes_, converged_, stop_reason_, message_
        As for `Perceptron`.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> KernelPerceptron(degree=2).fit(X, y).predict(X).tolist()
    [0, 1, 1, 0]
    """

    _holder = "model_"

    def __init__(
        self,
        kernel: str = "auto",
        *,
        degree: int | None = None,
        gamma: float | str = "auto",
        coef0: float | None = None,
        margin: float | str = "auto",
        multiclass: str = "auto",
        max_iter: int | str = "auto",
        keep: str = "auto",
        stop: str = "auto",
        scale: bool = True,
        shuffle: bool = True,
        random_state: Any = 0,
        class_weight: Any = None,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.margin = margin
        self.multiclass = multiclass
        self.max_iter = max_iter
        self.keep = keep
        self.stop = stop
        self.scale = scale
        self.shuffle = shuffle
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(KernelSettings, X, y, sample_weight)
        self.n_support_ = len(self._model().weights)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """One score a row for two classes, otherwise one a class. A vote's is from -1 to 1."""
        return self._scores(X)
