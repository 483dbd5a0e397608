import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import joblib
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.metrics import brier_score_loss, log_loss, mean_absolute_error, mean_squared_error, zero_one_loss
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeRegressor
from threadpoolctl import threadpool_info, threadpool_limits

import stability_bounds as sb
from tests.support.live import is_gone, wait_until

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
NUMBERS = X[:, 0] + RNG.normal(size=60)
CLASSES = np.where(NUMBERS > 0, "yes", "no")


def measure(*arguments, **options):
    return sb.measure(*arguments, **{"neighbours": 5, "n_jobs": 1} | options)


def least_squares(features, labels, seed):
    weights = np.linalg.lstsq(features, labels)[0]
    return lambda rows: rows @ weights


def the_mean(features, labels, seed):
    return lambda rows: np.full(len(rows), np.mean(labels))


def test_each_row_matches_a_plain_loop():
    seen = []

    def recording(features, labels, seed):
        seen.append(features[:, 0].astype(int))
        return least_squares(features[:, 1:], labels, seed)

    def on_numbered_rows(features, labels, seed):
        predict = recording(features, labels, seed)
        return lambda rows: predict(rows[:, 1:])

    found = measure(on_numbered_rows, np.column_stack([np.arange(60), X]), NUMBERS, neighbours="all")
    sample, aside = seen[0], np.setdiff1d(np.arange(60), seen[0])
    assert [example.row for example in found.rows] == sorted(sample)
    assert (found.n, found.set_aside, found.guarantee, found.loss) == (48, 12, "estimate", "squared")
    assert all(np.count_nonzero(trained != sample) == 1 for trained in seen[2:])

    def losses(rows):
        return (LinearRegression(fit_intercept=False).fit(X[rows], NUMBERS[rows]).predict(X) - NUMBERS) ** 2

    base = losses(sample)
    for example in found.rows:
        change = losses(np.where(sample == example.row, example.replacement, sample)) - base
        assert example.replacement in aside
        assert example.beta == pytest.approx(np.abs(change[[*aside, example.row]]).max())
        assert example.mean_change == pytest.approx(
            np.abs(change[aside[aside != example.replacement]]).mean()
        )
        assert example.loss_change == pytest.approx(change[example.row])
    table = pd.DataFrame(found.records())
    assert (found.beta_mean, found.beta_max) == pytest.approx((table.beta.mean(), table.beta.max()))
    assert found.beta_rms == pytest.approx(np.sqrt((table.beta**2).mean()))
    assert found.expected_gap == pytest.approx(table.loss_change.mean())
    assert found.expected_gap_standard_error == pytest.approx(table.loss_change.sem())
    assert (found.training_loss, found.test_loss) == pytest.approx((base[sample].mean(), base[aside].mean()))
    assert [example.row for example in found.most_influential] == table.nlargest(10, "beta").row.tolist()


def test_one_nearest_neighbour_has_the_gap_that_its_label_noise_gives():
    """It makes no training error, and errs at a new point when one of the two labels is flipped: 2 p (1 - p)."""
    rng = np.random.default_rng(1)
    side = rng.integers(2, size=2000)
    features, labels = (10 * side + rng.random(2000))[:, None], side ^ (rng.random(2000) < 0.2)
    order = np.argsort(labels, kind="stable")  # sorted, so that a split by position would fail
    found = measure(KNeighborsClassifier(1), features[order], labels[order], neighbours=300, set_aside=100)
    assert (found.loss, found.training_loss, found.beta_max) == ("error", 0, 1)
    assert found.expected_gap_standard_error == pytest.approx(np.sqrt(0.32 * 0.68 / 300), rel=0.1)
    assert abs(found.expected_gap - 0.32) < 3 * found.expected_gap_standard_error


def test_least_squares_has_its_known_gap_and_the_standard_error_covers_it():
    """With Gaussian features and unit noise, the test error is 1 + d/(n - d - 1), and the training error 1 - d/n."""
    rng, (n, d) = np.random.default_rng(2), (160, 4)
    gap = d / (n - d - 1) + d / n
    runs = [
        measure(least_squares, rng.normal(size=(200, d)), rng.normal(size=200), neighbours=50)
        for _ in range(60)
    ]
    gaps, errors = np.array([(run.expected_gap, run.expected_gap_standard_error) for run in runs]).T
    assert gaps.mean() == pytest.approx(gap, rel=0.1)
    assert 0.7 < errors.mean() / gaps.std() < 1.3


def test_a_learner_that_ignores_its_rows_is_perfectly_stable_and_the_answer_says_what_that_shows():
    found = measure(DummyClassifier(strategy="constant", constant="no"), X, CLASSES)
    assert (found.beta_max, found.expected_gap, found.most_influential) == (0, 0, [])
    assert "use more of them" in str(found)


