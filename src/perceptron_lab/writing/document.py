"""What a document is made of. Any plain `str` in one is text, and is always escaped."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from perceptron_lab.rules.numbers import spell

MAX_NAME = 200  # characters of a user's cell that a report or a note repeats


class Math(str):
    """A formula of our own making, in Unicode. Never put a user's words in one."""


def math(value: Any) -> Math:
    """A number, or a vector of numbers in brackets."""
    if isinstance(value, tuple | list):
        return Math(f"({', '.join(map(spell, value))})")
    return Math(spell(value))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Never rounded up to 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def listing(items: Sequence[Any], most: int = 10) -> str:
    """`1, 2 and 3`, cut short if there are many."""
    words = [truncate(str(item), MAX_NAME) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class Heading(NamedTuple):
    text: str
    new_page: bool = False


class Paragraph(tuple[str, ...]):
    """Pieces of text and Math that run on, with no space added."""

    def __new__(cls, *pieces: str) -> "Paragraph":
        return super().__new__(cls, pieces)


class Lines(NamedTuple):
    """Paragraphs set one under another, as the lines of a calculation."""

    lines: Sequence[Paragraph]


class TableBlock(NamedTuple):
    """A table. `rows` may be called more than once, so a long table is never held whole."""

    header: Sequence[str]
    rows: Callable[[], Iterable[Sequence[str]]]
    align: str = ""  # l or r for the first columns; the rest go to the right
    ruled: bool = False  # a border round every cell, and room to write in it

    @property
    def sides(self) -> str:
        return self.align.ljust(len(self.header), "r")


Block = Heading | Paragraph | Lines | TableBlock


def escape(text: str) -> str:
    """Control characters spelled out, so that none reaches the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def short(text: object, most: int = 40) -> str:
    """A user's name or label on one line of bounded length."""
    return truncate(escape(truncate(str(text), most)), most)


def truncate(text: str, most: int) -> str:
    """The middle is what goes, since the end of a name may tell it from others."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
