"""perceptron quiz"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from perceptron_lab.cli.options import Columns, Data, Output, Reading, TraceOptions
from perceptron_lab.cli.output import emit, note
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import listing
from perceptron_lab.writing.files import check_destinations, replacing
from perceptron_lab.writing.formats import write

if TYPE_CHECKING:
    from perceptron_lab.tracing.running import Trace

MAX_EXERCISES = 500


@Parameter(name="*", group=Group("The exercise", sort_key=0))
@dataclass(kw_only=True)
class Shape:
    updates: Annotated[
        int | None, Parameter(help="How many updates an exercise takes; 3 by default.")
    ] = None
    ties: Annotated[bool | None, Parameter(negative="--no-ties", help="Include a score of 0.")] = (
        None
    )
    rows: Annotated[int | None, Parameter(help="The rows of an exercise; 4 by default.")] = None
    inputs: Annotated[int | None, Parameter(help="The inputs of each row; 2 by default.")] = None


@Parameter(name="*", group=Group("Output", sort_key=7))
@dataclass(kw_only=True)
class SheetOutput(Output):
    as_: Annotated[
        Literal["text", "markdown", "latex", "html", "csv", "json", "xlsx", "moodle"] | None,
        Parameter(
            name="--as",
            help="The format; by default, that of the file's ending, or text. "
            "A Moodle file holds the answers.",
        ),
    ] = None  # type: ignore[assignment]

    def chosen(self, *unsupported: str) -> str:
        if self.output and self.output.suffix.lower() == ".xlsx" and not (self.as_ or self.json):
            self.as_ = "xlsx"
        return super().chosen(*unsupported)


def quiz(
    data: Data = "",
    /,
    *,
    mark: Annotated[
        str | None, Parameter(help="Mark this CSV or xlsx table. Repeat the exercise's options.")
    ] = None,
    count: Annotated[int, Parameter(help="How many exercises, with seeds from --seed up.")] = 1,
    key: Annotated[Path | None, Parameter(help="Put the answer key in this file.")] = None,
    with_key: Annotated[bool, Parameter(help="Put the answer key after the sheet.")] = False,
    shape: Shape = Shape(),
    options: TraceOptions = TraceOptions(),
    out: SheetOutput = SheetOutput(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Make exercises with an answer key, or mark a student's table. DATA sets your own exercise."""
    from perceptron_lab.cli.trace import trace_data
    from perceptron_lab.tracing.quiz import handout

    format = out.chosen("xlsx", "moodle") if mark else out.chosen()
    kind: Literal["workbook", "text"] = "workbook" if format == "xlsx" else "text"
    check_destinations([(out.output, kind), (key, "text")], data, mark)
    if format == "xlsx" and not out.output:
        raise InputError("A workbook needs a file: give -o sheet.xlsx.")
    as_key = None if format in ("xlsx", "moodle", "json") else out.as_
    key_format = SheetOutput(as_=as_key, output=key).chosen("json", "xlsx")
    single = bool(data or mark or format in ("csv", "xlsx") or (key and key_format == "csv"))
    if not 1 <= count <= (1 if single else MAX_EXERCISES):
        raise InputError(
            f"--count takes 1 to {MAX_EXERCISES}, and only 1 with DATA, --mark, CSV or xlsx."
        )
    if mark:
        _refuse(_given({"key": key, "with_key": with_key or None}), "with --mark")
    if data:
        _refuse(_given(vars(shape)), "with DATA, which is the exercise")
        quizzes = [handout.Quiz(trace_data(data, options, reading, columns))]
    else:
        _refuse(_given(vars(columns), vars(Columns())), "without DATA")
        if not mark:
            _refuse(_given(vars(reading), vars(Reading())), "without DATA or --mark")
        settings = exercise_settings(shape, options)
        quizzes = [
            handout.quiz(
                options.seed + n, title=f"Exercise {n + 1}" if count > 1 else "Exercise", **settings
            )
            for n in range(count)
        ]
    if mark:
        _mark(quizzes[0].run, mark, out, Reading() if data else reading)
        return
    sheets = handout.sheets(quizzes, format, with_key, out.standalone)
    if isinstance(sheets, str):
        emit([sheets], out.output)
    elif out.output:
        with replacing(out.output, kind) as file:
            file.write(sheets)
    if key:
        emit([handout.keys(quizzes, key_format, out.standalone)], key)
    elif not (with_key or format == "moodle" or out.output):
        note("For the answer key, add --key FILE or --with-key.")


def exercise_settings(shape: Shape, options: TraceOptions) -> dict[str, Any]:
    """The keywords for `lab.quiz` and `lab.assign` that the user chose."""
    from perceptron_lab.cli.trace import trace_settings

    _refuse(_given({"bipolar": options.bipolar or None}), "without DATA")
    if options.rule == "delta":
        _refuse(_given({"updates": shape.updates}), "with the delta rule: give --epochs")
    return _given(vars(shape)) | trace_settings(options, 4 if shape.rows is None else shape.rows)


def _given(options: dict[str, Any], defaults: dict[str, Any] | None = None) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value != (defaults or {}).get(name)}


def _refuse(options: dict[str, Any], when: str) -> None:
    if options:
        names = listing([f"--{name.replace('_', '-')}" for name in options])
        raise InputError(f"{names} cannot be used {when}.")


def _mark(run: "Trace", path: str, out: Output, reading: Reading) -> None:
    from perceptron_lab.data.table import ReadOptions
    from perceptron_lab.tracing.quiz import feedback
    from perceptron_lab.tracing.quiz.marking import mark
    from perceptron_lab.tracing.quiz.sheet import read_sheet

    format = out.chosen()
    marks = mark(run, read_sheet(path, ReadOptions(**vars(reading))))
    if format == "json":
        emit([json.dumps(feedback.summary(marks))], out.output)
    else:
        emit(write(feedback.document(run, marks), format, out.standalone), out.output)
