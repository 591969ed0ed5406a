"""Free text as words."""

import polars as pl

# Scripts written without spaces count each character as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{M}}--{_UNSPACED}]+|\d+|\S"


def mean_length(cells: pl.Series) -> float:
    """The mean number of words in a cell, as a reader would count them."""
    counts = cells.str.count_matches(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
    return float(counts.sum()) / max(counts.count(), 1)


def split(cells: pl.Series) -> pl.DataFrame:
    """One (row, term) for each distinct word of each cell, in row order.

    Words are in lower case and each symbol is a word. A run of digits becomes its shape, since
    one phone number says little and "00000000000" a lot. Saved models depend on all of this.
    """
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\d", "0")
    terms = pl.DataFrame({"term": text.str.extract_all(_WORD)})
    return terms.with_row_index("row").explode("term").drop_nulls().unique(maintain_order=True)
