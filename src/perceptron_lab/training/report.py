"""The report on a training run: first as plain values, then in words."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from perceptron_lab.data.columns.schema import decisions
from perceptron_lab.data.table import Table
from perceptron_lab.learners.dataset import Dataset, MemoryDataset
from perceptron_lab.learners.learner import FitResult
from perceptron_lab.learners.settings import AnySettings, Settings
from perceptron_lab.models import metrics
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.metrics import MOST_CLASSES_SHOWN, Metrics
from perceptron_lab.models.model import Model, Report
from perceptron_lab.training.chunks import TableStats
from perceptron_lab.writing.document import (
    Block,
    Paragraph,
    TableBlock,
    count,
    listing,
    percent,
    short,
)
from perceptron_lab.writing.formats import render

if TYPE_CHECKING:
    from perceptron_lab.proofs.diagnosis import Diagnosis

_JSON_MATRIX_CLASSES, _LEAKS_SHOWN = 1000, 5


def make_report(
    model: Model,
    result: FitResult,
    stats: TableStats,
    tables: Iterable[Table],
    *,
    training: Metrics,
    held_out: Metrics | None,
    leaks: dict[str, float],
    diagnosis: "Diagnosis | None",
) -> Report:
    schema, n_classes = stats.options.schema, len(model.classes)
    matrix = None
    if n_classes <= _JSON_MATRIX_CLASSES:
        matrix = (held_out or training).matrix().tolist()
    message = result.message
    if diagnosis and diagnosis.sentence:
        message = f"{result.ending} {diagnosis.sentence}"
    summary = {
        "rows": training.n_rows,
        "rows_without_label": stats.rows - training.n_rows,
        "label": schema.label if model.columns else None,
        "classes": model.classes,
        "columns": {c.name: str(c.kind) for c in schema.inputs} if model.columns else {},
        "left_out": schema.left_out,
        "filled": stats.columns.gaps,
        "features": model.encoder.width,
        "converged": result.converged,
        "stop_reason": str(result.reason),
        "message": message,
        "separable": diagnosis.separable if diagnosis else None,
        "epochs": len(result.mistakes),
        "train_accuracy": training.accuracy,
        "validation_accuracy": held_out.accuracy if held_out else None,
        "validation_rows": held_out.n_rows if held_out else 0,
        **(held_out or training).summary(model.classes),
        "leaks": leaks,
        "confusion_matrix": matrix,
        "heaviest_weights": _heaviest(model, result, tables),
        "boundary": model.region(),
    }
    # The first note is about the file, whose name and skipped lines a saved model must not hold.
    _, *columns = notes(summary, stats, [])
    return Report(summary, render([*map(Paragraph, columns), *document(summary)], "text"))


def diagnosis_of(
    table: Table, stats: TableStats, rows: Dataset, settings: AnySettings, result: FitResult
) -> "Diagnosis | None":
    """Whether it can get every row right, for a perceptron whose data is all in `table`."""
    if not (isinstance(rows, MemoryDataset) and isinstance(settings, Settings)):
        return None
    # A proof is about single words, which says nothing of a model of n-grams.
    if rows.batch.prescaled:
        return None
    assert isinstance(result.predictor, LinearModel)
    from perceptron_lab.proofs.diagnosis import diagnose_fit

    found = diagnose_fit(
        table,
        stats.options.schema,
        stats.options.formulas,
        result.predictor,
        settings,
        n_values=rows.batch.X.size,
        converged=result.converged,
    )
    # After a clean epoch, more of them is not the advice to give.
    ended_clean = not (result.converged or result.last_mistakes)
    return found._replace(sentence="") if found and found.separable and ended_clean else found


def notes(summary: Mapping[str, Any], stats: TableStats, on_reading: list[str]) -> Iterator[str]:
    """What was decided without being asked."""
    schema = replace(stats.options.schema, classes=stats.classes)
    yield from decisions(schema, stats.source, stats.rows, on_reading)
    if filled := [f"{name} ({rows:,})" for name, rows in summary["filled"].items()]:
        yield f"Filled with the mean (--missing adds markers): {listing(filled, 8)}."
    if summary["rows_without_label"]:
        yield f"Left out {count(summary['rows_without_label'], 'row')} with no label."


def document(summary: Mapping[str, Any]) -> Iterator[Block]:
    held = summary["validation_rows"]
    accuracies = [["training", percent(summary["train_accuracy"]), f"{summary['rows']:,}"]]
    if held:
        accuracies.append(["held out", percent(summary["validation_accuracy"]), f"{held:,}"])
    yield Paragraph(summary["message"])
    yield TableBlock(["", "accuracy", "rows"], lambda: accuracies, "l")
    if not held:
        yield Paragraph("No rows were held out: too few, a whole truth table, or --holdout 0.")
    if leaks := list(summary["leaks"]):
        yield Paragraph(_leaks(leaks, min(summary["leaks"].values())))
    accuracy = summary["validation_accuracy" if held else "train_accuracy"]
    yield from metrics.document(summary, accuracy, "held-out rows" if held else "training rows")
    if summary["confusion_matrix"]:
        yield from _confusion(
            summary["classes"], summary["confusion_matrix"], "Held-out" if held else "Training"
        )
    yield from _weights(summary["heaviest_weights"], summary["classes"])
    if summary["boundary"]:
        yield Paragraph(summary["boundary"])


def _leaks(names: list[str], accuracy: float) -> str:
    named = listing([repr(short(name)) for name in names], _LEAKS_SHOWN)
    gives, it = ("gives", "it") if len(names) == 1 else ("each give", "one")
    return (
        f"{named} {gives} the label away: alone, it tells the class of {percent(accuracy)} of the "
        f"rows checked. If {it} is a copy of the label, or is known only afterwards, the accuracy "
        "is too good to be true: leave it out with --ignore."
    )


def _heaviest(model: Model, result: FitResult, tables: Iterable[Table]) -> list[dict[str, Any]]:
    """Weights are ranked, and given, in scaled units too, which makes columns comparable."""
    if not isinstance(model.predictor, LinearModel):
        return []
    found = []
    binary = len(model.classes) == 2
    for label, coef in zip(model.classes[binary:], model.predictor.coef, strict=True):
        scaled, most = coef / result.factors, min(10 if binary else 3, len(coef))
        top = np.argpartition(-np.abs(scaled), most - 1)[:most].tolist()
        top = sorted((j for j in top if scaled[j]), key=lambda j: (-abs(scaled[j]), j))
        found += [(label, j, coef.item(j), scaled.item(j)) for j in top]
    model.encoder.find_names(features := [j for _, j, _, _ in found], tables)
    return [
        {"class": label, "feature": name, "weight": weight, "scaled_weight": scaled}
        for (label, _, weight, scaled), name in zip(
            found, model.encoder.names(features), strict=True
        )
    ]


def _confusion(classes: list[str], matrix: list[list[int]], which: str) -> Iterator[Block]:
    if len(classes) <= MOST_CLASSES_SHOWN:
        names = [short(label, 20) for label in classes]
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, matrix, strict=True)]
        yield Paragraph(f"{which} rows by true class (down) and predicted class (across):")
        yield TableBlock(["", *names], lambda: rows, "l")
        return
    errors = np.array(matrix) * (1 - np.eye(len(classes), dtype=int))
    worst = [
        divmod(int(k), len(classes)) for k in np.argsort(-errors, axis=None, kind="stable")[:5]
    ]
    rows = [[classes[i], classes[j], f"{errors[i, j]:,}"] for i, j in worst if errors[i, j]]
    if rows:
        yield Paragraph(f"{which} rows most often confused (--json has the whole matrix):")
        yield TableBlock(["true", "predicted", "rows"], lambda: rows, "ll")


def _weights(heaviest: list[dict[str, Any]], classes: list[str]) -> Iterator[Block]:
    if not heaviest:
        return
    more = " (--json has every class)" if len(classes) > MOST_CLASSES_SHOWN else ""
    yield Paragraph(f"Heaviest weights, in scaled units{more}:")
    if len(classes) == 2:
        rows = [
            [short(w["feature"], 50), f"{w['scaled_weight']:+.3g}", classes[int(w["weight"] > 0)]]
            for w in heaviest
        ]
        yield TableBlock(["feature", "weight", "favours"], lambda: rows, "lrl")
        return
    by_class: dict[str, list[str]] = {}
    for w in heaviest[: 3 * MOST_CLASSES_SHOWN]:
        by_class.setdefault(w["class"], []).append(
            f"{short(w['feature'], 30)} {w['scaled_weight']:+.3g}"
        )
    rows = [[short(label, 20), ", ".join(weights)] for label, weights in by_class.items()]
    yield TableBlock(["class", "features"], lambda: rows, "ll")
