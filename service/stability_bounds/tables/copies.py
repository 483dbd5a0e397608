"""Rows that are copies of others. A model is tested on its own training rows when both sides have a copy."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from stability_bounds.core.errors import PreconditionFailed
from stability_bounds.tables.table import Column, Rows, SparseColumns, SparseMatrix, dense_columns

Digests = NDArray[np.uint64]

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FEWEST_REPEATS = 5
_MANY = 0.3  # drawing a table again with replacement repeats 37% of its rows
_MOST = 0.5
_HARDLY_ANY = 0.05
_FEWEST_ORIGINALS = 10
_FEWEST_COLUMNS = 4
_SURPRISE = 14.0  # minus the logarithm of a chance of one in a million
_UNCOPIED_OR_UNIT = (
    "Use the table from before rows were copied, or name the column that tells which rows belong together "
    "as `unit`"
)
_IF_SEPARATE = "If these are separate cases that happen to agree, set `repeats_are_independent`"


def row_digests(columns: Sequence[Column], rows: Rows, rng: np.random.Generator | None = None) -> Digests:
    """Equal for equal rows. With `rng`, each column is first shuffled by itself."""
    digests = np.zeros(len(rows), dtype=np.uint64)
    if isinstance(columns, SparseColumns):
        digests = _sparse_digests(columns.matrix[rows], rng)
    for column in dense_columns(columns).values():
        cells = (column.numbers.view(np.uint64) if column.codes is None else column.codes)[rows]
        digests += (cells if rng is None else rng.permutation(cells)).astype(np.uint64, copy=False)
        _mix(digests)
    return digests


def _sparse_digests(matrix: SparseMatrix, rng: np.random.Generator | None) -> Digests:
    """The sum over a row's values of a digest of the value and its column."""
    values, owners = matrix.data.view(np.uint64).copy(), matrix.tocoo().row
    _mix(values)
    values += matrix.indices.astype(np.uint64)
    _mix(values)
    _mix(values)
    if rng is not None:  # each column's values go to different rows
        values, sizes = values[np.argsort(matrix.indices)], np.bincount(matrix.indices)
        drawn = (rng.choice(matrix.shape[0], size, replace=False) for size in sizes[sizes > 0])
        owners = np.concatenate([owners[:0], *drawn])
    digests = np.zeros(matrix.shape[0], dtype=np.uint64)
    np.add.at(digests, owners, values)
    return digests


def _mix(digests: Digests) -> None:
    digests ^= digests >> np.uint64(32)
    digests *= _MIXER


def count_repeats(digests: Digests) -> int:
    """The rows that repeat an earlier one."""
    ordered = np.sort(digests)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def refuse_copies_beyond_chance(columns: Sequence[Column], rows: Rows, pointer: str) -> None:
    """Refuses only what independent rows do not show, however coarse their values are."""
    if found := _equal_multiples(row_digests(columns, rows)):
        raise PreconditionFailed(
            f"{found}, so they seem to be copies. {_UNCOPIED_OR_UNIT}. {_IF_SEPARATE}", pointer
        )


def _equal_multiples(digests: Digests) -> str | None:
    """Says so if different rows occur exactly k times too often, beside k - 1 and k + 1 times.

    Among independent rows each count is nearly Poisson, and for any mean P(k - 1) + P(k + 1) is at least
    2 sqrt(k/(k + 1)) P(k). Chernoff's bound on the share of k then gives the surprise.
    """
    ordered = np.sort(digests)
    is_new = ordered[1:] != ordered[:-1]
    if is_new.all():
        return None
    often = np.bincount(np.diff(np.flatnonzero(is_new), prepend=-1, append=len(is_new)))
    for times in (2 + np.flatnonzero(often[2:] >= _FEWEST_ORIGINALS)).tolist():
        exactly, nearly = often[times], often[times - 1 : times + 2].sum()
        chance, share = 1 / (1 + 2 * np.sqrt(times / (times + 1))), exactly / nearly
        divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance) or 1)
        if share > chance and nearly * divergence > _SURPRISE:
            return (
                f"{exactly:,} different rows each occur exactly {times} times, which chance does not explain"
            )
    return None


