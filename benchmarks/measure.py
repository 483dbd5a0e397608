"""Timing and reporting, shared by every benchmark."""

import time
from collections.abc import Callable


def best_seconds(
    work: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The quickest of several runs, which is the one that the machine disturbed least."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        work()
        seconds.append(clock() - start)
    return min(seconds)


def report(
    name: str, ratio: float, detail: str = "", *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Prints one row of a Markdown table: the ratio, its target, and the timings behind it."""
    target = ""
    if at_least is not None:
        target = f">= {at_least:g}" + ("" if ratio >= at_least else " (missed)")
    if at_most is not None:
        target = f"<= {at_most:g}" + ("" if ratio <= at_most else " (missed)")
    print(f"| {name} | {ratio:.3g} | {target} | {detail} |", flush=True)
