"""A long schemathesis run against a live server, whose workers also run the jobs that it submits."""

import argparse
from collections import Counter

from tests.support.fuzzing import fuzz
from tests.support.live import live_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", default="450", help="for each operation")
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    with live_server(workers=1, limits__job_core_seconds=2) as server:
        print(fuzz(server.url, "--seed", options.seed, "--max-examples", options.examples).stdout)
        failed = server.client.get("/v1/jobs", params={"state": "failed", "limit": 1000}).json()["jobs"]
        print("Failed jobs, by reason:", dict(Counter(job["error"]["reason"] for job in failed)))
        print(
            *(line for line in server.log.splitlines() if '"level":"error"' in line.replace(" ", "")),
            sep="\n",
        )


if __name__ == "__main__":
    main()
