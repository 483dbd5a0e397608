"""Input past a limit is refused by a server that has too little memory to hold what it asks for."""

import gzip
import resource

import psutil
import pytest

from stability_bounds.core.limits import MIB
from stability_bounds.server.settings import machine_bytes
from tests.support.live import live_server

JSON = {"Content-Type": "application/json"}
RUN = b'"n": 10, "step_size": 0.1, "lipschitz": 1, "smoothness": 1'


@pytest.fixture(scope="module")
def capped():
    with live_server(workers=0, limits__decompressed_bytes=64 * MIB) as server:
        cap = server.process.memory_info().data + 700 * MIB
        for process in server.family():
            process.rlimit(resource.RLIMIT_DATA, (cap, cap))
        yield server.client


OVERSIZED = {
    "a chunked body": ("/v1/assess", lambda: (b" " * MIB for _ in range(200)), 413),
    "nesting": ("/v1/assess", lambda: b"[" * (20 * MIB), 422),
    "many objects": ("/v1/assess", lambda: b"[" + b"{}," * (20 * MIB) + b"{}]", 422),
    "a long list": (
        "/v1/bounds/sgd-smooth-stability",
        lambda: b'{%s, "indices": [%s0]}' % (RUN, b"0," * (40 * MIB)),
        422,
    ),
    "draws": ("/v1/bounds/sgd-smooth-stability", lambda: b'{%s, "steps": 1e12, "seed": 0}' % RUN, 422),
    "a grid": (
        "/v1/bounds/test-set/sweep",
        lambda: b'{"grid": {"n": {"start": 1, "stop": 9, "count": 1e12}}}',
        422,
    ),
    "a job": (
        "/v1/jobs",
        lambda: b'{"kind": "replace-one", "data": {"synthetic": {"n": 1e7, "features": 1e4}}}',
        422,
    ),
    "a compressed file": ("/v1/datasets", lambda: gzip.compress(b"1,2\n" * MIB) * 500, 413),
    "columns": ("/v1/datasets", lambda: b"1 1:1 2000000000:1\n-1 2:1\n", 422),
}


@pytest.mark.parametrize("name", OVERSIZED)
@pytest.mark.slow
def test_oversized_input_is_refused_and_the_server_lives_on(capped, name):
    path, content, status = OVERSIZED[name]
    refusal = capped.post(path, content=content(), headers=JSON)
    assert refusal.status_code == status
    assert "more memory than" not in refusal.text
    assert capped.get("/healthz").status_code == 200


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_memory_counts_where_it_is_less_than_the_machines(tmp_path, file):
    (tmp_path / "memory").mkdir()
    machine = psutil.virtual_memory().total
    for limit, expected in (
        (f"{512 * MIB}\n", 512 * MIB),
        ("max\n", machine),
        (f"{2**63 - 4096}\n", machine),
    ):
        (tmp_path / file).write_text(limit)
        assert machine_bytes(tmp_path) == expected
