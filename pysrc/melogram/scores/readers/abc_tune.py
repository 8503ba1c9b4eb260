"""The fields and the music of one ABC tune."""

import functools
import re
from dataclasses import replace

from melogram.scores import pitch
from melogram.scores import score as marks
from melogram.scores.readers import abc_fields
from melogram.scores.readers.abc_voice import Voice
from melogram.scores.score import Event, Key, Kind, ReadError, Score, Sign

_LENGTH = r"\d*/*\d*"
_PASSES = r"\d+(?:[,-]\d+)*"
_TOKEN = re.compile(
    rf"""(?P<note>(?:[_^=]+[\d/]*)?[A-Ga-g][,']*{_LENGTH})
    |(?P<space>[\s`)y$\\*#;?@]+|\((?!\d)|\.(?=[-|(])|\[(?="[^"]*"[^\]|]*\|))
    |(?P<field>\[[A-Za-z]:[^\]]*\])
    |(?P<ending>\[{_PASSES})
    |(?P<bar>(?:\[\|\]?|:*\|[\]|]*|::+)[:|]*(?:(?<=\|)\]|:+)?(?:{_PASSES})?)
    |(?P<rest>[zx]{_LENGTH})
    |(?P<tie>-)
    |(?P<broken>>+|<+)
    |(?P<text>"[^"]*")
    |(?P<decoration>![^!|\[\]\s]*!|![Dd]\.?[CcSs]\.?\s?al\s[A-Za-z]+!|\+[^+|\s]*\+|[~.H-WYh-w])
    |(?P<tuplet>\(\d+(?::\d*){{0,2}})
    |(?P<open>\[)|(?P<close>\]{_LENGTH})|(?P<grace>\{{/?)|(?P<graced>\}})
    |(?P<bars>[ZX]\d*)
    |(?P<overlay>&)
    |(?P<linebreak>!)
    |(?P<stray>\d+|.)""",
    re.VERBOSE,
)
_NOTE = re.compile(r"([_^=]*)([\d/]*)([A-Ga-g])([,']*)(.*)")
_PROSE = re.compile(r"[h-tw]{2}|[A-Za-z]{3}[h-tw]\b")
_JUMPS = {
    "segno": Kind.SEGNO,
    "coda": Kind.CODA,
    "dacoda": Kind.TO_CODA,
    "tocoda": Kind.TO_CODA,
    "fine": Kind.FINE,
    **dict.fromkeys(("dc", "dacapo", "dcalfine", "dcalcoda"), Kind.DA_CAPO),
    **dict.fromkeys(("ds", "dalsegno", "dsalfine", "dsalcoda"), Kind.DAL_SEGNO),
}


def is_music(line: str) -> bool:
    """Whether a line that could be free text has a bar line, and nothing that music lacks."""
    plain = "".join(
        "?" if token.lastgroup == "stray" else " " if len(token[0]) > 1 else token[0]
        for token in _TOKEN.finditer(line)
    )
    return "|" in line and "?" not in plain and not _PROSE.search(plain)


@functools.lru_cache(maxsize=1024)
def _length(text: str) -> float:
    above, slash, below = text.partition("/")
    halves, digits = (slash + below).count("/"), below.lstrip("/")
    divisor = int(digits) * 2 ** (halves - 1) if digits else 2**halves
    if not divisor or not int(above or 1):
        raise ReadError(f"{text!r} is not a note length")
    return float(int(above or 1) / divisor)


@functools.lru_cache(maxsize=4096)
def _note(text: str) -> tuple[int, int | None, float, bool]:
    """The written step, the accidental if any, the length, and whether it is a microtone."""
    found = _NOTE.fullmatch(text)
    assert found is not None
    sign, fraction, letter, octaves, length = found.groups()
    step = pitch.step_of(letter, 4 + letter.islower() + octaves.count("'") - octaves.count(","))
    alter = sign.count("^") - sign.count("_") if sign else None
    if alter and fraction:
        alter = round(alter * _length(fraction))
    return step, alter, _length(length), bool(fraction)


