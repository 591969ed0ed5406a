"""The report on a training run: first as plain values, then in words."""

from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from perceptron_lab.training.settings import Settings
from perceptron_lab.writing.document import (
    Block,
    Paragraph,
    TableBlock,
    count,
    listing,
    percent,
    short,
)

if TYPE_CHECKING:
    from perceptron_lab.data.columns.schema import Schema
    from perceptron_lab.proofs.diagnosis import Diagnosis
    from perceptron_lab.training.settings import AnySettings
    from perceptron_lab.training.table_training import Trained

_MATRIX_CLASSES, _JSON_MATRIX_CLASSES, _CLASSES_SHOWN = 12, 1000, 30


def summarise(
    table: Sized, schema: "Schema", settings: "AnySettings", trained: "Trained"
) -> dict[str, Any]:
    fit, classes, held_out = trained.fit, trained.model.classes, trained.held_out
    truth, predicted, counts = held_out or trained.training
    matrix = None
    if (size := len(classes)) <= _JSON_MATRIX_CLASSES:
        cells = np.bincount(truth * size + predicted, counts, size**2)
        matrix = cells.astype(int).reshape(size, size).tolist()
    linear = isinstance(settings, Settings)
    diagnosis = (
        _diagnosis(table, schema, settings, trained) if isinstance(settings, Settings) else None
    )
    return {
        "rows": trained.training.rows,
        "rows_without_label": len(table) - trained.training.rows,
        "label": schema.label if trained.model.columns else None,
        "classes": classes,
        "columns": {column.name: column.kind for column in schema.inputs if trained.model.columns},
        "left_out": schema.left_out,
        "filled": {name: len(rows) for name, rows in trained.gaps.items()},
        "features": trained.model.encoder.width,
        "converged": fit.converged,
        "stop_reason": fit.reason,
        "message": f"{fit.ending} {diagnosis.sentence}"
        if diagnosis and diagnosis.sentence
        else fit.message,
        "separable": diagnosis.separable if diagnosis else None,
        "epochs": len(fit.mistakes),
        "train_accuracy": trained.training.accuracy,
        "validation_accuracy": held_out and held_out.accuracy,
        "validation_rows": held_out.rows if held_out else 0,
        "confusion_matrix": matrix,
        "heaviest_weights": _heaviest(trained) if linear else [],
        "boundary": trained.model.region(),
    }


def notes(summary: dict[str, Any]) -> Iterator[str]:
    if filled := [f"{name} ({rows:,})" for name, rows in summary["filled"].items()]:
        yield f"Filled with the mean (--missing adds markers): {listing(filled, 8)}."
    if summary["rows_without_label"]:
        yield f"Left out {count(summary['rows_without_label'], 'row')} with no label."


def document(summary: dict[str, Any]) -> Iterator[Block]:
    held = summary["validation_rows"]
    accuracies = [["training", percent(summary["train_accuracy"]), f"{summary['rows']:,}"]]
    if held:
        accuracies.append(["held out", percent(summary["validation_accuracy"]), f"{held:,}"])
    yield Paragraph(summary["message"])
    yield TableBlock(["", "accuracy", "rows"], lambda: accuracies, "l")
    if not held:
        yield Paragraph("No rows were held out: too few, a whole truth table, or --holdout 0.")
    if summary["confusion_matrix"]:
        yield from _confusion(
            summary["classes"], summary["confusion_matrix"], "Held-out" if held else "Training"
        )
    yield from _weights(summary["heaviest_weights"], summary["classes"])
    if summary["boundary"]:
        yield Paragraph(summary["boundary"])


def _diagnosis(
    table: Any, schema: "Schema", settings: Settings, trained: "Trained"
) -> "Diagnosis | None":
    from perceptron_lab.proofs.diagnosis import diagnose_fit

    if trained.X is None or not (trained.fit.converged or trained.fit.last_mistakes):
        return None
    return diagnose_fit(
        table,
        schema,
        trained.model.encoder.formulas,
        trained.model.predictor.coef,
        n_values=trained.X.size,
        converged=trained.fit.converged,
        argmax=settings.multiclass == "argmax",
        fit_intercept=settings.fit_intercept,
    )


def _heaviest(trained: "Trained") -> list[dict[str, Any]]:
    """Weights are ranked, and given, in scaled units too, which makes columns comparable."""
    model, factor, found = trained.model, trained.fit.factors, []
    binary = len(model.classes) == 2
    for label, coef in zip(model.classes[binary:], model.predictor.coef, strict=True):
        scaled, most = coef / factor, min(10 if binary else 3, len(coef))
        top = np.argpartition(-np.abs(scaled), most - 1)[:most].tolist()
        top = sorted((j for j in top if scaled[j]), key=lambda j: (-abs(scaled[j]), j))
        found += [
            {"class": label, "feature": name, "weight": coef[j], "scaled_weight": scaled[j]}
            for j, name in zip(top, model.encoder.names(top), strict=True)
        ]
    return found


def _confusion(classes: list[str], matrix: list[list[int]], which: str) -> Iterator[Block]:
    if len(classes) <= _MATRIX_CLASSES:
        names = [short(label, 20) for label in classes]
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, matrix, strict=True)]
        yield Paragraph(f"{which} rows by true class (down) and predicted class (across):")
        yield TableBlock(["", *names], lambda: rows, "l")
        return
    errors = np.array(matrix) * (1 - np.eye(len(classes), dtype=int))
    worst = [
        divmod(int(k), len(classes)) for k in np.argsort(-errors, axis=None, kind="stable")[:10]
    ]
    rows = [[classes[i], classes[j], f"{errors[i, j]:,}"] for i, j in worst if errors[i, j]]
    if rows:
        yield Paragraph(f"{which} rows most often confused (--json has the whole matrix):")
        yield TableBlock(["true", "predicted", "rows"], lambda: rows, "ll")


def _weights(heaviest: list[dict[str, Any]], classes: list[str]) -> Iterator[Block]:
    if not heaviest:
        return
    yield Paragraph("Heaviest weights, in scaled units:")
    if len(classes) == 2:
        rows = [
            [short(w["feature"], 50), f"{w['scaled_weight']:+.3g}", classes[int(w["weight"] > 0)]]
            for w in heaviest
        ]
        yield TableBlock(["feature", "weight", "favours"], lambda: rows, "lrl")
        return
    by_class: dict[str, list[str]] = {}
    for w in heaviest[: 3 * _CLASSES_SHOWN]:
        by_class.setdefault(w["class"], []).append(
            f"{short(w['feature'], 30)} {w['scaled_weight']:+.3g}"
        )
    rows = [[short(label, 20), ", ".join(weights)] for label, weights in by_class.items()]
    yield TableBlock(["class", "features"], lambda: rows, "ll")
