"""The connection to SQLite or PostgreSQL: its set-up, its migrations, and what its failures mean."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy as sa
import structlog
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from dbos import DBOS
from sqlalchemy.dialects import postgresql, sqlite

from stability_bounds.core.errors import StorageFull, Unavailable
from stability_bounds.server.jobs.reserve import Reserve

_MIGRATION_LOCK = 0x5AB1E  # any number that DBOS does not use
_MIGRATION_SECONDS = 600
_POSTGRES_DISK_FULL = "53100"
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "10",
}
# A machine that vanishes in mid-transaction must not keep its locks. PgBouncer refuses this as an option.
_LIMIT_IDLE_TRANSACTIONS = (
    "SELECT set_config(name, '60s', false) FROM pg_settings"
    " WHERE name = 'idle_in_transaction_session_timeout' AND source = 'default'"
)
ANSWER_SECONDS = 4.0
# PostgreSQL's "internal" errors include a server that has turned read-only, and a session that timed out.
_FAILURES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.InternalError, sa.exc.TimeoutError)

log = structlog.get_logger()


class UnusableStore(Exception):
    """The database cannot be used, and waiting will not help."""


class Database:
    """Connects and migrates on first use, so that a process can start while the database is down."""

    def __init__(self, place: Path | str) -> None:
        """`place` is an SQLite file or a PostgreSQL URL."""
        self._is_sqlite = isinstance(place, Path)
        self.reserve = Reserve(place.with_suffix(".reserve")) if isinstance(place, Path) else None
        self.answer_seconds = ANSWER_SECONDS
        """How long PostgreSQL may take over one statement."""
        self.engine = sa.create_engine(
            _url(place),
            connect_args={"timeout": ANSWER_SECONDS, "isolation_level": "IMMEDIATE"}
            if self._is_sqlite
            else {},
            pool_size=3,
            max_overflow=-1 if self._is_sqlite else 5,  # writers that wait must leave some for readers
            pool_timeout=ANSWER_SECONDS,
            pool_pre_ping=not self._is_sqlite,
            hide_parameters=True,
        )
        sa.event.listen(
            self.engine, "connect", _set_up_sqlite if self._is_sqlite else self._set_up_postgres, insert=True
        )
        # Seconds since 1970 on the database's clock, which every machine shares.
        self.now = sa.literal_column(
            "((julianday('now') - 2440587.5) * 86400)"
            if self._is_sqlite
            else "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
            sa.Double,
        )
        self.insert: Any = sqlite.insert if self._is_sqlite else postgresql.insert
        self._migrated = False
        self._migrating = threading.Lock()

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """On both databases, a transaction that depends on what it reads must write first, to lock."""
        with self.guarded(), self.engine.begin() as connection:
            yield connection

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Raises Unavailable or StorageFull in place of the driver's errors."""
        try:
            if not self._migrated:
                self._migrate()
            yield
        except _FAILURES as error:
            cause = getattr(error, "orig", error)
            log.warning("database failed", cause=str(cause).partition("\n")[0])
            if _is_disk_full(cause):
                raise StorageFull("The job database's disk is full. Accepted jobs wait for room.") from None
            raise Unavailable("The job database cannot be used now. Accepted jobs are kept.") from None
        except sa.exc.DatabaseError as error:
            if self._migrated:
                raise
            cause = str(error.orig).partition("\n")[0]
            raise UnusableStore(f"cannot set up the job database: {cause}") from None

    def freeing_room(self, delete: Callable[[], object]) -> None:
        """Deleting is itself a write, so on a full disk it spends the reserve."""
        try:
            delete()
        except StorageFull:
            if self.reserve is None:
                raise
            self.reserve.give_up()
            delete()

    def migrate(self) -> None:
        with self.guarded():
            pass

    def upsert(self, table: sa.Table, row: dict[str, Any], **changes: Any) -> Any:
        """Makes a statement that inserts the row or, if its key is taken, makes the changes."""
        return (
            self.insert(table)
            .values(row)
            .on_conflict_do_update(index_elements=table.primary_key, set_=changes)
        )

    def _set_up_postgres(self, connection: "psycopg.Connection[Any]", _record: object) -> None:
        wait = connection.wait

        def wait_until_deadline(steps: Any, *_interval: float, **_timing: Any) -> Any:
            """A paused server still acknowledges packets, so no option of the connection would end the wait."""
            try:
                return wait(steps, timeout=self.answer_seconds if self._migrated else _MIGRATION_SECONDS)
            except psycopg.errors._WaitTimeout:
                connection.pgconn.finish()
                raise psycopg.OperationalError("the server does not answer") from None

        connection.wait = wait_until_deadline  # type: ignore[method-assign,assignment]
        connection.prepare_threshold = None  # a pooler may send the next statement to another session
        connection.execute(_LIMIT_IDLE_TRANSACTIONS)
        connection.commit()

    def _migrate(self) -> None:
        with self.engine.connect() as connection, self._migrating:
            if self._migrated:
                return
            lock = (
                "BEGIN IMMEDIATE" if self._is_sqlite else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
            )
            connection.exec_driver_sql(lock)
            config = Config(attributes={"connection": connection})
            folder = str(Path(__file__).with_name("migrations"))
            config.set_main_option("script_location", folder.replace("%", "%%"))
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise UnusableStore(f"the job store was written by a later version ({error})") from None
            connection.commit()
            DBOS.migrate(self.engine.url.render_as_string(hide_password=False))
            self._migrated = True


def _url(place: Path | str) -> sa.URL:
    if isinstance(place, Path):
        return sa.URL.create("sqlite", database=str(place.resolve()))
    try:
        url = sa.make_url(place)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # An "@" in a password would leave the rest of it in the host's name, and so in the log.
    if url is None or "@" in (url.host or ""):
        raise UnusableStore("database_url is not a valid URL; percent-encode its user and password")
    return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})


def _set_up_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Some builds overwrite all that is deleted, which takes as much free disk as the result had.
    connection.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=FAST"
    )


def _is_disk_full(cause: object) -> bool:
    return (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
    )
