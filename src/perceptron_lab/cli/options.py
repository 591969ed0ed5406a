"""Groups of options that several commands share."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from perceptron_lab.errors import InputError
from perceptron_lab.writing.formats import ENDINGS

_PLAIN_ENDINGS = ("", ".log", ".out")

Data = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="A file, - for standard input, a built-in name such as or, xor, circles or iris, "
        'a truth table such as 0110, or an expression such as "a and b".',
    ),
]
Words = Annotated[list[str], Parameter(allow_leading_hyphen=True, show_default=False)]
DayFirst = Annotated[
    bool | None, Parameter(negative="--month-first", help="The order of dates like 01/02/2024.")
]
Positive = Annotated[
    str | None,
    Parameter(
        allow_leading_hyphen=True,
        help="The positive class of two; by default +, yes, true, blue or the larger number.",
    ),
]
Stream = Annotated[
    bool | None,
    Parameter(
        negative="--no-stream",
        help="Read in chunks; by default for a folder, a glob or a file too large for memory.",
    ),
]
Number = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group=Group("Reading the file", sort_key=9))
@dataclass(kw_only=True)
class Reading:
    format: Annotated[
        str | None,
        Parameter(
            help="csv, tsv, text, xlsx, parquet, jsonl, svmlight, arff, fasttext or folders."
        ),
    ] = None
    separator: Annotated[str | None, Parameter(help="What divides the columns.")] = None
    header: Annotated[
        bool | None, Parameter(negative="--no-header", help="Whether the first row holds names.")
    ] = None
    skip: Annotated[int | None, Parameter(help="How many lines lie above the table.")] = None
    decimal: Annotated[str | None, Parameter(help="The decimal mark: . or ,")] = None
    encoding: Annotated[str | None, Parameter(help="Such as utf-8 or cp1252.")] = None
    sheet: Annotated[str | None, Parameter(help="A sheet's name, or its number from 1.")] = None
    missing: Annotated[Words, Parameter(help="Another marker of a missing value.")] = field(
        default_factory=list
    )


@Parameter(name="*", group=Group("Columns, by name or by number from 1", sort_key=8))
@dataclass(kw_only=True)
class Columns:
    label: Annotated[str | None, Parameter(help="The column of classes.")] = None
    positive: Positive = None
    ignore: Annotated[Words, Parameter(help="Columns to leave out.")] = field(default_factory=list)
    numeric: Annotated[Words, Parameter(help="Columns of numbers.")] = field(default_factory=list)
    categorical: Annotated[Words, Parameter(help="Columns of categories.")] = field(
        default_factory=list
    )
    text: Annotated[Words, Parameter(help="Columns of free text.")] = field(default_factory=list)
    features: Annotated[
        Words,
        Parameter(help="New features: square, product, log, sin, or a formula like x1^2 + x2^2."),
    ] = field(default_factory=list)
    day_first: DayFirst = None
    first_year: Annotated[
        int | None, Parameter(help="The earliest year that a two-digit year may mean.")
    ] = None
    match_case: Annotated[
        bool, Parameter(help="Tell Yes from yes, and 1.0 from 1, in labels and categories.")
    ] = False


@Parameter(name="*", group=Group("Output", sort_key=7))
@dataclass(kw_only=True)
class Output:
    as_: Annotated[
        Literal["text", "markdown", "latex", "html", "csv", "json"] | None,
        Parameter(name="--as", help="The format; by default, that of the file's ending, or text."),
    ] = None
    json: Annotated[bool, Parameter(help="The same as --as json.")] = False
    output: Annotated[Path | None, Parameter(alias="-o", help="Write to this file.")] = None
    standalone: Annotated[bool, Parameter(help="Make LaTeX or HTML a whole document.")] = False

    def chosen(self, *unsupported: str) -> str:
        ending = self.output.suffix.lower() if self.output else ""
        by_ending = "text" if ending in _PLAIN_ENDINGS else ENDINGS.get(ending)
        chosen = "json" if self.json else self.as_ or by_ending
        if chosen is None:
            raise InputError(
                f"Cannot tell the format of {self.output}: use {', '.join(ENDINGS)}, "
                "or name one with --as."
            )
        if chosen in unsupported:
            raise InputError(f"This result cannot be written as {chosen}.")
        return chosen


@Parameter(name="*", group=Group("The convention", sort_key=1))
@dataclass(kw_only=True)
class TraceOptions:
    convention: Annotated[
        Literal["A", "B", "a", "b"] | None,
        Parameter(
            show_choices=False,
            help="A: labels ±1, a score of 0 is positive. B: labels 0/1, it is negative.",
        ),
    ] = None
    rule: Annotated[
        Literal["signed", "error", "delta", "unsigned", "no-input"] | None,
        Parameter(
            help="rate·y·x (the default); rate·(y − ŷ)·x; Adaline's rate·(y − score)·x; "
            "or one of two broken rules."
        ),
    ] = None
    tie: Annotated[
        Literal["positive", "negative", "mistake"] | None,
        Parameter(help="What a score of exactly 0 is; positive by default."),
    ] = None
    margin: Annotated[Number, Parameter(help="A score this near to 0 is undecided: a mistake.")] = (
        None
    )
    batch: Annotated[bool, Parameter(help="Sum an epoch's changes, and apply them at its end.")] = (
        False
    )
    bipolar: Annotated[bool, Parameter(help="Write a table of 0s and 1s in -1 and +1.")] = False
    classes: Annotated[
        Number, Parameter(help="Every class, as a,b,c; of two, the negative one first.")
    ] = None
    rate: Annotated[Number, Parameter(help="The learning rate, such as 0.1 or 1/3.")] = None
    w0: Annotated[Number, Parameter(help="Starting weights, as 0.5,-1; or random.")] = None
    b0: Annotated[Number, Parameter(help="The starting bias; or random.")] = None
    threshold: Annotated[
        Number,
        Parameter(
            help="Learn no bias, and fire when w·x reaches this value; with --convention B or "
            "--tie negative or mistake, only above it."
        ),
    ] = None
    bias: Annotated[bool, Parameter(negative="--no-bias", help="Whether to learn a bias.")] = True
    order: Annotated[
        str | None,
        Parameter(
            help="The rows of an epoch, from 1, as 3,1,2; shuffle; or mistake, for a random "
            "misclassified row each step."
        ),
    ] = None
    epochs: Annotated[int | None, Parameter(help="The most passes to make; 25 by default.")] = None
    spread: Annotated[
        Number, Parameter(help="A random start's standard deviation; 0.1 by default.")
    ] = None
    seed: Annotated[int, Parameter(help="Seeds whatever is random.")] = 0


def items(text: str) -> list[str]:
    """The values of a list typed as 1,2 or "(1, 2)" or "[1 2]"."""
    text = re.sub(r"[()\[\]]", "", text).strip()
    return re.split(r"\s*[,;]\s*|\s+", text)
