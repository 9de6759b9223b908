import pytest

from pipegrade.course import verify
from pipegrade.course.build import trial
from pipegrade.course.mutation import survivors


@pytest.fixture(autouse=True)
def one_pool_for_all(warm_pool, monkeypatch):
    """Starting a pool takes longer than grading these small labs."""
    for module in (trial, verify, survivors):
        monkeypatch.setattr(module, "LocalPool", lambda jobs: warm_pool)
