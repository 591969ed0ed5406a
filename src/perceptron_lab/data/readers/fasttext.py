"""Reads fastText lines: a text, and anywhere among its words a label such as __label__spam."""

import re

import polars as pl

from perceptron_lab.data.readers.number_formats import CellOptions, own_markers
from perceptron_lab.data.readers.text import split_lines
from perceptron_lab.data.table import RawTable, ReadOptions
from perceptron_lab.errors import InputError

_PREFIX = "__label__"
_LABEL = rf"(?:^|\s){_PREFIX}(\S*)"
_LABEL_IN_A_CELL = re.compile(rf"{_PREFIX}[^\s,;|]*+[,;|](?!{_PREFIX})")
_HEADER = re.compile(r"\w+(?:[\t,;|]\w+)+")


def looks_like_fasttext(sample: list[str]) -> bool:
    """A table may have such labels too, in a column of their own."""
    lines = [line for line in sample if line.strip()]
    labelled = [line for line in lines if _PREFIX in line and re.search(_LABEL, line)]
    if not labelled or all(map(_LABEL_IN_A_CELL.search, labelled)):
        return False
    if lines[0] == labelled[0]:
        return True
    return 2 * len(labelled) >= len(lines) and not _HEADER.fullmatch(lines[0])


class FastTextParser:
    def __init__(self, start: bytes, options: ReadOptions, source: str) -> None:
        self.lines_above, self._options, self._source = options.skip or 0, options, source

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        line = pl.col("line")
        lines = split_lines(text).to_frame("line").lazy()
        lines = lines.with_row_index("number", first_line).slice(skip)
        if not self._options.keep_empty_rows:
            lines = lines.filter(line.str.contains(r"\S"))
        rows = lines.select(
            pl.col("number").cast(pl.Int64),
            label=line.str.extract(_LABEL),
            text=line.str.replace_all(_LABEL, ""),
            marked=pl.when(line.str.count_matches(_PREFIX, literal=True) > 1).then(line),
        ).collect(engine="streaming")
        for number, marked in rows.select("number", "marked").drop_nulls().iter_rows():
            words = re.sub(f"[,;|](?={_PREFIX})", " ", marked)
            if len(labels := dict.fromkeys(re.findall(_LABEL, words))) > 1:
                raise InputError(
                    f"{self._source}, line {number}: this row has several labels "
                    f"({', '.join(labels)[:60]}). Give each row one."
                )
        return RawTable(
            header=["label", "text"],
            width=2,
            cells=[rows["label"], rows["text"]].__getitem__,
            parsed={},
            lines=rows["number"].to_numpy(),
            cell_options=CellOptions(missing=own_markers(self._options.missing)),
            notes=["Read as fastText lines."],
            declared={"label": "categorical", "text": "text"},
            label="label",
        )
