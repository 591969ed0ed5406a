"""The machine's cores and memory: how much there is, and work shared among threads."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

Result = TypeVar("Result")
PARSING_THREADS = 2
_WORTH_A_THREAD = 1 << 19  # multiply-adds


def machine_memory() -> int:
    limits = [8 * 2**30]  # where the system does not say
    with suppress(AttributeError, ValueError, OSError):
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for container_limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int(Path("/sys/fs/cgroup", container_limit).read_text()))
    return min(limits)


def thread_count(n_jobs: int | None, work: int) -> int:
    """How many threads this much work deserves. None allows every core; -2 all but one."""
    if work < 2 * _WORTH_A_THREAD:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = n_jobs if n_jobs and n_jobs > 0 else (cores or 1) + 1 + (n_jobs or -1)
    return max(1, min(allowed, work // _WORTH_A_THREAD))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On busy cores, each of many small products would wait for a thread that is not running.

    A library already at one thread is left alone, so calls that overlap cannot leave it there.
    """
    libraries = _blas_libraries("scipy.linalg" in sys.modules)
    counts = [(library, count) for library in libraries if (count := library.num_threads or 1) > 1]
    try:
        for library, _ in counts:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in counts:
            library.set_num_threads(count)


@cache
def _blas_libraries(scipy_is_loaded: bool) -> Any:
    """Looking takes milliseconds, so it is done again only when SciPy has brought its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def result_of(future: Future[Result]) -> Result:
    """Once polars is imported, Ctrl-C no longer breaks into a wait that has no time limit."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def finish(jobs: Sequence[Iterator[Any]], after_step: Callable[[], None] | None = None) -> None:
    """Run each job to its end on a thread of its own. A job yields between short steps.

    The pool lasts for one call, so that a forked process inherits no dead threads.
    """
    if len(jobs) == 1:
        for _ in jobs[0]:
            if after_step:
                after_step()
        return
    cancelled = Event()

    def work(job: Iterator[Any]) -> None:
        try:
            for _ in job:
                if cancelled.is_set():
                    return
                if after_step:
                    after_step()
        except BaseException:
            cancelled.set()
            raise

    with ThreadPoolExecutor(len(jobs) - 1) as pool:
        try:
            others = [pool.submit(work, job) for job in jobs[1:]]
            work(jobs[0])
            for other in others:
                result_of(other)
        finally:
            cancelled.set()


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
