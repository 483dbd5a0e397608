"""How an answer shows itself in Python: as a sentence, as a table in a notebook, and as a figure."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from stability_bounds.core.chart import LEAST_INCHES, MOST_INCHES, Chart, ImageFormat, Inches
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Cell, Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SHOWN_ROWS = 30
_MOST_PRINTED_ROWS = 60
_LONGEST_REPR_FIELD = 70
_MOST_REPR_FIELDS = 16


class Displayed(Model):
    """An answer that is the same over HTTP and in Python."""

    def sentence(self) -> str:
        """The answer in words, without its notes. The default is the `statement` field."""
        return str(self.__dict__.get("statement") or repr(self))

    def records(self) -> Sequence[Mapping[str, Cell]]:
        """The main table, as one mapping for each row. The default lists the plain fields."""
        plain = {name: value for name, value in self if isinstance(value, str | int | float)}
        return [{"field": name, "value": value} for name, value in plain.items() if name != "statement"]

    def shown_records(self) -> Sequence[Mapping[str, Cell]]:
        """The rows that `print` shows under the sentence."""
        return []

    def note_lines(self) -> list[str]:
        """Each of the answer's `notes` once."""
        details = (getattr(note, "detail", note) for note in self.__dict__.get("notes") or ())
        return [f"Note: {detail}" for detail in dict.fromkeys(details)]

    def __str__(self) -> str:
        return "\n".join([self.sentence(), *_text_table(self.shown_records()), *self.note_lines()])

    def __repr__(self) -> str:
        fields = [(name, value) for name, value in self if value is not None]
        lines = [f"    {name}={_brief(value)}," for name, value in fields[:_MOST_REPR_FIELDS]]
        if len(fields) > _MOST_REPR_FIELDS:
            lines.append(f"    # and {', '.join(name for name, _ in fields[_MOST_REPR_FIELDS:])}")
        return "\n".join([f"{type(self).__name__}(", *lines, ")"])

    def _repr_html_(self) -> str:
        records = self.records()
        names, *rows = _cells(records[:_MOST_SHOWN_ROWS])
        head = "".join(f"<th>{escape(name)}</th>" for name in names)
        body = ["".join(f"<td>{escape(cell)}</td>" for cell in row) for row in rows]
        table = "".join(f"<tr>{row}</tr>" for row in (head, *body))
        rest = [f"The first {len(rows)} of {len(records)} rows."] if len(records) > len(rows) else []
        after = "".join(f"<p>{escape(line)}</p>" for line in (*rest, *self.note_lines()))
        return f"<p style='white-space: pre-line'>{escape(self.sentence())}</p><table>{table}</table>{after}"


class Result(Displayed):
    """An answer whose table can go into a paper."""

    def cited(self) -> Sequence[str]:
        """The ids of the catalogue's results that this answer uses, beside any that its table names."""
        return []

    def to_latex(self) -> str:
        """The table of `records` for booktabs, with a citation for each result. `bibtex` gives their entries."""
        from stability_bounds.catalogue import latex

        records = self.records()
        header, *rows = _cells(records)
        return latex.table(records, header, rows, self.cited())

    @property
    def bibtex(self) -> str:
        """The entries of the works that `to_latex` cites."""
        from stability_bounds.catalogue import latex

        named = (cell for record in self.records() for pair in record.items() for cell in pair)
        return latex.bibtex([*self.cited(), *named])


class PlottedResult(Result):
    """An answer that has a picture."""

    @abstractmethod
    def charts(self) -> Sequence[Chart]: ...

    def plot(self, ax: "Axes | None" = None, *, chart: int = 0) -> "Axes":
        """Draws one of the `charts` on Matplotlib axes, or on new ones."""
        from stability_bounds.plots.figure import draw_on  # Matplotlib is slow to import

        return draw_on(ax, self.chosen_charts(chart)[0], among=self.charts())

    def save_figure(
        self, path: str | PathLike[str], *, size: Inches | None = None, chart: int | None = None
    ) -> None:
        """Writes one of the charts, or all as panels, to a .pdf, .svg or .png file. `size` is in inches."""
        from stability_bounds.plots.figure import draw

        form: Any = Path(path).suffix.lower().removeprefix(".")
        if form not in get_args(ImageFormat):
            raise InputError(f"a figure's name ends in .pdf, .svg or .png, and {Path(path).name!r} does not")
        if size is not None and not LEAST_INCHES <= min(size) <= max(size) <= MOST_INCHES:
            raise InputError(f"a figure's width and height are from {LEAST_INCHES} to {MOST_INCHES} inches")
        Path(path).write_bytes(draw(self.chosen_charts(chart), form, size))

    def chosen_charts(self, chart: int | None) -> Sequence[Chart]:
        """The chart with this number or, without one, all."""
        charts = self.charts()
        if chart is not None and not 0 <= chart < len(charts):
            raise InputError(f"the charts are numbered from 0 to {len(charts) - 1}", "/chart")
        return charts if chart is None else [charts[chart]]


def _cells(records: Sequence[Mapping[str, Cell]]) -> list[list[str]]:
    """The header and the rows as text, without the columns that are empty throughout."""
    names = dict.fromkeys(name for record in records for name in record)
    filled = [name for name in names if any(record.get(name) is not None for record in records)]
    return [filled, *([_text(record.get(name)) for name in filled] for record in records)]


def _text(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)


def _text_table(records: Sequence[Mapping[str, Cell]]) -> list[str]:
    if not records:
        return []
    rows = _cells(records[:_MOST_PRINTED_ROWS])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    rest = len(records) - _MOST_PRINTED_ROWS
    return [*lines, f"... and {rest:,} more rows, which records() gives."] if rest > 0 else lines


def _brief(value: Any) -> str:
    """A field on one line: itself where it fits, and else what it is."""
    if isinstance(value, list | dict) and len(value) > _LONGEST_REPR_FIELD:
        return f"<{type(value).__name__} of {len(value):,}>"
    text = repr(value)
    if len(text) <= _LONGEST_REPR_FIELD and "\n" not in text:
        return text
    if isinstance(value, str):
        return repr(value[: _LONGEST_REPR_FIELD - 3] + "...")
    return f"<{type(value).__name__}{f' of {len(value):,}' if isinstance(value, list | dict) else ''}>"
