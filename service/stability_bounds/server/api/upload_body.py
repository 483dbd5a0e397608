"""The file in a request's body, raw or multipart."""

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
    if not (boundary := parameters.get(b"boundary")):
        raise InputError("the multipart Content-Type has no valid boundary")
    marks, headers = list[str](), bytearray()
    with closing(Spool()) as file:

        def begin_part() -> None:
            if marks:
                raise InputError(
                    "the form must hold one file and nothing else; options go in the URL's query"
                )
            marks.append("part")

        callbacks: Any = {
            "on_part_begin": begin_part,
            "on_header_value": lambda data, start, end: headers.extend(data[start:end]),
            "on_header_end": lambda: headers.extend(b";"),
            "on_part_data": lambda data, start, end: file.write(data[start:end]),
            "on_end": lambda: marks.append("end"),
        }
        try:
            parser = MultipartParser(boundary, callbacks)
            for piece in body.pieces(_PIECE_BYTES):
                parser.write(piece)
        except FormParserError:
            raise InputError("the body or its boundary is not valid multipart/form-data") from None
        if marks != ["part", "end"]:
            raise InputError("the multipart body holds no file, or ends before its closing boundary", "/file")
        name = parse_options_header(bytes(headers))[1].get(b"filename", b"")
        return file.content(), name.decode(errors="replace")[:200] or None
