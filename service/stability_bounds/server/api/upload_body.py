"""The file in a request's body, raw or multipart."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import pyarrow as pa
from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from stability_bounds.core.errors import InputError
from stability_bounds.server.api.spool import BODY, Spool

_PIECE_BYTES = 2**21
_FILE = {"type": "string", "format": "binary"}
_EXAMPLE = "height,weight,label\n1.62,54,no\n1.85,91,yes\n1.70,68,no\n"
OPENAPI_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]},
                "example": {"file": _EXAMPLE},
            },
            "application/octet-stream": {"schema": _FILE, "example": _EXAMPLE},
        },
    }
}


def received_file(request: Request) -> tuple[pa.Buffer, str | None]:
    """Gives the file and any name that it was sent with. The gate has received the whole body by now."""
    body: Spool = request.scope[BODY]
    media_type, parameters = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data":
        return body.content(), None
    with closing(Spool()) as file:
        form = _Form(parameters.get(b"boundary"), file.write)
        for piece in body.pieces(_PIECE_BYTES):
            form.write(piece)
        if not form.complete:
            raise InputError("the multipart body holds no file, or ends before its closing boundary", "/file")
        return file.content(), form.file_name


class _Form:
    """Passes on the content of a form's only part."""

    def __init__(self, boundary: bytes | None, write: Callable[[bytes], None]) -> None:
        self._parts = 0
        self._headers = bytearray()
        self.complete = False
        try:
            self._parser = MultipartParser(
                boundary or b"",
                {
                    "on_part_begin": self._begin_part,
                    "on_header_value": lambda data, start, end: self._headers.extend(data[start:end]),
                    "on_header_end": lambda: self._headers.extend(b";"),
                    "on_part_data": lambda data, start, end: write(data[start:end]),
                    "on_end": self._end,
                },
            )
        except FormParserError:
            boundary = None
        if not boundary:
            raise InputError("the multipart Content-Type has no valid boundary")

    @property
    def file_name(self) -> str | None:
        name = parse_options_header(bytes(self._headers))[1].get(b"filename", b"")
        return name.decode(errors="replace")[:200] or None

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError:
            raise InputError("the body is not valid multipart/form-data") from None

    def _begin_part(self) -> None:
        self._parts += 1
        if self._parts > 1:
            raise InputError("the form must hold one file and nothing else; options go in the URL's query")

    def _end(self) -> None:
        self.complete = self._parts == 1
