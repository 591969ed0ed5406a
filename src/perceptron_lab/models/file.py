"""The model file: a zip of one JSON description and raw arrays, all checked on the way in."""

from __future__ import annotations

import json
import math
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.models.calibration import Calibration
from perceptron_lab.models.kernel import KernelModel
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import ArrayColumns, Model, Report, TrainingColumns
from perceptron_lab.models.predictor import Arrays, Predictor
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.writing.files import replacing

if TYPE_CHECKING:
    from perceptron_lab.data.columns.encoder import Encoder, Feature

FORMAT, VERSION = "perceptron-lab model", 3
MAX_BYTES = 2**31  # once unpacked
_ANY_DESCRIPTION, _MAX_GROWTH, _BLOCK = 2**26, 100, 2**18
_TYPES = ("<f8", "<f4", "<i8", "<i4")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_MISFIT = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
Json = dict[str, Any]


class _TooNew(Exception):
    """The file is from a later release."""


def write_model(path: str | Path, model: Model, estimator: Json | None = None) -> None:
    """`estimator` is what a scikit-learn class needs besides the model itself."""
    with replacing(path, "model") as file:
        pack(file, model, estimator)


def read_model(path: str | Path) -> tuple[Model, Json | None]:
    """The model, and the `estimator` that was saved with it."""
    try:
        with open(path, "rb") as file:
            description, arrays = _unpack(file)
        return _model(description, arrays), description["estimator"]
    except _TooNew:
        raise InputError(
            f"{path} was saved by a newer Perceptron Lab. Upgrade to open it."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    except (*_DAMAGE, *_MISFIT):
        raise InputError(f"{path} is not a model file, or is truncated or damaged.") from None


def pack(file: BinaryIO, model: Model, estimator: Json | None = None) -> None:
    settings, arrays = model.predictor.to_arrays()
    arrays = arrays | _tfidf_arrays(model)
    arrays = {name: np.asarray(a, a.dtype.newbyteorder("<")) for name, a in arrays.items()}
    columns = _describe_columns(model)
    # A file that version 2 can describe stays open to the releases that know no later one.
    has_new_parameters = estimator is not None and settings["kind"] != "linear"
    needs_3 = "formulas" in columns or settings.get("bias") or has_new_parameters
    description = {
        "format": FORMAT,
        "version": VERSION if needs_3 else 2,
        "model": settings,
        "arrays": {name: [array.dtype.str, *array.shape] for name, array in arrays.items()},
        "classes": model.classes,
        "columns": columns,
        "estimator": estimator,
    }
    if model.report is not None:
        description["report"] = {"values": dict(model.report), "text": model.report.text}
    if model.calibration is not None:
        description["calibration"] = model.calibration._asdict()
    text = json.dumps(description).encode()
    size = len(text) + sum(array.nbytes for array in arrays.values())
    if size > MAX_BYTES or not all(map(_is_sound, arrays.values())):
        raise InputError(f"A saved model needs finite weights, in at most {MAX_BYTES:,} bytes.")
    with zipfile.ZipFile(file, "w") as archive:
        # A ZipInfo carries no date, so the same model is always the same file.
        archive.writestr(zipfile.ZipInfo("model.json"), text, zipfile.ZIP_DEFLATED, 1)
        for name, array in arrays.items():
            method = zipfile.ZIP_DEFLATED if _would_shrink(array) else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), array.ravel().view(np.uint8).data, method, 1)


