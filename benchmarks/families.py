"""Tune families in MTC-ANN: the experiment of the thesis's section 5.5, and the default."""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np

import melogram as mg
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text
from melogram.tasks.families.distances import THESIS
from timing import best_of, command, data_folder, report

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from oracles.plain_zz import plain_zz


def credit(table, labels):
    """Each tune's leave-one-out score. Tied neighbours share it."""
    table = table + np.diag(np.full(len(table), np.inf))
    nearest = table <= table.min(axis=1, keepdims=True) + 1e-12
    return (nearest & (labels[:, None] == labels)).sum(axis=1) / nearest.sum(axis=1)


def nested(tables, labels):
    """Each family is scored by the sum of distances that is best without that family."""
    sums = [
        sum(tables[it] for it in chosen)
        for count in (1, 2, 3)
        for chosen in combinations(tables, count)
    ]
    total = 0.0
    for family in set(labels):
        rest = labels != family
        best = max(sums, key=lambda table: credit(table[np.ix_(rest, rest)], labels[rest]).sum())
        total += credit(best, labels)[~rest].sum()
    return total / len(labels)


def main(folder):
    tunes = mg.load(folder, voice="top")
    labels = np.array([tune.label for tune in tunes])
    seconds, _ = best_of(2, lambda: mg.distances(tunes, viewpoint="interval", jobs=1))
    pairs = list(combinations([np.diff(tune.pitches) for tune in tunes], 2))
    texts = [(text, find_repeats(text)) for text in map(Text.of, pairs[::200])]
    plain = best_of(2, lambda: [plain_zz(*it) for it in texts])[0] * len(pairs) / len(texts)
    report(f"{len(pairs):,} pairs by interval, one core", seconds, "plain ZZ, from a sample", plain)
    report("the default, as a command", command("classify", folder, runs=2)[0])

    tables = {"align": mg.distances(tunes, method="align").to_numpy()}
    for viewpoint in [*THESIS, "scale-degree", "scale-degree+beat-strength"]:
        tables[viewpoint] = mg.distances(tunes, viewpoint=viewpoint).to_numpy()
    tables["ppm on intervals"] = mg.distances(tunes, method="ppm").to_numpy()
    for name, table in tables.items():
        print(f"{name}: {credit(table, labels).mean():.3f}", flush=True)
    for combine in ("thesis-vote", "vote", "sum"):
        found = mg.classify(tunes, viewpoint="thesis", combine=combine)
        print(f"the thesis's viewpoints, {combine}: {found.attrs['accuracy']:.3f}", flush=True)
    print(f"default: {mg.classify(tunes).attrs['accuracy']:.3f}")
    print(f"up to three of those above, chosen on the other families: {nested(tables, labels):.3f}")


if __name__ == "__main__" and (data := data_folder()):
    main(data / "mtc-ann")
