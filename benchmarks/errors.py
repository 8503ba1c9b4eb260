"""Wrong notes: the three experiments of the thesis's section 5.4, and the default detector."""

import sys
import warnings
from pathlib import Path

import numpy as np

import melogram as mg
from melogram.models.family import Settings
from melogram.slg.methods import Search
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text
from melogram.tasks.errors.detectors import Recipe
from melogram.tasks.errors.trials import WAYS, Trial, moved
from melogram.tasks.held_out import splits
from timing import best_of, command, data_folder, new_folder, report

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from oracles.plain_zz import plain_zz

COMPRESSORS = ["zz", "irr-mc", "lzw", "bwt", "gzip"]


def size(method, piece):
    return Search(method)(Text.of([np.diff(piece.melody.notes["step"]).astype(np.int64)])).size


def growth(pieces, random):
    """Print how compressed size grows with the wrong notes: the thesis's second experiment."""

    def worn(piece, fraction):
        notes = random.permutation(len(piece.melody))[: max(round(fraction * len(piece.melody)), 1)]
        return moved(piece, notes, random.choice(WAYS, len(notes)))

    for method in COMPRESSORS:
        ratios = [
            np.mean([size(method, worn(it, fraction)) / size(method, it) for it in pieces])
            for fraction in (0.05, 0.1, 0.25, 0.5)
        ]
        print(f"  {method}, size with 5, 10, 25 and 50% wrong:", np.round(ratios, 2), flush=True)


def report_means(what, rows):
    print(
        f"  {what}:",
        {key: round(float(np.mean([it[key] for it in rows])), 3) for key in rows[0]},
        flush=True,
    )


def accuracy():
    # The detector's weights were fitted on the odd chorales, essen1000a and oneills.
    chorales = list(mg.load("chorales185"))
    apart = [it.melody for it in (*mg.load("essen1000a"), *chorales[1::2])]
    sets = {
        "chorales": (chorales[::2], apart, 3),
        "chorale melodies alone": ([it.melody for it in chorales[::2]], apart, 3),
        "essen1000b": (mg.load("essen1000b"), None, 1),
        "ryans": (mg.load("ryans"), None, 1),
    }
    for name, (pieces, train, seeds) in sets.items():
        trials = [Trial.of(piece, seed) for piece in pieces for seed in range(seeds)]
        train = Recipe.of("joint", Settings()).melodies(train)
        kept = splits.against(train, pieces, "variants").train
        print(f"{name}, {len(trials)} trials; trained on {len(kept)} of {len(train)} melodies")
        for model in ("joint", "ppm", "zz"):
            detector = Recipe.of(model, Settings()).trained(kept)
            report_means(model, [trial.by_detector(detector) for trial in trials])
        if "alone" not in name:
            for method in COMPRESSORS:
                some = trials if method == "zz" else trials[::5]
                report_means(f"{method} afresh", [it.afresh(Search(method)) for it in some])
            growth(pieces[::5], np.random.default_rng(0))


def speed(data):
    fugue = mg.load(data / "jkupdd", progress=False)["wtc2f20"]
    text = Text.of([np.diff(line.notes["step"]).astype(np.int64) for line in fugue.lines])
    candidates = 2 * len(fugue)
    repeats = find_repeats(text)
    plain = best_of(3, lambda: plain_zz(text, repeats))[0] * candidates
    for model in ("zz", None):
        seconds, _ = best_of(3, lambda model=model: mg.errors(fugue, model, voice="all"))
        report(f"the fugue by {model or 'default'}", seconds, "plain ZZ for each step", plain)
    with new_folder() as folder:
        path = Path(folder) / "fugue.csv"
        mg.notes(fugue, voice="all").to_csv(path, index=False)
        report("as a command", command("errors", path, "--voice", "all")[0], "the same", plain)


if __name__ == "__main__":
    warnings.simplefilter("ignore", mg.MelogramWarning)
    if data := data_folder():
        speed(data)
    accuracy()
