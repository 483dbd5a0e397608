"""Gives a grid's columns names of their own, and applies the options that refer to them."""

import re

from stability_bounds.core.errors import InputError, LimitExceeded
from stability_bounds.core.wording import quoted
from stability_bounds.tables.names import NumberedNames
from stability_bounds.tables.options import ReadOptions
from stability_bounds.tables.reading.grid import Grid, tidy_name
from stability_bounds.tables.table import position_in

_NAME_CHARACTERS = 1000
_MOST_RUNS = 100  # past this, a list of the names is the quicker


def settle_names(grid: Grid) -> dict[int, int]:
    """Gives each column a name of its own. For each that was renamed, it gives the first column of that name."""
    if isinstance(names := grid.names, NumberedNames) and len(names.runs) <= _MOST_RUNS:
        stems = [(stem, stem if first is None else f"{stem}_{first}") for stem, first, _ in names.runs]
        if all(
            0 < len(stem) < _NAME_CHARACTERS and stem == tidy_name(stem) and len(names.positions(one)) == 1
            for stem, one in stems
        ):
            return {}
    given = list(map(tidy_name, grid.names))
    if max(map(len, given)) > _NAME_CHARACTERS:
        raise LimitExceeded(f"a column's name is past the limit of {_NAME_CHARACTERS:,} characters")
    reserved = set(given)
    if len(reserved) == len(given) and "" not in reserved:
        grid.names = given
        return {}
    settled: dict[str, None] = {}
    for index, name in enumerate(given):
        unique = name
        if not name or name in settled:
            unique = f"{name or 'column'}_{index}"
            while unique in reserved or unique in settled:
                unique += "_"
        settled[unique] = None
    grid.names = list(settled)
    return {at: given.index(name) for at, name in enumerate(given) if name and grid.names[at] != name}


def note_duplicates(grid: Grid, renamed: dict[int, int]) -> None:
    for later, first in renamed.items():
        new, old = grid.names[later], grid.names[first]
        grid.note(
            "renamed_column", f"An earlier column is also called {quoted(old)}, so this one was renamed.", new
        )
        if later not in grid.columns or grid.columns[later] != grid.columns.get(first):
            detail = f"Two different columns have this name. The later one is now {quoted(new)}"
            grid.note("duplicate_name", f"{detail}: name that, or say `drop={new}` to use the first.", old)


def apply_column_options(grid: Grid, options: ReadOptions) -> set[int]:
    """Declares the types that the options give, and says which columns they drop."""

    def positions(references: list[str], pointer: str) -> set[int]:
        found = set()
        for text in references:
            is_position = text not in grid.names and re.fullmatch(r"-?[0-9]{1,9}", text)
            found.add(position_in(grid.names, int(text) if is_position else text, pointer))
        return found

    numbers, categories = positions(options.number, "/number"), positions(options.category, "/category")
    if both := numbers & categories:
        name = quoted(grid.names[min(both)])
        raise InputError(f"column {name} is given as both a `number` and a `category`", "/category")
    grid.types.update(dict.fromkeys(numbers, "number"))
    grid.types.update(dict.fromkeys(categories, "category"))
    dropped = positions([name for name in options.drop if name not in grid.dropped], "/drop")
    if len(dropped) == len(grid.names):
        raise InputError("`drop` leaves no column", "/drop")
    return dropped
