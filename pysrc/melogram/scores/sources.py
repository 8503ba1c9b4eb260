"""Resolving a source, which is a corpus name, a file, a folder, a glob or a manifest."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from melogram.exceptions import ScoreError, unknown
from melogram.scores import companions, files, manifests, readers
from melogram.scores.corpus import Corpus
from melogram.scores.labels import read_labels
from melogram.scores.manifests import Manifest
from melogram.scores.piece import Piece
from melogram.scores.reading import Reading


def read_source(source: str, options: Mapping[str, Any]) -> Corpus:
    """Read a source, or the one piece of it that is named after a colon.

    `options` are the fields of Reading, and override those of a manifest.
    """
    whole, piece = _split_piece_name(source)
    manifest, folder, paths = _locate(whole)
    stems, reading = files.stems_of(paths), Reading(**{**manifest.reading, **options})
    wanted = manifest.pieces if piece is None else [piece]
    if piece is not None and manifest.pieces and piece not in manifest.pieces:
        raise ScoreError(f"{whole}: {unknown('piece', piece, manifest.pieces)}")
    corpus = files.read_files(_candidate_files(stems, wanted), reading)
    if wanted:
        corpus = _pick(corpus, wanted, whole, stems.values())
    if len(paths) != 1 or not readers.names_its_pieces(paths[0]):
        corpus = _without_chord_charts(corpus)
    labels: dict[str, str] = {}
    if manifest.labels:
        labels, _ = read_labels(folder / manifest.labels, corpus.names)
        if len(corpus) and not labels and piece is None:
            raise ScoreError(f"{folder / manifest.labels}: no row names a piece of the corpus")
    if labels or manifest.voice:
        pieces = (
            _with_melody_voice(it.renamed(it.name, labels.get(it.name)), manifest.voice)
            for it in corpus
        )
        corpus = Corpus(pieces, corpus.problems)
    return files.with_guessed_phrases(corpus) if reading.phrases == "guess" else corpus


def _without_chord_charts(corpus: Corpus) -> Corpus:
    """Skip the pieces that have only chord symbols, if any other piece has notes."""
    if all(piece.symbol_table for piece in corpus):
        return corpus
    cause = "it has chord symbols but no notes, unlike the rest: name it alone to read it"
    return corpus.without([piece for piece in corpus if piece.symbol_table], cause)


def is_source(text: str) -> bool:
    """Whether a text names a corpus, a file or a folder, or a piece in one."""
    return _exists(_split_piece_name(text)[0])


def _split_piece_name(source: str) -> tuple[str, str | None]:
    """Split 'SOURCE:PIECE' into the source and the piece's name, which may be None."""
    cuts = [] if _exists(source) else [found.start() for found in re.finditer(":", source)]
    cut = next((cut for cut in cuts if _exists(source[:cut])), None)
    return (source[:cut], source[cut + 1 :]) if cut else (source, None)


def files_of(source: str | os.PathLike[str]) -> list[Path]:
    """Return every file that is read for a source, or an empty list if there is no such source."""
    try:
        manifest, folder, paths = _locate(_split_piece_name(os.fsdecode(source))[0])
    except ScoreError:
        return []
    paths = companions.with_scores(paths)
    return [it for it in (*paths, manifest.path, folder / manifest.labels) if it.is_file()]


def _exists(source: str) -> bool:
    try:
        return source.lower() in manifests.bundled() or (bool(source) and _path(source).exists())
    except (OSError, ValueError):
        return False


def _path(source: str) -> Path:
    return Path(source).expanduser() if source.startswith("~/") else Path(source)


def _locate(source: str) -> tuple[Manifest, Path, list[Path]]:
    """Return a source's manifest, its folder and its files.

    With no manifest, a blank one is made.
    """
    path, named = _path(source), manifests.bundled()
    manifest = Manifest(path)
    if source.lower() in named:
        manifest = manifests.read_manifest(named[source.lower()])
        if manifest.layout and not path.is_dir():
            raise ScoreError(f"{source} does not come with melogram: give the path of its folder")
        if not manifest.layout and path.exists():
            raise ScoreError(
                f"{source} is both a named corpus and a path here: write ./{source} for the path, "
                "or work from another folder for the corpus"
            )
    if manifest.package:
        folder = manifest.folder()
    elif not _exists(source):
        matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        if not matches and re.search(r"[*?/.\\]", source):
            raise ScoreError(f"{source}: no such file or folder")
        if not matches:
            raise ScoreError(
                f"there is no such file, and it is an {unknown('corpus', source, named)}"
            )
        return manifest, path, companions.one_for_each_piece(_scores_among(matches, source))
    elif path.is_dir():
        layouts = (manifests.read_manifest(each) for each in named.values())
        matching = (each for each in layouts if each.layout and any(path.glob(each.layout)))
        manifest, folder = next(matching, manifest), path
    elif path.suffix.lower() == ".toml":
        manifest = manifests.read_manifest(path)
        folder = manifest.folder()
    else:
        return manifest, path.parent, [path]
    paths = []
    for pattern in manifest.files or ["."]:
        inner = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        paths += _scores_among([folder / each for each in inner], str(folder / pattern))
    labels = folder / manifest.labels
    paths = [each for each in dict.fromkeys(paths) if each != labels]
    return manifest, folder, companions.one_for_each_piece(paths)


def _scores_among(paths: list[Path], place: str) -> list[Path]:
    """Return the score files among some paths, searching folders and ignoring hidden files."""
    found = set()
    for path in paths:
        inner = glob.glob("**/*", root_dir=path, recursive=True)  # noqa: PTH207
        found |= {path / each for each in inner} if path.is_dir() else {path}
    scores = [
        each for each in found if each.suffix.lower() in readers.FORMATS and not each.is_dir()
    ]
    # A MuseScore file is reported as skipped, unless it has been exported already.
    exported = {each.name.partition(".")[0] for each in scores}
    scores += [
        each
        for each in found
        if each.suffix.lower() in readers.MUSESCORE and each.name.partition(".")[0] not in exported
    ]
    if not scores:
        raise ScoreError(f"{place}: found no score file ({', '.join(readers.FORMATS)})")
    return sorted(scores)


def _candidate_files(stems: dict[Path, str], wanted: list[str]) -> dict[Path, str]:
    """Select the files that may hold the wanted pieces.

    A piece's name begins with its file's stem, unless the file names its pieces. Those are kept.
    """
    prefixes = {name[: cut.start()] for name in wanted for cut in re.finditer("-|$", name)}
    return {
        path: stem
        for path, stem in stems.items()
        if not wanted or stem in prefixes or readers.names_its_pieces(path)
    }


def _pick(corpus: Corpus, wanted: list[str], source: str, stems: Iterable[str]) -> Corpus:
    """Keep the wanted pieces of a corpus, and raise ScoreError for a name that it lacks."""
    names = set(wanted)
    problems = [problem for problem in corpus.problems if problem.name in names]
    for name in sorted(names - set(corpus.names)):
        if not any(problem.name == name for problem in problems):
            if whole := [each for each in corpus.problems if name.startswith(each.name)]:
                raise ScoreError(str(whole[0]))
            raise ScoreError(f"{source}: {unknown('piece', name, corpus.names or stems)}")
    return Corpus((piece for piece in corpus if piece.name in names), problems)


def _with_melody_voice(piece: Piece, voice: str) -> Piece:
    """Make the voice that a manifest names the melody of a piece, if the piece has that voice."""
    try:
        return replace(piece, top=piece.voice(voice or "top").top)
    except ScoreError:
        return piece
