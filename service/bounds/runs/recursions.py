"""The recursions that NumPy cannot vectorise. Their signatures compile them at import, not in a request."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@njit("f8[::1](f8[:], f8[:])", cache=True, nogil=True)
def decayed_sums(factors: Floats, terms: Floats) -> Floats:
    """s[t] = factors[t] s[t-1] + terms[t], from s = 0."""
    sums = np.empty(len(terms))
    total = 0.0
    for step in range(len(terms)):
        total = sums[step] = factors[step] * total + terms[step]
    return sums


@njit("f8[::1](i8[:], i8[:], i8, f8[:], f8[:], f8[:])", cache=True, nogil=True)
def nonsmooth_distances(
    examples: NDArray[np.int64],
    ends: NDArray[np.int64],
    size: int,
    jumps: Floats,
    drifts: Floats,
    factors: Floats,
) -> Floats:
    """Each example's D after D <- sqrt((factor D)^2 + ((1 - r) drift)^2) + r jump, where r is its share of the step.

    D stays 0 until the first draw. Step t drew examples[ends[t-1]:ends[t]]. The steps between two draws of
    an example are taken at once, from running sums, so the cost is that of the draws.
    """
    steps = len(ends)
    log_decay, drift = np.zeros(steps + 1), np.zeros(steps + 1)
    for step in range(steps):
        log_decay[step + 1] = log_decay[step] + np.log(max(factors[step], 1e-17))
        drift[step + 1] = factors[step] ** 2 * drift[step] + drifts[step] ** 2

    distances, draws = np.zeros(size), np.zeros(size)
    reached = np.full(size, -1)

    def advanced(example: int, step: int) -> float:
        since = reached[example]
        decay = np.exp(2 * (log_decay[step] - log_decay[since]))
        added = max(drift[step] - decay * drift[since], 0.0) + 1e-15 * drift[step]  # covers the cancellation
        return float(np.sqrt(decay * distances[example] ** 2 + added))

    start = 0
    for step in range(steps):
        for draw in range(start, ends[step]):
            draws[examples[draw]] += 1
        for draw in range(start, ends[step]):
            example = examples[draw]
            if draws[example] == 0:
                continue
            share, draws[example] = draws[example] / (ends[step] - start), 0
            shared = 0.0
            if reached[example] >= 0:
                shared = np.sqrt(
                    (factors[step] * advanced(example, step)) ** 2 + ((1 - share) * drifts[step]) ** 2
                )
            distances[example], reached[example] = shared + share * jumps[step], step + 1
        start = ends[step]
    for example in range(size):
        if reached[example] >= 0:
            distances[example] = advanced(example, steps)
    return distances


@njit("f8[::1](f8[:], f8[:], f8, f8)", cache=True, nogil=True)
def on_average_distances(jumps: Floats, drifts: Floats, n: float, variance: float) -> Floats:
    """e_1..e_{T+1} of e^2 <- (sqrt(e^2 + drift^2) + jump/n)^2 + variance jump^2, from e = 0."""
    squares = np.zeros(len(jumps) + 1)
    for step in range(len(jumps)):
        shared = np.sqrt(squares[step] + drifts[step] ** 2)
        squares[step + 1] = (shared + jumps[step] / n) ** 2 + variance * jumps[step] ** 2
    return np.sqrt(squares)
