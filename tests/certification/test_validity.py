"""The whole pipeline fails no more often than delta, and none of the ways to void a certificate is open."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from stability_bounds.bounds.sharp.gaps import best_gap
from stability_bounds.certification import job
from stability_bounds.certification import shuffled as shuffling
from stability_bounds.certification.methods import stability
from stability_bounds.tables.table import Column, Table
from tests.support import validity
from tests.support.certify import certify, numeric_table, two_clouds

# A method that fails a tenth of the time passes 995 times in 1,000, and one that fails a quarter once in 100.
REPEATS, DELTA = 150, 0.1
ALLOWED = binom.ppf(0.995, REPEATS, DELTA)
ONLY_THE_PILOT = [{}, {"method": "untouched"}, {"method": "stability"}, {"method": "rademacher"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("distribution", "method"),
    [
        (validity.random_labels, "auto"),
        (validity.random_labels, "untouched"),
        (validity.random_labels, "pac-bayes"),
        (validity.rare_positives, "auto, per class"),
        (validity.unpredictable_minority, "auto"),
        (validity.unpredictable_minority, "stability, SGD"),
        (validity.unpredictable_minority, "rademacher"),
        (validity.random_labels, "stability"),
        (validity.four_classes, "auto, per class"),
        (validity.four_classes, "stability"),
        (validity.heavy_tailed_regression, "auto"),
        (validity.heavy_tailed_regression, "stability"),
    ],
)
def test_the_certificate_of_a_sorted_table_fails_no_more_often_than_delta_and_half_of_it_does(
    distribution, method
):
    options = {**validity.METHODS[method], "piecewise": method == "auto"}  # every method shares one pilot
    runs = validity.bounds_and_truths(distribution, options, REPEATS, DELTA, sort=True)
    assert validity.failures(runs) <= ALLOWED < validity.failures(runs, factor=0.5)


@pytest.mark.slow
def test_that_check_catches_a_method_that_fails_about_a_quarter_of_the_time():
    """The exact hold-out bound at delta = 0.3 is such a method."""
    runs = validity.bounds_and_truths(validity.unpredictable_minority, {"piecewise": False}, REPEATS, 0.3)
    assert ALLOWED < validity.failures(runs) < 0.35 * REPEATS


@pytest.fixture
def same_shuffle(monkeypatch):
    """Deals all tables of one size alike, so that a test can change some rows and know the part they play."""
    monkeypatch.setattr(shuffling, "table_generator", lambda *_: np.random.default_rng(0))


def shuffled(rows):
    return np.random.default_rng(0).permutation(rows)


def test_that_check_catches_a_pilot_that_sees_the_certified_rows(monkeypatch):
    honest = job.fit_pilot

    def leaky(options, table, *rest):
        return replace(
            honest(options.model_copy(update={"pilot_fraction": 0.99, "loss": loss}), table, *rest), size=30
        )

    loss = job.Certify(**{**job.Certify.example, "loss": {"name": "logistic", "ridge": 0.01}}).loss
    monkeypatch.setattr(job, "fit_pilot", leaky)
    assert validity.failures(validity.bounds_and_truths(validity.random_labels, {}, 8, DELTA)) == 8


def after_pilot(outcome, rows):
    return shuffled(rows)[outcome.certificate.rows.pilot :]


def mixed(numbers, words, labels, stray=None):
    """A numeric column, a text column and a target. `stray` rows of the numeric column hold text."""
    levels, codes = np.unique(words, return_inverse=True)
    first = Column("x", "number", numbers)
    if stray is not None:
        texts = np.where(stray, "text", numbers.astype(str))
        names, places = np.unique(texts, return_inverse=True)
        first = Column(
            "x", "category", np.where(stray, np.nan, numbers), places.astype(np.int32), names.tolist()
        )
    second = Column("word", "category", np.full(len(words), np.nan), codes.astype(np.int32), levels.tolist())
    return Table("", len(labels), [first, second, Column("y", "number", labels)])


@pytest.mark.parametrize("options", ONLY_THE_PILOT, ids=str)
@pytest.mark.parametrize("task", ["two classes", "many classes", "regression"])
@pytest.mark.usefixtures("same_shuffle")
def test_no_choice_depends_on_the_rows_after_the_pilot(options, task):
    """Types, scales, vocabulary, classes, the task, R, the clip, gamma, lambda, the split and the method."""
    rng = np.random.default_rng(1)
    numbers, words = rng.normal(size=300), rng.choice(["m", "n", "o"], 300).astype("U4")
    signal = numbers + (words == "m") + rng.normal(size=300) / 2
    labels = {
        "two classes": 1.0 * (signal > 0),
        "many classes": np.digitize(signal, [0, 1]) * 1.0,
        "regression": signal,
    }[task]
    before = certify(mixed(numbers, words, labels), **options)

    later = after_pilot(before, 300)
    numbers, words, labels, stray = numbers.copy(), words.copy(), labels.copy(), np.zeros(300, bool)
    numbers[later] *= 1e6
    numbers[later[::7]] = np.nan
    stray[later[1::2]], words[later], labels[later[::3]] = True, "a", rng.normal(size=len(later[::3])) * 1e3
    options = {**options, "repeats_are_independent": True}
    after = certify(mixed(numbers, words, labels, stray), **options)

    assert (after.model.encoding, after.model.labels) == (before.model.encoding, before.model.labels)
    assert (after.certificate.method, after.certificate.rows) == (
        before.certificate.method,
        before.certificate.rows,
    )
    assert after.certificate.theorem == before.certificate.theorem
    if options.get("method") != "untouched":  # its step size may follow the drawn rows
        assert after.certificate.settings == before.certificate.settings
    if not options:
        assert after.model.weights == before.model.weights
    assert after.certificate.error_bound > before.certificate.error_bound


@pytest.mark.usefixtures("same_shuffle")
def test_a_sparse_files_later_columns_change_nothing():
    features, labels = two_clouds(np.random.default_rng(0), 200, 3)
    before = certify(numeric_table(features, labels))
    extra = np.zeros((200, 150))
    extra[after_pilot(before, 200)] = 1.0
    assert certify(numeric_table(np.hstack([features, extra]), labels)).model.weights == before.model.weights


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.usefixtures("same_shuffle")
@pytest.mark.slow
def test_untouched_rows_do_not_reach_the_model(classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=60)
    features, options = (
        rng.normal(size=(60, 2)) + labels[:, None],
        {"method": "untouched", "piecewise": False},
    )
    before, idle = certify(numeric_table(features, labels), **options), 0
    for row in after_pilot(before, 60):
        changed = features.copy()
        changed[row] += 0.5
        idle += certify(numeric_table(changed, labels), **options).model.weights == before.model.weights
    assert idle - before.certificate.rows.certified in (0, 1)  # the average ends before the last step


def test_rows_are_shuffled_and_not_chosen_by_label():
    features, labels = two_clouds(np.random.default_rng(0), 400, 2, distance=3)
    order = np.argsort(labels)
    assert certify(numeric_table(features[order], labels[order])).certificate.error_bound < 0.05


@pytest.mark.parametrize("rows", [60, 400])
def test_the_row_numbers_of_a_sorted_table_are_left_out_unless_the_request_keeps_them(rows):
    """The labels are noise, so any model errs half the time on new rows."""
    rng = np.random.default_rng(0)
    features = np.column_stack([np.arange(rows), rng.integers(rows, size=rows)])
    table = numeric_table(features, np.arange(rows) < rows / 2)
    outcome = certify(table)
    assert [entry.column for entry in outcome.model.encoding.inputs] == ["x1"]
    assert outcome.certificate.error_bound > 0.5
    kept = certify(table, {"types": {"x0": "number"}})
    assert any("The model uses 'x0'" in note.detail for note in kept.notes)


@pytest.mark.parametrize("sampling", ["with_replacement", "mini_batch", "reshuffled"])
@pytest.mark.usefixtures("same_shuffle")
@pytest.mark.slow
def test_each_class_pays_for_the_rows_that_sgd_drew_from_it(sampling, monkeypatch):
    """The bound's distances and the training must come from the same draws."""
    features, labels = two_clouds(np.random.default_rng(0), 40, 2)
    run = {"name": "sgd", "steps": 5, "batch_size": 2, "step_size": 0.01, "sampling": sampling}
    options = {"method": "stability", "pilot_fraction": 0.5, "algorithm": run}
    runs, honest = [], stability._descend
    monkeypatch.setattr(stability, "_descend", lambda *inputs: runs.append(honest(*inputs)) or runs[-1])
    for row in [[], *shuffled(40)[20:]]:
        changed = labels.copy()
        changed[row] ^= 1
        certify(numeric_table(features, changed), **options)
    moves = np.array([np.linalg.norm(other.weights - runs[0].weights) for other in runs[1:]])
    assert moves.any()
    assert (moves <= runs[0].distances).all()


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {"loss": {"name": "logistic", "ridge": 0.5}}),
        (2, {"loss": {"name": "hinge", "ridge": 20.0}, "centre": "zero"}),
        (2, {"loss": {"name": "q_hinge", "ridge": 5.0}}),
        (3, {"loss": {"name": "logistic", "ridge": 0.5}}),
        (None, {"loss": {"name": "squared", "ridge": 5.0}}),
        (2, {"algorithm": {"name": "gd", "steps": 5, "step_size": 0.01}}),
        (3, {"algorithm": {"name": "sgd", "steps": 120, "step_size": 0.01, "sampling": "cyclic"}}),
    ],
    ids=str,
)
@pytest.mark.usefixtures("same_shuffle")
def test_a_replaced_row_moves_the_model_no_more_than_the_certificate_assumes(classes, options):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(100, 2))
    labels = features[:, 0] + rng.normal(size=100) if classes is None else rng.integers(classes, size=100)
    options = {"method": "stability", "pilot_fraction": 0.4, "piecewise": False, **options}
    options |= {} if classes is None else {"margin": 1.0}
    first = certify(numeric_table(features, labels), **options)
    row, outcomes = after_pilot(first, 100)[0], []
    for label in (0, 1) if classes else (-1e9, 1e9):
        features[row], labels[row] = 1e6, label
        outcomes.append(np.array(certify(numeric_table(features, labels), **options).model.weights))
    found = first.certificate
    slope = found.settings["feature_norm"] * (np.sqrt(2) if classes == 3 else 1)
    slope *= 1 if classes else first.model.labels.scale
    assert 0.05 < slope * np.linalg.norm(outcomes[0] - outcomes[1]) / found.terms["bias"] <= 1 + 1e-9


