"""An evaluation's answer and refusals for a terminal, with the command's options for the request's fields."""

import textwrap

from stability_bounds.core.errors import InputError
from stability_bounds.core.wording import quoted, rounded_down, rounded_up, spelt
from stability_bounds.evaluation.answer import Evaluation
from stability_bounds.evaluation.model_output import ModelOutput
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.tables.options import ReadOptions

_WIDTH = 100
_BASELINE_FIELDS = ("score", "prediction", "probabilities", "value", "threshold", "where")


def text_report(evaluation: Evaluation) -> str:
    records = evaluation.shown_records()
    names = [name for name in records[0] if any(record[name] for record in records)]
    table = [names, *([_printable(str(record[name] or "")) for name in names] for record in records)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    gaps = [
        f"The largest gap in {one.metric} by {quoted(one.by)} is between {rounded_down(one.largest_gap.lower)} "
        f"and {rounded_up(one.largest_gap.upper)}."
        for one in evaluation.groups
        if one.of == "model"
    ]
    verdicts = [f"{one.verdict.replace('_', ' ').upper()}: {one.detail}" for one in evaluation.requirements]
    parts = [
        _wrapped([evaluation.statement]),
        "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table),
        _wrapped(gaps),
        _wrapped(evaluation.note_lines()),
        _wrapped([*verdicts, evaluation.verdict()] if verdicts else []),
    ]
    return "\n\n".join(filter(None, parts))


def refusal_text(refusal: InputError) -> str:
    """Led by the option that is to blame, in place of the pointer that leads a refusal of the request's form."""
    pointer = (refusal.pointer or "").removeprefix("/")
    detail = spelt(refusal.detail.removeprefix(f"{pointer}: "), _option)
    field, *inner = pointer.split("/")
    if field in ("model", "baseline", "candidates"):
        inner = [name for name in inner if name in ModelOutput.model_fields]
        return (
            f"{_option(f'{field}.{inner[0]}', None)}: {detail}"
            if inner
            else "the baseline: " * (field == "baseline") + detail
        )
    return f"{_option(field, None)}: {detail}" if field in EvaluationOptions.model_fields else detail


def _option(field: str, value: str | None) -> str:
    owner, _, name = field.rpartition(".")
    if name == "dataset":
        return "--baseline-file"
    if name in ReadOptions.model_fields and name != "name":
        return f"--reading {name}={'...' if value is None else value}"
    if (owner == "baseline" and name in _BASELINE_FIELDS) or (owner, name) == ("model", "where"):
        name = f"{owner}_{name}"
    return f"--{name.replace('_', '-')}" + ("" if value is None else f" {value}")


def _wrapped(sentences: list[str]) -> str:
    lines = (_printable(spelt(sentence, _option)) for sentence in sentences)
    return "\n".join(
        textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def _printable(text: str) -> str:
    """A group's name must not reach the terminal as an escape sequence, or a CI log as a command."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
