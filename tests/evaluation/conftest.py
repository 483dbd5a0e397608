import sys

import pytest

from stability_bounds.cli import main


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `stability-bounds evaluate`, and gives its exit status and what it printed, on one line."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["stability-bounds", "evaluate", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        printed = capsys.readouterr()
        return exited.value.code or 0, " ".join((printed.out + printed.err).split())

    return run
