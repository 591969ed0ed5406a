"""A table of 0s and 1s, or of true and false, as the outputs of a logical function."""

import numpy as np

from perceptron_lab.data.columns.names import find, fold
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.rules.classes import class_order
from perceptron_lab.rules.numbers import exact_or_none

_WORDS = dict.fromkeys(["f", "false", "no"], 0) | dict.fromkeys(["t", "true", "yes"], 1)
_NUMBERS = {-1: 0, 0: 0, 1: 1}
_OUTPUT_NAMES = ("out", "output", "label", "class", "target", "result")


def truth_table(
    table: Table, label: str | None, positive: str | None = None
) -> tuple[list[int], list[str] | None]:
    """The outputs in binary order, and the inputs' names if the table has any."""
    if len(table.names) < 2:
        raise InputError(f"{table.source} needs a column for each input, and one for the output.")
    named = [name for name in table.names if fold(name) in _OUTPUT_NAMES]
    output = find(table, label, "--label") if label else (named or table.names)[-1]
    inputs = [name for name in table.names if name != output]
    outputs: dict[tuple[int, ...], int] = {}
    bits = np.column_stack(
        [*(_bits(table, name) for name in inputs), _outputs(table, output, positive)]
    )
    for row, (*x, y) in enumerate(bits.tolist()):
        if outputs.setdefault(tuple(x), y) != y:
            raise InputError(f"{table.where(row)}: these inputs had another output earlier.")
    if len(outputs) != 2 ** len(inputs):
        raise InputError(
            f"{table.source} has {len(outputs):,} of the 2^{len(inputs)} rows of a whole truth "
            "table. For other data, use `perceptron solve`."
        )
    return [outputs[x] for x in sorted(outputs)], inputs if table.has_header else None


def _outputs(table: Table, name: str, positive: str | None) -> list[int]:
    """Bits, or any two classes."""
    texts = table.text(name).to_list()
    are_bits = all(
        text is None or text.lower() in _WORDS or exact_or_none(text) in _NUMBERS for text in texts
    )
    if None not in texts and (positive is not None or (len(set(texts)) == 2 and not are_bits)):
        firing = class_order(set(texts), positive)[-1]
        return [int(text == firing) for text in texts]
    return _bits(table, name)


def _bits(table: Table, name: str) -> list[int]:
    bits = []
    for row, (text, number) in enumerate(
        zip(table.text(name), table.numbers(name).values, strict=True)
    ):
        bit = _NUMBERS.get(number, _WORDS.get((text or "").lower()))
        if bit is None:
            found = "is empty" if text is None else f"holds {text!r}"
            raise InputError(f"{table.where(row, name)} {found}; it needs 0, 1, true or false.")
        bits.append(bit)
    return bits
