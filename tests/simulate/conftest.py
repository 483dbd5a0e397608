import json
from dataclasses import dataclass, field

import pytest

from service import simulate
from service.core.discovery import declared_in
from service.core.job import Job

KINDS = {kind.example["kind"]: kind for kind in declared_in(simulate, Job)}


@dataclass
class Bench:
    """A workspace that holds tables in memory and notes the progress."""

    tables: dict = field(default_factory=dict)
    progress: list = field(default_factory=list)

    def table(self, dataset_id):
        return self.tables[dataset_id]

    def advance(self, fraction):
        self.progress.append(fraction)

    def cost(self, kind, **request):
        return KINDS[kind](kind=kind, **request).cost(self)

    def run(self, kind, **request):
        """Runs a job as the engine does, with its chunks passed through JSON."""
        job = KINDS[kind](kind=kind, **request)
        chunks = (job.run_chunk(index, self) for index in range(job.cost(self).chunks))
        return job.merge((json.loads(json.dumps(chunk, allow_nan=False)) for chunk in chunks), self)


@pytest.fixture
def bench():
    return Bench()
