"""perceptron predict"""

import json as json_text
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from cyclopts import Parameter

from perceptron_lab.cli.options import Data, DayFirst, Reading, Stream, Words
from perceptron_lab.cli.output import emit, note
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import csv_cell, render

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from perceptron_lab.data.table import Table
    from perceptron_lab.models.model import Model
    from perceptron_lab.models.predicting import TableScorer


class _Wanted(NamedTuple):
    copied: list[str]
    scores: bool
    probabilities: bool
    top: int


class _Answers(NamedTuple):
    """For one chunk. An empty row has codes of -1 and NaNs; an array not wanted has no columns."""

    table: "Table"
    codes: "NDArray[Any]"
    scores: "NDArray[Any]"
    probabilities: "NDArray[Any]"
    top: "NDArray[Any]"
    top_probabilities: "NDArray[Any]"


def predict(
    model: Annotated[Path, Parameter(help="A file from `train -o` or lab.save.")],
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", help="Write to this file.")] = None,
    copy: Annotated[Words | None, Parameter(help="Columns, such as an ID, to repeat.")] = None,
    scores: Annotated[bool, Parameter(help="Add each row's scores.")] = False,
    probabilities: Annotated[bool, Parameter(help="Add each class's probability.")] = False,
    top: Annotated[
        int | None, Parameter(help="Add this many likeliest classes, with their probabilities.")
    ] = None,
    threshold: Annotated[
        float | None,
        Parameter(
            help="With two classes, predict the positive one from this probability up. "
            "With more, predict nothing where the likeliest is below it."
        ),
    ] = None,
    label: Annotated[str | None, Parameter(help="The column of true classes.")] = None,
    index_base: Annotated[
        Literal[0, 1] | None, Parameter(help="The index from which this svmlight file counts.")
    ] = None,
    day_first: DayFirst = None,
    json: Annotated[bool, Parameter(help="Print JSON, with the metrics.")] = False,
    stream: Stream = None,
    reading: Reading = Reading(),
) -> None:
    """Print a model's prediction for each row of a table, in order, as CSV."""
    from perceptron_lab.data.columns.names import find_all
    from perceptron_lab.data.readers.files import streamed_files
    from perceptron_lab.models import metrics
    from perceptron_lab.models.file import read_model

    if top is not None and top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
    check_destinations([(output, "text")], model, data, *streamed_files(data, None))
    trained, _ = read_model(model)
    if probabilities or top:
        trained.checked_calibration()
    scorer = trained.scorer(
        data,
        label=label,
        day_first=day_first,
        index_base=index_base,
        stream=stream,
        threshold=threshold,
        **vars(reading),
    )
    if copy and scorer.head.sparse:
        raise InputError(f"{data} is svmlight, so it has no columns to copy.")
    copied = list(dict.fromkeys(find_all(scorer.head, copy or scorer.head.file_columns, "--copy")))
    wanted = _Wanted(copied, scores, probabilities, min(top or 0, len(trained.classes)))
    lines = _json_lines if json else _csv_lines
    emit(lines(scorer, trained, wanted), output)
    note(*scorer.notes("standard input" if data == "-" else data))
    if not json and (accuracy := scorer.metrics.accuracy) is not None:
        summary = scorer.metrics.summary(trained.classes)
        text = render(metrics.document(summary, accuracy, "labelled rows"), "text")
        note(*text.splitlines())


def _cells(table: "Table", name: str) -> list[str]:
    """As written: an ID of NA is no gap."""
    return table.columns[name].text(frozenset({""})).fill_null("").to_list()


def _answers(scorer: "TableScorer", model: "Model", wanted: _Wanted) -> Iterator[_Answers]:
    import numpy as np

    with_probabilities = wanted.probabilities or wanted.top > 0
    for table, (codes, scores) in scorer.chunks(wanted.scores or with_probabilities):
        nothing = np.empty((len(table), 0))
        probabilities, top = nothing, nothing.astype(np.intp)
        if with_probabilities:
            assert scores is not None
            calibration = model.checked_calibration()
            probabilities = calibration.probabilities(model.predictor, scores, codes)
        if wanted.top:
            top = np.argsort(-probabilities, axis=1, kind="stable")[:, : wanted.top]
            top[np.isnan(probabilities[:, 0])] = -1
        yield _Answers(
            table=table,
            codes=codes,
            scores=scores if wanted.scores and scores is not None else nothing,
            probabilities=probabilities if wanted.probabilities else nothing,
            top=top,
            top_probabilities=np.take_along_axis(probabilities, top, axis=1),
        )


def _csv_lines(scorer: "TableScorer", model: "Model", wanted: _Wanted) -> Iterator[str]:
    """The header, and then each chunk's rows as one text."""
    import numpy as np

    classes, header = model.classes, [*wanted.copied, "prediction"]
    if wanted.scores:
        header += ["score"] if len(classes) == 2 else [f"score {c}" for c in classes]
    if wanted.probabilities:
        header += [f"probability {c}" for c in classes]
    for rank in range(1, wanted.top + 1):
        header += [f"top {rank}", f"top {rank} probability"]
    # CSV readers skip a blank line, which would move every later prediction up.
    empty = '""' if len(header) == 1 else ""
    labels = np.array([*map(csv_cell, classes), empty], object)
    for number, found in enumerate(_answers(scorer, model, wanted)):
        if number == 0:
            yield ",".join(map(csv_cell, header))
        columns: list[Iterable[str]] = [
            map(csv_cell, _cells(found.table, name)) for name in wanted.copied
        ]
        columns.append(labels[found.codes].tolist())
        columns += map(_csv_numbers, [*found.scores.T, *found.probabilities.T])
        for codes, probabilities in zip(found.top.T, found.top_probabilities.T, strict=True):
            columns += [labels[codes].tolist(), _csv_numbers(probabilities)]
        rows = map(",".join, zip(*columns, strict=True)) if len(columns) > 1 else columns[0]
        yield "\n".join(rows)


def _csv_numbers(column: "NDArray[Any]") -> Iterable[str]:
    return ("" if math.isnan(number) else repr(number) for number in column.tolist())


def _json_lines(scorer: "TableScorer", model: "Model", wanted: _Wanted) -> Iterator[str]:
    import numpy as np

    labels = np.array([*model.classes, None], object)
    report: dict[str, Any] = {"rows": 0, "accuracy": None, "classes": model.classes}
    report["predictions"] = []
    for found in _answers(scorer, model, wanted):
        report["rows"] += len(found.table)
        report["predictions"] += labels[found.codes].tolist()
        for name in wanted.copied:
            report.setdefault("copied", {}).setdefault(name, []).extend(_cells(found.table, name))
        for key, numbers in [("scores", found.scores), ("probabilities", found.probabilities)]:
            if numbers.shape[1]:
                rows = (None if math.isnan(row[0]) else row for row in numbers.tolist())
                report.setdefault(key, []).extend(rows)
        if wanted.top:
            ranked = zip(labels[found.top].tolist(), found.top_probabilities.tolist(), strict=True)
            report.setdefault("top", []).extend(
                None if names[0] is None else dict(zip(names, values, strict=True))
                for names, values in ranked
            )
    report["accuracy"] = scorer.metrics.accuracy
    yield json_text.dumps(report | scorer.metrics.summary(model.classes))
