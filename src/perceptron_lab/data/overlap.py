"""Do the next pieces of work on threads while the caller uses this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")
PARSING_THREADS = 2


def ahead(jobs: Iterable[Callable[[], Result]], threads: int = 1) -> Iterator[Result]:
    """The results in order. Unlike `Executor.map`, only a few are ever in memory."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            waiting.append(pool.submit(job))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
