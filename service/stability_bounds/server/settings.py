"""The operator's settings, read from STABILITY_BOUNDS_* environment variables."""

import ipaddress
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

import psutil
from joblib import cpu_count
from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from stability_bounds.core.limits import Limits

PREFIX = "STABILITY_BOUNDS_"
GENERATED_KEY_NAME = "generated"

_SHORTEST_KEY = 16
_ORIGIN = re.compile(r"\*|https?://[^/\s*]+")
_PATH_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)


def machine_bytes(groups: Path = Path("/sys/fs/cgroup")) -> int:
    """Gives the machine's memory or, if it is less, the container's."""
    sizes = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # control groups of versions 2 and 1
        with suppress(OSError, ValueError):
            sizes.append(int((groups / name).read_text()))
    return min(sizes)


class Settings(BaseSettings):
    """The settings, each of which docs/deployment.md describes."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True)

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    data_dir: Path = Path("data")
    database_url: SecretStr | None = None
    api_keys: SecretStr | None = None
    read_only_keys: SecretStr | None = None
    require_key: bool = False
    cors_origins: Annotated[list[str], NoDecode] = []
    root_path: str = ""
    trusted_proxies: Annotated[list[str], NoDecode] = []
    api_processes: PositiveInt = 1
    workers: NonNegativeInt = Field(default_factory=cpu_count)  # which heeds a container's CPU quota
    runner_memory_bytes: PositiveInt = Field(default_factory=lambda: machine_bytes() // 2)
    worker_timeout_seconds: PositiveFloat = 5.0
    shutdown_seconds: NonNegativeInt = 8
    retention_days: PositiveFloat | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    limits: Limits = Limits()

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            raise ValueError("must start with postgresql://")
        return url

    @field_validator("api_keys", "read_only_keys")
    @classmethod
    def _keys_are_long(cls, keys: SecretStr | None) -> SecretStr | None:
        if keys and any(len(key) < _SHORTEST_KEY for key in _names_by_key(keys)):
            raise ValueError(f"each key needs at least {_SHORTEST_KEY} characters")
        return keys

    @field_validator("cors_origins", "trusted_proxies", mode="before")
    @classmethod
    def _split(cls, entries: object) -> object:
        return entries.replace(",", " ").split() if isinstance(entries, str) else entries

    @field_validator("cors_origins")
    @classmethod
    def _are_origins(cls, origins: list[str]) -> list[str]:
        origins = [origin.rstrip("/").lower() for origin in origins]  # as browsers send them
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("each must be * or a scheme and a host, such as https://example.org")
        return origins

    @field_validator("root_path")
    @classmethod
    def _is_prefix(cls, path: str) -> str:
        path = f"/{path.strip('/')}".rstrip("/")
        if not _PATH_PREFIX.fullmatch(path) or path in ("/v1", "/web", "/docs", "/swagger"):
            raise ValueError("must be a path such as /bounds, and not one that the service itself uses")
        return path

    @model_validator(mode="after")
    def _read_only_keys_have_owners(self) -> Self:
        owners = set(self.names_by_key.values()) or {GENERATED_KEY_NAME}
        if not owners.issuperset(self.names_by_read_only_key.values()):
            raise ValueError("each of read_only_keys must be NAME:KEY, with the name of a key in api_keys")
        if self.names_by_key.keys() & self.names_by_read_only_key:
            raise ValueError("a key cannot be in both api_keys and read_only_keys")
        return self

    @property
    def names_by_read_only_key(self) -> dict[str, str]:
        return _names_by_key(self.read_only_keys) if self.read_only_keys else {}

    @property
    def names_by_key(self) -> dict[str, str]:
        return _names_by_key(self.api_keys) if self.api_keys else {}

    @property
    def metrics_dir(self) -> Path:
        """The folder where one server's API processes pool their counts."""
        return self.data_dir / "metrics" / f"{socket.gethostname()}-{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def _names_by_key(keys: SecretStr) -> dict[str, str]:
    """Reads `KEY,NAME:KEY,...`. A key without a name is its own name."""
    entries = (entry.strip().rpartition(":") for entry in keys.get_secret_value().split(","))
    return {key: name or key for name, _, key in entries}
