"""Our trees against the time-span trees of the GTTM database (credit: Masatoshi Hamanaka).

A note is structural for the analyst if it is the head of a span of two or more notes. Each method
gives every note a weight, and is scored by how often a structural note outweighs another note of
its piece (the AUC), and by its accuracy if it calls as many notes structural as the analyst does.
"""

import tarfile
import warnings
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.stats import rankdata

import melogram as mg
from timing import data_folder, new_folder


def structural(folder):
    """For each note of a piece, whether it wins at least once."""
    names = [
        f"{part.get('id')}-{measure.get('number')}-{at}"
        for part in ElementTree.parse(next(folder.glob("MSC*"))).iterfind("part")
        for measure in part.iterfind("measure")
        for at, note in enumerate(measure.iterfind("note"), 1)
        if note.find("pitch") is not None and note.find("tie[@type='stop']") is None
    ]
    spans = ElementTree.parse(next(folder.glob("TS*"))).iterfind(".//ts[primary]")
    winners = {span.find("head/chord/note").get("id") for span in spans}
    return np.array([name in winners for name in names])


def pieces_in(data):
    """Those whose notes match their tree's leaves one for one."""
    with new_folder() as place, tarfile.open(data / "gttm/gttm-database.tar.gz") as archive:
        archive.extractall(place, filter="data")
        corpus = mg.load(f"{place}/*/MSC*", voice="top")
        folders = {path.stem: path.parent for path in Path(place).glob("*/MSC*")}
        found = [(piece, structural(folders[piece.name])) for piece in corpus]
    return [(piece, truth) for piece, truth in found if len(piece) == len(truth)]


def figures(weights, truth):
    wins = truth.sum()
    auc = (rankdata(weights)[truth].sum() - wins * (wins + 1) / 2) / wins / (~truth).sum()
    # Notes that tie at the cut share the places that are left.
    cut = np.sort(weights)[-wins]
    called = (weights > cut) + (weights == cut) * (wins - (weights > cut).sum()) / (
        weights == cut
    ).sum()
    return auc, 1 - np.abs(called - truth).mean()


def reduced(keys):
    """A tree in which the weakest note, or the last of equals, gives way to the one before it.

    A note weighs as many notes as it comes to stand for.
    """
    left, weights = list(range(len(keys))), np.ones(len(keys))
    for loser in np.lexsort((-np.arange(len(keys)), keys))[:-1]:
        at = left.index(loser)
        left.pop(at)
        weights[left[max(at - 1, 0)]] += weights[loser]
    return weights


def by_grammar(model, pieces):
    """The same for each phrase's best parse. A note that elaborates none has a little more."""
    found = {}
    for parses in model.parse_all(pieces, progress=False):
        governors, weights = parses[0].governors, np.zeros(len(parses.melody))
        for note in range(len(weights)):
            weights[note] += 0.5 * (governors[note] is None)
            while note is not None:
                weights[note], note = weights[note] + 1, governors[note]
        found.setdefault(parses.melody.name, []).extend(weights)
    return [np.array(found[piece.name]) for piece in pieces]


def main(data):
    pairs, random = pieces_in(data), np.random.default_rng(0)
    train = [piece for piece, _ in pairs[::2]]
    names = ["gilbert2", "gilbert2rhythm", "timespan"]
    models = {name: mg.fit(train, name, unit="phrase", progress=False) for name in names}
    for title, some in (("trained and tuned on", pairs[::2]), ("held out", pairs[1::2])):
        pieces, truths = zip(*some, strict=True)
        methods = {
            "stronger beat wins": [reduced(np.nan_to_num(it.notes["strength"])) for it in pieces],
            "longer note wins": [reduced(it.notes["duration"]) for it in pieces],
            "random trees": [reduced(random.random(len(it))) for it in pieces],
        } | {name: by_grammar(model, pieces) for name, model in models.items()}
        scores = {name: np.array(list(map(figures, it, truths))) for name, it in methods.items()}
        print(f"{title}: {len(pieces)} pieces")
        for name, own in scores.items():
            lead = own[:, 1] - scores["stronger beat wins"][:, 1]
            print(
                "  {}: AUC {:.3f}, accuracy {:.3f};".format(name, *own.mean(axis=0)),
                f"against the beat {lead.mean():+.3f} ± {2 * lead.std() / len(lead) ** 0.5:.3f}",
            )


if __name__ == "__main__" and (data := data_folder()):
    warnings.simplefilter("ignore", mg.MelogramWarning)
    main(data)
