"""Routes that misbehave on request, written with no thought for the service."""

import os
import subprocess
import sys
import time
from pathlib import Path

from fastapi import APIRouter, Request, Response

from stability_bounds.server.api.access import Owner
from stability_bounds.server.api.quick import OftenQuickRoute

router = APIRouter(prefix="/v1/probe", include_in_schema=False)


def note(journal, pid):
    with Path(journal).open("a") as file:
        print(pid, file=file)


@router.post("/public")
async def misbehave(fault: str = "", journal: str = os.devnull):
    note(journal, os.getpid())
    if fault == "start":
        note(journal, subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    if fault == "spin":
        sum(range(10**15))  # one call that holds the GIL and heeds no signal
    held = []
    while fault in ("grow", "wait", "start"):
        time.sleep(0.2 if not held else 0.01)
        held.append(b"x" * 2**23 if fault == "grow" and len(held) < 100 else b"")
    if fault == "reserve":
        bytes(2**32)  # which touches none of it, so only a hard limit would notice
    if fault == "hold":
        held.append(b"x" * 100 * 2**20)
        time.sleep(2)
    if fault == "crash":
        os._exit(1)
    if fault == "bug":
        raise ValueError("a private cell")


@router.post("/private")
async def misbehave_with_a_key(_owner: Owner, fault: str = "", journal: str = os.devnull):
    await misbehave(fault, journal)


@router.post("/echo", openapi_extra={"requestBody": {}})
async def echo(_owner: Owner, request: Request):
    return Response(await request.body())


@router.post("/large")
async def answer_at_length(_owner: Owner, size: int):
    return Response(bytes(size))


class Misjudged(OftenQuickRoute):
    def attempt(self, body):
        while True:
            pass


router.add_api_route("/misjudged", lambda: time.sleep(600), methods=["POST"], route_class_override=Misjudged)
