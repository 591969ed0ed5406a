"""When two cells mean the same class or category: "Yes" and "yes", "+1" and "1.0"."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.readers.number_formats import is_plain_number

ABSENT = -1
_FEW = 2000
_ZERO_DECIMALS = re.compile(r",(0|00|0{4,})$")


class Categories(NamedTuple):
    names: list[str]
    """The commonest spelling of each value: numbers in their order, then words in theirs."""
    codes: NDArray[np.int32]
    """Each row's index into `names`, or ABSENT."""
    respelled: list[tuple[str, str]]
    """Each rarer spelling, with the name it was counted as."""


# The columns of a survey or of genes share their few values.
@lru_cache(4096)
def meaning(text: str, match_case: bool = False, codes: bool = False) -> tuple[float, str]:
    """Equal for spellings of one value, and sorted as values are: numbers, then words.

    >>> meaning("1.0") == meaning("+1"), meaning("Yes.") == meaning("yes")
    (True, True)
    >>> meaning("0389", codes=True) == meaning("389", codes=True)
    False
    """
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if not match_case:
        text = (text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text).lower()
    digits = _ZERO_DECIMALS.sub("", text) if "," in text else text
    # Beyond 2^53, floats would merge different whole numbers.
    if is_plain_number(digits) and abs(number := float(digits)) < 2**53:
        return number, text if match_case or codes else ""
    return math.inf, text


def positions(cells: pl.Series, known: pl.Series | list[str]) -> NDArray[np.int32]:
    """Where each cell is among the distinct texts `known`, or ABSENT."""
    if len(cells) <= _FEW and len(known) <= _FEW:
        places = {text: place for place, text in enumerate(known)}
        return np.array([places.get(cell, ABSENT) for cell in cells.to_list()], np.int32)
    return (
        cells.cast(pl.Enum(pl.Series(known, dtype=pl.String)), strict=False)
        .to_physical()
        .cast(pl.Int32)
        .fill_null(ABSENT)
        .to_numpy()
    )


def categories_of(cells: pl.Series, match_case: bool = False, codes: bool = False) -> Categories:
    """With `codes`, numbers that are spelled differently are different values."""
    distinct = (cells if len(cells) <= _FEW else cells.unique()).to_list()
    texts = sorted(set(distinct) - {None})
    places = positions(cells, texts)
    counts = np.bincount(places + 1, minlength=len(texts) + 1)[1:]
    meanings = [meaning(text, match_case, codes) for text in texts]
    commonest_first = np.argsort(-counts, kind="stable").tolist()
    names: list[str] = []
    respelled, merged, previous = [], [ABSENT] * (len(texts) + 1), None
    for place in sorted(commonest_first, key=meanings.__getitem__):
        if meanings[place] == previous:
            respelled.append((texts[place], names[-1]))
        else:
            names.append(texts[place])
        merged[place], previous = len(names) - 1, meanings[place]
    return Categories(names, np.array(merged, np.int32)[places], respelled)


def look_up(cells: Sequence[str], known: Sequence[str], codes: bool = False) -> NDArray[np.int32]:
    """Where each cell is in `known`, by its exact spelling if that is there, else by meaning."""
    by_text = {text: index for index, text in enumerate(known)}
    found = [by_text.get(text, ABSENT) for text in cells]
    if ABSENT in found:
        by_meaning = {meaning(text, codes=codes): index for index, text in enumerate(known)}
        found = [
            by_meaning.get(meaning(text, codes=codes), ABSENT) if index == ABSENT else index
            for text, index in zip(cells, found, strict=True)
        ]
    return np.array(found, np.int32)
