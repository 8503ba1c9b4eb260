"""The Nottingham tunes, with repeats unfolded, against the onsets and pitches of abc2midi's MIDI.

abc2midi is told to play the notated rhythm, with no accompaniment, grace notes or pauses. Where
it still differs, a cause is proved by experiment: the tune is rewritten without the suspected
feature, and abc2midi must then give exactly the notes that we read.
"""

import re
import subprocess
from collections import Counter
from itertools import combinations
from pathlib import Path

import symusic

from melogram.scores.entries import entries_in
from melogram.scores.reading import Reading
from timing import new_folder

_DIVISIONS = 480
_BAR_SIGN = re.compile(r"(\|:|:\|\|?:|::|:\||\|\||\|\]|[\[|]1)")
_TIE_INTO_ENDING = re.compile(r"-(?=\s*\|\s*\[?1)")


def in_music(change, tune):
    """A tune with a change made to its lines of music, which lose their chord symbols."""
    header, key, body = re.split(r"(?m)^(K:.*\n)", tune, maxsplit=1)
    fields = re.findall(r"(?m)^(?:[A-Z]:(?![|:])|%).*", body)
    music = re.sub(
        r'(?m)^(?:[A-Z]:(?![|:])|%).*|"[^"]*"', lambda it: "\0" * (it[0][0] != '"'), body
    )
    return header + key + re.sub("\0", lambda _: fields.pop(0), change(music))


def without_ornaments(music):
    return re.sub(r"!trill!|[~TR]", "", music)


def with_plain_bar_signs(music):
    return music.replace(":|:", "::").replace("|||:", "|:")


def with_every_start(music):
    """Write each implied |:, at the beginning or else at the latest double bar or :|."""
    pieces, latest, is_open = _BAR_SIGN.split(music), None, False
    for index in range(1, len(pieces), 2):
        sign = pieces[index]
        if (sign.startswith(":") or sign.endswith("1")) and not is_open:
            if latest is None:
                pieces[0] = re.sub(r"[^\0\s]", r"|:\g<0>", pieces[0], count=1)
            else:
                pieces[latest] = "::" if pieces[latest] == ":|" else "|:"
        if sign.endswith((":", "1")):
            is_open = True
        elif sign == ":|" or (latest and not is_open):
            latest, is_open = index, False
    return "".join(pieces)


def without_ties_into_endings(music):
    return _TIE_INTO_ENDING.sub("", music)


# Each cause, the rewriting that removes it, and whether that changes the tune's notes.
CAUSES = [
    ("policy: abc2midi plays out rolls and trills", without_ornaments, False),
    ("peer: it misreads the bar signs :|: and |||:", with_plain_bar_signs, False),
    ("peer: it guesses wrongly where a repeat with no |: begins", with_every_start, False),
    ("peer: it does not carry a tie into a second ending", without_ties_into_endings, True),
]


def our_notes(tune):
    """The onsets and pitches that we read, or None; and our warning or refusal."""
    (entry,) = entries_in(tune.encode(), ".abc", Reading(repeats="unfold", chords="spell"))
    if not entry.piece:
        return None, entry.remark
    notes = entry.piece.notes
    onsets = (notes["onset"] * _DIVISIONS).round().astype(int).tolist()
    return Counter(zip(onsets, notes["pitch"].tolist(), strict=True)), entry.remark


def peer_notes(tune):
    """The onsets and pitches that abc2midi plays. It begins every note one division late."""
    settings = "%%MIDI ratio 3 1\n%%MIDI chordattack 0\n"
    unswung = re.sub(r"(?m)^R:.*\n", "", tune)
    with new_folder() as scratch:
        source, midi = Path(scratch, "tune.abc"), Path(scratch, "tune.mid")
        source.write_text(re.sub("(?m)^(?=K:)", settings, unswung, count=1), encoding="utf-8")
        call = ["abc2midi", source, "-o", midi, "-NGRA", "-NGUI", "-NFER"]
        subprocess.run(call, capture_output=True, check=False, timeout=60)
        if not midi.exists():
            return Counter()
        tracks = symusic.Score(midi).resample(_DIVISIONS).tracks
    return Counter((note.time - 1, note.pitch) for track in tracks for note in track.notes)


def causes_of(tune, ours, remark):
    """The fewest causes whose removal brings abc2midi to our notes, or none if no set does."""
    if ours is None:
        unclosed = re.search(r"\[[_^=]*[A-Ga-g][^\]:]*\|", in_music(str, tune))
        named = unclosed and "not closed" in remark
        return ["file: a chord is not closed, and we refuse the tune"] if named else []
    for size in range(1, len(CAUSES) + 1):
        for causes in combinations(CAUSES, size):
            for_peer = for_us = tune
            for _, rewrite, changes_notes in causes:
                for_peer = in_music(rewrite, for_peer)
                for_us = in_music(rewrite, for_us) if changes_notes else for_us
            if peer_notes(for_peer) == our_notes(for_peer)[0] == our_notes(for_us)[0]:
                return [name for name, _, _ in causes]
    return []


def compare(folder: Path) -> list[dict]:
    """A row for each tune in a folder's ABC files: its notes, how many differ, and why.

    `differing` counts the notes of the reading that has more which the other lacks.
    """
    rows = []
    for path in sorted(folder.rglob("*.abc")):
        for tune in re.split("(?m)^(?=X:)", path.read_text(encoding="utf-8"))[1:]:
            (ours, remark), theirs = our_notes(tune), peer_notes(tune)
            read = ours or Counter()
            differing = max((read - theirs).total(), (theirs - read).total())
            rows.append(
                {
                    "piece": f"{path.stem}-{tune.splitlines()[0][2:].strip()}",
                    "notes": read.total(),
                    "differing": differing,
                    "causes": causes_of(tune, ours, remark) if differing else [],
                }
            )
    return rows
