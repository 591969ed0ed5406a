"""Write a file whole or not at all, and never over a file of another kind."""

import codecs
import os
import re
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from perceptron_lab.errors import InputError

FileKind = Literal["text", "model", "checkpoint", "certificate", "figure", "export", "workbook"]

# How a file of each kind begins. A zip names its first member at byte 30.
_SIGNATURES: dict[FileKind, bytes] = {
    "model": rb"PK\x03\x04.{26}model\.json",
    "checkpoint": rb"PK\x03\x04.{26}[\w.]+\.npy",
    "certificate": rb'\s*\{.*"format":\s*"perceptron-lab certificate"',
    "export": rb'"""A classifier exported by Perceptron Lab|\x08.\x12\x0eperceptron-lab',
    # Only as XlsxWriter left it: one that a spreadsheet has saved may hold somebody's work.
    "workbook": rb"PK\x03\x04..\x00\x00..\x00\x00\x21\x00.{14}\x00\x00\[Content_Types\]\.xml",
    # Of PDFs, only matplotlib's: any other is somebody's document.
    "figure": rb"\x89PNG|GIF8[79]a|%PDF-1\.\d\n%\xac\xdc \xab\xba|(<[?!][^>]*>\s*)*<svg",
}
_NOT_TEXT = rb"%PDF|\{\\rtf|.*\x00"
_HEAD_BYTES = 8192
_NOT_TEXT_ENDINGS = frozenset({
    ".xlsx", ".xls", ".ods", ".parquet", ".pdf", ".doc", ".docx", ".pptx", ".png", ".svg", ".gif",
    ".jpg", ".zip", ".gz", ".onnx",
})  # fmt: skip
_DESCRIPTIONS: dict[FileKind, str] = {
    "text": "a text file",
    "model": "a saved model",
    "checkpoint": "a checkpoint",
    "certificate": "a certificate",
    "figure": "a figure",
    "export": "an exported model",
    "workbook": "a blank sheet",
}
_drafts: set[Path] = set()


def check_destinations(
    outputs: Iterable[tuple[Path | None, FileKind]], *inputs: str | Path | None
) -> None:
    """Refuse a path that is unwritable, given twice, an input, or a file of another kind.

    A command passes all its outputs at once, before it does any work.
    """
    seen = set()
    for path, kind in outputs:
        if path is None:
            continue
        if os.path.realpath(path) in seen:
            raise InputError(f"Two results cannot both be written to {path}.")
        seen.add(os.path.realpath(path))
        _check_writable(path)
        _check_not_input(path, inputs)
        _check_kind(path, kind)
        if kind == "text" and path.suffix.lower() in _NOT_TEXT_ENDINGS:
            raise InputError(f"Cannot write {path}: this result is text, as in a .csv or .txt.")


def write_folder(folder: Path, files: Mapping[str, bytes], *inputs: str | Path) -> None:
    """Write files by their paths within the folder, all checked before the first is written."""
    paths = {folder / name: content for name, content in files.items()}
    try:
        os.fsencode("".join(files))
    except UnicodeEncodeError as error:
        raise InputError(
            f"Cannot write into {folder}: in this locale no file's name can hold "
            f"{error.object[error.start]!a}. Set PYTHONUTF8=1."
        ) from None
    for parent in dict.fromkeys(path.parent for path in paths):
        try:
            parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {parent}: {error.strerror}.") from None
    kinds: dict[str, FileKind] = {".xlsx": "workbook"}
    check_destinations([(path, kinds.get(path.suffix, "text")) for path in paths], *inputs)
    for path, content in paths.items():
        with replacing(path, None) as file:
            file.write(content)


@contextmanager
def replacing(path: str | Path, kind: FileKind | None) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is complete and on disk.

    `kind` is None only for a file in a folder that is known to be ours.
    """
    path = Path(path)
    if kind:
        check_destinations([(path, kind)])
    try:
        if (descriptor := _descriptor(path)) is not None:
            # Opening it again by name would empty a log that the shell is appending to.
            with open(descriptor, "wb", closefd=False) as file:
                yield file
        elif path.exists() and not path.is_file():  # a pipe or device has no old content
            with path.open("wb") as file:
                yield file
        else:
            target = Path(os.path.realpath(path))
            with _draft_beside(target) as draft:
                with draft.open("xb") as file:
                    if target.exists():
                        shutil.copymode(target, draft)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _check_writable(path: Path) -> None:
    target = Path(os.path.realpath(path))
    if os.path.isdir(target):
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not os.path.isdir(target.parent) and not os.path.exists(path):
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if os.path.exists(path) else target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied.")


def _check_not_input(path: Path, inputs: Iterable[str | Path | None]) -> None:
    for source in inputs:
        # Standard input may be redirected from the very same file.
        source = "/dev/stdin" if source == "-" else source
        both_exist = os.path.isfile(source or "") and os.path.exists(path)
        if source and both_exist and os.path.samefile(source, path):
            raise InputError(f"Will not write over {path}: it is an input.")


def _check_kind(path: Path, kind: FileKind) -> None:
    if not os.path.isfile(path) or _descriptor(path) is not None:
        return
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"Cannot tell what {path} holds: {error.strerror}.") from None
    if head and (found := _kind_of(head)) != kind:
        what = _DESCRIPTIONS[found] if found else "a file of another kind"
        raise InputError(
            f"Will not write over {path}: it is {what}, not {_DESCRIPTIONS[kind]}. "
            "Choose another name, or delete it first."
        )


def _kind_of(head: bytes) -> FileKind | None:
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)  # the last character may be cut
    except UnicodeDecodeError:
        return None
    return None if re.match(_NOT_TEXT, head, re.DOTALL) else "text"


def _descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    descriptors = os.path.realpath("/dev/fd")
    while os.path.exists(path):
        if os.path.realpath(path.parent) == descriptors:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """A temporary name, removed even if the process is told to end."""
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    with drafts_removed_on_signal():
        _drafts.add(draft)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
            _drafts.remove(draft)


@contextmanager
def drafts_removed_on_signal() -> Iterator[None]:
    """The signals are caught only meanwhile, since a Python handler must wait for compiled code.

    A handler of the caller's own, or nohup's, is left alone.
    """
    caught = []
    if threading.current_thread() is threading.main_thread():
        endings = (number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP"))
        caught = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, _remove_drafts_and_end)
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _remove_drafts_and_end(number: int, frame: object) -> None:
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
