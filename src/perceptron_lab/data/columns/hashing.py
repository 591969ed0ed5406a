"""Words known by their hash, which bounds the weights that any amount of text can need."""

import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.columns.categories import ABSENT

BUCKETS = 2**21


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
