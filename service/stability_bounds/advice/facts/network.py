"""What is left of a loss's constants when the model is a network."""

import numpy as np

from stability_bounds.advice.inputs.losses import NamedLoss, StatedLoss
from stability_bounds.advice.learner import Learner
from stability_bounds.advice.setup import Setup
from stability_bounds.core.model import Real


def network_learner(setup: Setup) -> Learner:
    """A named loss's constants are a linear model's, so only stated ones count, and never convexity."""
    loss = setup.loss
    classes: Real = setup.classes
    classifies = any(x is not None for x in (classes, setup.training_error, setup.missed_probability))
    if isinstance(loss, NamedLoss):
        classifies |= loss.family.classifies
        has_two_classes = classifies and loss.name != "softmax"
        classes = classes or loss.classes or (np.float64(2.0) if has_two_classes else None)
        loss = StatedLoss.model_construct(strong_convexity=loss.ridge)
    assert loss is not None
    # The first weights are random, so the loss at w = 0 says nothing of the run.
    loss = loss.model_copy(update={"convex": False, "linear_model": False, "initial_loss": None})
    return Learner(classifies, classes, "a network is not a linear classifier", loss, setup.algorithm)
