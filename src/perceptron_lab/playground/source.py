"""The file that the points came from, and what may be said of its rows."""

from typing import NamedTuple

from perceptron_lab.playground.state import State
from perceptron_lab.writing.document import count


class Source(NamedTuple):
    name: str  # with its sheet, for a workbook
    line_word: str
    n_complete: int  # the rows with a label and both numbers
    n_plotted: int
    n_left_out: int
    has_hulls: bool  # whether every corner of each class's convex hull is plotted

    @property
    def is_sampled(self) -> bool:
        return self.n_plotted < self.n_complete

    @property
    def rows(self) -> str:
        noun = "complete row" if self.n_left_out else "row"
        return f"the {count(self.n_complete, noun)} of {self.name}"

    @property
    def gaps(self) -> str:
        return f"Left out {count(self.n_left_out, 'row')} with a gap." if self.n_left_out else ""


def unedited_source(state: State) -> Source | None:
    """None once a point has been added, erased or changed. Their order does not matter."""
    if state.source is None or not state.points:
        return None
    source = Source(*state.source)
    from_file = sum(len(point) > 3 for point in state.points)
    return source if from_file == len(state.points) == source.n_plotted else None


def source_note(state: State) -> str:
    if state.source is None:
        return ""
    source = unedited_source(state)
    if source is None:
        name = Source(*state.source).name
        return f"Edited from {name}: results are about the plotted points, not the file."
    if not source.is_sampled:
        return f"Plotted {source.rows}. {source.gaps}".strip()
    if source.has_hulls:
        sample = "the corners of each class's convex hull, and others at random"
    else:
        sample = "a random sample. A line that separates it may get other rows wrong"
    return f"Plotted {source.n_plotted:,} of {source.rows}: {sample}. {source.gaps}".strip()
