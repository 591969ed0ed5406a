"""perceptron prove --logistic"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from perceptron_lab.cli.loading import load_exact
from perceptron_lab.cli.options import Columns, Output, Reading
from perceptron_lab.cli.output import emit, progress_bar
from perceptron_lab.cli.prove_report import save_certificate
from perceptron_lab.proofs.logistic.design import design_from
from perceptron_lab.proofs.logistic.separation import Separation
from perceptron_lab.proofs.report import numbered
from perceptron_lab.writing.formats import write


def prove_logistic(
    data: str,
    reading: Reading,
    columns: Columns,
    fit_intercept: bool,
    time_limit: float,
    out: Output,
    certificate: Path | None,
) -> bool:
    """Whether there was a verdict in the time."""
    # With three classes the readers take no positive one; the claim itself names it.
    unsigned = replace(columns, positive=None)
    with progress_bar("Reading") as show:
        rows = load_exact(data, reading, unsigned)
        show("Deciding", 0, None)
        found = Separation(
            design_from(rows, columns.positive).with_intercept(fit_intercept), time_limit
        )
        if (format := out.chosen("csv")) == "json":
            lines = [json.dumps(_summary(found) | {"left_out": rows.left_out})]
        else:
            lines = list(write(found.document(), format, out.standalone))
    if certificate:
        saved = found.certificate() if found.kind else None
        save_certificate(saved, certificate, reading, unsigned)
    emit(lines, out.output)
    return found.kind is not None


def _summary(found: Separation) -> dict[str, Any]:
    design = found.design
    if found.kind is None:
        return {"kind": None, "obstacle": found.obstacle}
    line_of = dict(
        zip(design.rows.tolist(), numbered(design.question, range(len(design.rows))), strict=True)
    )
    name_of = dict(zip(design.columns, design.sources, strict=True))
    return {
        "kind": found.kind,
        "positive": design.question.positive_class,
        "rows": list(found.rows),
        "lines": [line_of[i] for i in found.rows],
        "columns": [name_of[j] for j in found.columns],
        "dependent": [name_of[j] for j in found.dependent],
        "coefficients": found.coefficients,
        "causes": found.causes,
    }
