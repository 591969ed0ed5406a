"""Turns a file, standard input or a built-in name into a table, going by content, not extension."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from perceptron_lab.data import builtin
from perceptron_lab.data.readers.assembly import assemble
from perceptron_lab.data.readers.delimited import parse_delimited
from perceptron_lab.data.readers.frames import read_columns, read_dataset
from perceptron_lab.data.readers.layout import decide_layout, line_offset, sample_lines
from perceptron_lab.data.readers.parquet import read_parquet
from perceptron_lab.data.readers.source import detect_encoding, fetch, to_utf8
from perceptron_lab.data.readers.svmlight import looks_like_svmlight, parse_svmlight
from perceptron_lab.data.table import ReadOptions, Table
from perceptron_lab.errors import InputError

FORMATS = ("csv", "tsv", "text", "xlsx", "parquet", "svmlight")
_FORMAT_ALIASES = {"txt": "text", "whitespace": "text", "libsvm": "svmlight", "xls": "xlsx"}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet"}
_JSON_OR_MARKUP = re.compile(rb'\s*+(?:(?:\[\s*)?\{\s*"|\[\s*\[|<(?i:\?xml|!doctype|html))')
_DECIDE_ALL = ReadOptions()
Reader = Callable[[ReadOptions], Table]


def read(source: str | Path | Reader, options: ReadOptions = _DECIDE_ALL) -> Table:
    """Read a path, "-" for standard input, or a built-in name. A file wins over a name.

    >>> read("xor").numbers("label").values.tolist()
    [0.0, 1.0, 1.0, 0.0]
    """
    return reader(source)(options)


def reader(source: str | Path | Reader) -> Reader:
    """Fetch a source once, to read it under more than one set of options."""
    if callable(source):
        return source
    path = str(source)
    if builtin.is_meant(path):
        return lambda options: assemble(
            read_dataset(builtin.load(path), checked_options(options)), path
        )
    if path != "-" and _is_absent(path):
        raise InputError(_not_found(path))
    data, name = content_of(path)
    return lambda options: read_bytes(data, checked_options(options), name)


def content_of(path: str) -> tuple[bytes, str]:
    """A file's bytes, unzipped, and what messages call it."""
    name = "standard input" if path == "-" else path
    if not (data := fetch(path, name)):
        raise InputError(f"{name} is empty.")
    return data, name


def format_of(data: bytes, options: ReadOptions) -> str | None:
    """The format asked for, or that the first bytes show. Text shows none."""
    return options.format or _SIGNATURES.get(data[:4])


def read_bytes(data: bytes, options: ReadOptions, name: str) -> Table:
    """Read a file's content, once unzipped. `name` is for messages."""
    match format_of(data, options):
        case "xlsx":
            from perceptron_lab.data.readers.workbook import read_workbook

            return assemble(read_workbook(data, options, name), name, options.expected_names)
        case "parquet":
            return assemble(read_parquet(data, options, name), name)
        case _:
            return _read_text(data, options, name)


def read_frame(columns: Mapping[str, Any], options: ReadOptions = _DECIDE_ALL) -> Table:
    """A table from arrays by name, such as a data frame's columns."""
    return assemble(read_columns(columns, options), "the frame")


def _read_text(data: bytes, options: ReadOptions, source: str) -> Table:
    encoding = options.encoding or detect_encoding(data, source)
    text = to_utf8(data, encoding, source)
    notes = [] if text is data or text.isascii() else [f"The text is encoded in {encoding}."]
    if holds_svmlight(text, options, source):
        sparse = parse_svmlight(text, source, options.skip or 0)
        return replace(sparse, notes=notes + sparse.notes)
    layout = decide_layout(text, options, source)
    grid = parse_delimited(text, layout, source, layout.lines_above)
    return assemble(replace(grid, notes=notes + grid.notes), source, options.expected_names)


def holds_svmlight(text: bytes, options: ReadOptions, source: str) -> bool:
    """Otherwise it is delimited. Text that is neither is refused."""
    if options.format or options.separator:
        return options.format == "svmlight"
    if _JSON_OR_MARKUP.match(text):
        raise InputError(f"{source} holds JSON, XML or a web page. Save the table as CSV.")
    return looks_like_svmlight(sample_lines(text, line_offset(text, options.skip or 0)))


def checked_options(options: ReadOptions) -> ReadOptions:
    if options.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , and not {options.decimal!r}.")
    if options.skip is not None and options.skip < 0:
        raise InputError(f"--skip must be 0 or more, not {options.skip}.")
    if options.format is None:
        return options
    format = _FORMAT_ALIASES.get(options.format.lower(), options.format.lower())
    if format not in FORMATS:
        raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {options.format!r}.")
    return replace(options, format=format)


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
