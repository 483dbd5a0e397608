"""Reads a column's cells as numbers, categories or missing values."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stability_bounds.core.model import Floats
from stability_bounds.tables.checks import has_fractions, mostly_numbers
from stability_bounds.tables.levels import Levels, no_numbers
from stability_bounds.tables.options import MISSING, DecimalMark
from stability_bounds.tables.reading.decimal_mark import holds, is_text
from stability_bounds.tables.reading.numerals import matches, read_numbers
from stability_bounds.tables.table import Column, ColumnType, Rows
from stability_bounds.tables.values import EXACT_INTEGERS, spell

# Ends a cell such as "NA" that was in quotes. Unicode keeps this code point for a program's internal use.
QUOTED = "\ufdd0"

_PROBE = 256  # a failing cast is slow, so it is tried on a few cells first
_MOST_LABELS = 2000
_MOST_FRACTIONAL_LABELS = 100
_PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
# What Stata, SAS, databases and spreadsheets write for a missing number. Among words, these are words.
_NO_NUMBER = r"^(\.[a-z]?|\\N|#[A-Z/0]+[!?])$"


class CellReader:
    def __init__(self, missing: Sequence[str], decimal: DecimalMark) -> None:
        self._markers = ["", *(text.strip() for text in missing)]
        self._missing = pa.array(self._markers)
        self._stated = tuple(missing) != MISSING
        self._decimal = decimal
        markers = read_numbers(self._missing, decimal)[0] if self._stated else np.empty(0)
        self.missing_numbers = markers[~np.isnan(markers)]  # such as -999

    def read(
        self, name: str, cells: pa.ChunkedArray, declared: ColumnType | None, typed: bool = False
    ) -> tuple[Column, set[str]]:
        """The column, and the currency and percent signs that its numbers had.

        A `typed` format has its own way to say that a cell is missing, so its text NA is a value.
        """
        if is_numeric(cells.type):
            return self._read_numeric(name, cells, declared), set()
        plain = self._plain_numbers(name, cells) if declared != "category" and is_text(cells.type) else None
        if plain is not None and not (typed and plain.marked):
            return self._without_marked_numbers(replace(plain, declared=True) if declared else plain), set()
        return self._read_text(name, cells, declared, typed and not self._stated)

    def _without_marked_numbers(self, column: Column) -> Column:
        """With numbers such as -999 missing, where they are markers."""
        for marker in self.missing_numbers.tolist():
            if (found := column.numbers == column.nearest(marker)).any():
                column = replace(
                    column,
                    numbers=np.where(found, np.nan, column.numbers),
                    codes=None if column.codes is None else np.where(found, np.int32(-1), column.codes),
                    marked={**column.marked, spell(marker): np.flatnonzero(found)},
                )
        return column

    def _read_numeric(self, name: str, cells: pa.ChunkedArray, declared: ColumnType | None) -> Column:
        numbers, is_float = as_floats(cells), pa.types.is_floating(cells.type)
        are_plain = not np.isinf(numbers).any() if is_float else _largest_size(numbers) < EXACT_INTEGERS
        if declared != "category" and are_plain:
            return self._without_marked_numbers(
                Column(name, "number", numbers, declared=True, dtype=_dtype(cells.type))
            )
        texts = pc.if_else(np.isnan(numbers), None, cells.cast(pa.string()))
        column, _ = CellReader([], ".")._read_text(name, texts, declared or "number", literal=True)
        return self._without_marked_numbers(replace(column, dtype=_dtype(cells.type)))

    def _read_text(
        self, name: str, cells: pa.ChunkedArray, declared: ColumnType | None, literal: bool
    ) -> tuple[Column, set[str]]:
        codes, texts = _encode(cells)
        level_numbers, signs = read_numbers(texts, self._decimal)
        unread = np.isnan(level_numbers)
        absent = np.asarray(pc.is_in(texts, self._missing[:1] if literal else self._missing))
        if declared != "category" and not unread.all() and not absent[unread].all():
            no_number = matches(texts, _NO_NUMBER)
            if (absent | no_number)[unread].all():
                absent |= no_number
        marked = {
            text: np.flatnonzero(codes == code)
            for code in np.flatnonzero(absent).tolist()
            if (text := texts[code].as_py())
        }
        level_numbers[absent] = np.nan
        if np.isnan(level_numbers).all() and not absent.all():
            numbers = no_numbers(len(codes))
        else:
            numbers = np.append(level_numbers, np.nan).take(codes)
        texts = pc.if_else(absent, None, pc.utf8_rtrim(texts, QUOTED))
        column = _with_levels(Column(name, "number", numbers, marked=marked), codes, texts)
        column = self._without_marked_numbers(column)
        if declared != "category" and absent[unread].all():
            if not _spellings_matter(level_numbers[~absent], texts.drop_null()):
                column = replace(column, codes=None, levels=())
        elif declared is None and not mostly_numbers(column, slice(None)):
            column = replace(column, type="category")
        column = replace(column, percent="%" in signs, dtype=_dtype(cells.type))
        return replace(column, type=declared or column.type, declared=bool(declared)), signs

    def _plain_numbers(self, name: str, cells: pa.ChunkedArray) -> Column | None:
        """The quick way for a column of nothing but plain numbers and missing values."""
        if (text := (cells[0].as_py() or "").strip())[:1].isalpha() and text not in self._markers:
            return None
        one_spelling = _are_single_characters(cells)
        for prepare in self._preparations(cells):
            try:
                first = _finite(prepare(cells[:_PROBE]))
                if not one_spelling and _may_be_labels(first):
                    return _with_spellings(name, cells, prepare)
                numbers = first if len(cells) <= _PROBE else _finite(prepare(cells))
            except pa.ArrowInvalid:
                continue
            if not one_spelling and _holds_codes(numbers, cells):
                return None
            return Column(name, "number", numbers, marked=_marked(cells, numbers))
        return None

    def _preparations(self, cells: pa.ChunkedArray) -> Iterator[Callable[[Any], Any]]:
        if self._decimal == ".":
            yield lambda texts: texts
            yield self._present
            yield lambda texts: self._present(pc.ascii_trim_whitespace(texts))
        elif not holds(cells, "."):
            yield lambda texts: pc.replace_substring(self._present(pc.ascii_trim_whitespace(texts)), ",", ".")

    def _present(self, texts: Any) -> Any:
        absent = pc.is_in(texts, self._missing)
        return pc.if_else(absent, None, texts) if pc.any(absent).as_py() else texts


def as_plain_text(name: str, cells: pa.ChunkedArray) -> Column:
    """With no cell interpreted, which is enough to show a column or to count its repeats."""
    encoded = cells.dictionary_encode().combine_chunks()
    codes = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return Column(name, "category", no_numbers(len(codes)), codes, Levels(encoded.dictionary), declared=True)


def is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _dtype(kind: pa.DataType) -> str | None:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_floating(kind):
        return f"float{kind.bit_width}"
    return str(kind) if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else None


def as_floats(cells: pa.ChunkedArray) -> Floats:
    """Decimals go by their text, since Arrow's own cast can turn 15 into 15.000000000000002."""
    exact = cells.cast(pa.string()) if pa.types.is_decimal(cells.type) else cells
    return np.asarray(exact.cast(pa.float64(), safe=False).to_numpy())


