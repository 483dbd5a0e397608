"""Mixed load on loopback, for ten minutes by default: no request may fail, and memory must stay flat."""

import argparse
import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import mean

import httpx
import psutil

from benchmarks.endpoints import finished
from benchmarks.measure import report
from benchmarks.workloads import GAP, JOBS, POSTS, table
from tests.support.jobs import EVALUATION
from tests.support.live import LiveServer, live_server


def bounds(http: httpx.Client, rng: random.Random) -> None:
    http.post("/v1/bounds/log-free-gap", json=GAP | {"n": rng.randrange(1, 10**9)}).raise_for_status()
    assert http.post("/v1/bounds/log-free-gap", json=GAP | {"delta": 2}).status_code == 422


def analysis(http: httpx.Client, rng: random.Random) -> None:
    path, usual, request = rng.choice(list(POSTS.values()))
    http.post(path, json=request(rng.randint(usual // 10, usual // 2))).raise_for_status()
    http.get("/metrics").raise_for_status()


def simulations(http: httpx.Client, rng: random.Random) -> None:
    usual, request = rng.choice(list(JOBS.values()))
    job = finished(http, request(rng.randint(usual // 10, usual // 2)) | {"seed": rng.randrange(10**6)})
    http.get(f"/v1/jobs/{job}/plot").raise_for_status()


def certificates(http: httpx.Client, rng: random.Random) -> None:
    upload = http.post("/v1/datasets", content=table(rng.randint(500, 5000), rng.randrange(10**6)))
    dataset = upload.raise_for_status().json()["id"]
    job = finished(http, {"kind": "certify", "data": {"dataset": dataset}})
    http.delete(f"/v1/jobs/{job}").raise_for_status()
    http.delete(f"/v1/datasets/{dataset}").raise_for_status()


def evaluations(http: httpx.Client, rng: random.Random) -> None:
    scores = [rng.random() for _ in range(rng.randint(200, 5000))]
    columns = {"score": scores, "label": [int(rng.random() < score) for score in scores]}
    made = http.post("/v1/evaluations", json=EVALUATION | {"data": {"columns": columns}})
    path = made.raise_for_status().headers["Location"]
    http.get(f"{path}/report").raise_for_status()
    http.delete(path).raise_for_status()


def memory_mib(server: LiveServer) -> tuple[float, float]:
    """Resident memory with each shared page counted once (PSS), and with it counted in every process (RSS)."""
    sizes = []
    for process in server.family():
        with suppress(psutil.Error):
            sizes.append(process.memory_full_info())
    return sum(size.pss for size in sizes) / 2**20, sum(size.rss for size in sizes) / 2**20


def repeat(step, server: LiveServer, deadline: float) -> tuple[int, list[str]]:
    """The number of requests, and the failures."""
    rng, sent, failures = random.Random(step.__name__), itertools.count(), []
    hooks = {"request": [lambda _: next(sent)]}
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False, event_hooks=hooks) as http:
        while time.monotonic() < deadline:
            try:
                step(http, rng)
            except (httpx.HTTPError, AssertionError) as error:
                failures.append(f"{step.__name__}: {error!r}")
    return next(sent), failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = parser.parse_args().minutes * 60
    with live_server(workers=2) as server, ThreadPoolExecutor() as pool:
        server.wait_for_workers(2)
        report(
            "Resident memory when idle, MiB", memory_mib(server)[0], "shared pages counted once", at_most=350
        )
        deadline, memory = time.monotonic() + seconds, []
        callers = [
            pool.submit(repeat, step, server, deadline)
            for step in (bounds, analysis, simulations, certificates, evaluations)
        ]
        for _ in range(10):
            time.sleep(seconds / 10)
            memory.append(memory_mib(server))
        counts, failures = zip(*(caller.result() for caller in callers), strict=True)
    failed = list(itertools.chain(*failures))
    report(
        "Failed requests under mixed load",
        len(failed),
        f"of {sum(counts):,}; {failed[:3]}".removesuffix("; []"),
        at_most=0,
    )
    resident, summed = zip(*memory, strict=True)
    detail = "MiB at each tenth: " + ", ".join(f"{size:.0f}" for size in resident)
    report(
        "Memory in the last third / the middle third",
        mean(resident[7:]) / mean(resident[4:7]),
        detail,
        at_most=1.05,
    )
    detail = f"shared pages counted once; the processes' own figures add up to {max(summed):.0f} MiB"
    report("Resident memory under load, MiB", max(resident), detail, at_most=700)


if __name__ == "__main__":
    main()
