"""Fits the pilot's model: a blend of ridge models, each tuned by cross-validation.

The models share one encoding, and differ in how hard the penalty holds each feature. Their blend is
linear too. Only rows that no certificate counts are passed here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stability_bounds.certification.tasks.task import Sample, Task
from stability_bounds.core.model import Floats
from stability_bounds.tables.encoding.features import Encoding, NumberInput
from stability_bounds.tables.encoding.sparse import SparseInput
from stability_bounds.tables.table import Rows
from stability_bounds.training.erm.indicators import Indicators
from stability_bounds.training.erm.newton import Factors

_FOLDS = 5
_ENOUGH_VALIDATION_ROWS = 1500
_FIRST_PRECISION = 3.0
_RIDGE_FACTOR = 3.0
_RIDGE_STEPS = 7
_OBJECTIVE_TOLERANCE = 1e-4
_SMALL_GAIN = 4e-4  # of the constant model's misfit
_FINER = 10  # for the model that is kept
_LEAST_GAIN = 1e-3
_WORTHWHILE = 0.999
# A step that leaves less of the misfit than this is far from the best ridge, so the next is doubled.
_STEEP = 0.75
_OUT_OF_REACH, _HOPELESS = 1.5, 3.0  # times the best misfit
_ALIKE_SCALES = 1.5
_LEAST_SHARE = 0.1
_ERROR_WEIGHT = 2.0
_CHEAP_CELLS = 500_000


@dataclass(frozen=True)
class Tuned:
    weights: Floats
    held_out_scores: Floats
    """The first rows' scores, each from a model that was trained without that row."""


@dataclass(frozen=True)
class _Trial:
    gains: Sequence[Floats]
    """For each fold, each feature's freedom: the penalty is on weight/gain, and a gain of 0 drops it."""
    precision: float
    """The ridge times the number of rows."""
    weights: Sequence[Floats]
    scores: Floats
    misfits: Floats
    factors: Factors


