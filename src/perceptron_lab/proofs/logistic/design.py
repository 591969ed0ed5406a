"""The design matrix of a logistic regression: an intercept, and a dummy for each category."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike, fspath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.proofs.deadline import Deadline
from perceptron_lab.proofs.evidence import Question, score_ranges
from perceptron_lab.proofs.points import Floats, Indices, Points, as_points
from perceptron_lab.rules.classes import find_positive
from perceptron_lab.rules.geometry import default_names
from perceptron_lab.rules.numbers import exact_or_none
from perceptron_lab.writing.document import listing

MAX_TERMS = 2000
_FEW_ROWS = 100  # past this, rows with the same numbers are scored once
Vector = dict[int, int]  # whole coefficients by term, without the zeros


@dataclass(frozen=True)
class Design:
    """Its terms are the columns of `question.points`, and then the intercept."""

    question: Question
    label: str
    sources: Sequence[str]  # the user's column behind each term but the intercept
    columns: Sequence[int]  # and that column's position
    rows: Indices  # where each row is in the user's data, which may have had rows with gaps
    is_lossless: Callable[[int], bool]  # whether a term's floats print as its exact numbers
    dates: frozenset[int] = frozenset()
    unused: Sequence[str] = ()
    ranks: Mapping[str, int] = field(default_factory=dict)  # a frame's own order of categories

    def __post_init__(self) -> None:
        if self.intercept > MAX_TERMS:
            widest = max(set(self.sources), key=list(self.sources).count)
            cause = f" Most come from {widest!r}." if self.sources.count(widest) > 1 else ""
            raise InputError(
                f"The model would have {self.intercept:,} coefficients, and the limit is "
                f"{MAX_TERMS:,}.{cause} Leave some columns out."
            )

    @property
    def intercept(self) -> int:
        return self.question.points.width

    def name(self, term: int) -> str:
        return "intercept" if term == self.intercept else self.question.names[term]

    def is_category(self, term: int) -> bool:
        return term < self.intercept and self.name(term).startswith(f"{self.sources[term]} = ")

    @cached_property
    def baselines(self) -> list[int]:
        """The first category of each column, as in R and statsmodels."""
        categories = list(filter(self.is_category, range(self.intercept)))
        categories.sort(key=lambda term: self.ranks.get(self.name(term), 0))
        return sorted({self.columns[term]: term for term in reversed(categories)}.values())

    def ones(self, relations: Mapping[int, Vector]) -> int | None:
        """The first column that is all ones, as a design matrix writes its intercept."""
        for term, relation in sorted(relations.items()):
            is_one = relation.keys() == {term, self.intercept} and not sum(relation.values())
            if is_one and not self.is_category(term):
                return term
        return None

    @cached_property
    def order(self) -> list[int]:
        """A term that follows from earlier ones has no coefficient, so a baseline comes late."""
        baselines = set(self.baselines)
        terms = sorted(range(self.intercept), key=lambda j: (self.columns[j], j in baselines))
        return [self.intercept, *terms] if self.question.fit_intercept else terms

    def with_intercept(self, fit_intercept: bool) -> "Design":
        return replace(self, question=self.question._replace(fit_intercept=bool(fit_intercept)))

    def floats(self, terms: list[int], rows: Indices) -> Floats:
        X, own = self.question.points.floats, [j for j in terms if j != self.intercept]
        found = np.ones((len(rows), len(terms)))
        part = X[rows[:, None], own]
        found[:, [j != self.intercept for j in terms]] = (
            part if isinstance(part, np.ndarray) else part.toarray()
        )
        return found

    def part(self, terms: list[int], rows: Indices) -> Points:
        """These terms alone. Where they are all whole, floats can score them with no error."""
        points, floats = self.question.points, self.floats(terms, rows)
        small = np.abs(floats).max(initial=0) <= 2.0**points.rounding.nmant
        whole = small and (floats == np.rint(floats)).all() and self._are_lossless(terms)

        def written(i: int) -> Any:
            cells = dict(points.written(int(rows[i]))) | {self.intercept: 1}
            return enumerate(cells.get(j, 0) for j in terms)

        return Points(floats, written, bool(whole), points.rounding.dtype)

    def signs(self, vector: Vector, rows: Indices, deadline: Deadline) -> NDArray[np.int_]:
        """The exact sign of each row's score."""
        found, w = np.zeros(len(rows), int), list(vector.values())
        size = 4_000_000 // max(len(vector), 1)
        for start in range(0, len(rows) if vector else 0, size):
            deadline.check()
            part, block = self.part(list(vector), rows[start : start + size]), found[start:][:size]
            least, most = score_ranges(part, w)
            block[:] = (least > 0).astype(int) - (most < 0)
            doubtful = np.flatnonzero((block == 0) & (least < most))
            firsts = copies = np.arange(len(doubtful))
            if len(doubtful) > _FEW_ROWS and self._are_lossless(list(vector)):
                _, firsts, copies = np.unique(
                    part.floats[doubtful], return_index=True, return_inverse=True, axis=0
                )
            scores = (part.row(i).whole_score(w) for i in deadline.watch(doubtful[firsts].tolist()))
            block[doubtful] = np.array([(v > 0) - (v < 0) for v in scores], int)[copies]
        return found

    def _are_lossless(self, terms: list[int]) -> bool:
        return all(self.is_lossless(j) for j in terms if j != self.intercept)


