import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import rel_entr
from scipy.stats import binomtest, norm

from stability_bounds.bounds.sharp.gaps import relative_risk
from stability_bounds.certification import job
from stability_bounds.certification.job import METHODS
from stability_bounds.certification.methods import held_out
from stability_bounds.certification.tasks.classification import ManyClasses, TwoClasses
from stability_bounds.certification.tasks.regression import Regression
from stability_bounds.core.algorithms import Sgd
from stability_bounds.core.errors import InputError
from stability_bounds.core.losses import Loss
from stability_bounds.tables.encoding.features import Encoding
from stability_bounds.training.erm.softmax import descend_softmax
from tests.support.certify import certify, numeric_table, two_clouds

CLOUDS = numeric_table(*two_clouds(np.random.default_rng(0), 2000, 4))
BAYES_ERROR = norm.cdf(-1.5)


def exact(errors, rows, delta):
    test = binomtest(round(errors * rows), rows, alternative="less")
    return test.proportion_ci(1 - delta).high


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.slow
def test_each_method_is_near_the_bayes_error_and_its_terms_add_up(method):
    outcome = certify(CLOUDS, method=method)
    found = outcome.certificate
    assert BAYES_ERROR < found.error_bound < BAYES_ERROR + 0.06
    assert found.error_bound == pytest.approx(sum(found.terms.values()))
    assert found.beats_majority
    assert found.randomised == (method == "pac-bayes") == ("randomised" in found.statement)
    rows = found.rows
    assert rows.pilot + rows.trained + rows.certified - rows.trained_and_certified == rows.total == 2000
    assert (rows.trained_and_certified > 0) == (method not in ("auto", "holdout", "untouched"))
    assert outcome.records()[0]["error_bound"] == found.error_bound == outcome.charts()[0].series[0].y[2]


@pytest.mark.slow
def test_the_same_seed_gives_the_same_result():
    assert certify(CLOUDS, seed=3) == certify(CLOUDS, seed=3)
    assert certify(CLOUDS, seed=3).model != certify(CLOUDS, seed=4).model


def test_holdout_bounds_are_exact_and_share_delta():
    found = certify(CLOUDS, per_class=True, delta=0.04).certificate
    assert found.error_bound == pytest.approx(exact(found.observed_error, found.rows.certified, 0.02))
    assert sum(entry.rows for entry in found.classes) == found.rows.certified
    for entry in found.classes:
        assert entry.error_bound == pytest.approx(exact(entry.observed_error, entry.rows, 0.01))


@pytest.mark.slow
def test_a_huge_ridge_leaves_the_pilots_model():
    found = certify(CLOUDS, method="stability", loss={"name": "logistic", "ridge": 1e9}).certificate
    assert found.pilot_model.changed_predictions == 0
    assert found.pilot_model.holdout_bound == certify(CLOUDS).certificate.error_bound < found.error_bound


def test_stability_from_zero_beats_a_tiny_pilots_model():
    table = numeric_table(*two_clouds(np.random.default_rng(0), 30_000, 100, distance=2))
    options = {"method": "stability", "centre": "zero", "pilot_fraction": 0.0004, "piecewise": False}
    found = [certify(table, seed=seed, **options).certificate for seed in range(3)]  # 12 rows vary much
    assert np.mean([one.error_bound - one.pilot_model.holdout_bound for one in found]) < 0


@pytest.mark.slow
def test_auto_trains_on_more_rows_where_there_is_more_to_learn():
    wide = numeric_table(*two_clouds(np.random.default_rng(0), 2000, 200))
    assert certify(wide).certificate.rows.pilot > 1.5 * certify(CLOUDS).certificate.rows.pilot
    assert certify(wide, pilot_fraction=0.02).certificate.method == "untouched"
    assert certify(CLOUDS, pilot_fraction=0.4).certificate.method == "holdout"


def test_a_bent_effect_is_learnt_unless_the_request_forbids_it():
    features = np.random.default_rng(0).normal(size=(1000, 2))
    table = numeric_table(features, np.abs(features[:, 0]) > 0.7)
    assert (
        certify(table).certificate.error_bound
        < 0.1
        < 0.3
        < certify(table, piecewise=False).certificate.error_bound
    )


def test_n_draws_leave_a_share_of_1_over_e_untouched():
    run = {"name": "sgd", "steps": 1800, "step_size": 0.01}
    found = certify(CLOUDS, method="untouched", pilot_fraction=0.1, algorithm=run).certificate
    assert found.rows.certified / 1800 == pytest.approx(np.exp(-1), abs=0.03)


