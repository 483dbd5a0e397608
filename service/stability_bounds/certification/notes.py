"""What a user should check before relying on a certificate. Notes may read every row, and change nothing."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from stability_bounds.core.model import Model
from stability_bounds.core.wording import listed, quoted, rounded_up
from stability_bounds.tables.checks import similar_labels
from stability_bounds.tables.copies import count_repeats, row_digests
from stability_bounds.tables.description import DatasetNote
from stability_bounds.tables.encoding.cells import present
from stability_bounds.tables.encoding.features import Encoding
from stability_bounds.tables.encoding.labels import ClassLabels, NumberLabels
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.table import Column, Rows, Table, column_names, dense_columns
from stability_bounds.tables.units import likely_units, on_likely_units
from stability_bounds.tables.values import DATE

_MANY_DUPLICATES = 0.05
_SHOWN = 5


class CertificateNote(Model):
    kind: Literal[
        "no_better_than_majority",
        "missed_class",
        "possible_units",
        "randomised",
        "earlier_certificates",
        "duplicate_rows",
        "unlabelled_rows",
        "similar_labels",
        "unlisted_classes",
        "numbers_as_classes",
        "identifier",
        "dates",
        "column_type",
        "unused_columns",
        "stray_text",
        "unknown_categories",
        "many_parameters",
        "weak_penalty",
        "intercept",
        "step_size",
        "far_from_minimiser",
        "reading",
    ]
    detail: str


def on_reading(notes: Sequence[DatasetNote]) -> Iterator[CertificateNote]:
    return (CertificateNote(kind="reading", detail=note.sentence) for note in notes)


def on_majority(bound: float, majority: float, *, classifies: bool) -> Iterator[CertificateNote]:
    if bound >= majority:
        detail = (
            f"The bound, {rounded_up(bound)}, does not beat always predicting the "
            f"{'commonest class' if classifies else 'median'}, whose error on these rows is {majority:.4g}."
        )
        yield CertificateNote(kind="no_better_than_majority", detail=detail)


def on_earlier_jobs(jobs: Sequence[str]) -> Iterator[CertificateNote]:
    if jobs:
        detail = (
            f"Earlier certify jobs on this file: {len(jobs)} ({listed(jobs)}). Picking the best of several runs, "
            "or a setting after seeing one, voids the certificate. To pick among k runs that are fixed in "
            "advance, give each delta/k."
        )
        yield CertificateNote(kind="earlier_certificates", detail=detail)


def on_labels(
    source: TableSource, labels: ClassLabels | NumberLabels, target: Column, rows: Rows
) -> Iterator[CertificateNote]:
    """`rows` are those with a usable label."""
    if unlabelled := len(target.numbers) - len(rows):
        detail = f"Rows without a label: {unlabelled}. The certificate covers rows that have one."
        if target.marked:
            detail += (
                f" If {listed(list(target.marked))} is a label, read the table again with the option `missing` "
                "set to the markers that it really uses, or to an empty text."
            )
        yield CertificateNote(kind="unlabelled_rows", detail=detail)
    if isinstance(labels, NumberLabels) or labels.threshold is not None:
        return
    if groups := similar_labels(target):
        shown = "; ".join(listed(group) for group in groups[:_SHOWN])
        detail = (
            f"These labels differ only in case, spaces or a final full stop, and are not merged: {shown}."
        )
        yield CertificateNote(kind="similar_labels", detail=detail)
    if unlisted := int((labels.encode(target, rows) < 0).sum()):
        detail = (
            f"Rows with a label that the model never predicts: {unlisted}. They count as errors. "
            "`data.classes` lists the classes."
        )
        yield CertificateNote(kind="unlisted_classes", detail=detail)
    if target.type == "number" and len(labels.classes) > 2 and not (source.task or source.classes):
        detail = (
            f"The target's {len(labels.classes)} whole numbers were taken as classes. "
            "`data.task=regression` or `data.threshold` says otherwise."
        )
        yield CertificateNote(kind="numbers_as_classes", detail=detail)


def on_columns(
    encoding: Encoding,
    columns: Sequence[Column],
    rows: Rows,
    identifiers: dict[str, str],
    serial: Sequence[str],
) -> Iterator[CertificateNote]:
    """`identifiers` were left out, each for the evidence given. `serial` are the columns that look like them."""
    used, inputs = encoding.column_types(), list(dense_columns(columns).values())
    dates = [column.name for column in inputs if _holds_dates(column)]
    if dates:
        detail = (
            f"The dates in {listed(dates)} count as text, with no order. If the rows change over time, they are "
            "not independent draws from what the model will meet, and the certificate is void."
        )
        yield CertificateNote(kind="dates", detail=detail)
    findings = [
        f"The model leaves out {quoted(name)}, which {evidence}. If it is a measurement, `data.types` keeps it."
        for name, evidence in list(identifiers.items())[:_SHOWN]
    ]
    if names := [name for name in serial if name not in dates and name not in identifiers]:
        findings.append(f"Nearly every row has its own value in {listed(names)}, as in an identifier.")
        if kept := [name for name in names if name in used]:
            findings.append(
                f"The model uses {listed(kept)}. A row number can give away the label of a sorted table, and "
                "will not for new rows. `data.exclude` leaves columns out."
            )
    if findings:
        yield CertificateNote(kind="identifier", detail=" ".join(findings))
    if names := [column.name for column in inputs if used.get(column.name, column.type) != column.type]:
        detail = f"The pilot's rows gave {listed(names)} another type than the upload did. `data.types` sets types."
        yield CertificateNote(kind="column_type", detail=detail)
    if names := [name for name in column_names(columns) if name not in used and name not in identifiers]:
        detail = (
            f"The model does not use {listed(names)}, whose values on the pilot never vary or never repeat."
        )
        yield CertificateNote(kind="unused_columns", detail=detail)
    yield from on_stray_text(encoding, inputs, rows)


def _holds_dates(column: Column) -> bool:
    levels = column.levels
    return column.type == "category" and len(levels) > 1 and DATE.match(levels[len(levels) // 2]) is not None


def on_stray_text(encoding: Encoding, inputs: Sequence[Column], rows: Rows) -> Iterator[CertificateNote]:
    types = encoding.column_types()
    mixed = [
        c for c in dense_columns(inputs).values() if types.get(c.name) == "number" and c.codes is not None
    ]
    if names := [c.name for c in mixed if (present(c, rows) & np.isnan(c.numbers[rows])).any()]:
        detail = f"Cells of {listed(names)} that are not numbers count as missing."
        yield CertificateNote(kind="stray_text", detail=detail)


def on_possible_units(table: Table, target_name: str) -> Iterator[CertificateNote]:
    if names := likely_units(table, {target_name}):
        yield CertificateNote(kind="possible_units", detail=on_likely_units(names))


def on_duplicates(columns: Sequence[Column], rows: Rows) -> Iterator[CertificateNote]:
    digests = row_digests(columns, rows)
    repeats = count_repeats(digests)
    if repeats >= _MANY_DUPLICATES * len(digests):
        detail = (
            f"{repeats} of the {len(digests)} rows repeat an earlier one. If they are copies, rather than "
            "separate cases that happen to agree, the rows are not independent and the certificate is void."
        )
        yield CertificateNote(kind="duplicate_rows", detail=detail)
