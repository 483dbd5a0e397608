"""The probability that a weighted sum of independent gamma variables is positive.

With G_k ~ Gamma(c_k), the sum of w_k G_k has the moment generating function M(s) = prod (1 - s w_k)^(-c_k).
The probability is the integral of M(s)/(2 pi i s) along any upward path that passes between 0 and the first
pole on its right. Through the saddle point no terms cancel, so a far tail keeps its relative accuracy.
"""

import itertools
import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.model import Floats

Complexes = NDArray[np.complex128]

_TOLERANCE = 1e-9
_NEGLIGIBLE = 1e-15
# Where the integrand oscillates along the vertical, it decays along a path that leans, mostly with the skew.
_LEAN, _SLIGHT_SKEW = 0.3, 0.25
_SPACINGS = (0.1, 0.05, 0.025, 0.0125)
_FIRST_NODES, _FURTHER_NODES = 32, 16
_LONGEST_PATH = 45.0
_FEW_WEIGHTS = 400
_SERIES_RADIUS = 0.25


def log_probability_positive(weights: Floats, counts: Floats, enough: float = -math.inf) -> float:
    """The logarithm of P(sum w_k G_k > 0), with the quadrature's estimated error added.

    Where Chernoff's bound on it is below `enough`, that is given instead.
    """
    if (largest := weights.max()) <= 0:
        return -math.inf
    if weights.min() >= 0:
        return 0.0
    weights = weights / largest
    start = _normal_saddle_point(weights, counts)
    if enough > -math.inf and (chernoff := -float(counts @ np.log1p(-start * weights))) < enough:
        return chernoff
    saddle = _saddle_point(weights, counts, start)
    log_peak = -float(counts @ np.log1p(-saddle * weights))

    # About the saddle, M(s)/s is its value there times prod (1 - z v_k)^(-c_k), where 1/s is one more factor.
    rates = np.concatenate([weights / (1 - saddle * weights), [-1 / saddle]])
    counts = np.concatenate([counts, [1.0]])
    width = 1 / math.sqrt(counts @ rates**2)
    rates *= width
    skew = float((counts * rates) @ rates**2)
    lean = math.copysign(_LEAN, skew)
    leans = (0.0, lean, -lean) if abs(skew) < _SLIGHT_SKEW else (lean, 0.0, -lean)
    most = math.inf
    with np.errstate(all="ignore"):  # a path that leans the wrong way overflows, and is passed over
        for spacing, lean in itertools.product(_SPACINGS, leans):
            integral, error = _path_integral(rates, counts, spacing, lean)
            if error <= _TOLERANCE * integral < math.inf:
                most = integral + error
                break
            if 0 < 100 * error < integral:
                most = min(most, integral + error)
    # Should no path serve, the peak alone is Chernoff's bound on the probability.
    return min(0.0, log_peak + min(0.0, math.log(most * width / saddle)))


def _normal_saddle_point(weights: Floats, counts: Floats) -> float:
    mean, variance = float(counts @ weights), float(counts @ weights**2)
    root = math.sqrt(mean**2 + 4 * variance)
    return min(2 / (root + mean) if mean > 0 else (root - mean) / (2 * variance), 0.5)


def _saddle_point(weights: Floats, counts: Floats, point: float) -> float:
    """Roughly where M(s)/s is least on (0, 1), for a largest weight of 1. Any point there is exact."""
    low, high = 0.0, 1.0
    for _ in range(200):
        rates = weights / (1 - point * weights)
        slope = float(counts @ rates) - 1 / point
        curvature = float(counts @ rates**2) + 1 / point**2
        if slope**2 < 0.01 * curvature:
            break
        low, high = (point, high) if slope < 0 else (low, point)
        newton = point - slope / curvature
        point = newton if low < newton < high else (low + high) / 2
    return point


def _path_integral(rates: Floats, counts: Floats, spacing: float, lean: float) -> tuple[float, float]:
    """The trapezoid rule along z = i sinh(x) + lean (cosh(x) - 1), and how far twice the spacing differs."""
    terms: list[Floats] = []
    start, stop = 0, _FIRST_NODES + _FURTHER_NODES * bool(lean)  # a skewed integrand decays more slowly
    while start * spacing < _LONGEST_PATH:
        nodes, directions = _path(spacing, lean, start, stop)
        weighted = np.exp(_log_product(rates, counts, nodes)) * directions
        # Once it is negligible the path may turn upwards, where every factor only shrinks.
        negligible = np.abs(weighted) < _NEGLIGIBLE
        if negligible.any():
            heights = np.concatenate([*terms, weighted.imag[: negligible.argmax()]])
            fine, coarse = heights.sum() - 0.5, 2 * heights[::2].sum() - 1  # the first node has half a weight
            return fine * spacing / math.pi, (abs(fine - coarse) + _NEGLIGIBLE) * spacing / math.pi
        terms.append(weighted.imag)
        start, stop = stop, stop + _FURTHER_NODES
    return math.nan, math.nan


@cache
def _path(spacing: float, lean: float, start: int, stop: int) -> tuple[Complexes, Complexes]:
    """Some of the path's nodes z, and dz/dx at each."""
    x = spacing * np.arange(start, stop)
    return lean * (np.cosh(x) - 1) + 1j * np.sinh(x), lean * np.sinh(x) + 1j * np.cosh(x)


def _log_product(rates: Floats, counts: Floats, nodes: Complexes) -> Complexes:
    """The logarithm of prod (1 - z v_k)^(-c_k) at each node z."""
    by_series: Complexes | float = 0.0
    if len(rates) > _FEW_WEIGHTS:
        small = np.abs(rates) < _SERIES_RADIUS / abs(nodes[-1])
        by_series = _log_series(rates[small], counts[small], nodes)
        rates, counts = rates[~small], counts[~small]
    real, imaginary = nodes.real[:, None] * rates, nodes.imag[:, None] * rates
    log_modulus = np.log1p(real * (real - 2) + imaginary**2) / 2
    return by_series - log_modulus @ counts + 1j * (np.arctan2(imaginary, 1 - real) @ counts)


def _log_series(rates: Floats, counts: Floats, nodes: Complexes) -> Complexes:
    """The same for small v_k, as the sum over m of z^m sum(c_k v_k^m)/m. No node then visits each v_k."""
    reach = abs(nodes[-1])
    rates = rates * reach
    largest = float(np.abs(rates).max(initial=0))
    coefficients, powers = [0.0], counts * rates
    remainder = float(powers @ rates)  # bounds each later power sum, as it shrinks
    while len(coefficients) < 3 or remainder > _NEGLIGIBLE:
        coefficients.append(powers.sum() / len(coefficients))
        powers *= rates
        remainder *= largest if len(coefficients) > 2 else 1
    series: Complexes = np.polyval(coefficients[::-1], nodes / reach)
    return series