def test_the_terms_follow_the_formulas():
    ridge = {"loss": {"name": "hinge", "ridge": 50.0}, "pilot_fraction": 0.2}
    found = certify(CLOUDS, method="stability", margin=0.5, **ridge).certificate
    assert found.terms["bias"] == pytest.approx(2 * found.settings["feature_norm"] ** 2 / (1600 * 50 * 0.5))

    found = certify(CLOUDS, method="rademacher", margin=0.5, radius=0.1, **ridge).certificate
    assert found.terms["complexity"] == pytest.approx(2 * found.settings["feature_norm"] / 0.5 * 0.1 / 40)
    assert found.terms["deviation"] == pytest.approx(np.sqrt(np.log(20) / 3200))

    found = certify(CLOUDS, method="pac-bayes", weight_noise=0.1, **ridge).certificate
    q, p = found.terms["randomised_loss"], found.error_bound
    budget = (found.settings["divergence"] + np.log(2 * 40 / 0.05)) / 1600
    assert rel_entr(q, p) + rel_entr(1 - q, 1 - p) == pytest.approx(budget)


def test_rademachers_weights_stay_in_their_ball():
    outcome = certify(
        CLOUDS, method="rademacher", centre="zero", radius=0.3, loss={"name": "logistic", "ridge": 1e-3}
    )
    assert np.linalg.norm(outcome.model.weights) == pytest.approx(0.3)


@pytest.mark.parametrize("metric", ["absolute", "squared"])
@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_regression_is_in_the_targets_units(method, metric):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, 2))
    table = numeric_table(features, 500 + 100 * features[:, 0] + 10 * rng.normal(size=3000))
    found = certify(table, method=method, metric=metric, clip=50, piecewise=False).certificate
    least = 10 * np.sqrt(2 / np.pi) if metric == "absolute" else 100
    assert least < found.error_bound < least + 0.06 * found.loss_bound
    assert found.loss_bound == pytest.approx(50 if metric == "absolute" else 2500)


@pytest.mark.parametrize(
    ("task", "scores", "targets", "is_exact"),
    [
        (TwoClasses(None, None, None), [0.3, -1.0, 0.5], [1, 1, -1], True),
        (ManyClasses(None, None, None), [[1.0, 0.0, -1.0], [0.0, 2.0, 1.0], [1, 0, 0]], [0, 2, -1], False),
        (Regression(None, None, None, 1.5, 1, 1.0), [0.0, 1.0, 1e200], [0.2, -0.3, 0.0], True),
        (Regression(None, None, None, 1.5, 2, 1.0), [0.0, 1.0, 1e200], [0.2, -0.3, 0.0], True),
    ],
)
def test_randomised_errors_match_sampling(task, scores, targets, is_exact):
    scores, targets, draws = np.array(scores), np.array(targets), 40_000
    noisy = scores + 0.7 * np.random.default_rng(0).normal(size=(draws, *scores.shape))
    sampled = task.errors(np.concatenate(noisy), np.tile(targets, draws)).reshape(draws, -1).mean(axis=0)
    excess = task.randomised_errors(scores, targets, np.full(3, 0.7)) - sampled
    assert excess.min() > -0.01
    assert excess.max() < (0.01 if is_exact else 0.2)  # many classes take a union bound


@pytest.mark.parametrize("noise", [1e3, 1e9, 1e12])
def test_noise_that_swamps_the_clip_leaves_nothing_to_certify(noise):
    options = {"method": "pac-bayes", "metric": "squared", "clip": 1, "weight_noise": noise}
    assert certify(CLOUDS, {"target": 0}, **options).certificate.error_bound > 0.999


def test_the_pilots_guess_tightens_a_stability_bound_on_a_small_error():
    table = numeric_table(*two_clouds(np.random.default_rng(0), 1000, 2, distance=2.5))
    found = certify(table, method="stability").certificate
    loss, beta = found.terms["surrogate_loss"], found.terms["bias"]
    assert found.error_bound < relative_risk(found.rows.certified, 0.05, beta, loss) - 0.005


@pytest.mark.parametrize("iterate", ["last", "averaged"])
@pytest.mark.slow
def test_softmax_sgd_matches_a_plain_loop(iterate):
    rng = np.random.default_rng(0)
    features, classes, centre = rng.normal(size=(9, 4)), rng.integers(3, size=9), rng.normal(size=(4, 3)) / 9
    run = Sgd(name="sgd", steps=30, step_size=0.3, batch_size=2, projection_radius=0.8, iterate=iterate)
    iterates = [centre]
    for batch in np.random.default_rng(1).integers(9, size=(30, 2)):
        powers = np.exp(features[batch] @ iterates[-1])
        gradient = features[batch].T @ (powers / powers.sum(axis=1)[:, None] - np.eye(3)[classes[batch]]) / 2
        moved = iterates[-1] - 0.3 * (gradient + 0.1 * (iterates[-1] - centre))
        iterates.append(moved * min(1, 0.8 / np.linalg.norm(moved)))
    found = descend_softmax(0.1, features, classes, run, np.random.default_rng(1), centre=centre)
    assert found == pytest.approx(iterates[-1] if iterate == "last" else np.mean(iterates[:-1], axis=0))


