"""A learner that is a generator gives a row for each epoch."""

import numpy as np
import pytest

import stability_bounds as sb

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(60, 2)), RNG.normal(size=60)


def towards_the_mean(epochs=3, with_weights=True):
    """Each epoch halves the way to the mean label, in an array that is changed in place."""

    def learner(X, y, seed):
        weights = np.zeros(1)

        def predict(rows):
            return np.broadcast_to(weights, len(rows))

        for _ in range(epochs):
            weights[:] = (y.mean() + weights) / 2
            yield (predict, weights) if with_weights else predict

    return learner


@pytest.mark.parametrize("n_jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_each_epoch_has_what_stopping_there_would_give(n_jobs):
    found = sb.measure(towards_the_mean(), X, Y, neighbours=10, n_jobs=n_jobs)
    moved = np.mean([abs(Y[row.row] - Y[row.replacement]) for row in found.rows]) / found.n
    assert [row.epoch for row in found.path] == [1, 2, 3]
    for row in found.path:
        share = 1 - 0.5**row.epoch
        stopped = sb.measure(
            lambda X, y, seed, share=share: lambda rows: np.full(len(rows), share * y.mean()),
            X,
            Y,
            neighbours=10,
        )
        assert row.distance == pytest.approx(share * moved)
        for field in ("training_loss", "test_loss", "expected_gap", "expected_gap_standard_error"):
            assert getattr(row, field) == pytest.approx(getattr(stopped, field))
    assert (found.beta_mean, stopped.path) == (pytest.approx(stopped.beta_mean), [])
    assert "distance" in str(found)
    assert found.charts()[0].series[0].y == [row.distance for row in found.path]


def test_without_weights_there_is_no_distance():
    found = sb.measure(towards_the_mean(with_weights=False), X, Y, neighbours=3)
    assert [row.distance for row in found.path] == [None] * 3
    assert found.charts()[0].title == "Gap"


def first_column(rows):
    return rows[:, 0]


def uneven(X, y, seed):
    yield from [first_column] * (1 + int(y.sum() * 1e6) % 7)


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (towards_the_mean(epochs=0), "yielded no predictor"),
        (uneven, "fixed number of epochs"),
        (lambda X, y, seed: ((first_column, w) for w in [[np.ones(2), np.ones(3)]]), "one flat array"),
        (lambda X, y, seed: ((first_column, [w]) for w in [1, np.nan]), "diverged.*epoch 2"),
        (lambda X, y, seed: ((first_column, y[y > 0]) for _ in "a"), "different numbers of weights"),
        (lambda X, y, seed: (1 / 0 for _ in "a"), "ZeroDivisionError"),
    ],
)
def test_a_generator_that_cannot_be_followed_is_refused(learner, words):
    with pytest.raises(sb.InputError, match=words):
        sb.measure(learner, X, Y, neighbours=20)


def test_the_latex_table_has_a_row_for_each_epoch():
    table = sb.measure(towards_the_mean(), X, Y, neighbours=10).to_latex()
    header, *rows = (line.split(" & ") for line in table.splitlines() if " & " in line)
    assert (header[0], [row[0] for row in rows]) == ("epoch", ["$1$", "$2$", "$3$"])
    assert all(r"\pm" in row[-1] for row in rows)