class Tuner:
    def __init__(
        self, task: Task, encoding: Encoding, sample: Sample, unit_edges: Rows, *, is_exact: bool
    ) -> None:
        """`unit_edges` are where each unit's rows start, and where the last one's end. No fold splits a unit.

        Unless it `is_exact`, the loss is fitted roughly and in single precision, since nothing is proved of it.
        """
        self._task, self._encoding, self._sample = task, encoding, sample
        self._centre, units = task.constant_model(sample), len(unit_edges) - 1
        self._small_gain, self._is_cheap = 0.0, sample.features.size <= _CHEAP_CELLS
        scores = self._centre[0].size
        # Few numbers part many classes only by bends and large weights, so the searches then try those first.
        numbers = sum(isinstance(entry, NumberInput) for entry in encoding.inputs)
        self._order = -1 if scores > 2 * max(1, numbers) and not encoding.sparse_input else 1
        # Outliers set the targets' scale, so no one width would round off the absolute loss well.
        if not is_exact and task.loss.name != "absolute":
            first = sample[:_ENOUGH_VALIDATION_ROWS]
            constant_misfit = task.misfit(first.features @ self._centre, first.targets).mean()
            self._small_gain = _SMALL_GAIN * float(np.clip(constant_misfit, 1e-3, 1))
            features = Indicators.if_they_pay(sample.features.astype(np.float32), scores)
            self._sample = replace(sample, features=features)
        edges = unit_edges[np.linspace(0, units, min(_FOLDS, units) + 1).astype(int)].tolist()
        self._folds = [slice(*ends) for ends in pairwise(edges) if ends[0] < _ENOUGH_VALIDATION_ROWS]

    def plain(self, ridge: float | None = None) -> Tuned:
        """One model, with the same penalty on every feature."""
        gains = [np.ones(self._encoding.width)] * len(self._folds)
        if ridge is None:
            return self._blend([self._search(gains, _FIRST_PRECISION)])
        return self._blend([self._run(self._training_sets(gains), gains, ridge * len(self._sample.targets))])

    def blended(self) -> Tuned:
        trials: list[_Trial] = []
        for gains in _fixed_gains(self._encoding)[:: self._order]:
            precision = max(trials[0].precision, _FIRST_PRECISION) if trials else _FIRST_PRECISION
            rival = min((trial.misfits.mean() for trial in trials), default=np.inf)
            trials.append(
                self._search([gains] * len(self._folds), precision, trials[0] if trials else None, rival)
            )
        trials.sort(key=lambda trial: trial.misfits.mean())
        for best in trials[: None if self._is_cheap else 1]:
            if best.misfits.mean() > _HOPELESS * trials[0].misfits.mean():
                break
            learnt = [_learnt_gains(self._encoding, best.gains[0], weights) for weights in best.weights]
            # Among many rare words, a few get gains so large that only a strong penalty holds them.
            precision = max(best.precision, _FIRST_PRECISION if self._encoding.sparse_input else 0.0)
            trials.append(self._search(learnt, precision, best))
        return self._blend(trials)

    def _blend(self, trials: Sequence[_Trial]) -> Tuned:
        """Weighs each trial by how many standard errors it lies behind the best."""
        targets = self._sample.targets[: self._folds[-1].stop]
        mistakes = [self._sample.weighted(self._task.errors(trial.scores, targets)) for trial in trials]
        behind = np.array([trial.misfits for trial in trials]) + _ERROR_WEIGHT * np.array(mistakes)
        behind -= behind[behind.mean(axis=1).argmin()]
        errors = behind.std(axis=1) / np.sqrt(behind.shape[1]) + 1e-12
        shares = np.exp(-behind.mean(axis=1) / errors)
        shares[shares < _LEAST_SHARE] = 0.0
        kept = [(share, trial) for share, trial in zip(shares / shares.sum(), trials, strict=True) if share]
        weights = np.sum([share * self._refit(trial) for share, trial in kept], axis=0)
        return Tuned(weights, np.sum([share * trial.scores for share, trial in kept], axis=0))

    def _refit(self, trial: _Trial) -> Floats:
        gains = np.mean(trial.gains, axis=0)
        sample = _scaled(self._sample, gains)
        start = np.mean(trial.weights, axis=0)
        return self._fit(sample, gains, trial.precision, start, trial.factors, self._small_gain / _FINER)

    def _search(
        self, gains: Sequence[Floats], precision: float, other: _Trial | None = None, rival: float = np.inf
    ) -> _Trial:
        """Moves the ridge one way, or else the other, for as long as that helps.

        `other` has other gains, and gives a start. `rival` is a misfit that must stay within reach.
        """
        sets = self._training_sets(gains)
        if other is not None:
            freed = [
                np.minimum(own / np.maximum(old, _LEAST_GAIN), 1.0)
                for own, old in zip(gains, other.gains, strict=True)
            ]
            starts = [(weights.T * share).T for weights, share in zip(other.weights, freed, strict=True)]
            other = replace(other, weights=starts, factors=[])
        best = first = last = self._run(sets, gains, precision, other)
        for factor in (_RIDGE_FACTOR, 1 / _RIDGE_FACTOR)[:: self._order]:
            steps_left, stride = _RIDGE_STEPS, 1
            while steps_left and self._has_errors(best):
                precision = best.precision * factor**stride
                last = trial = self._run(sets, gains, precision, _extrapolated(best, last, precision))
                before, misfit = best.misfits.mean(), trial.misfits.mean()
                if misfit >= _WORTHWHILE * before - _OBJECTIVE_TOLERANCE:
                    if stride == 1:
                        break
                    stride = 1
                    continue
                best, last, steps_left = trial, best, steps_left - stride
                if misfit - (before - misfit) * steps_left / stride > _OUT_OF_REACH * rival:
                    break  # even if the gains did not shrink
                stride = min(steps_left, 2) if misfit < _STEEP**stride * before else 1
            if best is not first:
                break
        return best

    def _has_errors(self, trial: _Trial) -> bool:
        """Classes that are parted without an error gain nothing from a weaker ridge, which is ever slower to fit."""
        return bool(self._task.errors(trial.scores, self._sample.targets[: len(trial.scores)]).any())

    def _training_sets(self, gains: Sequence[Floats]) -> list[Sample]:
        return [
            _scaled(self._sample.without(fold), own) for fold, own in zip(self._folds, gains, strict=True)
        ]

    def _run(
        self, sets: Sequence[Sample], gains: Sequence[Floats], precision: float, near: _Trial | None = None
    ) -> _Trial:
        weights: list[Floats] = []
        factors = list(near.factors) if near else []
        for fold, sample in enumerate(sets):
            start = near.weights[fold] if near else weights[-1] if weights else self._centre
            weights.append(self._fit(sample, gains[fold], precision, start, factors, self._small_gain))
        features = self._sample.features
        parts = [
            features[fold] @ w.astype(features.dtype) for fold, w in zip(self._folds, weights, strict=True)
        ]
        scores = np.concatenate(parts, dtype=np.float64)
        misfits = self._sample.weighted(self._task.misfit(scores, self._sample.targets[: len(scores)]))
        return _Trial(gains, precision, weights, scores, misfits, factors)

    def _fit(
        self,
        scaled: Sample,
        gains: Floats,
        precision: float,
        start: Floats,
        factors: Factors,
        small_gain: float,
    ) -> Floats:
        used = gains > 0
        ridge = precision / len(scaled.targets)
        tolerance = float(np.sqrt(2 * _OBJECTIVE_TOLERANCE / ridge))
        first = (start[used].T / gains[used]).T
        found = self._task.train(scaled, ridge, self._centre[used], first, tolerance, factors, small_gain)
        weights = np.zeros_like(self._centre)
        weights[used] = (found.weights.T * gains[used]).T
        return weights


