"""The order of the classes. Of two, the last is the positive one."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeVar
from unicodedata import normalize

from perceptron_lab.errors import InputError
from perceptron_lab.rules.numbers import exact_or_none

Label = TypeVar("Label")

# Each decides a pair even when the other class is in neither list: "fraud" beside "regular".
_POSITIVE = frozenset({
    "+", "plus", "pos", "positive", "yes", "true", "on", "blue", "ja", "oui", "si", "sí", "sim",
    "tak", "evet", "да", "是", "はい", "spam", "fraud", "fraudulent", "malignant", "malicious",
    "abnormal", "anomaly", "disease", "sick", "churn", "churned", "present", "high", "above",
    "good", "pass", "passed", "success", "win", "won", "accept", "accepted", "admit", "admitted",
    "approve", "approved", "correct", "active", ">", "≥",
})  # fmt: skip
_NEGATIVE = frozenset({
    "-", "−", "–", "minus", "neg", "negative", "no", "not", "non", "none", "false", "off", "red",
    "nein", "nee", "nej", "não", "nie", "нет", "ham", "benign", "normal", "legit", "legitimate",
    "absent", "low", "below", "bad", "fail", "failed", "lose", "loss", "lost", "reject",
    "rejected", "denied", "other", "rest", "control", "<", "≤",
})  # fmt: skip
_NEGATION = re.compile(r"(?:not|non|no|un|in|dis)[\W_]*")
_FIRST_WORD = re.compile(r"[^\W_]+|\S")


def class_order(classes: Iterable[Label], positive: object = None) -> list[Label]:
    """Distinct classes in order: numbers by size, then words alphabetically in any letter case.

    Of two classes the last is `positive`, or else the one that a person would call positive.
    More than two have no positive class, so naming one is an error.

    >>> class_order(["+", "-"]), class_order(["Blue", "red"]), class_order(["10", "9"])
    (['-', '+'], ['red', 'Blue'], ['9', '10'])
    >>> class_order(["cat", "dog"], positive="Cat")
    ['dog', 'cat']
    """
    ordered = sorted(classes, key=lambda label: (label_meaning(label), str(label)))
    if positive is not None:
        if len(ordered) > 2:
            raise InputError(
                f"A positive class is one of two, but there are {len(ordered):,} classes: "
                f"{_names(ordered)}. Leave the choice out, or relabel the others as one class."
            )
        ordered.append(ordered.pop(find_positive(ordered, positive)))
    elif len(ordered) == 2 and _first_is_positive(*ordered):
        ordered.reverse()
    return ordered


def find_positive(classes: list[Label], positive: object) -> int:
    """Its index: by exact spelling, or else as Yes is yes and +1 is 1.0."""
    for key in (str, label_meaning):
        found = [k for k, label in enumerate(classes) if key(label) == key(positive)]
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"The positive class must be one of {_names(classes)}, not {str(positive)[:40]!r}."
    )


def label_meaning(label: object) -> tuple[bool, Fraction | str]:
    """Whether the label is a word, and then that word or its number."""
    word = " ".join(normalize("NFKC", str(label)).lower().split())
    # A comma may be the decimal mark, but "1,000" is left a word.
    number = exact_or_none(re.sub(r",(?=\d+$)(?!\d{3}$)", ".", word))
    return (True, word) if number is None else (False, number)


def _first_is_positive(first: object, second: object) -> bool:
    (_, a), (_, b) = label_meaning(first), label_meaning(second)
    if isinstance(a, str) and isinstance(b, str):
        for word, opposite in ((a, b), (b, a)):
            if opposite.endswith(word) and _NEGATION.fullmatch(opposite.removesuffix(word)):
                return word == a
    return _polarity(a) > _polarity(b)


def _polarity(meaning: Fraction | str) -> int:
    """By the first word, so that "no disease" is negative and "high risk" is positive."""
    word = _FIRST_WORD.match(meaning) if isinstance(meaning, str) else None
    if word is None:
        return 0
    return (word[0] in _POSITIVE) - (word[0] in _NEGATIVE)


def _names(classes: list[Label]) -> str:
    names = ", ".join(repr(str(label)[:40]) for label in classes[:8])
    return names if len(classes) <= 8 else f"{names}, …"


def unit_count(n_classes: int) -> int:
    """Two classes share one unit, which stands for the second; more get a unit each."""
    return n_classes if n_classes > 2 else 1
