"""Our own tables. A change here needs a revision in migrations/versions."""

import sqlalchemy as sa

metadata = sa.MetaData()

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, nullable=False),  # the order of its owner's submissions
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("lane", sa.Text, nullable=False),
    sa.Column("chunks", sa.Integer, nullable=False),
    sa.Column("chunks_done", sa.Integer, nullable=False),
    sa.Column("core_seconds", sa.Double, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double),
    sa.Column("error", sa.Text),
    sa.Column("stored_bytes", sa.BigInteger, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("least_seconds_left", sa.Double),  # the least estimate so far
    sa.Index("jobs_by_owner", "owner", "number"),
    sa.Index("jobs_by_state", "state", "lane"),
    sa.Index("jobs_by_key", "owner", "idempotency_key", unique=True),
)


def _job_id() -> sa.Column[str]:
    return sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


# The request and the result, as the bytes that are served: reading needs no model.
documents = sa.Table(
    "job_documents",
    metadata,
    _job_id(),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)

# Chunks that have started and not finished.
attempts = sa.Table(
    "job_attempts",
    metadata,
    _job_id(),
    sa.Column("chunk", sa.Integer, primary_key=True),
    sa.Column("worker", sa.Text, nullable=False),
    sa.Column("starts", sa.Integer, nullable=False),
    sa.Column("crashes", sa.Integer, nullable=False),  # times that its worker died while the supervisor lived
    sa.Column("fraction", sa.Double, nullable=False),
)

# Finished chunks, kept until their job ends.
outputs = sa.Table(
    "job_outputs",
    metadata,
    _job_id(),
    sa.Column("chunk", sa.Integer, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)

# These rows outlive their job: deleting a certificate does not undo having looked at the data.
dataset_uses = sa.Table(
    "dataset_uses",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("file_sha256", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("job_id", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
)

# One row, which each new job or evaluation locks first. Triggers keep `stored_bytes` at the sum over both.
submissions = sa.Table(
    "job_submissions",
    metadata,
    sa.Column("total", sa.BigInteger, nullable=False),
    sa.Column("stored_bytes", sa.BigInteger, nullable=False, server_default="0"),
)
LOCK_SUBMISSIONS = (
    submissions.update().values(total=submissions.c.total + 1).returning(submissions.c.stored_bytes)
)

totals = sa.Table(
    "job_totals",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("state", sa.Text, primary_key=True),
    sa.Column("jobs", sa.BigInteger, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("alive_until", sa.Double, nullable=False),
    sa.Column("version", sa.Text),  # null for version 0.1.0, which did not record it
)

evaluations = sa.Table(
    "evaluations",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("number", sa.BigInteger, nullable=False),  # the order of its owner's evaluations
    sa.Column("name", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("stored_bytes", sa.BigInteger, nullable=False),
    sa.Column("entry", sa.LargeBinary, nullable=False),  # what the list shows
    sa.Column("body", sa.LargeBinary, nullable=False),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("request_sha256", sa.Text),  # only with a key
    sa.Index("evaluations_by_owner", "owner", "number"),
    sa.Index("evaluations_by_key", "owner", "idempotency_key", unique=True),
)

# What was asked of which rows, as `evaluation.reuse` has it. Like `dataset_uses`, this outlives the evaluation.
evaluation_tries = sa.Table(
    "evaluation_tries",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("fingerprint", sa.Text, primary_key=True),
    sa.Column("question", sa.Text, primary_key=True),
)

ACTIVE_STATES = ("queued", "running")
is_active = jobs.c.state.in_(ACTIVE_STATES)
