"""What the service tells a user about a dataset."""

from datetime import datetime
from typing import Literal

from stability_bounds.core.model import Model
from stability_bounds.core.wording import quoted
from stability_bounds.tables.options import Decimal, Delimiter, Format

ColumnType = Literal["number", "category"]

NoteKind = Literal[
    "title_rows",
    "blank_rows",
    "last_rows",
    "repeated_header",
    "no_header",
    "assumed_header",
    "line_breaks",
    "empty_columns",
    "list_column",
    "unreadable_column",
    "duplicate_name",
    "renamed_column",
    "other_sheets",
    "number_format",
    "stray_text",
    "numbers_as_categories",
    "identifier",
    "similar_labels",
]


class DatasetNote(Model):
    """Something that was noticed or decided while reading, and that the user should check."""

    kind: NoteKind
    detail: str
    column: str | None = None
    sheets: dict[str, list[str]] | None = None
    """For `other_sheets`: the columns of each visible sheet that was not read."""

    @property
    def sentence(self) -> str:
        return self.detail if self.column is None else f"Column {quoted(self.column)}: {self.detail}"


class DatasetReading(Model):
    """How the file was read. Each field but `compression` has an upload option of the same name."""

    format: Format
    compression: str | None = None
    encoding: str | None = None
    delimiter: Delimiter | None = None
    header: bool | None = None
    skip_rows: int | None = None
    decimal: Decimal | None = None
    sheet: str | None = None


class LabelCount(Model):
    label: str | float
    count: int


class DatasetColumn(Model):
    name: str
    type: ColumnType
    missing: int
    """The number of cells without a value. Text in a column of numbers counts."""
    distinct: int | None = None
    """The number of categories."""
    minimum: float | None = None
    maximum: float | None = None
    labels: list[LabelCount] | None = None
    """The 20 commonest categories, or the numbers where there are at most 20 different ones."""


class DatasetSparsity(Model):
    """The columns of numbers that are stored without their zeros."""

    columns: int
    values: int
    """The number of their cells that are not 0."""


class DatasetEntry(Model):
    id: str
    """Follows from the file's bytes and the options, so the same upload gives the same id."""
    name: str | None = None
    sha256: str
    """Of the uploaded file."""
    file_bytes: int
    created_at: datetime
    rows: int
    column_count: int
    file_name: str | None = None
    """The name of the uploaded file, if it was sent as a form."""
    damaged: bool | None = None
    """True if its stored files are cut short or missing. Inspecting the dataset checks every byte."""


class Dataset(DatasetEntry):
    reading: DatasetReading
    notes: list[DatasetNote]
    sparse: DatasetSparsity | None = None
    columns: list[DatasetColumn]
    """Of more than 50 sparse columns, only the first 49 and the last are described, here and in `preview`."""
    preview: list[list[str | float | None]]
    """The first five rows, as they were read."""


class DatasetList(Model):
    datasets: list[DatasetEntry]
    """Newest first."""
    total: int
