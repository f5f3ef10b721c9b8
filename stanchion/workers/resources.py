"""The cores and memory that this process really has, which in a container are less than the machine's."""

import os
from contextlib import suppress
from pathlib import Path

import psutil


def usable_cores(root: Path = Path("/")) -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    first_version = [[*quota, *period] for quota, period in zip(
        _limits(root, "cpu", "cpu.cfs_quota_us"), _limits(root, "cpu", "cpu.cfs_period_us"), strict=False
    )]  # fmt: skip
    quotas = [int(q) // int(period) for q, period in [*_limits(root, "", "cpu.max"), *first_version] if q.isdigit()]
    return max(1, min([visible, *quotas]))


def usable_memory(root: Path = Path("/")) -> int:
    limits = [*_limits(root, "", "memory.max"), *_limits(root, "memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(int(limit) for (limit,) in limits if limit.isdigit())])


def _limits(root: Path, controller: str, name: str) -> list[list[str]]:
    """The words of this file in our control group and in each above it. The second version has no controllers."""
    found = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                own = Path(group.lstrip("/"))
                files = (root / "sys/fs/cgroup" / controller / folder / name for folder in (own, *own.parents))
                found += [file.read_text().split() for file in files if file.exists()]
    return found