@pytest.mark.parametrize(
    ("options", "pointer", "words"),
    [
        ({"clip": 1}, "/clip", "classification"),
        ({"loss": {"name": "huber"}}, "/loss/name", "classification"),
        ({"data": {"target": 0}, "per_class": True}, "/per_class", "regression"),
        ({"data": {"target": "z"}}, "/data/target", "no column"),
        ({"data": {"positive": 7}}, "/data/positive", "commonest labels"),
        ({"data": {"exclude": [0, 1, 2, 3]}}, "/data", "no column is left"),
        ({"data": {"classes": [0, 1, 2]}, "loss": {"name": "hinge"}}, "/loss/name", "3 classes"),
        (
            {"method": "stability", "algorithm": {"name": "sgd", "step_size": 1}},
            "/algorithm/steps",
            "required",
        ),
        (
            {"method": "stability", "algorithm": {"name": "gd", "steps": 5, "step_size": 9}},
            "/algorithm/step_size",
            "exceeds",
        ),
        (
            {
                "method": "untouched",
                "algorithm": {
                    "name": "sgd",
                    "steps": 1,
                    "step_size": 1,
                    "sampling": "cyclic",
                    "batch_size": 1999,
                },
            },
            "/algorithm/batch_size",
            "exceeds",
        ),
        (
            {"method": "untouched", "algorithm": {"name": "sgd", "steps": 1e5, "step_size": 1}},
            "/algorithm/steps",
            "untouched",
        ),
    ],
)
def test_refusals_name_the_field(options, pointer, words):
    with pytest.raises(InputError, match=words) as refusal:
        certify(CLOUDS, **options)
    assert refusal.value.pointer == pointer


NUMBERS = st.sampled_from([0.0, 1.0, 2.0, -1.5, np.nan, 1e300, 1e-300])
ALGORITHMS = [None, {"name": "sgd", "steps": 4, "step_size": 1e-4}]


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, NUMBERS), min_size=10, max_size=30),
    st.sampled_from(["auto", *METHODS]),
    st.sampled_from([{}, {"threshold": 1}, {"task": "regression"}, {"task": "classification"}]),
    st.sampled_from([None, "logistic", "hinge", "q_hinge", "squared", "absolute"]),
    st.sampled_from([None, 0.01, 0.99]),
    st.sampled_from(ALGORITHMS),
    st.booleans(),
)
@pytest.mark.slow
def test_any_small_table_gets_a_certificate_or_a_refusal(
    cells, method, data, loss, share, algorithm, from_zero
):
    cells = np.array(cells)
    options = {"method": method, "pilot_fraction": share, "loss": loss and Loss(name=loss).model_dump()}
    options["algorithm"] = algorithm if method in ("stability", "untouched") else None
    options["centre"] = "zero" if from_zero and method not in ("auto", "holdout") else None
    try:
        found = certify(numeric_table(cells[:, :2], cells[:, 2]), data, **options).certificate
    except InputError as refusal:
        assert refusal.pointer
    else:
        assert 0 < found.error_bound <= found.loss_bound


@pytest.mark.parametrize("classes", [2, 3])
def test_a_minimiser_that_is_found_block_by_block_lies_within_its_stated_distance(classes, monkeypatch):
    """Newton's method on all the rows at once gives the exact one."""
    rng, studies = np.random.default_rng(0), []
    features = rng.normal(size=(300, 3))
    table = numeric_table(features, (features[:, :classes] + np.arange(classes)).argmax(axis=1))
    monkeypatch.setitem(
        job.METHODS, "holdout", lambda split: studies.append(split) or held_out.holdout(split)
    )
    monkeypatch.setattr(
        Encoding, "row_blocks", lambda _, count: [slice(at, at + 50) for at in range(0, count, 50)]
    )
    certify(table, class_weight="balanced")
    (split,) = studies
    ridge = 11 * split.task.holder(split.norm)[1]
    exact = split.task.train(split.sample(split.clipped), ridge, split.centre, tolerance=1e-14).weights
    for tolerance in (1e-3, 1e-10):
        found = split.minimiser(ridge, tolerance)
        assert 0 < np.linalg.norm(found.weights - exact) <= found.distance <= tolerance


def test_the_absolute_loss_ignores_how_far_the_outliers_lie():
    """The true model's clipped error is 0.98 * 0.08 + 0.02 * 2 = 0.12."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1200, 4))
    targets = features.sum(axis=1) + 0.1 * rng.normal(size=1200) + 1e7 * (rng.random(1200) < 0.02)
    table, data = numeric_table(features, targets), {"task": "regression"}
    assert certify(table, data, loss={"name": "absolute"}, clip=2.0).certificate.error_bound < 0.25