class Tune:
    """Takes a tune's lines one at a time, and builds its score."""

    def __init__(self, number: str, defaults: list[tuple[str, str]]) -> None:
        self.score = Score(number=number)
        self.begun = False
        # Until the body begins, this is the pattern for every voice.
        self._voice = self._pattern = Voice()
        self._voices: dict[str, Voice] = {}
        self._declared: dict[str, dict[str, str]] = {}
        self._symbols = {"H": "fermata", "S": "segno", "O": "coda"}
        self._scope = "pitch"
        self._chord: list[Event] | None = None
        self._in_grace = self._continued = False
        self._jumps: list[Kind] = []
        self._line = 0
        for letter, value in defaults:
            self.take(0, value, letter)

    def take(self, line: int, text: str, field: str = "") -> None:
        """Read a line of music, or the value of a field."""
        self._line = line
        try:
            if field:
                self._field(field, text)
            elif not self.begun:
                raise ReadError("music comes before the K: line, which must end the header")
            else:
                self._music(text)
        except ReadError as error:
            self.score.fault = self.score.fault or f"line {line}: {error}"

    def finish(self) -> Score:
        self._place_jumps()
        return self.score

    def _warn(self, text: str) -> None:
        self.score.warnings.append(f"line {self._line}: {text}")

    def _field(self, letter: str, value: str) -> None:
        voice = self._voice
        if letter == "T":
            self.score.title = self.score.title or value
        elif letter == "L":
            voice.unit = abc_fields.unit(value)
        elif letter == "M":
            voice.metre = abc_fields.metre(value)
            if voice.staff == 0:
                self.score.metres.append((voice.now, *voice.metre))
        elif letter == "K":
            self._key(value)
        elif letter == "V":
            self._switch(*value.split(maxsplit=1) or [""])
        elif letter == "P" and self.begun:
            self.score.sections.append((voice.now, value[:1]))
        elif letter == "P":
            self.score.form = abc_fields.form(value)
        elif letter == "U" and (found := re.match(r"(\S)\s*=\s*[!+](.*)[!+]", value)):
            self._symbols[found[1]] = found[2]
        elif letter == "I" and (found := re.match(r"propagate-accidentals[\s=]+(\w+)", value)):
            self._scope = found[1]
        elif letter == "I" and (found := re.match(r"MIDI[\s=]+(transpose|channel)\s+(\S+)", value)):
            voice.configure({"channel" if found[1] == "channel" else "miditranspose": found[2]})

    def _key(self, value: str) -> None:
        voice, (words, settings) = self._voice, abc_fields.settings(value)
        first, self.begun = not self.begun, True
        voice.configure(settings)
        if words:
            voice.key, voice.accidentals = abc_fields.key(words, voice.key), {}
        if first:
            self._switch(next(iter(self._declared), ""))
        if words and self._voice.staff == 0:
            shift = 7 * self._voice.semitones - 12 * self._voice.steps
            _, sharps, tonic = voice.key
            key = Key(voice.now, sharps + shift, None if tonic is None else tonic + shift)
            self.score.keys.append(key)

    def _switch(self, name: str, rest: str = "") -> None:
        settings = abc_fields.settings(rest)[1]
        self._declared[name] = self._declared.get(name, {}) | settings
        if not self.begun:
            return
        if "" in self._voices and not self.score.events:
            # Fields between K: and the first V: were meant for all voices.
            self._pattern = self._voices.pop("")
            del self._declared[""]
            self.score.staves.clear()
        for each, declared in self._declared.items():
            if each not in self._voices:
                voice = replace(self._pattern, staff=len(self._voices), accidentals={}, tuplets=[])
                voice.configure(declared)
                self._voices[each] = voice
                self.score.staves.append("" if each.isdigit() else each)
        self._voice = voice = self._voices[name]
        voice.configure(settings)
        given = voice.settings.get("name") or voice.settings.get("nm")
        self.score.staves[voice.staff] = given or self.score.staves[voice.staff]

    def _music(self, line: str) -> None:
        fresh, self._continued = not self._continued, line.endswith("\\")
        for token in _TOKEN.finditer(line):
            kind, text, voice = token.lastgroup, token[0], self._voice
            if kind == "note" or kind == "rest":
                voice.marks |= marks.LINE_START * fresh
                fresh = False
                self._sound(text, is_note=kind == "note")
            elif kind != "space":
                self._sign(str(kind), text)
        if self._chord is not None or self._in_grace:
            raise ReadError("a chord's [ or a grace note's { is not closed")

    def _sound(self, text: str, *, is_note: bool) -> None:
        voice = self._voice
        if is_note:
            step, alter, length, microtone = _note(text)
            event = Event(voice.staff, voice.layer, 0.0, length)
            sounding = voice.sounding(step, alter, self._scope)
            if not voice.percussion:
                event.pitch, event.step = sounding
            if microtone:
                self._warn(f"the microtone {text} was rounded to a semitone")
        else:
            event = Event(voice.staff, voice.layer, 0.0, _length(text[1:]))
        if self._in_grace:
            return
        if self._chord is None:
            self._play([event])
        else:
            self._chord.append(event)

    def _play(self, chord: list[Event]) -> None:
        self._voice.advance(chord)
        self.score.events += chord

    def _sign(self, kind: str, text: str) -> None:
        voice = self._voice
        if kind in ("bar", "ending"):
            self._bar(text, is_line=kind == "bar")
        elif kind == "tie" and not self._in_grace:
            for event in self._chord[-1:] if self._chord else voice.last:
                event.marks |= marks.TIE_START
        elif kind == "broken" and not self._in_grace:
            voice.break_rhythm(text)
        elif kind in ("decoration", "text"):
            self._decorate(self._symbols.get(text, text))
        elif kind == "tuplet" and not self._in_grace:
            notes, time, count = (int(part or 0) for part in [*text[1:].split(":"), "", ""][:3])
            voice.begin_tuplet(max(notes, 1), time, count)
        elif kind == "open":
            self._chord = []
        elif kind == "close":
            chord, self._chord = self._chord, None
            for event in chord or ():
                event.duration *= _length(text[1:])
            if chord:
                self._play(chord)
        elif kind in ("grace", "graced"):
            self._in_grace = kind == "grace"
        elif kind == "field":
            self._field(text[1], text[3:-1].strip())
        elif kind == "bars":
            self._rest_bars(min(int(text[1:] or 1), 9999))
        elif kind == "overlay":
            voice.overlay()
        elif kind == "stray" and text == '"':
            raise ReadError("a quotation mark is not closed")
        elif kind == "stray":
            self._warn(f"skipped {text!r}, which belongs to no note")

    def _rest_bars(self, count: int) -> None:
        voice = self._voice
        beats, unit = voice.metre if voice.metre[1] else (4, 4)
        for index in range(count):
            if index:
                self._bar("|", is_line=True)
            self._play([Event(voice.staff, voice.layer, 0.0, 4 * beats / unit / voice.length())])

    def _decorate(self, text: str) -> None:
        name, voice = re.sub("[^a-z]", "", text.lower()), self._voice
        if name in ("fermata", "invertedfermata") and text[0] != '"':
            voice.marks |= marks.FERMATA
        elif name in _JUMPS and _JUMPS[name] in (Kind.SEGNO, Kind.CODA):
            self.score.signs.append(Sign(voice.now, _JUMPS[name]))
        elif name in _JUMPS:
            self._jumps.append(_JUMPS[name])

    def _place_jumps(self) -> None:
        """A da capo or a fine is written within the bar at whose end it acts."""
        self.score.signs += [Sign(self._voice.now, kind) for kind in self._jumps]
        self._jumps = []

    def _bar(self, text: str, *, is_line: bool) -> None:
        voice = self._voice
        if self._chord or self._in_grace:
            raise ReadError("a chord's [ or a grace note's { is not closed before the bar line")
        if is_line:
            if voice.marks & marks.FERMATA and voice.last:
                voice.last[0].marks |= marks.FERMATA
                voice.marks &= ~marks.FERMATA
            voice.end_bar()
            self._place_jumps()
        if voice.staff:
            return
        if is_line:
            self.score.bars.append((voice.now, None))
        if text != "|":
            line = text.rstrip("0123456789,-")
            present = {
                Kind.BACKWARD: line.startswith(":") or ":|" in line,
                Kind.FORWARD: line.endswith(":"),
                Kind.DOUBLE_BAR: line in ("||", "|]", "[|"),
            }
            self.score.signs += [Sign(voice.now, kind) for kind in present if present[kind]]
            if passes := abc_fields.passes(text[len(line) :]):
                self.score.signs.append(Sign(voice.now, Kind.ENDING, passes))
