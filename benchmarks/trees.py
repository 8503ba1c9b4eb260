"""The trained grammars against analysts' trees and marked phrases, and the time that they take.

    MELOGRAM_DATA=corpora python benchmarks/trees.py [gttm] [jazz] [phrases] [cadences] [speed]

Features were chosen on three quarters of each treebank. Every fourth piece was set aside, and has
figures of its own. MuDeP's predictions are those of Foscarin, Harasim and Widmer (2023).
"""

import sys
import tarfile
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

import melogram as mg
from melogram.tasks.evaluating import measures
from melogram.tasks.held_out import bootstrap, splits
from timing import best_of, command, data_folder, new_folder

MEASURES = ["head_accuracy", "span_accuracy"]


def gttm_pieces(data):
    with new_folder() as place, tarfile.open(data / "gttm/gttm-database.tar.gz") as archive:
        archive.extractall(place, filter="data")
        return mg.load(place, voice="top", progress=False)


def mudep_scores(path, prefix=""):
    rows = []
    for name, own in pd.read_csv(path, dtype={"piece": str}).groupby("piece", sort=False):
        found, true = ((own[it] - 1).tolist() for it in ("mudep_parent", "parent"))
        spans = measures.spans_of(found), measures.spans_of(true)
        figures = measures.head_accuracy(found, true), measures.span_accuracy(*spans)
        rows.append(("MuDeP", prefix + name, *figures))
    return pd.DataFrame(rows, columns=["model", "piece", *MEASURES])


def against_mudep(corpus, models, theirs):
    ours = mg.evaluate(corpus, models, folds=10, by_piece=True, progress=False)
    table, aside = pd.concat([theirs, ours]), corpus.names[3::4]
    shared = [name for name in corpus.names if name in set(theirs["piece"])]
    for title, names in {
        "all that MuDeP has": shared,
        "chosen on": [it for it in shared if it not in aside],
        "set aside": [it for it in shared if it in aside],
    }.items():
        print(f"{title}: {len(names)} pieces, in 10 folds")
        for measure in MEASURES:
            grid = table.pivot_table(measure, "model", "piece", sort=False)[names]
            found = bootstrap.intervals(grid.to_numpy(), np.ones(len(names)), 0)
            for (model, values), it in zip(grid.iterrows(), found, strict=True):
                lead = values.mean() - grid.iloc[0].mean()
                print(
                    f"  {measure} {model}: {values.mean():.3f}; against MuDeP {lead:+.3f}",
                    f"({it['difference_low']:+.3f} to {it['difference_high']:+.3f})",
                )


def gttm(data):
    corpus = gttm_pieces(data)
    theirs = mudep_scores(data / "gttm/mudep.csv", "TS-")
    against_mudep(corpus, ["gttm", "gttm:rank=agreement", "timespan", "gilbert2"], theirs)
    calibration(corpus)


def calibration(corpus):
    """How often a constituent of the best parse is one of the analyst's, by its posterior."""
    rows = []
    for train, test in splits.folds(corpus, 4, 0, "variants"):
        model = mg.fit(mg.Corpus(train), "gttm", progress=False)
        for parses in mg.parse(mg.Corpus(test), model, progress=False):
            onsets, units = (
                parses.melody.notes["onset"],
                parses.melody.trees[parses.melody.top].units,
            )
            nodes = (it for it, _ in parses[0].root.walk() if len(it.children) == 2)
            rows += [
                (it.posterior, (onsets[it.begin], onsets[it.end - 1]) in units) for it in nodes
            ]
    table = pd.DataFrame(rows, columns=["posterior", "right"])
    print(table.groupby(pd.cut(table["posterior"], [0, 0.5, 0.7, 0.9, 1]), observed=True).mean())


def jazz(data):
    path = data / "jht/treebank.csv"
    against_mudep(mg.load(path), ["jazz", "jazz:rank=agreement"], mudep_scores(path))


