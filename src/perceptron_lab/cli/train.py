"""perceptron train"""

import json as json_text
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from perceptron_lab.cli.drawing import check_plot, draw_trained
from perceptron_lab.cli.loading import save_model
from perceptron_lab.cli.options import Columns, Data, Reading, Stream, Words
from perceptron_lab.cli.output import emit, epoch_progress, note, progress_bar
from perceptron_lab.writing.files import check_destinations
from perceptron_lab.writing.formats import write

_PERCEPTRON = Group("--model perceptron", sort_key=2)
_KERNEL = Group("--model kernel", sort_key=3)
_MLP = Group("--model mlp", sort_key=4)


@Parameter(name="*", group=Group("The learner", sort_key=1))
@dataclass(kw_only=True)
class Learning:
    """None leaves a setting to the learner."""

    model: Annotated[Literal["perceptron", "kernel", "mlp"], Parameter(help="Which learner.")] = (
        "perceptron"
    )
    max_iter: Annotated[int | None, Parameter(name="--epochs", help="The most passes to make.")] = (
        None
    )
    eta0: Annotated[float | None, Parameter(name="--rate", help="The learning rate.")] = None
    keep: Annotated[
        Literal["auto", "last", "average", "pocket", "voted"] | None,
        Parameter(help="Which weights; by default the last if converged, else the average."),
    ] = None
    stop: Annotated[
        Literal["auto", "converged", "never"],
        Parameter(help="When; auto is at a clean epoch or a plateau."),
    ] = "auto"
    scale: Annotated[bool, Parameter(negative="--no-scale", help="Scale the columns.")] = True
    shuffle: Annotated[bool, Parameter(negative="--no-shuffle", help="Shuffle the rows.")] = True
    random_state: Annotated[
        int, Parameter(name="--seed", help="Seeds the order and the split.")
    ] = 0

    tie: Annotated[
        Literal["mistake", "positive", "negative"] | None,
        Parameter(group=_PERCEPTRON, help="What a score of exactly 0 is; a mistake by default."),
    ] = None
    margin: Annotated[
        float | None,
        Parameter(group=(_PERCEPTRON, _KERNEL), help="Also update while y·score is at most this."),
    ] = None
    multiclass: Annotated[
        Literal["auto", "ovr", "argmax"] | None,
        Parameter(
            group=(_PERCEPTRON, _KERNEL),
            help="Each class against the rest, or all together (the default).",
        ),
    ] = None
    init: Annotated[
        Literal["zeros", "random"] | None,
        Parameter(group=_PERCEPTRON, help="The starting weights."),
    ] = None
    class_weight: Annotated[Words | None, Parameter(help="balanced, or CLASS=WEIGHT for each.")] = (
        None
    )
    fit_intercept: Annotated[
        bool | None,
        Parameter(group=_PERCEPTRON, name="--bias", negative="--no-bias", help="Learn a bias."),
    ] = None
    n_jobs: Annotated[
        int | None, Parameter(group=_PERCEPTRON, name="--jobs", help="The most threads for a fit.")
    ] = None

    kernel: Annotated[
        Literal["rbf", "poly"] | None,
        Parameter(
            group=_KERNEL,
            help="rbf by default; poly with --degree, --coef0, or --keep.",
        ),
    ] = None
    degree: Annotated[int | None, Parameter(group=_KERNEL, help="Of poly; 4 by default.")] = None
    gamma: Annotated[float | None, Parameter(group=_KERNEL, help="Larger fits more closely.")] = (
        None
    )
    coef0: Annotated[
        float | None, Parameter(group=_KERNEL, help="The constant in poly; 1 by default.")
    ] = None

    hidden: Annotated[
        str | None, Parameter(group=_MLP, help="Layer sizes, as 8,4; 0 for none; 64 by default.")
    ] = None
    activation: Annotated[
        str | None,
        Parameter(
            group=_MLP, help="relu, tanh or sigmoid; by default relu, or tanh under 32 units."
        ),
    ] = None
    solver: Annotated[
        Literal["adam", "sgd"] | None, Parameter(group=_MLP, help="adam by default.")
    ] = None
    loss: Annotated[
        Literal["cross-entropy", "squared"] | None,
        Parameter(group=_MLP, help="cross-entropy by default."),
    ] = None
    batch_size: Annotated[int | None, Parameter(group=_MLP, help="200 by default.")] = None
    momentum: Annotated[float | None, Parameter(group=_MLP, help="Of sgd; 0.9 by default.")] = None
    l1: Annotated[float | None, Parameter(group=_MLP, name="--l1", help="A penalty on Σ|w|.")] = (
        None
    )
    l2: Annotated[
        float | None,
        Parameter(group=_MLP, name="--l2", help="A penalty on Σw²/2; 1 / rows by default."),
    ] = None
    restarts: Annotated[int | None, Parameter(group=_MLP, help="New starts to try if stuck.")] = (
        None
    )


@Parameter(name="*", group=Group("Data larger than memory", sort_key=10))
@dataclass(kw_only=True)
class Streaming:
    stream: Stream = None
    checkpoint: Annotated[
        Path | None, Parameter(help="Stream, save here after each epoch, and resume from here.")
    ] = None
    scratch: Annotated[Path | None, Parameter(help="The folder for scratch files.")] = None


def train(
    data: Data,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", help="Save the model here.")] = None,
    holdout: Annotated[float, Parameter(help="The share of rows to measure accuracy on.")] = 0.2,
    json: Annotated[bool, Parameter(help="Print the report as JSON.")] = False,
    plot: Annotated[Path | None, Parameter(help="Draw the regions, as PNG, SVG or PDF.")] = None,
    scheduler: Annotated[
        str | None, Parameter(help="Train on the Dask cluster at this address, as tcp://HOST:8786.")
    ] = None,
    learning: Learning = Learning(),
    columns: Columns = Columns(),
    reading: Reading = Reading(),
    streaming: Streaming = Streaming(),
) -> None:
    """Train on a table, report how it went, and save the model."""
    from perceptron_lab.data.readers.files import streamed_files
    from perceptron_lab.training import report
    from perceptron_lab.training.options import TrainOptions
    from perceptron_lab.training.train import fit_model, load

    check_plot(plot)
    check_destinations(
        [(output, "model"), (plot, "figure"), (streaming.checkpoint, "checkpoint")],
        data,
        *streamed_files(data, None),
    )
    groups = vars(learning) | vars(columns) | vars(reading) | vars(streaming)
    options = TrainOptions.of(holdout=holdout, scheduler=scheduler, **groups)
    with progress_bar("Reading") as show, load(data, options, show) as loaded:
        check_plot(plot, classes=len(loaded.store.stats.classes.names))
        show("Training")
        model = fit_model(loaded, options, epoch_progress(show, options.settings.max_iter))
        drawn = loaded.labelled_sample() if plot else None
    assert model.report
    saved = save_model(model, output, model.report["rows"])
    note(*report.notes(model.report, loaded.store.stats, loaded.notes), "")
    if json:
        emit([json_text.dumps(dict(model.report))])
    else:
        emit(write(report.document(model.report), "text"))
    note(*saved)
    if streaming.checkpoint:
        streaming.checkpoint.unlink(missing_ok=True)
    if drawn:
        draw_trained(plot, model, *drawn)
