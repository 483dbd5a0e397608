"""NumPy's .npz: arrays with one entry or one row for each example. Nothing is ever unpickled.

The arrays that SciPy's `save_npz` writes are one sparse matrix, `X`.
"""

import math
import re
import tokenize
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from stability_bounds.core.errors import InputError
from stability_bounds.core.limits import Limits
from stability_bounds.tables.description import DatasetReading
from stability_bounds.tables.reading.grid import Grid, check_shape, check_sparse_shape, damaged
from stability_bounds.tables.reading.unpack import open_zip, reporting_damage
from stability_bounds.tables.table import SparseMatrix

_LABEL_NAME = re.compile(r"((train|test|val)_)?(y|labels?|targets?)(_(train|test|val))?", re.IGNORECASE)
_SPARSE_LAYOUTS = ({"data", "shape", "indices", "indptr"}, {"data", "shape", "row", "col"})
_SPARSE_EXTRAS = {"format", "_is_array"}
_MOST_SPARSE_PARTS = 6


@dataclass(frozen=True)
class _Member:
    name: str
    info: zipfile.ZipInfo
    shape: tuple[int, ...]

    @property
    def width(self) -> int:
        return math.prod(self.shape[1:])


def read_arrays(content: pa.Buffer, left_out: list[str], limits: Limits) -> Grid:
    with (
        open_zip(content, limits) as archive,
        reporting_damage(".npz", tokenize.TokenError, SyntaxError, TypeError, KeyError, OverflowError),
    ):
        check_shape(0, len(archive.infolist()) - _MOST_SPARSE_PARTS, limits)
        named = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        grid = Grid([], {}, DatasetReading(format="npz"), dropped=named.keys() & left_out, typed=True)
        members = [_member(archive, name, info) for name, info in named.items() if name not in left_out]
        shapes = {}
        if layout := next((names for names in _SPARSE_LAYOUTS if names <= named.keys() - left_out), None):
            parts = {m.name: _load(archive, m) for m in members if m.name in layout | _SPARSE_EXTRAS}
            members = [member for member in members if member.name not in parts]
            grid.add_sparse("X", matrix := _sparse_matrix(parts, limits), limits)
            shapes["the sparse matrix"] = matrix.shape
        members.sort(key=lambda member: bool(_LABEL_NAME.fullmatch(member.name)))
        shapes |= {member.name: member.shape for member in members}
        if len(heights := {shape[:1] for shape in shapes.values()}) != 1 or () in heights:
            shown = ", ".join(f"{name} is {shape}" for name, shape in list(shapes.items())[:10])
            raise InputError(
                f"the arrays must have one row for each example, but {shown or 'there are none'}; leave out "
                "the others with `drop`"
            )
        check_shape(heights.pop()[0], sum(member.width for member in members), limits)
        for member in members:
            grid.add_matrix(member.name, _load(archive, member).reshape(member.shape[0], member.width))
    return grid


def _load(archive: zipfile.ZipFile, member: _Member) -> Any:
    with archive.open(member.info) as file:
        return _native(np.lib.format.read_array(file, allow_pickle=False))


def _sparse_matrix(parts: dict[str, Any], limits: Limits) -> SparseMatrix:
    """Every index is checked, since SciPy's compiled code trusts them."""
    from scipy import sparse

    kind = parts["format"].astype(str).item() if "format" in parts else "coo" if "row" in parts else "csr"
    if kind not in ("csr", "csc", "coo") or parts["shape"].shape != (2,):
        raise InputError("a sparse matrix must have two dimensions and be CSR, CSC or COO; save X.tocsr()")
    shape, data = (int(parts["shape"][0]), int(parts["shape"][1])), parts["data"]
    check_sparse_shape(*shape, data.size, limits)
    if data.dtype.kind not in "biuf" or (kind == "coo") != ("row" in parts):
        raise damaged(".npz")
    if kind == "coo":
        return sparse.coo_array((data, (parts["row"], parts["col"])), shape=shape)
    compressed = sparse.csr_array if kind == "csr" else sparse.csc_array
    matrix = compressed((data, parts["indices"], parts["indptr"]), shape=shape)
    matrix.check_format(full_check=True)
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # which SciPy overlooks where the last is 0
        raise damaged(".npz")
    return matrix


def _member(archive: zipfile.ZipFile, name: str, info: zipfile.ZipInfo) -> _Member:
    """Reads the header alone, so that the limits are checked before any memory is taken."""
    with archive.open(info) as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        shape, _, dtype = (
            np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        )(file)
    if dtype.kind not in "biufUSM":
        cause = (
            "Python objects, which are never unpickled" if dtype.hasobject else f"values of type {dtype.name}"
        )
        raise InputError(f"array {name!r} holds {cause}; save it with astype(float) or astype(str)")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > info.file_size:
        raise damaged(".npz")
    return _Member(name, info, shape)


def _native(array: Any) -> Any:
    """In a type that Arrow has."""
    if array.dtype.kind == "M":
        return array.astype("datetime64[us]")
    if array.dtype.kind == "f" and array.dtype.itemsize > 8:
        return array.astype(np.float64)
    return array.astype(array.dtype.newbyteorder("="), copy=False)
