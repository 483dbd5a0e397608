from tests.support.jobs import run_in_process, run_job

TINY = {"kind": "index-counts", "n": [10, 20], "repeats": 3, "seed": 4}


def test_a_job_gives_what_its_kind_computes(server):
    result = run_job(server, TINY, 20)
    assert result["rows"] == run_in_process(TINY).model_dump()["rows"]
