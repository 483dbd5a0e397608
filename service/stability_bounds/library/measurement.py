"""The stability of the caller's own learner."""

from typing import Any, Literal

from stability_bounds.library.keywords import public, request_of
from stability_bounds.measurement import measure as measuring
from stability_bounds.measurement.answer import Measurement
from stability_bounds.measurement.losses import LossFunction, LossName


@public
def measure(
    learner: Any,
    X: Any,
    y: Any,
    *,
    loss: LossName | LossFunction | None = None,
    neighbours: int | Literal["all"] = 100,
    set_aside: int | None = None,
    n_jobs: int | None = None,
    seed: int = 0,
) -> Measurement:
    """Retrains a learner with one row replaced, for `neighbours` rows in turn, and estimates its stability and gap.

    Parameters
    ----------
    learner
        A scikit-learn estimator or pipeline, or a function from (X, y, seed) to a predictor. The function may be
        a generator that yields, after each epoch, a predictor or a predictor and its flat weights. The result's
        `path` then follows the losses, the gap and the distance between neighbours' weights over the epochs.
    X, y
        The rows and their labels. The learner gets them in the same form.
    loss
        A name, or a function from labels and predictions to each row's loss. The default is the error rate for
        a classifier, and otherwise the squared error.
    neighbours
        How many rows are replaced in turn, or `"all"`. Each costs one fit.
    set_aside
        How many rows serve as replacements and test points. The default is a fifth, and at most 2,000.
    n_jobs
        joblib's number of workers. By default, slow work takes all cores.
    seed
        Fixes the split and the learner's randomness.
    """
    own_loss, named = (loss, None) if callable(loss) else (None, loss)
    fields = {"loss": named, "neighbours": neighbours, "set_aside": set_aside, "n_jobs": n_jobs, "seed": seed}
    return measuring.measure(learner, X, y, request_of(measuring.MeasureOptions, fields), own_loss)
