"""Shuffles that depend on the rows' values, and not on the order or the format of a file.

A fixed seed would give every sorted table the same permutation. So the rows are put in an order that follows
from their values, and a cryptographic hash of those seeds the generator.
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.model import Floats, Real

Digests = NDArray[np.uint64]

_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))  # those of SplitMix64
_TIE_BREAKING_SHIFT = np.uint64(44)


def generator(seed: int, columns: Sequence[Real]) -> np.random.Generator:
    digest = hashlib.sha256(f"{seed} {[len(column) for column in columns]}".encode())
    digest.update(_single_precision(np.concatenate(columns)).data)
    return np.random.default_rng(int.from_bytes(digest.digest()))


def in_value_order(columns: Sequence[Floats]) -> list[Floats]:
    """The same rows, in one order whichever order they came in."""
    if len(columns) == 1:
        return [np.sort(columns[0])]
    order = np.argsort(row_digests(columns))
    return [column[order] for column in columns]


def row_digests(columns: Sequence[Real]) -> Digests:
    """A number for each row. The digits that some formats lose count only towards its lowest bits."""
    rounded = _mixed([_single_precision(column).view("<u4") for column in columns])
    exact = _mixed([np.add(column, 0.0, dtype=np.float64).view(np.uint64) for column in columns])
    return rounded + (exact >> _TIE_BREAKING_SHIFT)


def _single_precision(column: Real) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.asarray(column.astype(np.float32) + np.float32(0), "<f4")  # the sum turns -0 into 0


def _mixed(columns: Sequence[Real]) -> Digests:
    digests = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        digests += column
        for multiplier in _MULTIPLIERS:
            digests *= multiplier
            digests ^= digests >> np.uint64(31)
    return digests
