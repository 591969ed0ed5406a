"""The two ways from the options of `train` to a model: with the data whole, or in chunks."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, NamedTuple

from perceptron_lab.cli.drawing import check_plot
from perceptron_lab.cli.learning import Learning, class_weights
from perceptron_lab.cli.options import Columns, Reading
from perceptron_lab.cli.progress import epoch_progress
from perceptron_lab.cli.streaming import Streaming
from perceptron_lab.writing.document import count

if TYPE_CHECKING:
    from perceptron_lab.data.columns.schema import Schema
    from perceptron_lab.data.table import Table
    from perceptron_lab.training.cluster.remote import Cluster
    from perceptron_lab.training.material import Material
    from perceptron_lab.training.table_training import Trained


class Job(NamedTuple):
    data: str
    holdout: float
    plot: Path | None
    settings: Any
    learning: Learning
    columns: Columns
    reading: Reading

    def settings_for(self, classes: list[str]) -> Any:
        if not (given := self.learning.class_weight):
            return self.settings
        return self.settings._replace(class_weight=class_weights(given, classes))


class Done(NamedTuple):
    table: Table | Overview
    schema: Schema
    trained: Trained
    material: Material | None = None


def train_whole(job: Job, cluster: Cluster | None, show: Callable[..., None]) -> Done:
    from perceptron_lab.cli.loading import load_table
    from perceptron_lab.data import builtin
    from perceptron_lab.data.expansion import formulas_for

    # Numba loads while the file is parsed. Ctrl-C must not wait for that: it may leave this thread
    # holding the import lock.
    loader = Thread(target=import_module, args=["perceptron_lab.training.driver"], daemon=True)
    loader.start()
    try:
        table, schema = load_table(job.data, job.reading, job.columns)
    except Exception:
        loader.join()
        raise
    loader.join()
    from perceptron_lab.training.material import Material
    from perceptron_lab.training.table_training import train_table

    show("Training")
    material = Material.of_table(table, schema, job.reading.missing)
    check_plot(job.plot, classes=len(material.classes))
    formulas = formulas_for(job.columns.features, material.numeric)
    settings = job.settings_for(material.classes)
    whole_truth_table = builtin.is_meant(job.data) and builtin.load(job.data).complete
    share = 0 if whole_truth_table else job.holdout
    progress, fit = epoch_progress(show, settings.max_iter), cluster.scatter if cluster else None
    trained = train_table(material, formulas, settings, share, progress, fit)
    return Done(table, schema, trained, material)


@dataclass(frozen=True)
class Overview:
    """What a report needs of a table that was never whole."""

    source: str
    rows: int
    notes: list[str]

    def __len__(self) -> int:
        return self.rows


def train_streamed(
    job: Job,
    files: list[str],
    streaming: Streaming,
    cluster: Cluster | None,
    show: Callable[..., None],
) -> Done:
    from perceptron_lab.cli.loading import overrides_of
    from perceptron_lab.data.columns.schema import infer_schema
    from perceptron_lab.data.readers.source import Source
    from perceptron_lab.data.table import ReadOptions
    from perceptron_lab.training.settings import seed_of
    from perceptron_lab.training.streaming.checkpoint import Checkpoint
    from perceptron_lab.training.streaming.epochs import train_shards
    from perceptron_lab.training.streaming.packaging import packaged
    from perceptron_lab.training.streaming.pieces import Recipe
    from perceptron_lab.training.streaming.shards import Shards
    from perceptron_lab.training.streaming.store import Store

    choices = job.holdout, replace(job.learning, n_jobs=None), job.columns, job.reading
    checkpoint = Checkpoint(streaming.checkpoint, files, choices) if streaming.checkpoint else None
    if cluster:
        cluster.check_files(files := list(map(os.path.abspath, files)))
    source = Source(job.data, files, ReadOptions(**vars(job.reading)))
    schema = infer_schema(source.sample, overrides_of(job.columns), head=source.head)
    seed = seed_of(job.settings)
    recipe = Recipe.of(schema, job.columns.features, job.holdout, seed)
    progress = epoch_progress(show, job.settings.max_iter)
    rows: Any
    if cluster:
        from perceptron_lab.training.cluster.files import SpreadRows

        rows = SpreadRows(source, recipe, cluster, show)
        result = rows.train(job.settings_for(rows.settled.classes.names), progress)
    else:
        order = seed if job.settings.shuffle else None
        with Store(streaming.scratch, order, len(recipe.formulas)) as store:
            rows = Shards(source, recipe, store, show)
            settings = job.settings_for(rows.settled.classes.names)
            result = train_shards(rows, settings, checkpoint, progress)

    notes = [f"Streamed from {count(len(files), 'file')}{' by the workers' * bool(cluster)}."]
    notes += dict.fromkeys([*source.head.notes, *rows.ledger.notes])
    if checkpoint and checkpoint.epochs:
        notes.append(f"Resumed after epoch {checkpoint.epochs:,}.")
    trained = packaged(source.head, schema, job.reading.missing, rows.ledger, rows.settled, *result)
    overview = Overview(job.data, rows.ledger.rows, notes)
    return Done(overview, replace(schema, classes=rows.settled.classes), trained)
