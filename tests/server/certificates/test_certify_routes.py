"""Files as users have them, through a real server."""

import io

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from tests.support.certify import word_counts
from tests.support.jobs import result_of, run_job, submit


def customers(rows=400, labels=("no", "yes"), seed=0):
    rng = np.random.default_rng(seed)
    ages, jobs = rng.integers(18, 80, rows), rng.choice(["clerk", "nurse", "pilot"], rows)
    signal = np.abs(ages - 50) / 8 + (jobs == "nurse") + rng.normal(size=rows) / 2
    places = np.searchsorted(np.quantile(signal, np.arange(1, len(labels)) / len(labels)), signal)
    return [
        {
            "age": None if at % 17 == 0 else int(ages[at]),
            "job": str(jobs[at]),
            "spend": round(signal[at] + rng.normal(), 3),
            "y": labels[places[at]],
        }
        for at in range(rows)
    ]


def upload(server, rows):
    lines = [rows[0], *(["?" if cell is None else cell for cell in row.values()] for row in rows)]
    content = "\n".join(";".join(map(str, line)) for line in lines)
    return server.post("/v1/datasets", content=content).raise_for_status().json()


def request(server, rows, data=None, **options):
    return {"kind": "certify", "data": {"dataset": upload(server, rows)["id"], **(data or {})}, **options}


def notes(result):
    return {note["kind"]: note["detail"] for note in result["notes"]}


def predict_by_hand(model, row):
    """Follows docs/certify-reference.md, with nothing from the service."""
    features = []
    for entry in model["encoding"]["inputs"]:
        cell = row[entry["column"]]
        if entry["type"] == "category":
            features += [
                (cell == value) - offset
                for value, offset in zip(entry["values"], entry["offsets"], strict=True)
            ]
            continue
        value = min(max(entry["centre"] if cell is None else cell, entry["low"]), entry["high"])
        features.append((value - entry["centre"]) / entry["scale"])
        for a, b, offset in zip(entry["knots"], entry["knots"][1:], entry["offsets"], strict=False):
            features.append(min(max((value - a) / (b - a), 0), 1) - offset)
        features += [cell is None] * entry["flags_missing"]
    features = np.array([*features, 1.0])
    features *= min(1, (model["encoding"]["norm"] or np.inf) / np.linalg.norm(features))
    scores, labels = np.array(model["weights"]) @ features, model["labels"]
    if labels["task"] == "regression":
        return labels["centre"] + labels["scale"] * scores[0]
    return labels["classes"][int(scores[0] > 0) if len(scores) == 1 else scores.argmax()]


def test_the_contracts_example_works_as_it_is(server):
    dataset = upload(server, customers(seed=11))
    body = {
        "kind": "certify",
        "data": {"dataset": dataset["id"], "target": -1},
        "delta": 0.05,
        "method": "stability",
        "seed": 0,
    }
    result = run_job(server, body)
    found = result["certificate"]
    assert found["method"] == "stability"
    assert found["training_error"] < found["error_bound"] < found["majority_error"] == 0.5
    assert (result["data_sha256"], result["seed"], result["notes"]) == (dataset["sha256"], 0, [])
    assert "earlier_certificates" in notes(run_job(server, {**body, "seed": 1}))


@pytest.mark.parametrize(
    ("labels", "data", "method"),
    [
        (("no", "yes"), {}, "auto"),
        (("a", "b", "c"), {}, "stability"),
        (("no", "yes"), {"target": "spend"}, "untouched"),
    ],
)
def test_the_exported_model_reproduces_the_services_predictions(server, labels, data, method):
    rows = customers(labels=labels)
    body = request(server, rows, data, method=method)
    job = submit(server, body)
    result = result_of(server, job)
    model = server.get(f"/v1/jobs/{job}/model").json()
    assert model == result["model"]

    def scored(**source):
        return server.post(f"/v1/jobs/{job}/predictions", json=source).raise_for_status().json()

    expected = [predict_by_hand(model, row) for row in rows]
    as_text = [["NA" if row[name] is None else f" {row[name]}" for name in model["columns"]] for row in rows]
    for source in ({"rows": rows}, {"rows": as_text}, {"dataset": body["data"]["dataset"]}):
        assert scored(**source)["predictions"] == pytest.approx(expected)
    strange = {**rows[1], "age": 1e300, "job": "new"}
    answer = scored(rows=[strange], scores=True)
    assert answer["predictions"] == pytest.approx([predict_by_hand(model, strange)])
    assert (len(answer["scores"][0]), list(notes(answer))) == (len(model["weights"]), ["unknown_categories"])
    if method == "auto":
        found, wrong = (
            result["certificate"],
            sum(row["y"] != label for row, label in zip(rows, expected, strict=True)),
        )
        counts = found["rows"]
        assert wrong == pytest.approx(
            found["training_error"] * counts["pilot"] + found["observed_error"] * counts["certified"]
        )


def test_rows_that_do_not_fit_the_model_are_refused(server):
    job = submit(server, request(server, customers()))
    result_of(server, job)
    other = upload(server, [{"a": at, "b": at % 2} for at in range(5)])["id"]
    for body, pointer in [
        ({"rows": [{"age": 3}]}, "/rows/0"),
        ({"rows": [[1, 2]]}, "/rows/0"),
        ({"dataset": other}, "/dataset"),
        ({}, ""),
    ]:
        answer = server.post(f"/v1/jobs/{job}/predictions", json=body)
        assert (answer.status_code, answer.json()["errors"][0]["pointer"]) == (422, pointer)


