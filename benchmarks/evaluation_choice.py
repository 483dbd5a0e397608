"""Choosing a threshold, beside MAPIE's risk control on the same rows, grid, delta and requirement."""

import warnings

import numpy as np
from mapie.risk_control import BinaryClassificationController
from sklearn.metrics import precision_score, recall_score

import stability_bounds as sb
from benchmarks.measure import best_seconds, report

GRID = np.linspace(0, 0.99, 100)  # MAPIE's default
OTHER = {"precision": ("recall", recall_score), "recall": ("precision", precision_score)}
TABLES = 20


def draw(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    labels = (rng.random(rows) < 0.3).astype(int)
    return labels, 1 / (1 + np.exp(2.85 - 4 * labels - 2 * rng.normal(size=rows)))


def ours(labels: np.ndarray, scores: np.ndarray, metric: str, limit: float) -> float | None:
    found = sb.evaluate(
        label=labels,
        model={"score": scores, "threshold": GRID},
        metrics=["precision", "recall"],
        require=[{"metric": metric, "at_least": limit}],
        choose=OTHER[metric][0],
        held_out=True,
    )
    return found.chosen and found.chosen.threshold


def by_mapie(labels: np.ndarray, scores: np.ndarray, metric: str, limit: float) -> float | None:
    controller = BinaryClassificationController(
        lambda rows: rows,
        metric,
        limit,
        0.95,
        best_predict_param_choice=OTHER[metric][0],
        list_predict_params=GRID,
    )
    return controller.calibrate(np.c_[1 - scores, scores], labels).best_predict_param


def main() -> None:
    warnings.simplefilter("ignore")  # MAPIE's, where it finds no threshold
    for metric, limit in (("precision", 0.8), ("recall", 0.9)):
        other, score = OTHER[metric]
        for rows in (1000, 10_000):
            gains = np.zeros((TABLES, 2))
            for seed in range(TABLES):
                labels, scores = draw(rows, seed)
                chosen = [method(labels, scores, metric, limit) for method in (ours, by_mapie)]
                gains[seed] = [0 if one is None else score(labels, scores >= one) for one in chosen]
            mine, theirs = gains.mean(axis=0)
            detail = f"{mine:.3f} against {theirs:.3f}; lower on {(gains[:, 0] < gains[:, 1]).sum()} of {TABLES} tables"
            report(
                f"{other} at {metric} {limit} on {rows:,} rows, over MAPIE's",
                mine / theirs,
                detail,
                at_least=1,
            )
        rows = (*draw(100_000, 0), metric, limit)
        mine, theirs = (
            best_seconds(lambda method=method, rows=rows: method(*rows), 7) for method in (ours, by_mapie)
        )
        detail = f"{mine:.3g} s against {theirs:.3g} s"
        report(
            f"choose among 100 thresholds for {metric} on 100,000 rows, against MAPIE",
            theirs / mine,
            detail,
            at_least=2,
        )


if __name__ == "__main__":
    main()
