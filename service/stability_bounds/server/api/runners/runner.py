"""The runner's side: it takes requests that the gate has admitted, and runs the application on them."""

import asyncio
import os
import select
import signal
import socket
import threading
from contextlib import closing, suppress
from dataclasses import dataclass

from fastapi import FastAPI
from starlette.types import ASGIApp, Message, Scope

from stability_bounds.core.limits import MIB
from stability_bounds.server.api.json_shape import check_json_shape
from stability_bounds.server.api.problems import logged_response_for
from stability_bounds.server.api.runners.channel import receive_message, send_message
from stability_bounds.server.api.spool import BODY, Spool
from stability_bounds.tables.reading.confined import launch, memory_capped, set_cap

PASSED_ON = (
    *("type", "asgi", "http_version", "method", "scheme", "server", "client"),
    *("path", "raw_path", "root_path", "query_string", "headers", "request_id", "owner", "takes_json"),
)
_PIECE_BYTES = 2**21
_ALARM_MARGIN_SECONDS = 5
_UNTOUCHED_BYTES = 512 * MIB  # the system also counts memory that is only reserved, such as threads' stacks


@dataclass
class Reply:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: Spool


def run_requests(app: FastAPI, channel: socket.socket) -> None:
    """Answers requests until the API process closes the channel."""
    os.setpgid(0, 0)  # so that one signal also ends any process that a route starts
    threading.Thread(target=_end_with, args=(channel,), daemon=True).start()
    channel.sendall(os.getpid().to_bytes(8))
    set_cap("RLIMIT_CORE", 0)
    launch.read_in_this_process(lambda refusal: send_message(channel, refusal, Spool()))
    with closing(asyncio.new_event_loop()) as loop, suppress(EOFError, ConnectionError):
        while True:
            (scope, seconds, most_bytes), body = receive_message(channel)
            # The system ends this process even if the API has died and compiled code never returns.
            signal.setitimer(signal.ITIMER_REAL, seconds + _ALARM_MARGIN_SECONDS)
            with closing(body), memory_capped(most_bytes + _UNTOUCHED_BYTES):
                reply = loop.run_until_complete(answer(app.state.below_gate, scope | {"app": app}, body))
            signal.setitimer(signal.ITIMER_REAL, 0)
            with closing(reply.body):
                send_message(channel, (reply.status, reply.headers), reply.body)


def _end_with(channel: socket.socket) -> None:
    poller = select.poll()
    poller.register(channel, select.POLLHUP)
    poller.poll()
    os.killpg(0, signal.SIGKILL)


async def answer(app: ASGIApp, scope: Scope, body: Spool) -> Reply:
    """Gives the application's whole answer."""
    reply = Reply(0, [], Spool())
    size, received = body.size, 0
    pieces = body.pieces(size if scope["takes_json"] else _PIECE_BYTES)
    sends_json = b"json" in dict(scope["headers"]).get(b"content-type", b"json").lower()
    whole: bytes | None = None

    async def receive() -> Message:
        nonlocal received, whole
        piece, whole = next(pieces, None) if whole is None else whole, None
        if piece is None:  # a streamed answer listens for the caller's leaving, which is not our concern
            await asyncio.Event().wait()
        received += len(piece or b"")
        return {"type": "http.request", "body": piece, "more_body": received < size}

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            reply.body.close()
            reply.status, reply.body = message["status"], Spool()
            reply.headers = list(message.get("headers", ()))
        else:
            reply.body.write(message.get("body", b""))

    scope = {**scope, BODY: body}
    try:
        if scope["takes_json"] and sends_json:
            check_json_shape(whole := b"".join(pieces))
        await app(scope, receive, send)
    except Exception as error:
        await logged_response_for(error, scope)(scope, receive, send)
    return reply
