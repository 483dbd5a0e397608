"""pydantic's errors as JSON pointers into what the caller sent."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import quoted

ModelT = TypeVar("ModelT", bound=BaseModel)

MOST_FIELD_ERRORS = 20


def validated(model: type[ModelT], body: Any) -> ModelT:
    try:
        return model.model_validate(body)
    except ValidationError as error:
        found = field_errors(error.errors()[:MOST_FIELD_ERRORS], body, model)
        raise InputError(summary(found), found[0][0]) from None


def summary(errors: Iterable[tuple[str, str]]) -> str:
    """One message for all the pointers and their errors."""
    return "; ".join(
        # A check of several fields names them itself, and starts in lower case unlike pydantic's own.
        detail if not pointer and not detail[:1].isupper() else f"{pointer[1:] or 'body'}: {detail}"
        for pointer, detail in errors
    )


def field_errors(
    entries: Sequence[Mapping[str, Any]], body: Any, model: type[BaseModel] | None = None
) -> list[tuple[str, str]]:
    """The pointer and the message of each error. With the request's `model`, a misspelt field gets a suggestion."""
    return [(_pointer(entry, body), _message(entry, body, model)) for entry in entries]


def unknown_name(name: str, known: Iterable[str]) -> str:
    """The refusal of a field that does not exist, with the nearest one that does."""
    nearest = get_close_matches(name[:100], sorted(known), n=1)
    return "There is no such field" + (f". Did you mean `{nearest[0]}`?" if nearest else "")


def _message(entry: Mapping[str, Any], body: Any, model: type[BaseModel] | None) -> str:
    match entry["type"]:
        case "extra_forbidden":
            return unknown_name(
                str(entry["loc"][-1]), _fields_beside(entry["loc"], body, model) if model else ()
            )
        case "union_tag_invalid":
            return f"{quoted(entry['ctx']['tag'])} is not one of {entry['ctx']['expected_tags']}"
        case "union_tag_not_found" | "missing":
            return "This is required"
        case "model_type" | "model_attributes_type" | "dict_type":
            return "Input should be an object with named fields"
    # pydantic writes a limit such as 1e-300 out in full.
    return re.sub(
        r"\b(0\.0{9,}\d+|\d0{16,})\b", lambda found: f"{float(found[0]):g}", entry["msg"]
    ).removeprefix("Value error, ")


def _fields_beside(location: Sequence[Any], body: Any, model: type[BaseModel]) -> Collection[str]:
    """The fields of the part of the request that holds an unknown one, told by the other names in that part."""
    if len(location) == 1:
        return model.model_fields
    for part in location[:-1]:
        if (isinstance(body, dict) and part in body) or (isinstance(body, list) and isinstance(part, int)):
            body = body[part]
    overlaps = {names: len(names.intersection(body)) for names in _nested_fields(model)}
    most = max(overlaps.values(), default=0)
    return {name for names, overlap in overlaps.items() if overlap == most for name in names} - {location[-1]}


@cache
def _nested_fields(model: type[BaseModel]) -> list[frozenset[str]]:
    return [
        frozenset(part.get("properties", ())) for part in model.model_json_schema().get("$defs", {}).values()
    ]


def _pointer(entry: Mapping[str, Any], body: Any) -> str:
    path = []
    for depth, part in enumerate(entry["loc"], start=1):  # the names of union members are mixed in
        in_object = isinstance(body, dict) and part in body
        if in_object or (isinstance(body, list) and isinstance(part, int) and part < len(body)):
            path.append(part)
            body = body[part]
        elif entry["type"] == "missing" and depth == len(entry["loc"]):
            path.append(part)
    if entry["type"].startswith("union_tag") and "()" not in (tag := entry["ctx"]["discriminator"]):
        path.append(tag.strip("'"))
    return "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in path)
