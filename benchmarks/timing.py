"""What the benchmarks share: clocks, a peak of memory, optional data and a way to report."""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path


def best_of(runs, function):
    """The least wall time of some runs, and the last result."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - began)
    return min(times), result


def output_of(call, env=None):
    """What a program prints. Its notices are shown only if it fails."""
    done = subprocess.run(call, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
    done.check_returncode()
    return done.stdout


def command(*arguments, runs=3, **environment):
    """The least wall time of a melogram command, and its largest process's peak megabytes."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    call = [sys.executable, "-c", script, sys.executable, "-m", "melogram", *map(str, arguments)]
    seconds, peak = best_of(runs, lambda: output_of(call, os.environ | environment))
    return seconds, int(peak) / (1 << (20 if sys.platform == "darwin" else 10))


def data_folder():
    """The folder of public corpora, or None after saying that its benchmarks are skipped."""
    if folder := os.environ.get("MELOGRAM_DATA"):
        return Path(folder)
    print("skipped: MELOGRAM_DATA does not name a folder of corpora")
    return None


def canterbury(data, name):
    """The bytes of a file of the Canterbury corpus."""
    with tarfile.open(data / "canterbury" / "canterbury.tar.gz") as archive:
        (member,) = (each for each in archive if Path(each.name).name == name)
        return archive.extractfile(member).read()


def new_folder():
    return tempfile.TemporaryDirectory(prefix="melogram-benchmark-")


def report(what, ours, peer=None, theirs=None, unit="s", note=""):
    line = f"{what}: {ours:.3g} {unit}"
    if peer:
        line += f"; {peer}: {theirs:.3g} {unit}; {theirs / ours:.1f} times faster"
    print(line + f"; {note}" * bool(note), flush=True)
