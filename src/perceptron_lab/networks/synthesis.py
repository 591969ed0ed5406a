"""`lab.synthesize`: from a truth table to the smallest network of step units that we can find."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from perceptron_lab.data.logic import all_inputs, outputs_of
from perceptron_lab.errors import InputError
from perceptron_lab.networks import searching, tables
from perceptron_lab.networks.network import Network
from perceptron_lab.networks.searching import lightest_unit, small_network
from perceptron_lab.networks.shrinking import Layers
from perceptron_lab.proofs import report
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.points import as_points
from perceptron_lab.proofs.proof import Proof, answer, pose
from perceptron_lab.writing.document import Block, Paragraph

MAX_INPUTS = 14


class Circuit(Network):
    """A network that was checked on every input of a truth table.

    `proof` says whether one unit can do it. `minimal` is True if the hidden layer is proven as
    small as it can be or, for one unit, if no whole weights have a smaller total size.
    """

    def __init__(self, layers: Layers, inputs: list[str], proof: Proof, minimal: bool) -> None:
        super().__init__(layers)
        self.names[0] = inputs
        self.proof, self.minimal = proof, minimal

    def document(self) -> Iterator[Block]:
        checked = f"Checked on all {2 ** self.sizes[0]:,} inputs."
        if len(self.layers) == 1:
            smallest = (
                "the smallest whole weights" if self.minimal else "the smallest whole weights found"
            )
            yield Paragraph(f"One unit will do, with {smallest}. {checked}")
        else:
            yield from report.document(self.proof)
            claim = (
                "the proven minimum" if self.minimal else "the fewest found; fewer may be possible"
            )
            yield Paragraph(
                f"Two layers will do, with {self.sizes[1]:,} hidden units: {claim}. {checked}"
            )
        yield from tables.description(self)


def synthesize(
    function: Any, *, names: Sequence[str] | None = None, time_limit: float | None = 5
) -> Circuit:
    """From an expression, or from the outputs for the inputs 00, 01, 10, 11 and so on.

    One unit if that will do, and otherwise two layers with no direct links. Up to four inputs
    the hidden layer is the least possible; beyond, the smallest found in `time_limit` seconds,
    or sooner if that is proved to be the least.

    >>> print(synthesize("a and not b"))
    One unit will do, with the smallest whole weights. Checked on all 4 inputs.
    <BLANKLINE>
      out = [a - b ≥ 1]
    >>> synthesize("0110").sizes
    [2, 2, 1]
    """
    table, inputs = outputs_of(function, MAX_INPUTS)
    if names is not None and len(inputs := list(names)) != len(table).bit_length() - 1:
        raise InputError(f"A table of {len(table)} outputs does not have {len(inputs)} inputs.")
    X, deadline = all_inputs(len(inputs)), Deadline(time_limit)
    points, outputs = as_points(X), table.astype(int).tolist()
    (question,) = pose(points, outputs, inputs, pairs=False)
    proof = answer(question._replace(lines=range(1, len(X) + 1)), None)  # as tables count

    # Inputs that never matter are left out of the search, and get weights of 0.
    cube = table.reshape((2,) * len(inputs))
    used = [j for j in range(len(inputs)) if (cube != np.flip(cube, j)).any()] or [0]
    core = cube[tuple(slice(None) if j in used else 0 for j in range(len(inputs)))].ravel()
    few = len(used) <= searching.MAX_EXHAUSTIVE_INPUTS
    if few and (smallest := searching.smallest_network(core)):
        layers, minimal = smallest, True
    elif proof.w is not None:
        known = np.array([*(proof.w[j] for j in used), proof.b])
        known[-1] = -(all_inputs(len(used)) @ known[:-1])[core].min()
        unit, minimal = lightest_unit(all_inputs(len(used)), core, known, deadline)
        layers = [(unit[None, :-1], unit[-1:])]
    else:
        layers, minimal = small_network(all_inputs(len(used)), core, deadline, 4 if few else 2)
    W = np.zeros((len(layers[0][1]), len(inputs)), np.int64)
    W[:, used] = layers[0][0]
    circuit = Circuit([(W, layers[0][1]), *layers[1:]], inputs, proof, minimal)
    if (circuit.predict(X) != table).any():
        raise AssertionError("the network does not match its truth table")
    return circuit
