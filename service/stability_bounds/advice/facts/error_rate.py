"""What is known of a classifier's errors, however it was trained."""

import numpy as np

from stability_bounds.advice.facts.record import Facts
from stability_bounds.advice.setup import Setup
from stability_bounds.bounds.assumptions import Assume
from stability_bounds.core.rounding import whole_count


def state_error_rate(facts: Facts, setup: Setup) -> None:
    learner = facts.learner
    facts.judge(Assume.LINEAR_CLASSIFIER, learner.not_linear is None, learner.not_linear or "")
    facts.judge(Assume.FEW_BITS, setup.bits is not None, "it needs `bits`")
    facts.judge(Assume.CLASSIFIER, learner.classifies, "it is for classifiers")
    facts.state(largest_error=np.float64(1.0))
    facts.state(features=setup.features, classes=learner.classes, bits=setup.bits)
    facts.state(missed_probability=setup.missed_probability)
    if setup.training_error is not None:
        facts.state(errors=whole_count(setup.training_error * setup.n))
