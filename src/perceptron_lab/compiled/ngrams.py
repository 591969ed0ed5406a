"""Hash the terms of `rules/ngrams.py` as they are found, without making a string of each."""

import zlib
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel, prefetch
from perceptron_lab.compiled.rows import Array
from perceptron_lab.rules.ngrams import BLANKS, BUCKETS, PREFIX_LENGTH, SYMBOLS, UNSPACED

LONGEST_NAME = 64  # bytes
_LETTER, _BLANK, _SYMBOL, _UNSPACED = range(4)
_SPACE, _NEWLINE, _HASH, _ZERO, _NINE = b" \n#09"
_ELLIPSIS = tuple("…".encode())
_ONES = 2**32 - 1
_AS_WRITTEN, _PREFIX, _DIGITS = range(3)

# What each byte does to a register of zeros. zlib inverts the register before and after.
_CRC_TABLE = ~np.array([zlib.crc32(bytes([byte]), _ONES) for byte in range(256)], np.uint32)
_KINDS = np.full(UNSPACED[-1][1] + 2, _LETTER, np.uint8)  # the last stands for all beyond it
for _kind, _ranges in (_BLANK, BLANKS), (_SYMBOL, SYMBOLS), (_UNSPACED, UNSPACED):
    for _first, _last in _ranges:
        _KINDS[_first : _last + 1] = _kind


class Found(NamedTuple):
    """Each cell's distinct terms in CSR form, numbered as they first appear."""

    indptr: Array
    indices: Array
    buckets: Array  # of each number
    names: Array  # the first term seen in each, a line each


def scan(text: Array, edges: Array) -> Found:
    """`text` is UTF-8, normalised and in lower case, and is cut into cells at `edges`."""
    most_terms, longest_cell = 3 * len(text), int(np.diff(edges).max())
    # What is never written takes no memory.
    found = Found(
        np.zeros(len(edges), np.int32),
        np.empty(most_terms, np.int32),
        np.empty(min(most_terms, BUCKETS), np.int32),
        np.empty(min(most_terms, BUCKETS) * (LONGEST_NAME + 4), np.uint8),
    )
    seen, terms = np.zeros((BUCKETS, 2), np.int32), np.empty((3 * longest_cell, 4), np.int32)
    n_buckets, n_bytes = _scan(text, edges, _KINDS, seen, terms, found)
    indptr, indices, buckets, names = found
    return Found(indptr, indices[: indptr[-1]], buckets[:n_buckets], names[:n_bytes])


@kernel
def _scan(
    text: Array, edges: Array, kinds: Array, seen: Array, terms: Array, found: Found
) -> tuple[int, int]:
    """`seen` has each bucket's number, and the latest row that had it, counting from 1."""
    entry = n_buckets = n_bytes = 0
    for row in range(1, len(edges)):
        for k in range(_find_terms(text, edges[row - 1], edges[row], kinds, seen, terms)):
            bucket = uint64(terms[k, 0])
            number, latest_row = seen[bucket, 0], seen[bucket, 1]
            if not latest_row:
                number = seen[bucket, 0] = n_buckets
                found.buckets[n_buckets], n_buckets = bucket, n_buckets + 1
                n_bytes = _write_name(text, terms[k], found.names, n_bytes)
            if latest_row != row:
                seen[bucket, 1], found.indices[entry], entry = row, number, entry + 1
        found.indptr[row] = entry
    return n_buckets, n_bytes


@inlined
def _find_terms(text: Array, at: int, end: int, kinds: Array, seen: Array, terms: Array) -> int:
    """Fill `terms` with each one's bucket, start, end and form. Returns how many there are."""
    count = unspaced_run = last = last_pair = 0
    last_start = pair_start = -1
    while at < end:
        kind, size = _character(text, at, kinds)
        if kind == _BLANK:
            at += size
            continue
        start, length, is_number = at, 0, True
        token, pair, prefix, prefix_end = _ONES, _crc(last, _SPACE), 0, 0
        while True:
            for place in range(at, at + size):
                byte = text[uint64(place)]
                token, pair = _crc(token, byte), _crc(pair, byte)
                is_number &= _ZERO <= byte <= _NINE
            at, length = at + size, length + 1
            if length == PREFIX_LENGTH:
                prefix, prefix_end = token, at
            if kind != _LETTER or at == end:
                break
            next_kind, size = _character(text, at, kinds)
            if next_kind != _LETTER:
                break
        unspaced_run = unspaced_run + 1 if kind == _UNSPACED else 0
        count = _add(terms, count, seen, token, start, at, _AS_WRITTEN)
        if last_start >= 0:
            count = _add(terms, count, seen, pair, last_start, at, _AS_WRITTEN)
        if unspaced_run >= 3:
            triple = _crc(last_pair, _SPACE)
            for place in range(start, at):
                triple = _crc(triple, text[place])
            count = _add(terms, count, seen, triple, pair_start, at, _AS_WRITTEN)
        elif length > 1 and is_number:
            shape = _ONES
            for _ in range(length):
                shape = _crc(shape, _HASH)
            count = _add(terms, count, seen, shape, start, at, _DIGITS)
        elif length >= PREFIX_LENGTH:
            for byte in _ELLIPSIS:
                prefix = _crc(prefix, byte)
            count = _add(terms, count, seen, prefix, start, prefix_end, _PREFIX)
        last, last_pair, last_start, pair_start = token, pair, start, last_start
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
def _add(terms: Array, count: int, seen: Array, crc: int, start: int, end: int, form: int) -> int:
    bucket = (crc ^ _ONES) & (BUCKETS - 1)
    prefetch(seen[bucket], 0)  # it is read once the cell's terms are all found
    terms[count, 0], terms[count, 1], terms[count, 2], terms[count, 3] = bucket, start, end, form
    return count + 1


@inlined
def _write_name(text: Array, term: Array, names: Array, at: int) -> int:
    start, end, form = term[1], term[2], term[3]
    if end - start > LONGEST_NAME:
        end, form = start + LONGEST_NAME, _PREFIX
        while text[end] & 0xC0 == 0x80:  # inside a character
            end -= 1
    for place in range(start, end):
        names[at], at = _HASH if form == _DIGITS else max(text[place], _SPACE), at + 1
    if form == _PREFIX:
        for byte in _ELLIPSIS:
            names[at], at = byte, at + 1
    names[at] = _NEWLINE
    return at + 1
