"""Loading a corpus from any kind of source: a path, a name, a table, a stream or a list."""

import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from melogram import runtime
from melogram.exceptions import MelogramError, MelogramWarning, ScoreError
from melogram.libraries import pd
from melogram.scores import files, readers, symbols
from melogram.scores.corpus import Corpus, Problem
from melogram.scores.entries import Entry, entries_in, entry_of
from melogram.scores.piece import Piece, Voice
from melogram.scores.readers import cells
from melogram.scores.readers.brackets.syntax import begins_with_tree
from melogram.scores.readers.table import columns
from melogram.scores.reading import Reading
from melogram.scores.score import Event, ReadError, Score
from melogram.scores.sources import is_source, read_source

Source = Any
_SHOWN_PROBLEMS = 10
_SHOWN_VOICES = 3


def load(
    source: Source, *, voice: Voice = "all", strict: bool = False, **reading: str | None
) -> Corpus:
    """Read a source into a corpus.

    A file that cannot be read is skipped with a warning, or raises ScoreError if `strict`.
    """
    options = {name: value for name, value in reading.items() if value is not None}
    if isinstance(source, Corpus | Piece) and options:
        raise MelogramError(f"{', '.join(options)} must be chosen when the scores are first loaded")
    corpus = source if isinstance(source, Corpus) else _corpus(source, "melody", options)
    known = len(corpus.problems) if corpus is source else 0
    if str(voice).strip().lower() == "chords":
        corpus = corpus.without([it for it in corpus if not _has_chords(it)], "it has no chords")
    fatal = [problem for problem in corpus.problems if strict or not corpus]
    if fatal:
        others = f" (and {len(fatal) - 1} more)" * (len(fatal) > 1)
        raise ScoreError(f"{fatal[0]}{others}")
    if not corpus:
        raise ScoreError("the corpus is empty")
    _warn(corpus.problems[known:])
    if str(voice).strip().lower() == "top":
        _say_which_voice(corpus)
    return corpus.voice(voice)


def load_symbols(source: Source, name: str = "string", **options: Any) -> Corpus:
    """Read any source as sequences of symbols, even if they could be pitches.

    A list is one sequence, and a list or dict of lists is several. A text file has one on each
    line, unless it is a table with a header. Scores give their chord symbols, and are read with
    `options`, which are those of `load`.
    """
    if isinstance(source, str | os.PathLike):
        return _symbols_in_file(source, options)
    if isinstance(source, Corpus | Piece):
        return _chords_of(source, {})
    if _is_a(source, "music21.stream", "Stream") or _is_a(source, "pandas", "DataFrame"):
        return _chords_of(source, options)
    if isinstance(source, Mapping):
        values: Iterable[Any] = (
            _chords_of(it, {})[0].symbols if isinstance(it, Piece) else it for it in source.values()
        )
        return Corpus(map(symbols.piece_of_symbols, map(str, source), values))
    if not isinstance(source, Iterable):
        raise ScoreError(f"{source!r} is not a list of symbols")
    items = list(source)
    if not items or not all(map(_is_sequence, items)):
        chords = all(isinstance(it, str) for it in items) and symbols.look_like_chords(items)
        return (
            _sequences(items, name) if chords else Corpus([symbols.piece_of_symbols(name, items)])
        )
    parts = [load_symbols(item, f"{name}-{at}", **options) for at, item in enumerate(items, 1)]
    # Two files of one stem give their sequences the same names, which `gather` tells apart.
    named = files.gather([("", "", [Entry(it.name, "", it, "")]) for it in chain(*parts)])
    return Corpus(named, chain(*(part.problems for part in parts)))


def _chords_of(source: Source, options: dict[str, Any]) -> Corpus:
    corpus = load(source, voice="chords", **options)
    if named := [piece.name for piece in corpus if piece.symbol_table is None]:
        raise ScoreError(f"{named[0]}: its voice named 'chords' has notes, not symbols")
    return corpus


def _is_sequence(item: object) -> bool:
    """Whether an item is a sequence of symbols. A string or a tuple counts as one symbol."""
    whole = isinstance(item, Iterable) and not isinstance(item, str | tuple)
    return whole or isinstance(item, Piece | os.PathLike)


def _symbols_in_file(source: str | os.PathLike[str], options: dict[str, Any]) -> Corpus:
    path = Path(os.fsdecode(source))
    suffix = path.suffix.lower()
    is_score = suffix in (*readers.FORMATS, *readers.MUSESCORE) and not readers.is_note_list(path)
    if not path.is_file() or is_score or suffix == ".toml":
        return _chords_of(source, options)
    text = files.read_text(path)
    if columns.has_header(text, "chord") or (suffix == ".txt" and begins_with_tree(text)):
        return _chords_of(source, options)
    if not (corpus := _lines_of_symbols(text, path.stem)):
        raise ScoreError(f"{path}: it has no symbol")
    return corpus


