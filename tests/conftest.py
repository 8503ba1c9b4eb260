import json
import os
import signal
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import melogram as mg
from melogram.cli import run as run_command

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

# A shell has its background jobs ignore Ctrl-C, and the tests that press it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

_CACHE = tempfile.TemporaryDirectory(prefix="melogram-tests-")
os.environ["MELOGRAM_CACHE"] = _CACHE.name


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command in this process. A traceback would fail the test."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            run_command([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Put text or bytes in a temporary file."""

    def put(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return put


@pytest.fixture(scope="session")
def chorales():
    return mg.load("chorales185")


@pytest.fixture(scope="session")
def data():
    """Public corpora that do not come with the project."""
    if not (folder := os.environ.get("MELOGRAM_DATA")):
        pytest.skip("MELOGRAM_DATA does not name a folder of corpora")
    return Path(folder)
