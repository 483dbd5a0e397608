"""Fresh databases on the server that TEST_POSTGRES_URL names."""

import os
import secrets
import select
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import sqlalchemy as sa

from tests.support.live import free_port, wait_until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
SERVER_URL = os.environ.get("TEST_POSTGRES_URL")


def _administer(statement):
    with psycopg.connect(SERVER_URL, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def fresh_database():
    """Its URL."""
    name = f"test_{secrets.token_hex(8)}"
    _administer(f"CREATE DATABASE {name}")
    try:
        yield sa.make_url(SERVER_URL).set(database=name).render_as_string(hide_password=False)
    finally:
        _administer(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def outage(url):
    """Drops the database's connections, and refuses new ones."""
    name = sa.make_url(url).database
    _administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    _administer(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
    try:
        yield
    finally:
        _administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@contextmanager
def pausable(url):
    """A URL that reaches the database through a relay, and an event that pauses the relay while it is clear.

    Like a stopped server, the paused relay still accepts connections and acknowledges what is sent.
    """
    url, flowing = sa.make_url(url), threading.Event()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((url.host, url.port)) as server:
                other = {self.request: server, server: self.request}
                while (end := select.select(list(other), [], [])[0][0]) and (data := end.recv(2**16)):
                    flowing.wait()
                    other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        flowing.set()
        try:
            yield url.set(host="127.0.0.1", port=relay.server_address[1]).render_as_string(False), flowing
        finally:
            flowing.set()
            relay.shutdown()


@contextmanager
def behind_pgbouncer(url, mode):
    """A URL that reaches the database through a PgBouncer of its own."""
    url, port = sa.make_url(url), free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users").write_text(f'"{url.username}" "{url.password}"\n')
        (folder / "ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\npool_mode = {mode}\nauth_type = scram-sha-256\n"
            f"auth_file = {folder}/users\n"
        )
        as_user = ["--user", "nobody"] * (os.getuid() == 0)  # it refuses to run as root
        with subprocess.Popen([PGBOUNCER, "--quiet", *as_user, folder / "ini"]) as process:
            try:
                wait_until(lambda: _listens(port))
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
