from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from stability_bounds.server.processes.wiring import create_app
from stability_bounds.server.settings import Settings
from tests.support import postgres
from tests.support.live import live_server


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """The application in this process. It has no workers, so its jobs stay queued."""
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp("data")))
    with TestClient(app, base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture(scope="session")
def server():
    """An httpx.Client for a real server with two workers."""
    with live_server(workers=2) as live:
        yield live.client


@pytest.fixture
def postgres_url():
    if not postgres.SERVER_URL:
        pytest.skip("TEST_POSTGRES_URL is not set; .ci/postgres starts a server")
    with postgres.fresh_database() as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database_url(request):
    """The setting for each database in turn: None, and then a fresh PostgreSQL database."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def make_client(tmp_path):
    """Makes an application in this process from settings. All share one data folder."""
    with ExitStack() as stack:

        def make(**settings):
            app = create_app(Settings(**{"data_dir": tmp_path / "data"} | settings))
            stack.callback(app.state.jobs.store.backend.database.engine.dispose)
            return stack.enter_context(TestClient(app, base_url="http://127.0.0.1"))

        yield make


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("browser") or item.get_closest_marker("node"):
            item.add_marker(pytest.mark.slow)
