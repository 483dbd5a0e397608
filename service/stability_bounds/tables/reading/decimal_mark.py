"""Finds a file's decimal mark from the cells that leave no doubt of it."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from stability_bounds.tables.options import DECIMAL_MARKS, Decimal, DecimalMark
from stability_bounds.tables.reading.numerals import ambiguous, is_numeral, matches

Texts = Mapping[str, pa.ChunkedArray]

_CELLS_JUDGED = 50


def find_decimal_mark(
    columns: Texts, stated: Decimal | None, *, commas_likely: bool
) -> tuple[DecimalMark, dict[str, str]]:
    """The mark, and why each column that stays in doubt cannot be read.

    Unless `commas_likely`, a file with no comma in a number uses the point.
    """
    if stated:
        return DECIMAL_MARKS[stated], {}
    columns = {name: cells for name, cells in columns.items() if is_text(cells.type)}
    with_comma = _numerals_with(",", columns)
    if not with_comma and not commas_likely:
        return ".", {}
    with_point = _numerals_with(".", columns)
    for_point = _proves(".", with_point, with_comma)
    for_comma = _proves(",", with_comma, with_point)
    if for_comma != for_point:
        return "," if for_comma else ".", {}
    cause = "the file uses both decimal marks" if for_point else "no other cell settles it"
    doubtful: tuple[tuple[DecimalMark, Texts], ...] = ((".", with_point), (",", with_comma))
    return ".", {
        name: f"It has numbers of the form 1{mark}234, where {mark!r} could be the decimal mark or could separate "
        f"thousands, and {cause}. Say `decimal=point` or `decimal=comma`."
        for mark, candidates in doubtful
        for name, cells in candidates.items()
        if matches(cells, ambiguous(mark)).any()
    }


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def holds(cells: pa.ChunkedArray, character: str) -> bool:
    """False only if no cell has the character. It looks at bytes, which is far quicker than at cells."""
    buffers = (chunk.buffers()[2] for chunk in cells.chunks)
    return any(ord(character) in data.to_pybytes() for data in buffers if data)


def _numerals_with(mark: DecimalMark, columns: Texts) -> Texts:
    return {name: cells for name, cells in columns.items() if holds(cells, mark) and _mostly_numerals(cells)}


def _mostly_numerals(cells: pa.ChunkedArray) -> bool:
    first = [text.strip() for text in cells[:_CELLS_JUDGED].to_pylist() if text]
    if 2 * sum(map(is_numeral, first)) > _CELLS_JUDGED:
        return True
    # Missing values may fill the first rows, or most of the column.
    with_digits = cells.filter(matches(cells, r"\d"))[:_CELLS_JUDGED].to_pylist()
    return 2 * sum(is_numeral(text.strip()) for text in with_digits) > len(with_digits)


def _proves(mark: DecimalMark, with_mark: Texts, with_other: Texts) -> bool:
    """By a cell like 0.5 or 1,234.5, or by one like 1,234,567 in which the other mark must be grouping."""
    other = "," if mark == "." else "."
    fraction = rf"^[^a-zA-Z{mark}]*[{mark}]\d+([eE][-+]?\d+)?[^a-zA-Z\d.,]*$"
    groups = rf"^[^a-zA-Z\d.,]*\d{{1,3}}([{other}]\d{{3}}){{2,}}[^a-zA-Z\d.,]*$"
    for rows in (_CELLS_JUDGED, None):
        for cells in with_mark.values():
            if (matches(cells[:rows], fraction) & ~matches(cells[:rows], ambiguous(mark))).any():
                return True
    long_enough = (
        c.filter(pc.greater_equal(pc.binary_length(c), len("1,234,567"))) for c in with_other.values()
    )
    return any(matches(cells, groups).any() for cells in long_enough)
