"""Saved models depend on words and their buckets, so both fast ways must match the plain one."""

import zlib

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from perceptron_lab.data.columns import words

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
ASCII = "".join(map(chr, range(128)))
TRICKY = "aZ09 \t\x1f\x85\xa0.'éΣς\u0301İßﬁ²٣日本かไ😀\u200d™"
CELLS = st.lists(st.none() | st.text(TRICKY) | st.text(ASCII) | st.text(), max_size=8)


def version_1_words(cells):
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\d", "0")
    found = text.str.extract_all(rf"[{UNSPACED}]|[\p{{L}}\p{{M}}--{UNSPACED}]+|\d+|\S")
    return [sorted(set(row or ())) for row in found.to_list()]


def bucket(word):
    return zlib.crc32(word.encode()) % 2**21


@settings(max_examples=60)
@given(CELLS)
def test_splitting_and_hashing(cells):
    cells = pl.Series([*cells, ASCII, ASCII + TRICKY][: 2 * len(cells)], dtype=pl.String)
    expected = version_1_words(cells)
    names, rows, codes = words.split(cells)
    assert [[names[c] for c in codes[rows == row]] for row in range(len(cells))] == expected

    X, hashed = words.scan_words(cells)
    assert list(map(bucket, hashed.words.split(" ")[:-1])) == hashed.buckets.tolist()
    for found, row in zip(X.toarray(), expected, strict=True):
        assert sorted(hashed.buckets[found == 1]) == sorted(set(map(bucket, row)))
