"""What the gate must know of each route. It is read from the route's own declaration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import get_args, get_origin
from urllib.parse import parse_qsl

from fastapi import FastAPI
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import RouteContext, iter_route_contexts
from fastapi.sse import EventSourceResponse

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import quoted
from stability_bounds.server.api.access import current_owner
from stability_bounds.server.api.quick import OftenQuickRoute

_LONGEST_REMEMBERED_PATH = 200


@dataclass(frozen=True)
class Rule:
    route: str
    """The path's template."""
    is_quick: bool = False
    often_quick: OftenQuickRoute | None = None
    is_private: bool = False
    """Whether it works on an owner's stored data."""
    is_stream: bool = False
    takes_json: bool = False
    takes_file: bool = False
    """Whether it reads its body itself, and declares that in `openapi_extra`."""
    parameters: frozenset[str] | None = None
    """The names that its query may have, or None for any."""
    lists: frozenset[str] = frozenset()
    """Those of them that may be repeated."""
    allowed_methods: str | None = None
    """The methods that the path has. It is set when the path exists but not with this method."""

    def checked_query(self, query: bytes) -> dict[str, str]:
        if self.parameters is None or not query:
            return {}
        seen: dict[str, str] = {}
        for name, value in parse_qsl(query.decode("latin-1"), keep_blank_values=True):
            if name not in self.parameters:
                known = ", ".join(f"`{one}`" for one in sorted(self.parameters)) or "none"
                detail = f"The query parameter {quoted(name)} is not known. This route takes: {known}."
                raise InputError(detail, "/" + name[:64].replace("~", "~0").replace("/", "~1"))
            if name in seen and name not in self.lists:
                raise InputError(
                    f"The query parameter `{name}` takes one value, and is repeated.", f"/{name}"
                )
            seen[name] = value
        return seen


_UNMATCHED = Rule("unmatched", is_quick=True)


class Rules:
    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._remembered = lru_cache(maxsize=1024)(self._search)

    @cached_property
    def table(self) -> list[tuple[re.Pattern[str], set[str], Rule]]:
        routes = iter_route_contexts(self._app.routes)
        return [(route.path_regex, _methods(route), _rule(route)) for route in routes]

    def find(self, method: str, path: str) -> Rule:
        return (self._remembered if len(path) <= _LONGEST_REMEMBERED_PATH else self._search)(method, path)

    def _search(self, method: str, path: str) -> Rule:
        on_path = [(methods, rule) for pattern, methods, rule in self.table if pattern.match(path)]
        for methods, rule in on_path:
            if method in methods:
                return rule
        if not on_path:
            return _UNMATCHED
        allowed = {name for methods, _ in on_path for name in methods}
        return Rule(on_path[0][1].route, allowed_methods=", ".join(sorted(allowed)))


def _methods(route: RouteContext) -> set[str]:
    methods = route.methods or set()
    return methods | {"HEAD"} if "GET" in methods else methods


def _rule(route: RouteContext) -> Rule:
    path = str(route.path)
    dependant: Dependant | None = getattr(route, "dependant", None)
    if dependant is None:  # not one of FastAPI's own routes, so nothing is known of it
        return Rule(path, takes_json="GET" not in _methods(route))
    query = [field for field in get_flat_params(dependant) if _is_in_query(field.field_info)]
    calls = [part.call for part in _with_dependencies(dependant)]
    takes_file = "requestBody" in (route.openapi_extra or {}) and route.body_field is None
    return Rule(
        path,
        is_quick=getattr(route.endpoint, "is_quick", False),
        often_quick=route.original_route if isinstance(route.original_route, OftenQuickRoute) else None,
        is_private=current_owner in calls,
        is_stream=route.response_class is EventSourceResponse,
        takes_json=not takes_file and (route.body_field is not None or "GET" not in _methods(route)),
        takes_file=takes_file,
        parameters=frozenset(field.alias for field in query) if path.startswith("/v1/") else None,
        lists=frozenset(field.alias for field in query if _is_list(field.field_info.annotation)),
    )


def _is_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, get_args(annotation)))


def _is_in_query(declaration: object) -> bool:
    """The fields of a model that stands for the whole query do not say where they are."""
    return getattr(declaration, "in_", Query.in_) == Query.in_


def _with_dependencies(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for dependency in dependant.dependencies:
        yield from _with_dependencies(dependency)