def _sequences(texts: list[str], name: str) -> Corpus:
    """Read some strings as the symbols of one sequence, or else as a sequence each."""
    if not symbols.are_lines(texts):
        return Corpus([symbols.piece_of_symbols(name, texts)])
    return _lines_of_symbols("\n".join(texts), name)


def _lines_of_symbols(text: str, name: str) -> Corpus:
    lines = symbols.sequences_in(text)
    return Corpus(symbols.piece_of_symbols(f"{name}-{at}", it) for at, it in lines.items())


def _has_chords(piece: Piece) -> bool:
    named = any("chords" in name.lower().split() for name in piece.voices.values())
    return named or piece.chords is not None


def _say_which_voice(corpus: Corpus) -> None:
    """Print one notice that says which voice is the melody in the pieces that have several."""
    taken = defaultdict(list)
    for piece in corpus:
        if len(piece.voices) > 1:
            name = piece.voices[piece.top]
            taken[f"voice {piece.top}" + f" ({name})" * bool(name)].append(piece.name)
    if not taken:
        return
    commonest = sorted(taken.items(), key=lambda each: -len(each[1]))
    parts = [
        f"{voice} in {names[0]}" + f" and {len(names) - 1:,} more" * (len(names) > 1)
        for voice, names in commonest[:_SHOWN_VOICES]
    ]
    if others := sum(len(names) for _, names in commonest[_SHOWN_VOICES:]):
        parts.append(f"another in {others:,} more")
    runtime.notice(f"The melody is taken from {'; '.join(parts)}. --voice chooses another, or all.")


def _warn(problems: Iterable[Problem]) -> None:
    skipped = [f"skipped {problem}" for problem in problems if problem.skipped]
    repaired = [str(problem) for problem in problems if not problem.skipped]
    if len(repaired) > _SHOWN_PROBLEMS:
        more = len(repaired) - _SHOWN_PROBLEMS
        repaired[_SHOWN_PROBLEMS:] = [f"{more} more pieces were repaired: see Corpus.problems"]
    for message in skipped + repaired:
        warnings.warn(message, MelogramWarning, stacklevel=4)


def _is_a(source: object, module: str, name: str) -> bool:
    """Test an object's class without importing its module, which is loaded if it has instances."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def _corpus(source: Source, name: str, options: dict[str, Any]) -> Corpus:
    if isinstance(source, Corpus):
        return source
    if isinstance(source, Piece):
        return Corpus([source])
    if isinstance(source, str | os.PathLike):
        return read_source(os.fsdecode(source), options)
    reading = Reading(**options)
    if _is_a(source, "music21.stream", "Stream"):
        from melogram.scores.readers.stream import scores_of

        entries = [entry_of(score, reading) for score in scores_of(source)]
    elif _is_a(source, "pandas", "DataFrame"):
        entries = entries_in(source.to_csv(index=False).encode(), ".csv", reading)
    elif isinstance(source, np.ndarray) and source.dtype.names:
        fields = {field: source[field] for field in source.dtype.names if source[field].ndim == 1}
        return _corpus(pd.DataFrame(fields), name, options)
    elif isinstance(source, Mapping):
        return _join(source.items(), options, rename=True)
    elif not isinstance(source, Iterable):
        raise ScoreError(f"{source!r} is not a source, a piece, a stream or a list of pitches")
    elif (items := list(source)) and all(map(_is_note, items)):
        entries = [entry_of(_score_of(items, name), reading)]
    elif _are_symbols(items):
        return _sequences(items, name)
    else:
        numbered = ((f"{name}-{index}", item) for index, item in enumerate(items, 1))
        return _join(numbered, options, rename=False)
    corpus = files.gather([(name, name, entries)])
    return files.with_guessed_phrases(corpus) if reading.phrases == "guess" else corpus


def _is_note(item: object) -> bool:
    return isinstance(item, Real) or (isinstance(item, str) and cells.is_pitch(item))


def _are_symbols(items: list[Any]) -> bool:
    texts = all(isinstance(item, str) for item in items)
    return texts and symbols.look_like_chords(items) and not any(map(is_source, set(items)))


def _score_of(notes: list[object], name: str) -> Score:
    try:
        pitches = [cells.pitch(index, str(note)) for index, note in enumerate(notes, 1)]
    except ReadError as error:
        raise ScoreError(f"{name}, note{str(error).removeprefix('line')}") from None
    events = [Event(0, 0, float(at), 1.0, *pitch) for at, pitch in enumerate(pitches)]
    return Score([""], events, warnings=symbols.ambiguity_warnings(list(map(str, notes))))


def _join(named: Iterable[tuple[Any, Source]], options: dict[str, Any], *, rename: bool) -> Corpus:
    groups, problems = [], list[Problem]()
    for name, source in named:
        corpus = _corpus(source, str(name), options)
        if not corpus and not corpus.problems:
            raise ScoreError(f"{name} has no notes")
        keep = not rename or len(corpus) > 1
        groups.append(("", str(name), [Entry(it.name * keep, "", it, "") for it in corpus]))
        problems += corpus.problems
    return Corpus(files.gather(groups), problems)
