"""Reading one ABC tune: its fields, and the voices that the fields and the music belong to."""

import re
from collections.abc import Mapping

from melogram.scores.readers.abc import directives, fields, keys
from melogram.scores.readers.abc.keys import Signature
from melogram.scores.readers.abc.macros import Macros
from melogram.scores.readers.abc.music import Music
from melogram.scores.readers.abc.sections import Section, join
from melogram.scores.readers.abc.voice import Voice
from melogram.scores.score import ReadError, Score

# A line's number, its kind and its text. The kind is a field's letter, or one of these two.
Line = tuple[int, str, str]
MUSIC, LEFT_OUT = "music", "left out"

_RELEVANT_FIELDS = frozenset([*"IKLMmPQsTUV", LEFT_OUT])
_MOST_VOICES = 256


class Tune:
    """Builds a score from the lines of a tune.

    A field applies to the current voice. Where there is none, as in the header, it applies to all
    the voices, and to the template that each new voice is copied from.
    """

    def __init__(self, number: str) -> None:
        self._score = Score(number=number)
        self._template = Voice()
        self._voice: Voice | None = None
        self._voices: dict[str, Voice] = {}
        self._declared: dict[str, dict[str, str]] = {}
        self._latest = ""
        self._order: list[str] = []
        self._sections: list[Section] = []
        self._labels: set[str] = set()
        self._music = Music(self._current_voice, self._field, self._warn)
        self._macros = Macros()
        self._header_tempo: tuple[int, str] | None = None
        self._unread_metre = ""
        self._in_body = self._continued = self._breaks_at_bang = False
        self._line = 0

    def read(self, lines: list[Line]) -> Score:
        """The tune's score, which has a fault if the tune cannot be read."""
        score = self._score
        try:
            for index, (self._line, kind, text) in enumerate(lines):
                if kind == MUSIC:
                    self._read_music(text)
                elif kind in _RELEVANT_FIELDS:
                    if kind == "P" and self._begins_section(text, lines, index):
                        self._end_section()
                    self._field(kind, text)
            self._sections.append(self._section())
        except ReadError as error:
            score.fault = f"line {self._line}: {error}"
            return score
        listed = dict.fromkeys([*self._order, *self._declared])
        names = {it: self._voices[it].name for it in listed if it in self._voices}
        join(score, names, self._sections)
        return score

    def _warn(self, text: str) -> None:
        self._score.warnings.append(f"line {self._line}: {text}")

    def _read_music(self, line: str) -> None:
        if not self._in_body:
            raise ReadError("music comes before the K: line, which must end the header")
        begins_line, self._continued = not self._continued, line.endswith("\\")
        if self._breaks_at_bang:
            line = re.sub(r'("[^"]*"|![a-z.]*[h-w][a-z.]*!)|!', lambda it: it[1] or " ", line)
        self._music.read(self._macros.expand(line), begins_line=begins_line)

    def _current_voice(self) -> Voice:
        """Return the voice being read. With no V: field, it is the latest or else the first."""
        if not self._voice:
            self._switch(self._latest or next(iter(self._declared), "1"), {})
        assert self._voice is not None
        return self._voice

    def _addressed(self) -> list[Voice]:
        return [self._voice] if self._voice else [self._template, *self._voices.values()]

    def _field(self, letter: str, value: str) -> None:
        if letter == "T":
            self._score.title = self._score.title or value
        elif letter == "L":
            for voice in self._addressed():
                voice.unit = fields.unit(value)
        elif letter == "M":
            metre = fields.metre(value)
            self._unread_metre = value if not metre[1] and value.lower() != "none" else ""
            for voice in self._addressed():
                voice.set_metre(metre)
        elif letter == "K":
            self._key(value)
        elif letter == "V":
            name, rest = [*value.split(maxsplit=1), "", ""][:2]
            self._switch(name or "1", keys.settings(rest)[1])
        elif letter == "P":
            self._part(value)
        elif letter == "Q":
            self._tempo(value)
        elif letter == "U":
            self._music.define(value)
        elif letter == "m":
            self._macros.define(value)
        elif letter == "s" and self._voice:
            self._music.align_symbols(self._voice, value)
        elif letter == "I":
            for name, argument in directives.directives(value):
                self._directive(name, argument)
        elif letter == LEFT_OUT:
            self._warn(f"left out, {value}")

    def _key(self, value: str) -> None:
        words, settings = keys.settings(value)
        warnings: tuple[str, ...] = ()
        for voice in self._addressed():
            voice.configure(settings)
            if words:
                key, warnings = keys.key(words, voice.key or Signature())
                voice.set_key(key)
        for warning in warnings:
            self._warn(warning)
        if not self._in_body:
            self._end_header()

    def _end_header(self) -> None:
        self._in_body, template = True, self._template
        if not template.unit:
            template.unit = fields.default_unit(*template.metre)
            if self._unread_metre:
                self._warn(f"M:{self._unread_metre} is not a metre, so the unit was taken as 1/8")
        if self._header_tempo:
            self._line, value = self._header_tempo
            self._tempo(value)

    def _tempo(self, value: str) -> None:
        if not self._in_body:
            # It may count unit note lengths, which only the whole header settles.
            self._header_tempo = (self._line, value)
            return
        voice = self._voice or self._template
        try:
            if tempo := fields.tempo(value, voice.unit):
                voice.part.tempi.append((voice.now, tempo))
        except ReadError as error:
            self._warn(f"{error}, and was left out")

    def _part(self, value: str) -> None:
        if self._in_body:
            voice = self._voice or self._template
            voice.part.sections.append((voice.now, value[:1]))
            self._labels.add(value)
        else:
            self._score.form = fields.form(value)

    def _directive(self, name: str, argument: str) -> None:
        if name in ("score", "staves"):
            order = directives.voice_order(argument)
            begun = self._sections or self._has_music()
            self._order = self._order + order if begun else order + self._order
            # In the body it starts the staves anew. I:score CG, of ABC 2.2, names no voice.
            if len(order) > 1 or not self._declared.keys().isdisjoint(order):
                self._end_section()
        elif name == "MIDI channel" and self._declared and not self._in_body:
            self._switch(next(reversed(self._declared)), {"channel": argument})
        elif name == "linebreak":
            self._breaks_at_bang = "!" in argument
        else:
            directives.follow(name, argument, self._music, self._addressed(), self._warn)

    def _switch(self, name: str, settings: Mapping[str, str]) -> None:
        """Read a V: field, which declares a voice in the header and selects it in the body."""
        if name not in self._declared and len(self._declared) == _MOST_VOICES:
            raise ReadError(f"the tune has more than {_MOST_VOICES} voices")
        declared = self._declared.setdefault(name, {})
        if not self._in_body:
            keys.transpositions(settings)  # A bad setting is reported at its own line.
            declared.update(settings)
            return
        if name not in self._voices:
            voice = self._voices[name] = self._template.for_new_section()
            voice.name = "" if name.isdigit() else name
            voice.configure(declared)
        self._voice, self._latest = self._voices[name], name
        self._voice.configure(settings)

    def _begins_section(self, label: str, lines: list[Line], index: int) -> bool:
        """Whether a P: line is for all the voices: it is new, and a V: comes before any music."""
        # Other labels may name the instrument of the voice that follows.
        is_part = self._score.form or re.fullmatch(r"(?i)(part )?\w\d?", label)
        if label in self._labels or not is_part:
            return False
        for later in range(index + 1, len(lines)):
            _, kind, text = lines[later]
            if kind in (MUSIC, "V", "P"):
                return kind == "V" or text.startswith("[V:")
        return False

    def _end_section(self) -> None:
        """Set aside the music so far, so that all the voices go on from where the longest ends."""
        if self._has_music():
            self._sections.append(self._section())
            self._template = self._template.for_new_section()
            self._voices = {name: voice.for_new_section() for name, voice in self._voices.items()}
            self._voice = None

    def _has_music(self) -> bool:
        return any(voice.part.events for voice in self._voices.values())

    def _section(self) -> Section:
        parts = {name: voice.finish() for name, voice in self._voices.items()}
        return Section(self._template.part, parts)
