"""Reads JSON lines: on each line one object, whose keys name the columns."""

import json
from dataclasses import replace

import polars as pl

from perceptron_lab.data.readers.frames import from_polars
from perceptron_lab.data.readers.text import join_lines, line_offset, sample_lines, split_lines
from perceptron_lab.data.table import RawTable, ReadOptions
from perceptron_lab.errors import InputError


def looks_like_json_lines(sample: list[str]) -> bool:
    """A JSON document on one line is an object too, but of lists or objects only."""
    row = _as_object(next(filter(str.strip, sample), "")) or {}
    return not all(isinstance(value, list | dict) for value in row.values())


class JsonLinesParser:
    def __init__(self, start: bytes, options: ReadOptions, source: str) -> None:
        self.lines_above, self._options, self._source = options.skip or 0, options, source
        # polars does not keep the keys in the order in which they come.
        sample = sample_lines(start, line_offset(start, self.lines_above))
        keys = (key for line in sample for key in _as_object(line) or ())
        self._names = list(dict.fromkeys(keys))

    def parse(self, text: bytes, skip: int, first_line: int) -> RawTable:
        lines = split_lines(text)[skip:]
        filled = (lines.str.strip_chars() != "").arg_true()
        numbers = filled.cast(pl.Int64).to_numpy() + first_line + skip
        lines = lines.gather(filled)
        try:
            frame = (
                pl.read_ndjson(join_lines(lines), infer_schema_length=None)
                if len(lines)
                else pl.DataFrame()
            )
        except pl.exceptions.PolarsError as error:
            for number, line in zip(numbers, lines, strict=True):
                place = f"{self._source}, line {number}"
                if (row := _as_object(line)) is None:
                    raise InputError(f"{place}: this is no JSON object.") from None
                if any(isinstance(row.get(key), list) for key in ("label", "labels")):
                    cause = "this row has several labels. Give each row one."
                    raise InputError(f"{place}: {cause}") from None
            cause = str(error).partition("\n")[0]
            raise InputError(f"{self._source} cannot be read as a table ({cause}).") from None
        later = sorted(set(frame.columns) - set(self._names))
        names = [*self._names, *later]
        gaps = pl.repeat(None, len(lines), dtype=pl.String, eager=True)
        columns = [frame.get_column(name, default=gaps) for name in names]
        raw = from_polars(names, columns, self._options)
        if "text" in names:  # Data sets of this format have their texts under that key.
            raw = replace(raw, declared={"text": "text", **raw.declared})
        return replace(
            raw, lines=numbers, line_word="line", notes=["Read as JSON lines.", *raw.notes]
        )


def _as_object(line: str) -> dict[str, object] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
