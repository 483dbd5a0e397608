"""The gate. It is one plain ASGI layer, because each layer costs time."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Awaitable, Hashable
from contextlib import asynccontextmanager, closing, suppress
from itertools import count
from secrets import token_hex
from time import perf_counter
from urllib.parse import urlsplit

from anyio import CancelScope, to_thread
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stability_bounds.core.errors import Unavailable
from stability_bounds.core.limits import MIB
from stability_bounds.server.api.access import Access
from stability_bounds.server.api.gate.bodies import STALL_SECONDS, Bodies
from stability_bounds.server.api.gate.quota import Quota
from stability_bounds.server.api.gate.rules import Rule, Rules
from stability_bounds.server.api.job_store import LONGEST_WAIT_SECONDS, AsyncJobStore
from stability_bounds.server.api.json_shape import check_json_shape
from stability_bounds.server.api.problems import logged_response_for
from stability_bounds.server.api.quick import AttemptTimer, OftenQuickRoute
from stability_bounds.server.api.runners.pool import Runners
from stability_bounds.server.api.runners.runner import Reply, answer
from stability_bounds.server.api.spool import IN_MEMORY_BYTES, Spool
from stability_bounds.server.api.traffic import Traffic
from stability_bounds.server.jobs.status import JobStatus
from stability_bounds.server.jobs.store import JobStore
from stability_bounds.server.settings import Settings

_CALLERS_ID = re.compile(rb"[\w.:-]{1,64}")
_CALLER_LEFT = 499
_ATTEMPTED_BYTES = 2**14
_SENT_PIECE_BYTES = 2**18
_JSON = (b"content-type", b"application/json")
_UNREAD_BYTES = 256 * MIB
_DATASET_ID = re.compile(rb'"dataset"\s*:\s*"([0-9a-f]{32})"')


class Gate:
    """Admits a request, has it answered here or by a runner, and records the outcome.

    Without `runners`, as when the application is embedded in another program, all is answered in this process.
    """

    def __init__(
        self, app: ASGIApp, settings: Settings, state: State, access: Access, runners: Runners | None
    ) -> None:
        self._app = state.below_gate = app
        self._rules: Rules = state.rules
        self._traffic: Traffic = state.traffic
        self._jobs: AsyncJobStore = state.jobs
        self._access = access
        self._runners = runners
        self._attempt = AttemptTimer().run if runners else lambda route, body: route.attempt(body)
        self._prefix = settings.root_path
        self._bodies = Bodies(settings.limits.body_bytes)
        self._uploads = Bodies(settings.limits.upload_bytes)
        self._requests = Quota(settings.limits.concurrent_requests, "Too many requests are in progress.")
        self._unread = Quota(_UNREAD_BYTES, "Too many large answers are waiting to be read.")
        self._id_format = (
            token_hex(6).encode() + b"%x-%x"
        )  # processes that are forked from here differ by their pid
        self._numbers = count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _CALLERS_ID.fullmatch(request_id):
            request_id = self._id_format % (os.getpid(), next(self._numbers))
        scope["request_id"] = request_id.decode()
        path = self._mount(scope) if self._prefix else scope["path"]
        rule = self._rules.find(scope["method"], path)
        status = 0

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status, sent = message["status"], message.get("headers", ())
                sent = sent if status == 200 else map(self._relocated, sent)
                message["headers"] = [*sent, (b"x-request-id", request_id)]
            return send(message)

        try:
            caller = self._access.admit(scope, headers, path, rule.is_private)
            await self._answer(scope, headers, rule, caller, receive, send_with_id)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:  # the server cancels what outlasts a shutdown
            stopped = Unavailable("The server is shutting down, so the request was stopped.")
            response = logged_response_for(error if isinstance(error, Exception) else stopped, scope)
            if not status:
                await response(scope, receive, send_with_id)
        finally:
            seconds = perf_counter() - started
            self._traffic.record(
                scope["request_id"], scope["method"], rule.route, status or _CALLER_LEFT, seconds
            )

    async def _answer(
        self, scope: Scope, headers: dict[bytes, bytes], rule: Rule, caller: str, receive: Receive, send: Send
    ) -> None:
        if rule.allowed_methods:
            raise HTTPException(
                405, f"This path takes {rule.allowed_methods}.", {"Allow": rule.allowed_methods}
            )
        query = rule.checked_query(scope["query_string"])
        if rule.is_quick and not rule.is_private:
            return await self._app(scope, receive, send)
        bodies = self._uploads if rule.takes_file else self._bodies
        bodies.check_size(length := int(headers.get(b"content-length", 0)))
        first = None
        if rule.often_quick and 0 < length <= _ATTEMPTED_BYTES and _is_json(headers):
            first = await receive()
            if body := self._at_once(rule.often_quick, first):
                sent = [_JSON, (b"content-length", b"%d" % len(body))]
                await send({"type": "http.response.start", "status": 200, "headers": sent})
                return await send({"type": "http.response.body", "body": body})
        wait, scope["takes_json"] = _wait_seconds(query), rule.takes_json
        # What may last long is counted apart, so that a caller's uploads and waits leave its other requests alone.
        with self._requests.held((caller, rule.takes_file, rule.is_stream or wait > 0)):
            if rule.is_quick and not wait:
                return await self._app(scope, receive, send)
            async with bodies.received(caller, receive, first) as spool, _while_connected(receive):
                reply = await self._reply(scope, spool, rule, caller, wait)
            # To refuse the answer to something that has been stored would invite a duplicate.
            unread = reply.body.size if reply.body.file and reply.status == 200 else 0
            with closing(reply.body), self._unread.held(caller, unread):
                return await _relay(reply, send)

    async def _reply(self, scope: Scope, body: Spool, rule: Rule, caller: str, wait: float) -> Reply:
        """Any `wait` for a job is spent here, where it holds no runner."""
        if wait and scope["method"] != "POST":
            job_id = scope["path"].rpartition("/v1/jobs/")[2].partition("/")[0]
            await self._jobs.wait(
                scope["owner"], await self._jobs.ask(JobStore.status, scope["owner"], job_id), wait
            )
        if rule.is_quick or not self._runners:
            reply = await answer(self._app, scope, body)
        else:
            kind = await self._kind(scope, body, rule)
            reply = await self._runners.answer(scope, body, caller, kind, rule.is_private)
        if wait and reply.status == 202:
            status = await self._jobs.wait(
                scope["owner"], JobStatus.model_validate_json(reply.body.data), wait
            )
            reply.body.data = status.model_dump_json().encode()
            reply.headers = list((dict(reply.headers) | {b"content-length": b"%d" % reply.body.size}).items())
        return reply

    async def _kind(self, scope: Scope, body: Spool, rule: Rule) -> Hashable:
        """Requests are of one kind if they share a route, and their data's sizes a power of four."""
        size = body.size
        if rule.is_private and (named := _DATASET_ID.findall(body.data)):
            size += await to_thread.run_sync(
                self._jobs.store.backend.datasets.bytes_of, scope["owner"], named[0].decode()
            )
        route = "a bound" if rule.often_quick else (scope["method"], rule.route)
        return route, max(size, IN_MEMORY_BYTES // 2).bit_length() // 2

    def _at_once(self, route: OftenQuickRoute, message: Message) -> bytes | None:
        if message["type"] != "http.request" or message.get("more_body"):
            return None
        check_json_shape(message["body"])
        return self._attempt(route, message["body"])

    def _mount(self, scope: Scope) -> str:
        """Gives the path below the prefix, whether or not the proxy has taken the prefix off."""
        path: str = scope["path"]
        if path.startswith(self._prefix + "/") or path == self._prefix:
            path = path.removeprefix(self._prefix)
        scope["root_path"], scope["path"] = self._prefix, self._prefix + path
        return path

    def _relocated(self, header: tuple[bytes, bytes]) -> tuple[bytes, bytes]:
        """A `Location` has the prefix, and no scheme or host, which a proxy may have changed."""
        if header[0] != b"location":
            return header
        target = urlsplit(header[1])
        prefix = b"" if target.scheme else self._prefix.encode()  # the router's redirects have it already
        return b"location", prefix + target._replace(scheme=b"", netloc=b"").geturl()


def _wait_seconds(query: dict[str, str]) -> float:
    """Gives 0 for a `wait` that is not valid, which its route then refuses."""
    with suppress(ValueError):
        if 0 < (seconds := float(query.get("wait", 0))) <= LONGEST_WAIT_SECONDS:
            return seconds
    return 0


@asynccontextmanager
async def _while_connected(receive: Receive) -> AsyncIterator[None]:
    """Cancels its block if the caller leaves. `receive` has given the whole body, so it returns only then."""
    with CancelScope() as block:
        left = asyncio.ensure_future(receive())
        left.add_done_callback(lambda _: block.cancel())
        try:
            yield
        finally:
            left.cancel()
    if block.cancelled_caught:
        raise ClientDisconnect


def _is_json(headers: dict[bytes, bytes]) -> bool:
    return headers.get(b"content-type", b"").partition(b";")[0] == _JSON[1]


async def _relay(reply: Reply, send: Send) -> None:
    await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
    if reply.body.file is None:
        return await send({"type": "http.response.body", "body": reply.body.data})
    for piece in reply.body.pieces(_SENT_PIECE_BYTES):
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await send({"type": "http.response.body", "body": piece, "more_body": True})
        except TimeoutError:
            raise ClientDisconnect from None
        await asyncio.sleep(0)  # `send` lets other requests in only when the caller falls behind
    return await send({"type": "http.response.body"})
