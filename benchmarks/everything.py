"""Every feature, as a command and in Python, at three sizes of input that nothing was tuned to.

    python benchmarks/everything.py [--cold] [--peers] [FEATURE...]

`--cold` also times the very first run, with nothing compiled or read. `--peers` goes on to the
benchmarks that run hmmlearn and music21.
"""

import json
import math
import os
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import melogram as mg
from timing import best_of, command, new_folder, output_of

CORPORA = Path(find_spec("music21").origin).parent / "corpus"
# The files of each kind of input, and how many of them make each size.
INPUTS = {
    "ryans": (sorted(CORPORA.glob("ryansMammoth/*.abc")), (1, 100, 1000)),
    "palestrina": (sorted(CORPORA.glob("palestrina/*.krn")), (1, 10, 100)),
    "fugues": (
        sorted(Path(os.environ.get("MELOGRAM_DATA", "")).glob("wtc/fugues/wtc2*")),
        (1, 2, 20),
    ),
}
# Ten times the pairs; one piece at a time; and a long search.
OTHER_SIZES = {"classify": (3, 100, 316), "edit": (1,), "compress-transforms": (1, 3, 30)}
# The input, the command, and the same in Python. X is the input, and N the number of its pieces.
FEATURES = {
    "notes": ("ryans", "notes X", "notes(X)"),
    "compare": ("ryans", "compare X", "compare(X)"),
    "compare-ppm": ("ryans", "compare X -m ppm", "compare(X, 'ppm')"),
    "compare-hybrid": ("ryans", "compare X -m hybrid", "compare(X, 'hybrid')"),
    "fit": ("ryans", "fit X", "fit(X).switches"),
    "parse": ("ryans", "parse X --format csv", "parse(X).table()"),
    "parse-gilbert2": ("ryans", "parse X -m gilbert2 --format csv", "parse(X, 'gilbert2').table()"),
    "parse-hybrid": ("ryans", "parse X -m hybrid --format csv", "parse(X, 'hybrid').table()"),
    "surprise": ("ryans", "surprise X", "surprise(X)"),
    "sample": ("ryans", "sample -n N", "notes(mg.sample(count=N))"),
    "induce": ("ryans", "induce X --unit phrase --tries 2 -o out.pl",
               "induce(X, unit='phrase', tries=2)"),
    "compress": ("palestrina", "compress X", "compress(X)"),
    "compress-transforms": ("palestrina", "compress X --transforms",
                            "compress(X, transforms=True)"),
    "patterns": ("fugues", "patterns X", "patterns(X).table()"),
    "errors": ("palestrina", "errors X --voice all", "errors(X, voice='all')"),
    "classify": ("ryans", "classify X --labels labels.csv", "classify(X, 'labels.csv')"),
    "edit": ("fugues", "edit X --rule R1=reverse -o out.xml",
             "edit(X, {'R1': 'reverse'}, output='out.xml')"),
    "analyse": ("ryans", "analyse X -o out.html", "analyse(X, output='out.html')"),
    "run": ("ryans", "run run.toml -o NEW", "run('run.toml', NEW())"),
}  # fmt: skip
PYTHON = """
import json, sys, tempfile, time, warnings
import melogram as mg
warnings.simplefilter("ignore")
NEW = lambda: tempfile.mkdtemp(dir=".")
for X, N in json.loads(sys.argv[1]):
    began = time.perf_counter()
    mg.{call}
print(json.dumps([time.perf_counter() - began, list(sys.modules)]))
"""
IMPORTS = """
import importlib, contextlib, sys
for name in sys.argv[1:]:
    with contextlib.suppress(Exception):
        importlib.import_module(name)
"""


def python(script, *arguments):
    return output_of([sys.executable, "-c", script, *arguments])


def lay_out(kind, count):
    """Copy some files into a folder, with labels and an experiment for them, and read them once."""
    files, folder = INPUTS[kind][0], Path(f"{kind}{count}")
    folder.mkdir(exist_ok=True)
    for path in (
        files[len(files) // 2 :][:1] if count == 1 else files[:: len(files) // count][:count]
    ):
        shutil.copy(path, folder)
    corpus = mg.load(folder, progress=False)
    mg.load(folder, chords="spell", progress=False)
    Path("labels.csv").write_text("".join(f"{it},{len(it) % 5}\n" for it in corpus.names))
    Path("run.toml").write_text(f'[[compress]]\ncorpus = "{folder}"\nmethod = "zz"')
    return str(folder)


def measure(name, cold):
    kind, words, call = FEATURES[name]
    sizes = OTHER_SIZES.get(name, INPUTS[kind][1])
    cells, calls, worst = [], [], -1.0
    for count in sizes:
        folder = lay_out(kind, count)

        def arguments(count=count, folder=folder):
            given = {"X": folder, "N": count, "NEW": f"out-{len(list(Path().iterdir()))}"}
            return [given.get(word, word) for word in words.split()]

        if count == sizes[0]:
            with new_folder() as empty:
                caches = {"NUMBA_CACHE_DIR": empty, "MELOGRAM_CACHE": empty} if cold else {}
                first = command(*arguments(), runs=1, **caches)[0]
            command(*arguments(), runs=1)
        calls = [
            calls[0] if calls and name not in ("classify", "run") else (folder, count),
            (folder, count),
        ]
        calls = calls[:1] * 2 if count == sizes[0] else calls
        # A long run varies by seconds, so one that looks slow as a command is tried again.
        warm = seconds = math.inf
        for _ in range(3):
            own, modules = json.loads(python(PYTHON.format(call=call), json.dumps(calls)))
            imports = best_of(1, lambda modules=modules: python(IMPORTS, *modules))[0]
            wall, peak = command(*arguments(), runs=1)
            warm, seconds = min(warm, own), min(seconds, wall)
            if seconds - warm - imports < 1:
                break
        cells.append(f"{warm:.2f} / {seconds:.1f} s, {peak:.0f} MB")
        worst = max(worst, seconds - warm - imports)
    cells += [""] * (3 - len(cells)) + [f"{worst:.1f} s", f"{first:.0f} s" * cold]
    print(f"| `{words}` | {kind} | {' | '.join(cells)} |", flush=True)


def start_up():
    for script in ("import pandas", "import numba, pandas"):
        print(f"{script}: {best_of(5, lambda script=script: python(script))[0]:.2f} s")
    for words in ("--help", "compress chorales185:bwv270", "parse chorales185:bwv270"):
        seconds = best_of(
            5, lambda words=words: python("from melogram.cli import main; main()", *words.split())
        )[0]
        print(f"{words}: {seconds:.2f} s")


if __name__ == "__main__":
    chosen = [it for it in sys.argv[1:] if not it.startswith("--")] or list(FEATURES)
    home = Path.cwd()
    with new_folder() as place:
        os.chdir(place)
        start_up()
        for feature in (it for it in chosen if INPUTS[FEATURES[it][0]][0]):
            measure(feature, "--cold" in sys.argv)
        os.chdir(home)
    for peer in ("comparison", "reading") if "--peers" in sys.argv else ():
        runpy.run_module(peer, run_name="__main__")
