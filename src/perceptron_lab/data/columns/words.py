"""Free text as words, by name or by hash."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BUCKETS = 2**21  # which bounds the weights that any amount of text can need

# Scripts written without spaces count each character as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{M}}--{_UNSPACED}]+|\d+|\S"
_TEXT = pl.col("text")
_ASCII_WORD = re.compile(r"[a-z]+|0+|\S", re.ASCII)
_ZEROS = str.maketrans("123456789", "0" * 9)


def mean_length(cells: pl.Series) -> float:
    """The mean number of words in a cell, as a reader would count them."""
    counts = cells.str.count_matches(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
    return float(counts.sum()) / max(counts.count(), 1)


def _unless_ascii(text: pl.Expr, rewrite: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    return rewrite(pl.when(text.str.len_bytes() > text.str.len_chars()).then(text)).fill_null(text)


def _tidied(cells: pl.Series) -> pl.LazyFrame:
    text = _unless_ascii(_TEXT.fill_null(""), lambda text: text.str.normalize("NFKC"))
    return pl.LazyFrame({"text": cells}).select(text.str.to_lowercase().str.replace_all(r"\d", "0"))


def split(cells: pl.Series) -> tuple[list[str], NDArray[np.int32], NDArray[np.int32]]:
    """The sorted vocabulary, then the row and the word's number for each distinct word of a cell.

    Words are in lower case and each symbol is a word. A run of digits becomes its shape, since
    one phone number says little and "00000000000" a lot. Saved models depend on all of this.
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


def _spaced(cells: pl.Series) -> pl.Series:
    """The same words, as text in which only ASCII characters have to be told apart."""
    apart = _unless_ascii(_TEXT, lambda text: text.str.extract_all(_WORD).list.join(" "))
    return _tidied(cells).select(apart).collect().to_series()


def buckets_of(words: Sequence[str]) -> NDArray[np.int64]:
    """CRC-32 is the same on every machine and in every version. Saved models depend on this."""
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), np.int64, len(words)) % BUCKETS


class HashedWords(list[str]):
    """One word for each bucket in use. It stands for every word that has the same bucket."""

    def places(self, words: Sequence[str]) -> NDArray[np.int32]:
        return self._place_of_bucket[buckets_of(words)]

    @cached_property
    def _place_of_bucket(self) -> NDArray[np.int32]:
        places = np.full(BUCKETS, ABSENT, np.int32)
        places[buckets_of(self)] = np.arange(len(self))
        return places


class Hashed(NamedTuple):
    """Buckets, and the first word seen in each, with spaces between."""

    buckets: NDArray[np.int32]
    words: str

    def spelled(self, which: NDArray[np.intp]) -> list[str]:
        words: pl.Series = pl.Series([self.words]).str.split(" ").item()
        return words.gather(which).to_list()


# What each byte does to a register of zeros. zlib inverts the register before and after.
_CRC_TABLE = ~np.array([zlib.crc32(bytes([byte]), 2**32 - 1) for byte in range(256)], np.uint32)


def scan_words(cells: pl.Series) -> "tuple[csr_array, Hashed]":
    """A column of zeros and ones for each bucket that the words of `split` fall in."""
    from scipy.sparse import csr_array

    from perceptron_lab.compiled.words import hash_words

    cells = _spaced(cells)
    text = np.frombuffer(cells.str.join().item().encode(), np.uint8)
    edges = np.append(0, cells.str.len_bytes().cast(pl.Int64).cum_sum())
    seen, indptr = np.zeros((BUCKETS, 2), np.int32), np.zeros(len(edges), np.int32)
    # Room for a word a byte. What is never written takes no memory.
    numbers, buckets = np.empty((2, len(text)), np.int32)
    spelled = np.empty(2 * len(text), np.uint8)
    width, length = hash_words(text, edges, _CRC_TABLE, seen, indptr, numbers, buckets, spelled)
    X = csr_array((np.ones(indptr[-1]), numbers[: indptr[-1]], indptr), shape=(len(cells), width))
    return X, Hashed(buckets[:width].copy(), spelled[:length].tobytes().decode())
