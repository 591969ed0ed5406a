"""perceptron solve"""

import json as json_text
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from perceptron_lab.cli.drawing import check_plot, draw_trained
from perceptron_lab.cli.options import Columns, Data, Reading
from perceptron_lab.cli.output import emit, note, progress_bar
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write


def solve(
    data: Data,
    /,
    *,
    output: Annotated[
        Path | None, Parameter(alias="-o", help="Save the chosen model here.")
    ] = None,
    best: Annotated[
        bool, Parameter(help="Choose the most accurate model, not the simplest good one.")
    ] = False,
    time_limit: Annotated[float, Parameter(help="Seconds to spend on trying models.")] = 30,
    seed: Annotated[int, Parameter(help="Seeds the folds and the training.")] = 0,
    json: Annotated[bool, Parameter(help="Print the result as JSON.")] = False,
    plot: Annotated[Path | None, Parameter(help="Draw the regions, as PNG, SVG or PDF.")] = None,
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Find out whether the data needs a line, new features, a hidden layer or a kernel."""
    import numpy as np

    from perceptron_lab.cli.loading import load_table, save_model
    from perceptron_lab.data.columns.schema import decisions
    from perceptron_lab.training.solve import labelled_rows, solve_table

    check_plot(plot)
    check_destinations([(output, "model"), (plot, "figure")], data)
    if columns.features:
        raise InputError("solve chooses its own features. Use train --features to set them.")
    with progress_bar("Reading") as show:
        table, schema = load_table(data, reading, columns)
        rows = labelled_rows(table, schema)
        check_plot(plot, classes=len(rows.classes))
        solution = solve_table(
            table, schema, rows, time_limit, seed, best, lambda name: show(f"Trying {name}")
        )
    saved = save_model(solution.model, output, len(schema.labelled_rows))
    filled = []
    if np.isnan(rows.chunk.numbers).any():
        filled.append("The models fill gaps with the mean; the proof does not.")
    note(*decisions(schema, table.source, len(table), table.notes), *filled, "")
    trials = [
        {
            "kind": trial.kind,
            "features": trial.features,
            "hidden": trial.hidden,
            "robust": trial.robust,
            "gamma": trial.gamma,
            "training_errors": trial.errors,
            "cross_validated_accuracy": trial.accuracy,
            "simplest": trial is solution.simplest,
            "most_accurate": trial is solution.most_accurate,
        }
        for trial in (solution.chosen, *solution.trials)
    ]
    summary = trials[0] | {
        "solved": solution.solved,
        "separable": None if solution.proof is None else solution.proof.separable,
        "out_of_time": solution.out_of_time,
        "trials": trials[1:],
    }
    emit([json_text.dumps(summary)] if json else write(solution.document(), "text"))
    note(*saved)
    if plot:
        _, X = rows.encoded(np.ones(len(rows.codes), bool))
        labels = [rows.classes[code] for code in rows.codes]
        draw_trained(plot, solution.model, X, labels)