def test_an_outlier_is_the_most_influential_row_by_its_position_and_not_its_index():
    labels = pd.Series(NUMBERS, index=np.arange(60)[::-1])
    labels.iloc[17] = 50
    runs = (measure(the_mean, X, labels, neighbours="all", set_aside=2, seed=seed) for seed in range(5))
    found = next(run for run in runs if 17 in [example.row for example in run.rows])
    assert found.most_influential[0].row == 17
    assert "most: 17 (replaced by " in str(found)


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (pd.DataFrame(X, columns=list("abc"), index=np.arange(60) % 7), pd.Series(NUMBERS)),
        (pl.DataFrame(X, schema=list("abc")), pl.Series(NUMBERS)),
        (pa.table(dict(zip("abc", X.T, strict=True))), pd.DataFrame({"y": NUMBERS})),
        (sparse.coo_matrix(X), NUMBERS[:, None]),
        (sparse.csc_array(X), NUMBERS),
        (X.tolist(), NUMBERS.tolist()),
    ],
    ids=["pandas", "polars", "arrow", "coo", "csc", "lists"],
)
def test_every_container_gives_the_same_answer(features, labels):
    ridge = Ridge(fit_intercept=False, solver="cholesky")
    expected, found = measure(ridge, X, NUMBERS), measure(ridge, features, labels)
    pd.testing.assert_frame_equal(pd.DataFrame(found.records()), pd.DataFrame(expected.records()))


def test_pipelines_see_named_columns_and_text():
    columns = {"size": X[:, 0], "colour": np.where(X[:, 1] > 0, "red", "blue").tolist()}
    encoder = make_column_transformer((OneHotEncoder(), ["colour"]), (StandardScaler(), ["size"]))
    pipeline = make_pipeline(encoder, GaussianNB())
    by_pandas = measure(pipeline, pd.DataFrame(columns), pd.Series(CLASSES, dtype="category"), loss="brier")
    assert by_pandas == measure(pipeline, pl.DataFrame(columns), pl.Series(CLASSES), loss="brier")
    texts = [f"they said {label}" for label in CLASSES]
    assert measure(make_pipeline(CountVectorizer(), MultinomialNB()), texts, CLASSES).test_loss == 0


def test_the_split_follows_from_the_seed_and_the_cells():
    def rows(features, seed):
        return [example.row for example in measure(the_mean, features, NUMBERS, seed=seed).rows]

    assert rows(X, 0) == rows(X.copy(), 0) != rows(X, 1)
    assert rows(X, 0) != rows(X + 1, 0)


@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(GaussianRandomProjection(2), SGDRegressor(max_iter=3, tol=None)),
        VotingRegressor([("a", ExtraTreeRegressor()), ("b", ExtraTreesRegressor(2))]),
        ExtraTreeRegressor(random_state=np.random.RandomState(3)),
        GridSearchCV(
            Pipeline([("last", Ridge())]),
            {"last": [ExtraTreeRegressor(max_depth=3), ExtraTreeRegressor(max_depth=3)]},
            cv=KFold(2, shuffle=True),
        ),
    ],
    ids=["pipeline", "members", "generator", "grid and splitter"],
)
def test_nested_randomness_is_held_fixed_and_the_users_estimator_is_left_alone(learner):
    before = pickle.dumps(learner)
    assert measure(learner, X, NUMBERS, neighbours=3) == measure(learner, X, NUMBERS, neighbours=3)
    assert pickle.dumps(learner) == before


@pytest.mark.parametrize(
    ("loss", "metric", "method"),
    [
        ("error", zero_one_loss, "predict"),
        ("log_loss", log_loss, "predict_proba"),
        ("brier", brier_score_loss, "predict_proba"),
        ("squared", mean_squared_error, "predict"),
        ("absolute", mean_absolute_error, "predict"),
        (lambda labels, predictions: np.abs(labels - predictions), mean_absolute_error, "predict"),
    ],
)
def test_losses_are_scikit_learns(loss, metric, method):
    labels = np.where(NUMBERS > 0, 3, 1)
    found = measure(GaussianNB(), X, labels, loss=loss, neighbours="all")
    sample = [example.row for example in found.rows]
    outputs = getattr(GaussianNB().fit(X[sample], labels[sample]), method)(X[sample])
    assert found.training_loss == pytest.approx(metric(labels[sample], outputs))


def test_a_class_that_a_neighbour_lacks_has_probability_zero():
    labels = CLASSES.copy()
    labels[4] = "a"
    found = measure(DummyClassifier(), X, labels, loss="log_loss", neighbours="all", set_aside=2)
    rare = next(example for example in found.rows if example.row == 4)
    assert rare.loss_change == pytest.approx(np.log(2**52 / 58))  # a probability counts as at least 2^-52


@pytest.mark.parametrize(
    ("labels", "fit", "loss"),
    [
        (CLASSES, DecisionTreeClassifier(max_depth=1, random_state=0).fit, "error"),
        ((NUMBERS > 0).astype(int), DecisionTreeClassifier(max_depth=1, random_state=0).fit, "error"),
        (NUMBERS.round().astype(int), Ridge().fit, "squared"),
        (NUMBERS, ExtraTreeRegressor(random_state=0).fit, "squared"),
        (np.column_stack([NUMBERS, X[:, 1]]), Ridge().fit, "squared"),
    ],
)
def test_a_functions_default_loss_follows_from_what_it_predicts(labels, fit, loss):
    assert measure(lambda features, y, seed: fit(features, y), X, labels).loss == loss


