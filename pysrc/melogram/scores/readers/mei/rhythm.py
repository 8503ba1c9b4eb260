"""The time of everything in MEI's layers: note values, tuplets, rests and repeat signs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from melogram.scores.metre import is_compound
from melogram.scores.readers import markup, notation
from melogram.scores.readers.mei.edition import ID, targets
from melogram.scores.readers.mei.staves import Staff
from melogram.scores.score import Kind, Metre, ReadError

MAX_REPEATED = 1_000_000
# Time stamps are rounded, often to two decimal places.
NEAR = Fraction(1, 50)
_ZERO = Fraction(0)
_VALUES = {str(2**power): Fraction(4, 2**power) for power in range(12)}
_VALUES |= {"breve": Fraction(8), "long": Fraction(16), "maxima": Fraction(32)}
_GROUPS = {"beam", "tuplet", "bTrem", "fTrem", "graceGrp", "clefGrp", "ligature"}
_EVENTS = {"note", "chord", "rest", "space"}
_BAR_RESTS = {"mRest", "mSpace", "multiRest"}
_REPEATS = {"beatRpt", "halfmRpt", "mRpt", "mRpt2", "multiRpt"}
_SIGNS = {"clef", "keySig", "barLine", "meterSig", "meterSigGrp", "staffDef", "scoreDef"}
_MUTE = {"sb", "pb", "cb", "colLayout", "pad", "custos", "artic", "midi", "anchoredText", "curve"}
_MUTE |= {"line", "rend", "div", "divLine", "verse", "syl", "dir", "dynam", "gap"}


@dataclass(eq=False, slots=True)
class Item:
    """A note, a chord, a rest or a sign in a layer.

    Attributes
    ----------
    value, scale
        The written length in quarter notes, or None if it is not given; and what tuplets, a
        tremolo or being a grace note multiply it by.
    offset
        The time from the start of its bar.
    original
        The item that this one plays again, if it stands for a repeat sign.
    """

    element: Element
    staff: Staff
    value: Fraction | None
    scale: Fraction = Fraction(1)
    cue: bool = False
    offset: Fraction = _ZERO
    original: "Item | None" = None

    @property
    def length(self) -> Fraction:
        return self.value * self.scale if self.value else _ZERO

    @property
    def sounds(self) -> bool:
        return self.element.tag in ("note", "chord")


@dataclass(eq=False)
class Bar:
    """A measure. `layers` are keyed by staff and layer number, and `staves` by staff number."""

    element: Element
    name: str
    number: int | None
    metre: Metre
    staves: dict[str, Staff]
    layers: dict[tuple[str, str], list[Item]] = field(default_factory=dict)
    controls: list[Element] = field(default_factory=list)
    ending: tuple[int, ...] = ()
    left: tuple[Kind, ...] = ()
    right: tuple[Kind, ...] = ()
    start: Fraction = _ZERO
    length: Fraction = _ZERO

    @property
    def beat(self) -> Fraction:
        """The unit of time stamps, which is the metre's lower figure."""
        return Fraction(4, self.metre[1] or 4)

    @property
    def full(self) -> Fraction:
        """The length that the metre gives it: 0 in free metre."""
        return self.metre[0] * self.beat

    def offset_of(self, stamp: str) -> Fraction:
        """The time from the bar's start to a time stamp, in which the first beat is 1."""
        offset = max(markup.number(stamp, "the time stamp") - 1, _ZERO) * self.beat
        # Some encoders count the beats of a pickup as those at the end of a full bar.
        if not self.start and 0 < self.length <= offset < self.full:
            return max(offset - (self.full - self.length), _ZERO)
        return offset


def value_of(element: Element, written: str = "") -> Fraction | None:
    """The quarter notes that @dur and the dots give. `written` stands in for a missing @dur."""
    if not (names := element.get("dur", written).split()):
        return None
    if unknown := [name for name in names if name not in _VALUES]:
        raise ReadError(f"the duration {unknown[0]!r} is not a note value of common notation")
    dots = element.get("dots")
    count = markup.integer(dots, "@dots", 0, 8) if dots else len(element.findall("dot"))
    return notation.dotted(sum((_VALUES[it] for it in names[1:]), _VALUES[names[0]]), count)


