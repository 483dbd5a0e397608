"""What an Arrow table's schema says beyond its columns' types."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_TIME_UNITS = {"A": "Y", "H": "h", "min": "m", "T": "m", "S": "s"}  # pandas' names, where NumPy's differ


def flattened(table: pa.Table) -> pa.Table:
    """With the fields of a struct as columns of their own, pandas' types spelt out, and pandas' index first."""
    described = table.schema.pandas_metadata or {}
    # Parquet keeps categories as such only if they are text.
    categorical = {c["field_name"] for c in described.get("columns", []) if c["pandas_type"] == "categorical"}
    for position, field in enumerate(table.schema):
        if (texts := _pandas_texts(field, table.column(position))) is not None:
            table = table.set_column(position, field.name, texts)
        elif field.name in categorical:
            table = table.set_column(position, field.name, table.column(position).dictionary_encode())
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    # pandas writes its index last, where the label is expected.
    is_index = [name in described.get("index_columns", []) for name in table.column_names]
    return table.select(sorted(range(len(is_index)), key=lambda position: not is_index[position]))


def _pandas_texts(field: pa.Field, cells: pa.ChunkedArray) -> pa.Array | None:
    """Periods and intervals as pandas prints them. Arrow has only their numbers, and pandas may be absent."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    name, settings = ((field.metadata or {}).get(b"ARROW:extension:" + key) for key in (b"name", b"metadata"))
    if isinstance(kind, pa.ExtensionType):
        name, settings = kind.extension_name.encode(), kind.__arrow_ext_serialize__()
    if name not in (b"pandas.period", b"pandas.interval"):
        return None
    values, codes = cells.combine_chunks(), None
    if pa.types.is_dictionary(field.type):
        values, codes = values.dictionary, values.indices
    values, stated = getattr(values, "storage", values), json.loads(settings or "")
    if codes is None and name == b"pandas.period":
        encoded = values.dictionary_encode()
        values, codes = encoded.dictionary, encoded.indices
    spell = _period if name == b"pandas.period" else _interval
    texts = pa.array([None if one is None else spell(one, stated) for one in values.to_pylist()], pa.string())
    return texts if codes is None else texts.take(codes)


def _period(ordinal: int, stated: dict[str, str]) -> str:
    unit, _, last = stated["freq"].lstrip("0123456789").partition("-")
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        end = np.datetime64("1969-12-28") + 7 * ordinal + _WEEKDAYS.index(last)
        return f"{end - 6}/{end}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), ordinal))
    start = np.array(ordinal, f"datetime64[{_TIME_UNITS.get(unit, unit)}]")
    return str(start.astype("datetime64[m]") if unit in "hH" else start).replace("T", " ")


def _interval(ends: dict[str, Any], stated: dict[str, str]) -> str:
    brackets = {"right": "(]", "left": "[)", "both": "[]", "neither": "()"}[stated["closed"]]
    return f"{brackets[0]}{ends['left']}, {ends['right']}{brackets[1]}"
