"""Where a model's training settings put it outside the theory, and settings that work."""

from collections.abc import Iterator

from stability_bounds.certification.existing.request import ExistingLinearModel
from stability_bounds.certification.notes import CertificateNote

_USEFUL_BETA = 0.02
_NOTICEABLE = 0.01
_UNPENALISED = "LogisticRegression (but for liblinear), Ridge and the SGD estimators"


def advice(
    request: ExistingLinearModel, ridge: float, count: int, terms: dict[str, float]
) -> Iterator[CertificateNote]:
    """`terms` are those of the bound on a loss in [0, 1]."""
    estimator, beta = request.estimator, terms["bias"]
    if beta > 2 * _USEFUL_BETA:
        needed = ridge * beta / _USEFUL_BETA
        stated, works = f"The ridge {ridge:.4g}", f"a ridge of {needed:.3g} or more"
        if estimator is not None:
            name, own, enough = (
                estimator.penalty_name,
                estimator.penalty_value,
                estimator.penalty_for(needed, count),
            )
            stated = f"{name} = {own:.4g}, which is a ridge of {ridge:.4g} on {count} rows,"
            works = f"{name} = {enough:.3g} or {'less' if name == 'C' else 'more'}"
        detail = (
            f"{stated} lets one row move the loss by {beta:.3g} of its range, so the bound says little. "
            f"For {_USEFUL_BETA} or less, train with {works}, on rows of as small a norm as will do. "
            "Or keep this model, and certify its predictions on held-out rows."
        )
        yield CertificateNote(kind="weak_penalty", detail=detail)
    is_penalised = estimator is not None and estimator.scaling().penalises_intercept
    if request.intercept is not None and not is_penalised:
        detail = (
            f"The theory needs every weight penalised, and {_UNPENALISED} leave the intercept free. The bound "
            "measures the distance to the minimiser with a penalised intercept, so it holds, but pays for that "
            "distance. Append a constant column to the rows, and train with fit_intercept=False."
        )
        yield CertificateNote(kind="intercept", detail=detail)
    if estimator is not None and getattr(estimator, "learning_rate", None) == "optimal":
        detail = (
            'learning_rate="optimal" starts with a large step, 10 for the hinge loss at the default alpha, '
            "and tol stops the run by looking at the data. SGD's stability bounds are then of no use, so this "
            f"bound uses only the distance to the minimiser. {_covered_steps(request, ridge, estimator.our_loss.factor)}"
        )
        yield CertificateNote(kind="step_size", detail=detail)
    if terms["optimization"] > _NOTICEABLE:
        detail = (
            "The weights are far from the minimiser of this loss and ridge, which adds "
            f"{terms['optimization']:.3g} of the loss's range to the bound. Check the loss, the ridge, the "
            "positive class and the scaling, and train to a smaller tolerance, such as tol=1e-8."
        )
        yield CertificateNote(kind="far_from_minimiser", detail=detail)


def _covered_steps(request: ExistingLinearModel, ridge: float, factor: float) -> str:
    exponent, smoothness = request.training_loss.holder(request.feature_norm)
    settings = 'learning_rate="constant", tol=None and fit_intercept=False'
    if exponent < 1:
        return (
            f"The {request.training_loss.name} loss is not smooth, so no step size is safe by itself: their bound for it "
            f"grows with eta0 times the square root of the number of steps. Use {settings} with a small eta0, "
            "which assess can check, or a smooth loss."
        )
    return f"They cover {settings}, with eta0 <= {1 / (factor * (smoothness + ridge)):.3g}."
