"""Messages between an API process and one of its runners. A large body goes as an open file, not as bytes."""

import os
import pickle
import socket
from typing import Any

from stability_bounds.server.api.spool import Spool

_LENGTH_BYTES = 8
_BUFFER_BYTES = 2**19  # room for any whole message, so that neither end waits in the middle of one


def open_channel() -> tuple[socket.socket, socket.socket]:
    ends = socket.socketpair()
    for end in ends:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
    return ends


def send_message(channel: socket.socket, head: Any, body: Spool) -> None:
    content = pickle.dumps((head, body.data))
    message = len(content).to_bytes(_LENGTH_BYTES) + content
    sent = socket.send_fds(channel, [message], [body.file.fileno()]) if body.file else 0
    if sent < len(message):
        channel.sendall(message[sent:])


def receive_message(channel: socket.socket) -> tuple[Any, Spool]:
    """Gives the next message, or raises EOFError if the other end has gone."""
    length, descriptors, _, _ = socket.recv_fds(channel, _LENGTH_BYTES, 1)
    file = os.fdopen(descriptors[0], "rb", buffering=0) if descriptors else None
    size = int.from_bytes(length)
    if not size or len(content := channel.recv(size, socket.MSG_WAITALL)) < size:
        raise EOFError
    head, data = pickle.loads(content)
    return head, Spool(data, file)
