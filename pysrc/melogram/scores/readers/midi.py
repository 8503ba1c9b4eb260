"""Standard MIDI files, through symusic. Times are kept as they were played, not quantised."""

from itertools import pairwise

import symusic

from melogram.scores.score import Event, Key, ReadError, Score

_MAX_BARS = 100_000


def read(data: bytes) -> list[Score]:
    """One score, with a staff for each pitched track and channel."""
    if not data.startswith(b"MThd"):
        raise ReadError("it is not a MIDI file: it does not begin with MThd")
    midi = symusic.Score.from_midi(data, ttype="tick")
    beat = midi.ticks_per_quarter
    score = Score(engraved=False)
    for name, notes in _staves(midi):
        staff = len(score.staves)
        score.staves.append(name)
        score.events += [Event(staff, 0, t / beat, d / beat, pitch) for t, d, pitch in notes]
    # Sequencers write C major where nobody has chosen a key, and major for every signature.
    score.keys = [
        Key(key.time / beat, key.key or None, key.key + 3 if key.tonality else None)
        for key in midi.key_signatures
    ]
    metres = {0.0: (4, 4)} | {
        metre.time / beat: (metre.numerator, metre.denominator)
        for metre in midi.time_signatures
        if metre.numerator and metre.denominator
    }
    score.metres = [(onset, count, unit) for onset, (count, unit) in sorted(metres.items())]
    for (now, count, unit), (stop, _, _) in pairwise([*score.metres, (midi.end() / beat, 0, 0)]):
        while now < stop and len(score.bars) < _MAX_BARS:
            score.bars.append((now, None))
            now += 4 * count / unit
    if len(score.metres) > 1:
        # Notation programs write a pickup as one short bar in a metre of its own.
        (_, count, unit), (second, *metre) = score.metres[:2]
        if second <= 4 * count / unit < 4 * metre[0] / metre[1]:
            score.metres[0] = (0.0, metre[0], metre[1])
    return [score]


def _staves(midi: symusic.Score) -> list[tuple[str, list[tuple[int, int, int]]]]:
    """symusic parts a track at each change of program. Parts that take turns are joined again."""
    staves: list[tuple[str, list[tuple[int, int, int]]]] = []
    programs: set[int] = set()
    for track in midi.tracks:
        notes = [(note.time, note.duration, note.pitch) for note in track.notes]
        if track.is_drum or not notes:
            continue
        name = track.name.strip()
        same_track = staves and staves[-1][0] == name and track.program not in programs
        if same_track and _take_turns(staves[-1][1], notes):
            staves[-1][1].extend(notes)
            programs.add(track.program)
        else:
            staves.append((name, notes))
            programs = {track.program}
    return staves


def _take_turns(one: list[tuple[int, int, int]], other: list[tuple[int, int, int]]) -> bool:
    both = sorted((time, length, side) for side in (0, 1) for time, length, _ in (one, other)[side])
    return all(a[2] == b[2] or b[0] > a[0] + a[1] // 2 for a, b in pairwise(both))
