"""Scan svmlight text of the plainest kind. Anything else is left to the full reader."""

from numba import int64, uint64

from perceptron_lab.compiled.jit import inlined, kernel
from perceptron_lab.compiled.rows import Array

_NEWLINE, _SPACE, _HASH, _COMMA, _MINUS, _POINT, _ZERO, _COLON, _TILDE = b"\n #,-.0:~"
LABEL_BYTES = 8
# So few digits and their power of ten are exact floats, so one division rounds correctly.
_EXACT_DIGITS = 15


@kernel
def scan_pairs(
    text: Array, max_index: int, labels: Array, ends: Array, indices: Array, values: Array
) -> bool:
    """Fill in each line's label bytes and pairs. Returns whether every line was plain.

    `text` ends in a newline. There is room for a row a newline, and for a pair a colon.
    """
    at = pair = 0
    for row in range(len(ends)):
        start = at
        while text[at] > _SPACE:
            byte = text[at]
            if at - start == LABEL_BYTES or byte > _TILDE or byte in (_COLON, _COMMA, _HASH):
                return False
            labels[row, at - start] = byte
            at += 1
        if at == start:
            return False
        previous = -1
        while _byte(text, at) == _SPACE:
            at += 1
            if _byte(text, at) == _NEWLINE:
                break
            index, end = _digits(text, at, 0)
            if not (0 < end - at < 10 and previous < index <= max_index):
                return False
            if _byte(text, end) != _COLON:
                return False
            negative = _byte(text, end + 1) == _MINUS
            start = end + 1 + negative
            digits, at = _digits(text, start, 0)
            count, value = at - start, float(digits)
            if _byte(text, at) == _POINT:
                digits, end = _digits(text, at + 1, digits)
                power = 1.0
                for _ in range(end - at - 1):
                    power *= 10
                count, value, at = count + end - at - 1, digits / power, end
            if not 0 < count <= _EXACT_DIGITS:
                return False
            indices[uint64(pair)], values[uint64(pair)] = index, -value if negative else value
            previous, pair = index, pair + 1
        if _byte(text, at) != _NEWLINE:
            return False
        ends[row], at = pair, at + 1
    return True


@inlined
def _byte(text: Array, at: int) -> int:
    """An unsigned index spares the test for a negative one."""
    return int64(text[uint64(at)])  # type: ignore[no-any-return]


@inlined
def _digits(text: Array, at: int, number: int) -> tuple[int, int]:
    """`number` with the digits from `at` written after it, and where they end."""
    while True:
        digit = _byte(text, at) - _ZERO
        if uint64(digit) > uint64(9):
            return number, at
        number, at = 10 * number + digit, at + 1
