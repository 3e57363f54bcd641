"""CPU and memory limits, read from simulated cgroup hierarchies."""

import os

import pytest

from ordina.core.runtime.resources import get_cpu_limit, get_memory_limit

V2_MOUNT = "30 25 0:26 {root} {directory} rw,nosuid shared:4 - cgroup2 cgroup2 rw"
V1_MOUNTS = (
    "37 36 0:33 {root} {directory}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
    "40 36 0:36 {root} {directory}/memory rw - cgroup cgroup rw,memory"
)
V1_FILES = {
    "cpu/{}cpu.cfs_quota_us": "250000",
    "cpu/{}cpu.cfs_period_us": "100000",
    "memory/{}memory.limit_in_bytes": "5000",
}


def create_hierarchy(directory, mounts, root, cgroups, files):
    files = files | {"cgroup": cgroups, "mountinfo": mounts.format(root=root, directory=directory)}
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content + "\n")


@pytest.mark.parametrize(
    ("mounts", "root", "cgroups", "files"),
    [
        pytest.param(V2_MOUNT, "/", "0::/", {"cpu.max": "250000 100000", "memory.max": "5000"}, id="v2 container"),
        pytest.param(
            V2_MOUNT,
            "/",
            "0::/system.slice/ordina.service",
            {
                "system.slice/cpu.max": "250000 100000",
                "system.slice/memory.max": "9000",
                "system.slice/ordina.service/cpu.max": "max 100000",
                "system.slice/ordina.service/memory.max": "max",
                "system.slice/ordina.service/memory.high": "5000",
                "system.slice/other.service/memory.max": "1",
            },
            id="systemd",
        ),
        pytest.param(
            V1_MOUNTS,
            "/",
            "4:memory:/a/b\n1:cpu,cpuacct:/a/b",
            {name.format("a/"): value for name, value in V1_FILES.items()}
            | {"cpu/a/b/cpu.cfs_quota_us": "-1", "cpu/a/b/cpu.cfs_period_us": "100000"},
            id="v1 nested",
        ),
        pytest.param(
            V1_MOUNTS,
            "/docker/7f",
            "4:memory:/docker/7f\n1:cpu,cpuacct:/docker/7f",
            {name.format(""): value for name, value in V1_FILES.items()},
            id="v1 container",
        ),
    ],
)
def test_lowest_limit_of_the_cgroup_and_its_ancestors_applies(tmp_path, monkeypatch, mounts, root, cgroups, files):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 16)
    create_hierarchy(tmp_path, mounts, root, cgroups, files)
    assert (get_cpu_limit(tmp_path), get_memory_limit(tmp_path)) == (3, 5000)


def test_machine_limits_apply_without_cgroups(tmp_path):
    assert get_cpu_limit(tmp_path) == os.process_cpu_count()
    assert get_memory_limit(tmp_path) == os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
