"""The operator's settings, read from STABILITY_BOUNDS_* environment variables."""

from pathlib import Path

from pydantic_settings import BaseSettings, SettingsConfigDict

from service.core.limits import Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STABILITY_BOUNDS_", env_nested_delimiter="__")

    host: str = "127.0.0.1"
    port: int = 8000
    data_dir: Path = Path("data")
    workers: int | None = None
    limits: Limits = Limits()
