"""The disk cache of parsed scores, keyed by a hash of everything that the notes depend on.

A cache file is a checksum, a line of JSON and the note arrays. It is written under another name and
then renamed, so no process sees half of one. A file that fails its checksum counts as absent.
"""

import functools
import hashlib
import json
import zlib
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from melogram import saving
from melogram.exceptions import MelogramError
from melogram.scores import readers
from melogram.scores.annotation import Annotation
from melogram.scores.entries import Entry
from melogram.scores.piece import CHORD, NOTE, ChordRows, Notes, Piece
from melogram.scores.reading import Reading

_LIBRARIES = {readers.FORMATS[suffix]: ["music21"] for suffix in (".musicxml", ".mei")}


@functools.cache
def _reader_version(reader: str) -> bytes:
    """Hash this package's source and the versions of the libraries that a reader uses."""
    digest = hashlib.sha256(reader.encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    for library in _LIBRARIES.get(reader, []):
        digest.update(metadata.version(library).encode())
    return digest.digest()


def key_for(data: bytes, suffix: str, reading: Reading, *others: bytes) -> str:
    """Return the name of the cache file for a score file with this content.

    `others` is whatever else its entries depend on, such as the content of a tree file.
    """
    digest = hashlib.sha256(_reader_version(readers.FORMATS.get(suffix.lower(), suffix)))
    digest.update(repr(reading).encode())
    for part in (data, *others):
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.hexdigest()[:40]


def store(path: Path, entries: list[Entry]) -> None:
    """Write some entries to the cache. Nothing happens if it cannot be written to."""
    header = [
        (name, number, remark, piece and _describe(piece))
        for name, number, piece, remark in entries
    ]
    pieces = [it for entry in entries if entry.piece for it in (entry.piece, entry.piece.chords)]
    rows = b"".join(piece.notes.tobytes() for piece in pieces if piece)
    body = json.dumps(header).encode() + b"\n" + rows
    with suppress(OSError, MelogramError):
        path.parent.mkdir(parents=True, exist_ok=True)
        saving.write(path, zlib.crc32(body).to_bytes(4) + body)


def _describe(piece: Piece) -> list[Any]:
    voices, chords = list(piece.voices.items()), piece.chords and _describe(piece.chords)
    marked, trees = sorted(piece.marked), list(piece.trees.items())
    return [len(piece), voices, piece.top, marked, piece.title, piece.symbol_table, chords, trees]


def _restore(name: str, described: list[Any], content: bytes, at: int) -> tuple[Piece, int]:
    """Rebuild the piece whose rows begin at byte `at`, and return it with the offset after it."""
    count, voices, top, marked, title, table, chords, trees = described
    array, fields = (np.ndarray, NOTE) if table is None else (ChordRows, CHORD)
    rows: Notes = array(count, fields, content, at)
    at += rows.nbytes
    if chords:
        chords, at = _restore(name, chords, content, at)
    beside = {"chords": chords, "symbol_table": table and tuple(table)}
    beside["trees"] = {
        voice: Annotation(tuple(map(tuple, parents)), tuple(map(tuple, units)), tuple(structural))
        for voice, (parents, units, structural) in trees
    }
    return Piece(name, rows, dict(voices), top, frozenset(marked), title, **beside), at


def fetch(path: Path) -> list[Entry] | None:
    """Return the entries in a cache file, or None if it is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if len(content) <= 4 or zlib.crc32(memoryview(content)[4:]).to_bytes(4) != content[:4]:
        return None
    at, entries = content.index(b"\n", 4) + 1, []
    for name, number, remark, described in json.loads(content[4:at]):
        piece = None
        if described:
            piece, at = _restore(name, described, content, at)
        entries.append(Entry(name, number, piece, remark))
    return entries
