"""Recognises the rows of an earlier evaluation, even under another model or in another file."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from stability_bounds.core.model import Real
from stability_bounds.core.wording import counted
from stability_bounds.evaluation.cells import Cells
from stability_bounds.evaluation.findings import EvaluationNote
from stability_bounds.evaluation.request import EvaluationOptions
from stability_bounds.evaluation.selection import Selection
from stability_bounds.evaluation.shuffle import row_digests
from stability_bounds.tables.shuffle import table_seed
from stability_bounds.tables.table import SAMPLE_SIZE, Column

_FEWEST_CHANGES = 20  # two different tests do not share a column that changes this often
_NO_PART_OF_A_QUESTION = {"name", "held_out", "random_folds"}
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
    def of(cls, selection: Selection, names: Iterable[str | None]) -> Self:
        """`names` are those of the evaluation and its upload, under which a growing table would come back."""
        options, label = selection.options, list(filter(None, [selection.label]))
        outputs = list({id(column): column for column in selection.output_columns}.values())
        values = _unordered_digest([*label, *outputs])
        stated = options.model_dump(include=set(EvaluationOptions.model_fields), exclude_defaults=True)
        questions = [
            _hash(
                values, [pair for pair in stated.items() if pair[0] not in left_out | _NO_PART_OF_A_QUESTION]
            )
            for left_out in (set(), _UNIT, _LOOKS, _UNIT | _LOOKS)
        ]
        hashed_names = [_hash("name", name, *options.where.items()) for name in names if name]
        return cls(
            _fingerprints(selection, label, outputs, values),
            questions,
            hashed_names,
            selection.count,
            options.looks or 1,
        )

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


def _fingerprints(selection: Selection, label: list[Column], outputs: list[Column], values: int) -> list[str]:
    """Two evaluations used the same rows if they share any of these.

    They are the file with its filter; the labels and one model's outputs, in any order; and each of those columns
    by itself, as long as its order tells it from another test's. `values` is the digest of them all.
    """
    where, source = next(iter(selection.sources.items()))
    found = [
        _hash(source.table.sha256)
        if selection.is_whole_table
        else _hash(source.table.sha256, where, selection.options.where)
    ]
    found += [_hash(table_seed(0, [one])) for one in (*label, *outputs) if _changes(one) >= _FEWEST_CHANGES]
    for output in outputs:
        columns = [*label, output]
        if all(len(np.unique(output.numbers[:rows])) < _FEWEST_CHANGES for rows in (SAMPLE_SIZE, None)):
            # Fresh rows may give the same counts of a few values. The first column is the likeliest to tell.
            first = Cells(source.table.columns[0], "")
            columns.append((first if source.rows is None else first.take(source.rows)).column)
        is_all = len(outputs) == 1 and len(columns) == len(label) + 1
        found.append(_hash(values if is_all else _unordered_digest(columns)))
    return found


def _unordered_digest(columns: list[Column]) -> int:
    return int(row_digests([_as_numbers(column) for column in columns]).sum())


def _as_numbers(column: Column) -> Real:
    """Gives a text's checksum for it, and numbers in single precision, which every format keeps."""
    with np.errstate(over="ignore"):
        numbers = column.numbers.astype(np.float32)
    if not np.isnan(numbers).any():
        return numbers
    codes = column.codes if column.codes is not None else -1
    checksums = np.array([*(zlib.crc32(level.encode()) for level in column.levels), -1.5])
    return np.where(np.isnan(numbers), checksums[codes], numbers)


def _changes(column: Column) -> int:
    cells = np.where(np.isnan(column.numbers), 0, column.numbers) if column.codes is None else column.codes
    return int(np.count_nonzero(cells[1:] != cells[:-1]))


def _hash(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:32]
