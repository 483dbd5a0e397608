"""What the simulations that train have in common."""

from collections.abc import Sequence
from typing import Annotated, Generic, TypeVar

import numpy as np

from stability_bounds.core.algorithms import Descent, Erm, Momentum, Optimiser
from stability_bounds.core.architectures import LINEAR, Architecture
from stability_bounds.core.conditions import require, require_at_most
from stability_bounds.core.errors import LimitExceeded, blaming
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import LARGEST_INTEGER, Whole
from stability_bounds.simulation.setting.data import (
    Data,
    DataSummary,
    SampledTable,
    Source,
    SyntheticData,
    require_room,
    size_pointer,
    source_of,
    stated_size,
)
from stability_bounds.training.network import weight_count
from stability_bounds.training.warm_up import load_kernels
from stability_bounds.work.job import Job, OutcomeT, Workspace

MOST_CHECKPOINTS = 200
MOSTLY_PYTHON_SECONDS = 0.002  # a repeat that is shorter spends little of its time in kernels
Checkpoints = Annotated[int, Whole(1, MOST_CHECKPOINTS)]
AlgorithmT = TypeVar("AlgorithmT", bound=Optimiser | Erm)

_MOST_WEIGHTS = 2_000_000
_DEFAULT_SAMPLE_SIZE = 1000
DATA_STREAM, RUN_STREAM, NEIGHBOUR_STREAM = 0, 1, 2


class Experiment(Job[OutcomeT], Generic[OutcomeT]):
    data: Data = SyntheticData()
    model: Architecture = LINEAR
    loss: Loss = Loss(name="logistic")

    @classmethod
    def warm_up(cls) -> None:
        load_kernels()

    @property
    def datasets(self) -> Sequence[str]:
        return datasets_of(self.data)

    @property
    def n(self) -> int:
        return stated_size(self.data) or _DEFAULT_SAMPLE_SIZE

    def source(self, workspace: Workspace) -> Source:
        """The population, once a sample of it is known to fit."""
        source = source_of(self.data, self.loss, workspace)
        require_room(size_pointer(self.data), self.n, "examples", source.summary.features)
        return source

    def runnable(
        self, algorithm: AlgorithmT, n: int, data: DataSummary, pointer: str = "/algorithm"
    ) -> AlgorithmT:
        """The algorithm with its steps counted, once it is known to be one that can run."""
        check_loss(self.loss)
        if (weights := weight_count(self.model, data.features)) > _MOST_WEIGHTS:
            detail = f"the network has {weights:,} weights, and the limit is {_MOST_WEIGHTS:,}"
            raise LimitExceeded(detail, "/model/hidden")
        if not isinstance(algorithm, Optimiser):
            self._check_minimiser(data)
            return algorithm
        with blaming(pointer):
            batch_size, schedule = algorithm.sampler(n).batch_size, algorithm.in_steps(n).schedule
            require_at_most("batch_size", batch_size, "the limit", LIST_LENGTH)
            require_room("/batch_size", batch_size, "examples in a batch", data.features)
            message = "`epochs` gives {steps} steps, and the limit is 2^53"
            require(schedule.steps <= LARGEST_INTEGER, "epochs", message, steps=schedule.steps)
            if isinstance(algorithm, Momentum):
                require(
                    algorithm.momentum < 1, "momentum", "`momentum` must be below 1, or no step ever fades"
                )
                is_meant = algorithm.momentum > 0 or not algorithm.nesterov
                require(is_meant, "nesterov", "`nesterov` needs a `momentum` above 0")
            _require_moderate("step_size", schedule.sizes(0, 1)[0], schedule.largest)
            for field in ("projection_radius", "clip_norm", "noise_multiplier"):
                _require_moderate(field, getattr(algorithm, field, None) or 1.0)
        return algorithm.model_copy(update={"steps": int(schedule.steps), "epochs": None})

    def _check_minimiser(self, data: DataSummary) -> None:
        loss, least = self.loss, least_solvable_ridge(data)
        require(self.model.name == "linear", "algorithm/name", "erm needs a linear `model`")
        require(loss.family.convex, "loss/name", f"erm needs a convex loss, and {loss.name} is not")
        message = "erm needs a `ridge` of at least 1e-9 feature_norm^2 = {least}, and has {ridge}"
        require(loss.ridge >= least, "loss/ridge", message, least=least, ridge=loss.ridge)


def datasets_of(data: Data | None) -> Sequence[str]:
    return (data.dataset,) if isinstance(data, SampledTable) else ()


def check_loss(loss: Loss) -> None:
    loss.require_single_score()
    _require_moderate("loss/ridge", loss.ridge or 1.0)
    _require_moderate("loss/knee", loss.shape)


def least_solvable_ridge(data: DataSummary) -> float:
    return 1e-9 * data.feature_norm**2


def _require_moderate(field: str, *values: float) -> None:
    """Beyond this range, squares and products of the settings overflow."""
    for value in values:
        require(1e-18 <= value <= 1e18, field, "{value} is outside the range from 1e-18 to 1e18", value=value)


def even_stops(algorithm: Descent, count: int) -> list[int]:
    steps = int(algorithm.schedule.steps)
    return sorted({-(-steps * part // count) for part in range(1, count + 1)})


def geometric_stops(algorithm: Descent, count: int) -> list[int]:
    """From a thousandth of the run to its end."""
    steps = int(algorithm.schedule.steps)
    earlier = np.geomspace(steps, max(1, steps / 1000), count)[1:]
    return sorted({steps, *map(round, earlier)})
