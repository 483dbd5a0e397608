"""The examples that a simulation trains on: synthetic ones, or the rows of an uploaded table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np
from pydantic import Discriminator, Field, Tag

from stability_bounds.core.conditions import require
from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.limits import LIST_LENGTH
from stability_bounds.core.losses import Loss
from stability_bounds.core.model import Floats, Fraction, Model, Number, Whole
from stability_bounds.core.samplers import Indices
from stability_bounds.core.wording import quoted
from stability_bounds.tables.encoding.features import filled_positions, fit_encoding
from stability_bounds.tables.encoding.labels import NumberLabels, check_labels, check_target, fit_labels
from stability_bounds.tables.encoding.source import TableSource
from stability_bounds.tables.leaks import EXCLUDE_OR_KEEP, LabelledRows
from stability_bounds.tables.shuffle import table_generator
from stability_bounds.tables.table import Column, SparseColumns, join_columns
from stability_bounds.work.job import Workspace

MOST_CELLS = 100_000_000  # 800 MB of features
SampleSize = Annotated[int, Whole(2, LIST_LENGTH)]

_ENCODING_ROWS = 5000
_BLOCK_CELLS = 2**21


class Synthetic(Model):
    """Features uniform on a sphere, and a label that follows the first of them, t = x_1/feature_norm."""

    n: SampleSize | None = None
    """The sample size. The default is 1,000."""
    features: Annotated[int, Whole(1, 100_000)] = 20
    feature_norm: Annotated[Number, Field(ge=1e-6, le=1e6)] = 1.0
    """The norm of every example's features."""
    noise: Fraction = 0.1
    """A class is the sign of t, flipped with this probability. A number to regress on is
    (1 - noise) t + noise u, with u uniform on [-1, 1]. At 0 there is no noise."""
    margin: Annotated[Fraction, Field(lt=1)] = 0.0
    """Moves |t| from [0, 1] to [margin, 1], so that the classes lie apart."""
    population: Annotated[int, Whole(2, LIST_LENGTH)] = 10_000
    """Where true risks are needed, samples are drawn with replacement from this many examples."""


class SyntheticData(Model):
    synthetic: Synthetic = Synthetic()


class SampledTable(TableSource):
    """An uploaded table, encoded as features of norm at most 1."""

    n: SampleSize | None = None
    """The sample size. The default is nine tenths of the rows for `replace-one`, and otherwise 1,000."""


def _form(data: Any) -> str:
    is_table = "dataset" in data if isinstance(data, dict) else isinstance(data, SampledTable)
    return "table" if is_table else "generated"


Data = Annotated[
    Annotated[SyntheticData, Tag("generated")] | Annotated[SampledTable, Tag("table")], Discriminator(_form)
]


class DataSummary(Model):
    rows: int
    """The examples that samples were drawn from."""
    features: int
    feature_norm: float
    """No example's features have a larger norm."""
    label_bound: float
    """No label is larger in size."""
    unlabelled_rows: int = 0
    """The table's rows that were left out because they have no label."""
    sha256: str | None = None
    """Of the uploaded file."""


@dataclass(frozen=True)
class Examples:
    features: Floats
    labels: Floats

    def at(self, rows: Indices) -> "Examples":
        return Examples(self.features[rows], self.labels[rows])


class Source(Protocol):
    """Examples that have been checked and described, but not yet built."""

    @property
    def summary(self) -> DataSummary: ...

    @property
    def notes(self) -> Sequence[str]:
        """What a user should know of a table."""

    @property
    def seconds(self) -> float:
        """The cost of `build`."""

    def build(self, rng: np.random.Generator, heartbeat: Callable[[], None] = ...) -> Examples: ...


@dataclass(frozen=True)
class SyntheticSource:
    law: Synthetic
    rows: int
    classifies: bool
    notes: Sequence[str] = ()

    @property
    def summary(self) -> DataSummary:
        law = self.law
        return DataSummary(
            rows=self.rows, features=law.features, feature_norm=law.feature_norm, label_bound=1
        )

    @property
    def seconds(self) -> float:
        return self.rows * (5e-8 + 1e-8 * self.law.features)

    def build(self, rng: np.random.Generator, heartbeat: Callable[[], None] = lambda: None) -> Examples:
        law, features = self.law, np.empty((self.rows, self.law.features))
        for block in _blocks(features, heartbeat):
            self._draw(features[block], rng)
        signal, chance = features[:, 0] / law.feature_norm, rng.random(self.rows)
        if self.classifies:
            return Examples(features, np.where((signal > 0) == (chance >= law.noise), 1.0, -1.0))
        return Examples(features, (1 - law.noise) * signal + law.noise * (2 * chance - 1))

    def _draw(self, features: Floats, rng: np.random.Generator) -> None:
        law = self.law
        rng.standard_normal(out=features)
        first, rest = features[:, 0], np.vecdot(features[:, 1:], features[:, 1:])
        signal = np.copysign(law.margin + (1 - law.margin) * np.abs(first) / np.sqrt(first**2 + rest), first)
        if law.features > 1:
            features *= (law.feature_norm * np.sqrt(np.maximum(1 - signal**2, 0) / rest))[:, None]
        features[:, 0] = law.feature_norm * signal


