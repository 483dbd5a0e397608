"""The base of every request and answer, and the scalar types that they are made of."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

LARGEST_INTEGER = 2**53 - 1  # exact in float64, and so in JavaScript
SMALLEST_DELTA = 1e-300
SMALLEST, LARGEST = 1e-50, 1e50  # products of a few constants in this range neither overflow nor vanish

# One number or an array of them. Formulas take both alike, which NumPy's stubs cannot express.
Real: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Cell: TypeAlias = str | int | float | bool | None


class Model(BaseModel):
    """Immutable, finite, and with no unknown fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


@dataclass(frozen=True)
class Whole:
    """Marks an integer in a range. `1e6` counts as one; `true` and `"5"` do not."""

    least: int = 0
    most: int = LARGEST_INTEGER

    def __get_pydantic_core_schema__(self, _source: Any, _handler: GetCoreSchemaHandler) -> CoreSchema:
        number = core_schema.float_schema(strict=True, ge=self.least, le=self.most)
        return core_schema.chain_schema([number, core_schema.int_schema()])

    def __get_pydantic_json_schema__(
        self, core: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return handler(core) | {"type": "integer", "minimum": self.least, "maximum": self.most}


def _below_half(delta: float) -> float:
    if delta >= 0.5:
        raise ValueError(
            "this is the chance that the bound fails, and must be below 0.5; for 95% confidence give 0.05"
        )
    return delta


Number = Annotated[float, Field(strict=True)]
Positive = Annotated[float, Field(strict=True, gt=0)]
Scale = Annotated[float, Field(strict=True, ge=SMALLEST, le=LARGEST)]
Amount = Annotated[float, Field(strict=True, ge=0, le=LARGEST)]
NonNegative = Annotated[float, Field(strict=True, ge=0)]
Fraction = Annotated[float, Field(strict=True, ge=0, le=1)]
OpenFraction = Annotated[float, Field(strict=True, gt=0, lt=1)]
Count = Annotated[int, Whole(1)]
Natural = Annotated[int, Whole(0)]
Flag = Annotated[bool, Field(strict=True)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
SmallDelta = Annotated[
    float,
    Field(strict=True, ge=SMALLEST_DELTA, json_schema_extra={"exclusiveMaximum": 0.5}),
    AfterValidator(_below_half),
]
