"""Train the grammars that come with their weights, and write each beside its .pl file.

    MELOGRAM_DATA=corpora python training/grammars.py grouping gttm jazz

`grouping` needs only the corpora that music21 has. `gttm` reads the phrases that `grouping`
guesses, so train it again whenever that changes. docs/development.md says what MELOGRAM_DATA holds.
"""

import argparse
import os
import tarfile
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import melogram as mg
from melogram import runtime
from melogram.models import storage
from melogram.models.conditional.model import ConditionalGrammar
from melogram.models.family import Settings
from melogram.models.message import Message
from melogram.pdcg.program import Program
from melogram.scores.piece import Piece

MODELS = Path(__file__).parent.parent / "models"
CREDITS = {
    "gttm": "Learned from pieces 1 to 200 of the GTTM database, by Masatoshi Hamanaka "
    "(gttm.jp). The copy that was used states no licence.",
    "jazz": "Learned from 120 tunes of the Jazz Harmony Treebank, by Harasim, Finkensiep, Ericson, "
    "O'Donnell and Rohrmeier (ISMIR 2020), with its trees as Foscarin, Harasim and Widmer (ISMIR "
    "2023) give them. Licence: CC BY-NC-SA 4.0.",
    "grouping": "Learned from the phrases of the Essen folksong collection (Helmut Schaffrath, Ewa "
    "Dahlig-Turek; in ABC by Seymour Schlien; for non-commercial use), and from the fermatas of "
    "Bach's chorales in music21's corpus.",
}


def without_metre(melody: Piece) -> Piece:
    """Give a copy of a melody that has its rhythm, but no bars or beats."""
    notes = melody.notes.copy()
    notes["metre"], notes["bar"], notes["strength"], notes["beat"] = 0, 0, np.nan, np.nan
    return replace(melody, notes=notes, name=f"{melody.name} without metre")


def for_grouping(songs: list[Piece], chorales: list[Piece]) -> list[Piece]:
    """Mix the training of `grouping`: the few chorales twice, and a third again with no metre."""
    melodies = [it for it in (*songs, *chorales, *chorales) if it.top in it.marked]
    return melodies + [without_metre(it) for it in melodies[::3]]


def melodies_for(name: str) -> list[Piece]:
    """Read what one of the grammars learns from."""
    if name == "grouping":
        return for_grouping(*(list(mg.load(it, voice="top")) for it in ("essen", "chorales371")))
    data = Path(os.environ["MELOGRAM_DATA"])
    if name == "jazz":
        return list(mg.load(data / "jht/treebank.csv"))
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(data / "gttm/gttm-database.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        return list(mg.load(folder, voice="top"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=CREDITS)
    warnings.simplefilter("ignore", mg.MelogramWarning)
    for name in parser.parse_args().names:
        with runtime.running():
            model = ConditionalGrammar.of(Program.read(MODELS / f"{name}.pl", name, {}), Settings())
            trained = model.fit(Message.of(melodies_for(name)))
        storage.save(replace(trained, credit=CREDITS[name]), MODELS / f"{name}.json")
        print(f"{name}: {len(trained.weights.fine.values):,} weights")


if __name__ == "__main__":
    main()
