"""Hash the terms of `rules/ngrams.py` as they are found, without making a string of each."""

import zlib

import numpy as np
from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.rows import Array
from perceptron_lab.rules.ngrams import (
    BLANKS,
    BUCKETS,
    FIRST_PAIR,
    PREFIX_LENGTH,
    SYMBOLS,
    UNSPACED,
)

_LETTER, _BLANK, _SYMBOL, _UNSPACED = range(4)
_SPACE, _HASH, _ZERO, _NINE = b" #09"
_ELLIPSIS = tuple("…".encode())
_ONES = 2**32 - 1

# What each byte does to a register of zeros. zlib inverts the register before and after.
_CRC_TABLE = ~np.array([zlib.crc32(bytes([byte]), _ONES) for byte in range(256)], np.uint32)
_KINDS = np.full(UNSPACED[-1][1] + 2, _LETTER, np.uint8)  # the last stands for all beyond it
for _kind, _ranges in (_BLANK, BLANKS), (_SYMBOL, SYMBOLS), (_UNSPACED, UNSPACED):
    for _first, _last in _ranges:
        _KINDS[_first : _last + 1] = _kind


def find_buckets(text: Array, edges: Array) -> tuple[Array, Array]:
    """Where each cell's distinct buckets end, and the buckets.

    `text` is UTF-8, normalised and in lower case, and is cut into cells at `edges`.
    """
    ends = np.empty(len(edges) - 1, np.int64)
    buckets = np.empty(2 * len(text), np.int32)  # a byte makes two terms at most
    _find_all(text, edges, _KINDS, np.zeros(BUCKETS // 8, np.uint8), ends, buckets)
    return ends, buckets[: ends[-1]]


@kernel
def _find_all(
    text: Array, edges: Array, kinds: Array, seen: Array, ends: Array, buckets: Array
) -> None:
    count = 0
    for row in range(len(ends)):
        end = _find_in_cell(text, edges[row], edges[row + 1], kinds, buckets, count)
        ends[row] = count = _drop_repeats(buckets, count, end, seen)


@inlined
def _drop_repeats(buckets: Array, start: int, end: int, seen: Array) -> int:
    """Returns the new end. `seen` has a bit a bucket, to fit in the cache, and is left clear."""
    count = start
    for place in range(start, end):
        bucket = buckets[uint64(count)] = buckets[uint64(place)]
        byte, bit = uint64(bucket >> 3), 1 << (bucket & 7)
        count += not seen[byte] & bit
        seen[byte] |= bit
    for place in range(start, count):
        seen[uint64(buckets[uint64(place)] >> 3)] = 0
    return count


@inlined
def _find_in_cell(text: Array, at: int, end: int, kinds: Array, buckets: Array, count: int) -> int:
    """Add to the `count` buckets, and return the new count."""
    unspaced_run = last = last_pair = 0
    is_first = True
    while at < end:
        kind, size = _character(text, at, kinds)
        if kind == _BLANK:
            at += size
            continue
        start, length, is_number = at, 0, True
        token, pair, prefix = _ONES, _crc(last, _SPACE), 0
        while True:
            for place in range(at, at + size):
                byte = text[uint64(place)]
                token, pair = _crc(token, byte), _crc(pair, byte)
                is_number &= _ZERO <= byte <= _NINE
            at, length = at + size, length + 1
            if length == PREFIX_LENGTH:
                prefix = token
            if kind != _LETTER or at == end:
                break
            next_kind, size = _character(text, at, kinds)
            if next_kind != _LETTER:
                break
        unspaced_run = unspaced_run + 1 if kind == _UNSPACED else 0
        count = _add(buckets, count, token, 0)
        if not is_first:
            count = _add(buckets, count, pair, FIRST_PAIR)
        if unspaced_run >= 3:
            triple = _crc(last_pair, _SPACE)
            for place in range(start, at):
                triple = _crc(triple, text[place])
            count = _add(buckets, count, triple, FIRST_PAIR)
        elif length > 1 and is_number:
            shape = _ONES
            for _ in range(length):
                shape = _crc(shape, _HASH)
            count = _add(buckets, count, shape, 0)
        elif length >= PREFIX_LENGTH:
            for byte in _ELLIPSIS:
                prefix = _crc(prefix, byte)
            count = _add(buckets, count, prefix, 0)
        last, last_pair, is_first = token, pair, False
    return count


@inlined
def _character(text: Array, at: int, kinds: Array) -> tuple[int, int]:
    """Its kind, and its size in bytes."""
    code, size = int64(text[uint64(at)]), 1
    if code >= 0x80:
        size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        code &= 0x7F >> size
        for place in range(at + 1, at + size):
            code = code << 6 | text[place] & 0x3F
        code = min(code, len(kinds) - 1)
    return kinds[uint64(code)], size


@inlined
def _crc(register: int, byte: int) -> int:
    return int64(_CRC_TABLE[uint64((register ^ byte) & 255)]) ^ (register >> 8)  # type: ignore[no-any-return]


@inlined
def _add(buckets: Array, count: int, crc: int, first: int) -> int:
    buckets[uint64(count)] = first + ((crc ^ _ONES) & (FIRST_PAIR - 1))
    return count + 1