def _would_shrink(array: NDArray[Any]) -> bool:
    """Deflating learned weights is slow and gains nothing, unless most are zero."""
    sample = array.ravel()[:: array.size // 500 | 1].tobytes()
    return 3 * len(zlib.compress(sample, 1)) < len(sample)


def _describe_columns(model: Model) -> Json:
    if plain := model.array_columns:
        described: Json = {"numbers": plain.width, "names": plain.names}
        if plain.formulas:
            described["formulas"] = plain.formulas
        return described
    encoder = model.encoder
    if indices := encoder.features[0].indices:
        used = None if isinstance(indices, range) else indices
        return {"base": min(indices[0], 1), "width": len(indices), "used": used}
    assert model.columns
    return model.columns._asdict() | {
        "features": list(map(_describe_feature, encoder.features)),
        "formulas": [formula.source for formula in encoder.formulas],
    }


def _describe_feature(feature: Feature) -> Json:
    from perceptron_lab.data.columns.words import HashedWords

    if feature.tfidf:
        return feature.column.to_json() | {"tfidf": True}
    if feature.terms is None:
        return feature.column.to_json() | {"fill": feature.fill, "flags_gaps": feature.flags_gaps}
    key = "hashed" if isinstance(feature.terms, HashedWords) else "terms"
    return feature.column.to_json() | {key: feature.terms}


def _tfidf_arrays(model: Model) -> Arrays:
    arrays: Arrays = {}
    for k, feature in enumerate([] if model.array_columns else model.encoder.features):
        if feature.tfidf:
            arrays |= {f"buckets{k}": feature.tfidf.buckets, f"idf{k}": feature.tfidf.idf}
    return arrays


def _unpack(file: BinaryIO) -> tuple[Json, Arrays]:
    with zipfile.ZipFile(file) as archive:
        _require(sum(part.file_size for part in archive.infolist()) <= MAX_BYTES)
        text = archive.getinfo("model.json")
        _require(text.file_size <= max(_ANY_DESCRIPTION, _MAX_GROWTH * text.compress_size))
        description = json.loads(_content(archive, "model.json").tobytes())
        _require(description["format"] == FORMAT)
        if description["version"] > VERSION:
            raise _TooNew
        arrays = {}
        for name, (dtype, *shape) in description["arrays"].items():
            _require(dtype in _TYPES)
            arrays[name] = _content(archive, name).view(dtype).reshape(shape)
    _require(all(map(_is_sound, arrays.values())))
    return description, arrays


def _content(archive: zipfile.ZipFile, name: str) -> NDArray[np.uint8]:
    """No more than the stated size is unpacked, and no second copy is held."""
    part = archive.getinfo(name)
    _require(part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
    content = np.empty(part.file_size, np.uint8)
    with archive.open(part) as file:
        for at in range(0, len(content), _BLOCK):
            block = np.frombuffer(file.read(_BLOCK), np.uint8)
            _require(len(block) == min(_BLOCK, len(content) - at))
            content[at : at + _BLOCK] = block
    return content


def _model(description: Json, arrays: Arrays) -> Model:
    kind = _predictor_type(description["model"]["kind"])
    classes, saved = _strings(description["classes"]), description["columns"]
    encoder: Encoder | ArrayColumns
    columns = report = calibration = None
    if "numbers" in saved:
        formulas = _strings(saved.get("formulas", []))
        encoder = ArrayColumns(int(saved["numbers"]), saved["names"], formulas)
        _require(encoder.names is None or len(_strings(encoder.names)) == encoder.width)
        width = encoder.width + len(formulas)
    else:
        encoder, columns = _encoder(saved, arrays, description["version"])
        width = encoder.width
    _require(len(classes) > 1 and width > 0)
    predictor = kind.from_arrays(description["model"], arrays, unit_count(len(classes)), width)
    if "report" in description:
        report = Report(description["report"]["values"], str(description["report"]["text"]))
    if "calibration" in description:
        calibration = Calibration(**description["calibration"])
        _require(all(0 < value < math.inf for value in calibration))
    return Model(predictor, classes, encoder, columns, report, calibration)


def _predictor_type(kind: str) -> type[Predictor]:
    if kind == "linear":
        return LinearModel
    if kind == "kernel":
        return KernelModel
    if kind == "network":
        from perceptron_lab.networks.network import Network

        return Network
    raise _TooNew


def _encoder(saved: Json, arrays: Arrays, version: int) -> tuple[Encoder, TrainingColumns | None]:
    from perceptron_lab.data.columns.encoder import Encoder, Feature
    from perceptron_lab.data.columns.kinds import SPARSE_INPUT, Kind
    from perceptron_lab.data.formulas import parse

    if "base" in saved:
        used = saved["used"] and sorted({int(index) for index in saved["used"]})
        base, width = int(saved["base"]), int(saved["width"])
        _require(base in (0, 1) and (used is None or len(used) == width))
        return Encoder([Feature(SPARSE_INPUT, indices=used or range(base, base + width))]), None
    columns = TrainingColumns(
        names=_strings(saved["names"]),
        has_header=bool(saved["has_header"]),
        label=saved["label"],
        knows_decimal_marks=bool(saved.get("knows_decimal_marks")),
    )
    features = [_feature(each, arrays, k) for k, each in enumerate(saved["features"])]
    if version < 3:
        features = [_upgraded(feature, saved) for feature in features]
    _require({f.column.name for f in features} <= {*columns.names} - {columns.label})
    _require(columns.label is None or columns.label in columns.names)
    numeric = [f.column.name for f in features if f.column.kind is Kind.NUMERIC]
    formulas = [parse(text, numeric, math.inf) for text in _strings(saved["formulas"])]
    return Encoder(features, formulas), columns


def _feature(saved: Json, arrays: Arrays, number: int) -> Feature:
    from perceptron_lab.data.columns.encoder import Feature
    from perceptron_lab.data.columns.kinds import Input, Kind
    from perceptron_lab.data.columns.tfidf import TfIdf
    from perceptron_lab.data.columns.words import HashedWords
    from perceptron_lab.rules.ngrams import BUCKETS

    column = Input.from_json(saved)
    _require(column.kind is not Kind.SPARSE)
    if column.kind is Kind.TEXT and saved.get("tfidf"):
        buckets, idf = arrays[f"buckets{number}"], arrays[f"idf{number}"]
        _require((buckets.dtype.str, idf.dtype.str) == ("<i4", "<f4"))
        _require(buckets.shape == idf.shape == (len(idf),))
        _require(bool(((buckets >= 0) & (buckets < BUCKETS) & (idf >= 0.5) & (idf < 64)).all()))
        return Feature(column, tfidf=TfIdf(buckets, idf))
    if column.kind is Kind.TEXT and "hashed" in saved:
        return Feature(column, terms=HashedWords(_strings(saved["hashed"])))
    if column.kind in (Kind.CATEGORICAL, Kind.TEXT):
        return Feature(column, terms=_strings(saved["terms"]))
    fill = saved.get("fill")
    _require(fill is None or math.isfinite(fill))
    return Feature(
        column, fill=None if fill is None else float(fill), flags_gaps=bool(saved.get("flags_gaps"))
    )


def _upgraded(feature: Feature, columns: Json) -> Feature:
    column = feature.column.upgraded(
        terms=feature.terms or (),
        missing=_strings(columns.get("missing", [])),
        match_case=bool(columns.get("match_case")),
        decimal_comma=bool(columns.get("decimal_comma")),
    )
    return feature._replace(column=column)


def _strings(values: object) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise TypeError("not a list of strings")
    return values


def _is_sound(array: NDArray[Any]) -> bool:
    return array.dtype.str in _TYPES and bool(np.isfinite(array).all())


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("the parts of the file do not fit")
