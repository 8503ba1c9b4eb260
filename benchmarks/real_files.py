"""Public collections as their makers publish them, each against an independent reading.

Each collection's module gives a row for each piece: its name, its notes, how many of them differ
from the other reading, and the causes. A piece that differs and has no causes is unexplained, and
makes the exit status 1.
"""

import shutil
import sys
import tarfile
from collections import Counter
from pathlib import Path

import pandas as pd

import real_abc
import real_dcml
import real_mei
from timing import data_folder, new_folder

# For each archive in real-files, its module and the reading that it is held to.
COLLECTIONS = {
    "mei": (real_mei, "verovio"),
    "nottingham": (real_abc, "abc2midi"),
    "dcml": (real_dcml, "its own columns"),
}


def compare(data: Path, name: str) -> list[dict]:
    """Unpack a collection, and return a row for each of its pieces."""
    with new_folder() as folder, tarfile.open(data / "real-files" / f"{name}.tar.gz") as archive:
        archive.extractall(folder, filter="data")
        return COLLECTIONS[name][0].compare(Path(folder))


def main(data: Path) -> bool:
    """Print the causes and the table of results, and return whether any piece is unexplained."""
    results = []
    for name, (_, peer) in COLLECTIONS.items():
        if peer == "abc2midi" and not shutil.which(peer):
            print(f"skipped {name}: abc2midi is not installed (Debian's package is abcmidi)")
            continue
        rows = compare(data, name)
        different = [row for row in rows if row["differing"]]
        unexplained = [row for row in different if not row["causes"]]
        for cause, count in Counter(it for row in different for it in row["causes"]).most_common():
            print(f"{name}, {count} piece(s): {cause}", flush=True)
        for row in unexplained:
            print("{piece} is UNEXPLAINED: {differing} of {notes} notes differ".format(**row))
        notes, explained = sum(row["notes"] for row in rows), len(different) - len(unexplained)
        agree = len(rows) - len(different)
        results.append((name, peer, len(rows), notes, agree, explained, len(unexplained)))
    columns = ["collection", "against", "pieces", "notes", "agree", "explained", "unexplained"]
    table = pd.DataFrame(results, columns=columns)
    print(f"\n{table.to_string(index=False)}")
    return bool(table.unexplained.any())


if __name__ == "__main__" and (data := data_folder()):
    sys.exit(main(data))
