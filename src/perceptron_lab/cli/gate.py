"""perceptron gate"""

import json
import os
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from perceptron_lab.cli.options import Output, Reading
from perceptron_lab.cli.output import emit
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

if TYPE_CHECKING:
    from perceptron_lab.networks.network import Network

_MOST_INPUTS_IN_A_TABLE = 5
_BITS = dict.fromkeys(["0", "-1", "f", "false", "no"], 0) | dict.fromkeys(
    ["1", "+1", "t", "true", "yes"], 1
)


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
    *,
    as_written: Annotated[
        bool, Parameter(help="Make a unit of each gate in the expression.")
    ] = False,
    explain: Annotated[bool, Parameter(help="Spell out each input's forward pass.")] = False,
    time_limit: Annotated[float, Parameter(help="Seconds to search, past four inputs.")] = 5,
    label: Annotated[
        str | None, Parameter(help="A file's output column; the last by default.")
    ] = None,
    out: Output = Output(),
    reading: Reading = Reading(),
) -> None:
    """Build the smallest network of step units for a logical function."""
    from perceptron_lab.data import builtin
    from perceptron_lab.networks import gates, tables
    from perceptron_lab.networks.synthesis import Circuit, synthesize

    format = out.chosen()
    check_destinations([out.output], function)
    is_file = (
        function == "-" or os.path.isfile(function) or function.lower().endswith((".csv", ".xlsx"))
    )
    network: Network
    if function in gates.LESSONS:
        network = gates.LESSONS[function]()
    elif as_written:
        network = gates.compose(function)
    elif is_file or (function.lower().startswith("parity") and builtin.is_meant(function)):
        outputs, names = _read_truth_table(function, reading, label)
        network = synthesize(outputs, names=names, time_limit=time_limit)
    else:
        network = synthesize(function, time_limit=time_limit)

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


def _read_truth_table(
    path: str, reading: Reading, label: str | None
) -> tuple[Any, list[str] | None]:
    import numpy as np

    from perceptron_lab.data.columns.names import find
    from perceptron_lab.data.readers import read
    from perceptron_lab.data.table import ReadOptions, Table

    table = read(path, ReadOptions(**vars(reading)))
    if not isinstance(table, Table) or len(table.names) < 2:
        raise InputError(f"{path} needs a column for each input, and one for the output.")
    output = find(table, label, "--label") if label else table.names[-1]
    inputs = [name for name in table.names if name != output]
    bits = np.empty((len(table), len(table.names)), np.int64)
    for j, name in enumerate([*inputs, output]):
        for row, cell in enumerate(table.text(name)):
            word = (cell or "").lower().removesuffix(".0").removesuffix(",0")
            if word not in _BITS:
                raise InputError(f"{table.where(row, name)}: {cell!r} is not 0, 1, true or false.")
            bits[row, j] = _BITS[word]
    outputs: dict[tuple[int, ...], int] = {}
    for row, (*x, y) in enumerate(bits.tolist()):
        if outputs.setdefault(tuple(x), y) != y:
            raise InputError(
                f"{table.where(row)}: an earlier row gives these inputs another output."
            )
    if len(outputs) != 2 ** len(inputs):
        raise InputError(
            f"{path} has {len(outputs):,} of the 2^{len(inputs)} rows of a whole truth table. "
            "For other data, use `perceptron solve`."
        )
    return [outputs[x] for x in sorted(outputs)], inputs if table.has_header else None
