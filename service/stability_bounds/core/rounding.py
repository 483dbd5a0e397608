"""Counts that are computed in floating point."""

import numpy as np

from stability_bounds.core.model import Real

_ROUNDING = 1 - 1e-12  # 0.07 * 100 is a little above 7


def whole_count(amount: Real) -> Real:
    """The amount rounded up, unless only a rounding error puts it above a whole number."""
    return np.ceil(amount * _ROUNDING)
