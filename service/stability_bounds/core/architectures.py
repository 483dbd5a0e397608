"""The models that are trained, as requests describe them. Each gives one score, to which the loss applies."""

from typing import Annotated, Literal

from pydantic import Field

from stability_bounds.core.model import Model, Whole


class Linear(Model):
    """The score <w, x>, trained from w = 0."""

    name: Literal["linear"]


class Network(Model):
    """A fully connected network with biases, whose first weights are drawn as torch.nn.Linear draws them."""

    name: Literal["network"]
    hidden: Annotated[list[Annotated[int, Whole(1, 4096)]], Field(min_length=1, max_length=2)] = [32]
    """The units of each hidden layer."""
    activation: Literal["tanh", "softplus", "relu"] = "tanh"


Architecture = Annotated[Linear | Network, Field(discriminator="name")]
LINEAR = Linear(name="linear")
