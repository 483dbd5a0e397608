"""When two cells hold the same value, however each format writes it."""

import math
import re
from datetime import UTC, datetime

EXACT_INTEGERS = 2**53  # from here on, one float stands for several whole numbers

_WHOLE = re.compile(r"([-+]?)0*([0-9]+)(\.0*)?")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": "1", "false": "0"}
_YEAR_FIRST = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)([ T]\d\d:.*)?")
_DAY_FIRST = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})( \d\d:.*)?")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_MONTH_NAMED = rf"(?:\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?, )\d{{4}}"
_TIME = re.compile(r"(\d\d:\d\d:\d\d)\.0+")

_DATE = rf"\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d|{_MONTH_NAMED}"
DATE = re.compile(_DATE, re.IGNORECASE)
# Finds, among texts that are no numbers, all those whose `value_key` may differ from the text.
BOOLEAN_OR_DATE = rf"(?i)^(true$|false$|\d\d:\d\d:|{_DATE})"
_BOOLEAN_OR_DATE = re.compile(BOOLEAN_OR_DATE)


def spell(value: str | int | float | bool) -> str:
    """A value as text. Text stays as it is, and 1.0 is "1"."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | int):
        return str(value)
    return repr(float(value) + 0.0).removesuffix(".0")


def plain_number(text: str) -> str | None:
    """One spelling for 1, 1.0, 01 and +1, or None for what is no number. Whole numbers keep every digit."""
    if not _DECIMAL.fullmatch(text):
        return None
    if whole := _WHOLE.fullmatch(text):
        sign, digits, _ = whole.groups()
        return f"-{digits}" if sign == "-" and digits != "0" else digits
    return spell(number) if math.isfinite(number := float(text)) else None


def value_key(text: str) -> str:
    """Equal for the spellings of one value: 1.0, 1 and True; or a date with and without 00:00:00."""
    if not _BOOLEAN_OR_DATE.match(text):
        return plain_number(text) or text
    return _BOOLEANS.get(text.lower()) or plain_date(text) or text


def plain_date(text: str) -> str | None:
    """In ISO 8601, without a time of midnight. 01/02/2024 could be either of two days, so it gives None."""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day, time = found.groups("")
    elif found := _DAY_FIRST.fullmatch(text):
        day, month, year, time = found.groups("")
    elif re.fullmatch(_MONTH_NAMED, text, re.IGNORECASE):
        (day, year), time = re.findall(r"\d+", text), ""
        month = next(str(number) for number, name in enumerate(_MONTHS, 1) if name in text.lower())
    else:
        return found[1] if (found := _TIME.fullmatch(text)) else None
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}")
        if moment.tzinfo is not None:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(" ").removesuffix(" 00:00:00")
