"""The container of a model file: a zip of one JSON description and raw arrays. No pickle."""

import json
import zipfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from perceptron_lab.errors import InputError
from perceptron_lab.training.predictors import KINDS, Arrays, require, taken_apart

FORMAT, VERSION = "perceptron-lab model", 1
MAX_BYTES = 2**31  # once unpacked
_TYPES = ("<f8", "<f4", "<i8", "<i4")


class TooNew(Exception):
    """The file is from a later release."""


def pack(
    file: BinaryIO,
    predictor: Any,
    classes: Sequence[str],
    columns: dict[str, Any],
    estimator: dict[str, Any] | None = None,
) -> None:
    settings, arrays = taken_apart(predictor)
    arrays = {name: np.asarray(a, a.dtype.newbyteorder("<")) for name, a in arrays.items()}
    description = {
        "format": FORMAT,
        "version": VERSION,
        "model": settings,
        "arrays": {name: [array.dtype.str, *array.shape] for name, array in arrays.items()},
        "classes": classes,
        "columns": columns,
        "estimator": estimator,
    }
    parts = {"model.json": json.dumps(description, indent=1).encode()}
    parts |= {name: array.tobytes() for name, array in arrays.items()}
    if sum(map(len, parts.values())) > MAX_BYTES or not all(map(_is_sound, arrays.values())):
        raise InputError(f"A saved model needs finite weights, in at most {MAX_BYTES:,} bytes.")
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            # A ZipInfo carries no date, so the same model is always the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def unpack(file: BinaryIO) -> tuple[dict[str, Any], Arrays]:
    with zipfile.ZipFile(file) as archive:
        require(sum(part.file_size for part in archive.infolist()) <= MAX_BYTES)
        description = json.loads(archive.read("model.json"))
        require(description["format"] == FORMAT)
        if description["version"] > VERSION or description["model"]["kind"] not in KINDS:
            raise TooNew
        arrays = {}
        for name, (dtype, *shape) in description["arrays"].items():
            require(dtype in _TYPES)
            arrays[name] = np.frombuffer(archive.read(name), dtype).reshape(shape).copy()
    require(all(map(_is_sound, arrays.values())))
    return description, arrays


def _is_sound(array: Any) -> bool:
    return array.dtype.str in _TYPES and bool(np.isfinite(array).all())
