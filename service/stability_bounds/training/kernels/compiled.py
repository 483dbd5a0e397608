"""Numba's settings, and core's loss formulas as one function that kernels can call."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

from stability_bounds.core import loss_formulas, losses, numba_internals
from stability_bounds.core.losses import FAMILIES
from stability_bounds.core.model import Real
from stability_bounds.training import rule

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts. Sums may be reordered; NaN still propagates.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}


def inlined(function: Function) -> Function:
    """A part of a kernel."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Compiles on the first call, and keeps the machine code on disk."""
    return cast(Function, numba_internals.compiled(function, f"_{_source_digest()}", **_OPTIONS))


@cache
def _source_digest() -> str:
    files = [Path(str(module.__file__)) for module in (loss_formulas, losses, numba_internals, rule)]
    files += sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


def by_position(formulas: list[Callable[..., Any]]) -> Callable[..., Any]:
    """One function that takes a position among the formulas, and then their arguments."""
    first = inlined(formulas[0])
    if len(formulas) == 1:
        return inlined(lambda position, *arguments: first(*arguments))
    others = by_position(formulas[1:])

    def chosen(position: int, *arguments: Real) -> Real:
        return first(*arguments) if position == 0 else others(position - 1, *arguments)

    return inlined(chosen)


# Each takes a position in FAMILIES before the formula's own arguments.
value = by_position([family.value for family in FAMILIES.values()])
slope = by_position([family.slope for family in FAMILIES.values()])
