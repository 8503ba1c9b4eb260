"""Humdrum **kern.

music21's parser loses notes after nested spine splits and drops phrase marks, so the spines are
followed here. Kern is written at sounding pitch, with every accidental explicit.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from melogram.scores import pitch
from melogram.scores import score as marks
from melogram.scores.readers import chord_symbols, text_of
from melogram.scores.score import REST, UNSPELLED, Event, Key, Kind, ReadError, Score, Sign

_RHYTHM = re.compile(r"(\d+)(?:%(\d+))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
# A duration with no pitch, and with nothing else but beams, slurs and the like, is a rest.
_BARE = re.compile(r"[^A-Za-z#-]*\d([^A-Za-z#-]|[JKLkqQxXy])*")
_CHORD_SPINES: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("**harm", "**rhrm"), chord_symbols.of_harm),
    **dict.fromkeys(("**mxhm", "**jazz", "**irb"), chord_symbols.of_mxhm),
    **dict.fromkeys(("**chord", "**chords", "**roman"), chord_symbols.text_of),
    "**harte": chord_symbols.of_harte,
}
_MARKS = {
    "[": marks.TIE_START,
    "_": marks.TIE_START | marks.TIE_STOP,
    "]": marks.TIE_STOP,
    ";": marks.FERMATA,
    "{": marks.PHRASE_START,
    "}": marks.PHRASE_END,
}
# Humdrum's codes for the voices whose names it shortens.
_VOICES = {"soprn": "soprano", "cant": "cantus", "calto": "alto", "barit": "baritone"}


@dataclass
class _Spine:
    """One spine, or one branch of a split.

    Attributes
    ----------
    staff, kind
        Its staff, or None if it is not **kern; and its exclusive interpretation.
    note_end, chord_end
        When its last note ends; and when its last chord does, if chords have durations.
    passage, strophe
        The number of the strophic passage that it is in, and the label of its own alternative.
    alternative
        Whether it is an alternative to the main text, such as an ossia.
    """

    staff: int | None
    note_end: float = 0.0
    percussion: bool = False
    kind: str = ""
    chord_end: float = 0.0
    passage: int = 0
    strophe: str = ""
    alternative: bool = False


def read(data: bytes) -> list[Score]:
    """Return a score for each set of spines in the file."""
    segments: list[_Segment] = []
    titles = [""]
    for number, line in enumerate(re.split(r"\r\n?|\n", text_of(data)), 1):
        line = line.strip()
        is_open = bool(segments and segments[-1].spines)
        if line.startswith("!!!!SEGMENT") and len(titles) == len(segments):
            titles.append("")
        elif line.startswith("!!!OTL"):
            titles[-1] = titles[-1] or line.partition(":")[2].strip()
        elif line and not line.startswith("!") and (is_open or line.startswith("**")):
            if not is_open:
                segments.append(_Segment())
                titles += [""] * (len(segments) - len(titles))
            try:
                segments[-1].take(line)
            except ReadError as error:
                raise ReadError(f"line {number}: {error}") from None
        elif segments and re.match(r"[=\d]", line):
            raise ReadError(f"line {number}: music after the end (*-) of every spine")
    scores = [
        segment.finish(title, str(index))
        for index, (segment, title) in enumerate(zip(segments, titles, strict=False), 1)
        if segment.score.staves
    ]
    if not scores:
        raise ReadError("it has no **kern spine")
    return scores


class _Segment:
    """The state of reading one set of spines, from its exclusive interpretations to its end."""

    def __init__(self) -> None:
        self.score, self.now = Score(), 0.0
        self.spines: list[_Spine] = []
        self._passages = 0
        # When the last line with a duration began, and the chords on each line since then.
        self._before, self._between = 0.0, list[list[str]]()

    def take(self, line: str) -> None:
        tokens = [token for field in line.split("\t") if (token := field.strip())]
        if not self.spines:
            tokens = line.split()
            self.spines = [_Spine(None) for _ in tokens]
        if len(tokens) != len(self.spines):
            raise ReadError(
                f"{len(tokens)} field(s) for {len(self.spines)} spine(s); tabs must part them"
            )
        if line.startswith("*"):
            self._interpret(tokens)
        elif line.startswith("="):
            self._spread_chords()
            self._bar(tokens[0])
        else:
            self._read_data(tokens)

    def finish(self, title: str, number: str) -> Score:
        """Return the score. The staves are reversed, since spines run from the lowest up."""
        self._spread_chords()
        score = self.score
        score.chords = chord_symbols.sequence(score.chords)
        for event in score.events:
            event.staff = len(score.staves) - 1 - event.staff
        # An expansion list already has the repeats in it.
        signs = [] if score.form else score.signs
        return replace(score, staves=score.staves[::-1], title=title, number=number, signs=signs)

    def _read_data(self, tokens: list[str]) -> None:
        layers: dict[int, int] = {}
        timed = graced = False
        chords: list[tuple[_Spine, str]] = []
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.staff is None:
                if token != "." and spine.kind in _CHORD_SPINES:
                    chords.append((spine, token))
                elif spine.kind == "**recip" and (length := _duration(token)):
                    spine.note_end, timed = self.now + length, True
                continue
            layer = layers[spine.staff] = layers.get(spine.staff, -1) + (not spine.alternative)
            if token == ".":
                continue
            notes = _notes(token)
            for duration, midi, step, flags in () if spine.alternative else notes:
                midi = REST if spine.percussion else midi
                event = Event(spine.staff, layer, self.now, duration, midi, step, flags)
                self.score.events.append(event)
            if notes[0][0]:
                spine.note_end, timed = self.now + notes[0][0], True
            else:
                graced = True
        if chords or self._between or not timed:
            self._read_chords(chords, on_note=timed or graced)
        # A line lasts until some note ends, unless a grace note is still to be followed.
        if timed and not graced:
            ends = (spine.note_end for spine in self.spines if spine.note_end > self.now + 1e-9)
            self._before, self.now = self.now, min(ends, default=self.now)

    def _read_chords(self, chords: list[tuple[_Spine, str]], *, on_note: bool) -> None:
        """Record the chord symbols on a line.

        If no note begins on the line, a chord follows the last one if that has a duration.
        Otherwise it waits for `_spread_chords`.
        """
        waiting = []
        for spine, token in chords:
            rhythm = re.match(r"[\d%]*\.*", token)
            length = rhythm[0] if rhythm else ""
            text = _CHORD_SPINES[spine.kind](token[len(length) :])
            if on_note or self._before < spine.chord_end < self.now:
                onset = self.now if on_note else spine.chord_end
                spine.chord_end = onset + (_duration(length) or 0.0)
                self.score.chords.append((onset, text))
            else:
                waiting.append(text)
        if on_note:
            self._spread_chords()
        else:
            self._between.append(waiting)

    def _spread_chords(self) -> None:
        """Time the chords on lines with no note, by dividing the preceding line's time equally."""
        share = (self.now - self._before) / (len(self._between) + 1)
        for index, texts in enumerate(self._between, 1):
            self.score.chords += [(self._before + index * share, text) for text in texts]
        self._before, self._between = self.now, []

    def _bar(self, token: str) -> None:
        number = re.search(r"\d{1,9}", token)
        self.score.bars.append((self.now, int(number[0]) if number else None))
        if re.search(r":[|!]", token):
            self.score.signs.append(Sign(self.now, Kind.BACKWARD))
        if re.search(r"[|!]:", token):
            self.score.signs.append(Sign(self.now, Kind.FORWARD))

    def _interpret(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        for index, (spine, token) in enumerate(zip(self.spines, tokens, strict=True)):
            if token == "*v" and index and tokens[index - 1] == "*v":
                spines[-1] = _joined(spines[-1], spine)
            elif token != "*-":
                spines.append(spine)
            if token == "*^":
                spines.append(replace(spine))
            elif token == "*+":
                spines.append(_Spine(None))
            elif token.startswith("**"):
                spine.kind, spine.staff = token.lower(), None
                if spine.kind == "**kern":
                    spine.staff = len(self.score.staves)
                    self.score.staves.append("")
                elif spine.kind == "**mens":
                    self.score.warnings.append("a spine of mensural notation (**mens) was left out")
            elif token.startswith(("*S/", "*S-", "*strophe", "*Xstrophe", "*ossia", "*Xossia")):
                self._strophe(spine, token)
            elif spine.staff is not None and not spine.alternative:
                self._tandem(spine, spine.staff, token)
        swapped = [index for index, token in enumerate(tokens) if token == "*x"]
        if len(swapped) == 2 and len(spines) == len(tokens):
            one, other = swapped
            spines[one], spines[other] = spines[other], spines[one]
        self.spines = spines
        _choose_strophes(spines)

    def _strophe(self, spine: _Spine, token: str) -> None:
        if token == "*strophe":
            spine.passage = self._passages = self._passages + 1
        elif token in ("*S-", "*Xstrophe", "*Xossia"):
            spine.passage, spine.strophe = 0, ""
        elif token != "*S/fin":
            spine.strophe = token.removeprefix("*").removeprefix("S/").lower()

    def _tandem(self, spine: _Spine, staff: int, token: str) -> None:
        score = self.score
        if found := re.match(r"\*M(\d[\d+]{0,40})/(\d{1,9})", token):
            count = sum(map(int, re.findall(r"\d+", found[1])))
            breves = not int(found[2])
            score.metres.append((self.now, count << len(found[2]) * breves, int(found[2]) or 1))
        elif found := re.match(r"\*MM(\d+(?:\.\d+)?)", token):
            score.tempi.append((self.now, float(found[1])))
        elif token in ("*MX", "*M?"):
            score.metres.append((self.now, 0, 0))
        elif found := re.fullmatch(r"\*k\[(.*)\]", token):
            self._key(sharps=found[1].count("#") - found[1].count("-"))
        elif found := re.match(r"\*([A-Ga-g])(#*)(-*):", token):
            self._key(tonic=pitch.fifths_of(found[1], len(found[2]) - len(found[3])))
        elif token.startswith("*clef"):
            spine.percussion = token.startswith("*clefX")
        elif token.startswith('*I"'):
            score.staves[staff] = token[3:].strip()
        elif found := re.fullmatch(r"\*I([a-z]\w*)", token):
            score.staves[staff] = score.staves[staff] or _VOICES.get(found[1], found[1])
        elif found := re.fullmatch(r"\*>\[(.*)\]", token):
            score.form = [label.strip() for label in found[1].split(",")]
        elif token.startswith("*>") and "[" not in token:
            score.sections.append((self.now, token[2:]))

    def _key(self, sharps: int | None = None, tonic: int | None = None) -> None:
        keys = self.score.keys
        last = keys[-1] if keys else Key(-1.0, None)
        if last.onset == self.now:
            tonic = keys.pop().tonic if tonic is None else tonic
        elif sharps is not None and sharps == last.sharps:
            return
        keys.append(Key(self.now, last.sharps if sharps is None else sharps, tonic))


def _joined(one: _Spine, other: _Spine) -> _Spine:
    """Join two branches of a spine. Where an ossia joins the main text, the main text goes on."""
    if one.alternative != other.alternative:
        main = other if one.alternative else one
        return replace(main, strophe="")
    return replace(one, note_end=max(one.note_end, other.note_end))


def _choose_strophes(spines: list[_Spine]) -> None:
    """Mark the spines that are alternatives to the main text.

    The main text of a passage is the strophe labelled 'sic', or else the first that is no ossia.
    """
    for spine in spines:
        place = spine.staff, spine.passage
        rivals = (it.strophe for it in spines if spine.strophe and (it.staff, it.passage) == place)
        labels = [label for label in rivals if label and not label.startswith("ossia")]
        main = "sic" if "sic" in labels else next(iter(labels), "")
        spine.alternative = spine.strophe != main


def _duration(token: str) -> float | None:
    """The quarter notes that a token's rhythm gives, if it has one."""
    if not (rhythm := _RHYTHM.search(token)):
        return None
    if len(rhythm[0]) > 24:
        raise ReadError(f"{token[:24]!r}... is not a duration")
    whole = 1 / int(rhythm[1]) if int(rhythm[1]) else 2.0 ** min(len(rhythm[1]), 8)
    return 4 * whole * int(rhythm[2] or 1) * (2 - 0.5 ** token.count("."))


@functools.lru_cache(maxsize=1 << 14)
def _notes(token: str) -> list[tuple[float, int, int, int]]:
    """The duration, pitch, step and marks of each note of a token. A grace note is a rest of 0."""
    notes: list[tuple[float, int, int, int]] = []
    for part in token.split():
        written, letters = _duration(part), _PITCH.search(part)
        silent = "r" in part or (not letters and ("R" in part or bool(_BARE.fullmatch(part))))
        grace = "q" in part or "Q" in part
        if not (letters or silent) or (not silent and len(_PITCH.findall(part)) > 1):
            raise ReadError(f"{part!r} is neither a note nor a rest")
        duration = 0.0 if grace else notes[0][0] if notes else 1.0
        if written is not None and not grace:
            duration = written
        flags = functools.reduce(int.__or__, (_MARKS.get(sign, 0) for sign in part))
        if silent or grace or not letters:
            notes.append((duration, REST, UNSPELLED, flags))
        else:
            octave = 3 + len(letters[0]) if letters[1].islower() else 4 - len(letters[0])
            step = pitch.step_of(letters[1], octave)
            alter = part.count("#") - part.count("-")
            notes.append((duration, pitch.natural(step) + alter, step, flags))
    return notes
