"""Hash the words of a text as they are found, without making a string of each."""

from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.rows import Array

_TAB, _RETURN, _SPACE, _ZERO, _A, _Z, _LAST_ASCII = b"\t\r 0az\x7f"
_BLANK, _SYMBOL, _DIGIT, _LETTER = range(4)
_ONES = 2**32 - 1


@kernel
def hash_words(
    text: Array,
    edges: Array,
    crc_table: Array,
    seen: Array,
    indptr: Array,
    numbers: Array,
    buckets: Array,
    spelled: Array,
) -> tuple[int, int]:
    """List the distinct buckets of each cell, numbered as they first appear.

    `text` is as `words._spaced` gives it, cut into cells at `edges`. `seen` has two zeros for each
    bucket, of which there are a power of two. A new bucket goes into `buckets`, and its word into
    `spelled` with a space after it. Returns how much of those two is filled.
    """
    entry = n_buckets = n_spelled = 0
    for row in range(1, len(edges)):
        at, end = edges[row - 1], edges[row]
        while at < end:
            start, kind, crc = at, _kind(text[uint64(at)]), _ONES
            while True:
                crc = int64(crc_table[uint64((crc ^ text[uint64(at)]) & 255)]) ^ (crc >> 8)
                at += 1
                if kind == _SYMBOL or at == end or _kind(text[uint64(at)]) != kind:
                    break
            if kind == _BLANK:
                continue
            bucket = uint64((crc ^ _ONES) & (len(seen) - 1))
            number, latest_row = seen[bucket, 0], seen[bucket, 1]
            if not latest_row:
                number = seen[bucket, 0] = n_buckets
                buckets[n_buckets], n_buckets = bucket, n_buckets + 1
                for byte in text[start:at]:
                    spelled[n_spelled], n_spelled = byte, n_spelled + 1
                spelled[n_spelled], n_spelled = _SPACE, n_spelled + 1
            if latest_row != row:
                seen[bucket, 1], numbers[entry], entry = row, number, entry + 1
        indptr[row] = entry
    return n_buckets, n_spelled


@inlined
def _kind(byte: int) -> int:
    if _A <= byte <= _Z or byte > _LAST_ASCII:
        return _LETTER
    if byte == _SPACE or _TAB <= byte <= _RETURN:
        return _BLANK
    return _DIGIT if byte == _ZERO else _SYMBOL
