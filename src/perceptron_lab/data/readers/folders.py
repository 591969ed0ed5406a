"""Reads a folder for each class: every file is one text, and its folder's name is its label."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.names import listing
from perceptron_lab.data.readers import files
from perceptron_lab.data.readers.assembly import assemble
from perceptron_lab.data.readers.files import File
from perceptron_lab.data.readers.number_formats import CellOptions, own_markers
from perceptron_lab.data.table import Chunk, FileReader, FileSplit, RawTable, ReadOptions, Table
from perceptron_lab.errors import InputError

_COLUMNS = ["file", "text", "label"]
_TABLE_ENDINGS = (".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".jsonl", ".svm", ".arff")
_FILES_LOOKED_AT = 8
_SEPARATORS = frozenset(b",;|\t")
_Open = Callable[[File, ReadOptions], FileReader]


def open_folders(
    name: str, paths: Sequence[str], options: ReadOptions, open_file: _Open
) -> "FolderReader | None":
    """None if the files are the parts of a table."""
    asked = options.format == "folders"
    if not asked and (options.format or options.separator):
        return None
    root = files.root_of(name)
    root = os.path.join(os.path.dirname(root) if os.path.isfile(root) else root, "")
    names = [os.path.abspath(path).removeprefix(root) for path in paths]
    if any(map(os.path.isabs, names)):  # A glob such as */../* leaves its root.
        return None
    nested = [file for file in names if os.sep in file]
    if not asked:
        # Texts whose classes are to be predicted need no folders.
        texts = names if list(options.expected_names) == _COLUMNS else nested
        if 2 * len(texts) < len(names) or any("=" in _class_of(file) for file in nested):
            return None
        if _are_tables([root + file for file in nested or names], options, open_file):
            return None
    if options.keep_empty_rows:
        return FolderReader(name, root, names, options, [])
    if not asked and (deep := next((file for file in nested if file.count(os.sep) > 1), None)):
        outer, inner, *_ = deep.split(os.sep)
        raise InputError(
            f"{name}: the class of {deep} could be {outer!r} or {inner!r}. Name the folder that "
            "holds the classes' folders, or give --format folders for the outer ones."
        )
    notes = []
    if nested and (loose := [file for file in names if os.sep not in file]):
        notes.append(f"Skipped {listing(loose, 3)}: in no class's folder.")
    return FolderReader(name, root, nested or names, options, notes)


def _class_of(file: str) -> str:
    return file.partition(os.sep)[0] if os.sep in file else ""


def _are_tables(paths: list[str], options: ReadOptions, open_file: _Open) -> bool:
    """Whether a few of the files are named as tables, or all hold rows of the same columns."""
    paths = paths[:: -(-len(paths) // _FILES_LOOKED_AT)]
    if any(path.lower().removesuffix(".gz").endswith(_TABLE_ENDINGS) for path in paths):
        return True
    plain = ReadOptions(skip=options.skip, encoding=options.encoding, header=options.header)
    layouts = set()
    for file in (File(path) for path in paths if os.path.getsize(path)):
        try:
            if not (reader := open_file(file, plain)).has_rows:
                continue
            table = reader.head()
        except InputError:
            return False
        if table.sparse or table.raw.label:
            return True
        # Spaces alone divide cells only among numbers.
        n_worded = sum(len(table.numbers(name).bad_rows) > 0 for name in table.names)
        has_separator = not _SEPARATORS.isdisjoint(file.start(files.BLOCK))
        has_cells = has_separator or 2 * n_worded <= len(table.names)
        if len(table.names) < 2 or len(table) + table.has_header < 2 or not has_cells:
            return False
        layouts.add(frozenset(table.names))
    return len(layouts) == 1


class FolderReader(FileReader):
    """`names` are paths below `root`."""

    def __init__(
        self, source: str, root: str, names: list[str], options: ReadOptions, notes: list[str]
    ) -> None:
        self._names, self._root, self._source = names, root, source
        self._read = partial(_read, source, root, options, notes)

    @property
    def has_rows(self) -> bool:
        return True

    def read(self) -> Table:
        files.check_size(int(self._sizes().sum()), self._source)
        return self._read(self._names, 0)

    def head(self) -> Table:
        return self._read(self._names[:1], 0)

    def chunks(self, size: int) -> Iterator[Chunk]:
        first = 0
        for _, group in groupby((np.cumsum(self._sizes()) // size).tolist()):
            end = first + len(list(group))
            yield partial(self._read, self._names[first:end], first)
            first = end

    def splits(self, size: int) -> list[FileSplit]:
        return [partial(list, [chunk]) for chunk in self.chunks(size)]

    def samples(self, count: int, size: int) -> Iterator[Table]:
        """Nothing is decided from the texts, so a few of each class will do."""
        groups = (islice(group, _FILES_LOOKED_AT) for _, group in groupby(self._names, _class_of))
        yield self._read([name for group in groups for name in group], 0)

    def _sizes(self) -> NDArray[np.int64]:
        return np.array([os.path.getsize(self._root + name) for name in self._names], np.int64)


def _read(
    source: str, root: str, options: ReadOptions, notes: list[str], names: list[str], first: int
) -> Table:
    texts = [_text(root + name, options.encoding) for name in names]
    names = [os.fsencode(name).decode(errors="replace") for name in names]
    columns = [pl.Series(cells, dtype=pl.String) for cells in (names, texts, map(_class_of, names))]
    raw = RawTable(
        header=_COLUMNS,
        width=len(_COLUMNS),
        cells=columns.__getitem__,
        parsed={},
        lines=np.arange(1, len(names) + 1) + first,
        cell_options=CellOptions(missing=own_markers(options.missing)),
        notes=["Each file is one text, and its folder is its class.", *notes],
        line_word="file",
        declared={"file": "file name", "text": "text", "label": "categorical"},
        label="label",
    )
    return assemble(raw, source, options)


def _text(path: str, encoding: str | None) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    if data.startswith(files.GZIP):
        data = File(path, data).read()
    if encoding is None and files.is_plain_utf8(data):
        encoding = "utf-8"  # Detection would take ten times as long as reading the file.
    return files.to_utf8(data, encoding or files.detect_encoding(data, path), path).decode()
