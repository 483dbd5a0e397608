"""Numbers, names and fields in sentences. A limit is rounded outwards, so that it never claims more."""

import re
from collections.abc import Callable, Sequence
from decimal import ROUND_CEILING, Context

_FOUR_DIGITS_UP = Context(prec=4, rounding=ROUND_CEILING)
_TWO_DIGITS_UP = Context(prec=2, rounding=ROUND_CEILING)
_LEAST_SHOWN_DELTA = 1e-12  # twelve nines are as many as anyone counts
_MOST_LISTED = 5
_LONGEST_TEXT = 60

# A field is marked as `name`, `outer.inner` or `name=value`. Quoted text is a user's own, and holds no marks.
_QUOTED_OR_MARKED = re.compile(
    r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`(?P<name>[a-zA-Z]\w*(?:\.\w+)*)(?:=(?P<value>[^`]*))?`"""
)


def rounded(value: float) -> str:
    return f"{value + 0.0:.4g}"


def rounded_up(value: float) -> str:
    return f"{float(_FOUR_DIGITS_UP.create_decimal(f'{value:.14g}')):g}"


def rounded_down(value: float) -> str:
    return rounded(-float(rounded_up(-value)))


def confidence(delta: float) -> str:
    """The probability 1 - delta, as in "95%"."""
    shown_delta = _TWO_DIGITS_UP.create_decimal(f"{max(delta, _LEAST_SHOWN_DELTA):.14g}")
    exact = Context(prec=28)  # not the host's, whose precision may be anything
    return f"{exact.normalize(exact.fma(shown_delta, -100, 100)):f}%"


def counted(count: int, plural: str) -> str:
    """A count with its noun, as in "1 predicted positive" and "40 rows of the rarer class"."""
    if count != 1:
        return f"{count:,} {plural}"
    noun, of, rest = plural.partition(" of ")
    return f"1 {noun.removesuffix('s')}{of}{rest}"


def quoted(text: object) -> str:
    """A user's text, cut short and in quotes."""
    return repr(str(text)[:_LONGEST_TEXT])


def listed(texts: Sequence[object], most: int = _MOST_LISTED) -> str:
    """A user's texts, as in "'a', 'b' and 'c'" or "'a', 'b' and 7 more"."""
    parts = [quoted(text) for text in texts[:most]]
    if len(texts) > most:
        parts.append(f"{len(texts) - most:,} more")
    return " and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else "".join(parts)


def marked_fields(message: str) -> list[str]:
    """The fields that a message names, each once."""
    return list(
        dict.fromkeys(found["name"] for found in _QUOTED_OR_MARKED.finditer(message) if found["name"])
    )


def spelt(message: str, spell: Callable[[str, str | None], str]) -> str:
    """The message, with each field as a front end spells it from its name and any value."""
    return _QUOTED_OR_MARKED.sub(
        lambda found: spell(found["name"], found["value"]) if found["name"] else found[0], message
    )
