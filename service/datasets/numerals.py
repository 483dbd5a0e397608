"""Numbers as people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def plain_numbers(texts: pa.Array) -> NDArray[np.float64]:
    """NaN for each text that is not a finite number as a program would write it."""
    plain = pc.if_else(pc.match_substring_regex(texts, _PLAIN), texts, None)
    numbers = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)