def _extrapolated(near: _Trial, other: _Trial, precision: float) -> _Trial:
    """A start for this precision, since the weights are nearly linear in its logarithm."""
    if other is near:
        return near
    reach = np.log(precision / near.precision) / np.log(near.precision / other.precision)
    pairs = zip(near.weights, other.weights, strict=True)
    return replace(near, weights=[own + reach * (own - others) for own, others in pairs])


def _scaled(sample: Sample, gains: Floats) -> Sample:
    if (gains == 1).all():
        return sample
    features, kept = sample.features, gains[gains > 0].astype(sample.features.dtype)
    if isinstance(features, Indicators):
        features = features.scaled(gains)
    elif isinstance(features, np.ndarray):
        features = features.T[gains > 0].T  # column by column
        features *= kept
    else:
        features = features.copy() if gains.all() else features[:, gains > 0]
        features.data *= kept[features.indices]
    return replace(sample, features=features)


def _fixed_gains(encoding: Encoding) -> list[Floats]:
    """Straight lines in standardised numbers; the same in raw numbers, as suits pixels; and everything."""
    straight, scales = np.ones(encoding.width), np.zeros(encoding.width)
    start = 0
    for entry in encoding.inputs:
        if isinstance(entry, NumberInput):
            scales[start] = entry.scale
            straight[start + 1 : start + 1 + len(entry.offsets)] = 0.0
        elif isinstance(entry, SparseInput):
            scales[start : start + entry.width] = entry.scales
        start += entry.width
    choices = [straight]
    numbers = scales[scales > 0]
    if len(numbers) and numbers.max() > _ALIKE_SCALES * numbers.min():
        choices.append(np.where(scales > 0, _relative(scales, numbers), straight))
    if not straight.all():
        choices.append(np.ones(encoding.width))
    return choices


def _learnt_gains(encoding: Encoding, gains: Floats, weights: Floats) -> Floats:
    """Frees the columns that earned large weights and holds the others back, much as a group lasso does."""
    widths = [entry.width for entry in encoding.single_inputs]
    widths += [1] * (encoding.width - 1 - sum(widths))  # of the sparse columns
    squares = np.square(weights[:-1]).reshape(len(gains) - 1, weights[-1].size).sum(axis=1)
    owners = np.repeat(np.arange(len(widths)), widths)
    sizes = np.sqrt(np.bincount(owners, squares) / np.maximum(np.bincount(owners, gains[:-1] > 0), 1))[owners]
    return np.append(_relative(sizes, sizes) * (gains[:-1] > 0), 1.0) if sizes.any() else gains


def _relative(sizes: Floats, reference: Floats) -> Floats:
    """`sizes` over the root mean square of `reference`, kept far enough from 0 to divide by."""
    largest = reference.max()
    return np.asarray(np.maximum(sizes / largest / np.sqrt(np.mean((reference / largest) ** 2)), _LEAST_GAIN))
