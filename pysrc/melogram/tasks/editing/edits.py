"""Changing some rules of a piece's grammar, and the notes that follow from that."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from melogram.arrays import Bools, Ints
from melogram.exceptions import MelogramError, MelogramWarning
from melogram.libraries import pd
from melogram.scores import pitch
from melogram.scores.piece import Notes, Piece
from melogram.scores.readers import cells
from melogram.scores.score import ReadError
from melogram.tasks.compressing.compression import Compression

VIEWPOINTS = ("pitch", "interval", "diatonic-pitch", "diatonic-interval")
Function = Callable[[list[int]], Sequence[int]]
Change = str | Sequence[int | str] | Function


@dataclass(frozen=True, repr=False)
class Edit:
    """A piece after `edit` has changed some of its rules, with a list of the changes.

    Attributes
    ----------
    piece
        The changed `Piece`, with all its voices.
    changes
        A DataFrame with a row for each note whose pitch changed. ``piece``, ``voice``, ``note``,
        ``bar`` and ``beat`` say where it is, and notes count from 1 within the voice. ``was`` and
        ``pitch`` are its old and new MIDI pitches. ``in_rule`` is False for a note that no changed
        rule covers, and that moved because the intervals before it changed their sum.

    Examples
    --------
    >>> import melogram as mg
    >>> edited = mg.edit([60, 64, 67] * 3, {"R1": [60, 63, 67]})
    >>> edited.changes[["note", "was", "pitch"]].values.tolist()
    [[2, 64, 63], [5, 64, 63], [8, 64, 63]]
    """

    piece: Piece
    changes: "pd.DataFrame"

    def __repr__(self) -> str:
        shifted = int((~self.changes["in_rule"]).sum())
        others = f", {shifted} of them outside the rules" * bool(shifted)
        return f"<Edit of {self.piece.name}: {len(self.changes)} notes changed{others}>"


def _function(rule: str, change: Change, viewpoint: str) -> Function:
    if callable(change):
        return change
    words = re.findall(r"[^\s,;]+", change) if isinstance(change, str) else list(change)
    name, moves = " ".join(map(str, words)).lower(), viewpoint.endswith("interval")
    if name == "reverse":
        return lambda word: word[::-1]
    if name == "invert":
        return lambda word: [(0 if moves else 2 * word[0]) - it for it in word]
    if (found := re.fullmatch(r"transpose ([+-]?[0-9]{1,3})", name)) and not moves:
        return lambda word: [it + int(found[1]) for it in word]
    symbols = [_symbol(rule, str(it), viewpoint) for it in words]
    return lambda _: symbols


def _symbol(rule: str, word: str, viewpoint: str) -> int:
    if re.fullmatch(r"[+-]?[0-9]{1,4}", word):
        return int(word)
    if viewpoint.endswith("pitch") and word[0].isalpha() and cells.is_pitch(word):
        with suppress(ReadError):
            return cells.pitch(0, word)[viewpoint != "pitch"]
    kinds = (
        "notes, reverse, invert or transpose N"
        if viewpoint.endswith("pitch")
        else "reverse or invert"
    )
    raise MelogramError(
        f"{rule}: {word!r} is no change of {viewpoint}: give whole numbers, {kinds}"
    )


def _checked(rule: str, function: Function) -> Callable[[list[int]], list[int]]:
    def changed(word: list[int]) -> list[int]:
        result = list(function(list(word)))
        if len(result) != len(word) or not all(isinstance(it, Integral) for it in result):
            raise MelogramError(
                f"{rule} stands for {' '.join(map(str, word))}: to keep the rhythm, give "
                f"{len(word)} whole numbers in its place, not {result}"
            )
        return list(map(int, result))

    return changed


def _named(given: str, found: Compression) -> list[str]:
    """Some rules' names; or for 'all', those that no other rule holds."""
    if given.strip().lower() == "all":
        inner = {it for name, body in found.rules.items() if name != "S" for it in body}
        return [name for name in found.names if name not in inner]
    names = re.split(r"[\s,]+", given.strip().upper())
    for name in set(names) - set(found.names):
        last = f"its last is {found.names[-1]}" if found.names else "nothing in it is repeated"
        raise MelogramError(f"{found.piece} has no rule {name!r}: {last}")
    return names


