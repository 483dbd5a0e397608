"""The service as real processes, for tests and benchmarks."""

import json
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, pause=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true after {seconds} s"
        time.sleep(pause)
    return value


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def _run_preloaded(*arguments):
    from tests.support.preloaded import run

    run(*arguments)


class _Forked(psutil.Process):
    """A command that starts with the slow imports already made. It is used as a psutil.Popen is."""

    def __init__(self, *arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.support.preloaded"])
        self._child = context.Process(target=_run_preloaded, args=arguments)
        self._child.start()
        super().__init__(self._child.pid)

    def poll(self):
        return self._child.exitcode

    def wait(self, timeout=None):
        self._child.join(timeout)
        return self._child.exitcode


class Command:
    """One `stability-bounds` command. Keywords are settings: `workers=1`, `limits__queued_jobs=3`.

    Under pytest it is forked, which is quicker, unless `fresh` asks for the command itself.
    """

    def __init__(self, command, data_dir, *, probe=False, fresh=False, **settings):
        self._forked = not fresh and "PYTEST_CURRENT_TEST" in os.environ
        self._probe = probe
        self.data_dir = Path(data_dir)
        self.arguments = [sys.executable, "-m", "stability_bounds", command]
        inherited = {name: value for name, value in os.environ.items() if "STABILITY_BOUNDS_" not in name}
        self.environment = inherited | {
            f"STABILITY_BOUNDS_{name.upper()}": str(value)
            for name, value in (settings | {"data_dir": data_dir}).items()
            if value is not None
        }
        if probe:
            self.environment["PYTHONPATH"] = f"{ROOT}{os.pathsep}{ROOT / 'tests/support/probe'}"
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        self.process = None

    def start(self):
        if self._forked:
            self.process = _Forked(self.arguments[-1], self.environment, self._log.name, ROOT, self._probe)
            return self
        with Path(self._log.name).open("ab") as log:
            self.process = psutil.Popen(
                self.arguments, cwd=ROOT, env=self.environment, stdout=log, stderr=subprocess.STDOUT
            )
        return self

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def family(self):
        """The process and all that it started."""
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def children(self, role):
        """The live child processes that are a `worker` or an `api`."""
        events = (json.loads(line) for line in self.log.splitlines() if '"process started"' in line)
        started = {event["pid"] for event in events if event["role"] == role}
        return [child for child in self.family()[1:] if child.pid in started and not is_gone(child)]

    def runners(self):
        """The live child processes that answer requests for the API."""
        others = [child for role in ("api", "worker", "compiler") for child in self.children(role)]
        return [child for child in self.process.children() if child not in others and not is_gone(child)]

    def wait_for_workers(self, count):
        """Until this many have started, restarts included, and their kernels are compiled."""
        wait_until(
            lambda: self.log.count('"worker ready"') >= count and not self.children("compiler"), seconds=300
        )

    def kill(self):
        """kill -9 of everything."""
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_error):
        self.kill()
        self._log.close()


class LiveServer(Command):
    """`serve` on a free port. `client` is an httpx.Client for its `url`."""

    def __init__(self, data_dir, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        super().__init__("serve", data_dir, port=self.port, **settings)

    def start(self):
        super().start()
        try:
            wait_until(self._answers)
        except BaseException:
            self.kill()
            raise
        return self

    def _answers(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").is_success

    def __exit__(self, *error):
        self.client.close()
        super().__exit__(*error)


@contextmanager
def live_server(data_dir=None, **settings):
    """A running LiveServer, on a temporary data folder unless one is given."""
    with ExitStack() as stack:
        data_dir = data_dir or stack.enter_context(tempfile.TemporaryDirectory())
        yield stack.enter_context(LiveServer(data_dir, **settings))
