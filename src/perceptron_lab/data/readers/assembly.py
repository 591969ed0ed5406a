"""The last step of every reader: from cells by position to a table, and from tables to one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.column import CellColumn
from perceptron_lab.data.table import RawTable, ReadOptions, SparseColumn, Table
from perceptron_lab.errors import InputError

MAX_COLUMNS = 1_000_000
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)


def check_width(width: int, source: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{source} has {width:,} columns, over the limit of {MAX_COLUMNS:,}. "
            "Data this wide belongs in svmlight format."
        )


def skipped_note(skipped: Sequence[tuple[int, str]], line_word: str) -> list[str]:
    """A note on lines left out, given by number and text; none if there are none."""
    if not skipped:
        return []
    line, text = skipped[0]
    more = f" and {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
    return [f"Skipped {line_word} {line} ({text.strip()[:40]!r}){more}: not part of the table."]


def header_note(has_header: bool) -> str:
    return "The first row names the columns." if has_header else "There is no header row."


def assemble(
    raw: RawTable, source: str, options: ReadOptions, is_first: bool = True, is_last: bool = True
) -> Table:
    """`is_first` and `is_last` say where these rows lie in their file."""
    if not len(raw.lines):
        raise InputError(f"{source} has {'a header but ' if raw.header else ''}no rows.")
    names, notes = unique_names(raw.header or [""] * raw.width)
    # Trailing separators make columns with neither a name nor a value. Only those at the right
    # go, so that the others keep the numbers they have in the file.
    wanted = options.expected_names
    while len(names) > 1 and names[-1] not in wanted and _is_void(raw, len(names) - 1):
        names.pop()
    table = _named(replace(raw, width=len(names), notes=raw.notes + notes), names, source)
    if is_last and not options.keep_empty_rows and _ends_in_totals(table, is_first):
        note = f"Skipped {raw.line_word} {raw.lines[-1]}: it holds the totals."
        return _named(_without_rows(table.raw, [len(table) - 1], [note]), names, source)
    return table


def _named(raw: RawTable, names: Sequence[str], source: str) -> Table:
    columns = {
        name: CellColumn(partial(raw.cells, index), raw.cell_options, raw.parsed.get(index))
        for index, name in enumerate(names)
    }
    return Table(source, columns, raw)


def select(table: Table, names: Sequence[str], constants: Mapping[str, str]) -> Table:
    """These columns, in this order. One that the table lacks has its constant, or gaps."""
    if table.names == names:
        return table
    raw, old = table.raw, {name: index for index, name in enumerate(table.names)}

    def cells(index: int) -> pl.Series:
        if (name := names[index]) in old:
            return raw.cells(old[name])
        return pl.repeat(constants.get(name), len(raw.lines), dtype=pl.String, eager=True)

    parsed = {i: raw.parsed[old[n]] for i, n in enumerate(names) if old.get(n) in raw.parsed}
    header = names if table.has_header else None
    selected = replace(raw, header=header, width=len(names), cells=cells, parsed=parsed)
    return _named(selected, names, table.source)


def concat(tables: Sequence[Table], source: str | None = None) -> Table:
    """The rows of tables with the same columns. Messages still name each row's own file."""
    first, raws = tables[0], [table.raw for table in tables]
    by_decimal = {table.raw.cell_options.decimal: table.source for table in tables}
    if "," in by_decimal and "." in by_decimal:
        raise InputError(
            f"{by_decimal[',']} writes numbers with a decimal comma, but {by_decimal['.']} with a "
            "point. Save them in the same way."
        )
    cell_options = replace(
        first.raw.cell_options,
        decimal=first.raw.cell_options.decimal if len(by_decimal) == 1 else None,
        typed=all(raw.cell_options.typed for raw in raws),
    )
    numeric = set(first.raw.parsed).intersection(*(raw.parsed for raw in raws))
    if "," in by_decimal and cell_options.decimal is None:
        numeric = set()  # They were parsed by different marks, so the text must decide.
    pairs = [raw.sparse for raw in raws if raw.sparse]
    starts = accumulate(map(len, tables), initial=0)
    joined = replace(
        first.raw,
        cells=cache(lambda index: pl.concat([raw.cells(index) for raw in raws], rechunk=True)),
        parsed={i: pl.concat([raw.parsed[i] for raw in raws], rechunk=True) for i in numeric},
        lines=np.concatenate([raw.lines for raw in raws]),
        cell_options=cell_options,
        notes=list(dict.fromkeys(note for raw in raws for note in raw.notes)),
        sparse=_concat_sparse(pairs) if pairs else None,
        files=[(start, table.source) for start, table in zip(starts, tables, strict=False)],
    )
    return _named(joined, first.names, source or first.source)


