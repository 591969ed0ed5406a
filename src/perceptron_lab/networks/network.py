"""`lab.Network`: layers of units, whether set by hand, built from logic or trained."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from perceptron_lab.data.given import label_list
from perceptron_lab.errors import InputError
from perceptron_lab.gradients.descent import as_layers
from perceptron_lab.networks import tables
from perceptron_lab.networks.forward import FeedForward, Layer
from perceptron_lab.networks.learning import Backpropagation, backpropagate, descend
from perceptron_lab.networks.logic import gate_layers
from perceptron_lab.proofs.deadline import TIME_LIMIT
from perceptron_lab.proofs.points import Floats, as_points
from perceptron_lab.proofs.proof import Proof, Proofs, answer, one_or_many, pose
from perceptron_lab.writing.document import Block
from perceptron_lab.writing.formats import render


class Network(FeedForward):
    """Layers (W, b), with W[unit][input]. A step unit fires at a score of 0 or more.

    `activation` is "step", "sigmoid", "tanh", "relu" or "identity", or a list with one for each
    layer. `names` labels the inputs and then each layer's units.

    >>> xor = Network([([[1, 1], [1, 1]], [-0.5, -1.5]), ([[1, -1]], [-0.5])])
    >>> xor.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).tolist()
    [0, 1, 1, 0]
    """

    @staticmethod
    def named(name: str) -> "Network":
        """The two networks of the lessons: "xor-thresholds" and "xor-gates"."""
        if name not in LESSONS:
            raise InputError(f"The built-in networks are {' and '.join(LESSONS)}, not {name!r}.")
        return LESSONS[name]()

    def separability(self, X: Any, y: Any) -> Proof | Proofs:
        """`lab.separability` in the hidden space."""
        points = as_points(self.hidden(X, exact=True))
        scope = "in the last hidden layer's outputs" if len(self.layers) > 1 else ""
        questions = pose(points, label_list(y, len(points)), self.names[-2], pairs=False)
        return one_or_many(answer(q._replace(scope=scope), TIME_LIMIT) for q in questions)

    def backpropagate(
        self, x: Any, target: Any, rate: float = 0.5, loss: str = "squared", learn_bias: bool = True
    ) -> Backpropagation:
        """One step of gradient descent on one example. Printing the result shows it in full."""
        return backpropagate(self, x, target, rate, loss, learn_bias, self.with_layers)

    def trained(self, X: Any, y: Any, epochs: int, **settings: Any) -> "Network":
        """A copy after some epochs of uncompiled Adam on 0/1 labels, as in the playground.

        `settings` are `rate`, `batch_size`, `l1`, `l2` and `seed`. For real work, use `lab.MLP`.
        """
        X, y = self._checked(as_points(X).floats), np.asarray(y)
        if y.shape != X.shape[:1] or epochs < 0 or settings.get("batch_size", 1) < 1:
            raise InputError("This takes a label for each row, epochs from 0 and batches from 1.")
        path = descend(self, X, y, **settings)
        return self.with_weights(next(islice(path, epochs, None)))

    def with_layers(self, layers: list[Layer]) -> "Network":
        return Network(layers, self.activations, self.names)

    def with_weights(self, flat: Floats) -> "Network":
        """A copy with other values, given as all the weights and then all the biases."""
        return self.with_layers(list(zip(*as_layers(flat, self.sizes), strict=True)))

    def table(self, X: Any = None, format: str = "text") -> str:
        """A column for each unit. X defaults to every input of 0s and 1s."""
        return render([tables.unit_table(self, X)], format)

    def explain(self, X: Any = None, format: str = "text") -> str:
        """The forward pass of each input, with its numbers put in."""
        return render(tables.forward_passes(self, X), format)

    def document(self) -> Iterator[Block]:
        return tables.description(self)

    def __str__(self) -> str:
        return str(render(self.document(), "text"))

    def __repr__(self) -> str:
        return f"<Network {'-'.join(map(str, self.sizes))}: {', '.join(self.activations)}>"

    def _repr_html_(self) -> str:
        return render(self.document(), "html")


def compose(expression: str) -> Network:
    """A network of named gates. An xor becomes and(or, nand), since no one unit can do it.

    >>> print(compose("and(or(a, b), nand(a, b))").table(format="csv"))
    a,b,"OR(a, b)","NAND(a, b)","AND(OR(a, b), NAND(a, b))"
    0,0,0,1,0
    0,1,1,1,1
    1,0,1,1,1
    1,1,1,0,0
    """
    layers, names = gate_layers(expression)
    return Network(layers, "step", names)


LESSONS: dict[str, Callable[[], Network]] = {
    # h1 is OR and h2 is AND; the output fires for "OR but not AND".
    "xor-thresholds": lambda: Network([([[1, 1], [1, 1]], [-0.5, -1.5]), ([[1, -1]], [-0.5])]),
    "xor-gates": lambda: compose("and(or(x1, x2), nand(x1, x2))"),
}
