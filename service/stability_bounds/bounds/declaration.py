"""One theorem, one declaration. Its route, schema, catalogue entry, sweep, solve and docs derive from it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from pydantic import ConfigDict

from stability_bounds.bounds import claims
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.bounds.claims import Claim, Guarantee, Source, derived, paper, slides
from stability_bounds.bounds.numeric import memo
from stability_bounds.core.errors import InputError
from stability_bounds.core.model import Floats, Model, Real

__all__ = [
    "Assume",
    "Bound",
    "Claim",
    "Floats",
    "Guarantee",
    "Real",
    "Terms",
    "derived",
    "given",
    "paper",
    "slides",
]

Terms = dict[str, Real]
T = TypeVar("T")

ON_THE_ERROR_RATE = (Claim.ERROR, Claim.ERROR_GAP)
ON_THE_LOSS = (Claim.GAP, Claim.EXCESS_RISK, Claim.UNPENALISED_EXCESS_RISK, Claim.CENTRED_GAP, Claim.RISK)

_USUAL_SUBJECTS = {
    Claim.GAP: claims.GAP,
    Claim.GRADIENT_GAP: claims.GRADIENT_GAP,
    Claim.CENTRED_GAP: claims.CENTRED_GAP,
    Claim.ERROR: "the error rate",
    Claim.ERROR_GAP: claims.ERROR_GAP,
    Claim.EXCESS_RISK: claims.COMPARATOR_EXCESS_RISK,
    Claim.UNPENALISED_EXCESS_RISK: claims.COMPARATOR_EXCESS_RISK,
    Claim.NORM: "the norm of every iterate",
}


class Bound(Model):
    """A result's inputs and its formula. The first line of a subclass's docstring is its summary.

    Formulas see every number as float64 or as an array of them, and state their conditions with `require`.
    Four inputs act alike wherever a result declares them: `observed` makes it an estimate, `two_sided` makes
    it about the absolute gap, and `loss_bound` or `gradient_bound` says what is known without it.
    """

    model_config = ConfigDict(ignored_types=(memo,))

    id: ClassVar[str]
    source: ClassVar[Source]
    origin: ClassVar[str | None] = None
    """The work that first proved the result, where `source` only presents it."""
    claim: ClassVar[Claim]
    guarantee: ClassVar[Guarantee]
    bounds: ClassVar[str]
    """What is bounded, as the subject of a sentence. The default is the usual one for the claim."""
    over: ClassVar[str] = "the sample"
    """What a probability or an expectation is over."""
    latex: ClassVar[str]
    assumes: ClassVar[Sequence[Assume]]
    corrections: ClassVar[Sequence[str]] = []
    example: ClassVar[dict[str, Any]]

    # How `assess` chains results. An input is otherwise filled from the set-up's fact of the same name.
    reads: ClassVar[Mapping[str, str]] = {}
    """Inputs that must be filled, each from the named fact."""
    prefers: ClassVar[Mapping[str, str]] = {}
    """Inputs that are filled in the same way, if the fact is known and gives a smaller value."""
    supplies: ClassVar[Mapping[str, str]] = {}
    """Facts that this result bounds from above, each by `value` or by the named detail."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "claim" in vars(cls) and "bounds" not in vars(cls) and cls.claim in _USUAL_SUBJECTS:
            cls.bounds = _USUAL_SUBJECTS[cls.claim]

    def check(self) -> None:
        """Refuses inputs that the result does not cover."""

    @abstractmethod
    def terms(self) -> Terms:
        """The parts that add up to the value."""

    def details(self) -> Terms:
        """Other numbers worth knowing."""
        return {}

    def rate(self) -> Real | None:
        """The source's expression with its hidden constants set to 1, which is not a bound."""
        return None

    def trivial(self) -> Real | None:
        """What holds without any theorem."""
        if (gradient_bound := self.stated("gradient_bound")) is not None:
            return 2 * gradient_bound
        return self.stated("loss_bound")

    def untrained(self) -> Real | None:
        """The untrained model's level: a random guess's error rate, or the loss at w = 0. It bounds nothing."""
        if self.claim in ON_THE_ERROR_RATE and (classes := self.stated("classes")) is not None:
            return 1 - 1 / classes
        return self.stated("initial_loss") if self.claim in ON_THE_LOSS else None

    def each(self) -> Floats | None:
        """The beta_i, when they were asked for."""
        return self.each_beta() if self.stated("per_example") else None

    def each_beta(self) -> Floats:
        """Only a result that declares `per_example` has them."""
        raise NotImplementedError

    def kind(self) -> Guarantee:
        """The guarantee for these inputs."""
        return Guarantee.ESTIMATE if self.stated("observed") else self.guarantee

    def subject(self) -> str:
        return claims.ABSOLUTE_GAP if self.stated("two_sided") else self.bounds

    def randomness(self) -> str:
        return self.over

    def work(self) -> Real:
        """Roughly how many steps or draws the formula goes through one by one."""
        return 0

    def stated(self, name: str) -> Any:
        """An input, or None if this result has none of that name."""
        return self.__dict__.get(name)


def given(value: T | None, field: str, reason: str) -> T:
    """An optional input that these other inputs make necessary."""
    if value is None:
        raise InputError(f"`{field}` is required {reason}", f"/{field}")
    return value
