"""The lines of music in an ABC tune: notes, bar lines, decorations and chord symbols."""

import bisect
import re
from collections.abc import Callable, Iterator

from melogram.scores import score as marks
from melogram.scores.readers import notation
from melogram.scores.readers.abc import repeats, tokens
from melogram.scores.readers.abc.chords import chord_symbol
from melogram.scores.readers.abc.tokens import TOKEN
from melogram.scores.readers.abc.voice import Voice
from melogram.scores.score import FREE_METRE, MAX_BARS, NEAR, REST, Event, Kind, ReadError, Sign

_OCTAVE_LINE = re.compile(r"[!+](8v[ab]|15m[ab])\(")


class Music:
    """Reads music into the current voice, and hands inline fields back to the tune.

    Attributes
    ----------
    scope
        Which later notes of its bar an accidental touches: "pitch", "octave" or "not".
    symbols
        The decoration or text that each redefinable symbol stands for.
    """

    def __init__(
        self,
        current_voice: Callable[[], Voice],
        take_field: Callable[[str, str], None],
        warn: Callable[[str], None],
    ) -> None:
        self.scope = "pitch"
        self.symbols = {"H": "!fermata!", "S": "!segno!", "O": "!coda!"}
        self._current_voice, self._take_field, self._warn = current_voice, take_field, warn
        self._chord: list[Event] | None = None
        self._in_grace = False
        # Where the latest line's notes begin among its voice's events.
        self._line_start = 0

    def define(self, value: str) -> None:
        """Take a U: field, such as T = !trill!."""
        found = re.fullmatch(r"([~.H-WYh-w])\s*=\s*(.+)", value)
        if not found:
            raise ReadError(f"U:{value[:40]} does not redefine one of ~, H to W and h to w")
        self.symbols[found[1]] = found[2]

    def read(self, line: str, *, begins_line: bool) -> None:
        """Read a line of music. `begins_line` is False if it continues the line before."""
        current = previous = None
        for token in TOKEN.finditer(tokens.with_bracketed_chords(line)):
            kind = token.lastgroup or ""
            text = token[kind]
            if kind == "field":
                self._take_field(text[1], text[3:-1].strip())
                current = None
                continue
            if current is None:
                current = self._current_voice()
                if current is not previous:
                    previous, self._line_start = current, len(current.part.events)
            if kind == "note":
                step, natural, alter, units, microtone = tokens.note(text)
                event = current.note(step, natural, alter, units, self.scope)
                if microtone:
                    self._warn(f"the microtone {text} was rounded to a semitone")
            elif kind == "rest":
                event = Event(0, current.layer, 0.0, tokens.length(text[1:]))
            else:
                self._sign(current, kind, text)
                continue
            if begins_line:
                current.marks |= marks.LINE_START
                begins_line = False
            if self._in_grace:
                continue
            if self._chord is None:
                current.play([event])
            else:
                self._chord.append(event)
        if self._chord is not None or self._in_grace:
            raise ReadError("a chord's [ or a grace note's { is not closed")

    def _sign(self, voice: Voice, kind: str, text: str) -> None:
        if kind == "bar" or kind == "ending":
            self._bar(voice, text, is_line=kind == "bar")
        elif kind == "tie" and not self._in_grace:
            for event in self._chord[-1:] if self._chord else voice.last:
                event.marks |= marks.TIE_START
        elif kind == "broken" and not self._in_grace:
            if voice.last and len(text) <= 3:
                voice.break_rhythm(text)
            else:
                self._warn(f"skipped {text[:9]!r}, which is no broken rhythm between two notes")
        elif kind in ("decoration", "text"):
            self._decorate(voice, text)
        elif kind == "tuplet" and not self._in_grace:
            self._tuplet(voice, text)
        elif kind == "open":
            if self._chord:
                raise ReadError("a chord's [ is not closed before the next one")
            self._chord = []
        elif kind == "close":
            self._close_chord(voice, text[1:])
        elif kind in ("grace", "graced"):
            self._in_grace = kind == "grace"
        elif kind == "bars":
            self._rest_bars(voice, text)
        elif kind == "named_ending":
            self._warn("an ending has a text and no number, so it is played on every pass")
        elif kind == "overlay":
            voice.overlay(text)
        elif kind == "stray" and text == '"':
            raise ReadError("a quotation mark is not closed")
        elif kind == "stray":
            self._warn(f"skipped {text[:20]!r}, which belongs to no note")

    def _close_chord(self, voice: Voice, length: str) -> None:
        chord, self._chord = self._chord, None
        if chord:
            for event in chord:
                event.duration *= tokens.length(length)
            voice.play(chord)

    def _tuplet(self, voice: Voice, text: str) -> None:
        figures = [*text[1:].split(":"), "", ""][:3]
        if max(map(len, figures)) > 3:
            raise ReadError(f"{text[:20]!r} is not a tuplet")
        notes, time, count = (int(figure or 0) for figure in figures)
        if not notes or (notes == 1 and not time):
            self._warn(f"skipped {text!r}, which is not a tuplet")
            return
        if notes > 9 and not time:
            self._warn(f"the tuplet {text} does not say in what time, and was read like (9")
        voice.begin_tuplet(notes, time, count)

    def _rest_bars(self, voice: Voice, text: str) -> None:
        count = float(text[1:] or 1)
        if voice.bar + count > MAX_BARS:
            raise ReadError(f"the rest {text[:20]} takes the tune past {MAX_BARS:,} bars")
        if voice.metre == FREE_METRE:
            self._warn(f"the rest {text} has no metre, and was read as in 4/4")
        beats, beat = voice.metre if voice.metre[1] else (4, 4)
        for index in range(int(count)):
            if index:
                self._bar(voice, "|", is_line=True)
            voice.play([Event(0, voice.layer, 0.0, 4 * beats / beat / voice.unit)])

    def _decorate(self, voice: Voice, text: str, note: Event | None = None, end: float = 0) -> None:
        """Apply a decoration or a quoted text to the next note, or to a `note` that has been read.

        In the second case, `end` is the end of that note's bar.
        """
        text = self.symbols.get(text, text)
        meaning, onset = _meaning(text, voice), note.onset if note else voice.now
        if isinstance(meaning, str):
            voice.part.chords.append((onset, meaning))
        elif meaning is not None and (meaning.opens or note):
            voice.part.signs.append(Sign(onset if meaning.opens else end, meaning))
        elif meaning is not None:
            voice.jumps.append(meaning)
        elif _is_fermata(text):
            (note or voice).marks |= marks.FERMATA
        elif _OCTAVE_LINE.match(text):
            self._warn(f"{text} is not standard ABC, and its notes were left in their octave")

    def align_symbols(self, voice: Voice, value: str) -> None:
        """Take an s: field, whose symbols belong in turn to the notes of the line before it."""
        for text, note, bar_end in _aligned(value, voice, self._line_start):
            self._decorate(voice, text, note, bar_end)

    def _bar(self, voice: Voice, text: str, *, is_line: bool) -> None:
        if self._chord or self._in_grace:
            raise ReadError("a chord's [ or a grace note's { is not closed before the bar line")
        if is_line:
            if voice.marks & marks.FERMATA and voice.last:
                voice.last[0].marks |= marks.FERMATA
                voice.marks &= ~marks.FERMATA
            if not voice.end_bar():
                self._warn("an overlay is longer than the bar that it lies over")
        if text != "|":
            signs = voice.part.signs
            for sign in repeats.bar_signs(text, voice.now):
                if sign.kind == Kind.FORWARD and sign in signs[-3:] and not voice.layer:
                    self._warn("a repeat is begun twice in one place, and was read as one")
                elif sign.kind == Kind.ENDING:
                    voice.begin_ending(is_first=1 in sign.numbers)
                signs.append(sign)


