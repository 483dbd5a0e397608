import hashlib
import json
import multiprocessing
import os
import shutil
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from stability_bounds.core.errors import Conflict, NotFound, StorageFull
from stability_bounds.core.limits import Limits
from stability_bounds.server.storage.datasets import DatasetStore
from stability_bounds.tables.options import ReadOptions
from tests.support.datasets import add_bytes

CSV = b"x,y\n1.5,a\n2.5,b\n"
STORED = Path(__file__).parent / "stored"


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def test_the_id_follows_from_the_content_and_the_options(store, root):
    first = add_bytes(store, "ann", CSV)
    size = store.stored_bytes()
    assert add_bytes(DatasetStore(root, Limits()), "ann", CSV) == first
    assert store.stored_bytes() == size
    other = add_bytes(store, "ann", CSV, ReadOptions(drop=["x"]))
    assert other.id != first.id
    assert store.table("ann", other.id).sha256 == first.sha256 == hashlib.sha256(CSV).hexdigest()


def test_each_owner_has_its_own(store):
    dataset_id = add_bytes(store, "ann", CSV).id
    assert store.page("bob", 9).datasets == []
    for action in (store.table, store.describe, store.delete, lambda *names: store.pin(*names, "job")):
        for name in (dataset_id, f"../ann/{dataset_id}", "", "\0"):
            with pytest.raises(NotFound):
                action("bob", name)
    store.pin("bob", add_bytes(store, "bob", CSV).id, "job")
    store.delete("ann", dataset_id)
    assert store.table("bob", dataset_id).rows == 2


def test_a_dataset_stays_until_every_pin_is_released(store, files):
    dataset_id = add_bytes(store, "ann", CSV).id
    for job in ("one", "one", "../two"):
        store.pin("ann", dataset_id, job)
    assert store.pinned_jobs() == {"one", "../two"}
    for job in ("one", "../two"):
        with pytest.raises(Conflict):
            store.delete("ann", dataset_id)
        store.release(job)
        store.release(job)
    table = store.table("ann", dataset_id)
    store.delete("ann", dataset_id)
    assert (files(), store.pinned_jobs(), store.stored_bytes()) == ([], set(), 0)
    assert table.columns[0].numbers.tolist() == [1.5, 2.5]


@pytest.mark.slow
def test_a_pin_and_a_delete_in_two_processes_never_both_succeed(store):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        for attempt in range(100):
            dataset_id = add_bytes(store, "ann", CSV).id
            deleting = other.submit(store.delete, "ann", dataset_id)
            time.sleep(attempt * 2e-5)
            try:
                store.pin("ann", dataset_id, "job")
            except NotFound:
                assert deleting.exception() is None
            else:
                assert isinstance(deleting.exception(), Conflict)
                assert store.table("ann", dataset_id).rows == 2
                store.release("job")


def test_retention_spares_new_pinned_and_uploaded_again(store, root):
    _, pinned, again = (add_bytes(store, "ann", CSV + b"3,a\n" * extra).id for extra in (1, 2, 3))
    for entry in root.rglob("entry.json"):
        age(entry, 100)
    store.pin("ann", pinned, "job")
    add_bytes(store, "ann", CSV + b"3,a\n" * 3)
    new = add_bytes(store, "ann", CSV).id
    assert store.delete_older_than(50) == 1
    assert [entry.id for entry in store.page("ann", 9).datasets] == [new, again, pinned]


def test_the_limit_on_stored_bytes(store, files, refusal):
    add_bytes(store, "bob", CSV)
    size = sum(path.stat().st_size for path in files())
    assert store.stored_bytes() == size
    assert isinstance(refusal(CSV, Limits(stored_bytes=2 * size - 20)), StorageFull)


def test_what_a_killed_process_left_is_swept(store, root):
    for name in ("abandoned", "in use"):
        (root / "scratch" / name).mkdir(parents=True)
    age(root / "scratch" / "abandoned", 7200)
    add_bytes(store, "ann", CSV)
    assert [path.name for path in (root / "scratch").iterdir()] == ["in use"]


def test_a_store_written_in_format_1_opens(root):
    shutil.copytree(STORED / "format-1", root)
    store = DatasetStore(root, Limits())
    (entry,) = store.page("local", 9).datasets
    table = store.table("local", entry.id)
    size, city, code = table.columns
    assert not table.keeps_spellings and store.table("ann", add_bytes(store, "ann", CSV).id).keeps_spellings
    assert table.sha256 == hashlib.sha256(b"size,city,code\n1.5,Oslo,07\n?,,8\n-2,Bern,07\n").hexdigest()
    np.testing.assert_array_equal(size.numbers, [1.5, np.nan, -2])
    assert (city.codes.tolist(), list(city.levels), city.declared) == ([1, -1, 0], ["Bern", "Oslo"], False)
    assert (code.numbers.tolist(), list(code.levels), code.declared) == ([7, 8, 7], ["07", "8"], True)
    assert store.describe("local", entry.id).preview[0] == [1.5, "Oslo", "07"]


def test_a_later_format_is_refused(store, root):
    dataset_id = add_bytes(store, "ann", CSV).id
    next(root.rglob("entry.json")).write_text(json.dumps({"format_version": 4}))
    with pytest.raises(Conflict, match="format 4"):
        store.table("ann", dataset_id)
