"""The answer for two classes, and all that can be asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.proofs import certificates, report
from perceptron_lab.proofs.blame import Blame, find_blame
from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.evidence import Conflict, Line
from perceptron_lab.proofs.points import Points
from perceptron_lab.proofs.widest import MistakeBound, Widest, mistake_bound, widest_line
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.writing.formats import render


class Question(NamedTuple):
    """Can a line put the rows of class `positive_class` apart from the others here?"""

    points: Points  # their `source_rows` are positions in the user's X
    positive: Any  # a flag for each of those rows
    positive_class: Any
    negative_class: Any  # None for all the rest
    labels: Sequence[Any]  # of every row of X
    names: Sequence[str]
    lines: Sequence[int] | None = None  # where each row of X is in the user's file
    line_word: str = "row"


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """Printing a proof, or showing it in a notebook, writes it out."""

    question: Question
    evidence: Line | Conflict | None
    obstacle: str = ""  # why it is undecided

    @property
    def separable(self) -> bool | None:
        """True or False, each with checked evidence; or None if undecided."""
        return None if self.evidence is None else isinstance(self.evidence, Line)

    @property
    def w(self) -> tuple[int, ...] | None:
        """Whole weights that put every row strictly on its side."""
        return tuple(self.evidence.w) if isinstance(self.evidence, Line) else None

    @property
    def b(self) -> int | None:
        return self.evidence.b if isinstance(self.evidence, Line) else None

    @property
    def boundary(self) -> Boundary | None:
        return Boundary(self.w, self.b) if self.separable else None

    @property
    def rows(self) -> tuple[int, ...] | None:
        """At most d + 2 rows of X, from 0, that already conflict."""
        if not isinstance(self.evidence, Conflict):
            return None
        return self._in_x(self.evidence.rows)

    @property
    def multipliers(self) -> tuple[Fraction, ...] | None:
        """One for each of `rows`. They sum to 1 in each class, and give both the same mean."""
        if not isinstance(self.evidence, Conflict):
            return None
        both_classes = sum(self.evidence.multipliers)
        return tuple(Fraction(2 * amount, both_classes) for amount in self.evidence.multipliers)

    def widest(self, time_limit: float | None = TIME_LIMIT) -> Widest | None:
        """The line with the widest margin and its support rows, or None if time runs out."""
        found: Widest | None = self._about_the_margin(widest_line, time_limit)
        return found and replace(found, support=self._in_x(found.support))

    def mistake_bound(self, time_limit: float | None = TIME_LIMIT) -> MistakeBound | None:
        """The convergence theorem's (R/γ)², or None if time runs out."""
        return self._about_the_margin(mistake_bound, time_limit)  # type: ignore[no-any-return]

    def blame(self, time_limit: float | None = 10) -> Blame:
        """Rows whose removal leaves the rest separable, as few as can be found in the time."""
        if self.evidence is None:
            raise InputError(f"There is nothing to blame yet: {self.obstacle}.")
        if isinstance(self.evidence, Line):
            return Blame((), 0, tuple(self.evidence.w), self.evidence.b)
        points, positive = self.question[:2]
        found = find_blame(points, positive, frozenset(self.evidence.rows), time_limit)
        return Blame(self._in_x(found.rows), found.at_least, found.w, found.b)

    def explain(self, format: str = "text", *, standalone: bool = False) -> str:
        """The verdict and its proof, as "text", "markdown", "latex" or "html"."""
        return render(report.document(self), format, standalone)

    def certificate(self) -> dict[str, Any]:
        """The evidence as plain JSON values, for `lab.verify` or `perceptron verify`."""
        return certificates.certificate([self])

    def save(self, path: str | Path) -> None:
        certificates.save(self.certificate(), path)

    def __bool__(self) -> bool:
        raise TypeError("A proof may go either way: test its `separable`.")

    def __str__(self) -> str:
        return self.explain()

    def __repr__(self) -> str:
        return f"<Proof: {report.verdict(self)}>"

    def _repr_html_(self) -> str:
        return self.explain("html")

    def _in_x(self, rows: Sequence[int]) -> tuple[int, ...]:
        return tuple(int(self.question.points.source_rows[i]) for i in rows)

    def _about_the_margin(self, find: Any, time_limit: float | None) -> Any:
        points, positive = self.question[:2]
        if not self.separable or positive.all() or not positive.any():
            raise InputError("A margin needs two classes that were proved separable.")
        try:
            return find(points, positive, Deadline(time_limit))
        except OutOfReach:
            return None
