import asyncio
from contextlib import AsyncExitStack, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from stability_bounds.core.errors import Unavailable
from stability_bounds.server.api.gate import bodies
from stability_bounds.server.api.gate.bodies import Bodies
from stability_bounds.server.api.runners.queue import FairQueue


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 20), max_size=60), st.integers(2, 16))
def test_whatever_one_caller_asks_for_another_gets_a_runner_at_once(routes, total):
    async def scenario():
        queue, started = FairQueue(total), 0
        async with AsyncExitStack() as stack:
            for route in routes:
                with suppress(Unavailable):
                    await stack.enter_async_context(queue.admitted("flood", str(route), 0))
                    started += 1
            assert bool(routes) <= started < total
            await stack.enter_async_context(queue.admitted("other", "0", 0))

    asyncio.run(scenario())


def test_a_freed_runner_goes_to_a_waiter_that_is_still_there():
    async def scenario():
        queue, served = FairQueue(1), []

        async def ask(caller):
            async with queue.admitted(caller, "sweep", 60):
                served.append(caller)

        async with queue.admitted("first", "sweep", 60):
            leaves, stays = (asyncio.create_task(ask(caller)) for caller in ("leaves", "stays"))
            await asyncio.sleep(0)
            leaves.cancel()
        await stays
        assert served == ["stays"]

    asyncio.run(scenario())


def test_each_callers_large_bodies_share_a_budget():
    async def receive():
        return {"type": "http.request", "body": bytes(100_000)}

    async def scenario():
        reader = Bodies(100_000)
        async with AsyncExitStack() as stack:
            for caller in ["ada"] * 4 + ["bob"]:
                await stack.enter_async_context(reader.received(caller, receive, None))
            with pytest.raises(Unavailable):
                await stack.enter_async_context(reader.received("ada", receive, None))
        async with reader.received("ada", receive, None) as body:
            assert body.size == 100_000

    asyncio.run(scenario())


def test_a_body_that_trickles_is_ended_like_one_that_stalls(monkeypatch):
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.05)

    async def trickle():
        await asyncio.sleep(0.005)
        return {"type": "http.request", "body": b" ", "more_body": True}

    async def scenario():
        async with Bodies(1000).received("ada", trickle, None):
            pass

    with pytest.raises(HTTPException, match="408"):
        asyncio.run(scenario())