def _encode(cells: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """The distinct texts, and each cell's position among them or -1."""
    if not pa.types.is_dictionary(given := cells.type):
        cells = (cells if is_text(given) else _as_text(cells)).dictionary_encode()
    encoded = cells.combine_chunks()
    indices = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    unused = np.ones(len(encoded.dictionary) + 1, bool)  # a file's own dictionary may have more
    unused[indices] = False
    texts = pc.if_else(unused[:-1], None, _as_text(encoded.dictionary))
    texts.validate(full=True)
    tidied = pc.utf8_trim(texts, _PADDING)
    if pc.string_is_ascii(tidied).false_count:
        tidied = pc.utf8_normalize(tidied, "NFC")
    if not pa.types.is_dictionary(given) and tidied.equals(texts):
        return indices, texts
    merged = tidied.dictionary_encode()
    return np.append(merged.indices.fill_null(-1).to_numpy(), np.int32(-1)).take(indices), merged.dictionary


def _as_text(values: Any) -> Any:
    texts = values.cast(pa.large_string())
    if pa.types.is_timestamp(values.type):
        texts = pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "")
    return texts


def _with_levels(column: Column, codes: NDArray[np.int32], texts: pa.Array) -> Column:
    """`codes` are positions in `texts`, where null is missing.

    The levels are sorted, so that their order tells nothing about the order of the rows.
    """
    order = pc.sort_indices(texts).to_numpy()[: len(texts) - texts.null_count]
    ordered = texts.cast(pa.large_string()).take(order)
    is_new = np.ones(len(order), bool)
    is_new[1:] = pc.not_equal(ordered[1:], ordered[:-1])
    positions = np.full(len(texts) + 1, -1, np.int32)
    positions[order] = np.cumsum(is_new) - 1
    levels = ordered if is_new.all() else ordered.filter(is_new)
    return replace(column, codes=positions.take(codes), levels=Levels(levels))