class Rhythm:
    """Reads the layers of one part, bar by bar, and then gives their items their times."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._last_value: dict[tuple[str, str], str] = {}
        self._tuplets = defaultdict[Item, list[tuple[Fraction, set[Item]]]](list)
        self._inherited: set[Item] = set()
        self._repeated = 0
        # Each staff's pulses to a quarter note, as its first note shows them.
        self._ppq: dict[str, Fraction] = {}

    def items(self, group: Element, voice: tuple[str, str], staff: Staff) -> list[Item]:
        """The items in a layer, or in a group within one."""
        items: list[Item] = []
        for child in group:
            if child.tag in _GROUPS:
                items += self.items(child, voice, staff)
            elif child.tag in _EVENTS:
                items.append(self._event(child, voice, staff))
            elif child.tag in _BAR_RESTS | _REPEATS | _SIGNS:
                items.append(Item(child, staff, _ZERO))
            elif child.tag == "dot" and items and items[-1].value:
                items[-1].value = notation.dotted(items[-1].value, 1)
            elif child.tag not in _MUTE:
                raise ReadError(f"<{child.tag}> in a layer is not read")
        if group.tag == "tuplet":
            self._shorten(items, group)
        for item in items:
            item.cue |= group.get("cue") == "true"
            if group.tag == "graceGrp":
                item.scale = _ZERO
            elif group.tag == "fTrem":
                # Each of its two notes is written with the length of the whole tremolo.
                item.scale /= 2
        return items

    def _event(self, element: Element, voice: tuple[str, str], staff: Staff) -> Item:
        holders = [element, *element.iterfind("note")]
        item = Item(element, staff, None, cue=element.get("cue") == "true")
        ppq = staff.ppq or self._ppq.get(voice[0], _ZERO)
        timed = next((each for each in holders if "dur" in each.attrib), None)
        if "grace" in element.attrib or all(it.get("grace") for it in holders[1:] or holders):
            item.value = item.scale = _ZERO
        elif timed is not None:
            item.value, self._last_value[voice] = value_of(timed), timed.get("dur", "")
            if timed is not element and "dots" in element.attrib:
                item.value = value_of(element, self._last_value[voice])
            if "dur.ppq" in element.attrib and item.value:
                self._ppq.setdefault(voice[0], _pulses(element) / item.value)
        elif "dur.ppq" in element.attrib and ppq > 0:
            item.value = _pulses(element) / ppq
        elif element.tag != "space":
            item.value = value_of(element, staff.duration or self._last_value.get(voice, ""))
            if item.value is None:
                raise ReadError(f"a <{element.tag}> has no duration (@dur)")
            if not staff.duration:
                self._inherited.add(item)
        if "num" in element.attrib and "numbase" in element.attrib:
            self._shorten([item], element)
        return item

    def _shorten(self, items: list[Item], mark: Element) -> None:
        """Apply a tuplet's ratio to some items, unless another mark for that tuplet has."""
        if not (items := [item for item in items if item.length]):
            return
        ratio, members = _ratio(items, mark), set(items)
        # Two notes of a triplet are not a triplet within it, but its mark that ends too soon.
        partial = sum((item.value or _ZERO for item in items), _ZERO).numerator % ratio.denominator

        def repeats(own: Fraction, others: set[Item]) -> bool:
            return others == members or (own == ratio and bool(others < members or partial))

        if all(any(repeats(*marked) for marked in self._tuplets[item]) for item in items):
            return
        for item in items:
            item.scale *= ratio
            self._tuplets[item].append((ratio, members))

    def time(self, bars: list[Bar]) -> None:
        """Apply tuplet spans, write out repeat signs and give each item its offset."""
        voices = defaultdict[tuple[str, str], list[Item]](list)
        places: dict[str | None, tuple[list[Item], int]] = {}
        for bar in bars:
            for voice, items in bar.layers.items():
                for item in items:
                    place = voices[voice], len(voices[voice])
                    places |= {each.get(ID): place for each in item.element.iter()}
                    voices[voice].append(item)
        for index, bar in enumerate(bars):
            with markup.place(bar.name):
                for span in bar.controls:
                    if span.tag == "tupletSpan":
                        self._shorten(_spanned(span, bar, places), span)
                for voice, items in bar.layers.items():
                    self._shorten_marked(items)
                    self._fit_inherited(items, bar)
                    self._fill_spaces(items, bar)
                    bar.layers[voice] = self._placed(bars, index, voice)

    def _shorten_marked(self, items: list[Item]) -> None:
        """Apply the usual ratio to tuplets that are marked only by @tuplet, which gives none."""
        group: list[Item] = []
        for item in items:
            mark = item.element.get("tuplet", "")
            group = [item] if mark.startswith("i") and not group else group and [*group, item]
            if mark.startswith("t"):
                if not any(self._tuplets[member] for member in group):
                    self._shorten(group, Element("tuplet"))
                group = []

    def _fit_inherited(self, items: list[Item], bar: Bar) -> None:
        """Shorten the last note that inherited its duration, if it overfills the bar."""
        if inherited := [item for item in items if item in self._inherited]:
            last, excess = inherited[-1], sum(item.length for item in items) - bar.full
            if bar.full and 0 < excess < last.length:
                last.value = (last.length - excess) / last.scale
                self.warnings.append(f"{bar.name}: a note with no @dur was made to fit the bar")

    def _fill_spaces(self, items: list[Item], bar: Bar) -> None:
        """Give a length to spaces that have none, from the room that their layer leaves.

        One under a beam is like the notes of that beam. The others share what is then left.
        """
        if not (spaces := [item for item in items if item.value is None]):
            return
        lengths = [sum((it.length for it in layer), _ZERO) for layer in bar.layers.values()]
        room = max(lengths) if bar.element.get("metcon") == "false" else max(bar.full, *lengths)
        room -= sum(item.length for item in items)
        sounding = [at for at, item in enumerate(items) if item.sounds]
        early = sum(items.index(space) < max(sounding, default=0) for space in spaces)
        together = items.index(spaces[-1]) - items.index(spaces[0]) < len(spaces)
        if room and early and not together:
            self.warnings.append(f"{bar.name}: the lengths of spaces with no @dur were guessed")
        values = {item.element: item.value for item in items if item.sounds and item.scale == 1}
        for beam in bar.element.iter("beam"):
            value = next((values[child] for child in beam if child in values), None)
            for space in spaces:
                if value and value <= room and space.element in list(beam):
                    space.value, room = value, room - value
        loose = [space for space in spaces if space.value is None]
        for space in loose:
            space.value = room / len(loose)

    def _placed(self, bars: list[Bar], index: int, voice: tuple[str, str]) -> list[Item]:
        placed: list[Item] = []
        now = _ZERO
        for item in bars[index].layers[voice]:
            run = [item]
            if item.length and "tstamp" in item.element.attrib:
                now += _gap_before(item, now, bars[index], voice)
            if item.element.tag in _REPEATS:
                run = list(_repeated(item.element, bars, index, voice, placed, now))
                self._repeated += len(run)
                if self._repeated > MAX_REPEATED:
                    raise ReadError(f"repeat signs stand for more than {MAX_REPEATED:,} notes")
            for each in run:
                each.offset = now
                now += each.length
            placed += run
        return placed


