"""The bars of an MEI score or part, in written order and in the order of its expansions."""

import re
from itertools import groupby
from xml.etree.ElementTree import Element

from melogram.scores.readers import markup
from melogram.scores.readers.mei.edition import ID, targets
from melogram.scores.readers.mei.rhythm import Bar, Item, Rhythm, bars_in
from melogram.scores.readers.mei.staves import Staff, label_of, metres_in
from melogram.scores.readers.notation import passes_in
from melogram.scores.score import FREE_METRE, MAX_BARS, Kind, ReadError

BAR_LINES = {
    "rptstart": (Kind.FORWARD,),
    "rptend": (Kind.BACKWARD,),
    "rptboth": (Kind.BACKWARD, Kind.FORWARD),
    "dbl": (Kind.DOUBLE_BAR,),
    "end": (Kind.DOUBLE_BAR,),
}


class Part:
    """A <score> or a <part>.

    Attributes
    ----------
    names
        Each staff's name, by its number, from the top down.
    expanded
        The bars whose repeats an <expansion> spells out.
    """

    def __init__(self, music: Element) -> None:
        self.bars: list[Bar] = []
        self.names: dict[str, str] = {}
        self.expanded: set[Bar] = set()
        self._music, self._rhythm = music, Rhythm()
        self.warnings = self._rhythm.warnings
        self._default, self._staves = Staff(), dict[str, Staff]()
        self._metres = [FREE_METRE]
        self._definitions: list[Element] = []
        self._extents: dict[Element, range] = {}
        # For each layer, the sign for several bars that it is within, and how many are to come.
        self._running: dict[tuple[str, str], tuple[Item, int]] = {}
        self._walk(music)
        self._rhythm.time(self.bars)

    def order(self) -> list[int]:
        """The index of each bar as it is played, if there are expansions."""
        if self._music.find(".//expansion") is None:
            return []
        by_id = {element.get(ID, ""): element for element in self._extents}
        order: list[int] = []
        waiting = [self._music]
        for _ in range(10 * MAX_BARS):
            if not waiting:
                return order
            if len(order) > MAX_BARS:
                break
            element = waiting.pop()
            if element.tag == "measure":
                order += self._extents[element]
            elif (expansion := element.find("expansion")) is None:
                waiting += [it for it in reversed(element) if it in self._extents]
            else:
                self.expanded.update(self.bars[index] for index in self._extents[element])
                links = targets(expansion, "plist")
                waiting += [by_id[link] for link in reversed(links) if link in by_id]
                if absent := [link for link in links if link not in by_id]:
                    self.warnings.append(f"the expansion's section {absent[0]!r} is not there")
        raise ReadError(f"its <expansion> plays more than {MAX_BARS:,} bars, or includes itself")

    def _walk(self, parent: Element) -> None:
        self._finish_multibar_signs()
        first = len(self.bars)
        parent[:] = _measured(parent)
        for child in parent:
            if child.tag in ("scoreDef", "staffDef", "staffGrp"):
                with markup.place(f"after {self.bars[-1].name}" if self.bars else f"<{child.tag}>"):
                    self._define(child, label_of(self._music))
            elif child.tag in ("section", "ending"):
                self._walk(child)
            elif child.tag == "measure":
                self._measure(child)
            elif child.find(".//note") is not None:
                raise ReadError(f"<{child.tag}> in a <{parent.tag}> is not read")
        self._finish_multibar_signs()
        self._extents[parent] = range(first, len(self.bars))
        if parent.tag == "ending" and self.bars[first:]:
            before = [bar.ending for bar in self.bars[:first] if bar.ending][-1:]
            follows = before and Kind.BACKWARD in self.bars[first - 1].right
            passes = passes_in(parent.get("label", "")) or passes_in(parent.get("n", ""))
            self.bars[first].ending = passes or (max(before[0]) + 1 if follows else 1,)

    def _define(self, element: Element, group: str = "", number: str = "") -> None:
        """Apply a score or staff definition. A staff with no name takes that of its `group`."""
        if element.tag == "scoreDef":
            self._default = self._default.after(element)
            self._staves = {n: staff.after(element) for n, staff in self._staves.items()}
            self._metres = metres_in(element) or self._metres
            self._definitions.append(element)
        elif element.tag == "staffDef":
            number = element.get("n", number or str(len(self.names) + 1))
            self.names[number] = self.names.get(number) or label_of(element) or group
            self._change(number, element)
        for child in element:
            if child.tag in ("staffGrp", "staffDef"):
                self._define(child, label_of(element) or group)

    def _change(self, number: str, element: Element) -> None:
        self._staves[number] = self._staves.get(number, self._default).after(element)
        if number == next(iter(self.names)) or self._metres == [FREE_METRE]:
            self._metres = metres_in(element) or self._metres

    def _measure(self, measure: Element) -> None:
        if self._has_music_under_sign(measure):
            self._finish_multibar_signs()
        label = measure.get("n", str(len(self.bars) + 1))
        digits = re.match(r"\d{1,9}", measure.get("n", ""))
        bar = Bar(measure, f"bar {label}", (digits and int(digits[0])) or None, FREE_METRE, {})
        bar.left, bar.right = (BAR_LINES.get(measure.get(it, ""), ()) for it in ("left", "right"))
        with markup.place(bar.name):
            for child in measure:
                if child.tag in ("scoreDef", "staffDef"):
                    self._define(child)
            declared = list(self.names)
            for index, staff in enumerate(measure.iterfind("staff")):
                by_place = declared[index] if index < len(declared) else str(index + 1)
                self._staff(staff, staff.get("n", by_place), bar)
            bar.controls = [*self._definitions, *(it for it in measure if it.tag != "staff")]
            for element in measure.iter():
                if element.tag in ("gap", "cpMark"):
                    self.warnings.append(
                        f"{bar.name}: the music that <{element.tag}> stands for is missing"
                    )
            if any(it.find(".//note") is not None for it in bar.controls):
                raise ReadError("it has notes outside any <staff>")
            self._definitions = []
            self._extents[measure] = range(len(self.bars), len(self.bars) + 1)
            self._add(bar)
            # A rest of several bars is one measure in the file.
            if any(item.element.tag == "multiRest" for item, _ in self._running.values()):
                self._finish_multibar_signs()

    def _staff(self, staff: Element, number: str, bar: Bar) -> None:
        self.names.setdefault(number, label_of(self._music))
        for definition in staff.iterfind("staffDef"):
            self._define(definition, number=number)
        state = bar.staves[number] = self._staves.setdefault(number, self._default)
        if len(staff.findall("layer//note")) < len(staff.findall(".//note")):
            raise ReadError(f"staff {number} has notes outside any <layer>")
        for index, layer in enumerate(staff.iterfind("layer"), 1):
            voice = number, layer.get("n", str(index))
            if voice in bar.layers:
                voice = number, f"{voice[1]}.{index}"
            bar.layers[voice] = self._rhythm.items(layer, voice, state)
            for item in bar.layers[voice]:
                if item.element.tag in ("clef", "keySig", "meterSig", "meterSigGrp", "staffDef"):
                    self._change(number, item.element)
                elif item.element.tag == "scoreDef":
                    self._define(item.element)

    def _has_music_under_sign(self, measure: Element) -> bool:
        """Whether a measure has music on a staff that a repeat sign for several bars still covers.

        Such a sign is followed by empty measures, or else its one measure stands for them all.
        """
        covered = {staff for staff, _ in self._running}
        staves = (staff for staff in measure.iterfind("staff") if staff.get("n", "1") in covered)
        contents = (child.tag for staff in staves for child in staff.iterfind("layer/*"))
        return any(tag not in ("mSpace", "space") for tag in contents)

    def _add(self, bar: Bar) -> None:
        """Add a bar, and continue in it any rest or repeat sign that stands for several bars."""
        if len(self.bars) >= MAX_BARS:
            raise ReadError(f"it has more than {MAX_BARS:,} bars")
        bar.metre, self._metres = self._metres[0], self._metres[1:] + self._metres[:1]
        running, self._running = self._running, {}
        for voice, items in bar.layers.items():
            for item in items:
                if (count := bars_in(item.element)) > 1:
                    self._running[voice] = item, count - 1
        for voice, (item, count) in running.items():
            bar.layers[voice] = [Item(item.element, item.staff, item.value)]
            bar.staves.setdefault(voice[0], item.staff)
            if count > 1:
                self._running[voice] = item, count - 1
        self.bars.append(bar)

    def _finish_multibar_signs(self) -> None:
        """Add the bars of a multi-bar rest or repeat for which the file has no measures."""
        while self._running:
            last = self.bars[-1]
            bar = Bar(Element("measure"), last.name, None, FREE_METRE, {}, right=last.right)
            last.right = ()
            self._add(bar)
            measure = next(reversed(self._extents))
            self._extents[measure] = range(self._extents[measure].start, len(self.bars))


def _measured(parent: Element) -> list[Element]:
    """An element's children, with staves that stand outside any measure put into one."""
    children: list[Element] = []
    for loose, run in groupby(parent, lambda child: child.tag == "staff"):
        for index, child in enumerate(run):
            if loose and (not index or any(it.get("n") == child.get("n") for it in children[-1])):
                children.append(Element("measure"))
            (children[-1] if loose else children).append(child)
    return children
