"""`lab.train` and `perceptron train`: from a file or a frame to a model and its report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from threading import Event
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data import builtin
from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.schema import Schema, contradicts, infer_schema
from perceptron_lab.data.expansion import formulas_for
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.readers import read
from perceptron_lab.data.readers.assembly import concat
from perceptron_lab.data.readers.files import streamed_files
from perceptron_lab.data.readers.source import Source
from perceptron_lab.data.table import Table, TrainingColumns
from perceptron_lab.errors import InputError
from perceptron_lab.learners.dataset import (
    Batch,
    Dataset,
    MemoryDataset,
    class_weights,
    concatenate,
)
from perceptron_lab.learners.learner import FitResult, Progress
from perceptron_lab.learners.settings import AnySettings, Settings, check_weight_count, seed_of
from perceptron_lab.machine import result_of
from perceptron_lab.models.calibration import Fold, calibrate
from perceptron_lab.models.metrics import Metrics
from perceptron_lab.models.model import Model
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.training import report, split
from perceptron_lab.training.chunks import ChunkStore, MemoryStore, ParseOptions, SampleMisled
from perceptron_lab.training.driver import fit
from perceptron_lab.training.evaluation import Sample, as_chunk, evaluate, sample
from perceptron_lab.training.leaks import find_leaks
from perceptron_lab.training.options import TrainOptions
from perceptron_lab.writing.document import count
from perceptron_lab.writing.files import drafts_removed_on_signal

if TYPE_CHECKING:
    from perceptron_lab.training.checkpoint import CheckpointFile
    from perceptron_lab.training.cluster.remote import Cluster

# Every row is scored for every class, so a class for every few rows takes quadratic time.
MANY_CLASSES, MAX_SCORES = 1000, 10**9
_ROWS_TO_DRAW = 20_000  # of a stream
_FEW_ROWS, _FEW_PRODUCTS, _MOST_FOLDS = 1000, 200_000, 5  # a fit then takes milliseconds
_ROWS_FOR_SCALE = 2000  # whose scores show a model's scale


def train(
    data: Any, label: str | int | None = None, model: str = "perceptron", **options: Any
) -> Model:
    """Train on a table with numbers, categories, dates, text and gaps, as `perceptron train` does.

    Parameters
    ----------
    data : a path, glob or folder, a built-in name, or a pandas or polars frame
        Files that would not fit in memory are streamed.
    label : str or int, optional
        The column of classes, by name or by number from 1. By default it is worked out.
    model : {"perceptron", "kernel", "mlp"}
    **options
        The command's options, with underscores: ``epochs=20``, ``ignore=["id"]``, ``holdout=0``,
        ``scale=False``. The estimators' names, such as ``max_iter``, work too.

    Examples
    --------
    >>> model = train("iris")
    >>> model.classes_.tolist(), model.report["rows"]
    (['setosa', 'versicolor', 'virginica'], 150)
    """
    chosen = TrainOptions.of(model, label=label, **options)
    with load(data, chosen) as loaded:
        trained = fit_model(loaded, chosen)
    if chosen.checkpoint:
        chosen.checkpoint.unlink(missing_ok=True)
    return trained


@dataclass
class LoadedData:
    """Data that has been parsed, once."""

    store: ChunkStore
    table: Table
    """All of it, or for a stream a sample."""
    notes: list[str]
    cluster: Cluster | None = None
    checkpoint: CheckpointFile | None = None
    is_truth_table: bool = False
    source: Source | None = None  # of a stream

    def tables(self) -> Iterator[Table]:
        """The sample, and then a stream's chunks again, for as long as they can still be read."""
        yield self.table
        with suppress(InputError, OSError):
            for read_chunk in self.source.chunks() if self.source else ():
                if (chunk := read_chunk()) is not None:
                    yield chunk

    def labelled_sample(self) -> tuple[Features, list[str]]:
        """X before any new features, and its classes: every row, or a random few of a stream."""
        stats = self.store.stats
        transform = stats.for_all_rows()
        data = self.store.dataset(
            transform._replace(encoder=replace(transform.encoder, formulas=()))
        )
        share = _ROWS_TO_DRAW / data.n_rows if stats.options.streamed else 1
        random = np.random.default_rng(0)
        parts = [b.take(random.random(len(b.codes)) < share) for b in data.batches(None)]
        X, codes, *_ = concatenate(*parts)
        return X, [stats.classes.names[code] for code in codes.tolist()]


