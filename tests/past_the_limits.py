"""Run by test_limits.py: goes just past each stated limit, with its own memory and time capped."""

import resource
import sys
import time
import zipfile
from pathlib import Path

import numpy as np

import melogram as mg

MOST_BYTES, MOST_SECONDS = 3 << 30, 200


def notes(count):
    return np.random.default_rng(0).integers(55, 70, count)


def file_of(name, size):
    with Path(name).open("wb") as file:
        file.truncate(size)
    return name


def packed():
    with zipfile.ZipFile("bomb.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("score.xml", b" " * (65 << 20))
    return "bomb.mxl"


def unfolded():
    Path("long.abc").write_text("X:1\nP:A99\nK:C\nP:A\n" + "CDEF|" * 5100)
    return "long.abc"


def grammar(text):
    Path("own.pl").write_text(text)
    return "own.pl"


CUBIC = """:- given([pitch]). :- start(s). :- longest(pair, 2).
s :: one ==> +note.
s :: two ==> s, s.
s :: figure ==> pair.
pair :: both ==> +note, +note.
"""
DOUBLINGS = "".join(f"d{at + 1} := d{at} + d{at}.\n" for at in range(15))
SWOLLEN = f"{CUBIC}d0 := 1.\n{DOUBLINGS}:- feature(f, s, [d15]).\n"
CHAIN = {note: note - 1 for note in range(1, 501)}

CASES = [
    ("at most 20,000", lambda: mg.parse(notes(20_001), "gttm")),
    ("at most 300", lambda: mg.parse(notes(301), grammar(CUBIC), uniform=True)),
    ("the most is 300", lambda: mg.parse(notes(500), "gttm", elaborates=CHAIN)),
    ("over 20,000 parts", lambda: mg.parse(notes(3), grammar(SWOLLEN), uniform=True)),
    ("1,500 notes", lambda: mg.compare(notes(1501), "gilbert2")),
    ("top must be", lambda: mg.parse(notes(9), uniform=True, top=1001)),
    ("64 MB", lambda: mg.load(file_of("large.krn", (64 << 20) + 1))),
    ("64 MB", lambda: mg.load(packed())),
    ("2,000,000", lambda: mg.load(unfolded(), repeats="unfold")),
    ("2,000,000", lambda: mg.compress_bytes(bytes(2_000_001))),
    ("50,000", lambda: mg.compress(notes(50_002), transforms=True)),
    ("3,000 occurrences", lambda: mg.compress(notes(9000), method="exact")),
    ("sets of rules", lambda: mg.census(bytes(notes(5000).tolist()))),
    ("16 MB", lambda: mg.fit(None, file_of("large.pl", (16 << 20) + 1))),
    ("100,000,000", lambda: mg.distances([[60, 62]] * 10_001)),
    ("20,000 notes", lambda: mg.compare(notes(20_001), "hybrid")),
    ("too many derivations", lambda: mg.fit(None, "hybrid").parse(notes(5000))),
    ("too many to engrave", lambda: mg.analyse(notes(20_001), output="report.html")),
    ("too many for this order", lambda: mg.compare(notes(700_000), "ppm:order=32")),
    ("1,000,000", lambda: mg.sample(count=1_000_001, uniform=True)),
    ("100,000 points", lambda: mg.dry_run({"compress": {"corpus": "x", "seed": range(100_001)}})),
]

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    for words, case in CASES:
        began = time.perf_counter()
        try:
            case()
            sys.exit(f"{words}: not refused")
        except mg.MelogramError as error:
            assert words in str(error), error
        print(f"{words}: refused in {time.perf_counter() - began:.1f} s", flush=True)
