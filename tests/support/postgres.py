"""Fresh databases on the server that TEST_POSTGRES_URL names."""

import os
import secrets
from contextlib import contextmanager

import psycopg
import sqlalchemy as sa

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
