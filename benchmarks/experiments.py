"""Experiments: every bundled piece by ZZ, the gain from a second worker, and growth with size."""

import warnings
from pathlib import Path

import melogram as mg
from timing import best_of, command, new_folder, report

THESIS_SECONDS = {False: 33.0, True: 18 * 60.0}


def every_piece():
    mg.dry_run("thesis-compression")
    with new_folder() as folder:
        seconds, results = best_of(1, lambda: mg.run("thesis-compression", folder, jobs=2))
    table, pieces = results["compress"], results["compress-pieces"]
    print(table[["corpus", "transforms", "pieces", "failed", "skipped", "ratio", "seconds"]])
    for transforms, rows in table.groupby("transforms"):
        each = rows["seconds"].sum() / rows["pieces"].sum()
        note = f"{rows['pieces'].sum():,} pieces, {1 / each:.1f} a second on each core"
        what = "a piece" + " with transforms" * transforms
        report(what, each, "the thesis's mean", THESIS_SECONDS[transforms], note=note)
    plain, varied = (rows["size"].to_numpy() for _, rows in pieces.groupby("transforms"))
    gains = (1 - varied / plain)[varied < plain]
    print(f"{len(gains) / len(plain):.1%} shrink with transforms, by {gains.mean():.1%} on average")
    report("all of it, on two workers", seconds)


def timed(task, jobs):
    """The seconds and the megabytes of one command, in a folder of its own."""
    with new_folder() as folder:
        path = Path(folder) / "timed.toml"
        path.write_text(task)
        return command("run", path, "-o", Path(folder) / "out", "-j", jobs, runs=1)


def second_worker():
    task = '[[compress]]\ncorpus = ["chorales371", "ryans", "palestrina"]\n'
    task += 'method = "zz"\ntransforms = true\nties = "split"\nchords = "spell"'
    one, two = (timed(task, jobs)[0] for jobs in (1, 2))
    report("2,727 pieces with transforms, two workers", two, "one", one)


def growth():
    tasks = {
        "compare": 'model = ["i2gram", "gilbert2", "ppm"]\nunit = "phrase"',
        "compress": 'method = "zz"',
        "errors": 'model = "zz"',
        "patterns": "",
    }
    for task, keys in tasks.items():
        for every in (10, 1):
            seconds, peak = timed(f'[[{task}]]\ncorpus = "essen"\nevery = {every}\n{keys}', 2)
            report(f"{task}, one piece in {every} of essen", seconds, note=f"{peak:.0f} MB")
    for count in (360, 3600):
        with new_folder() as folder:
            tunes, place = mg.load("essen")[:count], Path(folder)
            mg.notes(tunes).to_csv(place / "tunes.csv", index=False)
            labels = (f"{name},{at % 26}\n" for at, name in enumerate(tunes.names))
            (place / "labels.csv").write_text("".join(labels))
            keys = f"corpus = '{place}/tunes.csv'\nlabels = '{place}/labels.csv'"
            seconds, peak = timed(f'[[classify]]\n{keys}\nviewpoint = "interval"', 2)
        report(f"classify, {count:,} tunes", seconds, note=f"{peak:.0f} MB")


if __name__ == "__main__":
    warnings.simplefilter("ignore", mg.MelogramWarning)
    every_piece()
    second_worker()
    growth()