def unseeded(features, labels, seed):
    return the_mean(features, labels + np.random.default_rng().random(), seed)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((Ridge, X, NUMBERS), {}, r"Ridge\(\), and not the class"),
        (("ridge", X, NUMBERS), {}, "not a str"),
        ((Ridge(), "table.csv", NUMBERS), {}, "X is an array"),
        ((Ridge(), X, "target"), {}, "y is an array"),
        ((Ridge(), X, NUMBERS[1:]), {}, "X has 60 rows, and y has 59"),
        ((Ridge(), X[:3], NUMBERS[:3]), {}, "too few"),
        ((Ridge(), X, NUMBERS), {"set_aside": 59}, "too few to set 59 aside"),
        ((Ridge(), X, np.where(np.arange(60) == 9, np.nan, NUMBERS)), {}, "no label at row 9"),
        ((GaussianNB(), X, [None, *CLASSES[1:]]), {}, "no label at row 0"),
        ((GaussianNB(), X, pd.Series([pd.NA, *CLASSES[1:]], dtype="string")), {}, "no label at row 0"),
        ((GaussianNB(), X, pd.Series([1, *CLASSES[1:]])), {}, "mixes text and numbers"),
        ((Ridge(), X, NUMBERS), {"neighbours": 1}, "neighbours"),
        ((Ridge(), X, NUMBERS), {"n_jobs": 0}, "-1 for all cores"),
        ((Ridge(), X, NUMBERS), {"loss": "mse"}, "'squared'"),
        ((Ridge(), X, NUMBERS), {"loss": mean_squared_error}, "one number for each row"),
        ((Ridge(), X, NUMBERS), {"loss": lambda y, p: y * np.inf}, "inf at row"),
        ((Ridge(), X, NUMBERS > 0), {"loss": "error"}, "needs predicted classes"),
        ((GaussianNB(), X, CLASSES), {"loss": "squared"}, "that are numbers"),
        ((LinearSVC(), X, CLASSES), {"loss": "log_loss"}, "no predict_proba"),
        ((least_squares, X, NUMBERS > 0), {"loss": "brier"}, "from 0 to 1"),
        ((LogisticRegression(), X, NUMBERS), {}, "failed on the sample: ValueError: Unknown label type"),
        ((lambda x, y, seed: None, X, NUMBERS), {}, "gave a NoneType"),
        ((lambda x, y, seed: lambda rows: 1.0, X, NUMBERS), {}, r"shape \(\) for 60 rows"),
        ((unseeded, X, NUMBERS), {}, "randomness is not held fixed"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, message):
    with pytest.raises(sb.InputError, match=message):
        measure(*arguments, **options)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
@pytest.mark.slow
def test_every_back_end_gives_the_same_answer(backend):
    """Ray's back end is built on `multiprocessing`'s, which cannot stream its results."""
    learner = ExtraTreeRegressor()
    with joblib.parallel_config(backend, n_jobs=2):
        found = sb.measure(learner, X, NUMBERS, neighbours=40)
    assert found == sb.measure(learner, X, NUMBERS, neighbours=40, n_jobs=1)


def test_a_learner_that_cannot_be_pickled_is_told_what_to_do():
    lock = threading.Lock()
    with pytest.raises(sb.InputError, match="n_jobs=1"):
        measure(lambda x, y, seed: lock and the_mean(x, y, seed), X, NUMBERS, n_jobs=2)


def test_the_plot_shows_the_sorted_betas(tmp_path):
    found = measure(Ridge(), X, NUMBERS)
    assert found.plot().lines[0].get_ydata().tolist() == sorted(
        (row.beta for row in found.rows), reverse=True
    )
    found.save_figure(tmp_path / "betas.pdf", size=(7, 3))
    assert (tmp_path / "betas.pdf").read_bytes().startswith(b"%PDF")


ENDLESS = """
import os, signal, threading, numpy as np, stability_bounds as sb
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
def learner(X, y, seed):
    os.write(1, b"%d\\n" % os.getpid())
    threading.Event().wait()
sb.measure(learner, np.eye(9), np.arange(9), n_jobs=2)
"""


@pytest.mark.slow
def test_ctrl_c_stops_the_workers():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], **pipes) as process:
        worker = psutil.Process(int(process.stdout.readline()))
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    wait_until(lambda: is_gone(worker))


def test_measurements_that_overlap_leave_blas_as_it_was():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    def measure(own, awaited):
        def learner(X, y, seed):
            own.set()
            assert awaited.wait(30)
            return lambda rows: rows[:, 0]

        sb.measure(learner, np.eye(10), np.arange(10.0), neighbours=2)

    first_began, second_began, first_ended = Event(), Event(), Event()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before, first = threads(), pool.submit(measure, first_began, second_began)
        assert first_began.wait(30)
        second = pool.submit(measure, second_began, first_ended)
        first.result()
        first_ended.set()
        second.result()
        assert threads() == before
