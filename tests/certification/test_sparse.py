"""Sparse tables stay sparse, and give what their dense form gives."""

import json
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import binom
from sklearn.datasets import dump_svmlight_file

import stability_bounds as sb
from stability_bounds.certification.scoring import PredictionRequest, predict
from stability_bounds.certification.tasks import task
from stability_bounds.core.errors import InputError
from stability_bounds.tables.source import load_table
from tests.support.certify import certify, shuffled, word_counts

COUNTS, LABELS = word_counts(np.random.default_rng(0), 400, 900, 12, contrast=2.0)
SGD = {"name": "sgd", "steps": 50, "step_size": 1e-4}


def as_columns(counts, **others):
    return {f"X_{at}": cells for at, cells in enumerate(counts.toarray().T)} | others


@pytest.fixture(scope="module")
def tables():
    return load_table({"X": COUNTS, "y": LABELS}), load_table(as_columns(COUNTS, y=LABELS))


@pytest.fixture(scope="module")
def model(tables):
    return certify(tables[0]).model


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "stability", "algorithm": SGD},
        {"data": {"exclude": ["X_3"], "types": {"X_0": "category"}}},
    ],
    ids=str,
)
@pytest.mark.slow
def test_the_dense_form_gives_the_same_result(tables, options):
    stored_sparse, stored_dense = (certify(table, **options) for table in tables)
    assert stored_sparse.model.encoding.sparse_input
    assert stored_sparse.model == stored_dense.model
    assert (stored_sparse.certificate, stored_sparse.notes) == (stored_dense.certificate, stored_dense.notes)


@pytest.mark.parametrize(
    "options",
    [
        *({"method": method} for method in ("stability", "untouched", "rademacher", "pac-bayes")),
        {"loss": {"name": "hinge"}, "class_weight": "balanced"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_every_method_learns_from_a_sparse_table(tables, options):
    found = certify(tables[0], **options).certificate
    assert found.observed_error < 0.3
    assert found.observed_error < found.error_bound < 0.7


def test_many_classes_and_regression_learn_from_a_sparse_table():
    counts, labels = word_counts(np.random.default_rng(1), 900, 900, 12, contrast=2.0, classes=3)
    for task_name in ("classification", "regression"):
        assert sb.certify({"X": counts, "y": labels}, task=task_name).certificate.beats_majority


def test_sgd_refuses_by_name_what_it_cannot_make_dense(tables, monkeypatch):
    monkeypatch.setattr(task, "MOST_DENSE_CELLS", 1000)
    with pytest.raises(InputError, match="sgd and gd cannot use a sparse table"):
        certify(tables[0], method="untouched")


def test_the_exported_model_scores_as_its_docs_say_in_every_form(model, tables):
    exported = json.loads(model.model_dump_json())
    (entry,), (weights,) = exported["encoding"]["inputs"], exported["weights"]
    cells = COUNTS[:40].toarray() * 30  # so that some are clamped
    chosen = cells[:, [int(name[2:]) for name in entry["columns"]]]
    expected = np.clip(chosen / entry["scales"], -entry["limit"], entry["limit"]) @ weights[:-1] + weights[-1]
    objects = [{f"X_{at}": row[at] for at in np.flatnonzero(row)} | {"a new word": 1} for row in cells]
    gaps = [[cell or None for cell in row] for row in cells.tolist()]
    answers = [
        sb.predict(exported, rows, scores=True)
        for rows in ({"X": COUNTS[:40] * 30}, as_columns(COUNTS[:40] * 30))
    ]
    answers += [predict(model, PredictionRequest(rows=rows, scores=True), None) for rows in (objects, gaps)]
    for answer in answers:
        assert np.ravel(answer.scores) == pytest.approx(expected)
    with pytest.raises(InputError, match="no row has any of the model's columns"):
        predict(model, PredictionRequest(rows=[{"x_0": 1}]), None)
    with pytest.raises(InputError, match="lacks the model's columns"):
        sb.predict(model, {"X": COUNTS[:, :300]})


def test_a_libsvm_file_that_ends_at_an_earlier_word_is_scored(upload, score):
    def saved(counts, labels):
        return upload(lambda file: dump_svmlight_file(counts.toarray(), labels, file, zero_based=False))

    table = saved(COUNTS, LABELS)
    trained = certify(table, data={"target": "label"}).model
    early = np.flatnonzero(COUNTS[:, 800:].sum(axis=1) == 0)
    assert (
        score(trained, saved(COUNTS[early], LABELS[early])) == np.take(score(trained, table), early).tolist()
    )


def test_the_other_rows_values_and_gaps_change_no_choice(model, tables, monkeypatch):
    order, first = shuffled(tables[0]), certify(tables[0]).certificate.rows.pilot

    class SameOrder:
        permutation, integers = staticmethod(lambda _: order), staticmethod(lambda _: 0)

    monkeypatch.setattr("stability_bounds.certification.shuffled.table_generator", lambda *_: SameOrder)
    cells, rng = COUNTS.toarray(), np.random.default_rng(0)
    cells[order[first:]] = rng.normal(size=(400 - first, 900)) * 1e6
    cells[order[first:], :5] = np.nan
    assert certify(load_table({"X": sparse.csr_array(cells), "y": LABELS})).model == model


@pytest.mark.slow
def test_a_sorted_sparse_table_of_noise_is_certified_truly():
    rng, bounds = np.random.default_rng(0), []
    for _ in range(10):
        counts, labels = word_counts(rng, 300, 1500, 12)[0], np.sort(rng.integers(2, size=300))
        bounds.append(sb.certify({"X": counts, "y": labels}, delta=0.1).certificate.error_bound)
    assert np.count_nonzero(np.array(bounds) < 0.5) <= binom.ppf(0.99, 10, 0.1)


def test_a_record_number_and_copied_rows_are_found_among_sparse_columns():
    rows = np.argsort(LABELS, kind="stable")
    numbered = sparse.hstack([COUNTS[rows], sparse.csr_array(np.arange(400.0)[:, None])])
    result = sb.certify({"X": numbered, "y": LABELS[rows]})
    assert "X_900" not in result.model.encoding.column_types()
    assert any("leaves out 'X_900'" in note.detail for note in result.notes)
    rows = np.r_[np.flatnonzero(LABELS == 0), np.tile(np.flatnonzero(LABELS == 1)[:20], 8)]
    with pytest.raises(InputError, match="140 of the 160 rows of the class '1' repeat"):
        sb.certify({"X": COUNTS[rows], "y": LABELS[rows]})


def test_memory_follows_the_values():
    counts, labels = word_counts(np.random.default_rng(0), 3000, 10_000, 20)
    table = load_table({"X": counts, "y": labels})
    tracemalloc.start()
    sb.predict(certify(table, method="stability").model, table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000 * 10_000 / 15


@pytest.mark.slow
def test_a_simulation_makes_a_sparse_table_dense_or_refuses_by_name(tables):
    request = {
        "kind": "replace-one",
        "data": {"n": 20},
        "loss": {"name": "logistic", "ridge": 1},
        "algorithm": {"name": "erm"},
    }
    stored_sparse, stored_dense = (sb.simulate(table, **request) for table in tables)
    assert stored_sparse.records() == stored_dense.records()
    with pytest.raises(InputError, match="sparse rows, which a simulation makes dense"):
        sb.simulate({"X": sparse.eye_array(30_000, format="csr"), "y": np.arange(30_000) % 2}, **request)
