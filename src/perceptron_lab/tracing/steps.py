"""Every presentation of a run, worked out on demand from its mistakes alone."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, overload

from perceptron_lab.tracing.machine import Machine
from perceptron_lab.tracing.problem import Problem, State


class Step(NamedTuple):
    """One row shown. With many classes `score`, `w` and `b` hold one entry a class."""

    number: int  # from 1
    epoch: int  # from 1
    row: int  # from 0
    x: tuple[Any, ...]
    label: Any
    score: Any
    predicted: Any  # None for a tie that counts as a mistake
    mistake: bool
    updated: bool  # a broken rule can make a mistake and change nothing
    w_before: Any
    b_before: Any
    w: Any
    b: Any


def split(state: State) -> tuple[Any, Any]:
    """The weights and the bias of one unit, or of each."""
    if len(state) == 1:
        return state[0][:-1], state[0][-1]
    return tuple(unit[:-1] for unit in state), tuple(unit[-1] for unit in state)


class Steps(Sequence[Step]):
    """`states[k]` is the state after k mistakes, the last of them at index `mistaken[k - 1]`."""

    def __init__(
        self,
        problem: Problem,
        machine: Machine,
        size: int,
        mistaken: list[int],
        states: list[State],
    ) -> None:
        self.problem, self.machine = problem, machine
        self.mistaken, self.states = mistaken, states
        self._size = size
        self._order_of = lru_cache(2)(problem.order_of)
        self.weights_after = lru_cache(2)(lambda k: split(machine.real(states[k])))

    def __reduce__(self) -> Any:
        return Steps, (self.problem, self.machine, self._size, self.mistaken, self.states)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<{self._size:,} steps>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[i] for i in range(self._size)[index]]
        index = range(self._size)[index]
        problem, machine, row = self.problem, self.machine, self.row_at(index)
        before = bisect_left(self.mistaken, index)
        after = bisect_left(self.mistaken, index + 1, before)
        scores = machine.scores(self.states[before], row)
        winner, real_scores = machine.winner(scores), machine.real_scores(scores)
        return Step(
            index + 1,
            index // len(problem.order) + 1,
            row,
            problem.X[row],
            problem.classes[problem.targets[row]],
            real_scores[0] if problem.binary else real_scores,
            None if winner is None else problem.classes[winner],
            after > before,
            after > before and self.states[after] != self.states[before],
            *self.weights_after(before),
            *self.weights_after(after),
        )

    def rival(self, index: int) -> int:
        """The place of the class that argmax weighed against the true one at this step."""
        state = self.states[bisect_left(self.mistaken, index)]
        return self.machine.rival(state, self.row_at(index))

    def row_at(self, index: int) -> int:
        epoch, place = divmod(index, len(self.problem.order))
        return self._order_of(epoch + 1)[place]
