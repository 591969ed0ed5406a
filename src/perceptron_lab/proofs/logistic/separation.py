"""`lab.separation`: does a logistic regression on this data have a finite estimate?"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

from perceptron_lab.errors import InputError
from perceptron_lab.proofs import certificates
from perceptron_lab.proofs.base import BaseProof
from perceptron_lab.proofs.deadline import TIME_LIMIT, Deadline, OutOfReach
from perceptron_lab.proofs.logistic import report
from perceptron_lab.proofs.logistic.causes import Causes, find_causes, find_signs
from perceptron_lab.proofs.logistic.design import Design, Vector, design_of
from perceptron_lab.proofs.logistic.overlap import (
    Basis,
    Overlap,
    dependent_terms,
    find_overlap,
    total_conflict,
)
from perceptron_lab.rules.numbers import spell
from perceptron_lab.writing.document import Block, Paragraph

EXPLAINING_SECONDS = 5.0  # for the causes, and as long again for the signs
_ESTIMATES = {1: "+inf", -1: "-inf", 0: "either sign", None: "not finite"}


class Separation(BaseProof):
    """The verdict on a logistic regression. Printing it gives the cause.

    Attributes
    ----------
    kind
        "complete", "quasi" or "none"; or None if the time ran out.
    rows
        The rows that are predicted perfectly, from 0.
    columns
        The columns of X, from 0, that have a coefficient with no finite estimate.
    dependent
        The columns that follow from the intercept and earlier columns, and so have no coefficient.
    """

    def __init__(self, design: Design, time_limit: float | None = TIME_LIMIT) -> None:
        self.design, self.obstacle = design, ""
        self.kind: Literal["complete", "quasi", "none"] | None = None
        self.rows: tuple[int, ...] = ()
        self.columns: tuple[int, ...] = ()
        self.dependent: tuple[int, ...] = ()
        self._seconds = min(
            EXPLAINING_SECONDS, EXPLAINING_SECONDS if time_limit is None else time_limit
        )
        deadline = Deadline(time_limit)
        try:
            self._overlap: Overlap = find_overlap(design, deadline)
            self._relations: Basis = dependent_terms(design, self._overlap, deadline)
        except OutOfReach as obstacle:
            self.obstacle = str(obstacle)
            return
        perfect, relations = self._overlap.perfect, self._relations
        self._basis = {j: v for j, v in self._overlap.basis.items() if j not in relations}
        self._infinite = {j for vector in self._basis.values() for j in vector}
        every_row = len(perfect) == len(design.rows)
        self.kind = "complete" if every_row else "quasi" if len(perfect) else "none"
        self.rows = tuple(design.rows[perfect].tolist())
        self._ones = design.ones(relations)
        column_of = {j: design.columns[j] for j in range(design.intercept) if j not in relations}
        if self._ones is not None:
            column_of[design.intercept] = design.columns[self._ones]
        self.columns = tuple(sorted({column_of[j] for j in self._infinite & column_of.keys()}))
        self.dependent = tuple(sorted(set(design.columns) - set(column_of.values())))

    @cached_property
    def coefficients(self) -> dict[str, str]:
        """Each term's estimate: "finite", "+inf", "-inf", "either sign", "dependent" or "baseline".

        "not finite" means that there was no time to find the sign.
        """
        names = list(map(self.design.name, range(self.design.intercept)))
        *estimates, of_intercept = self._estimates
        found = dict(zip(names, estimates, strict=True))
        if not self.design.question.fit_intercept:
            return found
        if self._ones is not None:
            return found | {names[self._ones]: of_intercept}
        return {"(intercept)" if "intercept" in names else "intercept": of_intercept} | found

    @property
    def causes(self) -> list[str]:
        """Sentences such as "Every row with NV = 1 has HG = 1 (13 rows)."."""
        return list(report.causes(self.design, self._causes))

    def document(self) -> Iterator[Block]:
        if self.kind is None:
            return iter([Paragraph(f"Undecided: {self.obstacle}.")])
        perfect = self._overlap.perfect
        return report.document(self.design, perfect, self._causes, self._estimates, self._relations)

    def certificate(self) -> dict[str, Any]:
        """Evidence for `kind` and `rows`, for `lab.verify` or `perceptron verify`."""
        self._require_verdict()
        design, overlap = self.design, self._overlap
        conflict = total_conflict(design, overlap, Deadline(None))

        def spelled(vector: Vector) -> dict[str, str]:
            return {str(j): spell(value) for j, value in vector.items()}

        claim: dict[str, Any] = {
            "separation": self.kind,
            "perfect": overlap.perfect.tolist() if self.kind == "quasi" else [],
            "direction": spelled(overlap.direction),
            "rows": conflict.rows,
            "multipliers": list(map(spell, conflict.multipliers)),
            "null_space": list(map(spelled, overlap.basis.values())) if conflict.rows else [],
        }
        # The terms' own names would give away every category.
        return certificates.of_claims(design.question, [claim]) | {"columns": list(design.sources)}

    def __bool__(self) -> bool:
        raise TypeError("A verdict may go either way: test its `kind`.")

    def __repr__(self) -> str:
        return f"<Separation: {self.kind or 'undecided'}>"

    def _require_verdict(self) -> None:
        if self.kind is None:
            raise InputError(f"Nothing was decided, because {self.obstacle}.")

    @cached_property
    def _estimates(self) -> list[str]:
        self._require_verdict()
        design = self.design
        signs = find_signs(design, self._basis, self._overlap.perfect, self._seconds)
        estimates = dict.fromkeys(range(design.intercept + 1), "finite")
        estimates |= {j: _ESTIMATES[sign] for j, sign in signs.items()}
        estimates |= dict.fromkeys(self._relations, "dependent")
        estimates |= {j: "baseline" for j in design.baselines if j in self._relations}
        return list(estimates.values())

    @cached_property
    def _causes(self) -> Causes:
        self._require_verdict()
        design, overlap = self.design, self._overlap
        terms = sorted(
            {j for vector in overlap.basis.values() for j in vector} - {design.intercept}
        )
        return find_causes(
            design, self._basis, terms, overlap.perfect, overlap.direction, self._seconds
        )


def separation(
    X: Any,
    y: Any = None,
    *,
    fit_intercept: bool = True,
    positive: object = None,
    names: Sequence[str] | None = None,
    time_limit: float | None = TIME_LIMIT,
) -> Separation:
    """Decide exactly whether the maximum-likelihood estimate of a logistic regression exists.

    X is rows of numbers, a frame or a file's path; for the last two, y may be a column's name. The
    model has a dummy for each category but the first and, if `fit_intercept`, an intercept, for
    which a column of ones may stand. A frame's or file's rows with a gap are left out.

    >>> found = separation([1, 2, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1])
    >>> found.kind, found.rows, found.coefficients
    ('quasi', (0, 1, 4, 5), {'intercept': '-inf', 'x': '+inf'})
    >>> found.causes
    ['Every row with x > 3 has y = 1 (2 rows).', 'Every row with x < 3 has y = 0 (2 rows).']
    """
    return Separation(design_of(X, y, positive, names).with_intercept(fit_intercept), time_limit)
