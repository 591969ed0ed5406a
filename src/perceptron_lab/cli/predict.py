"""perceptron predict"""

import json as json_text
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from perceptron_lab.cli.options import Data, DayFirst, Reading, Words
from perceptron_lab.cli.output import emit, note
from perceptron_lab.cli.streaming import Stream, streamed_files
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import csv_cell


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
    stream: Stream = None,
    reading: Reading = Reading(),
) -> None:
    """Print a model's prediction for each row of a table, in order, as CSV."""
    from perceptron_lab.data.columns.encoder import Encoder, Feature
    from perceptron_lab.data.columns.kinds import SPARSE_INPUT
    from perceptron_lab.data.table import ReadOptions
    from perceptron_lab.models.file import read_model

    files = streamed_files(data, stream)
    check_destinations([(output, "text")], model, data, *files)
    trained, _ = read_model(model)
    if index_base is not None and trained.layout and trained.layout.label is None:
        indices = range(index_base, index_base + trained.encoder.width)
        encoder = Encoder([Feature(SPARSE_INPUT, indices=indices)])
        trained = replace(trained, layout=None, encoder=encoder)
    options = ReadOptions(**vars(reading))
    if files:
        from perceptron_lab.training.streaming.predicting import predict_chunks

        chunks = _noted(data, predict_chunks(trained, data, files, options, label, day_first))
    else:
        chunks = _whole(trained, trained.read(data, options), copy, label, day_first)
    emit((_json_lines if json else _csv_lines)(chunks, trained.classes, copy, scores), output)


def _whole(
    trained: Any, table: Any, copy: list[str] | None, label: str | None, day_first: bool | None
) -> Iterator[Any]:
    _copied(table, copy)  # a wrong name is refused before the work
    result = trained.apply(table, label, day_first)
    read_as = f"{table.source}: {count(len(table), 'row')}, from line {table.lines[0]}."
    note(" ".join([read_as, *table.notes]))
    note(*result.notes)
    _note_accuracy(result.accuracy)
    yield table, result


def _copied(table: Any, copy: list[str] | None) -> list[tuple[str, Any]]:
    from perceptron_lab.data.columns.names import find_all

    if not copy:
        return []
    if table.sparse:
        raise InputError(f"{table.source} is svmlight, so it has no columns to copy.")
    names = dict.fromkeys(find_all(table, copy, "--copy"))
    return [(name, table.text(name).fill_null("").to_list()) for name in names]


def _csv_lines(
    chunks: Iterable[Any], classes: list[str], copy: list[str] | None, scores: bool
) -> Iterator[str]:
    """The header, and then each chunk's rows as one text."""
    import numpy as np

    safe = np.array(list(map(csv_cell, classes)), object)  # once a class, not once a row
    for number, (table, result) in enumerate(chunks):
        copied, predictions = _copied(table, copy), safe[result.codes].tolist()
        header = [*(name for name, _ in copied), "prediction"]
        columns = [*(map(csv_cell, cells) for _, cells in copied), predictions]
        if scores:
            header += ["score"] if len(classes) == 2 else [f"score {c}" for c in classes]
            columns += [map(repr, column) for column in result.scores.T.tolist()]
        if not number:
            yield ",".join(map(csv_cell, header))
        rows = map(",".join, zip(*columns, strict=True)) if len(columns) > 1 else predictions
        yield "\n".join(rows)


def _json_lines(
    chunks: Iterable[Any], classes: list[str], copy: list[str] | None, scores: bool
) -> Iterator[str]:
    import numpy as np

    report: dict[str, Any] = {"rows": 0, "accuracy": None, "predictions": []}
    labelled = right = 0
    for table, result in chunks:
        report["rows"] += len(table)
        report["predictions"] += np.array(classes, object)[result.codes].tolist()
        labelled, right = labelled + result.labelled, right + _right(result)
        for name, cells in _copied(table, copy):
            report.setdefault("copied", {}).setdefault(name, []).extend(cells)
        if scores:
            report.setdefault("scores", []).extend(result.scores.tolist())
    yield json_text.dumps(report | {"accuracy": right / labelled if labelled else None})


def _noted(data: str, chunks: Iterable[Any]) -> Iterator[Any]:
    """The same chunks, with the notes on all of them shown after the last."""
    rows = labelled = right = 0
    noted: dict[str, str] = {}
    for table, result in chunks:
        yield table, result
        rows, labelled = rows + len(table), labelled + result.labelled
        right += _right(result)
        for remark in [*table.notes, *result.notes]:
            place = f"{table.where(0)} to {table.lines[-1]}: " * (remark in result.notes)
            # Each kind of remark is made once, for the first chunk that it applies to.
            noted.setdefault(re.sub(r" \d[\d,]* \w+|'.*'", "", remark), place + remark)
    note(f"{data}: {count(rows, 'row')}, streamed.", *noted.values())
    _note_accuracy(right / labelled if labelled else None)


def _right(result: Any) -> int:
    right: int = round((result.accuracy or 0) * result.labelled)
    return right


def _note_accuracy(accuracy: float | None) -> None:
    if accuracy is not None:
        note(f"Accuracy on the rows with a label: {accuracy:.2%}")
