"""A scikit-learn model, as a request names it."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from stability_bounds.advice.inputs.algorithms import Weighted
from stability_bounds.advice.scikit_learn.known import KNOWN, schemas
from stability_bounds.advice.scikit_learn.parameters import Parameters
from stability_bounds.core.model import Flag

Name = Annotated[str, Field(min_length=1, max_length=200)]


def _list_estimators(schema: dict[str, Any]) -> None:
    schema["x-estimators"] = schemas()


class ScikitLearnModel(Weighted):
    """An estimator by its class and parameters. `x-estimators` lists the known ones, with their parameters."""

    model_config = ConfigDict(json_schema_extra=_list_estimators)

    name: Annotated[Name, Field(examples=list(KNOWN))]
    """The class, such as `LogisticRegression`. A name that is not known still gets the held-out answer."""
    params: Annotated[dict[str, Any], Field(max_length=1000, default_factory=dict)]
    """Any part of what `get_params()` gives. The rest take scikit-learn's defaults."""
    fitted_steps: Annotated[list[Name], Field(max_length=1000, default_factory=list)]
    """The classes of a pipeline's earlier steps that are fitted to the training rows, such as `StandardScaler`.
    Scaling, filling gaps, one-hot encoding, selection and projection keep the bounds on the error rate."""
    tuned: Flag = False
    """Whether any parameter was chosen by looking at the training rows, as in a grid search."""
    converged: Flag = True
    """False if the solver stopped at `max_iter`, with a ConvergenceWarning."""

    @field_validator("params")
    @classmethod
    def _are_in_range(cls, params: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        _read(info.data.get("name", ""), params)
        return params

    def read(self) -> tuple[Parameters | None, list[str]]:
        """The parameters with their defaults, if any of them matters, and what could not be read."""
        return _read(self.name, self.params)

    @property
    def parameters(self) -> Parameters | None:
        return self.read()[0]


def _read(name: str, params: dict[str, Any]) -> tuple[Parameters | None, list[str]]:
    parameters = KNOWN[name].parameters if name in KNOWN else None
    return (None, []) if parameters is None else parameters.read(params)
