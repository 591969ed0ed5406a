"""Read a new file with what a model remembers of its training file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.matching import Layout, match_columns
from perceptron_lab.data.readers import Reader, reader
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError


def read_for_model(
    source: str | Path | Reader,
    options: ReadOptions,
    layout: Layout,
    inputs: Sequence[Input],
    classes: Sequence[str],
) -> Table:
    read = reader(source)
    if layout.has_header:
        options = replace(options, expected_names=layout.names)
    elif options.header is None and all(c.kind in (Kind.TEXT, Kind.CATEGORICAL) for c in inputs):
        options = replace(options, header=False)  # nothing could tell a header from a row
    if [column.kind for column in inputs] != [Kind.TEXT] or options.separator:
        return read(options)

    # For a model of one text, a file may be bare messages, whose commas divide nothing.
    try:
        table = read(options)
        if not table.sparse and (len(table.names) > 1 or table.has_header):
            match_columns(table, layout, [inputs[0].name], classes, None)
            return table
        failure = None
    except InputError as error:
        failure = error
    with suppress(InputError):
        lines = read(replace(options, separator="none", header=False, skip=options.skip or 0))
        if not lines.sparse and len(lines.names) == 1:
            firsts = lines.text(lines.names[0]).str.extract(r"^([^,;\t]*)[,;\t]").str.to_lowercase()
            # A file that has a header or labels is a table with a fault, not bare messages.
            if not firsts.is_in([word.lower() for word in (*classes, *layout.names)]).any():
                return lines
    if failure:
        raise failure
    return table
