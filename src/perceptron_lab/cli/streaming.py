"""When `train` and `predict` stream, and how `train` does it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from perceptron_lab.cli.learning import Learning, class_weights, settings_of
from perceptron_lab.cli.options import Columns, Reading
from perceptron_lab.cli.progress import epoch_progress
from perceptron_lab.data.chunks.files import files_of, would_not_fit
from perceptron_lab.errors import InputError
from perceptron_lab.writing.document import count

if TYPE_CHECKING:
    from perceptron_lab.data.chunks.source import Overview
    from perceptron_lab.data.columns.plan import Plan
    from perceptron_lab.training.table_training import Trained

Stream = Annotated[
    bool | None,
    Parameter(
        negative="--no-stream",
        help="Read in chunks; by default for a folder, a glob or a file too large for memory.",
    ),
]


@Parameter(name="*", group=Group("Data larger than memory", sort_key=10))
@dataclass(kw_only=True)
class Streaming:
    stream: Stream = None
    checkpoint: Annotated[
        Path | None, Parameter(help="Stream, save here after each epoch, and resume from here.")
    ] = None
    scratch: Annotated[Path | None, Parameter(help="The folder for scratch files.")] = None


def streamed_files(data: str, stream: bool | None, checkpoint: Path | None = None) -> list[str]:
    """The files to stream; none if DATA is to be read whole."""
    from perceptron_lab.data import builtin

    files = [] if builtin.is_meant(data) else files_of(data)
    several = bool(files) and files != [data]
    if stream is False:
        if checkpoint or several:
            needy = "--checkpoint" if checkpoint else "A folder or a glob"
            raise InputError(f"{needy} needs streaming. Leave out --no-stream.")
        return []
    if (stream or checkpoint) and not files:
        raise InputError(f"Streaming needs a file, a folder or a glob, and {data} is none.")
    return files if stream or checkpoint or several or any(map(would_not_fit, files)) else []


def train_streamed(
    data: str,
    files: list[str],
    holdout: float,
    options: tuple[Learning, Columns, Reading, Streaming],
    show: Callable[..., None],
) -> "tuple[Overview, Plan, Trained]":
    from perceptron_lab.cli.loading import overrides_of
    from perceptron_lab.data.chunks.source import Overview, Source
    from perceptron_lab.data.columns.matching import Layout
    from perceptron_lab.data.table import ReadOptions, Table
    from perceptron_lab.training.settings import seed_of
    from perceptron_lab.training.streaming.checkpoint import Checkpoint
    from perceptron_lab.training.streaming.epochs import streamable, train_shards
    from perceptron_lab.training.streaming.shards import Shards
    from perceptron_lab.training.streaming.store import Store
    from perceptron_lab.training.table_model import TableModel
    from perceptron_lab.training.table_training import Trained

    learning, columns, reading, streaming = options
    settings = streamable(settings_of(learning), columns.features)
    choices = holdout, replace(learning, n_jobs=None), columns, reading
    checkpoint = Checkpoint(streaming.checkpoint, files, choices) if streaming.checkpoint else None
    source = Source(data, files, ReadOptions(**vars(reading)))
    plan, seed = source.plan(overrides_of(columns)), seed_of(settings)
    with Store(streaming.scratch, seed) as store:
        shards = Shards(source, plan, store, holdout, seed, show)
        classes, coder = shards.classes.names, shards.coder
        if learning.class_weight:
            settings = settings._replace(class_weight=class_weights(learning.class_weight, classes))
        notes = [f"Streamed from {count(len(files), 'file')}.", *shards.notes]
        if checkpoint and checkpoint.epochs:
            notes.append(f"Resumed after epoch {checkpoint.epochs:,}.")
        progress = epoch_progress(show, settings.max_iter)
        fit, training, held_out = train_shards(shards, settings, checkpoint, progress)
    head = source.head
    layout = Layout(head.names, head.has_header, plan.label) if isinstance(head, Table) else None
    spelling: Any = tuple(reading.missing), plan.match_case, coder.decimal_comma
    model = TableModel(fit.model, classes, shards.encoding, layout, *spelling)
    gaps = {name: range(rows) for name, rows in coder.gaps.items()}
    trained = Trained(model, fit, None, gaps, training, held_out)
    return Overview(data, shards.rows, notes), replace(plan, classes=shards.classes), trained
