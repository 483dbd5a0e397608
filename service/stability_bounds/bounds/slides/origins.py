"""The papers that first proved results which the slides present."""

HARDT_RECHT_SINGER = "Hardt, Recht and Singer, Train Faster, Generalize Better"
FINE_GRAINED = (
    "Lei and Ying, Fine-Grained Analysis of Stability and Generalization for Stochastic Gradient Descent"
)
GRADIENT_DOMINATED = (
    "Lei and Ying, Sharper Generalization Bounds for Learning with Gradient-Dominated Objective Functions"
)
