"""perceptron train"""

import json as json_text
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from perceptron_lab.cli.options import Columns, Data, Reading, Words
from perceptron_lab.cli.output import emit, note
from perceptron_lab.cli.progress import progress_bar
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write


@Parameter(name="*", group=Group("The learner", sort_key=1))
@dataclass(kw_only=True)
class Learning:
    max_iter: Annotated[int, Parameter(name="--epochs", help="The most passes to make.")] = 1000
    eta0: Annotated[float, Parameter(name="--rate", help="The learning rate.")] = 1.0
    keep: Annotated[
        Literal["auto", "last", "average", "pocket"],
        Parameter(help="Which weights; auto is the last if converged, else the average."),
    ] = "auto"
    stop: Annotated[
        Literal["auto", "converged", "never"],
        Parameter(help="When; auto is at a clean epoch or a plateau."),
    ] = "auto"
    tie: Annotated[
        Literal["mistake", "positive", "negative"], Parameter(help="What a score of exactly 0 is.")
    ] = "mistake"
    margin: Annotated[float, Parameter(help="Also update while y·score is at most this.")] = 0.0
    multiclass: Annotated[
        Literal["ovr", "argmax"], Parameter(help="Each class against the rest, or all together.")
    ] = "ovr"
    init: Annotated[Literal["zeros", "random"], Parameter(help="The starting weights.")] = "zeros"
    class_weight: Annotated[Words, Parameter(help="balanced, or CLASS=WEIGHT for each.")] = field(
        default_factory=list
    )
    scale: Annotated[bool, Parameter(negative="--no-scale", help="Scale the columns.")] = True
    shuffle: Annotated[bool, Parameter(negative="--no-shuffle", help="Shuffle each epoch.")] = True
    fit_intercept: Annotated[
        bool, Parameter(name="--bias", negative="--no-bias", help="Learn a bias.")
    ] = True
    random_state: Annotated[
        int, Parameter(name="--seed", help="Seeds the order and the split.")
    ] = 0
    n_jobs: Annotated[int | None, Parameter(name="--jobs", help="The most threads for a fit.")] = (
        None
    )


def train(
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", help="Save the model here.")] = None,
    holdout: Annotated[float, Parameter(help="The share of rows to measure accuracy on.")] = 0.2,
    json: Annotated[bool, Parameter(help="Print the report as JSON.")] = False,
    learning: Learning = Learning(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
) -> None:
    """Train on a table, report how it went, and save the model."""
    from concurrent.futures import ThreadPoolExecutor

    from perceptron_lab.cli import train_report
    from perceptron_lab.cli.loading import decisions, load_table
    from perceptron_lab.data import builtin
    from perceptron_lab.training.settings import Settings

    check_destinations([output], data)
    settings = Settings(**vars(learning))._replace(class_weight=None)
    settings.check()
    with progress_bar("Reading") as show:
        with ThreadPoolExecutor(1) as pool:  # Numba loads while the file is parsed
            pool.submit(import_module, "perceptron_lab.training.fitting")
            table, plan = load_table(data, reading, columns)
        from perceptron_lab.training.table_training import train_table

        def progress(epochs: float, mistakes: int | None) -> None:
            latest = "" if mistakes is None else f", {mistakes:,} mistakes in the last"
            show(f"Epoch {int(epochs) + 1:,}{latest}", epochs, settings.max_iter)

        show("Training")
        settings = settings._replace(
            class_weight=_class_weight(learning.class_weight, plan.classes.names)
        )
        whole_truth_table = builtin.is_meant(data) and builtin.load(data).complete
        trained = train_table(table, plan, settings, 0 if whole_truth_table else holdout, progress)
        summary = train_report.summarise(table, plan, settings, trained)
    if output:
        from perceptron_lab.training.model_file import write_model

        write_model(output, replace(trained.model, missing=tuple(reading.missing)))
    note(*decisions(table, plan), *train_report.notes(summary), "")
    emit([json_text.dumps(summary)] if json else write(train_report.document(summary), "text"))
    if output:
        note("", f"Saved the model, fitted on all {summary['rows']:,} rows, to {output}.")


def _class_weight(given: list[str], classes: list[str]) -> Any:
    from perceptron_lab.data.columns.spelling import ABSENT, look_up

    if given in ([], ["balanced"]):
        return "balanced" if given else None
    names, _, weights = zip(*(item.rpartition("=") for item in given), strict=True)
    codes = look_up(names, classes).tolist()
    try:
        if ABSENT not in codes:
            return dict(zip(codes, map(float, weights), strict=True))
    except ValueError:
        pass
    raise InputError(f"--class-weight takes balanced, or a class and a number, as {classes[0]}=2.")