def edit(piece: Piece, fuller: Piece, found: Compression, changes: Mapping[str, Change]) -> Edit:
    """`found` is the grammar of some voices, and `fuller` the piece with all its chords."""
    grammar, functions = found.grammar, dict[int, Callable[[list[int]], list[int]]]()
    for given, change in changes.items():
        for name in _named(given, found):
            function = _checked(name, _function(name, change, found.viewpoint))
            if functions.setdefault(found.names.index(name), function) is not function:
                raise MelogramError(f"{name} is changed twice")
    try:
        words = grammar.words(functions)
    except ValueError:
        raise MelogramError("a changed rule has left the mode that a transform expects") from None
    notes, covered = piece.notes.copy(), np.zeros(len(piece), np.bool_)
    firsts = np.searchsorted(notes["voice"], [it.voice or 0 for it in found.strands]).tolist()
    moves = found.viewpoint.endswith("interval")
    for rule, _, _, string, low, high in found.places():
        covered[firsts[string] + low : firsts[string] + high + 1 + moves] |= rule in functions
    for first, word in zip(firsts, words, strict=False):
        _rewrite(notes[first : first + len(word) + moves], word, found.viewpoint)
    return _result(piece, fuller, notes, covered)


def _rewrite(notes: Notes, word: list[int], viewpoint: str) -> None:
    """Give one voice new symbols. A new note is spelled as the nearest like it, or by the key."""
    field, other = ("step", "pitch") if viewpoint.startswith("diatonic") else ("pitch", "step")
    values = (
        np.cumsum([notes[field][0], *word]) if viewpoint.endswith("interval") else np.array(word)
    )
    changed, sharps = values != notes[field], notes["sharps"].astype(np.int64)
    pitches = pitch.in_signature(values, sharps) if field == "step" else values
    if len(wrong := np.flatnonzero(changed & ((pitches < 0) | (pitches > 127)))):
        raise MelogramError(
            f"the edit takes note {wrong[0] + 1} of voice {notes['voice'][0]} out of MIDI's range"
        )
    others: Ints = pitches
    if field == "pitch":
        flattest = sharps - 3
        others = pitch.step_at(values, (7 * values - flattest) % 12 + flattest)
        for value in np.intersect1d(values[changed], notes["pitch"]).tolist():
            like, new = np.flatnonzero(notes["pitch"] == value), np.flatnonzero(values == value)
            nearest = np.searchsorted((like[1:] + like[:-1]) / 2, new)
            others[new] = notes["step"][like[nearest]]
    notes[field], notes[other] = values, np.where(changed, others, notes[other])


def _result(piece: Piece, fuller: Piece, notes: Notes, covered: Bools) -> Edit:
    changed, whole = np.flatnonzero(notes["pitch"] != piece.notes["pitch"]), fuller.notes.copy()
    places = piece.places_in(fuller)
    whole["pitch"][places], whole["step"][places] = notes["pitch"], notes["step"]
    voices = notes["voice"][changed].astype(np.int64)
    table = pd.DataFrame(
        {
            "piece": piece.name,
            "voice": voices,
            "note": changed + 1 - np.searchsorted(notes["voice"], voices),
            "bar": notes["bar"][changed].astype(np.int64),
            "beat": notes["beat"][changed],
            "was": piece.pitches[changed],
            "pitch": notes["pitch"][changed].astype(np.int64),
            "in_rule": covered[changed],
        }
    )
    if len(beyond := table[~table["in_rule"]]):
        first = beyond.iloc[0]
        warnings.warn(
            f"the edit also shifts {len(beyond)} later notes that its rules do not cover, from "
            f"note {first['note']} of voice {first['voice']}: intervals must keep their sum",
            MelogramWarning,
            stacklevel=4,
        )
    return Edit(replace(fuller, notes=whole), table)
