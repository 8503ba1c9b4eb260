"""Ctrl-C stops any work cleanly, and no child process outlives melogram."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

PATIENCE = 60
GRAMMAR = ":- viewpoint(symbols).\ns :: one ==> +a.\n"
# A worker makes a marker file, and then sleeps.
SLEEPING_JOBS = """
import pathlib, sys, time
from melogram.experiments import jobs, workers

def stall(mark):
    pathlib.Path(mark).touch()
    time.sleep(600)

try:
    list(workers.on_cores([[jobs.job("", stall, sys.argv[1], on=at)] for at in range(6)], 2))
except KeyboardInterrupt:
    sys.exit(130)
"""
# The signal arrives just as Python enters a function of the module that is named.
SIGNAL_WITHIN = """
import signal, sys
import melogram as mg
from melogram.cli import main

def signal_within(module, function):
    def watch(frame, event, _):
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) == (module, function):
            sys.setprofile(None)
            print("signalled", flush=True)
            signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)
    sys.setprofile(watch)
"""
TUNE = [60, 62, 64, 62, 60]


@contextmanager
def started(*arguments):
    """Python in a process group of its own, as a shell starts it."""
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return found


def children_of(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_running(child):
    with suppress(psutil.NoSuchProcess):
        return child.is_running() and child.status() != psutil.STATUS_ZOMBIE


def survivors_of(process, how):
    children = children_of(process)
    assert children
    process.send_signal(how)
    wait_until(lambda: not any(map(is_running, children)), 10)
    survivors = list(filter(is_running, children))
    for child in survivors:
        child.kill()
    return survivors


@pytest.mark.parametrize(
    ("how", "stall"),
    [(signal.SIGTERM, "sleep(600)"), (signal.SIGKILL, "repeat, _ is 7 ** 9999999, fail")],
)
def test_a_busy_prolog_engine_ends_with_its_parent(write, how, stall):
    path = write("mine.pl", GRAMMAR + f":- writeln(busy), {stall}.\n")
    with started("-m", "melogram", "compare", write("a.txt", "a\n"), "-m", path) as process:
        assert process.stderr.readline() == "busy\n"
        assert not survivors_of(process, how)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_busy_worker_processes_end_with_their_parent(tmp_path, how):
    with started("-c", SLEEPING_JOBS, tmp_path / "mark") as process:
        assert wait_until((tmp_path / "mark").exists)
        assert not survivors_of(process, how)


@pytest.mark.parametrize("moment", ["starting", "busy"])
def test_ctrl_c_stops_worker_processes_in_silence(tmp_path, moment):
    def starting():
        with suppress(psutil.NoSuchProcess):
            return any("--process-name" in child.cmdline() for child in children_of(process))

    with started("-c", SLEEPING_JOBS, tmp_path / "mark") as process:
        assert wait_until(starting if moment == "starting" else (tmp_path / "mark").exists)
        time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        # The workers hold standard error open, so this returns only once they too have ended.
        assert process.communicate(timeout=PATIENCE) == ("", "")
    assert process.returncode == 130


@pytest.mark.parametrize(
    "place",
    [
        ("numba.core.serialize", "_numba_unpickle"),
        ("llvmlite.binding.executionengine", "_raw_object_cache_getbuffer"),
    ],
)
def test_ctrl_c_within_numba_is_a_plain_keyboard_interrupt(place):
    script = f"""{SIGNAL_WITHIN}
signal_within{place}
try:
    mg.fit({TUNE}, "gilbert2", jobs=1, progress=False)
except KeyboardInterrupt:
    print("interrupted")
print(mg.fit({TUNE}, "gilbert2", jobs=1, progress=False).training.notes)
"""
    with started("-c", script) as process:
        assert process.communicate(timeout=300) == ("signalled\ninterrupted\n5\n", "")


@pytest.mark.parametrize(
    "place", [("numba.core.serialize", "_numba_unpickle"), ("typer.main", "<module>")]
)
def test_a_command_exits_with_130_and_no_traceback(write, place):
    tune = write("a.csv", "pitch\n" + "\n".join(map(str, TUNE)))
    script = f"{SIGNAL_WITHIN}\nsignal_within{place}\nmain()"
    with started("-c", script, "fit", tune, "--quiet", "--jobs", 1) as process:
        assert process.communicate(timeout=300) == ("signalled\n", "")
    assert process.returncode == 130


def test_a_command_does_not_wait_for_a_long_kernel():
    script = """
import numba
import melogram as mg
from melogram.cli import main

@numba.njit("int64(int64)", nogil=True)
def spin(state):
    while state:
        state = state * 3 % 7
    return state

def list_models():
    print("spinning", flush=True)
    spin(1)

mg.list_models = list_models
main()
"""
    with started("-c", script, "models") as process:
        assert process.stdout.readline() == "spinning\n"
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20) == ("", "")
    assert process.returncode == 130


def test_ctrl_c_does_not_wait_for_another_thread_to_compile():
    script = """
import _thread, threading, time
from numba.core import event
from melogram import runtime
from melogram.compiled import numba

class Press(event.Listener):
    pressed = False
    def on_start(self, _):
        if not self.pressed:
            self.pressed = True
            _thread.interrupt_main()
            time.sleep(1)
    def on_end(self, _): pass

def work(_):
    while threading.current_thread() is threading.main_thread():
        time.sleep(0.01)
    numba.njit(lambda: 1)()
    print("compiled")

event.register("numba:compile", Press())
try:
    with runtime.running(2):
        runtime.parallel(work, range(2))
except KeyboardInterrupt:
    print("interrupted")
"""
    with started("-c", script) as process:
        assert process.communicate(timeout=300) == ("interrupted\n", "")
