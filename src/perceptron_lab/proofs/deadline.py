"""A time limit that long loops look at."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from perceptron_lab.errors import InputError

Item = TypeVar("Item")
TIME_LIMIT = 60.0  # seconds, for each two-class question


class OutOfReach(Exception):
    """The search gave up. Its message says why."""


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"The time limit must be 0 seconds or more, not {seconds}.")
        self._seconds = seconds
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    def check(self) -> None:
        if self.remaining <= 0:
            raise self.passed()

    def passed(self) -> OutOfReach:
        return OutOfReach(f"the time limit of {self._seconds:g} s ran out")

    def watch(self, items: Iterable[Item], every: int = 256) -> Iterator[Item]:
        for index, item in enumerate(items):
            if index % every == every - 1:
                self.check()
            yield item
