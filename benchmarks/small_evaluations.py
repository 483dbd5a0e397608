"""Small evaluations over HTTP, each of which is computed by a runner and stored durably."""

import os
from contextlib import nullcontext

import numpy as np

from benchmarks.load import requests_per_second
from benchmarks.measure import report
from tests.support import postgres
from tests.support.jobs import EVALUATION
from tests.support.live import live_server


def main() -> None:
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=200)
    columns = {"label": label.tolist(), "score": (0.45 * label + 0.55 * rng.random(200)).round(4).tolist()}
    with (
        postgres.fresh_database() if "TEST_POSTGRES_URL" in os.environ else nullcontext() as url,
        live_server(workers=2, database_url=url) as live,
    ):
        live.wait_for_workers(2)
        table = "label,score\n" + "".join(f"{y},{p}\n" for y, p in zip(*columns.values(), strict=True))
        dataset = live.client.post("/v1/datasets", content=table).json()["id"]
        for name, data in (("in the request", {"columns": columns}), ("of an upload", {"dataset": dataset})):
            body = EVALUATION | {"data": data, "delta": 0.05}
            rates = [requests_per_second(live.port, "/v1/evaluations", body, 2, 8) for _ in range(3)]
            detail = f"8 connections, on {'PostgreSQL' if url else 'SQLite'}"
            report(f"Evaluations a second, of 200 rows {name}", max(rates), detail, at_least=300)


if __name__ == "__main__":
    main()