def design_of(
    X: Any, y: Any, positive: object = None, names: Sequence[str] | None = None
) -> Design:
    """X is numbers, a frame or a path. For the last two, y may name a column of X."""
    if not needs_reading(X, y):
        points = as_points(X)
        names = list(names or given.column_names(X) or default_names(points.width))
        if len(names) != points.width:
            raise InputError(f"X has {points.width} columns, but there are {len(names)} names.")
        label = getattr(y, "name", None)
        question = _question(points, given.label_list(y, len(points)), names, positive)
        # Text and Decimals can hold digits that their floats have lost.
        plain = points.whole or hasattr(X, "columns") or getattr(X, "dtype", object) != np.object_
        rows, columns = np.arange(len(points)), range(points.width)
        label = label if label and isinstance(label, str) else "y"
        return Design(question, label, names, columns, rows, lambda _: plain)
    is_frame = hasattr(X, "columns")
    design = design_from(read_data(X, y), positive, from_zero=is_frame)
    return replace(design, ranks=_category_ranks(X)) if is_frame else design


def read_data(X: Any, y: Any) -> given.ExactData:
    from perceptron_lab.data.columns.exact import exact_data
    from perceptron_lab.data.columns.schema import ColumnOptions, infer_schema
    from perceptron_lab.data.readers import read, read_frame

    if isinstance(X, str | PathLike):
        if not isinstance(y, str | None):
            raise InputError("With a file, y is the name of its column of classes.")
        table, options = read(fspath(X)), ColumnOptions(label=y)
    else:
        frame = {str(name): X[name] for name in X.columns}
        if not isinstance(y, str):
            labels, name = given.label_list(y, len(X)), str(getattr(y, "name", None) or "y")
            y = name if name not in frame else f"{name} (the label)"
            frame[y] = labels
        # A frame's own types stand, so that no column of numbers is taken for an ID.
        kinds = {name: _kind(column) for name, column in frame.items() if name != y}
        numeric, categorical = ([n for n in kinds if kinds[n] == k] for k in ("number", "category"))
        table = read_frame(frame)
        options = ColumnOptions(y, (), numeric, categorical, match_case=True)
    return exact_data(table, infer_schema(table, options))


def needs_reading(X: Any, y: Any) -> bool:
    """Whether X is a file, or a frame with more in it than complete columns of numbers."""
    if not hasattr(X, "columns"):
        return isinstance(X, str | PathLike)
    return isinstance(y, str) or any(
        values.dtype.kind not in "biuf" or np.isnan(values).any() or _kind(X[name]) == "category"
        for name, values in zip(X.columns, given.frame_columns(X), strict=True)
    )


def design_from(data: given.ExactData, positive: object = None, from_zero: bool = False) -> Design:
    """`from_zero` names rows by their position in a frame, not by their line in a file."""
    points = Points(data.floats, data.written, data.whole)
    question = _question(points, data.labels, data.names, positive)
    rows = np.searchsorted(np.union1d(data.lines, data.left_out), data.lines)
    lines = rows if from_zero else data.lines
    question = question._replace(lines=lines, line_word=data.line_word, scope=data.scope)
    sources = list(data.sources or data.names)
    places = {name: k for k, name in enumerate(dict.fromkeys([*data.header, *sources]))}
    columns = [places[source] for source in sources]
    is_lossless = data.is_lossless or (lambda _: data.whole)
    return Design(
        question, data.label, sources, columns, rows, is_lossless, data.dates, data.unused
    )


def _category_ranks(frame: Any) -> dict[str, int]:
    """pandas' categoricals and polars' enums declare an order; polars' categoricals do not."""
    return {
        f"{name} = {category}": rank
        for name in frame.columns
        if str(frame[name].dtype).startswith(("category", "Enum"))
        for rank, category in enumerate(frame[name].dtype.categories)
    }


def _kind(column: Any) -> str | None:
    if str(column.dtype).lower().startswith(("categor", "enum")):
        return "category"
    is_number = getattr(column.dtype, "is_numeric", None)  # polars
    return "number" if (is_number() if is_number else column.dtype.kind in "iuf") else None


def _question(points: Points, labels: list[Any], names: list[str], positive: object) -> Question:
    classes = given.sorted_classes(labels, positive if len(set(labels)) < 3 else None)
    if len(classes) > 2:
        if positive is None:
            raise InputError(
                f"A logistic regression has two classes, not {listing(classes)}. "
                "To set one against the rest, name it as the positive class."
            )
        high, low = classes[find_positive(classes, positive)], None
    elif len(classes) == 2:
        low, high = classes
    else:
        number = exact_or_none(classes[0])
        is_high = positive is not None or number is None or number > 0
        high, low = (classes[0], None) if is_high else (None, classes[0])
    is_positive = np.fromiter((label == high for label in labels), bool, len(labels))
    return Question(points, is_positive, high, low, labels, names)
