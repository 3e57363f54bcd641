"""The CPU and memory limits of this process: the lowest of the machine's and those of its cgroups."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

_PROCESS_DIRECTORY = Path("/proc/self")
# cgroup v2's hard limit and throttling threshold (systemd's MemoryMax and MemoryHigh), and cgroup v1's limit.
_MEMORY_LIMIT_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")


def get_cpu_limit(process_directory: Path = _PROCESS_DIRECTORY) -> int:
    """Return the number of usable cores. A fractional quota is rounded up."""
    cpu_counts = [os.process_cpu_count() or 1]
    for directory in _iterate_cgroup_directories("cpu", process_directory):
        fields = _read_fields(directory / "cpu.max") or (
            _read_fields(directory / "cpu.cfs_quota_us") + _read_fields(directory / "cpu.cfs_period_us")
        )
        if len(fields) == 2 and fields[0].isdigit():  # No quota is "max" in cgroup v2 and -1 in v1.
            cpu_counts.append(math.ceil(int(fields[0]) / int(fields[1])))
    return min(cpu_counts)


def get_memory_limit(process_directory: Path = _PROCESS_DIRECTORY) -> int:
    """Return the usable memory in bytes."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for directory in _iterate_cgroup_directories("memory", process_directory):
        limits += [
            int(text) for name in _MEMORY_LIMIT_FILES for text in _read_fields(directory / name) if text.isdigit()
        ]
    return min(limits)


def _iterate_cgroup_directories(controller: str, process_directory: Path) -> Iterator[Path]:
    """Yield the directories of the process's cgroup and of its ancestors, whose limits also apply."""
    # A line of `cgroup` is "id:controllers:path". The cgroup v2 hierarchy has the controller list "".
    entries = [line.split(":", 2) for line in _read_text(process_directory / "cgroup").splitlines()]
    paths = {name: Path(path) for _, controllers, path in entries for name in controllers.split(",")}
    for line in _read_text(process_directory / "mountinfo").splitlines():
        _, _, _, mount_root, mount_point, *_, filesystem, _, options = line.split(" ")
        if filesystem == "cgroup2":
            path = paths.get("")
        elif filesystem == "cgroup" and controller in options.split(","):
            path = paths.get(controller)
        else:
            continue
        # In a container, only a subtree of the hierarchy is mounted.
        relative_path = path.relative_to(mount_root) if path and path.is_relative_to(mount_root) else Path()
        for ancestor in (relative_path, *relative_path.parents):
            yield mount_point / ancestor


def _read_text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _read_fields(path: Path) -> list[str]:
    return _read_text(path).split()
