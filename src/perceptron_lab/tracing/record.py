"""A finished run, and all that can be asked of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from perceptron_lab.errors import InputError
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.tracing import report
from perceptron_lab.tracing.convention import BROKEN_RULES
from perceptron_lab.tracing.dual import Dual, dual_of
from perceptron_lab.tracing.explanation import explain
from perceptron_lab.tracing.kept import Kept, averaged, errors, pocket
from perceptron_lab.tracing.problem import Problem
from perceptron_lab.tracing.steps import Step, Steps
from perceptron_lab.writing.document import Paragraph
from perceptron_lab.writing.formats import render

if TYPE_CHECKING:
    from perceptron_lab.proofs.quick import Diagnosis

PREVIEW_STEPS = 200


class Cycle(NamedTuple):
    """The weights after epoch `start` (0 is the beginning) come back every `period` epochs."""

    start: int
    period: int


@dataclass(frozen=True)
class Trace:
    """The result of `lab.trace`. Printing it, or showing it in a notebook, gives its table."""

    steps: Steps
    mistakes: list[int]  # in each epoch
    outcome: str  # "converged", "cycle" or "limit"
    cycle: Cycle | None

    @property
    def problem(self) -> Problem:
        return self.steps.problem

    @property
    def w(self) -> Any:
        """The final weights."""
        return self.steps.weights_after(-1)[0]

    @property
    def b(self) -> Any:
        """The final bias."""
        return self.steps.weights_after(-1)[1]

    @property
    def boundary(self) -> Boundary:
        if not self.problem.binary:
            raise InputError("A run on three or more classes has no single boundary.")
        return Boundary(self.w, self.b, self.problem.convention.tie)

    @cached_property
    def errors(self) -> int:
        """How many rows the final weights get wrong."""
        return errors(self.steps, self.steps.states[-1])

    @cached_property
    def averaged(self) -> Kept:
        """The mean of the weights after each step."""
        return averaged(self.steps)

    @cached_property
    def pocket(self) -> Kept:
        """The first weights of the run with the fewest errors."""
        return pocket(self.steps)

    @cached_property
    def dual(self) -> Dual:
        """The run as counts of each row's updates, with the Gram matrix."""
        return dual_of(self.steps)

    @cached_property
    def diagnosis(self) -> "Diagnosis | None":
        """If the run did not converge: whether a line exists, where that is quick to prove."""
        if self.outcome == Stop.CONVERGED:
            return None
        from perceptron_lab.proofs.quick import MAX_VALUES, diagnose

        problem, convention = self.problem, self.problem.convention
        rows = sorted(set(problem.order))
        if len(rows) * len(problem.names) > MAX_VALUES // 10:  # fractions are slow to convert
            return None
        if convention.rule in BROKEN_RULES:
            advice = ", but this rule is not sure to find it."
        elif not convention.learn_bias:
            advice = ", though it may need a learned bias."
        else:
            advice = ", but rounding has lost it." if self.cycle else ", so more epochs are needed."
        labels = [problem.classes[problem.targets[row]] for row in rows]
        return diagnose([problem.X[row] for row in rows], labels, True, advice)

    @property
    def reason(self) -> str:
        """Why the run ended, in words, with any mistakes that the rule could not correct."""
        return " ".join("".join(paragraph) for paragraph in report.ending(self))

    def updates(self) -> Iterator[Step]:
        """The steps that were mistakes."""
        return (self.steps[index] for index in self.steps.mistaken)

    def table(
        self,
        format: str = "text",
        *,
        updates_only: bool = False,
        dual: bool = False,
        keep: str = "last",
        standalone: bool = False,
    ) -> str:
        """The table as "text", "markdown", "latex", "html", "csv" or "json".

        `keep` adds the "average" or "pocket" weights to the summary. LaTeX and HTML are
        fragments unless `standalone`.
        """
        view = report.View(updates_only, dual, keep)
        return "\n".join(report.lines(self, format, view, standalone))

    def explain(self, step: int, format: str = "text", *, dual: bool = False) -> str:
        """One step, counted from 1, with its numbers put into the formulas."""
        return render(explain(self.steps, step, self.dual if dual else None), format)

    def __str__(self) -> str:
        return self._preview("text")

    def _repr_html_(self) -> str:
        return self._preview("html")

    def _preview(self, format: str) -> str:
        blocks = report.document(self, report.View(most=PREVIEW_STEPS))
        if len(self.steps) > PREVIEW_STEPS:
            note = f"The first {PREVIEW_STEPS} of {len(self.steps):,} steps; table() gives all."
            blocks.insert(2, Paragraph(note))
        return render(blocks, format)
