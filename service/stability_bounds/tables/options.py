"""What an uploader may say about how a file is read."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from stability_bounds.core.model import Model

Format = Literal["csv", "parquet", "xlsx", "libsvm", "npz", "jsonl", "arff"]
DecimalMark = Literal[".", ","]
Decimal = Literal["point", "comma"]
DECIMAL_MARKS: dict[Decimal, DecimalMark] = {"point": ".", "comma": ","}


DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
Delimiter = Literal["comma", "semicolon", "tab", "pipe", "space"]

MISSING = ("?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")

_Rows = Annotated[int, Field(ge=0, le=1000)]


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("this is none of Python's text encodings, such as cp1252 or cp932") from None
    return name


class ReadOptions(Model):
    """Whatever is left out is found from the file."""

    name: Annotated[str, Field(max_length=200)] | None = Field(None, examples=["customers"])
    """What to call the dataset in the list."""
    format: Format | None = None
    """`csv` covers every delimiter."""
    encoding: Annotated[str, Field(max_length=40), AfterValidator(_known_encoding)] | None = Field(
        None, examples=["cp1252"]
    )
    """Of a text file, in case it is recognised wrongly: any that Python has."""
    delimiter: Delimiter | None = None
    """What separates the cells of a text file. `space` is any run of spaces."""
    header: bool | None = None
    """Whether the first row, after any title, names the columns."""
    skip_rows: _Rows | None = None
    """The number of rows above the table, blank ones included."""
    skip_after_header: Annotated[int, Field(ge=0, le=10)] | None = None
    """The number of rows between the header and the data, such as one of units."""
    skip_last_rows: _Rows | None = None
    """The number of rows below the table, such as a total, not counting blank ones."""
    decimal: Decimal | None = None
    """The decimal mark, which settles whether 1,234 and 1.234 are about one or about a thousand."""
    missing: list[str] = Field(list(MISSING), max_length=100)
    """The texts that stand for a missing value. An empty cell always does. The usual ones do not apply to
    quoted cells or to a typed format's text, and a list that is given here does."""
    sheet: Annotated[str, Field(max_length=200)] | None = None
    """The name of a workbook's sheet. The default is the largest visible one, but an evaluation or a scoring
    is refused if another sheet has its columns."""
    features: Annotated[int, Field(ge=1)] | None = None
    """The highest feature index of a LIBSVM file, for when its last features are zero in every row."""
    index_shift: Annotated[int, Field(ge=-1, le=1)] | None = None
    """Added to a LIBSVM file's indices, to score a file that counts from 0 with a model that counts from 1, or
    the reverse. 0 states that they agree."""
    number: list[str] = []
    """Columns to read as numbers, by name or position. Text in them counts as missing."""
    category: list[str] = []
    """Columns to read as categories, by name or position."""
    drop: list[str] = []
    """Columns to leave out, by name or position."""
