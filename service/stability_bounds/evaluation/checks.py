"""Signs that the rows are not what an evaluation takes them for: refusals, and notes."""

from collections.abc import Iterator, Sequence

import numpy as np

from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats
from stability_bounds.core.wording import counted, listed, quoted, rounded
from stability_bounds.evaluation.classes import similar_names
from stability_bounds.evaluation.copies import refuse_copied_rows
from stability_bounds.evaluation.findings import EvaluationNote, MetricInterval
from stability_bounds.evaluation.sample import Sample
from stability_bounds.evaluation.selection import Selection
from stability_bounds.evaluation.statement import capitalised
from stability_bounds.tables.units import likely_units, on_likely_units

_FEWEST_SUMMED = 5
_MOST_SUMMARY_ROWS = 3
_MOST_DECIMALS = 6


def check_rows(selection: Selection) -> None:
    label = selection.label
    columns = [*([] if label is None else [label]), *selection.output_columns]
    numeric = [column.numbers for column in columns if column.type == "number"]
    count = selection.count
    # A summary stands above the rows that it sums, or among the last few below them.
    splits = [(0, slice(1, None)), *((at, slice(at)) for at in range(count - _MOST_SUMMARY_ROWS, count))]
    for at, others in splits if numeric and count >= _FEWEST_SUMMED + _MOST_SUMMARY_ROWS else ():
        if all(_summarises(float(numbers[at]), numbers[others]) for numbers in numeric):
            cells = selection.output_cells[0]
            remedy = "remove it" if at == 0 else f"remove it, or say `skip_last_rows={count - at}`"
            raise InputError(
                f"{cells.row(at)} is the sum or the mean of the other rows, so it seems to be a summary and no "
                f"case; {remedy}. If it is a case, move it to the middle of the table",
                cells.pointer,
            )
    refuse_copied_rows(selection)


def _summarises(value: float, others: Floats) -> bool:
    """Whether the value is the others' sum or mean, and none of theirs."""
    with np.errstate(all="ignore"):
        if np.isnan(total := float(others.sum())):
            total = float((others := others[~np.isnan(others)]).sum())
    if not (len(others) and np.isfinite(total) and np.isfinite(value)):
        return False
    miss = min(abs(value - total), abs(value - total / len(others)))
    # A mean may have been rounded, which shows where it has more decimals than any other row.
    decimals = next(
        (count for count in range(_MOST_DECIMALS) if round(value, count) == value), _MOST_DECIMALS
    )
    is_rounded = (
        decimals > 0 and miss <= 0.5 * 10.0**-decimals and (others.round(decimals - 1) == others).all()
    )
    return bool((is_rounded or miss <= 1e-12 * abs(value)) and not (others == value).any())


def notes(sample: Sample, intervals: Sequence[MetricInterval], featured: str) -> Iterator[EvaluationNote]:
    """Of many candidates, only the `featured` one gets notes on its intervals."""
    yield from _on_tables(sample)
    yield from sample.notes
    for grouping in sample.groupings_in_use():
        column = quoted(grouping.column)
        if grouping is not sample.classes and (alike := similar_names(grouping.groups.names)):
            detail = f"{listed(alike[0])} differ only in case, spaces or a full stop, and count as different groups of {column}."
            yield EvaluationNote(kind="similar_groups", detail=detail)
        if outside := int(np.count_nonzero(grouping.groups.codes < 0)):
            fate = "do not count" if grouping is sample.averaged else "count overall"
            detail = f"No listed group of {column} holds {counted(outside, 'rows')}, which {fate}."
            yield EvaluationNote(kind="unlisted_groups", detail=detail)
    for one in intervals:
        if one.group is None and one.of in {"model", "baseline", featured} - {"difference"}:
            yield from _on_interval(one)
    if wide := sum(interval.note is not None for interval in intervals):
        detail = (
            f"{wide:,} of {counted(len(intervals), 'intervals')} {'is' if wide == 1 else 'are'} wide for want of "
            "rows. Four times the rows about halve a width. Fewer metrics and groups narrow it a little."
        )
        yield EvaluationNote(kind="wide_intervals", detail=detail)


def _on_tables(sample: Sample) -> Iterator[EvaluationNote]:
    for table in sample.selection.tables.values():
        yield from (EvaluationNote(kind="reading", detail=note.sentence) for note in table.notes)
    if sample.options.unit is None and (found := likely_units(sample.selection.unused, ())):
        detail = f"{on_likely_units(found)} If they are different runs or scorings, keep one with `where`."
        yield EvaluationNote(kind="possible_units", detail=detail)


def _on_interval(one: MetricInterval) -> Iterator[EvaluationNote]:
    if one.metric == "auc" and one.upper < 0.5:
        detail = (
            f"{capitalised(one.subject())} is worse than chance. Check that the scores are higher for the "
            "positive label, and are not the other class's probabilities."
        )
        yield EvaluationNote(kind="reversed_scores", detail=detail)
    if one.metric == "macro_f1":
        detail = "The interval of macro F1 is wide, since it averages those of the classes."
        yield EvaluationNote(kind="wide_intervals", detail=detail)
    if one.clipped:
        value = "unknown or infinite" if one.observed_unclipped is None else rounded(one.observed_unclipped)
        detail = (
            f"The `clip` cut the loss of {counted(one.clipped, 'rows')}. Without it, "
            f"{one.subject().replace('clipped ', '', 1)} on these rows is {value}, which no interval covers."
        )
        yield EvaluationNote(kind="clipped", detail=detail)