def test_json_booleans_match_the_files_spelling(server):
    body = request(server, [{"paid": row["y"] == "yes", "y": row["y"]} for row in customers()])
    job = submit(server, body | {"data": body["data"] | {"types": {"paid": "category"}}})
    result_of(server, job)
    answer = server.post(f"/v1/jobs/{job}/predictions", json={"rows": [[True], [False]]}).json()
    assert answer == {"predictions": ["yes", "no"], "notes": []}


def test_dates_are_pointed_out(server):
    rows = [
        {"day": f"2020-{1 + at // 28:02}-{1 + at % 28:02}", **row} for at, row in enumerate(customers(200))
    ]
    found = notes(run_job(server, request(server, rows)))
    assert "'day'" in found["dates"]
    assert "identifier" not in found


def test_only_a_certify_job_has_a_model(server):
    job = submit(server, {"kind": "index-counts", "case": "smooth", "n": [10], "repeats": 2})
    result_of(server, job)
    assert server.get(f"/v1/jobs/{job}/model").status_code == 404


def test_a_randomised_model_is_scored_with_its_noise(server):
    rows = customers()
    job = submit(server, request(server, rows, method="pac-bayes", weight_noise=0.5))
    model = result_of(server, job)["model"]
    body = {"rows": [rows[1]] * 4000, "scores": True, "seed": 0}
    scores = server.post(f"/v1/jobs/{job}/predictions", json=body).json()["scores"]
    assert model["weight_noise"] == 0.5 < np.std(scores)
    assert server.post(f"/v1/jobs/{job}/predictions", json=body).json()["scores"] == scores


def test_every_way_to_name_two_classes_gives_the_same_bound(server):
    for labels, ways in [
        ((2, 4), [{}, {"positive": 4}, {"positive": "4.0"}, {"threshold": 3}]),
        (("no", "yes"), [{}, {"positive": "yes"}, {"classes": ["no", "yes"]}]),
    ]:
        results = [run_job(server, request(server, customers(labels=labels), data)) for data in ways]
        assert len({result["certificate"]["error_bound"] for result in results}) == 1


def test_what_could_mislead_is_pointed_out(server):
    rows = [{"id": at, "same": 1, **row} for at, row in enumerate(customers(200) + customers(200)[:30])]
    rows[0]["y"], rows[1]["y"], rows[2]["age"] = None, "Yes.", "old"
    result = run_job(server, request(server, rows, {"classes": ["no", "yes"]}))
    found = notes(result)
    assert set(found) == {
        "identifier",
        "duplicate_rows",
        "similar_labels",
        "unlisted_classes",
        "unlabelled_rows",
        "unused_columns",
        "stray_text",
    }
    assert "'id'" in found["identifier"]
    assert result["certificate"]["rows"]["unlabelled"] == 1
    without = run_job(server, request(server, rows, {"exclude": ["id"]}))
    assert "identifier" not in notes(without)
    assert "id" not in without["model"]["columns"]


def test_a_bound_that_does_not_beat_the_majority_says_so(server):
    rng = np.random.default_rng(0)
    rows = [{"x": rng.normal(), "y": int(at < 8)} for at in range(200)]
    result = run_job(server, request(server, rows, per_class=True))
    assert "no_better_than_majority" in notes(result)
    assert result["certificate"]["majority_error"] == pytest.approx(0.04)
    assert result["certificate"]["classes"][1]["error_bound"] > 0.9


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (customers(9), {}, "needs 10 rows"),
        (customers(labels=("yes",)), {}, "all have the label 'yes'"),
        (customers(), {"margin": 1}, "`margin` belongs to the method"),
        (customers(), {"data": {"threshold": 1}}, "holds no numbers"),
    ],
)
def test_a_request_that_cannot_work_is_refused_at_once(server, rows, options, words):
    answer = server.post("/v1/jobs", json=request(server, rows, **options))
    assert answer.status_code == 422
    assert words in answer.json()["detail"]


def test_ten_thousand_rows_of_twenty_columns_are_scored_as_objects(server):
    cells = np.random.default_rng(0).normal(size=(10_000, 20)).round(2).tolist()
    rows = [{f"x{at}": cell for at, cell in enumerate(row)} for row in cells]
    job = submit(server, request(server, [row | {"y": row["x0"] > 0} for row in rows[:300]]))
    result_of(server, job)
    answer = server.post(f"/v1/jobs/{job}/predictions", json={"rows": rows}).raise_for_status().json()
    assert np.mean(np.array(answer["predictions"]) == [row["x0"] > 0 for row in rows]) > 0.9


def test_a_sparse_file_is_certified_by_unit_with_weights_and_metrics(server):
    counts, labels = word_counts(np.random.default_rng(0), 400, 900, 12, contrast=2.0)
    rows = np.column_stack([1 + np.arange(400) // 2, counts.toarray()])
    dump_svmlight_file(rows, labels, file := io.BytesIO(), zero_based=False)
    dataset = server.post("/v1/datasets", content=file.getvalue()).raise_for_status().json()["id"]
    options = {"unit": "feature_1", "class_weight": {"1": 2}, "metrics": ["recall", "auc"]}
    job = submit(server, {"kind": "certify", "data": {"dataset": dataset, "target": "label"}, **options})
    result = result_of(server, job)
    assert [entry["type"] for entry in result["model"]["encoding"]["inputs"]] == ["sparse"]
    assert sum(result["certificate"]["units"].values()) == 200
    assert [one["metric"] for one in result["certificate"]["metrics"] if one["lower"] > 0.5] == [
        "recall",
        "auc",
    ]
    scored = server.post(f"/v1/jobs/{job}/predictions", json={"dataset": dataset}).json()["predictions"]
    assert np.mean(np.array(scored, int) == labels) > 0.8
