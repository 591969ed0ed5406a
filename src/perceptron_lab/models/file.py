"""Save a model with its column handling, and check all of it on the way back in."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from perceptron_lab.data.columns.encoder import Encoder, Feature
from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Input, Kind
from perceptron_lab.data.columns.matching import Layout
from perceptron_lab.data.columns.words import HashedWords
from perceptron_lab.data.formulas import parse
from perceptron_lab.errors import InputError
from perceptron_lab.models.archive import TooNew, pack, unpack
from perceptron_lab.models.model import Model
from perceptron_lab.models.predictor import put_together, require
from perceptron_lab.rules.units import unit_count
from perceptron_lab.writing.files import replacing

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_MISFIT = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


class ArrayModel(NamedTuple):
    """A model of plain numbers. Even with a million columns, there is nothing to say of each."""

    predictor: Any
    classes: list[str]
    width: int
    names: list[str] | None

    def on_tables(self) -> Model:
        names = self.names or [f"column {j + 1}" for j in range(self.width)]
        encoder = Encoder([Feature(Input(name, Kind.NUMERIC)) for name in names])
        layout = Layout(names, self.names is not None, None)
        return Model(self.predictor, self.classes, encoder, layout)


def write_model(
    path: str | Path, model: Model | ArrayModel, estimator: dict[str, Any] | None = None
) -> None:
    """`estimator` is what a scikit-learn class needs besides the model itself."""
    with replacing(path, "model") as file:
        pack(file, model.predictor, model.classes, _describe_columns(model), estimator)


def read_model(path: str | Path) -> tuple[Model, dict[str, Any] | None]:
    model, estimator = read_as_saved(path)
    return model.on_tables() if isinstance(model, ArrayModel) else model, estimator


def read_as_saved(path: str | Path) -> tuple[Model | ArrayModel, dict[str, Any] | None]:
    try:
        with open(path, "rb") as file:
            description, arrays = unpack(file)
        return _model(description, arrays), description["estimator"]
    except TooNew:
        raise InputError(
            f"{path} was saved by a newer Perceptron Lab. Upgrade to open it."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    except (*_DAMAGE, *_MISFIT):
        raise InputError(f"{path} is not a model file, or is truncated or damaged.") from None


def _describe_columns(model: Model | ArrayModel) -> dict[str, Any]:
    if isinstance(model, ArrayModel):
        return {"numbers": model.width, "names": model.names}
    encoder = model.encoder
    if indices := encoder.features[0].indices:
        used = None if isinstance(indices, range) else indices
        return {"base": min(indices[0], 1), "width": len(indices), "used": used}
    assert model.layout
    return model.layout._asdict() | {
        "per_column": True,
        "missing": model.missing,
        "match_case": model.match_case,
        "decimal_comma": model.decimal_comma,
        "features": [
            c.to_json()
            | {"fill": fill, "hashed" if isinstance(terms, HashedWords) else "terms": terms}
            for c, fill, terms, _ in encoder.features
        ],
        "formulas": [formula.source for formula in encoder.formulas],
    }


def _model(description: dict[str, Any], arrays: dict[str, Any]) -> Model | ArrayModel:
    classes, columns = _words(description["classes"]), description["columns"]

    def predictor(width: int) -> Any:
        require(len(classes) > 1 and width > 0)
        n_units = unit_count(len(classes))
        return put_together(description["model"], arrays, n_units, width)

    if "numbers" in columns:
        width, names = int(columns["numbers"]), columns["names"]
        require(names is None or len(_words(names)) == width)
        return ArrayModel(predictor(width), classes, width, names)
    reading: dict[str, Any] = {"layout": None}
    if "base" in columns:
        used = columns["used"] and sorted({int(index) for index in columns["used"]})
        base, width = int(columns["base"]), int(columns["width"])
        require(base in (0, 1) and (used is None or len(used) == width))
        encoder = Encoder([Feature(SPARSE_INPUT, indices=used or range(base, base + width))])
    else:
        layout = Layout(_words(columns["names"]), bool(columns["has_header"]), columns["label"])
        features = [_feature(saved, columns) for saved in columns["features"]]
        require({f.column.name for f in features} <= {*layout.names} - {layout.label})
        require(layout.label is None or layout.label in layout.names)
        numeric = [f.column.name for f in features if f.column.kind is Kind.NUMERIC]
        encoder = Encoder(
            features, [parse(text, numeric, math.inf) for text in _words(columns["formulas"])]
        )
        reading = {"layout": layout, "missing": tuple(_words(columns.get("missing", [])))}
        reading |= {name: bool(columns.get(name)) for name in ("match_case", "decimal_comma")}
    return Model(predictor(encoder.width), classes, encoder, **reading)


def _feature(saved: dict[str, Any], columns: dict[str, Any]) -> Feature:
    column = Input.from_json(saved)
    if "per_column" not in columns:
        column = column.upgraded(
            _words(saved.get("terms") or []),
            _words(columns.get("missing", [])),
            bool(columns.get("match_case")),
            bool(columns.get("decimal_comma")),
        )
    require(column.kind is not Kind.SPARSE)
    if column.kind is Kind.TEXT and "hashed" in saved:
        return Feature(column, terms=HashedWords(_words(saved["hashed"])))
    if column.kind in (Kind.CATEGORICAL, Kind.TEXT):
        return Feature(column, terms=_words(saved["terms"]))
    fill = saved.get("fill")
    require(fill is None or math.isfinite(fill))
    return Feature(column, fill=None if fill is None else float(fill))


def _words(values: Any) -> list[str]:
    require(isinstance(values, list) and all(isinstance(value, str) for value in values))
    return values  # type: ignore[no-any-return]
