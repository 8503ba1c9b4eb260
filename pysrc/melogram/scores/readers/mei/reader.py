"""MEI 3, 4 and 5, in common Western notation.

It is read in four steps. `edition` chooses the text, `part` and `rhythm` find the bars and the time
within each, this module lays the bars end to end, and `notes` finds the pitches.
"""

from fractions import Fraction
from itertools import pairwise
from xml.etree.ElementTree import Element

from melogram.scores.readers import chord_symbols, markup, notation
from melogram.scores.readers.mei import edition
from melogram.scores.readers.mei.notes import Notes
from melogram.scores.readers.mei.part import BAR_LINES, Part
from melogram.scores.readers.mei.rhythm import Bar, value_of
from melogram.scores.readers.mei.staves import Staff
from melogram.scores.score import Kind, ReadError, Score, Sign
from melogram.scores.unfolding import belongs_to


def read(data: bytes) -> list[Score]:
    """One score for each movement (<mdiv>) of the file."""
    root = markup.parse(data)
    if root.tag.removeprefix(edition.NAMESPACE) not in ("mei", "meiCorpus", "music"):
        raise ReadError(f"it is not MEI: its root element is <{root.tag}>")
    try:
        edition.reduce_to_main_text(root)
        scores = [
            _movement(movement, _title(document))
            for document in list(root.iter("mei")) or [root]
            for movement in document.iterfind(".//body//mdiv")
            if movement.find("score") is not None or movement.find("parts") is not None
        ]
    except RecursionError:
        raise ReadError("its elements, or its copies of copies, are nested too deeply") from None
    if not scores:
        raise ReadError("it has no <score> and no <parts> in its <body>")
    for number, score in enumerate(scores, 1):
        score.number = str(number)
    return scores


def _title(document: Element) -> str:
    title = document.find("meiHead//title")
    return "" if title is None else " ".join((title.text or "").split()) or markup.words(title)


def _movement(movement: Element, title: str) -> Score:
    """Read a movement's score, or else its parts. If that fails, the result has its `fault` set."""
    score = Score(title=title)
    try:
        parts = [Part(it) for it in movement.findall("score") or movement.findall("parts/part")]
        in_step = len({len(part.bars) for part in parts}) == 1
        for group in [parts] if in_step else [[part] for part in parts]:
            _lay_out(group)
        for part in parts:
            notes = Notes(part)
            score.events += notes.events(len(score.staves))
            score.staves += part.names.values()
            is_first = not score.bars
            for bar in part.bars:
                with markup.place(bar.name):
                    _directions(score, bar, notes, is_first=is_first)
                    if is_first:
                        _add_structure(score, bar, next(iter(part.names), ""))
            if is_first:
                _form(score, part)
            score.warnings += dict.fromkeys(part.warnings)
    except ReadError as error:
        return Score(title=title, fault=str(error))
    score.chords = chord_symbols.sequence(score.chords)
    return score


def _lay_out(parts: list[Part]) -> None:
    """Give each bar its start and its length. A whole-bar rest takes the length of its bar."""
    start = Fraction(0)
    for bars in zip(*(part.bars for part in parts), strict=True):
        ends: dict[tuple[Bar, str], Fraction] = {}
        note_ends: dict[tuple[Bar, str], Fraction] = {}
        for bar in bars:
            for (staff, _), items in bar.layers.items():
                for found, among in ((ends, items), (note_ends, [it for it in items if it.sounds])):
                    if among and (end := among[-1].offset + among[-1].length):
                        found[bar, staff] = max(end, found.get((bar, staff), end))
        lengths = {ends[staff] for staff in note_ends or ends} or {_silence(bars[0])}
        length = notation.bar_length(
            lengths, bars[0].full, float(max(note_ends.values(), default=0))
        )
        for bar in bars:
            bar.start, bar.length = start, length
        start += length


def _silence(bar: Bar) -> Fraction:
    """The length of a bar in which every staff has a bar's rest."""
    with markup.place(bar.name):
        stated = [value for rest in bar.element.iter("mRest") if (value := value_of(rest))]
    if stated and (not bar.full or bar.element.get("metcon") == "false"):
        return max(stated)
    return (bar.full or Fraction(4)) if bar.layers else Fraction(0)


