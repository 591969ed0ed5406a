"""How much memory this machine has, or its container allows."""

import os
from contextlib import suppress
from pathlib import Path


def machine_memory() -> int:
    limits = [8 * 2**30]  # where the system does not say
    with suppress(AttributeError, ValueError, OSError):
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for container_limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int(Path("/sys/fs/cgroup", container_limit).read_text()))
    return min(limits)
