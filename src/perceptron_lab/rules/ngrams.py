"""The terms of a text: words, word pairs, the starts of words, and character n-grams.

Saved models depend on all of this, so characters are told apart by fixed ranges, and not by a
Unicode version. `compiled/ngrams.py` finds the same terms in the same order, and an exported model
holds this file's text.
"""

import re
import unicodedata
import zlib

BUCKETS = 2**21  # which bounds the weights that any amount of text can need
# Pairs and triples have the upper half. There are so many that they would drown the rare words.
FIRST_PAIR = BUCKETS // 2
PREFIX_LENGTH = 5  # letters: enough for most stems, so that "refund" and "refunded" share a term

# As ranges of code points. Any other character is part of a word.
BLANKS = [(0x0, 0x20), (0x7F, 0xA0), (0x2000, 0x200B), (0x2028, 0x202F), (0xFE00, 0xFE0F)]
SYMBOLS = [
    *[(0x21, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0x7E), (0xA1, 0xBF), (0xD7, 0xD7)],
    *[(0x60C, 0x61F), (0x6D4, 0x6D4), (0x964, 0x965), (0x2010, 0x2027), (0x2030, 0x2BFF)],
    *[(0x3001, 0x3004), (0x3008, 0x3020), (0x1F000, 0x1FAFF)],
]
# Scripts without spaces: Thai, Lao, Tibetan and Myanmar; Khmer; kana; Han.
UNSPACED = [
    (0xE00, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0x20000, 0x323AF),
]


def _among(ranges: list[tuple[int, int]]) -> str:
    return "".join(f"\\U{first:08x}-\\U{last:08x}" for first, last in ranges)


_TOKEN = re.compile(
    f"([^{_among(BLANKS + SYMBOLS + UNSPACED)}]+)|([{_among(UNSPACED)}])|([{_among(SYMBOLS)}])"
)


def terms_of(text: str) -> list[str]:
    """With repeats. A symbol is a word, and so is each character of a script without spaces.

    >>> terms_of("Winner: call 0871")
    ['winner', 'winne…', ':', 'winner :', 'call', ': call', '0871', 'call 0871', '####']
    """
    terms, last, last_pair, unspaced_run = [], "", "", 0
    for word, character, symbol in _TOKEN.findall(unicodedata.normalize("NFKC", text).lower()):
        token = word or character or symbol
        pair = f"{last} {token}"
        unspaced_run = unspaced_run + 1 if character else 0
        terms.append(token)
        if last:
            terms.append(pair)
        if unspaced_run >= 3:
            terms.append(f"{last_pair} {token}")
        elif len(word) > 1 and word.isascii() and word.isdigit():
            terms.append("#" * len(word))  # one phone number says little, but its shape a lot
        elif len(word) >= PREFIX_LENGTH:
            terms.append(f"{word[:PREFIX_LENGTH]}…")
        last, last_pair = token, pair
    return terms


def bucket_of(term: str) -> int:
    """CRC-32 is the same on every machine and in every version."""
    bucket = zlib.crc32(term.encode(errors="replace")) % FIRST_PAIR
    return FIRST_PAIR + bucket if " " in term else bucket
