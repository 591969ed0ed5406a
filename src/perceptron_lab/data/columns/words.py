"""Free text as single words: the features of a proof, and of a model saved as version 1 or 2."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT
from perceptron_lab.rules.ngrams import BUCKETS, bucket_of

# Scripts written without spaces count each character as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{M}}--{_UNSPACED}]+|\d+|\S"
_TEXT = pl.col("text")
_ASCII_WORD = re.compile(r"[a-z]+|0+|\S", re.ASCII)
_ZEROS = str.maketrans("123456789", "0" * 9)


def mean_length(cells: pl.Series) -> float:
    """The mean number of words in a cell, as a reader would count them."""
    unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    counts = cells.str.count_matches(rf"[{unspaced}]|[^\s{unspaced}]+")
    return float(counts.sum()) / max(counts.count(), 1)


def _unless_ascii(text: pl.Expr, rewrite: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    return rewrite(pl.when(text.str.len_bytes() > text.str.len_chars()).then(text)).fill_null(text)


def _tidied(cells: pl.Series) -> pl.LazyFrame:
    text = _unless_ascii(_TEXT.fill_null(""), lambda text: text.str.normalize("NFKC"))
    return pl.LazyFrame({"text": cells}).select(text.str.to_lowercase().str.replace_all(r"\d", "0"))


def split(cells: pl.Series) -> tuple[list[str], NDArray[np.int32], NDArray[np.int32]]:
    """The sorted vocabulary, then the row and the word's number for each distinct word of a cell.

    Words are in lower case and each symbol is a word. A run of digits becomes its shape, since
    one phone number says little and "00000000000" a lot. Saved files depend on all of this.
    """
    found = (
        _tidied(cells)
        .select(_TEXT.str.extract_all(_WORD))
        .with_row_index("row")
        .explode("text")
        .drop_nulls()
        .with_columns(_TEXT.cast(pl.Categorical(pl.Categories.random())))
        .collect(engine="streaming")
    )
    vocabulary = found["text"].unique().sort()
    given = vocabulary.to_physical().to_numpy()
    numbers = np.empty(given.max(initial=0) + 1, np.int32)
    numbers[given] = np.arange(len(given))
    # As one whole number each, the pairs lose their repeats in a quick sort.
    pairs = found["row"].to_numpy().astype(np.int64) << 32
    pairs |= numbers[found["text"].to_physical().to_numpy()]
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return (
        vocabulary.cast(pl.String).to_list(),
        (pairs >> 32).astype(np.int32),
        pairs.astype(np.int32),
    )


def of_cell(text: str) -> list[str]:
    """The words that `split` finds in one cell, with their repeats."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower().translate(_ZEROS))
    text = re.sub(r"\d", "0", unicodedata.normalize("NFKC", text).lower())
    shape = "".join(map(_ascii_stand_in, text))
    return [text[word.start() : word.end()] for word in _ASCII_WORD.finditer(shape)]


@cache
def _ascii_stand_in(character: str) -> str:
    """A character that divides words as this one does. Only polars knows the scripts."""
    if character.isascii():
        return character
    n_words = pl.Series([character * 2]).str.count_matches(_WORD).item()
    return {0: " ", 1: "a", 2: "!"}[n_words]


class HashedWords(list[str]):
    """One word for each bucket in use. It stands for every word that has the same bucket."""

    def places(self, words: Sequence[str]) -> NDArray[np.int32]:
        return self._place_of_bucket[[*map(bucket_of, words)]]

    @cached_property
    def _place_of_bucket(self) -> NDArray[np.int32]:
        places = np.full(BUCKETS, ABSENT, np.int32)
        places[[*map(bucket_of, self)]] = np.arange(len(self))
        return places
