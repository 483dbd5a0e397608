"""A load generator that costs far less than a request does, and the plain FastAPI app to compare with."""

import itertools
import json
import math
import re
import selectors
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from fastapi import FastAPI
from pydantic import BaseModel, Field

from tests.support.live import ROOT, free_port, wait_until

_LENGTH = re.compile(rb"content-length: (\d+)")

plain = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})  # as in the service


class Gap(BaseModel):
    n: int = Field(ge=1)
    delta: float = Field(gt=0, lt=1)
    loss_bound: float = Field(gt=0)
    beta_mean: float = Field(ge=0)


@plain.post("/empty")
async def empty() -> dict[str, float]:
    return {}


@plain.post("/gap")
def gap(body: Gap) -> dict[str, float]:
    spread = math.hypot(body.beta_mean, body.loss_bound / math.sqrt(body.n)) / 2
    return {"value": body.beta_mean + spread * math.sqrt((1 - body.delta) / body.delta)}


@contextmanager
def plain_server() -> Iterator[int]:
    """The port of `plain`, under the same uvicorn as the service."""
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "benchmarks.load:plain",
        "--port",
        str(port),
        "--log-level",
        "warning",
    ]

    def listens() -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with subprocess.Popen(command, cwd=ROOT) as process:
        try:
            wait_until(listens)
            yield port
        finally:
            process.terminate()


def requests_per_second(
    port: int, path: str, body: dict, seconds: float = 1.0, connections: int = 16
) -> float:
    """Each connection sends its next request when the last is answered. Delta varies, so that no cache helps."""
    head = f"POST {path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: ".encode()
    bodies = (body | {"delta": body["delta"] + k * 1e-6} if "delta" in body else body for k in range(100))
    contents = (json.dumps(body).encode() for body in bodies)
    requests = itertools.cycle([b"%s%d\r\n\r\n%s" % (head, len(content), content) for content in contents])
    answered = 0
    with ExitStack() as stack:
        ready = stack.enter_context(selectors.DefaultSelector())
        for _ in range(connections):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            ready.register(connection, selectors.EVENT_READ, bytearray())
            connection.sendall(next(requests))
        start = time.perf_counter()
        while ready.get_map():
            for key, _ in ready.select():
                key.data.extend(key.fileobj.recv(2**18))
                end = key.data.find(b"\r\n\r\n")
                if end < 0 or len(key.data) < end + 4 + int(_LENGTH.search(key.data)[1]):
                    continue
                assert key.data.startswith(b"HTTP/1.1 20"), key.data[:500]
                key.data.clear()
                answered += 1
                if time.perf_counter() - start < seconds:
                    key.fileobj.sendall(next(requests))
                else:
                    ready.unregister(key.fileobj)
        return answered / (time.perf_counter() - start)
