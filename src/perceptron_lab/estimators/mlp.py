"""`lab.MLP`, a network trained by backpropagation."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.estimators.classifier import Classifier
from perceptron_lab.learners.settings import NetworkSettings


class MLP(Classifier):
    """A multilayer perceptron. With ``hidden=()`` it is the sigmoid neuron.

    Parameters
    ----------
    hidden : tuple of int, default=(64,)
        The size of each hidden layer.
    activation : {"auto", "relu", "tanh", "sigmoid"}, default="auto"
        "auto" is ReLU, or tanh if a layer has under 32 units, and so none to lose.
    solver : {"adam", "sgd"}, default="adam"
    max_iter : int, default=200
        The most epochs to run from one start.
    batch_size : int, default=200
    learning_rate : float or "auto", default="auto"
        "auto" takes longer steps on smaller networks, and fades over the last third of max_iter.
    momentum : float, default=0.9
        For "sgd".
    l1 : float, default=0.0
    l2 : float or "auto", default="auto"
        Add l1·Σ|w| + l2·Σw²/2 to the mean loss, in scaled units. "auto" is 1 / rows; up to 64
        rows it is 0, so that a truth table is learned exactly.
    loss : {"cross-entropy", "squared"}, default="cross-entropy"
    scale, shuffle, random_state
        As for `Perceptron`.
    stop : {"auto", "converged", "never"}, default="auto"
        "converged" stops once every row is right. "auto" waits until they are confidently right,
        or the loss stops falling. "never" runs ``max_iter`` epochs.
    restarts : int or "auto", default="auto"
        How many new starts to try while rows are still wrong. "auto" is 30 for a tiny problem.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the loss of each class's rows, as ``sample_weight`` does of each row.

    Attributes
    ----------
    network_ : Network
        The trained network, in the units of X.
    loss_curve_ : ndarray of shape (n_iter_,)
    restarts_ : int
    classes_, n_iter_, mistakes_, converged_, stop_reason_, message_
        As for `Perceptron`.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MLP(hidden=(2,)).fit(X, y).predict(X).tolist()
    [0, 1, 1, 0]
    """

    _holder = "network_"

    def __init__(
        self,
        hidden: Any = (64,),
        *,
        activation: str = "auto",
        solver: str = "adam",
        max_iter: int = 200,
        batch_size: int = 200,
        learning_rate: float | str = "auto",
        momentum: float = 0.9,
        l1: float = 0.0,
        l2: float | str = "auto",
        loss: str = "cross-entropy",
        scale: bool = True,
        shuffle: bool = True,
        stop: str = "auto",
        restarts: int | str = "auto",
        random_state: Any = 0,
        class_weight: Any = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.solver = solver
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.l1 = l1
        self.l2 = l2
        self.loss = loss
        self.scale = scale
        self.shuffle = shuffle
        self.stop = stop
        self.restarts = restarts
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        result = self._fit(NetworkSettings, X, y, sample_weight)
        self.loss_curve_, self.restarts_ = np.array(result.losses), result.restarts
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A row of probabilities for each input, in the order of ``classes_``."""
        output = self._scores(X)
        if output.ndim == 1:
            return np.column_stack([1 - output, output])
        output += 1e-300  # sigmoids under the squared loss may all be 0
        return output / output.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
