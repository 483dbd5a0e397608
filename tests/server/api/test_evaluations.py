import re

import numpy as np
import pandas as pd
import pytest

import stability_bounds as sb
from stability_bounds.server.jobs.upkeep import Upkeep

PATH = "/v1/evaluations"
KEYS = {"api_keys": "ann:" + "a" * 16 + ",bob:" + "b" * 16}
ANN, BOB = ({"Authorization": f"Bearer {letter * 16}"} for letter in "ab")
OPTIONS = {
    "name": "churn v7 against v6",
    "label": "churned",
    "positive": "yes",
    "model": {"score": "p_v7", "threshold": 0.3},
    "baseline": {"score": "p_v6", "threshold": 0.3},
    "unit": "customer",
    "by": ["region"],
    "held_out": True,
    "metrics": ["error", "precision", "recall", "auc"],
    "require": [{"metric": "recall", "at_least": 0.8}, {"metric": "auc", "of": "difference", "at_least": 0}],
}
BRIEF = {"label": "churned", "positive": "yes", "model": {"score": "p_v7"}, "metrics": ["error"]}


def rows(seed=0, regions=("north", "south")):
    rng = np.random.default_rng(seed)
    churned = rng.random(400) < 0.4
    columns = {"churned": np.where(churned, "yes", "no"), "customer": np.arange(400) // 2}
    columns |= {"p_v7": 0.4 * churned + 0.5 * rng.random(400), "p_v6": rng.random(400)}
    return pd.DataFrame(columns | {"region": np.repeat(regions, 200)}).round(4)


def create(http, table, options=BRIEF, **keywords):
    return http.post(PATH, json=options | {"data": {"columns": table.to_dict("list")}}, **keywords)


def test_an_evaluation_is_the_librarys_and_outlives_its_dataset_and_the_process(database_url, make_client):
    http = make_client(database_url=database_url)
    dataset = http.post("/v1/datasets", content=rows().to_csv(index=False)).json()["id"]
    created = http.post(PATH, json=OPTIONS | {"data": {"dataset": dataset}})
    found, own = (
        created.json(),
        sb.evaluate(rows(), **OPTIONS).model_dump(mode="json", exclude={"data_sha256", "files"}),
    )
    assert (created.status_code, found["passed"], found["guarantee"]) == (201, True, "high_probability")
    assert {name: found[name] for name in own} == own
    assert found["metrics"][0]["group"] is None

    http.delete(f"/v1/datasets/{dataset}").raise_for_status()
    http, place = make_client(database_url=database_url), created.headers["Location"]
    assert http.get(place).json() == found
    assert found["data_sha256"] in http.get(f"{place}/report").text
    assert http.delete(place).status_code == 204
    assert {
        http.get(place).status_code,
        http.delete(place).status_code,
        http.get(f"{PATH}/%00").status_code,
    } == {404}


def test_owners_see_and_count_only_their_own(database_url, make_client):
    http = make_client(database_url=database_url, **KEYS)
    first, second = (create(http, rows(), BRIEF | {"name": name}, headers=ANN).json() for name in "xy")
    assert create(http, rows()).status_code == 401
    assert create(http, rows(), headers=BOB).json()["earlier_evaluations"] == 0
    for below in ("", "/report"):
        assert http.get(f"{PATH}/{first['id']}{below}", headers=BOB).status_code == 404
    assert http.delete(f"{PATH}/{first['id']}", headers=BOB).status_code == 404

    def listed(**query):
        page = http.get(PATH, params=query, headers=ANN).json()
        return [entry["id"] for entry in page["evaluations"]], page["next_cursor"]

    ids, cursor = listed(limit=1)
    assert ids == [second["id"]] and listed(cursor=cursor) == listed(name="x") == ([first["id"]], None)


def test_the_same_rows_are_recognised_however_they_come_back(make_client):
    http = make_client()
    http.delete(create(http, rows()).headers["Location"])
    retrained = rows().assign(p_v7=rows(1).p_v7)
    answers = [create(http, table).json() for table in (rows()[::-1], retrained, rows(2), rows())]
    assert [found["earlier_evaluations"] for found in answers] == [0, 1, 0, 1]
    assert "1 earlier evaluation used the same rows" in http.get(f"{PATH}/{answers[3]['id']}/report").text


def test_shuffled_rows_are_recognised_where_the_predictions_come_first(make_client):
    http, rng = make_client(), np.random.default_rng(5)
    table = pd.DataFrame(rng.integers(2, size=(500, 3)), columns=["a", "y", "b"])
    alone = {"label": "y", "model": {"prediction": "a"}}
    create(http, table, alone)
    again = create(http, table.sample(frac=1, random_state=0), alone | {"baseline": {"prediction": "b"}})
    assert again.json()["earlier_evaluations"] == 1


def cautions(answer):
    return [note["detail"] for note in answer.json()["notes"] if note["kind"] == "earlier_evaluations"]


def test_only_a_new_question_is_a_new_try(database_url, make_client):
    http = make_client(database_url=database_url)
    unit = {"unit": "customer"}
    for harmless in ({}, {}, {"name": "x"}, {"held_out": True}, unit, unit | {"name": "y", "looks": 3}):
        assert cautions(create(http, rows(), BRIEF | harmless)) == []
    for change in ({}, {"unit": "region"}, {"delta": 0.1}, {"model": {"score": "p_v7", "threshold": 0.4}}):
        assert "used the same rows" in cautions(create(http, rows(), BRIEF | change))[0]


def test_other_rows_of_one_file_are_fresh(make_client):
    http = make_client()
    north, south, again = (
        cautions(create(http, rows(), BRIEF | {"where": {"region": region}, "delta": delta}))
        for region, delta in (("north", 0.05), ("south", 0.05), ("north", 0.1))
    )
    assert north == south == [] != again


@pytest.mark.parametrize("named", ["evaluation", "upload", "file"])
@pytest.mark.parametrize(
    ("looks", "expected"), [({}, [False, True, True]), ({"looks": 2}, [False, False, True])]
)
def test_a_table_that_grows_under_one_name_is_noticed_past_its_looks(make_client, named, looks, expected):
    http, noticed = make_client(), []
    for count in (100, 200, 300):
        file = {"file": ("week.csv" if named == "file" else f"{count}.csv", rows()[:count].to_csv())}
        dataset = http.post("/v1/datasets" + "?name=week" * (named == "upload"), files=file).json()["id"]
        request = (
            BRIEF | looks | {"data": {"dataset": dataset}, "name": "week" if named == "evaluation" else None}
        )
        noticed.append(any("has grown" in text for text in cautions(http.post(PATH, json=request))))
    assert noticed == expected


def test_a_list_tells_evaluations_apart_and_a_baseline_may_have_its_own_upload(make_client):
    http = make_client()
    table = rows().assign(case=range(400))
    files = {"new.csv": table.drop(columns="p_v6"), "öld.csv": table[["case", "p_v6"]][::-1]}
    new, old = (
        http.post("/v1/datasets", files={"file": (name, part.to_csv(index=False), "text/csv")}).json()["id"]
        for name, part in files.items()
    )
    assert [one["file_name"] for one in http.get("/v1/datasets").json()["datasets"]] == ["öld.csv", "new.csv"]
    own = {"data": {"dataset": new}, "baseline": OPTIONS["baseline"] | {"dataset": old}, "match_on": "case"}
    created = http.post(PATH, json=OPTIONS | own)
    together = [one.observed for one in sb.evaluate(table, **OPTIONS).metrics]
    assert [one["observed"] for one in created.json()["metrics"]] == pytest.approx(together)
    assert "öld.csv" in http.get(created.headers["Location"] + "/report").text

    [entry] = http.get(PATH).json()["evaluations"]
    assert (entry["name"], [file["name"] for file in entry["files"]]) == (OPTIONS["name"], list(files))
    assert (entry["verdict"], entry["comparison"][0]["verdict"]) == ("met", "better")
    assert "p_v7" in entry["headline"] and entry["metrics"][0] in created.json()["metrics"]
    own["baseline"]["dataset"] = "0" * 32
    assert http.post(PATH, json=OPTIONS | own).status_code == 404


def test_evaluations_share_the_limits_on_bytes_and_age(make_client):
    http = make_client(limits={"stored_bytes": 5000})
    statuses = [create(http, rows(seed)).status_code for seed in range(5)]
    assert statuses[0] == 201 and statuses[-1] == 507
    assert http.post("/v1/datasets", content=rows()[:20].to_csv()).status_code == 507
    backend = http.app.state.jobs.store.backend
    Upkeep(backend, 3600).sweep()
    assert len(http.get(PATH).json()["evaluations"]) == statuses.count(201)
    Upkeep(backend, -1).sweep()
    assert create(http, rows()).status_code == 201 and len(http.get(PATH).json()["evaluations"]) == 1


def test_the_report_opens_with_the_verdict_loads_nothing_and_keeps_text_as_text(client):
    markup = "<script>alert('{{ 7 * 7 }}')</script>"
    table = rows(regions=(markup, '"><img src=x>'))
    response = client.get(create(client, table, OPTIONS | {"name": markup}).headers["Location"] + "/report")
    page = response.text
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert page.index("Passed") < page.index("<svg") < page.index("What this assumes")
    assert "&lt;script&gt;alert(&#39;{{ 7 * 7 }}&#39;)" in page
    assert not re.search(r"<(script|img|link)|url\(|https?:", page)


@pytest.mark.parametrize(
    ("data", "pointer", "words"),
    [
        ({"columns": {"churned": ["yes", "no"], "p_v7": [0.1, None]}}, "/model/score", "row 2"),
        ({"columns": {"churned": ["yes", "no"], "p_v7": [0.1]}}, "/data/columns", "has 1 rows"),
        ({"columns": {"churned": [], "p_v7": []}}, "/data/columns", "no "),
        ({"columns": {}}, "/data/columns", "no "),
        ({}, "/data", "exactly one"),
    ],
)
def test_bad_rows_get_a_422(client, data, pointer, words):
    problem = client.post(PATH, json=BRIEF | {"data": data}).json()
    assert (problem["status"], problem["errors"][0]["pointer"]) == (422, pointer) and words in problem[
        "detail"
    ]


def test_the_planner_needs_no_key(make_client):
    body = {"metric": "error", "expected": 0.10, "at_most": 0.12, "power": 0.8}
    assert make_client(**KEYS).post(f"{PATH}/plan", json=body).json()["rows"] == 1615


def test_a_blank_or_na_prediction_is_an_answer_in_a_certificate(client):
    body = {"predictions": ["", "NA", "", "b"], "labels": ["a", "NA", "", "b"]}
    assert client.post("/v1/certificates/predictions", json=body).json()["observed_error"] == 0.25
