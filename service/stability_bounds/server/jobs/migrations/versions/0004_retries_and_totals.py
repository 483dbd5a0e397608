"""Idempotency keys for evaluations, each different try on the same rows once, and a running total of bytes."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_CHANGES = {
    "insert": "NEW.stored_bytes",
    "update": "NEW.stored_bytes - OLD.stored_bytes",
    "delete": "-OLD.stored_bytes",
}


def upgrade() -> None:
    for name in ("idempotency_key", "request_sha256"):
        op.add_column("evaluations", sa.Column(name, sa.Text))
    op.create_index("evaluations_by_key", "evaluations", ["owner", "idempotency_key"], unique=True)
    key = (sa.Column(name, sa.Text, primary_key=True) for name in ("owner", "fingerprint", "question"))
    tries = op.create_table("evaluation_tries", *key)
    # What these asked was not recorded, so each counts as a try of its own.
    op.execute(
        "INSERT INTO evaluation_tries SELECT owner, fingerprint, CAST(number AS TEXT) FROM evaluation_uses"
    )
    op.drop_table("evaluation_uses")
    named = op.get_bind().exec_driver_sql("SELECT owner, name, entry FROM evaluations WHERE name IS NOT NULL")
    for owner, name, rows in {(owner, name, json.loads(entry)["rows"]) for owner, name, entry in named}:
        fingerprint = hashlib.sha256(f"name {name}".encode()).hexdigest()[:32]
        op.execute(tries.insert().values(owner=owner, fingerprint=fingerprint, question=str(rows)))

    op.add_column(
        "job_submissions", sa.Column("stored_bytes", sa.BigInteger, nullable=False, server_default="0")
    )
    add = "UPDATE job_submissions SET stored_bytes = stored_bytes + ({})"
    for table in ("jobs", "evaluations"):
        op.execute(add.format(f"SELECT coalesce(sum(stored_bytes), 0) FROM {table}"))
        for event, change in _CHANGES.items():
            name, action = f"count_{table}_{event}", f"BEGIN {add.format(change)}; END"
            if op.get_bind().dialect.name == "postgresql":
                body = f"BEGIN {add.format(change)}; RETURN NULL; END"
                op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS '{body}'")
                action = f"EXECUTE FUNCTION {name}()"
            columns = " OF stored_bytes" if event == "update" else ""
            op.execute(f"CREATE TRIGGER {name} AFTER {event}{columns} ON {table} FOR EACH ROW {action}")
