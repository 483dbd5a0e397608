"""A sweep's answer."""

import itertools
from typing import Any

import numpy as np
from pydantic import PrivateAttr

from stability_bounds.bounds.claims import Guarantee
from stability_bounds.catalogue.entries import find
from stability_bounds.catalogue.surface import Refusal
from stability_bounds.catalogue.sweep.chart import sweep_chart
from stability_bounds.catalogue.sweep.grid import SweptGrid
from stability_bounds.catalogue.sweep.request import SweepRequest
from stability_bounds.core.chart import Chart
from stability_bounds.core.model import Cell
from stability_bounds.results import PlottedResult

_MOST_PRINTED_POINTS = 60


class Sweep(PlottedResult):
    """A result at every point of a grid."""

    id: str
    guarantee: Guarantee
    axes: dict[str, list[float]]
    followers: dict[str, list[float]] = {}
    """The values of each input in `follow`, along the axis that it follows."""
    shape: list[int]
    values: list[float | None]
    """Flat and row-major: the last axis varies fastest. A point that fails a condition is null."""
    refusals: list[Refusal]

    _request: SweepRequest = PrivateAttr()

    @classmethod
    def of(cls, swept: SweptGrid) -> "Sweep":
        values: Any = swept.values.ravel()
        if swept.refusals:
            values = np.where(np.isnan(values), np.array(None), values)
        answer = cls.model_construct(
            id=swept.bound.id,
            guarantee=swept.bound.kind(),
            axes={name: axis.tolist() for name, axis in swept.axes.items()},
            followers={name: axis.tolist() for name, axis in swept.followers.items()},
            shape=list(swept.values.shape),
            values=values.tolist(),
            refusals=swept.refusals,
        )
        answer._request = swept.request
        return answer

    def sentence(self) -> str:
        found = [value for value in self.values if value is not None]
        sentences = [
            f"{self.id} was evaluated at {len(self.values):,} points over {' and '.join(self.axes)}."
        ]
        if found:
            sentences.append(f"Its values run from {min(found):.4g} to {max(found):.4g}.")
        sentences += [f"{refusal.count:,} have no value: {refusal.detail}." for refusal in self.refusals]
        return " ".join(sentences)

    def records(self) -> list[dict[str, Cell]]:
        records = []
        for position, value in zip(itertools.product(*map(range, self.shape)), self.values, strict=True):
            place = dict(zip(self.axes, position, strict=True))
            record: dict[str, Cell] = {name: axis[place[name]] for name, axis in self.axes.items()}
            for name, law in self._request.follow.items():
                record[name] = self.followers[name][place[law.input]]
            records.append(record | {"value": value})
        return records

    def shown_records(self) -> list[dict[str, Cell]]:
        return self.records() if len(self.values) <= _MOST_PRINTED_POINTS else []

    def cited(self) -> list[str]:
        return [self.id]

    def charts(self) -> list[Chart]:
        return [sweep_chart(find(self.id), self._request)]
