"""The `stability-bounds` command."""

import argparse

import uvicorn

from service.main import create_app
from service.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(prog="stability-bounds", argument_default=argparse.SUPPRESS)
    parser.add_argument("command", choices=["serve"])
    for option in ("--host", "--port", "--data-dir", "--workers"):
        parser.add_argument(option)
    options = vars(parser.parse_args())
    del options["command"]
    settings = Settings(**options)
    uvicorn.run(create_app(settings), host=settings.host, port=settings.port, access_log=False)
