"""The bytes of a Standard MIDI File, as tracks of timed events."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from melogram.scores.score import ReadError

META = 0xFF
_END_OF_TRACK = 0x2F


class Message(NamedTuple):
    """A channel message or a meta event. The data of a meta event begin with its type."""

    tick: int
    status: int
    data: bytes


class MidiFile(NamedTuple):
    """A parsed file. `division` is the ticks in a quarter note, or in a second if `smpte`."""

    format: int
    division: float
    smpte: bool
    tracks: list[list[Message]]


def parse(data: bytes) -> MidiFile:
    """Parse a file's header and tracks. Unknown chunks are ignored, as the standard asks."""
    if not data.startswith(b"MThd"):
        raise ReadError("it is not a MIDI file: it does not begin with MThd")
    if len(data) < 14:
        raise ReadError("the file is cut short, within its header")
    at, form, count, division = struct.unpack_from(">IHHh", data, 4)
    if form > 2:
        raise ReadError(f"its header gives the format {form}, and MIDI has only 0, 1 and 2")
    at, tracks = at + 8, list[list[Message]]()
    while len(tracks) < count or data[at : at + 4] == b"MTrk":
        stop = at + 8 + int.from_bytes(data[at + 4 : at + 8])
        if stop > len(data):
            raise ReadError(f"the file is cut short, in track {len(tracks) + 1} of {count}")
        if data[at : at + 4] == b"MTrk":
            tracks.append(list(_messages(data[at + 8 : stop], len(tracks) + 1)))
        at = stop
    frames = -(division >> 8)
    ticks = division if division >= 0 else (division & 0xFF) * {29: 30 / 1.001}.get(frames, frames)
    if not ticks:
        raise ReadError("its header gives no unit of time")
    return MidiFile(form, ticks, division < 0, tracks)


def _quantity(track: bytes, at: int) -> tuple[int, int]:
    """Read a variable-length quantity, and return it with the offset of the next byte.

    Raise IndexError if it is cut short or has more than four bytes.
    """
    value = 0
    for place in range(at, at + 4):
        value = value << 7 | track[place] & 0x7F
        if track[place] < 0x80:
            return value, place + 1
    raise IndexError


def _messages(track: bytes, number: int) -> Iterator[Message]:
    tick = at = running = 0
    try:
        while at < len(track):
            delta, at = _quantity(track, at)
            tick, status = tick + delta, track[at]
            if status == META:
                length, start = _quantity(track, at + 2)
                yield Message(tick, META, track[at + 1 : at + 2] + track[start : start + length])
                at = len(track) if track[at + 1] == _END_OF_TRACK else start + length
            elif status in (0xF0, 0xF7):
                at = sum(_quantity(track, at + 1))
            else:
                if status >= 0x80:
                    running, at = status, at + 1
                data = track[at : (at := at + (1 if 0xC0 <= running < 0xE0 else 2))]
                if not 0 < running < 0xF0 or max(data, default=0) >= 0x80:
                    raise ReadError(f"track {number} has an invalid message at tick {tick}")
                if at <= len(track):
                    yield Message(tick, running, data)
    except IndexError:
        at = len(track) + 1
    if at > len(track):
        raise ReadError(f"track {number} breaks off within a message, after tick {tick}")
