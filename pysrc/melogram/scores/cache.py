"""Notes that have been read before, kept on disk under a hash of all that they depend on.

A cache file is a checksum, a line of JSON and the note arrays. It is written under another name
and then renamed, so no process sees half of one; and one that fails its checksum counts as absent.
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
from melogram.scores.entries import Entry
from melogram.scores.piece import NOTE, Piece
from melogram.scores.reading import Reading

_LIBRARIES = {"musicxml": ["music21"], "mei": ["music21", "converter21"], "midi": ["symusic"]}


@functools.cache
def _reader_version(reader: str) -> bytes:
    """Any change to this package, or to a library that a reader uses, is a new version."""
    digest = hashlib.sha256(reader.encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    for library in _LIBRARIES.get(reader, []):
        digest.update(metadata.version(library).encode())
    return digest.digest()


def key_for(data: bytes, suffix: str, reading: Reading) -> str:
    """The name under which the notes of a file with this content are kept."""
    digest = hashlib.sha256(_reader_version(readers.FORMATS.get(suffix.lower(), suffix)))
    digest.update(repr(reading).encode())
    digest.update(data)
    return digest.hexdigest()[:40]


def store(path: Path, entries: list[Entry]) -> None:
    """Keep some entries, if the cache can be written to."""
    header = [
        (name, number, remark, piece and _describe(piece))
        for name, number, piece, remark in entries
    ]
    notes = b"".join(entry.piece.notes.tobytes() for entry in entries if entry.piece)
    body = json.dumps(header).encode() + b"\n" + notes
    with suppress(OSError, MelogramError):
        path.parent.mkdir(parents=True, exist_ok=True)
        saving.write(path, zlib.crc32(body).to_bytes(4) + body)


def _describe(piece: Piece) -> list[Any]:
    return [len(piece), list(piece.voices.items()), piece.top, sorted(piece.marked), piece.title]


def fetch(path: Path) -> list[Entry] | None:
    """The entries that were kept at a path, if they are there and whole."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if len(content) <= 4 or zlib.crc32(content[4:]).to_bytes(4) != content[:4]:
        return None
    header, _, rest = content[4:].partition(b"\n")
    notes, entries = np.frombuffer(rest, NOTE), []
    for name, number, remark, described in json.loads(header):
        piece = None
        if described:
            count, voices, top, marked, title = described
            piece = Piece(name, notes[:count], dict(voices), top, frozenset(marked), title)
            notes = notes[count:]
        entries.append(Entry(name, number, piece, remark))
    return entries