@contextmanager
def load(
    data: Any, options: TrainOptions, show: Callable[[str], None] = lambda _: None
) -> Iterator[LoadedData]:
    name = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    files = streamed_files(name, True if options.checkpoint else options.stream) if name else []
    if options.checkpoint and not files:
        raise InputError("A checkpoint belongs to files, and a frame is not one.")
    with _cluster(options) as cluster, ExitStack() as scratch:
        if name and files:
            yield _load_chunks(name, files, options, cluster, scratch, show)
            return
        table = read(data, options.reading)
        is_truth_table = bool(name and builtin.is_meant(name) and builtin.load(name).complete)
        if is_truth_table:
            options = replace(options, holdout=0)  # a truth table has no row to spare
        store = MemoryStore(table, _parse_options(infer_schema(table, options.columns), options))
        yield LoadedData(store, table, list(table.notes), cluster, is_truth_table=is_truth_table)


def fit_model(data: LoadedData, options: TrainOptions, progress: Progress | None = None) -> Model:
    """Fit twice, side by side: on every row to keep, and without the held-out rows to measure."""
    store, stats = data.store, data.store.stats
    classes = stats.classes.names
    _check_size(len(classes), stats.rows, stats.source)
    settings, transform = options.settings_for(classes), stats.for_all_rows()
    check_weight_count(len(classes), transform.encoder.width)

    def learn(rows: Dataset, name: str, progress: Progress | None) -> FitResult:
        if data.cluster and isinstance(rows, MemoryDataset):
            rows = data.cluster.scatter(rows)
        checkpoint = data.checkpoint.part(name) if data.checkpoint else None
        return fit(rows, settings, progress=progress, checkpoint=checkpoint)

    cancelled = Event()

    def unless_cancelled(*_: object) -> None:
        if cancelled.is_set():
            raise CancelledError

    def validate() -> tuple[Metrics | None, Fold | None]:
        if not stats.has_held_out_rows:
            return None, None
        training, held_out = stats.for_validation()
        predictor = learn(rows := store.dataset(training), "validation", unless_cancelled).predictor
        own = sample(rows, training.class_counts, _ROWS_FOR_SCALE).rows
        del rows
        metrics, unseen = evaluate(predictor, store.dataset(held_out), held_out.class_counts)
        return metrics, _fold(predictor, own, unseen, settings)

    # The other thread saves checkpoints too, and cannot catch a signal itself.
    cleanup = drafts_removed_on_signal() if data.checkpoint else nullcontext()
    with cleanup, ThreadPoolExecutor(1) as pool:
        try:
            validating = pool.submit(validate)
            # The other learners' matrix products use every core already, as a cluster does.
            if data.cluster or getattr(settings, "n_jobs", 1) == 1:
                result_of(validating)
            result = learn(rows := store.dataset(transform), "final", progress)
            predictor, with_auc = result.predictor, not stats.has_held_out_rows
            on_training, seen = evaluate(predictor, rows, transform.class_counts, with_auc)
            on_held_out, fold = result_of(validating)
        finally:
            cancelled.set()
    if result.resumed_after:
        data.notes.append(f"Resumed after epoch {result.resumed_after:,}.")
    folds = [] if fold is None else [fold]
    if not data.is_truth_table:
        folds += _more_folds(seen, len(folds), len(classes), settings)
    folds = folds or [_fold(predictor, seen.rows, seen, settings)]
    calibration = calibrate(predictor, _some_scores(predictor, seen.rows), folds)
    columns = TrainingColumns.of(data.table, stats.options.schema.label)
    model = Model(predictor, classes, transform.encoder, columns, calibration=calibration)
    model.report = report.make_report(
        model,
        result,
        stats,
        data.tables(),
        training=on_training,
        held_out=on_held_out,
        leaks=find_leaks(seen.rows, transform.encoder),
        diagnosis=report.diagnosis_of(data.table, stats, rows, settings, result),
    )
    return model


def _fold(predictor: Predictor, own: Batch, unseen: Sample, settings: AnySettings) -> Fold:
    """Class weights count as in training, so that the likeliest class is the one predicted."""
    (X, codes, *_), weights = unseen
    if isinstance(settings.class_weight, str):
        weights = 1 / np.bincount(codes)[codes]
    elif settings.class_weight is not None:
        weights = weights * class_weights(settings.class_weight, codes.max() + 1)[codes]
    return Fold(_some_scores(predictor, own), predictor.scores(X), codes, weights)


