"""Every error as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Scope

from stability_bounds.core import errors
from stability_bounds.core.model import Model
from stability_bounds.core.validation import MOST_FIELD_ERRORS, field_errors, summary
from stability_bounds.core.wording import marked_fields
from stability_bounds.library.kinds import KINDS

MEDIA_TYPE = "application/problem+json"
_TYPE_PREFIX = "urn:stability-bounds:problem:"

_STATUSES: dict[type[errors.ServiceError], int] = {
    errors.InputError: 422,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UnsupportedMediaType: 415,
    errors.QueueFull: 429,
    errors.Unavailable: 503,
    errors.StorageFull: 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}, 503: {"Retry-After": "1"}}


class FieldError(Model):
    pointer: str
    """A JSON pointer into the request body, or a parameter's name after a slash."""
    detail: str


class Problem(Model):
    """An error, in the form of RFC 9457."""

    type: str
    """A stable name for the kind of error."""
    title: str
    status: int
    detail: str
    errors: list[FieldError] | None = None
    fields: list[str] | None = None
    """The request's fields that `detail` names, each of which it marks with backticks."""
    best_value: float | None = None
    """For an unreachable target, the best value that can be reached."""
    best_at: float | None = None
    """The input at which `best_value` is reached."""


# `stability_bounds.server.api.openapi` moves these under MEDIA_TYPE, which FastAPI cannot do for a model.
RESPONSES: dict[int | str, dict[str, Any]] = {
    "422": {"model": Problem, "description": "The input is not valid, or an assumption does not hold."},
    "4XX": {"model": Problem, "description": "The request was refused."},
    "5XX": {"model": Problem, "description": "The service cannot answer now."},
}


def install(app: FastAPI) -> None:
    for kind in (errors.ServiceError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    body_field = getattr(request.scope.get("route"), "body_field", None)
    return response_for(error, body_field and body_field.field_info.annotation)


def logged_response_for(error: Exception, scope: Scope) -> Response:
    if isinstance(error.__cause__, errors.ServiceError):  # Starlette wraps one that comes in mid-answer
        error = error.__cause__
    if (response := response_for(error)).status_code == 500:
        structlog.get_logger().exception("request failed", request_id=scope["request_id"])
    return response


def response_for(error: Exception, body_type: Any = None) -> Response:
    problem = _problem_for(error, body_type)
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(problem.status)
    return Response(problem.model_dump_json(exclude_none=True), problem.status, headers, MEDIA_TYPE)


def _problem_for(error: Exception, body_type: Any) -> Problem:
    if isinstance(error, errors.ServiceError):
        return _refusal(error)
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return _refusal(errors.LimitExceeded("The request needs more memory than the server has."))
    if isinstance(error, RequestValidationError) and isinstance(error.body, bytes):  # it was left unparsed
        return _refusal(errors.UnsupportedMediaType("Send the body with Content-Type: application/json."))
    if isinstance(error, RequestValidationError):
        found = [_field_error(entry, error.body, body_type) for entry in error.errors()[:MOST_FIELD_ERRORS]]
        detail = summary((entry.pointer, entry.detail) for entry in found)
        return _problem(errors.InputError.slug, errors.InputError.title, 422, detail, errors=found)
    if isinstance(error, HTTPException):
        phrase = HTTPStatus(error.status_code).phrase
        slugs = {status: kind.slug for kind, status in _STATUSES.items()}
        slug = slugs.get(error.status_code, phrase.lower().replace(" ", "-"))
        return _problem(slug, phrase, error.status_code, str(error.detail))
    return _problem("internal", "The service failed", 500, "An unexpected error occurred, and was logged.")


def _refusal(error: errors.ServiceError) -> Problem:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    extra: dict[str, Any] = {}
    if error.pointer is not None or status == 422:
        extra["errors"] = [
            FieldError(pointer=_printable(error.pointer or ""), detail=_printable(error.detail))
        ]
    if isinstance(error, errors.UnreachableTarget):
        extra |= {"best_value": error.best_value, "best_at": error.best_at}
    return _problem(error.slug, error.title, status, error.detail, **extra)


def _problem(slug: str, title: str, status: int, detail: str, **extra: Any) -> Problem:
    extra |= {"detail": _printable(detail), "fields": marked_fields(detail) or None}
    return Problem(type=_TYPE_PREFIX + slug, title=title, status=status, **extra)


def _field_error(entry: Mapping[str, Any], body: Any, model: Any) -> FieldError:
    source, *location = entry["loc"]
    if entry["type"] == "json_invalid":
        return FieldError(pointer="", detail=f"Not valid JSON: {entry['ctx']['error']}")
    if source != "body":
        body, model = dict.fromkeys(location[:1]), None
    elif not isinstance(model, type):  # a job, whose kind leads the location
        model = KINDS.get(location.pop(0)) if location else None
    ((pointer, detail),) = field_errors([{**entry, "loc": location}], body, model)
    return FieldError(pointer=_printable(pointer), detail=_printable(detail))


def _printable(text: str) -> str:
    """JSON may escape a lone surrogate, which UTF-8 cannot carry back."""
    return text.encode(errors="replace").decode()
