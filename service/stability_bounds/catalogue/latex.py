"""A result's table for a paper, and the BibTeX of the works that it cites."""

import re
from collections.abc import Iterable, Mapping, Sequence

from stability_bounds.catalogue.entries import BOUNDS, references
from stability_bounds.core.model import Cell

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


def bibtex(texts: Iterable[Cell]) -> str:
    """Each work behind those of the texts that are results' ids, once."""
    ids = (text for text in dict.fromkeys(texts) if isinstance(text, str) and text in BOUNDS)
    return "\n".join(dict.fromkeys(reference.bibtex for id in ids for reference in references(id)))


def _text(cell: str) -> str:
    if cell not in BOUNDS:
        return cell.translate(_ESCAPES)
    return rf"{cell}~\cite{{{','.join(reference.key for reference in references(cell))}}}"


def _number(cell: str) -> str:
    if found := re.fullmatch(r"(-?[\d.]+)(?:e([+-]\d+))?", cell):
        return f"${found[1]}$" if found[2] is None else rf"${found[1]}\times10^{{{int(found[2])}}}$"
    return _text(cell)
