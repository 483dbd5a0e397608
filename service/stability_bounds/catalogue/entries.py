"""Every declared result, and its entry for readers and forms."""

import inspect
import json
import math
from difflib import get_close_matches
from functools import cache
from typing import Any, Literal

from stability_bounds import bounds
from stability_bounds.bounds.claims import DERIVED, PAPER, SLIDES, Claim, Guarantee, Source
from stability_bounds.bounds.declaration import Bound
from stability_bounds.catalogue.bibliography import REFERENCES, Reference
from stability_bounds.core.discovery import declared_in
from stability_bounds.core.errors import NotFound
from stability_bounds.core.model import LARGEST, SMALLEST, Cell, Model
from stability_bounds.core.schedules import PowerSchedule
from stability_bounds.results import Displayed

_WORKS = (DERIVED, PAPER, SLIDES)


def _place(bound: type[Bound]) -> tuple[int, int]:
    """By source, with the baselines last, and then by quantity."""
    return (*_WORKS, bound.source.work).index(bound.source.work), list(Claim).index(bound.claim)


_DECLARED = (bound for bound in declared_in(bounds, Bound) if "id" in vars(bound))
BOUNDS: dict[str, type[Bound]] = {bound.id: bound for bound in sorted(_DECLARED, key=_place)}


class Input(Model):
    name: str
    description: str
    types: list[Literal["integer", "number", "boolean", "string", "array", "object"]]
    """The JSON types that it takes. One that takes a number can be swept and solved for."""
    required: bool
    default: float | bool | str | None = None
    choices: list[str] | None = None
    minimum: float | None = None
    maximum: float | None = None

    @property
    def is_whole(self) -> bool:
        return "integer" in self.types


class Entry(Displayed):
    """What a result of the catalogue states, assumes and takes."""

    id: str
    summary: str
    source: Source
    quantity: Claim
    guarantee: Guarantee
    statement: str
    """In LaTeX."""
    assumptions: list[str]
    corrections: list[str]
    """Where the served result differs from the printed text."""
    inputs: list[Input]
    example: dict[str, Any]
    """A valid request body."""
    bibtex: str
    """How to cite the result: the paper that first proved it, and then any talk that it is taken from."""

    def sentence(self) -> str:
        inputs = [
            f"  {field.name}{'' if field.required else ' (optional)'}: {field.description}"
            for field in self.inputs
        ]
        example = " ".join(
            f"{name}={json.dumps(value, separators=(',', ':'))}" for name, value in self.example.items()
        )
        heading = f"{self.summary} ({self.source.work}: {self.source.result}.)"
        assumptions = [f"  {assumption}" for assumption in self.assumptions]
        return "\n".join([heading, "Assumptions:", *assumptions, "Inputs:", *inputs, f"Example: {example}"])

    def records(self) -> list[dict[str, Cell]]:
        return [field.model_dump(include={"name", "required", "default"}) for field in self.inputs]


def find(bound_id: str) -> type[Bound]:
    if bound_id not in BOUNDS:
        mistyped = str(bound_id)[:80]
        nearest = ", ".join(get_close_matches(mistyped, BOUNDS, cutoff=0))
        raise NotFound(f"there is no bound {mistyped!r}; the nearest ids are {nearest}")
    return BOUNDS[bound_id]


def references(bound_id: str) -> list[Reference]:
    bound = BOUNDS[bound_id]
    return [reference for work in (bound.origin, bound.source.work) if work for reference in REFERENCES[work]]


def legend_label(bound_id: str) -> str:
    return f"{references(bound_id)[0].author_and_year}: {bound_id}"


def summary(bound: type[Bound]) -> str:
    return inspect.cleandoc(bound.__doc__ or "").partition("\n")[0]


@cache
def entry(bound_id: str) -> Entry:
    bound = find(bound_id)
    schema = bound.model_json_schema()
    inputs = [_input(name, schema) for name in schema["properties"]]
    return Entry(
        id=bound.id,
        summary=summary(bound),
        source=bound.source,
        quantity=bound.claim,
        guarantee=bound.guarantee,
        statement=bound.latex,
        assumptions=[assumption.value for assumption in bound.assumes],
        corrections=list(bound.corrections),
        inputs=sorted(inputs, key=lambda field: (not field.required, field.name not in bound.example)),
        example=bound.example,
        bibtex="".join(reference.bibtex for reference in references(bound_id)),
    )


@cache
def numeric_inputs(bound_id: str) -> dict[str, Input]:
    """What can be swept or solved for, with dotted names for the numbers of a schedule."""
    inputs = {field.name: field for field in entry(bound_id).inputs if field.minimum is not None}
    if "step_size" in inputs and "object" in inputs["step_size"].types:
        schema = PowerSchedule.model_json_schema()
        inputs |= {f"step_size.{name}": _input(name, schema) for name in schema["properties"]}
    return inputs


def _input(name: str, schema: dict[str, Any]) -> Input:
    parts = _parts(schema["properties"][name], schema.get("$defs", {}))
    ends = {}
    if number := next((part for part in parts if part.get("type") in ("number", "integer")), None):
        below = math.nextafter(number["exclusiveMaximum"], 0) if "exclusiveMaximum" in number else LARGEST
        ends = {"minimum": number.get("minimum", SMALLEST), "maximum": number.get("maximum", below)}
    return Input(
        **ends,
        name=name,
        description=" ".join(next(part["description"] for part in parts if "description" in part).split()),
        types=[part["type"] for part in parts if part.get("type", "null") != "null"],
        required=name in schema.get("required", ()),
        default=parts[0].get("default"),
        choices=next((part["enum"] for part in parts if "enum" in part), None),
    )


def _parts(schema: dict[str, Any], definitions: dict[str, Any]) -> list[dict[str, Any]]:
    """A schema followed by all its alternatives."""
    inner = schema.get("anyOf") or schema.get("oneOf") or []
    if "$ref" in schema:
        inner = [definitions[schema["$ref"].rpartition("/")[2]]]
    return [schema, *(part for option in inner for part in _parts(option, definitions))]
