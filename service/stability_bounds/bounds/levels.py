"""The two levels against which a bound's value is of use or is not."""

from typing import NamedTuple

import numpy as np

from stability_bounds.bounds.declaration import Bound
from stability_bounds.core.model import Real


class Levels(NamedTuple):
    """Each is infinite where there is none."""

    trivial: Real
    """What holds without any theorem."""
    untrained: Real
    """The untrained model's level, which a trained model may exceed."""

    @classmethod
    def of(cls, bound: Bound) -> "Levels":
        trivial, untrained = bound.trivial(), bound.untrained()
        return cls(np.inf if trivial is None else trivial, np.inf if untrained is None else untrained)

    @property
    def vacuous_from(self) -> Real:
        return np.fmin(self.trivial, self.untrained)
