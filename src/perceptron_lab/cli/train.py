"""perceptron train"""

import json as json_text
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from perceptron_lab.cli.cluster import Scheduler, cluster_at
from perceptron_lab.cli.drawing import check_plot, draw_trained
from perceptron_lab.cli.learning import Learning, settings_of
from perceptron_lab.cli.options import Columns, Data, Reading
from perceptron_lab.cli.output import emit, note
from perceptron_lab.cli.progress import progress_bar
from perceptron_lab.cli.streaming import Streaming, check_streamable, streamed_files
from perceptron_lab.cli.train_job import Job, train_streamed, train_whole
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write


def train(
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", help="Save the model here.")] = None,
    holdout: Annotated[float, Parameter(help="The share of rows to measure accuracy on.")] = 0.2,
    json: Annotated[bool, Parameter(help="Print the report as JSON.")] = False,
    plot: Annotated[Path | None, Parameter(help="Draw the regions, as PNG, SVG or PDF.")] = None,
    scheduler: Scheduler = None,
    learning: Learning = Learning(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
    streaming: Streaming = Streaming(),
) -> None:
    """Train on a table, report how it went, and save the model."""
    from perceptron_lab.cli import train_report
    from perceptron_lab.cli.loading import save_model
    from perceptron_lab.data.columns.schema import decisions

    check_plot(plot)
    files = streamed_files(data, streaming.stream, streaming.checkpoint)
    check_destinations(
        [(output, "model"), (plot, "figure"), (streaming.checkpoint, "checkpoint")], data, *files
    )
    settings = settings_of(learning)
    if files:
        check_streamable(settings, plot)
    if scheduler is not None and streaming.checkpoint:
        raise InputError("--checkpoint does not work with --scheduler. Leave one of them out.")
    job = Job(data, holdout, plot, settings, learning, columns, reading)
    with cluster_at(scheduler, settings) as cluster, progress_bar("Reading") as show:
        table, plan, trained, material = (
            train_streamed(job, files, streaming, cluster, show)
            if files
            else train_whole(job, cluster, show)
        )
        summary = train_report.summarise(table, plan, settings, trained)
    saved = save_model(trained.model, output, summary["rows"])
    note(*decisions(plan, table.source, len(table), table.notes), *train_report.notes(summary), "")
    emit([json_text.dumps(summary)] if json else write(train_report.document(summary), "text"))
    note(*saved)
    if streaming.checkpoint:
        streaming.checkpoint.unlink(missing_ok=True)
    if material:
        draw_trained(plot, trained.model, material)
