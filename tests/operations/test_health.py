def test_the_application_is_healthy(client):
    assert client.get("/healthz").json() == {"status": "ok"}


def test_a_real_server_is_healthy(server):
    assert server.get("/healthz").json() == {"status": "ok"}
