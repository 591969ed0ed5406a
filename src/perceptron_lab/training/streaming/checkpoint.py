"""The state of a run after its latest epoch. The rest is rebuilt, the same, from the data."""

import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from perceptron_lab import __version__
from perceptron_lab.errors import InputError
from perceptron_lab.writing.files import replacing


class Checkpoint:
    """Belongs to one set of files, unchanged, and to the `choices` made about them."""

    def __init__(self, path: Path, files: Sequence[str], choices: object) -> None:
        stamps = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in map(Path, files)
        ]
        # NumPy's generators may change between its versions, and the shards with them.
        run = repr((__version__, np.__version__, stamps, choices))
        self._path, self._run = path, hashlib.sha256(run.encode()).hexdigest()
        self._saved = self._read() if path.exists() else {}
        self.epochs = max(len(self._saved.get(f"{k}0.mistakes", ())) for k in range(2))

    def part(self, number: int) -> Any:
        def load() -> Any:
            return {k[1:]: a for k, a in self._saved.items() if k[0] == str(number)}

        def save(arrays: Any) -> None:
            self._saved |= {f"{number}{k}": a for k, a in arrays.items()} | {"run": self._run}
            with replacing(self._path, "checkpoint") as file:
                np.savez(file, allow_pickle=False, **self._saved)

        return SimpleNamespace(load=load, save=save)

    def _read(self) -> dict[str, np.ndarray]:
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