class EncodedTable:
    """The labelled rows of a table. The encoding is fitted once, so it is part of the distribution."""

    def __init__(self, data: SampledTable, loss: Loss, workspace: Workspace) -> None:
        table = workspace.table(data.dataset)
        target, self._inputs = data.columns(table)
        self._data, self._loss, self._reading_notes = data, loss, table.notes
        rows, labels = _labelled(data, target, loss)
        # A job's seed picks positions, so the cells must decide which rows stand there, and not the file's order.
        order = table_generator(0, join_columns([target], self._inputs)).permutation(len(rows))
        self.table_rows, self._labels = rows[order], labels[order]
        if not loss.family.convex:  # its constants hold for |y| <= 1
            self._labels = self._labels / np.abs(self._labels).max(initial=1.0)
        count = len(self.table_rows)
        require(count >= 3, "data/target", "only {count} rows have a label, and 3 are needed", count=count)
        seen = np.sort(self.table_rows[:_ENCODING_ROWS])
        if isinstance(self._inputs, SparseColumns):  # before the encoding, which makes it dense
            width = len(filled_positions(self._inputs, seen))
            require_room("/data", count, "sparse rows, which a simulation makes dense,", width)
        self._encoding = fit_encoding(self._inputs, seen).clipped(self._inputs, seen)
        self.summary = DataSummary(
            rows=count,
            features=self._encoding.width,
            feature_norm=1,
            label_bound=np.abs(self._labels).max() or 1.0,
            unlabelled_rows=table.rows - count,
            sha256=table.sha256,
        )
        self.seconds = 0.01 + 1e-8 * (count + 3 * len(seen)) * self._encoding.width

    def build(self, rng: np.random.Generator, heartbeat: Callable[[], None] = lambda: None) -> Examples:
        features = np.empty((self.summary.rows, self.summary.features))
        for block in _blocks(features, heartbeat):
            features[block] = self._encoding.apply(self._inputs, self.table_rows[block])
        features /= self._encoding.norm or 1.0
        return Examples(features, self._labels)

    @property
    def notes(self) -> Sequence[str]:
        """A column that gives the label away is only noted: here the table is the whole distribution."""
        notes = [note.sentence for note in self._reading_notes]
        rows = LabelledRows(self.table_rows, self._labels, self._loss.family.classifies)
        try:
            rows.refuse_leaks(self._inputs, self._data.types, EXCLUDE_OR_KEEP, "/data/exclude")
        except InputError as leak:
            notes.append(leak.detail)
        return notes


def _blocks(features: Floats, heartbeat: Callable[[], None]) -> Iterator[slice]:
    size = max(1, _BLOCK_CELLS // features.shape[1])
    for start in range(0, len(features), size):
        heartbeat()
        yield slice(start, start + size)


def _labelled(data: SampledTable, target: Column, loss: Loss) -> tuple[Indices, Floats]:
    """The rows that have a label, and their labels as the loss takes them."""
    check_labels(data, target)
    every = np.arange(len(target.numbers))
    labels = fit_labels(data, target, every)
    left_open = data.task is None and data.classes is None and target.type == "number"
    if (
        left_open
        and not loss.family.classifies
        and not isinstance(labels, NumberLabels)
        and len(labels.classes) > 2
    ):
        labels = fit_labels(data.model_copy(update={"task": "regression"}), target, every)
    check_target(data, labels, target)
    rows = every[labels.usable(target, every)]
    if isinstance(labels, NumberLabels):
        if not loss.family.classifies:
            return rows, labels.encode(target, rows)
        found = "numbers"
    elif len(labels.classes) == 2:
        return rows, labels.signs(target, rows)
    else:
        found = f"{len(labels.classes)} classes"
    raise InputError(
        f"the target {quoted(target.name)} holds {found}, which the {loss.name} loss cannot take; "
        "make two classes with `positive` or `threshold`"
        + ", or name a regression loss such as squared"
        * (target.type == "number" and loss.family.classifies),
        "/data/target",
    )


def source_of(data: Data, loss: Loss, workspace: Workspace, synthetic_rows: int | None = None) -> Source:
    """A table's rows, or `synthetic_rows` examples, which by default are the synthetic population."""
    source: Source
    if isinstance(data, SampledTable):
        source = EncodedTable(data, loss, workspace)
    else:
        rows = synthetic_rows or data.synthetic.population
        source = SyntheticSource(data.synthetic, rows, loss.family.classifies)
    require_room("/data", source.summary.rows, "examples", source.summary.features)
    return source


def stated_size(data: Data) -> int | None:
    return data.n if isinstance(data, SampledTable) else data.synthetic.n


def size_pointer(data: Data) -> str:
    return "/data/n" if isinstance(data, SampledTable) else "/data/synthetic/n"


def require_room(pointer: str, count: int, things: str, width: int, parts: str = "features") -> None:
    if count * width > MOST_CELLS:
        raise LimitExceeded(
            f"{count} {things} of {width} {parts} are {count * width:.3g} numbers; "
            f"a simulation holds at most {MOST_CELLS:.0e} in memory",
            pointer,
        )