def _more_folds(seen: Sample, n_done: int, n_classes: int, settings: AnySettings) -> Iterator[Fold]:
    """Fits on splits of the sample, where no rows were held out, or few and fits are cheap."""
    rows, n_folds = seen.rows, 1
    if isinstance(settings, Settings):
        settings = settings._replace(max_iter=min(settings.max_iter, Settings().max_iter))
        if len(rows.codes) <= _FEW_ROWS and rows.X.size * n_classes <= _FEW_PRODUCTS:
            n_folds = _MOST_FOLDS
    for number in range(n_done, n_folds):
        seed = seed_of(settings) + number
        held = split.hold_out(as_chunk(rows), rows.codes.astype(np.int32), 0.2, seed)
        if not held.any():
            return
        own = rows.take(np.flatnonzero(~held))
        result = fit(MemoryDataset(own.X, own.codes, n_classes, prescaled=own.prescaled), settings)
        unseen = Sample(rows.take(np.flatnonzero(held)), seen.weights[held])
        yield _fold(result.predictor, own, unseen, settings)


def _some_scores(predictor: Predictor, rows: Batch) -> NDArray[np.float64]:
    return predictor.scores(rows.X[:: len(rows.codes) // _ROWS_FOR_SCALE + 1])


def _check_size(n_classes: int, n_rows: int, source: str) -> None:
    if n_classes > MANY_CLASSES and n_classes * n_rows > MAX_SCORES:
        raise InputError(
            f"{source}: {n_classes:,} classes of {n_rows:,} rows are over the limit "
            f"of {MAX_SCORES:,} scores. Is this the right --label? If so, merge the rare classes."
        )


def _parse_options(schema: Schema, options: TrainOptions) -> ParseOptions:
    numeric = [column.name for column in schema.inputs if column.kind is Kind.NUMERIC]
    formulas = formulas_for(options.features, numeric)
    return ParseOptions(schema, formulas, options.holdout, seed_of(options.settings))


def _load_chunks(
    name: str,
    files: list[str],
    options: TrainOptions,
    cluster: Cluster | None,
    scratch: ExitStack,
    show: Callable[[str], None],
) -> LoadedData:
    from perceptron_lab.training.checkpoint import CheckpointFile

    checkpoint = None
    if options.checkpoint:
        checkpoint = CheckpointFile(options.checkpoint, files, options.choices())
    if cluster:
        files = list(map(os.path.abspath, files))
        cluster.check_files(files)
    source = Source(name, files, options.reading)

    def parse_all(schema: Schema, checks_schema: bool) -> ChunkStore:
        parsing = _parse_options(schema, options)._replace(
            streamed=True, checks_schema=checks_schema
        )
        if cluster:
            from perceptron_lab.training.cluster.store import DaskStore

            return DaskStore(source, parsing, cluster, show)
        from perceptron_lab.training.spool import DiskStore, Spool

        seed = parsing.seed if options.settings.shuffle else None
        spool = scratch.enter_context(Spool(options.scratch, seed, len(parsing.formulas)))
        return DiskStore(source, parsing, spool, show)

    schema = infer_schema(source.sample, options.columns, source.head)
    try:
        store = parse_all(schema, checks_schema=True)
    except SampleMisled:
        scratch.close()
        store = parse_all(_surveyed(source, schema), checks_schema=False)
    by_whom = " by the workers" if cluster else ""
    notes = [f"Streamed from {count(len(files), 'file')}{by_whom}."]
    notes += dict.fromkeys([*source.head.notes, *store.stats.notes])
    return LoadedData(store, source.sample, notes, cluster, checkpoint, source=source)


def _surveyed(source: Source, schema: Schema) -> Schema:
    """Read all the data once more, and add to the sample each chunk that changes a decision."""
    sample = source.sample
    for read_chunk in source.chunks():
        if (chunk := read_chunk()) is not None and contradicts(chunk, schema):
            larger = concat([sample, chunk], source.name)
            revised = infer_schema(larger, schema.options, source.head)
            if (revised.label_input, revised.inputs) != (schema.label_input, schema.inputs):
                sample, schema = larger, revised
    return schema


def _cluster(options: TrainOptions) -> AbstractContextManager[Cluster | None]:
    if options.scheduler is None:
        return nullcontext()
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError(
            '--scheduler needs Dask. Run: pip install "dask[array,dataframe,distributed]>=2025.1"'
        )
    from perceptron_lab.training.cluster.remote import connected

    return connected(options.scheduler, options.settings)
