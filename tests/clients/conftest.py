import pytest

from testkit.clients import run_server


@pytest.fixture(scope="package")
def server(compiled):
    with run_server() as server:
        yield server
