"""Numbers for classes, categories and words as they turn up, put in order at the end."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.hashing import BUCKETS, HashedWords, buckets_of
from perceptron_lab.data.columns.spelling import ABSENT, Levels, levels_of
from perceptron_lab.errors import InputError


class Spellings:
    """Classes or categories. Several columns can draw their numbers from one counter."""

    def __init__(self, counter: Iterator[int], match_case: bool, limit: int, excess: str) -> None:
        self._counter, self._match_case = counter, match_case
        self._limit, self._excess = limit, excess
        self._numbers: dict[str, int] = {}
        self._uses: dict[str, int] = {}

    def number(self, names: list[str], codes: NDArray[np.int32]) -> NDArray[np.int32]:
        """The lasting number of each of a chunk's codes."""
        for name, uses in zip(names, np.bincount(codes).tolist(), strict=True):
            if name not in self._numbers:
                self._numbers[name] = next(self._counter)
            self._uses[name] = self._uses.get(name, 0) + uses
        if len(self._numbers) > self._limit:
            raise InputError(self._excess)
        return np.array([self._numbers[name] for name in names], np.int32)[codes]

    def settled(self) -> tuple[list[int], Levels]:
        """Every number given out, and the level that each one turned out to be."""
        spellings = list(self._numbers)
        names, codes, _ = levels_of(pl.Series(spellings, dtype=pl.String), self._match_case)
        coded = list(zip(spellings, codes.tolist(), strict=True))
        for spelling, code in coded:
            if self._uses[spelling] > self._uses[names[code]]:
                names[code] = spelling
        respelled = [(text, names[code]) for text, code in coded if text != names[code]]
        return list(self._numbers.values()), Levels(names, codes, respelled)


class Words:
    """Words that share a bucket share a number."""

    def __init__(self, counter: Iterator[int]) -> None:
        self._counter = counter
        self._of_bucket = np.full(BUCKETS, ABSENT, np.int32)
        self._words = HashedWords()

    def number(self, names: list[str], codes: NDArray[np.int32]) -> NDArray[np.int32]:
        buckets = buckets_of(names)
        distinct, firsts = np.unique(buckets, return_index=True)
        firsts = firsts[self._of_bucket[distinct] == ABSENT]
        self._of_bucket[buckets[firsts]] = list(islice(self._counter, len(firsts)))
        self._words.extend(names[first] for first in firsts.tolist())
        return self._of_bucket[buckets][codes]

    def settled(self) -> tuple[list[int], Levels]:
        numbers = np.sort(self._of_bucket[self._of_bucket != ABSENT])
        return numbers.tolist(), Levels(self._words, np.arange(len(numbers), dtype=np.int32), [])
