"""The container of a model file: a zip of one JSON description and raw arrays. No pickle."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.models.predictor import KINDS, Arrays, require, taken_apart

FORMAT, VERSION = "perceptron-lab model", 2
MAX_BYTES = 2**31  # once unpacked
_ANY_DESCRIPTION, _MAX_GROWTH, _BLOCK = 2**26, 100, 2**18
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


def unpack(file: BinaryIO) -> tuple[dict[str, Any], Arrays]:
    with zipfile.ZipFile(file) as archive:
        require(sum(part.file_size for part in archive.infolist()) <= MAX_BYTES)
        text = archive.getinfo("model.json")
        require(text.file_size <= max(_ANY_DESCRIPTION, _MAX_GROWTH * text.compress_size))
        description = json.loads(_content(archive, "model.json").tobytes())
        require(description["format"] == FORMAT)
        if description["version"] > VERSION or description["model"]["kind"] not in KINDS:
            raise TooNew
        arrays = {}
        for name, (dtype, *shape) in description["arrays"].items():
            require(dtype in _TYPES)
            arrays[name] = _content(archive, name).view(dtype).reshape(shape)
    require(all(map(_is_sound, arrays.values())))
    return description, arrays


def _content(archive: zipfile.ZipFile, name: str) -> NDArray[np.uint8]:
    """No more than the stated size is unpacked, and no second copy is held."""
    part = archive.getinfo(name)
    require(part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
    content = np.empty(part.file_size, np.uint8)
    with archive.open(part) as file:
        for at in range(0, len(content), _BLOCK):
            block = np.frombuffer(file.read(_BLOCK), np.uint8)
            require(len(block) == min(_BLOCK, len(content) - at))
            content[at : at + _BLOCK] = block
    return content


def _would_shrink(array: NDArray[Any]) -> bool:
    """Deflating learned weights is slow and gains nothing, unless most are zero."""
    sample = array.ravel()[:: array.size // 500 | 1].tobytes()
    return 3 * len(zlib.compress(sample, 1)) < len(sample)


def _is_sound(array: Any) -> bool:
    return array.dtype.str in _TYPES and bool(np.isfinite(array).all())
