"""What the certificates for models that were trained elsewhere have in common."""

from typing import Literal

from stability_bounds.certification.notes import CertificateNote
from stability_bounds.core.wording import confidence
from stability_bounds.results import Result


class ExistingCertificate(Result):
    error_bound: float
    """On the error rate or, for regression, on the mean clipped loss."""
    guarantee: Literal["high_probability", "estimate"]
    """An estimate, unless the request states what the service cannot check."""
    delta: float
    statement: str
    terms: dict[str, float]
    """The parts that add up to the bound, before it is capped at the largest error."""
    vacuous: bool
    theorem: str
    assumptions: list[str]
    rows: int
    majority_error: float
    """Of always predicting these rows' commonest label or, for regression, their median."""
    beats_majority: bool
    notes: list[CertificateNote]


def statement(claim: str, delta: float, unstated: str | None) -> str:
    """`unstated` names the field that a guarantee needs, if the request left it out."""
    if unstated is None:
        return f"With probability at least {confidence(delta)} over the rows, {claim}."
    return f"As an estimate and not a guarantee, since `{unstated}` was not stated, {claim}."
