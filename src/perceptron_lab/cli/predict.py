"""perceptron predict"""

import json as json_text
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from perceptron_lab.cli.options import Data, DayFirst, Reading, Stream, Words
from perceptron_lab.cli.output import emit, note
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import csv_cell

if TYPE_CHECKING:
    from perceptron_lab.data.table import Table
    from perceptron_lab.models.predicting import TableScorer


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
        Literal[0, 1] | None, Parameter(help="The index from which this svmlight file counts.")
    ] = None,
    day_first: DayFirst = None,
    json: Annotated[bool, Parameter(help="Print JSON, with the accuracy.")] = False,
    stream: Stream = None,
    reading: Reading = Reading(),
) -> None:
    """Print a model's prediction for each row of a table, in order, as CSV."""
    from perceptron_lab.data.columns.names import find_all
    from perceptron_lab.data.readers.files import streamed_files
    from perceptron_lab.models.file import read_model

    check_destinations([(output, "text")], model, data, *streamed_files(data, None))
    trained, _ = read_model(model)
    scorer = trained.scorer(
        data,
        label=label,
        day_first=day_first,
        index_base=index_base,
        stream=stream,
        **vars(reading),
    )
    if copy and scorer.head.sparse:
        raise InputError(f"{data} is svmlight, so it has no columns to copy.")
    copied = list(dict.fromkeys(find_all(scorer.head, copy or [], "--copy")))
    lines = _json_lines if json else _csv_lines
    emit(lines(scorer, trained.classes, copied, scores), output)
    note(*scorer.notes("standard input" if data == "-" else data))


def _cells(table: "Table", name: str) -> list[str]:
    """As written: an ID of NA is no gap."""
    return table.columns[name].text(frozenset({""})).fill_null("").to_list()


def _csv_lines(
    scorer: "TableScorer", classes: list[str], copied: list[str], with_scores: bool
) -> Iterator[str]:
    """The header, and then each chunk's rows as one text."""
    import numpy as np

    header = [*copied, "prediction"]
    if with_scores:
        header += ["score"] if len(classes) == 2 else [f"score {c}" for c in classes]
    # CSV readers skip a blank line, which would move every later prediction up.
    empty = '""' if len(header) == 1 else ""
    labels = np.array([*map(csv_cell, classes), empty], object)
    for number, (table, (codes, scores)) in enumerate(scorer.chunks(with_scores)):
        if number == 0:
            yield ",".join(map(csv_cell, header))
        columns: list[Iterable[str]] = [map(csv_cell, _cells(table, name)) for name in copied]
        columns.append(labels[codes].tolist())
        if scores is not None:
            for unit in scores.T.tolist():
                columns.append("" if math.isnan(score) else repr(score) for score in unit)
        rows = map(",".join, zip(*columns, strict=True)) if len(columns) > 1 else columns[0]
        yield "\n".join(rows)


def _json_lines(
    scorer: "TableScorer", classes: list[str], copied: list[str], with_scores: bool
) -> Iterator[str]:
    import numpy as np

    labels = np.array([*classes, None], object)
    report: dict[str, Any] = {"rows": 0, "accuracy": None, "predictions": []}
    for table, (codes, scores) in scorer.chunks(with_scores):
        report["rows"] += len(table)
        report["predictions"] += labels[codes].tolist()
        for name in copied:
            report.setdefault("copied", {}).setdefault(name, []).extend(_cells(table, name))
        if scores is not None:
            rows = (None if math.isnan(row[0]) else row for row in scores.tolist())
            report.setdefault("scores", []).extend(rows)
    yield json_text.dumps(report | {"accuracy": scorer.accuracy})
