"""The state of a run after its latest epoch. The rest is rebuilt, the same, from the data."""

import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab import __version__
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import replacing


class CheckpointFile:
    """Belongs to one set of files, unchanged, and to the `choices` made about them."""

    def __init__(self, path: Path, files: Sequence[str], choices: object) -> None:
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in map(Path, files)
        ]
        # NumPy's generators may change between its versions, and the shards with them.
        run = repr((__version__, np.__version__, stamps, choices))
        self._path, self._run = path, hashlib.sha256(run.encode()).hexdigest()
        self._writing = Lock()
        self._arrays = self._read() if path.exists() else {"run": np.array(self._run)}

    def part(self, name: str) -> "FitCheckpoint":
        return FitCheckpoint(self, f"{name}.")

    def load(self, prefix: str) -> dict[str, NDArray[Any]]:
        with self._writing:
            named = self._arrays.items()
            return {name.removeprefix(prefix): a for name, a in named if name.startswith(prefix)}

    def save(self, prefix: str, arrays: dict[str, NDArray[Any]]) -> None:
        with self._writing, replacing(self._path, "checkpoint") as file:
            self._arrays |= {prefix + name: array for name, array in arrays.items()}
            np.savez(file, **self._arrays)  # type: ignore[arg-type]

    def _read(self) -> dict[str, NDArray[Any]]:
        try:
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                saved = dict(archive)
            run = str(saved["run"])
        except (OSError, ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(
                f"{self._path} is not a checkpoint, or is damaged. Delete it, or name another."
            ) from None
        if run != self._run:
            raise InputError(
                f"{self._path} is the checkpoint of other data, other options or another "
                "version. Repeat that command to resume, or delete it to start afresh."
            )
        return saved


class FitCheckpoint(NamedTuple):
    """One fit's part of the file. The saved model and the one for validation each have one."""

    file: CheckpointFile
    prefix: str

    def load(self) -> dict[str, NDArray[Any]] | None:
        return self.file.load(self.prefix) or None

    def save(self, arrays: dict[str, NDArray[Any]]) -> None:
        self.file.save(self.prefix, arrays)
