"""What an evaluation says in words: its verdict, its statement and its assumptions."""

from collections.abc import Iterator, Sequence

from stability_bounds.core.wording import confidence, counted, quoted, rounded_down, rounded_up
from stability_bounds.evaluation.findings import (
    Candidate,
    Comparison,
    EvaluatedFile,
    JudgedRequirement,
    MetricInterval,
)
from stability_bounds.evaluation.metrics import METRICS
from stability_bounds.evaluation.model_output import ModelOutput
from stability_bounds.evaluation.request import RecordedOptions
from stability_bounds.evaluation.sample import Sample
from stability_bounds.tables.values import spell

_MOST_STATED = 4


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def claim(interval: MetricInterval) -> str:
    return f"{interval.subject()} is between {rounded_down(interval.lower)} and {rounded_up(interval.upper)}"


def stated_intervals(
    intervals: Sequence[MetricInterval], chosen: Candidate | None, requirements: Sequence[JudgedRequirement]
) -> list[MetricInterval]:
    """Over all rows: the differences if there are any, and else one model's."""
    overall = [one for one in intervals if one.group is None]
    featured = "difference" if any(one.of == "difference" for one in overall) else overall[0].of
    if featured not in ("model", "difference"):
        featured = chosen.name if chosen else requirements[0].of if requirements else featured
    return [one for one in overall if one.of == featured][:_MOST_STATED]


def on_comparison(
    options: RecordedOptions, found: Sequence[Comparison], files: Sequence[EvaluatedFile]
) -> str:
    model, baseline = model_names(options, files)
    metrics: dict[str, list[str]] = {}
    for one in found:
        metrics.setdefault(one.verdict, []).append(METRICS[one.metric].words)
    undecided = metrics.pop("undecided", None)
    if not metrics:
        return f"These rows cannot tell {model} from {baseline} in {_joined(undecided or [], 'or')}."
    (verdict, first), *others = sorted(metrics.items())
    sentence = (
        f"{model} {'seems' if options.unstated else 'is'} {verdict} than {baseline} in {_joined(first)}"
    )
    sentence += "".join(f", and {verdict} in {_joined(words)}" for verdict, words in others)
    return f"{sentence}." + (
        f" These rows cannot tell them apart in {_joined(undecided, 'or')}." if undecided else ""
    )


def model_names(options: RecordedOptions, files: Sequence[EvaluatedFile]) -> tuple[str, str]:
    """The model and the baseline, each by the first thing that tells it from the other."""
    file_names = dict(zip([None, *options.datasets], (file.name for file in files), strict=False))

    def descriptions(output: ModelOutput, role: str) -> list[object]:
        column = output.columns[0] if isinstance(output.columns[0], str) else None
        at_threshold = column and isinstance(output.threshold, float) and f"{column} at {output.threshold:g}"
        rows = ", ".join(map(spell, output.where.values()))
        return [output.name or column, rows, file_names.get(output.dataset), at_threshold, role]

    both = (descriptions(output, pointer[1:]) for pointer, output in options.outputs.items())
    model, baseline = next(pair for pair in zip(*both, strict=True) if all(pair) and pair[0] != pair[1])
    return quoted(model), quoted(baseline)


def on_choice(
    options: RecordedOptions, candidates: Sequence[Candidate], chosen: Candidate | None, reason: str | None
) -> str:
    if chosen is None:
        return f"No candidate is chosen: {reason}."
    name = quoted(chosen.name) if options.candidates else f"The threshold {spell(chosen.threshold or 0.0)}"
    among = f"the {len(candidates)} candidates"
    if options.require:
        among = f"those shown to meet the requirements ({sum(one.eligible for one in candidates)} of {among})"
    rivals = sum(bool(one.could_be_best) for one in candidates if one is not chosen)
    return (
        f"{name} is chosen, with the best {METRICS[options.metric_of_choice].words} on these rows among {among}. "
        + (
            ""
            if options.require
            else f"{counted(rivals, 'others') if rivals else 'No other'} could be the best."
        )
    ).strip()


def on_intervals(sample: Sample, stated: Sequence[MetricInterval], count: int) -> str:
    """`count` is the number of all the intervals."""
    options, units = sample.options, sample.whole.unit_count
    rows, population = (
        counted(sample.selection.count, "rows"),
        "on new rows" if units is None else "on new units",
    )
    if options.where:
        conditions = [
            f"{quoted(column)} is {quoted(spell(value))}" for column, value in options.where.items()
        ]
        population += f" where {_joined(conditions)}"
    asides = []
    if units is not None:
        rows = f"{counted(units, 'units')} of {rows}"
        is_by_unit = options.most_rows_per_unit is None
        asides.append(
            "each unit counting equally however many rows it has"
            if is_by_unit
            else "each row counting equally"
        )
    if sample.averaged is not None:
        groups = counted(len(sample.averaged.groups.names), "groups")
        whose = "" if sample.averaged.is_listed else " that these rows have"
        asides.append(f"as a mean over the {groups} of {quoted(sample.averaged.column)}{whose}")
    if sample.folds is not None:
        asides.append(f"as a mean over the models of the {counted(len(sample.folds.groups.names), 'folds')}")
    claims = f"{', '.join([population, *asides])}{',' * bool(asides)} {_joined([claim(one) for one in stated], 'and', ',')}"
    if options.unstated:
        return f"As an estimate and not a guarantee, since `{options.unstated}` was not stated, {claims}."
    if (options.looks or 1) > 1:
        rows += f" and at all {options.looks} looks"
    every = "both" if count == 2 else f"all {count:,}"
    together = f"{every} intervals hold together: " * (count > len(stated))
    return f"With probability at least {confidence(options.delta)} over the {rows}, {together}{claims}."


def assumptions(sample: Sample) -> Iterator[str]:
    options = sample.options
    if options.unit is None:
        yield "The rows are independent draws from what the model will meet. No two belong together."
    else:
        yield "The units are independent draws from what the model will meet. Rows within a unit may be alike."
    if options.repeats_are_independent:
        yield "Rows that look like copies are separate cases."
    if options.most_rows_per_unit is not None:
        yield f"No unit can ever have more than {counted(options.most_rows_per_unit, 'rows')}."
    if options.fold is None:
        yield "The models, their thresholds and this request were all fixed without looking at these rows."
    else:
        yield "Each fold's model was fitted and tuned without that fold, and this request was fixed without any."
        yield "Whole units were dealt to the folds by a shuffle that ignored their labels and contents."
        yield "The intervals are for the mean over the folds' models, and not for a model refitted on all rows."
    if options.is_choice:
        yield "The intervals, the eligible candidates and those that could be best are three separate guarantees."
    if (options.looks or 1) > 1:
        yield f"The test runs at most {options.looks} times, on numbers of rows that were fixed without seeing them."
    else:
        yield "The test is run once. Adding rows or changing the model until a gate passes voids it."
    if options.first.kind == "value":
        yield "Every possible value lies in the stated range."
    if (clip := options.first.clip) is not None:
        yield f"A loss larger than {clip:g} counts as {clip:g}."
    if "macro_f1" in options.reported_metrics:
        yield "The classes that macro F1 averages were known without these rows."
    for grouping in sample.groupings_in_use():
        if not grouping.is_listed:
            whole = "" if options.unit is None else ", and every unit lies in one group"
            yield f"Only the groups of {quoted(grouping.column)} that these rows have are covered{whole}."


def _joined(parts: Sequence[str], word: str = "and", comma: str = "") -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])}{comma} {word} {parts[-1]}"
