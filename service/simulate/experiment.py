"""What the simulations that train have in common."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Generic

import numpy as np

from service.core.algorithms import Algorithm, Descent, Erm
from service.core.conditions import require
from service.core.errors import InvalidInput
from service.core.job import Job, OutcomeT, Workspace
from service.core.limits import LIST_LENGTH
from service.core.losses import Loss
from service.core.model import Whole
from service.simulate.data import Data, SampledTable, SyntheticData

Checkpoints = Annotated[int, Whole(1, 200)]
Repeats = Annotated[int, Whole(2)]

DEFAULT_SAMPLE_SIZE = 1000
DATA_STREAM, RUN_STREAM = 0, 1


class Experiment(Job[OutcomeT], Generic[OutcomeT]):
    data: Data = SyntheticData()
    loss: Loss = Loss(name="logistic")

    @property
    def datasets(self) -> Sequence[str]:
        return (self.data.dataset,) if isinstance(self.data, SampledTable) else ()


@dataclass
class Meter:
    """Reports a chunk's progress, given that of the piece in hand."""

    workspace: Workspace
    start: float = 0.0
    share: float = 0.0

    def pieces(self, pieces: range) -> Iterator[int]:
        self.share = 1 / len(pieces)
        for done, piece in enumerate(pieces):
            self.start = done * self.share
            self.pulse()
            yield piece

    def __call__(self, fraction: float) -> None:
        self.workspace.advance(min(1.0, self.start + fraction * self.share))

    def pulse(self) -> None:
        self(0.0)


@contextmanager
def blaming(parent: str) -> Iterator[None]:
    """Places the fields that a refusal names under this part of the request."""
    try:
        yield
    except InvalidInput as error:
        error.pointer = parent + (error.pointer or "")
        raise


def check_algorithm(algorithm: Algorithm, loss: Loss, n: int) -> None:
    if isinstance(algorithm, Erm):
        require(loss.family.convex, "loss/name", f"erm needs a convex loss, and {loss.name} is not")
        require(loss.ridge > 0, "loss/ridge", "erm needs a ridge above 0")
        return
    with blaming("/algorithm"):
        size = algorithm.sampler(n).batch_size
        require(size <= LIST_LENGTH, "batch_size", "batch_size exceeds the limit of {most}", most=LIST_LENGTH)
        smallest = algorithm.schedule.sizes(0, 1)[0]
        require(smallest >= 1e-100, "step_size", "the first step size {size} is below 1e-100", size=smallest)


def even_stops(algorithm: Descent, count: int) -> list[int]:
    steps = int(algorithm.schedule.steps)
    return sorted({-(-steps * part // count) for part in range(1, count + 1)})


def geometric_stops(algorithm: Descent, count: int) -> list[int]:
    """From a thousandth of the run to its end."""
    steps = int(algorithm.schedule.steps)
    earlier = np.geomspace(steps, max(1, steps / 1000), count)[1:]
    return sorted({steps, *map(round, earlier)})
