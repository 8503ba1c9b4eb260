"""Themes and sections in JKUPDD, and the subjects of twelve fugues."""

import numpy as np

import melogram as mg
from annotations import fugues
from melogram.tasks.patterns.scoring import score
from timing import best_of, data_folder

SHARES = (0.01, 0.015, 0.02, 0.03, 0.05)
MEASURES = ("establishment_f1", "occurrence_f1", "three_layer_f1", "jaccard")


def collins(data):
    figures = []
    for truth in sorted(data.glob("jkupdd/groundTruth/*/polyphonic")):
        name, folder = truth.parent.name, truth / "kern"
        seconds, found = best_of(2, lambda folder=folder: mg.patterns(folder))
        print(name, {it: round(found.score(truth)[it], 3) for it in MEASURES}, f"{seconds:.2f} s")
        scores = [mg.patterns(folder, min_share=share).score(truth) for share in SHARES]
        figures.append([[each[it] for it in MEASURES] for each in [found.score(truth), *scores]])
    default, grid = np.array(figures)[:, 0], np.array(figures)[:, 1:]
    chosen = [np.delete(grid, at, 0)[:, :, 0].mean(axis=0).argmax() for at in range(len(grid))]
    print("mean", default.mean(axis=0).round(3))
    print(
        "with min_share chosen on the other four", grid[range(len(grid)), chosen].mean(0).round(3)
    )


def subjects(data):
    overlaps, indices = [], []
    for name, piece, truth in fugues(data):
        found = mg.patterns(piece)
        first = [[it.points()] for it in found[:3]]
        overlaps.append(max(score([truth["S"]], it)["establishment_recall"] for it in first))
        indices.append(found.score(list(truth.values()))["jaccard"])
        print(f"{name}: overlap with the subject {overlaps[-1]:.2f}, Jaccard {indices[-1]:.2f}")
    print(
        f"{sum(it >= 0.75 for it in overlaps)} of {len(overlaps)}; Jaccard {np.mean(indices):.2f}"
    )
    others = mg.patterns(str(data / "wtc/fugues/wtc2*.krn"), top=1)
    print(f"Book II: a subject is found in {sum(it.kind == 'subject' for it in others)} of 24")


if __name__ == "__main__" and (data := data_folder()):
    collins(data)
    subjects(data)
