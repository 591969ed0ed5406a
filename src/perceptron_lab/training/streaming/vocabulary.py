"""Numbers for classes, categories and words as they turn up, put in order at the end."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT, Levels, levels_of
from perceptron_lab.data.columns.words import BUCKETS, HashedWords
from perceptron_lab.errors import InputError
from perceptron_lab.training.streaming.scanning import Hashed


class Counter:
    """Several columns can draw their numbers from one."""

    def __init__(self, start: int = 0) -> None:
        self.next = start

    def take(self, count: int) -> range:
        self.next += count
        return range(self.next - count, self.next)


class Spellings:
    """Classes or categories. A chunk gives its own, each with the rows that use it."""

    def __init__(self, counter: Counter, match_case: bool, limit: int, excess: str) -> None:
        self._counter, self._match_case = counter, match_case
        self._limit, self._excess = limit, excess
        self._numbers: dict[str, int] = {}
        self._uses: dict[str, int] = {}

    def add(self, found: Mapping[str, int]) -> None:
        new = [name for name in found if name not in self._numbers]
        self._numbers.update(zip(new, self._counter.take(len(new)), strict=True))
        self._uses |= {name: self._uses.get(name, 0) + uses for name, uses in found.items()}
        if len(self._numbers) > self._limit:
            raise InputError(self._excess)

    def numbers(self, found: Mapping[str, int]) -> NDArray[np.int32]:
        return np.array([self._numbers[name] for name in found], np.int32)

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

    def __init__(self, counter: Counter) -> None:
        self._counter = counter
        self._of_bucket = np.full(BUCKETS, ABSENT, np.int32)
        self._words = HashedWords()

    def add(self, found: Hashed) -> None:
        if len(new := np.flatnonzero(self.numbers(found) == ABSENT)):
            self._of_bucket[found.buckets[new]] = self._counter.take(len(new))
            self._words += pl.Series([found.words]).str.split(" ").item().gather(new).to_list()

    def numbers(self, found: Hashed) -> NDArray[np.int32]:
        return self._of_bucket[found.buckets]

    def settled(self) -> tuple[list[int], Levels]:
        numbers = np.sort(self._of_bucket[self._of_bucket != ABSENT])
        return numbers.tolist(), Levels(self._words, np.arange(len(numbers), dtype=np.int32), [])
