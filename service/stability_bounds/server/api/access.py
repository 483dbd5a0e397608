"""Who is calling, and what they may do."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.types import Scope

from stability_bounds.core.errors import Forbidden, Unauthorized

LOCAL_OWNER = "local"
SECURITY_SCHEME = "BearerKey"

_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_bearer = HTTPBearer(
    scheme_name=SECURITY_SCHEME,
    description="Needed for stored data, unless the server listens on loopback and has no keys.",
    auto_error=False,
)


class ReadOnlyKey(Forbidden):
    slug = "read-only-key"
    title = "The key may only read"


@dataclass(frozen=True)
class _Holder:
    owner: str
    read_only: bool


class Access:
    """Keys that share a name share their stored data. With no keys, all callers are one owner."""

    def __init__(
        self,
        names_by_key: Mapping[str, str],
        names_by_read_only_key: Mapping[str, str],
        require_key: bool,
        origins: Sequence[str],
    ) -> None:
        # Looking up a digest takes a time that says nothing about the key.
        self._holders = {
            _digest(key): _Holder(_digest(f"owner {name}")[:32], read_only)
            for keys, read_only in ((names_by_key, False), (names_by_read_only_key, True))
            for key, name in keys.items()
        }
        self._require_key = require_key
        self._origins = frozenset(origin.encode() for origin in origins)

    def admit(self, scope: Scope, headers: Mapping[bytes, bytes], path: str, is_private: bool) -> str:
        """Refuses a request before its body is read, or notes its owner and names the caller that it counts against."""
        if not self._holders:
            origin = headers.get(b"origin")
            _require_local(headers.get(b"host", b""), None if origin in self._origins else origin)
            scope["owner"] = LOCAL_OWNER
            return LOCAL_OWNER
        key = _bearer_key(scope)
        if is_private or (self._require_key and path.startswith("/v1/")):
            holder = self._holder(key)
        elif key is None or (known := self._holders.get(_digest(key))) is None:
            return str((scope.get("client") or ("",))[0])
        else:
            holder = known
        if holder.read_only and is_private and scope["method"] not in ("GET", "HEAD"):
            raise ReadOnlyKey("On stored data, a read-only key may use only GET.")
        scope["owner"] = holder.owner
        return f"{holder.owner} {holder.read_only}"

    def _holder(self, key: str | None) -> _Holder:
        if key is None:
            raise Unauthorized("Send your key in the header 'Authorization: Bearer KEY'.")
        if (holder := self._holders.get(_digest(key))) is None:
            raise Unauthorized("The key is not known.")
        return holder


def _bearer_key(scope: Scope) -> str | None:
    """Reads the first such header, which is the one that a route sees."""
    value: bytes = next((value for name, value in scope["headers"] if name == b"authorization"), b"")
    scheme, _, key = value.decode("latin-1").partition(" ")
    return key.strip() or None if scheme.lower() == "bearer" else None


@lru_cache(maxsize=16)
def _require_local(host: bytes, origin: bytes | None) -> None:
    """Without keys, this is what stops a web page from using the service, also by DNS rebinding."""
    if not _LOOPBACK_HOST.fullmatch(host):
        raise Forbidden(
            "Without keys, the Host must be localhost or a loopback address. Set keys to use another."
        )
    if origin is not None and origin.lower() not in (b"http://" + host.lower(), b"https://" + host.lower()):
        raise Forbidden("Without keys, the service answers only its own pages, and not this Origin.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


async def current_owner(request: Request, _shown_in_openapi: Annotated[object, Depends(_bearer)]) -> str:
    return str(request.scope["owner"])


# An opaque name, safe in a file name. A route that depends on it needs a key, refuses a read-only key unless
# its method is GET, and has the larger limits on time and memory.
Owner = Annotated[str, Depends(current_owner)]
