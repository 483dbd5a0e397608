"""Recognises the rows of an earlier evaluation, even under another model or in another file."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from stability_bounds.core.wording import counted
from stability_bounds.evaluation.answer import EvaluationNote
from stability_bounds.evaluation.evaluate import used_columns
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.tables.shuffle import sorted_rows, table_seed
from stability_bounds.tables.table import Column, Table

_FEWEST_CHANGES = 20  # two different tests do not share a column that changes this often
_NO_PART_OF_A_QUESTION = {"name", "held_out"}
# These only weaken a claim, so to state them for the first time is no new try. To change or drop them is.
_UNIT, _LOOKS = {"unit", "most_rows_per_unit"}, {"looks"}


@dataclass(frozen=True)
class Try:
    """What one evaluation asks of which rows, as hashes that can be kept and compared with earlier ones."""

    fingerprints: list[str]
    questions: list[str]
    """Its own, and then the same without its unit or its looks."""
    names: list[str]
    rows: int
    looks: int

    @classmethod
    def of(cls, options: EvaluationOptions, table: Table, names: Iterable[str | None]) -> Self:
        """`names` are those of the evaluation and its upload, under which a growing table would come back."""
        label = [] if options.label is None else [table.columns[table.position(options.label, "/label")]]
        outputs = used_columns(options, table)[: len(options.outputs)]
        values = table_seed(1, [*label, *outputs], sorted_rows([*label, *outputs]))
        asked = set(EvaluationOptions.model_fields) - _NO_PART_OF_A_QUESTION
        questions = [
            _hash(f"{values} {options.model_dump_json(include=asked - left_out, exclude_defaults=True)}")
            for left_out in (set(), _UNIT, _LOOKS, _UNIT | _LOOKS)
        ]
        hashed_names = [_hash(f"name {name}") for name in names if name]
        return cls(_fingerprints(table, label, outputs), questions, hashed_names, table.rows, 1)

    def records(self) -> list[dict[str, str]]:
        """Gives what to keep. Under a name, the count of rows stands in for the question."""
        asked = dict.fromkeys(self.fingerprints, self.questions[0]) | dict.fromkeys(
            self.names, str(self.rows)
        )
        return [{"fingerprint": key, "question": question} for key, question in asked.items()]

    def cautions(self, count: int, sizes: Iterable[str]) -> Iterator[EvaluationNote]:
        """`count` other questions were asked of these rows before, and `sizes` were kept under these names."""
        if count:
            detail = (
                f"{counted(count, 'earlier evaluations')} used the same rows. If the model, its threshold or this "
                "request was chosen after seeing that, the guarantee is void. Test on fresh rows, or divide "
                "`delta` among the tries."
            )
            yield EvaluationNote(kind="earlier_evaluations", detail=detail)
        smaller = {rows for rows in map(int, sizes) if rows < self.rows}
        if len(smaller) >= self.looks:
            detail = (
                f"A table of this name has grown from {counted(max(smaller), 'rows')} to {self.rows:,}, and this is "
                f"look {len(smaller) + 1} at it. Adding rows until a gate passes voids the guarantee. Test on fresh "
                "rows, or state from the first run on, in `looks`, the most times that the test will run."
            )
            yield EvaluationNote(kind="earlier_evaluations", detail=detail)


def _fingerprints(table: Table, label: list[Column], outputs: list[Column]) -> list[str]:
    """Two evaluations used the same rows if they share any of these.

    They are the file; the labels and one model's outputs, in any order; and each of those columns by itself,
    as long as its order tells it from another test's.
    """
    seeds = [table_seed(0, [column]) for column in (*label, *outputs) if _changes(column) >= _FEWEST_CHANGES]
    for output in outputs:
        # Fresh rows may give the same counts of a few values. The first column is the likeliest to tell.
        is_coarse = len(np.unique(output.numbers)) < _FEWEST_CHANGES
        columns = [*label, output, *table.columns[:is_coarse]]
        seeds.append(table_seed(1, columns, sorted_rows(columns)))
    return [_hash(str(seed)) for seed in (table.sha256, *seeds)]


def _changes(column: Column) -> int:
    cells = np.nan_to_num(column.numbers) if column.codes is None else column.codes
    return int(np.count_nonzero(cells[1:] != cells[:-1]))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
