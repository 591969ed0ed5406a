"""perceptron trace, and the traced run that quiz and plot share with it."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from perceptron_lab.cli.drawing import check_plot, draw
from perceptron_lab.cli.options import Columns, Data, Output, Reading, TraceOptions, items
from perceptron_lab.cli.output import emit, note
from perceptron_lab.errors import InputError
from perceptron_lab.rules import numbers
from perceptron_lab.rules.classes import find_positive
from perceptron_lab.writing.document import Block
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

if TYPE_CHECKING:
    from perceptron_lab.tracing.running import Trace


def trace(
    data: Data,
    /,
    *,
    updates_only: Annotated[bool, Parameter(help="Show only the mistakes.")] = False,
    explain: Annotated[list[int] | None, Parameter(help="Spell out this step instead.")] = None,
    predict: Annotated[
        list[str] | None,
        Parameter(allow_leading_hyphen=True, help="A new point to classify at the end, as 2,-1."),
    ] = None,
    dual: Annotated[bool, Parameter(help="Use the dual form, with its Gram matrix.")] = False,
    keep: Annotated[
        Literal["last", "average", "pocket"], Parameter(help="Other weights to report as well.")
    ] = "last",
    stop: Annotated[
        bool, Parameter(negative="--no-stop", help="End at a clean epoch or a cycle.")
    ] = True,
    exact: Annotated[bool, Parameter(negative="--float", help="Fractions, or float64.")] = True,
    plot: Annotated[Path | None, Parameter(help="Draw the run, as PNG, SVG, PDF or GIF.")] = None,
    options: TraceOptions = TraceOptions(),
    out: Output = Output(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Show every step of the learning rule, in exact numbers."""
    from perceptron_lab.tracing import explanation, report

    format = out.chosen("csv", "json") if explain else out.chosen()
    if predict and (explain or format == "csv"):
        raise InputError("--predict adds a table of its own, so it goes without --explain and CSV.")
    points = [tuple(numbers.exact(v, "--predict") for v in items(text)) for text in predict or ()]
    check_plot(plot, animated=True)
    check_destinations([(out.output, "text"), (plot, "figure")], data)
    run = trace_data(data, options, reading, columns, stop=stop, exact=exact)

    def figure(figures: ModuleType) -> object:
        if plot and plot.suffix.lower() == ".gif":
            return figures.animate(run, plot)
        return figures.history(run) if run.problem.binary else figures.boundary(run)

    # A step or a form that does not exist is refused before the figure is saved.
    if explain:
        blocks: list[Block] = [explanation.convention_line(run.problem, dual)]
        for number in explain:
            blocks += explanation.explain(run.steps, number, run.dual if dual else None)
        lines = write(blocks, format, out.standalone)
    else:
        lines = report.lines(
            run,
            format,
            report.ReportOptions(updates_only, dual, keep, points=points),
            out.standalone,
        )
    draw(plot, figure)
    emit(lines, out.output)
    if format == "csv":
        note(run.reason)


def trace_settings(options: TraceOptions, n_rows: int) -> dict[str, Any]:
    """The keywords for `lab.trace` that the user chose."""
    names = ("convention", "rule", "tie", "rate", "epochs", "spread", "margin")
    settings = {name: value for name in names if (value := getattr(options, name)) is not None}
    if options.batch:
        settings["batch"] = True
    if options.classes is not None:
        settings["classes"] = [name.strip() for name in options.classes.split(",") if name.strip()]
    if options.convention and (options.rule or options.tie):
        raise InputError("Give --convention, or --rule and --tie, but not both.")
    if options.b0 and (options.threshold or not options.bias):
        raise InputError("--b0 starts a learned bias; --threshold fixes one. Give one of them.")
    for name in ("w0", "b0"):
        if text := getattr(options, name):
            values = items(text)
            settings[name] = values[0] if len(values) == 1 else values
    settings["learn_bias"] = options.bias and options.threshold is None
    if options.threshold is not None:
        settings["b0"] = -numbers.exact(options.threshold, "--threshold")
    elif options.w0 == "random" and options.bias:
        settings.setdefault("b0", "random")
    if options.order in ("shuffle", "mistake"):
        settings["order"] = options.order
    elif options.order is not None:
        rows = items(options.order)
        if not all(re.fullmatch("[0-9]{1,9}", row) and 1 <= int(row) <= n_rows for row in rows):
            raise InputError(f"--order takes shuffle, mistake, or rows from 1 to {n_rows}, as 2,1.")
        settings["order"] = [int(row) - 1 for row in rows]
    return settings


def trace_data(
    data: str, options: TraceOptions, reading: Reading, columns: Columns, **more: Any
) -> "Trace":
    from perceptron_lab.cli.loading import left_out_note, load_exact
    from perceptron_lab.tracing import running
    from perceptron_lab.tracing.problem import check_size

    rows = load_exact(data, reading, columns, options.bipolar, options.classes is not None)
    if rows.left_out:
        note(left_out_note(rows))
    size, width = rows.floats.shape
    check_size(size, options.epochs or 25, width + 1)
    X = [[0] * width for _ in range(size)]
    for i, row in enumerate(X):
        for j, value in rows.written(i):
            row[j] = value
    settings = trace_settings(options, size) | more
    if "classes" in settings:  # typed as +1 or Yes, a class is still the file's 1 or yes
        for label in set(rows.labels) - set(settings["classes"]):
            with suppress(InputError):  # the trace says which classes must be listed
                settings["classes"][find_positive(settings["classes"], label)] = label
    run = running.trace(
        X, rows.labels, names=rows.names, seed=options.seed, positive=columns.positive, **settings
    )
    return replace(run, scope=rows.scope)
