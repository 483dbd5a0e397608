"""What every function of the library does with its keywords, and with its refusals."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from pydantic import BaseModel

from stability_bounds.core.errors import InputError, ServiceError
from stability_bounds.core.validation import unknown_name, validated
from stability_bounds.core.wording import spelt

P = ParamSpec("P")
T = TypeVar("T")
ModelT = TypeVar("ModelT", bound=BaseModel)
Fields = Mapping[str, Any]
"""A nested part of a request."""

_JSON_SCALARS = frozenset({int, float, str, bool, type(None)})


def request_of(model: type[ModelT], fields: Mapping[str, Any]) -> ModelT:
    return validated(model, as_json(fields))


def as_json(value: Any) -> Any:
    """The value as JSON would carry it, with arrays, series, tuples and ranges as lists."""
    if type(value) in _JSON_SCALARS:
        return value
    if isinstance(value, Mapping):
        if _JSON_SCALARS.issuperset(map(type, value.values())):
            return dict(value)
        return {name: as_json(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return list(value if _JSON_SCALARS.issuperset(map(type, value)) else map(as_json, value))
    for method in ("tolist", "to_list"):  # NumPy and pandas; Polars
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def given(keywords: Mapping[str, Any], *, but: Collection[str] = ()) -> dict[str, Any]:
    """A function's `locals()` without those that were left at None, so that the request's defaults apply."""
    return {name: value for name, value in keywords.items() if value is not None and name not in but}


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Makes every refusal an `InputError` in Python's spelling. Over HTTP some are a 404, 413 or 415."""
    parameters = inspect.signature(function).parameters
    keywords = {name for name, taken in parameters.items() if taken.kind is not taken.POSITIONAL_ONLY}
    takes_any = any(taken.kind is taken.VAR_KEYWORD for taken in parameters.values())

    @wraps(function)
    def refusing(*arguments: P.args, **named: P.kwargs) -> T:
        if not takes_any and (unknown := sorted(named.keys() - keywords)):
            name, spelling = unknown[0], _in_python(keywords, unknown[0], None)
            remedy = f"In Python, say {spelling}" if spelling != f"`{name}`" else unknown_name(name, keywords)
            raise InputError(f"{name}: {remedy}", f"/{name}")
        try:
            return function(*arguments, **named)
        except ServiceError as refusal:
            refusal.args = (spelt(refusal.detail, partial(_in_python, keywords)),)
            if isinstance(refusal, InputError):
                raise
            as_input = InputError(refusal.detail, refusal.pointer)
            as_input.args = refusal.args
            raise as_input from None

    return refusing


def _in_python(keywords: Collection[str], name: str, value: str | None) -> str:
    """An upload's options go in `reading`, and the fields of a job's `data` may be keywords of their own."""
    if name.removeprefix("data.") in keywords:
        name = name.removeprefix("data.")
    elif "reading" in keywords:
        from stability_bounds.tables.options import ReadOptions  # only functions that take a table load it

        if name in ReadOptions.model_fields:
            return f"`reading={{{name!r}: {'...' if value is None else _literal(value)}}}`"
    return f"`{name}`" if value is None else f"`{name}={_literal(value) if name in keywords else value}`"


def _literal(value: str) -> str:
    """A query's value as Python writes it."""
    try:
        return repr(json.loads(value))
    except ValueError:
        return repr(value)
