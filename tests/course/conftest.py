import pytest


@pytest.fixture(autouse=True)
def one_pool_for_all(builds_on_warm_pool):
    pass
