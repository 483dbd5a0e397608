"""Preconditions, checked alike on one point and on a grid of points."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.core.model import Real


@dataclass(frozen=True)
class Failure:
    """The points of a grid that fail one condition, described by the first of them."""

    where: NDArray[np.bool_]
    detail: str
    pointer: str


_failures: ContextVar[list[Failure]] = ContextVar("failures")


@contextmanager
def collecting_failures() -> Iterator[list[Failure]]:
    """Lets `require` note the failing points of an array, so that the others still get a value."""
    failures: list[Failure] = []
    token = _failures.set(failures)
    try:
        yield failures
    finally:
        _failures.reset(token)


def require(holds: Real, field: str, message: str, /, **numbers: Real) -> None:
    """Refuses, blaming `field`, unless `holds`. The `numbers` fill the braces in `message`."""
    if not isinstance(holds, np.ndarray) or holds.ndim == 0:
        if not holds:
            raise PreconditionFailed(_fill(message, numbers), f"/{field}")
        return
    if holds.all():
        return
    first = np.unravel_index(holds.argmin(), holds.shape)
    at_first = {name: np.broadcast_to(number, holds.shape)[first] for name, number in numbers.items()}
    failure = Failure(~holds, _fill(message, at_first), f"/{field}")
    failures = _failures.get(None)
    if failures is None:
        raise PreconditionFailed(failure.detail, failure.pointer)
    failures.append(failure)


def require_at_most(field: str, value: Real, limit_name: str, limit: Real) -> None:
    """The commonest condition, refused as in "`step_size` 3 exceeds 2/smoothness = 2"."""
    message = f"`{field}` {{value}} exceeds {_marked(limit_name)} = {{limit}}"
    require(value <= limit, field, message, value=value, limit=limit)


def require_length(field: str, listed: int, count_name: str, count: Real) -> None:
    """Refused as in "`beta` lists 3 values, but `n` is 4"."""
    message = f"`{field}` lists {{listed}} values, but {_marked(count_name)} is {{count}}"
    require(count == listed, field, message, listed=listed, count=count)


def _marked(name: str) -> str:
    """A limit is another field, or else a formula."""
    return f"`{name}`" if name.isidentifier() else name


def _fill(message: str, numbers: dict[str, Real]) -> str:
    return message.format(**{name: f"{float(number):.12g}" for name, number in numbers.items()})
