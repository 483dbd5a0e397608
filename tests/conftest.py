import pytest
from fastapi.testclient import TestClient

from service.main import create_app
from service.settings import Settings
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
