"""Stored files that have been damaged, or that other programs have left."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from stability_bounds.core.limits import Limits
from stability_bounds.server.storage.datasets import DatasetStore
from stability_bounds.server.storage.table_file import DamagedDataset
from tests.support.datasets import add_bytes
from tests.support.jobs import submit, wait_for_end
from tests.support.live import live_server

SMALL = b"x,city,y\n1.5,Oslo,a\nNA,Bern,b\n2.5,,a\n"
SPARSE = b"1 1:0.5 40:2\n-1 7:1.5\n1 3:1\n"
SCORED = b"label,score\n" + b"".join(b"%d,%.4f\n" % (k % 2, (k * 7 % 5003) / 5003) for k in range(5000))
OPTIONS = {"label": "label", "model": {"score": "score"}, "metrics": ["recall"]}
DAMAGED = (409, "urn:stability-bounds:problem:damaged-dataset")


def zero_a_quarter(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 4 : len(content) // 2] = bytes(len(content) // 2 - len(content) // 4)
    path.write_bytes(content)


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def bytes_on_disk(root):
    return sum(path.stat().st_size for path in root.glob("owners/*/*/*"))


def cells(table):
    parts = (
        (one.name, one.type, one.numbers, one.codes, list(one.levels), one.marked) for one in table.columns
    )
    return repr([table.sha256, table.rows, *parts])


@pytest.mark.parametrize("content", [SMALL, SPARSE], ids=["dense", "sparse"])
def test_no_changed_byte_of_a_table_gives_other_cells(store, root, content):
    dataset = add_bytes(store, "ann", content).id
    path = next(root.rglob("table.arrow"))
    whole, expected, noticed = path.read_bytes(), cells(store.table("ann", dataset)), 0
    for at in np.random.default_rng(0).choice(len(whole), 200, replace=False):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            assert cells(store.table("ann", dataset)) == expected
        except DamagedDataset:
            noticed += 1
    assert noticed > 60


def test_only_the_columns_that_are_used_are_verified(store, root):
    dataset = add_bytes(store, "ann", SMALL).id
    path = next(root.rglob("table.arrow"))
    path.write_bytes(path.read_bytes().replace(b"Oslo", b"Rome"))
    table = store.table("ann", dataset)
    assert table.columns[table.position("x", "")].numbers[0] == 1.5
    with pytest.raises(DamagedDataset):
        table.columns[1]


@pytest.mark.slow
def test_a_damaged_dataset_says_so_is_repaired_by_an_upload_and_can_be_deleted(database_url, tmp_path):
    with live_server(tmp_path, workers=1, database_url=database_url) as live:
        http = live.client
        other, dataset = (http.post("/v1/datasets", content=file).json()["id"] for file in (SMALL, SCORED))
        place, folder = f"/v1/datasets/{dataset}", tmp_path / "datasets/owners/local" / dataset

        def evaluation():
            return http.post("/v1/evaluations", json=OPTIONS | {"data": {"dataset": dataset}}).json()

        expected = evaluation()["metrics"]
        for name in ("table.arrow", "entry.json", "checksums.json", "description.json"):
            for damage in (zero_a_quarter, cut_short, Path.unlink):
                damage(folder / name)
                for problem in (http.get(place).json(), *[evaluation()] * (name != "description.json")):
                    assert (problem["status"], problem["type"]) == DAMAGED
                listed = {
                    one["id"]: one.get("damaged") for one in http.get("/v1/datasets").json()["datasets"]
                }
                assert listed.keys() == {other, dataset} and not listed[other]
                assert listed[dataset] or name != "entry.json"
                assert http.post("/v1/datasets", content=SCORED).json()["id"] == dataset
                assert evaluation()["metrics"] == expected

                damage(folder / name)
                assert (http.delete(place).status_code, http.get(place).status_code) == (204, 404)
                http.post("/v1/datasets", content=SCORED).raise_for_status()
                assert int((tmp_path / "datasets.bytes").read_text()) == bytes_on_disk(tmp_path / "datasets")
        assert '"level":"error"' not in live.log


@pytest.mark.slow
def test_a_job_whose_dataset_is_damaged_while_it_waits_fails_by_name(database_url, tmp_path):
    with live_server(tmp_path, workers=0, database_url=database_url) as live:
        dataset = live.client.post("/v1/datasets", content=SCORED).json()["id"]
        job = submit(live.client, {"kind": "certify", "data": {"dataset": dataset, "target": "label"}})
    zero_a_quarter(next(tmp_path.rglob("table.arrow")))
    with live_server(tmp_path, workers=1, database_url=database_url) as live:
        assert wait_for_end(live.client, job)["error"]["reason"] == "damaged-dataset"


@pytest.fixture(params=["0.1.0", "0.2.0"])
def released(request, tmp_path):
    """A released version's store, and the folder of its one dataset."""
    shutil.unpack_archive(Path(__file__).parents[1] / f"jobs/stored/{request.param}.tar.xz", tmp_path)
    root = tmp_path / "sqlite/datasets"
    return DatasetStore(root, Limits()), next(root.glob("owners/*/*"))


