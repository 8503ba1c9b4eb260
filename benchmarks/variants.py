"""How often an excerpt is traced to its melody, and how often a stranger is taken for a variant."""

import warnings

import numpy as np

import melogram as mg
from melogram.tasks.held_out import variants
from timing import best_of, data_folder, report


def excerpts(pieces, length, random, *, changed):
    """A transposed run of notes from anywhere in each melody, perhaps with one note changed."""
    found = []
    for piece in pieces:
        start = random.integers(max(len(piece) - length, 1))
        pitches = piece.pitches[start : start + length] + 3
        pitches[random.integers(len(pitches))] += changed * random.choice([-2, -1, 1, 2])
        found.append(pitches.tolist())
    return mg.load(found)


def recall(corpus, strangers):
    random = np.random.default_rng(0)
    for length in (10, 16, 20, 30):
        shares = []
        for changed in (False, True):
            links = variants.between(excerpts(corpus, length, random, changed=changed), corpus)
            shares.append(len(set(links.one[links.one == links.other])) / len(corpus))
        links = variants.between(excerpts(strangers, length, random, changed=False), corpus)
        shares.append(len(set(links.one)) / len(strangers))
        print(f"  {length} notes; exact, one note changed, a stranger's:", np.round(shares, 2))


if __name__ == "__main__":
    warnings.simplefilter("ignore", mg.MelogramWarning)
    corpora = {it: mg.load(it, voice="top") for it in ("chorales185", "essen1000b", "palestrina")}
    for name, other in (("chorales185", "essen1000b"), ("palestrina", "essen1000b")):
        print(f"{name}, with strangers from {other}")
        recall(corpora[name], corpora[other])
    if data := data_folder():
        tunes = mg.load(data / "mtc-ann")
        links = variants.between(tunes, tunes)
        pairs = [(tunes[a], tunes[b]) for a, b in np.transpose(links[:2]).tolist() if a < b]
        print(f"MTC-ANN: {sum(a.label == b.label for a, b in pairs)} of {len(pairs)} in a family")
    essen = mg.load("essen", voice="top")
    seconds, groups = best_of(2, lambda: variants.groups(essen))
    report(f"{groups.max() + 1} groups in essen, of up to {np.bincount(groups).max()}", seconds)
