"""perceptron trace"""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from perceptron_lab.cli.drawing import check_plot, draw
from perceptron_lab.cli.options import Columns, Course, Data, Output, Reading
from perceptron_lab.cli.output import emit, note
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write


def trace(
    data: Data,
    /,
    *,
    updates_only: Annotated[bool, Parameter(help="Show only the mistakes.")] = False,
    explain: Annotated[list[int] | None, Parameter(help="Spell out this step instead.")] = None,
    dual: Annotated[bool, Parameter(help="Use the dual form, with its Gram matrix.")] = False,
    keep: Annotated[
        Literal["last", "average", "pocket"], Parameter(help="Other weights to report as well.")
    ] = "last",
    stop: Annotated[
        bool, Parameter(negative="--no-stop", help="End at a clean epoch or a cycle.")
    ] = True,
    exact: Annotated[bool, Parameter(negative="--float", help="Fractions, or float64.")] = True,
    plot: Annotated[Path | None, Parameter(help="Draw the run, as PNG, SVG, PDF or GIF.")] = None,
    course: Course = Course(),
    out: Output = Output(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Show every step of the learning rule, in exact numbers."""
    from perceptron_lab.cli.course import trace_data
    from perceptron_lab.tracing import explanation, report
    from perceptron_lab.tracing.statement import convention_line

    format = out.chosen("csv", "json") if explain else out.chosen()
    check_plot(plot, animated=True)
    check_destinations([(out.output, "text"), (plot, "figure")], data)
    run = trace_data(data, course, reading, columns, stop=stop, exact=exact)

    def figure(figures: Any) -> Any:
        if plot and plot.suffix.lower() == ".gif":
            return figures.animate(run, plot)
        return figures.history(run) if run.problem.binary else figures.boundary(run)

    draw(plot, figure)
    if explain:
        steps = (explanation.explain(run.steps, n, run.dual if dual else None) for n in explain)
        blocks = [convention_line(run.problem, dual), *(b for step in steps for b in step)]
        emit(write(blocks, format, out.standalone), out.output)
        return
    emit(
        report.lines(run, format, report.View(updates_only, dual, keep), out.standalone), out.output
    )
    if format == "csv":
        note(run.reason)
