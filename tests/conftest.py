"""Fixtures shared by all tests."""

from pathlib import Path

import pytest

from ordina.core.runtime.resources import get_cpu_limit
from ordina.jobs.warmup import initialize_compute_process
from testkit.clients import run_in_process

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def compiled():
    """Compile all kernels once, so that server subprocesses load them from the cache."""
    initialize_compute_process(get_cpu_limit())


@pytest.fixture(scope="session")
def client(compiled, tmp_path_factory):
    """A client of the application, running in this process with default settings."""
    with run_in_process(data_dir=tmp_path_factory.mktemp("data")) as client:
        yield client
