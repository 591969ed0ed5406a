"""Finding a column by the name or number that a person would give."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.writing import document

_WORD, _HUMP = re.compile(r"[^\W_]+|#"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_ID_WORD = re.compile(r"(user|customer|client|patient|passenger|sample|row|record)?id|[ug]uid")


def fold(name: str) -> str:
    """The same text for names that differ only in case, padding or word separators."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def words_in(name: str) -> list[str]:
    """
    >>> words_in("PassengerId"), words_in("row_no.")
    (['passenger', 'id'], ['row', 'no'])
    """
    return _WORD.findall(_HUMP.sub(" ", name).casefold())


def is_named_id(name: str) -> bool:
    words = words_in(name) if "id" in name.casefold() else []
    return any(_ID_WORD.fullmatch(word) for word in words[:1] + words[-1:])


def is_unnamed(name: str) -> bool:
    """Whether a reader or pandas made this name up."""
    return re.fullmatch(r"column \d+|Unnamed: \d+", name) is not None


def listing(names: Sequence[str], most: int = 8) -> str:
    return document.listing([repr(name) for name in names], most)


def match(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """For each wanted name, the one of `names` that is it or, failing that, its only likeness."""
    present, wanted = set(names), list(wanted)
    found = {name: name for name in wanted if name in present}
    alike: dict[str, list[str]] = {}
    for name in present.difference(found):
        alike.setdefault(fold(name), []).append(name)
    for name in wanted:
        if name not in found and len(alike.get(fold(name), ())) == 1:
            found[name] = alike.pop(fold(name))[0]
    return found


def find(table: Table, reference: str, option: str) -> str:
    """The column with this name, or else with this number from 1."""
    if found := match([reference], table.names):
        return found[reference]
    if reference.isdecimal() and 1 <= int(reference) <= len(table.names):
        return table.names[int(reference) - 1]
    close = get_close_matches(reference, table.names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {listing(table.names)}."
    raise InputError(
        f"{table.source} has no column {reference!r}. {hint} "
        f"{option} takes a name, or a number from 1 to {len(table.names)}."
    )


def find_all(table: Table, references: Iterable[str], option: str) -> list[str]:
    """Like `find`. A reference that is not itself a name may list several, with commas."""
    return [
        find(table, part.strip(), option)
        for reference in references
        for part in ([reference] if match([reference], table.names) else reference.split(","))
    ]
