"""Fitting, parsing, predicting and sampling, against PRISM and against the tabled route."""

import numpy as np

import melogram as mg
from timing import best_of, command, new_folder, report

# gilbert2 to convergence on 5,686 Essen phrases; see comparison.py.
PRISM_ESSEN = 6.3


def essen_phrases():
    essen = mg.load("essen1000a")
    seconds, model = best_of(3, lambda: mg.fit(essen, "gilbert2", unit="phrase", jobs=1))
    phrases = f"{sum(len(piece.phrases) for piece in essen)} phrases"
    assert model.training.converged
    report(
        "gilbert2 on essen1000a by phrase, one core", seconds, "PRISM", PRISM_ESSEN, note=phrases
    )
    seconds, _ = command("fit", "essen1000a", "--unit", "phrase")
    report("the same, command line", seconds, "PRISM", PRISM_ESSEN)


def best_parses(chorales):
    def parse(route):
        model = mg.fit(chorales, f"gilbert2:route={route}", unit="phrase")
        seconds, found = best_of(3, lambda: model.parse_all(chorales, top=4, jobs=1))
        return seconds, [parse.log2_probability for parses in found for parse in parses]

    (ours, scores), (theirs, others) = parse("auto"), parse("tabled")
    same = "the same" if np.allclose(scores, others, atol=0.01) else "DIFFERENT"
    report("4 best parses of every chorale phrase", ours, "tabled", theirs, note=f"{same} scores")


def long_melody(chorales):
    pitches = np.concatenate([piece.melody.pitches for piece in chorales])
    for name, melody in (
        ("chorale", pitches[:500]),
        ("equal", [60] * 500),
        ("chorale", pitches[:1500]),
    ):
        with new_folder() as folder:
            path = f"{folder}/long.csv"
            np.savetxt(path, melody, "%d", header="pitch", comments="")
            seconds, peak = command("parse", path, "--unit", "melody", "--top", 4, runs=1)
        report(f"parse {len(melody)} {name} notes as one melody", seconds, note=f"{peak:.0f} MB")


COMMANDS = [
    "compare chorales185 --folds 10",
    "compare chorales185 -m ngram:order=5",
    "compare essen1000b -m ngram:order=5",
    "compare chorales185 -m gilbert2rhythm",
]

if __name__ == "__main__":
    corpus = mg.load("chorales185")
    essen_phrases()
    best_parses(corpus)
    long_melody(corpus)
    for line in COMMANDS:
        seconds, peak = command(*line.split(), runs=2)
        report(f"melogram {line}", seconds, note=f"{peak:.0f} MB")