@pytest.mark.parametrize("method", ["stability", "rademacher"])
def test_a_grid_of_margins_divides_delta(method):
    table = numeric_table(*two_clouds(np.random.default_rng(0), 500, 3))
    options = {"method": method, "pilot_fraction": 0.3, "loss": {"name": "logistic", "ridge": 1e4}}
    grid = certify(table, margin=[0.1, 0.3, 1.0], delta=0.06, **options).certificate
    each = [certify(table, margin=m, delta=0.02, **options).certificate.error_bound for m in (0.1, 0.3, 1.0)]
    assert grid.error_bound == pytest.approx(min(each))


def test_a_grid_of_priors_divides_delta():
    table = numeric_table(*two_clouds(np.random.default_rng(0), 500, 3))
    options = {"method": "pac-bayes", "pilot_fraction": 0.3, "loss": {"name": "logistic", "ridge": 1e4}}
    grid = certify(table, weight_noise=[0.01, 1.0], delta=0.06, **options).certificate
    each = [
        certify(table, weight_noise=v, delta=0.03, **options).certificate.error_bound for v in (0.01, 1.0)
    ]
    assert grid.error_bound == pytest.approx(min(each), rel=1e-3)


@pytest.mark.usefixtures("same_shuffle")
def test_the_form_of_the_stability_bound_is_not_picked_by_the_certified_rows():
    """The pilot expects many errors and takes the additive form, which stays when there are none."""
    features, labels = two_clouds(np.random.default_rng(0), 1000, 1, distance=0.5)
    options = {"method": "stability", "pilot_fraction": 0.1, "margin": 0.3, "piecewise": False}
    options["loss"] = {"name": "logistic", "ridge": 0.2}
    before = certify(numeric_table(features, labels), **options)
    later = after_pilot(before, 1000)
    features[later, 0] = 9 * (2 * labels[later] - 1)
    after = certify(numeric_table(features, labels), **options).certificate
    beta = after.terms["bias"]
    assert after.terms["surrogate_loss"] < 0.05
    assert after.terms["deviation"] == pytest.approx(best_gap(900, 0.05, 1.0, beta, beta)["deviation"])


@pytest.mark.parametrize("method", ["auto", *job.METHODS])
def test_every_certificate_states_that_rows_must_be_independent_and_the_seed_not_picked(method):
    table = numeric_table(*two_clouds(np.random.default_rng(0), 60, 2))
    outcome = certify(table, method=method, earlier=["first", "second"])
    stated = " ".join(outcome.certificate.assumptions)
    assert "independent draws" in stated
    assert "seed" in stated
    assert (outcome.notes[0].kind, "'first' and 'second'" in outcome.notes[0].detail) == (
        "earlier_certificates",
        True,
    )
