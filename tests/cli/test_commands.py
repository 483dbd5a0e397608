"""The `bound` and `evaluate` commands."""

import json
import subprocess
import sys

import pytest
from pytest import approx

from stability_bounds.cli import main

SCORED = ["--label", "repaid", "--score", "p", "--held-out"]


@pytest.fixture
def run(monkeypatch, capsys):
    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["stability-bounds", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        printed = capsys.readouterr()
        return exited.value.code or 0, printed.out + printed.err

    return command


@pytest.fixture
def table(tmp_path):
    """Recall is 1 in the north and 0.5 in the south. The old model finds nothing."""
    lines = ["1,0.9,0.1,north"] * 100 + ["1,0.9,0.1,south", "1,0.3,0.1,south"] * 20 + ["0,0.2,0.1,south"] * 60
    (tmp_path / "rows.csv").write_text("\n".join(["repaid,p,old,region", *lines]))
    return tmp_path / "rows.csv"


def test_bound_prints_its_statement_or_the_http_answer(run, client):
    arguments = ["bound", "second-moment-gap", "n=1e4", "delta=.05", "loss_bound=1", "beta_mean=0.02"]
    over_http = client.post(
        "/v1/bounds/second-moment-gap", json={"n": 10000, "delta": 0.05, "loss_bound": 1, "beta_mean": 0.02}
    ).json()
    assert run(*arguments) == (0, over_http["statement"] + "\n")
    assert json.loads(run(*arguments, "--json")[1]) == over_http


def test_bound_lists_and_describes(run):
    assert "test-set: The exact one-sided bound" in run("bound")[1]
    assert "errors: The number of examples that the model got wrong." in run("bound", "test-set")[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tset-set", "n=1"], "nearest ids are test-set"),
        (["test-set", "n"], "NAME=VALUE"),
        (["test-set", "n=x"], "n: "),
    ],
)
def test_bound_refuses_bad_input(run, arguments, words):
    status, printed = run("bound", *arguments)
    assert status == 2 and words in printed


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 0, "recall"),
        (["--require", "recall>=0.75"], 0, "The gate passes"),
        (["--require", "recall >= .85", "--require", "error<=0.5"], 1, "NOT SHOWN"),
        (
            ["--by", "region", "--require", "recall[region]>=0.8"],
            1,
            "VIOLATED: The recall where 'region' is 'south'",
        ),
        (["--by", "region", "--require", "recall[region=north]>=0.8"], 0, "MET"),
        (["--baseline-score", "old", "--require", "difference.auc>=0.1"], 0, "MET: The difference in AUC"),
        (["--metrics", "f1,cost", "--costs", "1", "4"], 0, "the mean cost is between"),
        (["--require", "recall>0.8"], 2, "is no requirement"),
        (["--require", "bleu>=0.8"], 2, "--require: Input should be"),
        (["--require", "Recall>=75%"], 0, "The recall must be at least 0.75"),
        (["--require", "error<=12"], 2, "write 12% as 0.12"),
        (["--require", "recall[region]>=0.8"], 2, "the group's column in --by"),
        (["--positive", "held_out"], 2, "--positive: no row has the positive label 'held_out'"),
        (["--baseline-score", "older"], 2, "--baseline-score: there is no column 'older'"),
        (["--baseline-threshold", "0.3"], 2, "with --baseline-score"),
        (["--most-rows-per-unit", "3"], 2, ": --most-rows-per-unit needs --unit"),
        (["--report", "report.pdf"], 2, "name it .html"),
        (["--unit", "customer"], 2, "there is no column 'customer'"),
    ],
)
def test_evaluates_status_is_the_gate(run, table, arguments, status, words):
    found, printed = run("evaluate", table, *SCORED, *arguments)
    assert found == status and words in " ".join(printed.split())


def test_no_gate_passes_without_held_out_and_no_file_is_overwritten(run, table):
    assert run("evaluate", table, *SCORED[:-1], "--require", "recall>=0.1")[0] == 1
    assert (
        run("evaluate", table, *SCORED, "--report", table)[0]
        == run("evaluate", "absent.csv", *SCORED)[0]
        == 2
    )


def test_the_remedies_for_a_file_work_as_they_are_written(run, tmp_path):
    rows = [
        {"mark": mark, "messages": [{"role": "user"}], "vector": [1, 2] if mark == 9 else None}
        for mark in (9, "N/A", 5)
    ]
    (tmp_path / "judged.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = ["evaluate", tmp_path / "judged.jsonl", "--value", "mark", "--range", 1, 10]
    assert "say --reading missing=N/A" in run(*arguments)[1]
    arguments += ["--reading", "missing=N/A"]
    assert "with --missing-outputs" in run(*arguments)[1]
    status, printed = run(*arguments, "--missing-outputs", "lowest")
    assert status == 0 and "all rows  5 " in printed and "since --held-out was not stated" in printed


def test_reading_options_take_numbers_flags_and_lists(run, table):
    settings = ["header=true", "skip_last_rows=60", "drop=old", "drop=region"]
    assert "over the 140 rows" in run("evaluate", table, *SCORED, *(f"--reading={s}" for s in settings))[1]


def test_a_real_process_writes_json_and_a_report_with_no_server(table, tmp_path):
    arguments = ["evaluate", table, *SCORED, "--require", "recall>=0.99", "--json", "--report", "out.html"]
    finished = subprocess.run(
        [sys.executable, "-m", "stability_bounds", *arguments], cwd=tmp_path, capture_output=True
    )
    assert finished.returncode == 1
    assert json.loads(finished.stdout)["requirements"][0]["observed"] == approx(120 / 140)
    assert "Failed" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.html", "rows.csv"]
