"""Every way in which the service refuses or fails. The API gives each its HTTP status."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from stability_bounds.core.wording import marked_fields


class ServiceError(Exception):
    """A failure that the caller is told about. `detail` never holds a secret or a server path."""

    slug: ClassVar[str]
    title: ClassVar[str]

    def __init__(self, detail: str, pointer: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.pointer = pointer  # the input to blame, as a JSON pointer into the request

    @property
    def fields(self) -> list[str]:
        """The request's fields that `detail` names."""
        return marked_fields(self.detail)


class InputError(ServiceError, ValueError):
    """Bad input. `pointer` leads to the part of the request that is to blame."""

    slug = "invalid-input"
    title = "The input is not valid"


class PreconditionFailed(InputError):
    slug = "precondition-failed"
    title = "An assumption of the result does not hold"


class LimitExceeded(InputError):
    slug = "limit-exceeded"
    title = "The input is past a stated limit"


class UnreachableTarget(InputError):
    slug = "unreachable-target"
    title = "The target cannot be reached"

    def __init__(self, detail: str, pointer: str, *, best_value: float, best_at: float) -> None:
        super().__init__(detail, pointer)
        self.best_value = best_value
        self.best_at = best_at


class Diverged(InputError):
    slug = "diverged"
    title = "Training diverged"


class TooLarge(ServiceError):
    slug = "too-large"
    title = "The body is too large"


class UnsupportedMediaType(ServiceError):
    slug = "unsupported-media-type"
    title = "The body's media type is not supported"


class Unauthorized(ServiceError):
    slug = "unauthorized"
    title = "A valid bearer key is needed"


class Forbidden(ServiceError):
    slug = "forbidden"
    title = "The request's host or origin is not allowed"


class NotFound(ServiceError):
    slug = "not-found"
    title = "Not found"


class Conflict(ServiceError):
    slug = "conflict"
    title = "The resource's state does not allow this"


class QueueFull(ServiceError):
    slug = "queue-full"
    title = "Too many jobs are waiting"


class Unavailable(ServiceError):
    slug = "unavailable"
    title = "The service cannot do this now"


class StorageFull(ServiceError):
    slug = "storage-full"
    title = "There is no room to store this"


@contextmanager
def blaming(prefix: str) -> Iterator[None]:
    """Points errors into the part of the request at `prefix`."""
    try:
        yield
    except InputError as error:
        error.pointer = prefix + (error.pointer or "")
        raise
