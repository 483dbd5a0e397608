"""The test's side of the `probe` kind, which a server has when it is started with `probe=True`."""

import numpy as np

from tests.support.jobs import submit
from tests.support.live import wait_until


def expected_draws(chunks, seed=0):
    return [np.random.default_rng(child).random() for child in np.random.SeedSequence(seed).spawn(chunks)]


class HeldJob:
    """A probe job whose chunks, from `held_from` on, run until `let_go` is called."""

    def __init__(self, http, folder, **fields):
        self._journal, self._hold = folder / "journal", folder / "hold"
        self._journal.write_text("")
        self._hold.touch()
        files = {"journal": str(self._journal), "hold": str(self._hold)}
        self.id = submit(http, {"kind": "probe", **files, **fields})

    def events(self, name):
        """The chunk and the process id of each."""
        lines = [line.split() for line in self._journal.read_text().split("\n")[:-1]]
        return [(int(chunk), int(pid)) for event, chunk, pid in lines if event == name]

    def wait_for_starts(self, count):
        wait_until(lambda: len(self.events("start")) >= count)
        return self.events("start")

    def let_go(self):
        self._hold.unlink()
