"""When two cells mean the same class or category: "Yes" and "yes", "+1" and "1.0"."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

ABSENT = -1
_FEW = 2000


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


def _meanings(texts: Sequence[str], match_case: bool = False) -> list[tuple[float, str]]:
    """Equal for spellings of one value, and sorted as values are: numbers, then words."""
    frame = pl.DataFrame({"text": texts}, schema={"text": pl.String})
    frame = frame.select(text=_meaning(pl.col("text"), match_case))
    return frame.select(_as_number(pl.col("text")).fill_null(np.inf).alias("n"), "text").rows()


# The columns of a survey or of genes share their few values, and each query has a fixed cost.
_remembered_meanings = lru_cache(256)(_meanings)


def positions(cells: pl.Series, known: pl.Series) -> NDArray[np.int32]:
    """Where each cell is among the distinct texts `known`, or ABSENT."""
    if len(cells) <= _FEW and len(known) <= _FEW:
        places = {text: place for place, text in enumerate(known.to_list())}
        return np.array([places.get(cell, ABSENT) for cell in cells.to_list()], np.int32)
    return (
        cells.cast(pl.Enum(known), strict=False)
        .to_physical()
        .cast(pl.Int32)
        .fill_null(ABSENT)
        .to_numpy()
    )


def levels_of(cells: pl.Series, match_case: bool = False) -> Levels:
    texts = sorted(text for text in cells.unique().to_list() if text is not None)
    places = positions(cells, pl.Series(texts, dtype=pl.String))
    counts = np.bincount(places + 1, minlength=len(texts) + 1)[1:]
    is_small = sum(map(len, texts)) <= _FEW
    meanings = (_remembered_meanings if is_small else _meanings)(tuple(texts), match_case)
    commonest_first = np.argsort(-counts, kind="stable").tolist()
    names: list[str] = []
    respelled, codes, previous = [], [ABSENT] * (len(texts) + 1), None
    for place in sorted(commonest_first, key=meanings.__getitem__):
        if meanings[place] == previous:
            respelled.append((texts[place], names[-1]))
        else:
            names.append(texts[place])
        codes[place], previous = len(names) - 1, meanings[place]
    return Levels(names, np.array(codes, np.int32)[places], respelled)


def look_up(cells: Sequence[str], known: Sequence[str]) -> NDArray[np.int32]:
    """Where each cell is in `known`, by its exact spelling if that is there, else by meaning."""
    by_text = {text: index for index, text in enumerate(known)}
    found = np.array([by_text.get(text, ABSENT) for text in cells], np.int32)
    if others := np.flatnonzero(found == ABSENT).tolist():
        meanings = _meanings([*known, *(cells[index] for index in others)])
        by_meaning = dict(zip(meanings, range(len(known)), strict=False))
        found[others] = [by_meaning.get(meaning, ABSENT) for meaning in meanings[len(known) :]]
    return found
