"""The model file: a zip of one JSON description and the weights as raw floats. No pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from perceptron_lab.data.columns.encoding import Encoding, Feature
from perceptron_lab.data.columns.indexed import IndexEncoding
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.columns.matching import Layout
from perceptron_lab.errors import InputError
from perceptron_lab.rules.update import TIES
from perceptron_lab.training.linear import LinearModel
from perceptron_lab.training.table_model import TableModel
from perceptron_lab.writing.files import replacing

FORMAT, VERSION = "perceptron-lab model", 1
MAX_BYTES = 2**31  # of either part, once unpacked
_FLOAT = np.dtype("<f8")


def write_model(
    path: str | Path, model: TableModel, estimator: dict[str, Any] | None = None
) -> None:
    """`estimator` is what a scikit-learn class needs besides the model itself."""
    description = {
        "format": FORMAT,
        "version": VERSION,
        "kind": "linear",
        "classes": model.classes,
        "tie": model.linear.tie,
        "columns": _describe_columns(model),
        "estimator": estimator,
    }
    weights = np.column_stack([model.linear.coef, model.linear.intercept]).astype(_FLOAT)
    parts = {"model.json": json.dumps(description, indent=1).encode(), "weights": weights.tobytes()}
    if max(map(len, parts.values())) > MAX_BYTES or not np.isfinite(weights).all():
        raise InputError(
            f"A saved model must have finite weights, and at most {MAX_BYTES:,} bytes."
        )
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            # A ZipInfo carries no date, so the same model is always the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def read_model(path: str | Path) -> tuple[TableModel, dict[str, Any] | None]:
    try:
        with open(path, "rb") as file, zipfile.ZipFile(file) as archive:
            _require(all(part.file_size <= MAX_BYTES for part in archive.infolist()))
            description = json.loads(archive.read("model.json"))
            _require(description["format"] == FORMAT)
            if description["version"] > VERSION or description["kind"] != "linear":
                raise InputError(f"{path} was saved by a newer Perceptron Lab. Upgrade to open it.")
            return _model(description, archive.read("weights")), description["estimator"]
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
    ):
        raise InputError(f"{path} is not a model file, or is truncated or damaged.") from None


def _describe_columns(model: TableModel) -> dict[str, Any]:
    if isinstance(model.encoding, IndexEncoding):
        return {"base": model.encoding.base, "width": model.encoding.width}
    assert model.layout
    features = [
        column._asdict() | {"fill": fill, "terms": terms}
        for column, fill, terms in model.encoding.features
    ]
    reading = {"missing": model.missing, "match_case": model.match_case}
    return model.layout._asdict() | reading | {"features": features}


def _model(description: dict[str, Any], content: bytes) -> TableModel:
    classes, columns = _words(description["classes"]), description["columns"]
    n_units = len(classes) if len(classes) > 2 else 1
    weights = np.frombuffer(content, _FLOAT).reshape(n_units, -1)
    _require(len(classes) > 1 and np.isfinite(weights).all() and description["tie"] in TIES)
    linear = LinearModel(weights[:, :-1].copy(), weights[:, -1].copy(), description["tie"])
    if "base" in columns:
        _require(columns["base"] in (0, 1))
        model = TableModel(
            linear, classes, IndexEncoding(int(columns["base"]), int(columns["width"])), None
        )
    else:
        layout = Layout(_words(columns["names"]), bool(columns["has_header"]), columns["label"])
        encoding = Encoding(list(map(_feature, columns["features"])))
        used = {feature.column.name for feature in encoding.features} | {layout.label}
        _require(used <= {*layout.names, None})
        missing = tuple(_words(columns["missing"]))
        model = TableModel(linear, classes, encoding, layout, missing, bool(columns["match_case"]))
    _require(0 < model.encoding.width == linear.coef.shape[1])
    return model


def _feature(saved: dict[str, Any]) -> Feature:
    column = Input(saved["name"], Kind(saved["kind"]), saved["day_first"])
    if column.kind in (Kind.CATEGORICAL, Kind.TEXT):
        return Feature(column, terms=_words(saved["terms"]))
    return Feature(column, fill=None if saved["fill"] is None else float(saved["fill"]))


def _words(values: Any) -> list[str]:
    _require(isinstance(values, list) and all(isinstance(value, str) for value in values))
    return values  # type: ignore[no-any-return]


def _require(holds: Any) -> None:
    if not holds:
        raise ValueError