def replace_first_column(folder, values):
    path, whole = folder / "table.arrow", np.arange(300.0).tobytes()
    assert whole in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(whole, values.tobytes()))


def test_an_old_dataset_that_no_longer_fits_its_description_is_damaged(released):
    store, folder = released
    replace_first_column(folder, np.r_[np.arange(200.0), np.zeros(100)])
    for read in (store.table, store.describe):
        with pytest.raises(DamagedDataset):
            read(folder.parent.name, folder.name)


def test_an_old_dataset_has_checksums_from_its_first_reading_on(released):
    store, folder = released
    store.stored_bytes()
    assert store.table(folder.parent.name, folder.name).columns[0].numbers[150] == 150
    assert store.stored_bytes() == bytes_on_disk(folder.parents[2])
    replace_first_column(folder, np.r_[np.arange(150.0), 0, np.arange(151.0, 300)])
    with pytest.raises(DamagedDataset):
        store.table(folder.parent.name, folder.name).columns[0]


def test_stray_files_harm_nobody(store, root):
    dataset = add_bytes(store, "ann", SMALL).id
    store.pin("ann", dataset, "job")
    size = store.stored_bytes()
    for folder in [root, *root.rglob("*/")]:
        (folder / ".DS_Store").write_text("stray")
    store.total_file.unlink()
    assert (store.stored_bytes(), store.pinned_jobs(), store.page("ann", 9).total) == (size, {"job"}, 1)
    add_bytes(store, "bob", SMALL)
    store.release("job")
    assert store.delete_older_than(-60) == 2 and store.stored_bytes() == 0


def test_a_stray_file_in_a_datasets_place_gives_way(store, root):
    dataset = add_bytes(store, "ann", SMALL).id
    store.delete("ann", dataset)
    (root / "owners" / "ann" / dataset).write_text("stray")
    assert add_bytes(store, "ann", SMALL).id == dataset and store.table("ann", dataset).rows == 3


def test_a_write_does_not_look_at_other_datasets(store, root, monkeypatch):
    add_bytes(store, "ann", SMALL)
    seen, scan = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: seen.append(str(path)) or scan(path))
    store.delete("bob", add_bytes(store, "bob", SMALL).id)
    add_bytes(DatasetStore(root, Limits()), "bob", SPARSE)
    assert seen and not any("owners/ann" in path for path in seen)
    assert store.stored_bytes() == bytes_on_disk(root)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [zero_a_quarter, cut_short])
def test_a_damaged_cache_of_machine_code_is_compiled_again(tmp_path, suffix, damage):
    (tmp_path / "kernel.py").write_text(
        "from stability_bounds.core.numba_internals import compiled, loaded_from_cache\n"
        "def square(x): return x * x\n"
        "square = compiled(square)\n"
        "print(loaded_from_cache(lambda: square(3.0)), square(3.0))\n"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        return subprocess.check_output(
            [sys.executable, tmp_path / "kernel.py"], env=environment, text=True
        ).split()

    assert run() == ["False", "9.0"]
    damage(next(tmp_path.rglob(f"*.{suffix}")))
    assert [run(), run()] == [["False", "9.0"], ["True", "9.0"]]