def without_metre(melody):
    notes = melody.notes.copy()
    notes["metre"], notes["bar"], notes["strength"], notes["beat"] = 0, 0, np.nan, np.nan
    return replace(melody, notes=notes)


def phrases(data):
    def show(title, melodies, **options):
        table = mg.evaluate(mg.Corpus(melodies), "grouping", progress=False, **options)
        rows = table[table["measure"] == "f1"].itertuples()
        print(title, *(f"{it.model} {it.value:.3f} ({it.low:.3f} to {it.high:.3f})" for it in rows))

    essen = mg.load("essen", voice="top", progress=False)
    show("erk, 5 folds:", [it for it in essen if it.name.startswith("erk")], folds=5)
    for name in ("chorales185", "chorales371"):
        show(f"{name}, 5 folds:", mg.load(name, voice="top", progress=False), folds=5)
    songs = mg.load(data / "mtc-ann", voice="top", progress=False)
    show("mtc-ann, as shipped:", songs)
    show("the same without metre:", map(without_metre, songs))


def cadences(_):
    """What becomes of the chorales' fermata notes, with the marks and with guessed phrases."""
    marked = mg.load("chorales185", voice="top", progress=False)
    hidden = mg.Corpus(replace(it, marked=frozenset()) for it in marked)
    is_cadence = np.concatenate([np.diff(it.notes["phrase"], append=0) != 0 for it in marked])
    for title, corpus in (("marked", marked), ("marks hidden", hidden)):
        notes = mg.parse(corpus, progress=False).table("notes")
        ornaments = (notes["role"] != "structural")[is_cadence].mean()
        is_head = notes.set_index(["piece", "note"]).index.isin(
            notes.set_index(["piece", "parent"]).index
        )
        print(
            f"{title}: {ornaments:.3f} are ornaments, and",
            f"{is_head[is_cadence].mean():.3f} have a dependant",
        )
        print(notes["role"].value_counts(normalize=True).round(3).to_dict())
        print("escape notes on a downbeat:", (notes.query("role == 'escape'")["beat"] == 1).mean())


def speed(data):
    corpus = gttm_pieces(data)
    print(f"training gttm: {best_of(2, lambda: mg.fit(corpus, 'gttm', progress=False))[0]:.1f} s")
    reels = mg.load("ryans", voice="top", progress=False)

    def seconds(melody):
        return best_of(3, lambda: mg.parse(melody, progress=False)[0][0].roles)[0]

    times = [seconds(replace(it, notes=it.notes[:60])) for it in reels[::20] if len(it) >= 60]
    print(f"60 notes: median {1000 * np.median(times):.0f} ms, most {1000 * max(times):.0f} ms")
    songs = mg.load("essen1000b", voice="top", progress=False)
    sentences = [it.notes.copy() for song in songs for it in song.phrases]
    for count in (10, 20, 100, 1000):
        parts, now = [it.copy() for it in sentences[:count]], 0.0
        for number, part in enumerate(parts, 1):
            part["phrase"], part["onset"] = number, part["onset"] - part["onset"][0] + now
            now = part["onset"][-1] + part["duration"][-1]
        melody = replace(songs[0], notes=np.concatenate(parts))
        print(f"{count} phrases, {len(melody)} notes: {seconds(melody):.3f} s")
    taken = best_of(1, lambda: mg.parse(songs, progress=False).table("notes"))[0]
    print(f"essen1000b: {taken:.1f} s")
    guessing = best_of(1, lambda: mg.load("essen1000b", phrases="guess", progress=False))[0]
    print(f"guessing its phrases: {guessing:.1f} s")
    print("parse as a command: {:.2f} s, {:.0f} MB".format(*command("parse", "chorales185:bwv270")))


if __name__ == "__main__" and (folder := data_folder()):
    warnings.simplefilter("ignore", mg.MelogramWarning)
    for part in (gttm, jazz, phrases, cadences, speed):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(folder)
