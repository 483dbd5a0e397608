"""Numbers as people write them.

A cell is read by itself. Only one like 1,234 or 1.234 needs the file's decimal mark.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stability_bounds.tables.options import DecimalMark

_CURRENCIES = "$€£¥₹"
_SIGN = f"[{_CURRENCIES}%]"
_MINUS = "\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}"
_DIGIT = "[0-9\N{FULLWIDTH DIGIT ZERO}-\N{FULLWIDTH DIGIT NINE}]"
_MARK = "[.,\N{FULLWIDTH FULL STOP}]"
_GAP = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_INNER = f"[{_DIGIT[1:-1]}{_MARK[1:-1]}{_GAP[1:-1]}]"  # one class is matched far faster than three
_EXPONENT = r"([eE][-+]?\d+)?"
_PLAIN = rf"^[-+]?(\d+\.?\d*|\.\d+){_EXPONENT}$"
_NUMERAL = rf"[-+{_MINUS}(]?{_SIGN}? ?-?{_MARK}?{_DIGIT}{_INNER}*{_EXPONENT}{_SIGN}?[-)]?"

# Tried in turn on a numeral. What is not plain after them is no number.
_UNDRESS = (
    (f"[{_MINUS}]", "-"),
    (r"^\(([^-+]*)\)$", r"-\1"),
    (r"^([^-+]*)-$", r"-\1"),
    (rf"^([-+]?)[{_CURRENCIES}] ?|{_GAP}?{_SIGN}$", r"\1"),
)
_GROUPED = (
    rf"^[-+]?[1-9]\d{{0,2}}(({_GAP}\d{{3}})+([.,]\d*)?|(,\d{{2,3}})*,\d{{3}}(\.\d*)?|(\.\d{{3}})+(,\d*)?)$"
)

_LONGEST_NUMERAL = 400
_is_numeral = re.compile(_NUMERAL).fullmatch


def is_numeral(text: str) -> bool:
    """Whether it has the look of a number, in any convention."""
    return len(text) < _LONGEST_NUMERAL and _is_numeral(text) is not None


def ambiguous(mark: DecimalMark) -> str:
    """The pattern of numerals in which `mark` could be the decimal mark or could separate thousands."""
    return rf"^[^\d.,]*[1-9]\d{{0,2}}[{mark}]\d{{3}}[^\d.,eE]*$"


def matches(texts: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def read_numbers(texts: pa.Array, decimal: DecimalMark) -> tuple[NDArray[np.float64], set[str]]:
    """The numbers, with NaN for other texts, and the currency and percent signs that they came with."""
    if not matches(texts, f"^[^a-zA-Z]*{_DIGIT}").any():  # the usual case, in one pass
        return np.full(len(texts), np.nan), set()
    numbers = plain_numbers(texts)
    unread = np.isnan(numbers)
    if decimal == ",":
        unread |= matches(texts, ambiguous("."))
    positions = np.flatnonzero(unread)
    positions = positions[matches(texts.take(positions), f"^{_NUMERAL}$")]
    if not len(positions):
        return numbers, set()
    written = texts.take(positions)
    bare = pc.utf8_normalize(written, "NFKC")
    for pattern, replacement in _UNDRESS:
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    bare = _with_decimal_point(bare, decimal)
    numbers[positions] = plain_numbers(bare)
    # Moving the point gives the float that is nearest to 0.333, which 33.3/100 is not.
    is_percent = matches(written, "%")
    moved = plain_numbers(pc.replace_substring_regex(bare.filter(is_percent), "^([^eE]+)$", r"\1e-2"))
    has_exponent = matches(bare.filter(is_percent), "[eE]")
    numbers[positions[is_percent]] = np.where(has_exponent, moved / 100, moved)
    signed = written.filter(matches(written, _SIGN) & ~np.isnan(numbers[positions]))
    return numbers, {sign for sign in _CURRENCIES + "%" if pc.any(pc.match_substring(signed, sign)).as_py()}


def _with_decimal_point(texts: pa.Array, decimal: DecimalMark) -> pa.Array:
    grouped = matches(texts, _GROUPED) & ~matches(texts, ambiguous(decimal))
    if grouped.any():
        # The first separator of a grouped numeral is the one between its thousands.
        for separator in (_GAP, "[.]", ","):
            chosen = grouped & matches(texts, rf"^[-+]?\d+{separator}")
            texts = pc.if_else(chosen, pc.replace_substring_regex(texts, separator, ""), texts)
            grouped &= ~chosen
    return pc.replace_substring(texts, ",", ".")


def plain_numbers(texts: pa.Array) -> NDArray[np.float64]:
    plain = pc.if_else(matches(texts, _PLAIN), texts, None)
    numbers = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)
