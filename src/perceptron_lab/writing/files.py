"""Replace a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from perceptron_lab.errors import InputError


def check_destinations(paths: Iterable[Path | None], *inputs: str | Path | None) -> None:
    """Refuse, before any work, a path that cannot be written, is given twice or is an input."""
    wanted = list(filter(None, paths))
    if len(set(map(os.path.realpath, wanted))) < len(wanted):
        raise InputError(f"Two results cannot both be written to {wanted[0]}.")
    for path in wanted:
        _check_destination(path, inputs)


def _check_destination(path: Path, inputs: Iterable[str | Path | None]) -> None:
    target = Path(os.path.realpath(path))
    if os.path.isdir(target):
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not os.path.isdir(target.parent) and not os.path.exists(path):
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if not os.access(path if os.path.exists(path) else target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied.")
    for source in inputs:
        # Standard input may be redirected from the very same file.
        source = "/dev/stdin" if source == "-" else source
        both_exist = os.path.isfile(source or "") and os.path.exists(path)
        if source and both_exist and os.path.samefile(source, path):
            raise InputError(f"Will not write over {path}: it is an input.")


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on disk."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe or device has no old content
            with open(path, "wb") as file:
                yield file
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
