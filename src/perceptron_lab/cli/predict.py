"""perceptron predict"""

import json as json_text
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from perceptron_lab.cli.options import Data, DayFirst, Reading, Words
from perceptron_lab.cli.output import emit, note
from perceptron_lab.errors import InputError
from perceptron_lab.writing import csv
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import check_destinations


def predict(
    model: Annotated[Path, Parameter(help="A file from `train -o` or lab.save.")],
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", help="Write to this file.")] = None,
    copy: Annotated[Words | None, Parameter(help="Columns, such as an ID, to repeat.")] = None,
    scores: Annotated[bool, Parameter(help="Add each row's scores.")] = False,
    label: Annotated[str | None, Parameter(help="The column of true classes.")] = None,
    index_base: Annotated[
        Literal[0, 1] | None, Parameter(help="The first svmlight index, for a model from lab.save.")
    ] = None,
    day_first: DayFirst = None,
    json: Annotated[bool, Parameter(help="Print JSON, with the accuracy.")] = False,
    reading: Reading = Reading(),
) -> None:
    """Print a model's prediction for each row of a table, in order, as CSV."""
    import numpy as np

    from perceptron_lab.data.columns.indexed import IndexEncoding
    from perceptron_lab.data.columns.names import find_all
    from perceptron_lab.data.table import ReadOptions, Table
    from perceptron_lab.training.model_file import read_model

    check_destinations([output], model, data)
    trained, _ = read_model(model)
    if index_base is not None and trained.layout and trained.layout.label is None:
        trained = replace(
            trained, layout=None, encoding=IndexEncoding(index_base, trained.encoding.width)
        )
    if reading.decimal:
        trained = replace(trained, decimal_comma=False)
    table = trained.read(data, ReadOptions(**vars(reading)))
    if copy and not isinstance(table, Table):
        raise InputError(f"{table.source} is svmlight, so it has no columns to copy.")
    result = trained.apply(table, label, day_first)
    copied: list[tuple[str, Any]] = []
    if isinstance(table, Table):
        copied = [
            (name, table.text(name).fill_null("").to_list())
            for name in find_all(table, copy or (), "--copy")
        ]
    read_as = f"{table.source}: {count(len(table), 'row')}, from line {table.lines[0]}."
    spaced = bool(table.lines[-1] - table.lines[0] >= len(table))
    note(
        " ".join([read_as, *table.notes, *["Empty lines between rows get no prediction."] * spaced])
    )
    note(*result.notes)
    if result.accuracy is not None:
        note(f"Accuracy on the rows with a label: {result.accuracy:.2%}")

    if json:
        report = {
            "rows": len(table),
            "accuracy": result.accuracy,
            "predictions": np.array(trained.classes, object)[result.codes].tolist(),
        }
        report |= {"copied": dict(copied)} if copied else {}
        emit(
            [json_text.dumps(report | ({"scores": result.scores.tolist()} if scores else {}))],
            output,
        )
        return
    # Each class is made safe once, not once a row.
    predictions = np.array(list(map(csv.cell, trained.classes)), object)[result.codes].tolist()
    header = [*(name for name, _ in copied), "prediction"]
    columns = [*(map(csv.cell, cells) for _, cells in copied), predictions]
    if scores:
        header += (
            ["score"] if len(trained.classes) == 2 else [f"score {c}" for c in trained.classes]
        )
        columns += [map(repr, column) for column in result.scores.T.tolist()]
    body = "\n".join(map(",".join, zip(*columns, strict=True)) if len(columns) > 1 else predictions)
    emit([",".join(map(csv.cell, header)), body], output)
