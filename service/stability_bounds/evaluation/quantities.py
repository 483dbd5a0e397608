"""One model's metric, or the difference between two models' metrics, as a statistic on any rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stability_bounds.bounds.baselines.bounded_mean.ratio import Pairs
from stability_bounds.core.model import Floats, Real
from stability_bounds.evaluation.blocks import (
    auc_blocks,
    blocks_are_narrower,
    deal_seeds,
    group_blocks,
    observed_auc,
)
from stability_bounds.evaluation.metrics import METRICS, MetricName, Outputs, RowRatio
from stability_bounds.evaluation.statistics import (
    Average,
    DifferenceOfRoots,
    Ratio,
    Statistic,
    UnpairedDifference,
)
from stability_bounds.evaluation.subsets import Grouping, Subset
from stability_bounds.tables.table import Rows


@dataclass(frozen=True)
class MetricOfModels:
    name: MetricName
    models: Sequence[Outputs]
    """One model, or the two whose difference is wanted."""
    classes: Grouping | None = None
    seed: int = 0

    @property
    def scale(self) -> float:
        """The width of one model's range."""
        metric = METRICS[self.name]
        if metric.ratio is None or metric.is_proportion:
            return 1.0
        metric_of = metric.ratio(self.models[0].take(np.zeros(1, np.int64))).scaling(metric.outer)
        return metric_of(1.0) - metric_of(0.0)

    def on(self, subset: Subset) -> Statistic:
        metric = METRICS[self.name]
        if self.name == "auc":
            return self._auc(subset)
        if len(self.models) == 2 and (metric.outer or not metric.shares_denominator):
            model, baseline = (replace(self, models=[one]).on(subset) for one in self.models)
            if self.name != "root_mean_squared_error":
                return UnpairedDifference(model, baseline)
            return DifferenceOfRoots(model, baseline, replace(self, name="squared_error").on(subset))
        if self.name == "balanced_accuracy":
            assert self.classes is not None
            return replace(self, name="accuracy").mean_over(self.classes, subset)
        if self.name == "macro_f1":
            f1 = replace(self, name="f1")
            parts = [f1.of_class(at).on(rows) for at, rows in enumerate(self.rows_of_classes(subset))]
            return Average(parts, len(self.models[0].labels[subset.rows]))
        ratio = self._ratio(subset.rows)
        pairs = Pairs.of(subset.per_unit(ratio.a), subset.per_unit(ratio.b))
        return Ratio([pairs], ratio.scaling(metric.outer), pairs.observed, int(np.count_nonzero(ratio.b)))

    def mean_over(self, grouping: Grouping, subset: Subset) -> Statistic:
        """By blocks where they apply and the groups' sizes favour them, and else by the groups' own intervals."""
        groups = subset.split(grouping)
        if self._suits_blocks(groups[0]):
            ratio = self._ratio(slice(None))
            values = [_unit_values(group, ratio) for group in groups]
            if blocks_are_narrower(sizes := tuple(map(len, values))):
                observed = float(np.mean([one.mean() for one in values]))
                rows = sum(int(np.count_nonzero(ratio.b[group.rows])) for group in groups)
                deals = [
                    Pairs.of(group_blocks(values, seed)) for seed in deal_seeds(sizes, values, self.seed)
                ]
                return Ratio(deals, ratio.scaling(), observed, rows)
        parts = [self.on(group) for group in groups]
        return Average(parts, sum(part.rows for part in parts))

    def of_class(self, position: int) -> Self:
        return replace(self, models=[replace(one, positive_class=position) for one in self.models])

    def rows_of_classes(self, subset: Subset) -> list[Subset]:
        """For each class, the rows that have it as label or prediction. No other row moves its metrics."""
        assert self.classes is not None
        models, count = [one.take(subset.rows) for one in self.models], len(self.classes.groups.names)
        columns = [models[0].labels, *(one.predicted for one in models)]
        split = []
        for at, codes in enumerate(columns):
            is_new = np.all([codes != earlier for earlier in columns[:at]], axis=0)
            split.append(subset.rows_by_code(np.where(is_new, codes, -1), count))
        return [Subset(np.concatenate(parts), subset.units) for parts in zip(*split, strict=True)]

    def _suits_blocks(self, group: Subset) -> bool:
        """Whether the metric is a plain mean over units, each of which lies in one group."""
        metric = METRICS[self.name]
        if metric.ratio is None or metric.outer or metric.over_classes or not metric.shares_denominator:
            return False
        return group.units is None or (metric.is_mean and group.units_count_equally)

    def _ratio(self, rows: Rows | slice) -> RowRatio:
        of_outputs = METRICS[self.name].ratio
        assert of_outputs is not None
        model, *baseline = (of_outputs(one.take(rows)) for one in self.models)
        return model.minus(baseline[0]) if baseline else model

    def _auc(self, subset: Subset) -> Ratio:
        positive = self.models[0].positive[subset.rows]
        scores = [one.scores[subset.rows] for one in self.models]
        sizes = [int(np.count_nonzero(members)) for members in (positive, ~positive)]
        rows, deals = min(sizes), []
        for seed in deal_seeds(sizes, scores, self.seed):
            drawn = subset.one_row_of_each_unit([positive, *scores], seed)
            blocks = auc_blocks([one[drawn] for one in scores], positive[drawn], seed)
            deals.append(Pairs.of(_auc_share(blocks)))
        observed = (
            _auc_share([observed_auc(one, positive, subset.weights) for one in scores]) if rows else None
        )
        metric_of = float if len(scores) == 1 else lambda share: 2 * share - 1
        return Ratio(deals, metric_of, observed, rows)


def _auc_share(aucs: Sequence[Real]) -> Real:
    """One model's AUC, or the difference of two scaled to [0, 1]."""
    return aucs[0] if len(aucs) == 1 else (aucs[0] - aucs[1] + 1) / 2


def _unit_values(group: Subset, ratio: RowRatio) -> Floats:
    a, b = ratio.a[group.rows], ratio.b[group.rows]
    values = a[b > 0] if group.units is None else group.per_unit(a)
    return np.asarray(values, np.float64)
