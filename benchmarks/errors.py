"""Wrong notes: the three experiments of the thesis's section 5.4, and the default detector."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import melogram as mg
from melogram.analysis.slips import sizes_afresh
from melogram.scores import pitch
from melogram.slg.methods import Search
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text
from timing import best_of, command, data_folder, new_folder, report

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from oracles.plain_zz import plain_zz

COMPRESSORS = ["zz", "irr-mc", "lzw", "bwt", "gzip"]
STEP = np.array([-1, 1])


def moved(piece, notes, ways):
    """The piece with some notes of its top voice a line or a space away."""
    table = piece.notes.copy()
    places = np.flatnonzero(table["voice"] == piece.top)[notes]
    table["step"][places] += ways
    steps, sharps = (table[it][places].astype(np.int64) for it in ("step", "sharps"))
    table["pitch"][places] = pitch.in_signature(steps, sharps)
    return replace(piece, notes=table)


def strings(piece):
    return [np.diff(piece.melody.notes["step"]).astype(np.int64)]


def size(method, piece):
    return Search(method)(Text.of(strings(piece))).size


def spoiled(pieces, random):
    """Each piece with one wrong note, which note that is, and the step that puts it right."""
    for piece in pieces:
        note, way = random.integers(len(piece.melody)), random.choice(STEP)
        yield moved(piece, [note], way), note, -way


def responses(pieces, random):
    def worn(piece, share):
        notes = random.permutation(len(piece.melody))[: max(round(share * len(piece.melody)), 1)]
        return moved(piece, notes, random.choice(STEP, len(notes)))

    for method in COMPRESSORS:
        grew = [
            size(method, wrong) > size(method, piece)
            for piece in pieces
            for wrong, _, _ in spoiled([piece] * 10, random)
        ]
        ratios = []
        for share in (0.05, 0.1, 0.25, 0.5):
            ratios.append(
                np.mean([size(method, worn(it, share)) / size(method, it) for it in pieces])
            )
        recall = np.mean(grew)
        print(
            f"  {method}: one error, F {2 * recall / (1 + recall):.2f}; growth", np.round(ratios, 2)
        )


def afresh(method, trials):
    """The thesis's method: an alarm is any step that a new search makes smaller."""
    measures = []
    for wrong, note, way in trials:
        alarms = sizes_afresh(Search(method), strings(wrong), 0, STEP) < size(method, wrong)
        measures.append(2 * alarms[note, int(way > 0)] / (alarms.sum() + 1))
    print(f"  {method}, a new search for each step: F {np.mean(measures):.3f}", flush=True)


def detect(model, trials, clean, **options):
    """A hit names the note and its pitch. F is the mean over the pieces, as in the thesis."""
    wrong = mg.Corpus(piece for piece, _, _ in trials)
    options |= {"progress": False}
    alarms, ranked = (mg.errors(wrong, model, top=top, **options) for top in (None, 3))
    figures = []
    for (piece, note, _), right in zip(trials, clean, strict=True):
        own, first = (it[it["piece"] == piece.name] for it in (alarms, ranked))
        hit = ((own["note"] == note + 1) & (own["suggestion"] == right.melody.pitches[note])).any()
        found = [(it["note"][:n] == note + 1).any() for it, n in ((own, 1), (first, 1), (first, 3))]
        figures.append([2 * hit / (len(own) + 1), *found])
    false = len(mg.errors(mg.Corpus(clean), model, **options)) / len(clean)
    print(
        "  {}: F {:.3f}; first alarm {:.2f}; top 1 {:.2f}; top 3 {:.2f}; clean {:.2f}".format(
            model or "default", *np.mean(figures, axis=0), false
        ),
        flush=True,
    )


def accuracy():
    # The detector's weights were fitted on the odd chorales, essen1000a and oneills.
    chorales = list(mg.load("chorales185"))
    apart = {"train": mg.Corpus([*mg.load("essen1000a"), *chorales[1::2]])}
    sets = {
        "chorales": (chorales[::2], apart),
        "chorale melodies alone": ([it.melody for it in chorales[::2]], apart),
        "essen1000b": (list(mg.load("essen1000b"))[::5], {}),
        "ryans": (list(mg.load("ryans"))[::5], {}),
    }
    for name, (pieces, options) in sets.items():
        random = np.random.default_rng(0)
        trials = list(spoiled(pieces, random))
        print(f"{name}, {len(pieces)} pieces")
        for model in (None, "ppm"):
            detect(model, trials, pieces, **options)
        detect("zz", trials, pieces)
        if name != "chorale melodies alone":
            for method in COMPRESSORS:
                afresh(method, trials)
            responses(pieces, random)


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
