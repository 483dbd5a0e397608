"""Many classes, means over groups, and estimators, against scikit-learn's values and SciPy's quantiles."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import beta, norm
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

import stability_bounds as sb

RNG = np.random.default_rng(0)
CLASSES = ["cat", "dog", "fox", "owl"]
CODES = RNG.choice(4, 600, p=[0.4, 0.3, 0.2, 0.1])
LABELS = np.array(CLASSES)[CODES]
NEW, OLD = (softmax(gain * np.eye(4)[CODES] + RNG.normal(size=(600, 4)).round(), axis=1) for gain in (2, 1))
FEATURES = np.eye(4)[CODES] * 2 + RNG.normal(size=(600, 4))


def likeliest(probabilities):
    return np.array(CLASSES)[probabilities.argmax(axis=1)]


BY_SKLEARN = {
    "accuracy": lambda p: sk.accuracy_score(LABELS, likeliest(p)),
    "balanced_accuracy": lambda p: sk.balanced_accuracy_score(LABELS, likeliest(p)),
    "macro_f1": lambda p: sk.f1_score(LABELS, likeliest(p), average="macro"),
    "top_k_accuracy": lambda p: sk.top_k_accuracy_score(LABELS, p, k=2),
    "log_loss": lambda p: sk.log_loss(LABELS, p),
}


def test_the_metrics_of_probabilities_are_scikit_learns():
    model, baseline = ({"probabilities": p, "classes": CLASSES} for p in (NEW, OLD))
    found = sb.evaluate(
        label=LABELS,
        model=model,
        baseline=baseline,
        metrics=list(BY_SKLEARN),
        top_k=2,
        clip=20,
        held_out=True,
    )
    for one in found.metrics:
        new, old = (BY_SKLEARN[one.metric](p) for p in (NEW, OLD))
        assert one.observed == approx({"model": new, "baseline": old}.get(one.of, new - old))
        assert one.lower < one.observed < one.upper
    assert found.comparison[0].verdict == "better"


def test_the_order_of_the_columns_is_that_of_the_classes():
    turned = {"probabilities": NEW[:, ::-1], "classes": CLASSES[::-1], "clip": 2}
    (found,) = sb.evaluate(label=LABELS, model=turned, metrics=["neg_log_loss"]).metrics
    losses = -np.log(NEW[np.arange(600), CODES])
    assert (found.observed, found.observed_unclipped) == approx((losses.clip(0, 2).mean(), losses.mean()))
    assert found.clipped == (losses > 2).sum()


@pytest.mark.parametrize("is_listed", [True, False])
def test_each_class_gets_its_own_figures(is_listed):
    model = {"prediction": likeliest(NEW), "classes": CLASSES[::-1] if is_listed else None}
    require = [{"metric": "recall", "by": "label", "at_least": 0.5}]
    found = sb.evaluate(label=LABELS, model=model, per_class=True, held_out=True, require=require)
    expected = sk.classification_report(LABELS, likeliest(NEW), output_dict=True)
    assert len(found.metrics) == 1 + 3 * 4 and len(found.requirements) == 4 and found.passed
    for one in found.metrics[1:]:
        assert one.observed == approx(expected[one.group][one.metric.replace("f1", "f1-score")])
        if one.metric != "f1":
            hits, share = round(one.observed * one.rows), 1 / 4 if is_listed else one.rows / 600
            assert one.lower == approx(beta.ppf(0.05 / 2 * share / 3 / 2, hits, one.rows - hits + 1))


def test_both_classes_of_a_score_get_their_figures():
    is_cat = LABELS == "cat"
    found = sb.evaluate(
        label=np.where(is_cat, "yes", "no"), positive="yes", model={"score": NEW[:, 0]}, per_class=True
    )
    recalls = {one.group: one.observed for one in found.metrics if one.by and one.metric == "recall"}
    assert list(recalls) == ["no", "yes"]
    assert list(recalls.values()) == approx(sk.recall_score(is_cat, NEW[:, 0] >= 0.5, average=None))


def test_beside_a_score_the_log_loss_is_of_one_class_against_the_rest():
    model, baseline = {"probabilities": NEW, "classes": CLASSES}, {"score": NEW[:, 0]}
    found = sb.evaluate(
        label=LABELS, positive="cat", model=model, baseline=baseline, clip=20, metrics=["log_loss"]
    )
    expected = sk.log_loss(LABELS == "cat", NEW[:, 0])
    assert [one.observed for one in found.metrics] == approx([expected, expected, 0])


def test_a_row_that_lacks_one_probability_is_wrong_by_every_metric():
    chances = np.eye(3)[[0, 1, 2, 0]]
    chances[3, 2] = np.nan
    model, names = (
        {"probabilities": chances, "classes": [0, 1, 2]},
        ["accuracy", "top_k_accuracy", "log_loss"],
    )
    found = sb.evaluate(
        label=[0, 1, 2, 0], model=model, metrics=names, top_k=2, clip=4, missing_outputs="wrong"
    )
    assert [one.observed for one in found.metrics] == [0.75, 0.75, 1]


def test_a_thousand_classes_are_no_groups():
    labels = np.arange(1000).repeat(2)
    assert len(sb.evaluate(label=labels, model={"prediction": labels}, per_class=True).metrics) == 3001
    with pytest.raises(sb.InputError, match="1,001 classes, and the limit is 1,000"):
        sb.evaluate(label=np.arange(1001), model={"prediction": np.arange(1001)}, per_class=True)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ({"prediction": LABELS}, {"metrics": ["f1_macro"]}, "macro F1 needs classes .*`classes`.*'cat'"),
        (
            {"prediction": LABELS, "classes": [*CLASSES, "elk"]},
            {"metrics": ["balanced_accuracy"]},
            "no rows .*'elk'",
        ),
        (
            {"prediction": LABELS, "classes": CLASSES[:3]},
            {"metrics": ["balanced_accuracy"]},
            "'owl'.*no listed class",
        ),
        (
            {"probabilities": NEW, "classes": CLASSES},
            {"metrics": ["log_loss"]},
            "needs `clip`: the largest loss",
        ),
        ({"probabilities": NEW, "classes": CLASSES}, {"metrics": ["top_k_accuracy"]}, "`top_k`"),
        ({"probabilities": np.log(NEW), "classes": CLASSES}, {}, "no probability.*logits"),
        ({"probabilities": NEW / 2, "classes": CLASSES}, {}, "add up to 0.5"),
        ({"probabilities": NEW, "classes": [0, 1, 2, 3]}, {}, "no listed class is one of the labels"),
        (
            {"probabilities": NEW, "classes": [*CLASSES[:3], "elk"]},
            {},
            "'owl'.*not one of the model's `classes`",
        ),
        ({"probabilities": NEW, "classes": [*CLASSES[:3], "cat"]}, {}, "listed twice"),
        ({"probabilities": NEW}, {}, "needs `classes`"),
        (
            {"prediction": LABELS},
            {"require": [{"metric": "neg_log_loss", "at_least": -1}]},
            "use log_loss with `at_most`",
        ),
    ],
)
def test_what_cannot_be_bounded_is_refused(model, options, words):
    with pytest.raises(sb.InputError, match=words):
        sb.evaluate(label=LABELS, model=model, **options)


def test_the_difference_of_two_root_mean_squared_errors_keeps_the_pairing():
    noise = np.random.default_rng(1).normal(size=4000)
    models = {"model": {"prediction": noise}, "baseline": {"prediction": 1.05 * noise}}
    found = sb.evaluate(label=np.zeros(4000), **models, clip=4.5, metrics=["neg_root_mean_squared_error"])
    new, old, difference = found.metrics
    assert new.observed == approx(sk.root_mean_squared_error(np.zeros(4000), noise))
    assert new.upper > old.lower and difference.lower < -0.05 < difference.upper < 0


def tasks(sizes, rates, rng):
    task = np.arange(len(sizes)).repeat(sizes)
    return pd.DataFrame({"task": task, "ok": rng.random(len(task)) < np.array(rates)[task]})


PASSES = {"model": {"value": "ok", "range": [0, 1]}, "average_over": "task", "held_out": True}


def test_a_mean_over_tasks_is_nearly_as_narrow_as_the_normal_interval():
    table = tasks([250] * 57, [0.32] * 57, np.random.default_rng(0))
    found = sb.evaluate(table, **PASSES)
    (mean,), normal = found.metrics, 2 * norm.isf(0.025) * np.sqrt(0.32 * 0.68 / len(table))
    assert mean.observed == approx(table.groupby("task").ok.mean().mean())
    assert (
        normal < mean.upper - mean.lower < 1.6 * normal
        and "mean over the 57 groups of 'task'" in found.statement
    )
    assert sb.evaluate(table.sample(frac=1, random_state=0), **PASSES).metrics == found.metrics


def test_one_small_task_leaves_the_average_of_the_tasks_intervals():
    table = tasks([500] * 19 + [3], [0.5] * 20, np.random.default_rng(0))
    hits, rows = table.groupby("task").ok.agg(["sum", "size"]).to_numpy().T
    (found,) = sb.evaluate(table, **PASSES).metrics
    assert found.lower == approx(np.nan_to_num(beta.ppf(0.025 / 20, hits, rows - hits + 1)).mean())


@pytest.mark.parametrize("unit", [None, "prompt"])
def test_a_mean_over_tasks_holds_its_level_on_sorted_tables(unit):
    rng, rates, misses = np.random.default_rng(0), [0.1, 0.5, 0.95], 0
    for _ in range(100):
        table = tasks([30, 60, 200], rates, rng).sort_values(["ok", "task"]).assign(prompt=range(290))
        table = table.loc[table.index.repeat(rng.integers(1, 4, 290))] if unit else table
        (found,) = sb.evaluate(table, **PASSES, unit=unit, delta=0.3).metrics
        misses += not found.lower <= np.mean(rates) <= found.upper
    assert 0 < misses <= 30


def test_recall_is_averaged_over_the_positives_of_each_task():
    table = {"y": [1] * 100 + [0] * 900, "guess": [1] * 70 + [0] * 930, "task": ["a"] * 20 + ["b"] * 980}
    request = {"label": "y", "model": {"prediction": "guess"}, "metrics": ["recall"], "average_over": "task"}
    assert sb.evaluate(table, **request).metrics[0].observed == approx((1 + 50 / 80) / 2)
    with pytest.raises(sb.InputError, match="no positives where 'task' is 'c'"):
        sb.evaluate(table | {"task": ["a"] * 500 + ["c"] * 500}, **request)
    with pytest.raises(sb.InputError, match="no rows where 'task' is 'z'"):
        sb.evaluate(table, **request, groups={"task": ["a", "z"]})


def test_folds_average_their_own_intervals_beside_the_pooled_estimate():
    table = tasks([50, 100, 150], [0.7, 0.8, 0.9], np.random.default_rng(0))
    request = {"model": PASSES["model"], "fold": "task", "held_out": True}
    found = sb.evaluate(table, **request, random_folds=True)
    hits, rows = table.groupby("task").ok.agg(["sum", "size"]).to_numpy().T
    (mean,) = found.metrics
    assert (mean.observed, mean.lower) == approx(
        ((hits / rows).mean(), beta.ppf(0.025 / 3, hits, rows - hits + 1).mean())
    )
    assert mean.pooled.lower == approx(beta.ppf(0.025, hits.sum(), 301 - hits.sum()))
    unstated = sb.evaluate(table, **request, require=[{"metric": "mean", "at_least": 0.1}])
    assert (found.guarantee, unstated.guarantee, unstated.passed) == ("high_probability", "estimate", False)
    with pytest.raises(sb.InputError, match=r"several groups of 'task'.*deal whole units"):
        sb.evaluate(table, **request, unit=np.arange(300) % 100)
    with pytest.raises(sb.InputError, match="101 groups, and the limit is 100 folds"):
        sb.evaluate(table, **request | {"fold": np.arange(300) % 101})


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RidgeClassifier(),
        KNeighborsClassifier(2),  # whose probabilities tie at a half
        FixedThresholdClassifier(LogisticRegression(), threshold=0.9),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("labels", [CODES == 0, np.where(CODES == 0, "yes", "no")], ids=["flags", "words"])
def test_an_estimators_error_is_that_of_its_predict(estimator, labels):
    test = FEATURES[300:], labels[300:]
    found = sb.evaluate(estimator.fit(FEATURES[:300], labels[:300]), *test, held_out=True)
    observed = {one.metric: one.observed for one in found.metrics}
    assert observed["error"] == approx(1 - estimator.score(*test))
    if hasattr(estimator, "predict_proba"):
        assert observed["auc"] == approx(sk.roc_auc_score(test[1], estimator.predict_proba(test[0])[:, 1]))
        assert ("recall" in observed) == (labels.dtype == bool)


def test_estimators_are_compared_by_name_on_a_frames_groups():
    frame = pd.DataFrame(FEATURES).add_prefix("x").assign(half=np.arange(600) % 2)
    new, old = (one.fit(frame[:300], LABELS[:300]) for one in (LogisticRegression(), DummyClassifier()))
    found = sb.evaluate(new, frame[300:], LABELS[300:], baseline=old, by=["half"], held_out=True)
    assert found.statement.startswith("'LogisticRegression' is better than 'DummyClassifier' in error rate.")
    assert found.metrics[3].observed == approx(1 - new.score(frame[300::2], LABELS[300::2]))
    assert sb.evaluate({"old": old, "new": new}, frame[300:], LABELS[300:]).chosen.name == "new"


def test_a_label_that_the_estimator_never_saw_is_an_error():
    fitted = LogisticRegression().fit(FEATURES[CODES < 3], LABELS[CODES < 3])
    assert sb.evaluate(fitted, FEATURES, LABELS).metrics[0].observed == approx(
        1 - fitted.score(FEATURES, LABELS)
    )


def test_a_regression_is_told_what_to_give_and_why():
    fitted = LinearRegression().fit(FEATURES[:300], CODES[:300])
    with pytest.raises(sb.InputError, match=r"needs `clip`: the largest loss.*No sample bounds"):
        sb.evaluate(fitted, FEATURES[300:], CODES[300:])
    found = sb.evaluate(fitted, FEATURES[300:], CODES[300:], clip=5, metrics=["mean_absolute_error"])
    assert found.metrics[0].observed == approx(
        sk.mean_absolute_error(CODES[300:], fitted.predict(FEATURES[300:]))
    )


def test_rounded_and_whole_predictions_of_numbers_are_not_taken_for_classes_in_silence():
    prices, guesses = (np.random.default_rng(seed).normal(5, 1, 600) for seed in range(2))
    with pytest.raises(sb.InputError, match="For a regression, give `clip`"):
        sb.evaluate(label=prices.round(1), model={"prediction": guesses.round(1)})
    whole = sb.evaluate(label=(1000 * prices).round(), model={"prediction": (1000 * guesses).round()})
    assert "For a regression, give `clip`" in str(whole)


def test_macro_f1_by_cross_validation_states_that_its_classes_must_be_known():
    features, labels = np.random.default_rng(0).normal(size=(90, 2)), np.arange(90) % 3
    found = sb.evaluate(KNeighborsClassifier(), features, labels, cv=3, metrics=["macro_f1"])
    assert "The classes that macro F1 averages were known without these rows." in found.assumptions


def test_cross_validation_tests_each_row_on_a_model_that_never_saw_its_unit():
    """One neighbour is right on any unit that it has seen, and otherwise guesses."""
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(200, 2)).repeat(3, axis=0), (np.arange(200) < 100).repeat(3)
    estimator = KNeighborsClassifier(1)
    found = sb.evaluate(estimator, features, labels, cv=5, unit=np.arange(200).repeat(3), metrics=["error"])
    (error,) = found.metrics
    assert found.guarantee == "high_probability" and not hasattr(estimator, "classes_")
    assert error.lower < error.pooled.lower < 0.5 < error.pooled.upper < error.upper


@pytest.mark.parametrize(
    ("options", "words"),
    [({}, "not fitted.*`cv`"), ({"cv": StratifiedKFold()}, "no splitter"), ({"cv": 101}, "from 2 to 100")],
)
def test_an_estimator_that_cannot_be_tested_is_refused(options, words):
    with pytest.raises(sb.InputError, match=words):
        sb.evaluate(LogisticRegression(), FEATURES, LABELS, **options)


def test_spaces_around_a_label_do_not_matter_in_a_request_either():
    model = {"probabilities": [[0.8, 0.2], [0.3, 0.7], [0.6, 0.4]], "classes": [" no", " yes"]}
    found = sb.evaluate(label=[" no", " yes", " yes"], model=model, positive=" yes", metrics=["recall"])
    assert found.metrics[0].observed == 0.5
