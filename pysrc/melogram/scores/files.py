"""Reading many files, from the cache where possible and in parallel where that saves time."""

import errno
import functools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from melogram import locations, runtime
from melogram.exceptions import ScoreError
from melogram.scores import cache, companions, readers
from melogram.scores.corpus import Corpus, Problem
from melogram.scores.entries import Entry, analysed_entry, entries_in
from melogram.scores.piece import with_phrases
from melogram.scores.reading import Reading
from melogram.scores.score import ReadError

# About how long each kind of file takes to read, in seconds per megabyte.
_PACE = {".mxl": 20.0, ".musicxml": 1.0, ".xml": 1.0, ".mei": 0.3, ".mid": 3.0, ".midi": 3.0}
_TEXT_PACE = 1.5
_PARALLEL_ABOVE_SECONDS = 2.0


def content(path: Path) -> bytes:
    """Return a file's bytes. Raise OSError if it cannot be read or is over the size limit."""
    with path.open("rb") as file:
        data = file.read(readers.MAX_BYTES + 1)
    if len(data) > readers.MAX_BYTES:
        raise OSError(errno.EFBIG, f"it is larger than the limit of {readers.MAX_BYTES >> 20} MB")
    return data


def read_text(path: Path) -> str:
    """Return a text file's content, or raise a ScoreError that names the file."""
    try:
        return readers.text_of(content(path))
    except OSError as error:
        raise ScoreError(f"{path}: {error.strerror}") from None
    except ReadError as error:
        raise ScoreError(f"{path}: {error}") from None


def _entries(path: Path, reading: Reading, folder: Path, *, parse: bool) -> list[Entry] | None:
    """Parse a file and cache its entries if `parse`, or else fetch them from the cache."""
    try:
        data = content(path)
        score = companions.score_beside(path)
        music = _score_content(score) if score else data
    except OSError as error:
        return [Entry("", "", None, error.strerror or str(error))]
    except ReadError as error:
        return [Entry("", "", None, str(error))]
    others = (data, path.suffix.lower().encode(), os.fsencode(score.name)) if score else ()
    place = folder / cache.key_for(music, (score or path).suffix, reading, *others)
    if not parse:
        return cache.fetch(place)
    if score:
        entries = [analysed_entry(data, path.suffix, music, score.name, reading)]
    else:
        entries = entries_in(data, path.suffix, reading)
    cache.store(place, entries)
    return entries


def _score_content(score: Path) -> bytes:
    """Return the bytes of the score beside a tree file, or raise a ReadError that names it."""
    try:
        return content(score)
    except OSError as error:
        raise ReadError(f"its score, {score.name}: {error.strerror}") from None


def _parse(paths: list[Path], reading: Reading, folder: Path) -> Iterator[list[Entry] | None]:
    read = companions.with_scores(paths)
    seconds = sum(_PACE.get(p.suffix.lower(), _TEXT_PACE) * p.stat().st_size for p in read) / 1e6
    if seconds > _PARALLEL_ABOVE_SECONDS:
        runtime.notice(f"Reading {len(paths):,} score file(s). Their notes are kept for next time.")
    if seconds <= _PARALLEL_ABOVE_SECONDS or min(runtime.jobs(), len(paths)) == 1:
        yield from (_entries(path, reading, folder, parse=True) for path in paths)
        return
    calls = ((path.absolute(), reading, folder) for path in paths)
    parse = functools.partial(_entries, parse=True)
    yield from runtime.in_processes(parse, calls, min(runtime.jobs(), len(paths)))


def read_files(stems: dict[Path, str], reading: Reading) -> Corpus:
    """Read some files into a corpus. `stems` gives each path the stem of its pieces' names."""
    folder = locations.cache_folder().absolute() / "scores"
    # Guessed phrases are added later, and so share the cache of the marked ones.
    reading = replace(reading, phrases="marks") if reading.phrases == "guess" else reading
    found = {path: _entries(path, reading, folder, parse=False) for path in stems}
    if missing := [path for path, entries in found.items() if entries is None]:
        with runtime.task("Reading scores", len(missing)) as advance:
            for path, entries in zip(missing, _parse(missing, reading, folder), strict=True):
                found[path] = entries
                advance()
    return gather([(str(path), stems[path], found[path] or []) for path in stems])


def with_guessed_phrases(corpus: Corpus) -> Corpus:
    """Replace the phrases of every voice with guessed ones, which then count as marked."""
    of_notes = [piece for piece in corpus if piece.symbol_table is None]
    lines = iter(with_phrases([line for piece in of_notes for line in piece.lines], always=True))
    guessed = {
        piece: replace(
            piece,
            notes=np.concatenate([next(lines).notes for _ in piece.voices]),
            marked=frozenset(piece.voices),
            phrases_guessed=True,
        )
        for piece in of_notes
    }
    return Corpus((guessed.get(piece, piece) for piece in corpus), corpus.problems)


def gather(groups: Sequence[tuple[str, str, list[Entry]]]) -> Corpus:
    """Collect entries into a corpus, and give each piece a unique name.

    Each group is one file: what messages call it, the stem of its pieces' names, and its entries.
    """
    pieces, problems, seen = [], [], Counter[str]()
    for place, stem, entries in groups:
        for index, (name, number, piece, remark) in enumerate(entries, 1):
            several = len(entries) > 1
            # A line of symbols is named by its number, even if it is the only one.
            numbered = several or (number and piece and piece.symbol_table)
            name = base = name or (f"{stem}-{number or index}" if numbered else stem)
            while name in seen:
                seen[base] += 1
                name = f"{base}-{seen[base]}"
            seen[name] = 1
            if piece is not None:
                pieces.append(piece.renamed(name, piece.label))
            if remark:
                where = f"{place} ({name})" if several else place
                problems.append(Problem(name, where, remark, skipped=piece is None))
    return Corpus(pieces, problems)


def stems_of(paths: Sequence[Path]) -> dict[Path, str]:
    """Return each file's stem, or as much of its path as tells it from files with the same stem."""
    stems = {path: path.stem for path in paths}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        counts = Counter(stems.values())
        stems = {
            path: "/".join(path.parts[-depth:]) if counts[stem] > 1 else stem
            for path, stem in stems.items()
        }
    return stems
