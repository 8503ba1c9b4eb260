"""The directives of ABC that change notes, written after %% or I:. The rest are for printing."""

import re
from collections.abc import Callable, Iterator

from melogram.scores.readers.abc import keys
from melogram.scores.readers.abc.music import Music
from melogram.scores.readers.abc.voice import Voice
from melogram.scores.readers.notation import Transposition
from melogram.scores.score import ReadError

_DIRECTIVE = re.compile(r"(midi[\s=]+)?([\w-]*)[\s=]*(.*)", re.DOTALL | re.IGNORECASE)
_RETUNING = {"pitchbend", "snt", "temperament", "temperamentequal", "temperamentlinear"}
_MIDDLE_C = 60


def directives(value: str) -> Iterator[tuple[str, str]]:
    """The name and the argument of each directive in an I: field, as in ('MIDI channel', '10')."""
    for each in re.split(r"\s(?=MIDI\s*=)", value):
        midi, name, argument = _DIRECTIVE.findall(each.strip())[0]
        yield "MIDI " * bool(midi) + name.lower(), argument


def voice_order(argument: str) -> list[str]:
    """The voices that %%score or %%staves lists, from the top down."""
    return re.findall(r"[^\s()\[\]{}|*]+", argument)


def follow(
    name: str, argument: str, music: Music, voices: list[Voice], warn: Callable[[str], None]
) -> None:
    """Apply a directive to the reading of the music, or to the voices that it addresses."""
    first = next(iter(argument.split()), "")
    if name == "propagate-accidentals":
        if first not in ("not", "octave", "pitch"):
            raise ReadError(f"%%{name} needs not, octave or pitch, not {first[:20]!r}")
        music.scope = first
    elif name in ("MIDI nobarlines", "MIDI barlines"):
        music.scope = "not" if name == "MIDI nobarlines" else "pitch"
    elif name == "abc-include":
        raise ReadError(f"I:abc-include is not followed: put the fields of {first} in its place")
    elif name == "transpose" and first != "0":
        warn("%%transpose moves only the printed score, and the notes were left as they are")
    elif name.removeprefix("MIDI ") in _RETUNING or name == "MIDI tuningsystem":
        warn(f"the tuning that %%{name} sets was left out")
    else:
        for voice in voices:
            _adjust(voice, name, argument, first)


def _adjust(voice: Voice, name: str, argument: str, first: str) -> None:
    if name == "octave":
        voice.configure({"octave": first})
    elif name in ("sound", "shift"):
        voice.transpose({"instruction": keys.interval(f"I:{name}", argument)})
    elif name == "clef":
        voice.configure(keys.settings(f"clef={argument}")[1])
    elif name == "MIDI channel":
        voice.configure({"channel": first})
    elif name == "MIDI c":
        semitones = keys.integer("%%MIDI C", first) - _MIDDLE_C
        voice.transpose({"middle C": Transposition.of(semitones)})
    elif name in ("MIDI transpose", "MIDI rtranspose"):
        semitones = keys.integer(f"%%{name}", first)
        if name == "MIDI rtranspose" and "MIDI" in voice.moves:
            semitones += voice.moves["MIDI"].semitones
        voice.transpose({"MIDI": Transposition.of(semitones)})
