"""What each kind of evidence in the default wrong-note detector is for."""

import json
import tomllib

import numpy as np
import pytest

import melogram as mg
from melogram import locations
from melogram.models import registry
from melogram.models.family import Settings
from melogram.models.message import Message
from melogram.tasks.errors import detectors, joint

SCALE = "CDEFGABcdefg"


def abc(*voices):
    body = "".join(f"V:{number}\n{voice}\n" for number, voice in enumerate(voices, 1))
    return f"X:1\nM:4/4\nL:1/4\nK:C\n{body}\n"


def tunes(bar, ending=""):
    """Sixty seeded tunes. `bar` writes a bar from four random places in SCALE."""
    places = np.random.default_rng(0).integers(1, 8, (60, 6, 4))
    return "".join(abc("|".join(bar(*it) for it in tune) + ending) for tune in places)


def written(*places):
    return "".join(SCALE[it] for it in places)


def passing(a, b, c, d):
    return f"{SCALE[a - 1]}3/2{SCALE[a]}/{SCALE[a + 1]}{SCALE[b]}|{written(b, d, c, a)}"


AIMLESS = tunes(written)
# For each kind: the melodies to learn from, a piece, its wrong note, and that note's right name.
CASES = {
    # The melodies have a stock figure, which the piece gets wrong the only time that it has it.
    "ppm": (tunes(lambda *it: written(*it) + "|DFAc"), abc("GEBF|DFGc|EAGD|"), 7, "A4"),
    # The upper voice answers a long subject of the lower, a sixth higher and after it has ended.
    "grammar": (
        AIMLESS,
        abc("z4|z4|z4|z4|cBcd|Bccc|BBdd|dcBd|", "EDEF|DEFE|DDFF|FEDF|z4|z4|z4|z4|"),
        7,
        "D5",
    ),
    # The bars have the same middle but different ends, so no long stretch is repeated exactly.
    "parallels": (AIMLESS, abc("AGAF|EGAB|FGAE|BGAG|DFAB|FGAc|"), 18, "G4"),
    # The voices move in thirds, but for one second.
    "harmony": (AIMLESS, abc("AABd|AdGc|dBAd|", "FFGB|FBEB|BGFB|"), 8, "D5"),
    # A passing note is missing. The melodies have F or F sharp there, and the key has F natural.
    "signature": (
        tunes(lambda *it: passing(*it).replace("F", "^F" if it[3] > 4 else "=F")),
        abc("GABG|E3/2G/GA|BAGG|"),
        6,
        "F4",
    ),
    # The melodies end on the tonic.
    "metrical-degree": (tunes(written, "|c4"), abc("EcBB|cGAA|BGBG|B4"), 13, "C5"),
    # The melodies' short notes are passing notes, while their other notes move freely.
    "metrical-intervals": (tunes(passing), abc("EEGD|G3/2G/BG|GAFB|"), 6, "A4"),
    # In the melodies, the third beat of each bar returns to the pitch of the first.
    "metrical-distance": (
        tunes(lambda a, b, c, _: written(a, b, a, c)),
        abc("EDEc|BDAD|cAcc|"),
        7,
        "B4",
    ),
}


@pytest.mark.parametrize("kind", joint.KINDS)
def test_each_kind_of_evidence_decides_a_case_that_the_others_get_wrong(kind, write):
    melodies, score, *right = CASES[kind]
    message = Message.of(mg.load(write("melodies.abc", melodies)))
    models = joint.Models.fit(registry.resolve("ppm", Settings()), message)
    piece, stored = mg.load(write("piece.abc", score))[0], joint.stored_weights()

    def likeliest(weights):
        (row,) = detectors.suspects(piece, [piece.melody], detectors.weighted(models, weights), 1)
        return [row["note"], row["suggested_name"]]

    assert likeliest(stored) == right
    assert likeliest(stored._replace(by_kind=stored.by_kind | {kind: 0.0})) != right


def test_the_file_names_every_kind_and_credits_its_corpora():
    stored = json.loads(joint.WEIGHTS_FILE.read_text("utf-8"))
    assert list(stored["weights"]) == list(joint.KINDS)
    assert set(stored["corpora"]) == {"essen1000a", "oneills", "chorales185"}
    for name, terms in stored["corpora"].items():
        manifest = tomllib.loads((locations.CORPORA / f"{name}.toml").read_text("utf-8"))
        assert terms == {key: manifest[key] for key in ("credit", "licence")}
