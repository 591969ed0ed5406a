"""When two cells mean the same class or category: "Yes" and "yes", "+1" and "1.0"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

ABSENT = -1


class Levels(NamedTuple):
    names: list[str]
    """The commonest spelling of each value: numbers in their order, then words in theirs."""
    codes: NDArray[np.int32]
    """Each row's index into `names`, or ABSENT."""
    respelled: list[tuple[str, str]]
    """Each rarer spelling, with the name it was counted as."""


def _as_number(text: pl.Expr) -> pl.Expr:
    """Null beyond 2^53, where floats would merge different whole numbers."""
    number = text.str.replace(r",(0|00|0{4,})$", "").cast(pl.Float64, strict=False)
    return pl.when(number.abs() < 2**53).then(number)


def _meaning(text: pl.Expr, match_case: bool = False) -> pl.Expr:
    tidy = text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    if match_case:
        return tidy
    tidy = tidy.str.replace(r"(\p{L})\.$", "${1}")
    number = _as_number(tidy)
    unsigned_zero = pl.when(number == 0).then(0.0).otherwise(number)
    return pl.coalesce(unsigned_zero.cast(pl.String), tidy.str.to_lowercase())


def positions(cells: pl.Series, known: pl.Series) -> NDArray[np.int32]:
    """Where each cell is among the distinct texts `known`, or ABSENT."""
    return (
        cells.cast(pl.Enum(known), strict=False)
        .to_physical()
        .cast(pl.Int32)
        .fill_null(ABSENT)
        .to_numpy()
    )


def levels_of(cells: pl.Series, match_case: bool = False) -> Levels:
    spellings = (
        cells.drop_nulls()
        .alias("text")
        .value_counts()
        .with_columns(meaning=_meaning(pl.col("text"), match_case))
        .sort(
            [_as_number(pl.col("meaning")), "meaning", "count", "text"],
            descending=[False, False, True, False],
            nulls_last=True,
        )
    )
    is_name = spellings["meaning"].is_first_distinct()
    codes = is_name.cum_sum().cast(pl.Int32) - 1
    names = spellings["text"].filter(is_name)
    respelled = zip(
        spellings["text"].filter(~is_name), names.gather(codes.filter(~is_name)), strict=True
    )
    code_of_spelling = np.append(codes.to_numpy(), np.int32(ABSENT))
    return Levels(
        names.to_list(), code_of_spelling[positions(cells, spellings["text"])], list(respelled)
    )


def look_up(cells: Sequence[str], known: Sequence[str]) -> NDArray[np.int32]:
    """Where each cell is in `known`, by its exact spelling if that is there, else by meaning."""
    texts = pl.DataFrame({"text": [*known, *cells]}, schema={"text": pl.String})
    meanings = texts.select(_meaning(pl.col("text"))).to_series().to_list()
    by_meaning = dict(zip(meanings, range(len(known)), strict=False))
    by_text = {text: index for index, text in enumerate(known)}
    found = (
        by_text.get(text, by_meaning.get(meaning, ABSENT))
        for text, meaning in zip(cells, meanings[len(known) :], strict=True)
    )
    return np.fromiter(found, np.int32, len(cells))