def refuse_copies(
    columns: Sequence[Column],
    rows: Rows,
    groups: dict[str, NDArray[np.bool_]],
    pointer: str,
    remedy: str = _UNCOPIED_OR_UNIT,
) -> None:
    """Refuses a group of `rows`, such as a class, that repeats itself too often for separate cases.

    Cases do agree by chance where the columns have few values, and such a table is not refused.
    """
    if found := next(_copied_groups(columns, rows, groups), None):
        raise PreconditionFailed(
            f"{found}, as after oversampling, so the model would be tested on rows that it was trained on. "
            f"{remedy}. {_IF_SEPARATE}",
            pointer,
        )


def _copied_groups(
    columns: Sequence[Column], rows: Rows, groups: dict[str, NDArray[np.bool_]]
) -> Iterator[str]:
    # A column that was added after the copying, such as a fold or a weight, spares one half of the columns.
    dense = list(dense_columns(columns).values())
    has_halves = len(groups) > 1 and len(dense) >= _FEWEST_COLUMNS
    halves = [dense[: len(dense) // 2], dense[len(dense) // 2 :]] if has_halves else []
    views = [
        (columns, _are_copies, ""),
        *((half, _alone_repeat, " in half of the columns") for half in halves),
    ]
    for compared, are_copies, where in views:
        digests = row_digests(compared, rows)
        if count_repeats(digests) < _FEWEST_REPEATS:
            continue
        for name, members in groups.items():
            size, repeats = int(members.sum()), count_repeats(digests[members])
            if repeats >= max(_FEWEST_REPEATS, _MANY * size) and are_copies(compared, rows, digests, members):
                yield f"{repeats} of the {size} rows of {name} repeat an earlier row{where}"


def _alone_repeat(
    columns: Sequence[Column], rows: Rows, digests: Digests, members: NDArray[np.bool_]
) -> bool:
    """Whether most of a minority's rows repeat, beyond chance, and hardly any of the other rows do."""
    own, others = digests[members], digests[~members]
    repeats = count_repeats(own)
    return (
        repeats >= _MOST * len(own)
        and len(others) >= len(own)
        and count_repeats(others) < _HARDLY_ANY * len(others)
        and count_repeats(row_digests(columns, rows[members], np.random.default_rng(0))) < repeats / 2
    )


def _are_copies(columns: Sequence[Column], rows: Rows, digests: Digests, members: NDArray[np.bool_]) -> bool:
    own, others = digests[members], digests[~members]
    share, others_share = count_repeats(own) / len(own), count_repeats(others) / max(1, len(others))
    by_chance = count_repeats(row_digests(columns, rows[members], np.random.default_rng(0))) / len(own)
    beyond_chance = by_chance < share / 2
    if beyond_chance and _has_fine_column(columns, rows[np.unique(digests, return_index=True)[1]]):
        return True
    if share < _MOST or len(others) < _FEWEST_ORIGINALS or others_share > share / 2:
        return False
    # A larger class repeats more by chance, so the classes are compared by how often two rows agree.
    stands_out = _agreement(own) > 5 * _agreement(others)
    return stands_out and (beyond_chance or others_share < _HARDLY_ANY)


def _agreement(digests: Digests) -> float:
    counts = np.unique(digests, return_counts=True)[1]
    return float((counts * (counts - 1)).sum() / (len(digests) * (len(digests) - 1)))


def _has_fine_column(columns: Sequence[Column], originals: Rows) -> bool:
    """Whether some measurement is fine enough to tell most of the different rows apart by itself."""
    from stability_bounds.tables.encoding.sparse import cells_at, value_counts  # which loads SciPy

    sample = originals[:200]
    well_filled = np.flatnonzero(2 * (value_counts(columns, sample) + 1) > len(sample)).tolist()
    return len(sample) >= _FEWEST_ORIGINALS and any(
        2 * len(np.unique(column.numbers[rows])) > len(sample)
        for column, rows in cells_at(columns, [*dense_columns(columns), *well_filled], sample)
    )
