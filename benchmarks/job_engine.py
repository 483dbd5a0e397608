"""The job engine through HTTP: scaling, latency and memory. It needs two idle cores."""

import time
from pathlib import Path
from statistics import median

from benchmarks.measure import best_seconds, report
from tests.support.jobs import status_of, submit
from tests.support.live import live_server, wait_until

BOUND = {"n": 1000, "errors": 20, "delta": 0.05}
TINY = {"kind": "index-counts", "n": [100], "repeats": 5}
LARGE = {"kind": "index-counts", "n": [5000], "repeats": 1_600_000}
ENDLESS = LARGE | {"repeats": 40_000_000}


def round_trip(http, request):
    """Seconds from the submission to holding the result, and the result."""
    start = time.perf_counter()
    path = f"/v1/jobs/{submit(http, request)}"
    result = http.get(f"{path}/result?wait=600").raise_for_status().json()
    return time.perf_counter() - start, result


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def cores_in_use(processes, seconds):
    before = cpu_seconds(processes)
    time.sleep(seconds)
    return (cpu_seconds(processes) - before) / seconds


def peak_mib(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def report_tiny(name, http, repeats):
    seconds = [round_trip(http, TINY)[0] for _ in range(repeats)]
    report(
        f"{name}, seconds", max(seconds), f"slowest of {repeats}; median {median(seconds):.3f} s", at_most=0.5
    )


def measure_under_load(live):
    http, workers = live.client, live.children("worker")
    quiet = best_seconds(lambda: http.post("/v1/bounds/test-set", json=BOUND).raise_for_status(), 50)
    job_id = submit(http, ENDLESS)
    wait_until(lambda: status_of(http, job_id)["progress"] > 0.001)
    report_tiny("tiny job while every core computes", http, 10)
    busy = sorted(
        best_seconds(lambda: http.post("/v1/bounds/test-set", json=BOUND).raise_for_status(), 1)
        for _ in range(500)
    )
    detail = f"median {1e3 * median(busy):.2f} ms; best when idle {1e3 * quiet:.2f} ms"
    report("a bound while every core computes, 99th percentile in ms", 1e3 * busy[494], detail)
    start = time.perf_counter()
    http.post(f"/v1/jobs/{job_id}/cancel")
    wait_until(lambda: cores_in_use(workers, 0.1) < 0.25, pause=0)
    report("cancel to idle workers, seconds", time.perf_counter() - start, at_most=1)
    report("an idle worker, share of a core", cores_in_use(workers, 3) / len(workers))


def main():
    with live_server(workers=1) as live:
        live.wait_for_workers(1)
        [worker] = live.children("worker")
        round_trip(live.client, LARGE | {"repeats": LARGE["repeats"] // 20})
        small_mib = peak_mib(worker)
        alone, expected = round_trip(live.client, LARGE)
        detail = f"{peak_mib(worker):.0f} MiB against {small_mib:.0f} MiB"
        report(
            "a worker's peak memory at 20 times the repeats",
            peak_mib(worker) / small_mib,
            detail,
            at_most=1.1,
        )
    with live_server(workers=2) as live:
        live.wait_for_workers(2)
        report_tiny("tiny job's round trip, first use included", live.client, 20)
        together, result = round_trip(live.client, LARGE)
        assert result == expected
        report(
            "two workers against one",
            alone / together,
            f"{together:.1f} s against {alone:.1f} s",
            at_least=1.7,
        )
        measure_under_load(live)


if __name__ == "__main__":
    main()