def _add_structure(score: Score, bar: Bar, top: str) -> None:
    """Record a bar with its metre, key and repeat signs. The key is that of the staff `top`."""
    start, stop = float(bar.start), float(bar.start + bar.length)
    score.bars.append((start, bar.number))
    if bar.metre != (score.metres[-1][1:] if score.metres else (0, 0)):
        score.metres.append((start, *bar.metre))
    score.signs += [Sign(start, kind) for kind in bar.left] + [Sign(stop, it) for it in bar.right]
    if bar.ending:
        score.signs.append(Sign(start, Kind.ENDING, bar.ending))
    if (staff := bar.staves.get(top)) is None:
        return
    _key(score, start, staff)
    for item in (it for (n, _), items in bar.layers.items() if n == top for it in items):
        onset = float(bar.start + item.offset)
        if item.element.tag == "keySig":
            _key(score, onset, staff.after(item.element))
        elif item.element.tag == "barLine":
            score.signs += [
                Sign(onset, it) for it in BAR_LINES.get(item.element.get("form", ""), ())
            ]
            if bar.element.get("n") is None:
                score.bars.append((onset, None))


def _key(score: Score, onset: float, staff: Staff) -> None:
    key = staff.transposition.key(onset, staff.sharps, staff.tonic)
    if key[1:] != (score.keys[-1][1:] if score.keys else (None, None)):
        score.keys.append(key)


def _directions(score: Score, bar: Bar, notes: Notes, *, is_first: bool) -> None:
    """Record a bar's tempi and chord symbols, and its jumps if it is in the first part."""
    for control in bar.controls:
        if control.tag not in ("scoreDef", "tempo", "harm", "dir", "repeatMark"):
            continue
        words, onset = _words(control), float(notes.onset_of(control, bar))
        if control.tag == "harm":
            if control.find(".//fb") is None:
                staff = bar.staves.get(control.get("staff", ""), Staff())
                text = chord_symbols.text_of(words, staff.transposition.fifths)
                score.chords.append((onset, text))
            continue
        if tempo := _tempo(control, bar, words):
            score.tempi.append((onset, tempo))
        kind = notation.jump_in(words)
        kind = notation.jump_in(control.get("func", "")) if kind is None else kind
        if kind is not None and is_first:
            score.signs.append(Sign(onset if kind.opens else float(bar.start + bar.length), kind))


def _words(control: Element) -> str:
    """A control event's text, with each <symbol> as its SMuFL character."""
    if control.tag == "scoreDef":
        return ""
    for symbol in control.iter("symbol"):
        code = symbol.get("glyph.num", "").upper().removeprefix("U+").removeprefix("#X")
        if len(code) == 4 and set(code) <= set("0123456789ABCDEF") and code.startswith("E"):
            symbol.text = chr(int(code, 16))
    return markup.words(control)


def _tempo(element: Element, bar: Bar, words: str) -> float | None:
    """Return an element's tempo in quarter notes a minute, or None if it gives no number.

    The beat of @midi.bpm is a quarter note, and that of @mm is by default the metre's lower figure.
    """
    if "midi.bpm" in element.attrib:
        return float(markup.number(element.get("midi.bpm"), "@midi.bpm"))
    if microseconds := markup.number(element.get("midi.mspb", "0"), "@midi.mspb"):
        return float(60_000_000 / microseconds)
    if "mm" not in element.attrib or ("mm.unit" not in element.attrib and notation.tempo_in(words)):
        return notation.tempo_in(words)
    beat = value_of(Element("note"), element.get("mm.unit", "")) or bar.beat
    dots = markup.integer(element.get("mm.dots", "0"), "@mm.dots", 0, 8)
    return float(markup.number(element.get("mm"), "@mm") * notation.dotted(beat, dots))


def _form(score: Score, part: Part) -> None:
    """Turn expansions into an order of sections, and drop the repeat signs that they replace."""
    if not (order := part.order()):
        return
    leaps = [pair for pair in pairwise([-1, *order, len(part.bars)]) if pair[1] != pair[0] + 1]
    cuts = {0, *(last + 1 for last, _ in leaps), *(first for _, first in leaps)} - {len(part.bars)}
    score.sections = [(float(part.bars[cut].start), str(cut)) for cut in sorted(cuts)]
    score.form = [str(index) for index in order if index in cuts]
    spans = [(float(it.start), float(it.start + it.length)) for it in part.expanded]
    score.signs = [it for it in score.signs if not any(belongs_to(it, *span) for span in spans)]
