"""A result's table for a paper, and the BibTeX of the works that it cites."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from stability_bounds.catalogue.entries import BOUNDS, references
from stability_bounds.core.model import Cell
from stability_bounds.core.wording import rounded, rounded_up

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
    }
)


def table(
    records: Sequence[Mapping[str, Cell]],
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    cited: Sequence[str],
) -> str:
    """For the booktabs package. A result's id cites its source, and the other `cited` ids go in a last row."""
    is_number = [any(isinstance(record.get(name), float | int) for record in records) for name in header]
    lines = [
        " & ".join(
            _number(cell) if number else _text(cell) for cell, number in zip(row, is_number, strict=True)
        )
        for row in rows
    ]
    named = {cell for row in (header, *rows) for cell in row}
    sources = ", ".join(_text(id) for id in dict.fromkeys(cited) if id not in named)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in is_number)}}}",
            r"\toprule",
            " & ".join(map(_text, header)) + r" \\",
            r"\midrule",
            *(line + r" \\" for line in lines),
            r"\bottomrule",
            *(
                [rf"\multicolumn{{{len(header)}}}{{p{{0.6\linewidth}}}}{{From {sources}.}} \\"]
                if sources
                else []
            ),
            r"\end{tabular}",
        ]
    )


def table_of_means(records: Sequence[Mapping[str, Cell]], names: Sequence[str], cited: Sequence[str]) -> str:
    """Those of the named columns that have values, each mean with its standard error."""
    header = [name for name in names if any(record.get(name) is not None for record in records)]
    return table(records, header, [[_mean(record, name) for name in header] for record in records], cited)


def _mean(record: Mapping[str, Cell], name: str) -> str:
    value, error = record.get(name), record.get(f"{name}_standard_error")
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if name.endswith("bound"):
        return rounded_up(value)
    if not isinstance(error, float) or error == 0:
        return rounded(value)
    places = 1 - math.floor(math.log10(error))  # of the error's second digit
    return f"{value:.{places}f} ± {error:.{places}f}" if 0 <= places <= 8 else f"{value:.4g} ± {error:.2g}"


def bibtex(texts: Iterable[Cell]) -> str:
    """Each work behind those of the texts that are results' ids, once."""
    ids = (text for text in dict.fromkeys(texts) if isinstance(text, str) and text in BOUNDS)
    return "\n".join(dict.fromkeys(reference.bibtex for id in ids for reference in references(id)))


def _text(cell: str) -> str:
    if cell not in BOUNDS:
        return cell.translate(_ESCAPES)
    return rf"{cell}~\cite{{{','.join(reference.key for reference in references(cell))}}}"


def _number(cell: str) -> str:
    if " ± " in cell:
        return r" $\pm$ ".join(map(_number, cell.split(" ± ")))
    if found := re.fullmatch(r"(-?[\d.]+)(?:e([+-]\d+))?", cell):
        return f"${found[1]}$" if found[2] is None else rf"${found[1]}\times10^{{{int(found[2])}}}$"
    return _text(cell)