def _gap_before(item: Item, now: Fraction, bar: Bar, voice: tuple[str, str]) -> Fraction:
    """Return the silence that an item's time stamp implies, if a longer layer leaves it room."""
    if (gap := bar.offset_of(item.element.get("tstamp", "")) - now) <= NEAR:
        return _ZERO
    remaining = sum(it.length for it in bar.layers[voice][bar.layers[voice].index(item) :])
    longest = max(sum(it.length for it in layer) for layer in bar.layers.values())
    return gap if now + gap + remaining <= longest else _ZERO


def _pulses(element: Element) -> Fraction:
    return abs(markup.number(element.get("dur.ppq"), "@dur.ppq"))


def bars_in(sign: Element) -> int:
    """How many bars a rest or a repeat sign stands for."""
    if sign.tag in ("multiRest", "multiRpt"):
        return markup.integer(sign.get("num"), f"the @num of <{sign.tag}>", 1, 10_000)
    return 2 if sign.tag == "mRpt2" else 1


def _repeated(
    sign: Element,
    bars: list[Bar],
    index: int,
    voice: tuple[str, str],
    placed: list[Item],
    now: Fraction,
) -> Iterator[Item]:
    """Copies of what a repeat sign plays again. `placed` is the layer so far, and ends at `now`."""
    bar, back = bars[index], bars_in(sign)
    partial = sign.tag in ("beatRpt", "halfmRpt")
    if partial and now:
        source = placed
    else:
        layers = bars[index - back].layers if index >= back else {}
        on_staff = [items for (staff, _), items in layers.items() if staff == voice[0]]
        if not on_staff:
            raise ReadError(f"<{sign.tag}> has nothing before it to repeat")
        source = layers.get(voice, on_staff[0])
    source = [item for item in source if item.length or item.element.tag in _BAR_RESTS]
    if partial:
        count, stated = bar.metre[0], sign.get("beatdef") or sign.get("beatDef")
        beats = markup.number(stated, "@beatdef") if stated else 3 if is_compound(count) else 1
        length = beats * bar.beat if sign.tag == "beatRpt" else value_of(sign) or bar.full / 2
        start = sum(item.length for item in source) - length
        source = [item for item in source if item.offset >= start]
        if not source or source[0].offset != start:
            raise ReadError(f"<{sign.tag}> does not follow whole notes of the length it repeats")
    return (replace(item, original=item.original or item) for item in source)


