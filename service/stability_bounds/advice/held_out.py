"""What setting some rows aside would prove, for any model at all."""

import math
from typing import Literal

from scipy.special import ndtri

from stability_bounds.core.model import Model
from stability_bounds.core.wording import rounded_up

_ONE_ROW_IN = 5


class HeldOut(Model):
    """Train without a fifth of the rows, and test on those once. This holds for any model."""

    rows: int
    """How many rows to set aside, at random."""
    margin: float
    """With probability 1 - delta, the true value is at most this far above the one on those rows."""
    of: Literal["error_rate", "loss_range"]
    """The margin is on a classifier's error rate, or else is a share of the range of any bounded loss."""

    def advice(self) -> str:
        """As part of a sentence."""
        margin = rounded_up(self.margin)
        proves = f"the error rate to within {margin}"
        if self.of == "loss_range":
            proves = f"any bounded loss to within {margin} of its range"
        return f"hold out {self.rows:,} of the rows and test on them, which proves {proves}"


def held_out(n: int, delta: float, *, classifies: bool, two_sided: bool = False) -> HeldOut:
    rows, tail = max(n // _ONE_ROW_IN, 1), delta / 2 if two_sided else delta
    margin = min(math.sqrt(-math.log(tail) / (2 * rows)), 1.0)  # Hoeffding's inequality
    if classifies:  # the most that the exact binomial bound adds to any count: see docs/derivations.md
        margin = min(margin, max(-float(ndtri(tail)), 0.0) / (2 * math.sqrt(rows)) + 1 / rows)
    return HeldOut(rows=rows, margin=margin, of="error_rate" if classifies else "loss_range")
