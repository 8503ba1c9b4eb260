"""Standard MIDI files. Times are kept as they were played, not quantised."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from melogram.scores import metre, tempo
from melogram.scores.readers.midi.events import META, Message, MidiFile, parse
from melogram.scores.score import NO_LENGTH, Event, Key, Score, end_of

_NOTE_OFF, _NOTE_ON, _PITCH_BEND = 0x80, 0x90, 0xE0
_TRACK_NAME, _TEMPO, _METRE, _KEY = 0x03, 0x51, 0x58, 0x59
_PERCUSSION = 9
# A quarter tone in the upper byte of a pitch bend, at the usual range of a tone either way.
_QUARTER_TONE = 16


def read(data: bytes) -> list[Score]:
    """Return one score, with a staff for each pitched channel of each track.

    In format 2, each track is a score of its own.
    """
    midi = parse(data)
    if midi.format == 2 and midi.tracks:
        scores = [_score(midi._replace(tracks=[track])) for track in midi.tracks]
        return [score for score in scores if score.events] or scores[:1]
    return [_score(midi)]


def _meta(tracks: list[list[Message]], kind: int, size: int) -> list[tuple[int, bytes]]:
    """The tick and the data of each meta event of some kind that has at least `size` bytes."""
    return [
        (tick, data[1:])
        for track in tracks
        for tick, status, data in track
        if status == META and data[0] == kind and len(data) > size
    ]


def _score(midi: MidiFile) -> Score:
    tempi = {0: tempo.DEFAULT_TEMPO} | {
        tick: 6e7 / microseconds
        for tick, data in _meta(midi.tracks, _TEMPO, 3)
        if (microseconds := int.from_bytes(data[:3]))
    }
    ticks = np.array(sorted({0, *(message.tick for track in midi.tracks for message in track)}))
    times = ticks / midi.division
    if midi.smpte:
        times = tempo.integral([(at / midi.division, it / 60) for at, it in tempi.items()], times)
    quarters = dict(zip(ticks.tolist(), times.tolist(), strict=True))

    score = Score(engraved=False, tempi=sorted((quarters[at], it) for at, it in tempi.items()))
    for track in midi.tracks:
        _add_track(score, track, quarters)
    if not score.events and NO_LENGTH in score.warnings:
        score.fault = "none of its notes has a length"
    score.warnings = list(dict.fromkeys(score.warnings))
    for tick, data in _meta(midi.tracks, _KEY, 2):
        # Sequencers write C major where nobody has chosen a key, and major for every signature.
        if abs(sharps := int.from_bytes(data[:1], signed=True)) <= 7:
            score.keys.append(Key(quarters[tick], sharps or None, sharps + 3 if data[1] else None))
    metres = {0.0: (4, 4)} | {
        quarters[tick]: (data[0], 1 << data[1])
        for tick, data in _meta(midi.tracks, _METRE, 2)
        if data[0] and data[1] < 8
    }
    score.metres = [(onset, count, unit) for onset, (count, unit) in sorted(metres.items())]
    score.bars = metre.regular_bars(score.metres, end_of(score.events))
    if len(score.metres) > 1:
        # Notation programs write a pickup as one short bar in a metre of its own.
        (_, count, unit), (second, *full) = score.metres[:2]
        if second <= 4 * count / unit < 4 * full[0] / full[1]:
            score.metres[0] = (0.0, full[0], full[1])
    return score


def _add_track(score: Score, track: list[Message], quarters: dict[int, float]) -> None:
    channels = defaultdict[int, dict[int, list[tuple[int, bool]]]](lambda: defaultdict(list))
    for tick, status, data in track:
        kind, channel = status & 0xF0, status & 0x0F
        if kind in (_NOTE_ON, _NOTE_OFF) and channel != _PERCUSSION:
            channels[channel][data[0]].append((tick, kind == _NOTE_ON and data[1] > 0))
        elif kind == _PITCH_BEND and channel != _PERCUSSION and abs(data[1] - 64) >= _QUARTER_TONE:
            score.warnings.append("pitch bends were ignored")
    names = [data for _, data in _meta([track], _TRACK_NAME, 1)] or [b""]
    for _, keys in sorted(channels.items()):
        events = []
        for pitch, messages in keys.items():
            for start, stop in _notes(messages, track[-1].tick, score.warnings):
                onset, duration = quarters[start], quarters[stop] - quarters[start]
                if duration:
                    events.append(Event(len(score.staves), 0, onset, duration, pitch))
                else:
                    score.warnings.append(NO_LENGTH)
        if events:
            score.events += events
            score.staves.append(names[0].decode(errors="backslashreplace").strip("\0 \t\r\n"))


def _notes(
    messages: list[tuple[int, bool]], end: int, warnings: list[str]
) -> Iterator[tuple[int, int]]:
    """Pair the note-on and note-off messages of one pitch, and yield each note's start and stop.

    Each of `messages` is a tick and whether it is a note-on. `end` is the track's last tick.
    """
    ons, offs = ([tick for tick, is_on in messages if is_on == wanted] for wanted in (True, False))
    # Pairing them in order allows for overlaps, and for a note of no length that is written with
    # its release first.
    if len(ons) == len(offs) and all(map(int.__le__, ons, offs)):
        yield from zip(ons, offs, strict=True)
        return
    # Otherwise one missing or spare release would put every later note out of step.
    start, restruck = None, None
    for tick, is_on in messages:
        if is_on:
            if start is not None and start < tick:
                yield start, (restruck := tick)
            start = tick
        elif start is not None and tick != restruck:
            yield start, tick
            start = None
    if start is not None:
        warnings.append("a note that is never released was held to the end of its track")
        yield start, end