def _ratio(items: list[Item], mark: Element) -> Fraction:
    """Return the factor by which a tuplet scales lengths.

    If it is not stated, the usual one is used.
    """
    written = sum((item.length for item in items), _ZERO)
    if "numbase" not in mark.attrib and (length := value_of(mark)):
        return length / written
    count = written.numerator // (written.numerator & -written.numerator)
    if "num" in mark.attrib:
        count = markup.integer(mark.get("num"), "the tuplet's @num", 1, 1000)
    if "numbase" in mark.attrib:
        base = markup.integer(mark.get("numbase"), "the tuplet's @numbase", 1, 1000)
        return Fraction(base, count)
    if count == 1:
        raise ReadError("a tuplet does not give its ratio (@num and @numbase)")
    lower = 1 << count.bit_length() - 1
    return Fraction(lower, count) if lower < count else Fraction(3, 2 if count == 2 else 4)


def _spanned(
    span: Element, bar: Bar, places: dict[str | None, tuple[list[Item], int]]
) -> list[Item]:
    """The items under a <tupletSpan>, which names its notes or else gives their beats."""
    links = [link for name in ("startid", "plist", "endid") for link in targets(span, name)]
    if len(links) > 1 and links[0] in places and links[-1] in places:
        (voice, first), (other, last) = places[links[0]], places[links[-1]]
        if voice is other and first <= last:
            return voice[first : last + 1]
        if "plist" in span.attrib and places.keys() >= set(links):
            return list(dict.fromkeys(voice[at] for voice, at in map(places.__getitem__, links)))
    elif span.get("tstamp") and span.get("tstamp2") and "numbase" in span.attrib:
        start = bar.offset_of(span.get("tstamp", ""))
        stop = bar.offset_of(span.get("tstamp2", "").replace(" ", "").removeprefix("0m+"))
        for (staff, layer), items in bar.layers.items():
            if staff == span.get("staff", staff) and layer == span.get("layer", layer):
                now, inside = _ZERO, list[Item]()
                for item in items:
                    if start - NEAR <= now <= stop + NEAR:
                        inside.append(item)
                    shortened = item in inside and item.length and item.scale == 1
                    now += item.length * (_ratio([item], span) if shortened else 1)
                return inside
    elif links and not any(link in places for link in links):
        # Its notes are in a reading that was left out.
        return []
    raise ReadError("a <tupletSpan> does not begin and end on notes of one layer")