def _concat_sparse(columns: Sequence[SparseColumn]) -> SparseColumn:
    lengths = np.concatenate([[0], *(np.diff(column.indptr) for column in columns)])
    return SparseColumn(
        np.cumsum(lengths, dtype=np.int64),
        np.concatenate([column.indices for column in columns]),
        np.concatenate([column.values for column in columns]),
        lambda: [value for column in columns for value in column.exact_values()],
    )


def unique_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    written = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in header]
    written = [name or f"column {number}" for number, name in enumerate(written, 1)]
    taken = set(written)
    uses: Counter[str] = Counter()
    names, renamed = [], []
    for name in written:
        uses[name] += 1
        if uses[name] > 1:
            while f"{name} ({uses[name]})" in taken:
                uses[name] += 1
            name = f"{name} ({uses[name]})"
            renamed.append(name)
        names.append(name)
    notes = [f"Repeated column names are numbered, as in {name!r}." for name in renamed[:1]]
    return names, notes


def _is_void(raw: RawTable, index: int) -> bool:
    if (raw.header and raw.header[index]) or (index in raw.parsed and raw.parsed[index].count()):
        return False
    return (raw.cells(index).str.strip_chars() == "").all()


def without_repeated_header(raw: RawTable) -> RawTable:
    """Files joined end to end have a copy of the header at each join."""
    named = [index for index, name in enumerate(raw.header or ()) if name]
    if not raw.header or len(named) < 2 or not len(raw.lines):
        return raw
    rows = np.arange(0)
    sizes = {i: 0 if i in raw.parsed else raw.cells(i).estimated_size() for i in named}
    for index in sorted(named, key=sizes.__getitem__):  # only the first is searched in full
        name, numbers = raw.header[index], raw.parsed.get(index)
        if numbers is not None and not numbers.has_nulls() and name[:1].isalpha():
            return raw  # The word is nowhere among these numbers, so no text need be read.
        if not len(rows):
            found = raw.cells(index).str.contains_any([name], ascii_case_insensitive=True)
            rows = found.arg_true().to_numpy()
        cells = raw.cells(index).gather(rows).str.strip_chars(" \t#").str.to_lowercase()
        rows = rows[(cells == name.strip("# ").lower()).arg_true().to_numpy()]
        if not len(rows):
            return raw
    notes = skipped_note([(raw.lines[row], "the header again") for row in rows], raw.line_word)
    return _without_rows(raw, rows.tolist(), notes)


def without_units(raw: RawTable, lines: Sequence[int]) -> RawTable:
    """Empties the rows of units on these lines, which stay so that predictions line up."""
    if not len(rows := np.flatnonzero(np.isin(raw.lines[:100], lines))):
        return raw
    return replace(
        raw,
        cells=lambda index: raw.cells(index).clone().scatter(rows, None),
        parsed={i: numbers.clone().scatter(rows, np.nan) for i, numbers in raw.parsed.items()},
        notes=[*raw.notes, f"{raw.line_word.title()} {lines[0]} holds units, not values."],
    )


def _without_rows(raw: RawTable, rows: list[int], notes: list[str]) -> RawTable:
    kept: NDArray[np.bool_] = np.ones(len(raw.lines), bool)
    kept[rows] = False
    mask = pl.Series(kept)
    return replace(
        raw,
        cells=lambda index: raw.cells(index).filter(mask),
        parsed={index: numbers.filter(mask) for index, numbers in raw.parsed.items()},
        lines=raw.lines[kept],
        notes=raw.notes + notes,
    )


def _ends_in_totals(table: Table, is_whole: bool) -> bool:
    """Whether the last row alone is called a total, and some column adds up to it."""
    raw = table.raw
    if len(table) < 3 or raw.sparse or raw.label:
        return False
    # The word stands in a column of text, or in the first column whatever that holds.
    columns = (
        raw.cells(index)
        for index in range(min(raw.width, 20))
        if index not in raw.parsed or (index == 0 and raw.parsed[0][-1] is None)
    )
    worded = next((cells for cells in columns if _TOTAL.fullmatch((cells[-1] or "").strip())), None)
    if worded is None or (worded == worded[-1]).sum() > 1:
        return False
    numbers = [table.numbers(name).values for name in table.names]
    last = np.array([values[-1] for values in numbers])
    with np.errstate(all="ignore"):
        if not is_whole:
            return any(_may_be_total(values[-1], values[:-1]) for values in numbers)
        sums = np.array([np.nansum(values[:-1]) for values in numbers])
        return bool((np.isclose(sums, last, rtol=1e-3) & (last != 0)).any())


def _may_be_total(total: float, some_values: NDArray[np.float64]) -> bool:
    """A sum is at least that of some of its terms or, if they cancel, likely to be beyond each."""
    sizes = np.abs(np.nan_to_num(some_values))
    cancel = (some_values < 0).any() and (some_values > 0).any()
    return bool(0 < (sizes.max() if cancel else sizes.sum()) <= abs(total))
