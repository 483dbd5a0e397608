"""Runs simulations in this process, without the engine."""

import json
from dataclasses import dataclass, field

import numpy as np

from service import simulate
from service.core.discovery import declared_in
from service.core.job import Job
from service.core.table import Column, Table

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
        outcome = job.merge((json.loads(json.dumps(chunk, allow_nan=False)) for chunk in chunks), self)
        json.dumps([outcome.model_dump(), outcome.records()], allow_nan=False)
        assert outcome.charts()
        return outcome

    def upload(self, **columns):
        """Gives the request's `data` for a table of these columns, where None is a missing cell."""
        built = []
        for name, cells in columns.items():
            if any(isinstance(cell, str) for cell in cells):
                levels = sorted(set(cells) - {None})
                codes = np.array([-1 if cell is None else levels.index(cell) for cell in cells], np.int32)
                built.append(Column(name, "category", np.full(len(cells), np.nan), codes, levels))
            else:
                built.append(Column(name, "number", np.array(cells, dtype=float)))
        self.tables["table"] = Table("digest", len(cells), built)
        return {"dataset": "table"}
