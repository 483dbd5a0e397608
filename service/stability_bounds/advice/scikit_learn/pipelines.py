"""How many fixed features a pipeline's last step is linear in, and which earlier steps are fitted to the rows."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

_SCALERS = frozenset({"StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"})
_SELECTORS = frozenset(
    {
        *("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"),
        *("GenericUnivariateSelect", "SelectFromModel", "RFE", "RFECV", "SequentialFeatureSelector"),
    }
)
_PROJECTIONS = frozenset(
    {
        *("PCA", "IncrementalPCA", "TruncatedSVD", "FactorAnalysis", "FastICA", "LinearDiscriminantAnalysis"),
        *("GaussianRandomProjection", "SparseRandomProjection"),
    }
)
_AFFINE = _SCALERS | _SELECTORS | _PROJECTIONS
_ENCODERS = frozenset({"OneHotEncoder", "OrdinalEncoder", "TargetEncoder"})

# After these, a linear model is still linear in features that were fixed without the sample.
KEEP_LINEAR = _AFFINE | _ENCODERS | {"SimpleImputer"}
# And after these, so is one that first compares each column with a fixed threshold.
KEEP_THRESHOLDS = _SELECTORS | _ENCODERS


def class_name(estimator: Any) -> str:
    """A class from elsewhere, or a subclass, may do anything under a name that we know."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else f"{kind.__module__}.{kind.__name__}"


@dataclass(frozen=True)
class Columns:
    """What comes out of some steps."""

    features: int
    """The columns are affine in this many fixed features."""
    fitted: tuple[str, ...] = ()
    has_constant: bool = False
    unit_norm: bool = False
    open_levels: bool = False
    """Whether an encoder took its levels from the sample, so that `features` may miss some."""

    def after(self, step: str, **changes: Any) -> "Columns":
        return replace(self, fitted=(*self.fitted, step), unit_norm=False, **changes)


def input_width(steps: Iterable[Any]) -> int | None:
    """The number of columns that went into fitted steps. Only the first that does anything can know it."""
    for step in steps:
        name = class_name(step)
        if name == "Pipeline" and all(_passes_through(inner) for _, inner in step.steps):
            continue
        if name == "Pipeline":
            return input_width(inner for _, inner in step.steps)
        if name == "FeatureUnion":
            return max((input_width([part]) or 0 for _, part in step.transformer_list), default=0) or None
        if not _passes_through(step):
            return getattr(step, "n_features_in_", None)
    return None


def _passes_through(step: Any) -> bool:
    return step is None or isinstance(step, str)


def through(steps: Iterable[Any], columns: Columns) -> Columns:
    for step in steps:
        if not _passes_through(step):
            columns = _through(step, columns)
    return columns


def _through(step: Any, columns: Columns) -> Columns:
    name, count = class_name(step), columns.features
    if name == "Pipeline":
        return through((inner for _, inner in step.steps), columns)
    if name == "ColumnTransformer" and any(_looks_at_rows(chosen) for *_, chosen in step.transformers):
        return columns.after("function that picks columns")
    if name in ("ColumnTransformer", "FeatureUnion"):
        return _side_by_side(step, columns)
    if name in _AFFINE:
        return columns.after(f"{name} with clip" if getattr(step, "clip", False) else name)
    if name == "PolynomialFeatures":  # a polynomial in affine columns is one in the fixed features
        degree = int(np.max(step.degree))
        return replace(
            columns, features=math.comb(count + degree, degree) - 1, has_constant=True, unit_norm=False
        )
    if name == "FunctionTransformer" and step.func is None:
        return columns
    if name in _ENCODERS and set(columns.fitted) <= {"SimpleImputer"}:
        return _encoded(step, columns)
    if columns.fitted:  # what is not affine cannot follow a fitted step
        return columns.after(f"{name} after {columns.fitted[-1]}")
    if name == "SimpleImputer":  # any column may have gaps
        return columns.after(name, features=2 * count)
    if name == "Normalizer":
        return replace(columns, features=count + columns.has_constant, unit_norm=step.norm in ("l1", "l2"))
    if name == "Binarizer" or (name == "FunctionTransformer" and isinstance(step.func, np.ufunc)):
        return replace(columns, unit_norm=False)
    if name == "RBFSampler" and step.gamma != "scale":
        return replace(columns, features=step.n_components, unit_norm=False)
    return columns.after(name)


def _looks_at_rows(chosen: Any) -> bool:
    return callable(chosen) and class_name(chosen) != "make_column_selector"


def _encoded(step: Any, columns: Columns) -> Columns:
    """Whatever an encoder makes of a column is affine in the indicators of all its levels."""
    is_open = isinstance(step.categories, str)
    levels = getattr(step, "categories_", None) if is_open else step.categories
    if levels is None:
        return columns.after(f"{class_name(step)} without its categories (list them, or fit it first)")
    gaps = len(levels) if columns.fitted else 0  # a gap is one more level
    return columns.after(class_name(step), features=sum(map(len, levels)) + gaps, open_levels=is_open)


def _side_by_side(step: Any, columns: Columns) -> Columns:
    # After a fitted step, one column may mix all the features.
    parts = [
        through(
            [part], columns if columns.fitted else replace(columns, features=min(width, columns.features))
        )
        for part, width in _parts(step, columns.features)
        if width and not (isinstance(part, str) and part == "drop")
    ]
    return Columns(
        features=sum(part.features for part in parts),
        fitted=tuple(dict.fromkeys(name for part in parts for name in part.fitted)),
        has_constant=any(part.has_constant for part in parts),
        open_levels=columns.open_levels or any(part.open_levels for part in parts),
    )


def _parts(step: Any, width: int) -> Iterator[tuple[Any, int]]:
    """Each transformer, with the most columns that it may be given."""
    if class_name(step) == "FeatureUnion":
        yield from ((part, width) for _, part in step.transformer_list)
        return
    parts = getattr(step, "transformers_", None) or [*step.transformers, ("remainder", step.remainder, None)]
    for _, part, chosen in parts:
        is_listed = np.ndim(chosen) == 1
        yield part, len(chosen) if is_listed else width
