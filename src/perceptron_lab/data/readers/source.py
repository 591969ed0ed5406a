"""Chooses a file's format by its content, and reads several files as one table."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from perceptron_lab.data.columns.names import listing
from perceptron_lab.data.readers import files
from perceptron_lab.data.readers.arff import ArffParser, looks_like_arff
from perceptron_lab.data.readers.assembly import concat, select
from perceptron_lab.data.readers.delimited import DelimitedParser
from perceptron_lab.data.readers.fasttext import FastTextParser, looks_like_fasttext
from perceptron_lab.data.readers.files import File
from perceptron_lab.data.readers.folders import open_folders
from perceptron_lab.data.readers.json_lines import JsonLinesParser, looks_like_json_lines
from perceptron_lab.data.readers.svmlight import SvmlightParser, looks_like_svmlight
from perceptron_lab.data.readers.text import Parser, TextReader, line_offset, sample_lines
from perceptron_lab.data.table import Chunk, FileReader, FileSplit, ReadOptions, Table
from perceptron_lab.errors import InputError

FORMATS = (
    "csv",
    "tsv",
    "text",
    "xlsx",
    "parquet",
    "svmlight",
    "jsonl",
    "arff",
    "fasttext",
    "folders",
)
_FORMAT_ALIASES = {"txt": "text", "whitespace": "text", "libsvm": "svmlight", "xls": "xlsx"}
_SIGNATURES = dict.fromkeys(files.WORKBOOKS, "xlsx") | {files.PARQUET: "parquet"}
_JSON_OR_MARKUP = re.compile(rb'\s*+(?:(?:\[\s*)?\{\s*"|\[\s*\[|<(?i:\?xml|!doctype|html))')
CHUNK_BYTES = 8 * 2**20
_SAMPLE_PLACES, _SAMPLE_BYTES = 32, 2**17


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


def format_of(file: File, options: ReadOptions) -> str | None:
    """The format asked for, or that the first bytes show. Text shows none."""
    return options.format or _SIGNATURES.get(file.start(4))


def open_file(file: File, options: ReadOptions) -> FileReader:
    options = checked_options(options)
    match format_of(file, options):
        case "xlsx":
            from perceptron_lab.data.readers.workbook import WorkbookReader

            return WorkbookReader(file, options)
        case "parquet":
            from perceptron_lab.data.readers.parquet import ParquetReader

            return ParquetReader(file, options)
        case "folders":
            raise InputError(f"--format folders reads files on disk, and {file.name} is not one.")
        case _:
            return TextReader(file, options, _parser_for)


def _parser_for(start: bytes, options: ReadOptions, source: str) -> Parser:
    format = options.format
    if not format and not options.separator:
        offset = line_offset(start, options.skip or 0)
        sample = sample_lines(start, offset)
        if looks_like_json_lines(sample):
            format = "jsonl"
        elif looks_like_arff(start, offset):
            format = "arff"
        elif looks_like_fasttext(sample):
            format = "fasttext"
        elif options.bare_lines:
            format = "text"
        elif _JSON_OR_MARKUP.match(start):
            raise InputError(
                f"{source} holds JSON, XML or a web page. Save the table as CSV or JSON lines."
            )
        elif looks_like_svmlight(sample):
            format = "svmlight"
    match format:
        case "jsonl":
            return JsonLinesParser(start, options, source)
        case "arff":
            return ArffParser(start, options, source)
        case "fasttext":
            return FastTextParser(start, options, source)
        case "svmlight":
            return SvmlightParser(start, options, source)
        case _ if options.bare_lines:
            return DelimitedParser(start, replace(options, separator="none"), source)
        case _:
            return DelimitedParser(start, options, source)


class Source:
    """A file, folder or glob: a sample to decide from, and then all of it, in chunks or whole."""

    def __init__(self, name: str, paths: Sequence[str], options: ReadOptions) -> None:
        self.name = name
        self.open: Callable[[str], SourceFile]
        """Takes one of `paths`. It can be sent to another machine."""
        if texts := open_folders(name, paths, checked_options(options), open_file):
            # One reader has all the files, since many of them make a chunk.
            self.paths, self.head = list(paths[:1]), texts.head()
            selection = _Selection(self.head.names, {}, may_drop=False)
            self.open = partial(_the_same, SourceFile(texts, selection, CHUNK_BYTES))
            return
        self.paths = list(filter(os.path.getsize, paths)) or list(paths)
        # Exports by day or by partition have some files with only a header.
        for path in self.paths:
            if (reader := open_file(File(path), options)).has_rows:
                break
        head, root = reader.head(), files.root_of(name)
        partition = {} if head.sparse else files.partition_of(path, root)
        if not head.sparse:
            options = replace(options, expected_names=head.names, header=head.has_header)
        # The first and last columns stay so, as that is where an index or a label is looked for.
        added = [column for column in partition if column not in head.columns]
        self.head = select(head, [*head.names[:-1], *added, *head.names[-1:]], partition)
        self.open = _Opener(options, root, path, _columns(self.head), self.head.names, CHUNK_BYTES)

    def read(self) -> Table:
        files.check_size(sum(map(os.path.getsize, self.paths)), self.name)
        tables = (self.open(path).read() for path in self.paths)
        return concat([table for table in tables if table], self.name)

    def chunks(self) -> Iterator[Chunk]:
        for path in self.paths:
            yield from self.open(path).chunks()

    @cached_property
    def sample(self) -> Table:
        """Rows from all over the data, since the start of a sorted file shows one class."""
        if self.head.sparse:
            return self.head
        paths = self.paths[:: -(-len(self.paths) // _SAMPLE_PLACES)]
        count = _SAMPLE_PLACES // len(paths)
        runs = [run for path in paths for run in self.open(path).samples(count)]
        if not runs or (len(paths) == 1 and sum(map(len, runs)) <= len(self.head)):
            return self.head
        return concat([_as_sampled(run) for run in runs], self.name)


def _as_sampled(run: Table) -> Table:
    """The lines of a run from the middle of a file have not been counted."""
    lines = np.arange(1, len(run) + 1)
    return replace(run, raw=replace(run.raw, lines=lines, line_word="sampled row", notes=[]))


@dataclass(frozen=True)
class _Selection:
    """Gives one file's tables the source's columns, in the source's order."""

    names: list[str]
    partition: dict[str, str]
    may_drop: bool
    """Whether other columns may be left out, as they may for a model, which does not read them."""

    def of_table(self, table: Table) -> Table:
        if table.names != self.names and not self.may_drop:
            others = set(table.names).difference(self.names)
            if others:
                raise InputError(
                    f"{table.source} has values in {listing(sorted(others))} further down, but "
                    "none in its first rows. Move such a row up, or read the file alone with "
                    "--no-stream."
                )
        return select(table, self.names, self.partition)

    def of_chunk(self, chunk: Chunk) -> Table | None:
        return None if (table := chunk()) is None else self.of_table(table)

    def of_split(self, split: FileSplit) -> Iterator[Chunk]:
        return (partial(self.of_chunk, chunk) for chunk in split())


