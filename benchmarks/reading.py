"""Reading the named corpora, first and second time, against a plain music21 loop (some minutes)."""

import os
import warnings

import melogram as mg
from melogram.scores import manifests
from timing import best_of, command, new_folder, report


def plain_music21(name):
    import music21

    manifest, notes = manifests.read_manifest(manifests.bundled()[name]), 0
    for pattern in manifest.files:
        for path in manifest.folder().glob(pattern):
            music = music21.converter.parse(path, forceSource=True, storePickle=False)
            notes += sum(len(note.pitches) for note in music.recurse().notes)
    return notes


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in ("essen", "chorales185", "oneills", "ryans", "palestrina"):
        with new_folder() as folder:
            os.environ["MELOGRAM_CACHE"] = folder
            first, corpus = best_of(1, lambda name=name: mg.load(name, progress=False))
            second, _ = best_of(3, lambda name=name: mg.load(name, progress=False))
            printed, _ = command("notes", name, "--format", "csv")
        peer = ()
        if name in ("essen", "chorales185"):
            peer = ("music21", best_of(1, lambda name=name: plain_music21(name))[0])
        report(f"{name}, first load", first, *peer, note=repr(corpus))
        report(f"{name}, second load", second, *peer)
        report(f"melogram notes {name} --format csv", printed)