def _finite(texts: pa.ChunkedArray) -> Floats:
    """With NaN for null. Arrow also parses nan and inf, which are no numbers here."""
    parsed = texts.cast(pa.float64())
    numbers: Floats = parsed.to_numpy()
    if np.count_nonzero(np.isfinite(numbers)) + parsed.null_count < len(numbers):
        raise pa.ArrowInvalid
    return numbers


def _may_be_labels(sample: Floats) -> bool:
    """Whether the column has few enough values, by Chao's estimate of their number."""
    ordered = np.sort(sample)
    repeats = np.count_nonzero(is_repeat := ordered[1:] == ordered[:-1])
    if not repeats:
        return False
    recurring = repeats - np.count_nonzero(is_repeat[1:] & is_repeat[:-1])
    distinct = len(sample) - repeats
    return bool(distinct + (distinct - recurring) ** 2 / (2 * recurring) <= _MOST_LABELS)


def _are_single_characters(cells: pa.ChunkedArray) -> bool:
    return len(cells[0].as_py() or "") == 1 and bool(pc.binary_length(cells).to_numpy().max() == 1)


def _with_spellings(name: str, cells: pa.ChunkedArray, prepare: Callable[[Any], Any]) -> Column:
    """Only the distinct cells are parsed, which pays for finding them."""
    encoded = cells.dictionary_encode().combine_chunks()
    values = _finite(prepare(pa.chunked_array([encoded.dictionary])))
    codes = (encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices).to_numpy()
    numbers, known = np.append(values, np.nan).take(codes), ~np.isnan(values)
    column = Column(name, "number", numbers, marked={} if known.all() else _marked(cells, numbers))
    levels = pc.ascii_trim_whitespace(encoded.dictionary)
    if _spellings_matter(values[known], levels.filter(known)):
        return _with_levels(column, codes, pc.if_else(known, levels, None))
    return column


def _holds_codes(numbers: Floats, cells: pa.ChunkedArray) -> bool:
    """Whether these are whole numbers that a float would not give back: very long, or with leading zeros."""
    if has_fractions(numbers[:_PROBE]):
        return False
    starting_with_0 = pc.starts_with(cells, "0").combine_chunks().true_count
    below_1 = np.count_nonzero((numbers >= 0) & (numbers < 1)) if starting_with_0 else 0
    return bool(starting_with_0 > below_1 or _largest_size(numbers) >= EXACT_INTEGERS)


def _spellings_matter(numbers: Floats, texts: pa.Array) -> bool:
    """Whether the numbers alone would lose something. Many fractions, each spelt one way, are measurements."""
    if _largest_size(numbers) >= EXACT_INTEGERS:
        return True
    if len(numbers) > _MOST_FRACTIONAL_LABELS and has_fractions(numbers):
        return len(np.unique(numbers)) < len(numbers)
    return not pa.array(numbers + 0.0).cast(texts.type).equals(texts)


def _largest_size(numbers: Floats) -> float:
    return float(max(np.fmax.reduce(numbers, initial=0.0), -np.fmin.reduce(numbers, initial=0.0)))


def _marked(cells: pa.ChunkedArray, numbers: Floats) -> dict[str, Rows]:
    absent = np.isnan(numbers)
    if not absent.any():
        return {}
    written, rows = pc.ascii_trim_whitespace(cells.filter(absent)), np.flatnonzero(absent)
    return {
        text: rows[np.asarray(pc.equal(written, text).fill_null(False))]
        for text in written.unique().to_pylist()
        if text
    }