@dataclass(frozen=True)
class SourceFile:
    """One of a source's files. It gives nothing if it has no rows."""

    reader: FileReader
    selection: _Selection
    chunk_bytes: int

    def read(self) -> Table | None:
        return self.selection.of_table(self.reader.read()) if self.reader.has_rows else None

    def samples(self, count: int) -> Iterator[Table]:
        if self.reader.has_rows:
            yield from map(self.selection.of_table, self.reader.samples(count, _SAMPLE_BYTES))

    def chunks(self) -> Iterator[Chunk]:
        if self.reader.has_rows:
            yield from self.selection.of_split(partial(self.reader.chunks, self.chunk_bytes))

    def splits(self) -> list[FileSplit]:
        splits = self.reader.splits(self.chunk_bytes) if self.reader.has_rows else []
        return [partial(self.selection.of_split, split) for split in splits]


def _the_same(file: SourceFile, path: str) -> SourceFile:
    return file


@dataclass(frozen=True)
class _Opener:
    """Opens a file, and checks it against the first."""

    options: ReadOptions
    root: str
    first_path: str
    columns: list[str]
    names: list[str]
    chunk_bytes: int

    def __call__(self, path: str) -> SourceFile:
        reader = open_file(File(path), self.options)
        partition = files.partition_of(path, self.root)
        if path != self.first_path and reader.has_rows:
            head = reader.head()
            own = _columns(head) + [c for c in partition if not (head.sparse or c in head.columns)]
            if set(own) != set(self.columns):
                raise InputError(
                    f"{path} has {listing(own)}, but {self.first_path} has "
                    f"{listing(self.columns)}. Every file needs the same columns."
                )
        selection = _Selection(self.names, partition, may_drop=self.options.keep_empty_rows)
        return SourceFile(reader, selection, self.chunk_bytes)


def _columns(table: Table) -> list[str]:
    return [*table.names, "svmlight pairs"] if table.sparse else table.names
