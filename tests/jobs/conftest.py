import pytest

from testkit.fleet import FLEET_SKIP_REASON, HAS_FLEET, create_fleet_store, create_local_store


@pytest.fixture
def local_store(compiled):
    with create_local_store() as settings:
        yield settings


@pytest.fixture
def fleet_store(compiled):
    if not HAS_FLEET:
        pytest.skip(FLEET_SKIP_REASON)
    with create_fleet_store() as settings:
        yield settings


@pytest.fixture(params=["local_store", "fleet_store"])
def any_store(request):
    """The settings of each deployment type."""
    return request.getfixturevalue(request.param)
