"""Turns a file, a folder, a built-in name or a frame into a table."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from functools import partial

from perceptron_lab.data import builtin
from perceptron_lab.data.readers.assembly import assemble
from perceptron_lab.data.readers.files import File, files_of
from perceptron_lab.data.readers.frames import Frame, from_python
from perceptron_lab.data.readers.source import Source, checked_options, open_file
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError

_DECIDE_ALL = ReadOptions()
Reader = Callable[[ReadOptions], Table]
Data = str | os.PathLike[str] | Frame | Reader


def read(source: Data, options: ReadOptions = _DECIDE_ALL) -> Table:
    """Read a path, folder, glob, "-" for standard input, built-in name, frame or dicts.

    >>> read("xor").numbers("label").values.tolist()
    [0.0, 1.0, 1.0, 0.0]
    >>> read([{"size": 2}, {"size": 3, "colour": "red"}]).text("colour").to_list()
    [None, 'red']
    """
    return reader(source)(options)


def reader(source: Data) -> Reader:
    """Fetch a source once, to read it under more than one set of options."""
    if callable(source):
        return source
    if isinstance(source, dict | list):
        return partial(read_frame, source, name="the data")
    if not isinstance(source, str | os.PathLike):
        return partial(read_frame, source)
    path = os.fspath(source)
    if builtin.is_meant(path):
        data = builtin.load(path)
        columns = dict(zip(data.columns, data.X.T, strict=True)) | {data.label: data.y}
        return partial(read_frame, columns, name=path)
    if (paths := files_of(path)) and paths != [path]:
        return lambda options: Source(path, paths, options).read()
    if path != "-" and _is_absent(path):
        raise InputError(_not_found(path))
    file = File.of(path)

    def read_file(options: ReadOptions) -> Table:
        if paths and options.format == "folders":
            return Source(path, paths, options).read()
        return open_file(file, options).read()

    return read_file


def read_bytes(data: bytes, options: ReadOptions, name: str) -> Table:
    """Read a file's content. `name` is for messages."""
    return open_file(File(name, data).loaded(), options).read()


def read_frame(frame: Frame, options: ReadOptions = _DECIDE_ALL, name: str = "the frame") -> Table:
    """Read a pandas or polars frame, a dict of columns, a list of dicts, or one dict."""
    return assemble(from_python(frame, checked_options(options)), name, options)


def _is_absent(path: str) -> bool:
    """Unlike os.path.exists, tells a missing file from one in a folder that is closed to us."""
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return not isinstance(error, PermissionError)
    return False


def _not_found(path: str) -> str:
    folder, name = os.path.split(path)
    try:
        known = os.listdir(folder or ".")
    except (OSError, ValueError):
        known = []
    if close := get_close_matches(name, known if folder else [*known, *builtin.NAMES], 1, 0.7):
        return f"There is no file {path}. Did you mean {os.path.join(folder, close[0])}?"
    if folder or "." in name:
        return f"There is no file {path}."
    return f"{path!r} is neither a file nor a built-in data set ({', '.join(builtin.NAMES)})."
