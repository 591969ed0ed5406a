"""perceptron quiz"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from perceptron_lab.cli.options import Columns, Data, Output, Reading, TraceOptions
from perceptron_lab.cli.output import emit
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import listing
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

if TYPE_CHECKING:
    from perceptron_lab.tracing.running import Trace

MAX_EXERCISES = 500


def quiz(
    data: Data = "",
    /,
    *,
    mark: Annotated[
        str | None, Parameter(help="Mark this CSV or xlsx table. Repeat the exercise's options.")
    ] = None,
    updates: Annotated[
        int | None, Parameter(help="How many updates an exercise takes; 3 by default.")
    ] = None,
    ties: Annotated[
        bool | None, Parameter(negative="--no-ties", help="Include a score of 0.")
    ] = None,
    rows: Annotated[int | None, Parameter(help="The rows of an exercise; 4 by default.")] = None,
    inputs: Annotated[int | None, Parameter(help="The inputs of each row; 2 by default.")] = None,
    count: Annotated[int, Parameter(help="How many exercises, with seeds from --seed up.")] = 1,
    key: Annotated[Path | None, Parameter(help="Put the answer key in this file instead.")] = None,
    options: TraceOptions = TraceOptions(),
    out: Output = Output(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Make exercises with an answer key, or mark a student's table. DATA sets your own exercise."""
    from perceptron_lab.cli.trace import trace_data, trace_settings
    from perceptron_lab.tracing.quiz.exercises import make_exercise

    check_destinations([(out.output, "text"), (key, "text")], data, mark)
    format = out.chosen() if mark else out.chosen("json")
    key_format = Output(as_=out.as_, output=key).chosen("json") if key else format
    single = bool(data or mark or format == "csv")
    if not 1 <= count <= (1 if single else MAX_EXERCISES):
        raise InputError(
            f"--count takes 1 to {MAX_EXERCISES}, and only 1 with DATA, --mark or CSV."
        )
    shape = _given({"updates": updates, "ties": ties, "rows": rows, "inputs": inputs})
    if mark:
        _refuse(_given({"key": key}), "with --mark")
    if data:
        _refuse(shape, "with DATA, which is the exercise")
        runs = {"Exercise": trace_data(data, options, reading, columns)}
    else:
        _refuse(_given(vars(columns), vars(Columns())), "without DATA")
        if not mark:
            _refuse(_given(vars(reading), vars(Reading())), "without DATA or --mark")
        settings = trace_settings(options, 4 if rows is None else rows)
        runs = {
            f"Exercise with seed {seed}": make_exercise(seed, **shape, **settings)
            for seed in range(options.seed, options.seed + count)
        }
    if mark:
        _mark(runs.popitem()[1], mark, out, Reading() if data else reading)
    else:
        _write_exercises(runs, out, key, key_format)


def _given(options: dict[str, Any], defaults: dict[str, Any] | None = None) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value != (defaults or {}).get(name)}


def _refuse(options: dict[str, Any], when: str) -> None:
    if options:
        names = listing([f"--{name.replace('_', '-')}" for name in options])
        raise InputError(f"{names} cannot be used {when}.")


def _write_exercises(
    runs: dict[str, "Trace"], out: Output, key: Path | None, key_format: str
) -> None:
    from perceptron_lab.tracing.quiz.exercises import answer_key, blank_table, question

    format = out.chosen()
    pages = list(enumerate(runs.items()))
    questions = [block for n, (title, run) in pages for block in question(run, title, n > 0)]
    answers = [
        block for n, (title, run) in pages for block in answer_key(run, title, n > 0 or not key)
    ]
    if format == "csv":  # a sheet for the student to fill in
        questions, answers = [blank_table(*runs.values())], answers if key else []
    emit(write(questions if key else questions + answers, format, out.standalone), out.output)
    if key:
        emit(write(answers, key_format, out.standalone), key)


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