def _meaning(text: str, voice: Voice) -> str | Kind | None:
    """The chord symbol or the jump that a decoration or a quoted text stands for, if any."""
    if text[0] == '"':
        if symbol := chord_symbol(text[1:-1], voice.shift.fifths):
            return symbol
        if all(map(chord_symbol, text[1:-1].lstrip("^_<>@").strip("()").split())):
            return None
    return notation.jump_in(re.sub("[^A-Za-z]", "", text).replace("dacoda", "tocoda"))


def _is_fermata(text: str) -> bool:
    return text[0] != '"' and re.sub("[^a-z]", "", text.lower()) in ("fermata", "invertedfermata")


def _aligned(value: str, voice: Voice, start: int) -> Iterator[tuple[str, Event, float]]:
    """Each symbol of an s: field with its note and the end of that note's bar.

    A * passes over a note, and a | over the rest of a bar.
    """
    events = (event for event in voice.part.events[start:] if event.pitch != REST)
    notes = iter({(event.layer, event.onset): event for event in events}.values())
    ends, bar_end, earliest = [*voice.bar_starts[1:], voice.now], 0.0, 0.0
    for word in re.findall(r'\||(?:"[^"]*"|[^\s"|*])+|\*', value):
        if word == "|":
            earliest = bar_end
            continue
        event = next((note for note in notes if note.onset > earliest - NEAR), None)
        if event is None:
            return
        bar_end = ends[min(bisect.bisect(ends, event.onset + NEAR), len(ends) - 1)]
        for token in TOKEN.finditer(word):
            yield token[0], event, bar_end
