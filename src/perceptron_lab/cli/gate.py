"""perceptron gate"""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from perceptron_lab.cli.drawing import check_plot, draw
from perceptron_lab.cli.options import Output, Positive, Reading
from perceptron_lab.cli.output import emit
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

if TYPE_CHECKING:
    from perceptron_lab.networks.network import Network

_MOST_INPUTS_IN_A_TABLE = 5


def gate(
    function: Annotated[
        str,
        Parameter(
            allow_leading_hyphen=True,
            help='An expression such as "a xor b", outputs such as 0110, a file with a whole truth '
            "table, or one of the lessons' networks: xor-thresholds and xor-gates.",
        ),
    ],
    /,
    *more: Annotated[str, Parameter(show=False)],
    as_written: Annotated[
        bool, Parameter(help="Make a unit of each gate in the expression.")
    ] = False,
    explain: Annotated[bool, Parameter(help="Spell out each input's forward pass.")] = False,
    time_limit: Annotated[float, Parameter(help="Seconds to search, past four inputs.")] = 5,
    label: Annotated[
        str | None,
        Parameter(help="A file's output column; by default the one named out, or the last."),
    ] = None,
    positive: Positive = None,
    plot: Annotated[Path | None, Parameter(help="Draw the network, as PNG, SVG or PDF.")] = None,
    out: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """Build the smallest network of step units for a logical function."""
    from perceptron_lab.data import builtin
    from perceptron_lab.data.logic import GATES, parse_logic
    from perceptron_lab.networks import tables
    from perceptron_lab.networks.network import LESSONS, compose
    from perceptron_lab.networks.synthesis import Circuit, synthesize

    function = " ".join([function, *more])  # an expression may come without its quotes
    format = out.chosen()
    check_plot(plot)
    check_destinations([(out.output, "text"), (plot, "figure")], function)
    is_file = function == "-" or os.path.isfile(function) or re.search(r"\.\w+$", function)
    if positive is not None and (as_written or not is_file):
        raise InputError(
            "--positive chooses among a file's outputs. Negate an expression with not."
        )
    network: Network
    if function in LESSONS:
        network = LESSONS[function]()
    elif as_written:
        network = compose(function)
    elif is_file or (function.lower().startswith("parity") and builtin.is_meant(function)):
        from perceptron_lab.data.columns.truth_table import truth_table
        from perceptron_lab.data.readers import read
        from perceptron_lab.data.table import ReadOptions

        outputs, names = truth_table(read(function, ReadOptions(**vars(reading))), label, positive)
        network = synthesize(outputs, names=names, time_limit=time_limit)
    elif function.isidentifier() and parse_logic(function)[0] == function:
        raise InputError(f"{function!r} is no file and no gate. The gates are: {', '.join(GATES)}.")
    else:
        network = synthesize(function, time_limit=time_limit)

    draw(plot, lambda figures: figures.network(network))
    if format == "json":
        layers = [{"W": W.tolist(), "b": b.tolist()} for W, b in network.layers]
        summary = {"inputs": network.names[0], "hidden": network.sizes[1:-1], "layers": layers}
        if isinstance(network, Circuit):
            summary |= {"separable": network.proof.separable, "minimal": network.minimal}
        emit([json.dumps(summary)], out.output)
        return
    blocks = [] if format == "csv" else list(network.document())
    if format == "csv" or network.sizes[0] <= _MOST_INPUTS_IN_A_TABLE:
        blocks.append(tables.unit_table(network))
    if explain:
        blocks += tables.forward_passes(network)
    emit(write(blocks, format, out.standalone), out.output)
