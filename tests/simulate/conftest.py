import pytest

from tests.simulate.bench import Bench


@pytest.fixture
def bench():
    return Bench()
