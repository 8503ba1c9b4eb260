"""Changes to a MusicXML part's elements, so that music21 reads the notes that are played."""

import copy
from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement

from melogram.scores.readers import markup

_TIMED = ("note", "backup", "forward")


def write_out_repeat_signs(part: Element) -> list[str]:
    """Fill the bars that hold only a bar-repeat sign, and return a warning for any that are left.

    The standard asks for the repeated notes to be in the file, but some programs write rests.
    """
    measures, warnings = part.findall("measure"), []
    # The sign that is in force on each staff, or under '' on all of them.
    signs: dict[str, Element] = {}
    for index, measure in enumerate(measures):
        for style in measure.iterfind("attributes/measure-style"):
            signs |= {style.get("number", ""): it for it in style if it.tag.endswith("-repeat")}
        sounding = (note for note in measure.iterfind("note") if note.find("rest") is None)
        playing = {note.findtext("staff", "1") for note in sounding}
        for staff, sign in signs.items():
            if sign.get("type") != "start" or staff in playing or (playing and not staff):
                continue
            back = markup.integer(markup.words(sign) or "1", f"<{sign.tag}>", 0, 1000)
            if playing or sign.tag == "beat-repeat" or not 0 < back <= index:
                warnings.append(f"bar {measure.get('number')}: a repeat sign's notes are missing")
                continue
            notes = [copy.deepcopy(it) for it in measures[index - back] if it.tag in _TIMED]
            others = [it for it in measure if it.tag not in _TIMED]
            last = [it for it in others if it.tag == "barline" and it.get("location") != "left"]
            measure[:] = [*(it for it in others if it not in last), *notes, *last]
    return warnings


def keep_final_gaps(part: Element) -> None:
    """Turn a <forward> after a bar's last note into a hidden rest, since music21 would drop it."""
    for measure in part.iterfind("measure"):
        timed = [child for child in measure if child.tag in _TIMED][-2:]
        if [child.tag for child in timed] == ["note", "forward"]:
            note, gap = timed
            gap.tag, gap.attrib = "note", {"print-object": "no"}
            gap[:] = [*gap.findall("duration"), *note.findall("voice"), *note.findall("staff")]
            SubElement(gap, "rest")


def silence_cues_and_ossias(part: Element) -> None:
    """Turn into rests the notes that show another player's music, or an alternative passage."""
    ossias: dict[str, bool] = {}
    for child in part.iterfind("measure/*"):
        for details in child.iterfind("staff-details[staff-type]"):
            ossias[details.get("number", "1")] = details.findtext("staff-type") == "ossia"
        is_silent = child.find("cue") is not None or ossias.get(child.findtext("staff", "1"))
        if is_silent and (pitch := child.find("pitch")) is not None:
            pitch.clear()
            pitch.tag = "rest"


def keep_voices_whole(part: Element) -> None:
    """Put each voice on the staff that it mostly uses, since music21 would cut it at a crossing.

    Some programs number each staff's voices from 1. A voice that goes back within a bar to play on
    another staff is such a case, and is left alone.
    """
    staves, shared = defaultdict[str, list[Element]](list), set()
    for measure in part.iterfind("measure"):
        earlier, run = set[str](), set[str]()
        for child in measure:
            staff, voice = child.find("staff"), child.findtext("voice", "")
            if child.tag == "backup":
                earlier |= run
            elif child.tag == "note" and staff is not None:
                if voice in earlier and staves[voice][-1].text != staff.text:
                    shared.add(voice)
                staves[voice].append(staff)
                run.add(voice)
    for voice in staves.keys() - shared:
        home = Counter(staff.text for staff in staves[voice]).most_common(1)[0][0]
        for staff in staves[voice]:
            staff.text = home


def keep_chords_whole(part: Element) -> None:
    """Move what stands between a chord's notes to after it, since music21 would end it there."""
    for measure in part.iterfind("measure"):
        children, last_note = list[Element](), -1
        for child in measure:
            joins = child.tag == "note" and child.find("chord") is not None
            place = last_note + 1 if joins else len(children)
            children.insert(place, child)
            last_note = place if child.tag == "note" else last_note
        measure[:] = children
