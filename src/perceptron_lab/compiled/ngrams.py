"""Hash the terms of `rules/ngrams.py` as they are found, without making a string of each."""

import zlib
from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel, prefetch
from perceptron_lab.compiled.rows import Array
from perceptron_lab.rules.ngrams import BLANKS, BUCKETS, PREFIX_LENGTH, SYMBOLS, UNSPACED

_LONGEST_NAME = 64  # bytes
_LOOKAHEAD = 24  # terms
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


class Terms(NamedTuple):
    """The terms of some cells, with their repeats."""

    text: Array
    indptr: Array  # where each cell's terms start
    table: Array  # each term's bucket, start, end and form


def find_terms(text: Array, edges: Array) -> Terms:
    """`text` is UTF-8, normalised and in lower case, and is cut into cells at `edges`."""
    # A byte makes two terms at most. What is never written takes no memory.
    terms = Terms(text, np.zeros(len(edges), np.int64), np.empty((2 * len(text), 4), np.int32))
    _find_all(edges, _KINDS, terms)
    return terms


class Numbering:
    """Numbers terms as they first appear, and lists each cell's distinct ones in CSR form."""

    def __init__(self, n_cells: int) -> None:
        self._seen = np.zeros((BUCKETS, 2), np.int32)
        self._filled = 0, 0, 0, 0
        self._arrays: tuple[Array, Array, Array, Array] = (
            np.zeros(n_cells + 1, np.int64),
            np.empty(0, np.int32),
            np.empty(BUCKETS, np.int32),
            np.empty(BUCKETS * (_LONGEST_NAME + 4), np.uint8),
        )

    def add(self, terms: Terms) -> None:
        indices, needed = self._arrays[1], self._filled[1] + terms.indptr[-1]
        indices.resize(needed, refcheck=False)  # in place, since it may be large
        self._filled = _number(terms, self._seen, *self._arrays, self._filled)

    def finish(self) -> tuple[Array, Array, Array, Array]:
        """indptr, indices, each number's bucket, and a line with the first term seen in each."""
        for array, size in zip(self._arrays[1:], self._filled[1:], strict=True):
            array.resize(size, refcheck=False)
        return self._arrays


@kernel
def _find_all(edges: Array, kinds: Array, terms: Terms) -> None:
    text, indptr, table = terms
    for row in range(1, len(edges)):
        indptr[row] = _find_in_cell(text, edges[row - 1], edges[row], kinds, table, indptr[row - 1])


@kernel
def _number(
    terms: Terms,
    seen: Array,
    indptr: Array,
    indices: Array,
    buckets: Array,
    names: Array,
    filled: tuple[int, int, int, int],
) -> tuple[int, int, int, int]:
    """`seen` has each bucket's number, and the latest row that had it, counting from 1."""
    row, entry, n_buckets, n_bytes = filled
    table, last = terms.table, terms.indptr[-1] - 1
    for cell in range(1, len(terms.indptr)):
        row += 1
        for k in range(terms.indptr[cell - 1], terms.indptr[cell]):
            prefetch(seen[uint64(table[uint64(min(k + _LOOKAHEAD, last)), 0])], 0)
            bucket = uint64(table[uint64(k), 0])
            number, latest_row = seen[bucket, 0], seen[bucket, 1]
            if not latest_row:
                number = seen[bucket, 0] = n_buckets
                buckets[n_buckets], n_buckets = bucket, n_buckets + 1
                n_bytes = _write_name(terms.text, table[k], names, n_bytes)
            seen[bucket, 1], indices[uint64(entry)] = row, number
            entry += latest_row != row
        indptr[row] = entry
    return row, entry, n_buckets, n_bytes


@inlined
def _find_in_cell(text: Array, at: int, end: int, kinds: Array, terms: Array, count: int) -> int:
    """Add to the `count` terms, and return the new count."""
    unspaced_run = last = last_pair = 0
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
        count = _add(terms, count, token, start, at, _AS_WRITTEN)
        if last_start >= 0:
            count = _add(terms, count, pair, last_start, at, _AS_WRITTEN)
        if unspaced_run >= 3:
            triple = _crc(last_pair, _SPACE)
            for place in range(start, at):
                triple = _crc(triple, text[place])
            count = _add(terms, count, triple, pair_start, at, _AS_WRITTEN)
        elif length > 1 and is_number:
            shape = _ONES
            for _ in range(length):
                shape = _crc(shape, _HASH)
            count = _add(terms, count, shape, start, at, _DIGITS)
        elif length >= PREFIX_LENGTH:
            for byte in _ELLIPSIS:
                prefix = _crc(prefix, byte)
            count = _add(terms, count, prefix, start, prefix_end, _PREFIX)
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
def _add(terms: Array, count: int, crc: int, start: int, end: int, form: int) -> int:
    bucket = (crc ^ _ONES) & (BUCKETS - 1)
    terms[count, 0], terms[count, 1], terms[count, 2], terms[count, 3] = bucket, start, end, form
    return count + 1


@inlined
def _write_name(text: Array, term: Array, names: Array, at: int) -> int:
    start, end, form = term[1], term[2], term[3]
    if end - start > _LONGEST_NAME:
        end, form = start + _LONGEST_NAME, _PREFIX
        while text[end] & 0xC0 == 0x80:  # inside a character
            end -= 1
    for place in range(start, end):
        names[at], at = _HASH if form == _DIGITS else max(text[place], _SPACE), at + 1
    if form == _PREFIX:
        for byte in _ELLIPSIS:
            names[at], at = byte, at + 1
    names[at] = _NEWLINE
    return at + 1
