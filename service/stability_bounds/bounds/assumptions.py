"""What the results assume, in the words of the catalogue."""

from enum import StrEnum


class Assume(StrEnum):
    IID = "The examples are i.i.d., and the algorithm's randomness is independent of them."
    CONSTANTS = "Each constant holds for every example and was not estimated from the sample."
    BOUNDED_LOSS = "The evaluated loss lies in [0, loss_bound] at every possible output."
    BOUNDED_GRADIENT = "The gradient's norm is at most gradient_bound at every possible output."
    LOSS_STABILITY = (
        "Replacing example i changes the loss by at most beta_i, for all samples and test points."
    )
    GRADIENT_STABILITY = (
        "Replacing example i changes the gradient by at most beta_i, for all samples and points."
    )
    ONE_SIDED = "Only test loss above training loss is of interest."

    CONVEX = "The loss is convex in the weights."
    NONNEGATIVE = "The loss is never negative."
    LIPSCHITZ = "The loss's gradient has norm at most lipschitz wherever the algorithm can go."
    SMOOTH = "The loss's gradient is smoothness-Lipschitz on the whole space."
    HOLDER = (
        "The gradient is Hölder on the whole space, with constant smoothness and exponent holder_exponent."
    )
    COMPOSITE = (
        "The objective is a nonnegative loss plus a nonnegative, smooth penalty, and is strongly convex for "
        "every example. Stability and lipschitz refer to the loss alone, on the whole space."
    )
    STRONGLY_CONVEX = (
        "Each example's loss plus the penalty is strongly convex, so no intercept is unpenalised."
    )
    NO_PENALTY = "There is no penalty beside the loss."
    RIDGE_OR_NONE = "Any penalty is a ridge on all the weights, or else is counted as part of the loss."
    LINEAR_MODEL = (
        "The loss depends on the weights only through the score <w, x> of a linear or kernel model."
    )
    LINEAR_SCORES = "The loss depends on the weights only through the scores of a linear or kernel model."
    GRADIENT_DOMINANCE = (
        "F_S(w) - min F_S <= ||grad F_S(w)||^2/(2 gradient_dominance) for every w and sample."
    )
    UNCONSTRAINED = "The weights are not constrained or projected."
    BOUNDED_DOMAIN = "The weights stay in a bounded convex set, on which the penalised constants hold."

    PLAIN_STEPS = (
        "Training takes plain gradient steps of preset sizes: no momentum, adaptive steps or weights."
    )
    MOMENTUM_STEPS = (
        "Training is torch.optim.SGD with momentum and a constant step, without dampening or weights."
    )
    NOISY_STEPS = (
        "Training sees the sample only through sums over Poisson batches of clipped gradients, with Gaussian "
        "noise. Nothing else depends on it: no fitted scaling, no tuning, and not the size of a batch."
    )
    PRIVATE = "All of training, with any preprocessing and tuning, has the stated differential privacy."
    FIXED_STEPS = "The number of steps does not depend on the data."
    FRESH_BATCHES = "Each step draws its examples afresh, so not in reshuffled or cyclic epochs."
    FROM_ZERO = "Training starts at w = 0, where any penalty is least and is 0."
    NOISELESS = "The comparator has no loss, and the step size is the one in the answer's details."
    STOPPING_RULE = "Training runs, on every sample, until the stopping rule in the answer's details is met."
    FULL_BATCH = "Each step uses the whole sample."
    EXACT_MINIMISER = "The output minimises the penalised training loss."
    NEAR_MINIMISER = "The output is near the minimiser, and the penalty was fixed before the data were seen."
    FIXED_TOLERANCE = "On every sample, the penalised training loss ends within tolerance of its minimum."
    CONDITIONAL_ERROR = "The expected optimisation error holds with the algorithm's own randomness fixed."
    COMPARATOR = "The comparator is fixed without the sample, and is feasible if the steps are projected."

    CLASSIFIER = "The model predicts a class."
    LINEAR_CLASSIFIER = (
        "The model predicts the largest of its affine scores of the features, not by one-against-one votes. "
        "Up to an affine map, such as standardising, the features were fixed without the sample."
    )
    FEW_BITS = (
        "The whole predictor is one of 2^bits that were listed without the sample, or has a code of that "
        "length in a prefix-free code that was fixed beforehand."
    )
    BAGGING = (
        "The model averages members that each see only their own bag of rows. The bags are drawn without "
        "regard to the data or its order, and nothing else is fitted to the sample."
    )
    RANDOM_BAGS = "The bags are drawn uniformly at random, and independently of each other."
    FIXED_WEIGHTS = (
        "Each weight is a function of its example alone, fixed in advance, in [0, weight_bound]. The "
        "objective is the mean of weight times loss, not renormalised, plus a ridge penalty."
    )
    EXACT_WEIGHTED_MINIMISER = "The output minimises the weighted, penalised training loss."
    NEAR_WEIGHTED_MINIMISER = (
        "The output is near the weighted minimiser, and the penalty was fixed before the data were seen."
    )

    HELD_OUT = "The model was chosen without looking at these examples."
    FIXED_PRIOR = "The prior was fixed before these examples were seen."
    FIXED_SUBSET = "The subset was chosen without looking at the data."
    INDEPENDENT = "The variables are independent."
    BOUNDED_DIFFERENCES = "Changing variable i alone moves Y by at most beta_i."
    WEAK_DEPENDENCE = (
        "Each g_i has mean zero in Z_i given the rest, its mean given Z_i has norm at most conditional_bound, "
        "and changing Z_j alone moves it by at most beta_j."
    )
    MOMENT_GROWTH = "The p-norm of Y is at most subgaussian sqrt(p) + subexponential p, for every p >= 2."
