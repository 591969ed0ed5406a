"""perceptron train"""

import json as json_text
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from perceptron_lab.cli.cluster import Scheduler, cluster_at
from perceptron_lab.cli.drawing import check_plot, draw_trained
from perceptron_lab.cli.learning import Learning, class_weights, settings_of
from perceptron_lab.cli.options import Columns, Data, Reading
from perceptron_lab.cli.output import emit, note
from perceptron_lab.cli.progress import epoch_progress, progress_bar
from perceptron_lab.cli.streaming import Streaming, streamed_files, train_streamed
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
    from concurrent.futures import ThreadPoolExecutor

    from perceptron_lab.cli import train_report
    from perceptron_lab.cli.loading import decisions, load_table, save_model
    from perceptron_lab.data import builtin
    from perceptron_lab.data.expansion import formulas_for

    check_plot(plot)
    files = streamed_files(data, streaming.stream, streaming.checkpoint)
    check_destinations([output, plot, streaming.checkpoint], data, *files)
    settings = settings_of(learning)

    def report(table: Any, plan: Any, trained: Any, summary: dict[str, Any]) -> None:
        saved = save_model(trained.model, output, summary["rows"])
        note(*decisions(table, plan), *train_report.notes(summary), "")
        emit([json_text.dumps(summary)] if json else write(train_report.document(summary), "text"))
        note(*saved)

    if files and (scheduler or plot):
        raise InputError(
            f"--{'scheduler' if scheduler else 'plot'} needs one file that fits in memory; this "
            "data would be streamed. Leave it out, or give one file with --no-stream."
        )
    if files:
        with progress_bar("Reading") as show:
            options = learning, columns, reading, streaming
            overview, plan, trained = train_streamed(data, files, holdout, options, show)
        report(overview, plan, trained, train_report.summarise(overview, plan, settings, trained))
        if streaming.checkpoint:
            streaming.checkpoint.unlink(missing_ok=True)
        return
    with cluster_at(scheduler, settings) as fit, progress_bar("Reading") as show:
        with ThreadPoolExecutor(1) as pool:  # Numba loads while the file is parsed
            pool.submit(import_module, "perceptron_lab.training.fitting")
            table, plan = load_table(data, reading, columns)
        from perceptron_lab.training.material import Material
        from perceptron_lab.training.table_training import train_table

        progress = epoch_progress(show, settings.max_iter)
        show("Training")
        material = Material.of_table(table, plan, reading.missing)
        formulas = formulas_for(columns.features, material.numeric)
        if learning.class_weight:
            weights = class_weights(learning.class_weight, material.classes)
            settings = settings._replace(class_weight=weights)
        whole_truth_table = builtin.is_meant(data) and builtin.load(data).complete
        share = 0 if whole_truth_table else holdout
        trained = train_table(material, formulas, settings, share, progress, fit)
        summary = train_report.summarise(table, plan, settings, trained)
    report(table, plan, trained, summary)
    draw_trained(plot, trained.model, material)
