"""Verovio's reading of MEI, and edits to a file that each take away one cause of difference.

An edit changes a <music> element in place, and its docstring is the cause as it is reported. The
edits use none of melogram's code, and go only as far as the sample pieces need.
"""

import base64
import copy
from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import symusic
import verovio

MEI = "http://www.music-encoding.org/ns/mei"
ID = "{http://www.w3.org/XML/1998/namespace}id"
# Verovio rounds onsets to its MIDI ticks.
TOLERANCE = 0.02


def loaded(music):
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "expandNever": True})
    body = ElementTree.tostring(music, encoding="unicode")
    toolkit.loadData(f'<mei xmlns="{MEI}" meiversion="5.1"><meiHead/>{body}</mei>')
    return toolkit


def played(music):
    """The onset and pitch of each note in verovio's MIDI, with repeats as they are written."""
    midi = symusic.Score.from_midi(base64.b64decode(loaded(music).renderToMIDI()))
    return {(note.time / midi.tpq, note.pitch) for track in midi.tracks for note in track.notes}


def timed(music):
    """When each note or measure begins, and when each note ends, by verovio's time map."""
    by_id = {it.attrib.setdefault(ID, f"e{id(it)}"): it for it in music.iter()}
    times = {"on": {}, "off": {}}
    for entry in loaded(music).renderToTimemap({"includeMeasures": True}):
        entry["on"] = entry.get("on", []) + entry.get("measureOn", "").split()
        for side, found in times.items():
            found |= {by_id[name]: entry["qstamp"] for name in entry.get(side, ())}
    return times["on"], times["off"]


def remove(music, unwanted):
    for parent in list(music.iter()):
        parent[:] = [child for child in parent if not unwanted(child)]


def parts_as_score(music):
    """verovio does not read <parts>"""
    for movement in music.iterfind(".//mdiv[parts]"):
        (part,) = movement.findall("parts/part")
        part.tag, movement[:] = "score", [part]
        if loose := part.findall("staffDef"):
            remove(part, lambda child, loose=loose: child in loose)
            part.insert(0, definition := ElementTree.Element("scoreDef", loose[0].attrib))
            ElementTree.SubElement(definition, "staffGrp").extend(loose)


def copies(music):
    """verovio does not write out @copyof and @sameas"""
    by_id = {element.get(ID): element for element in music.iter()}
    for element in list(music.iter()):
        link = element.get("copyof") or (not element.get("pname") and element.get("sameas"))
        if link and not len(element):
            source = copy.deepcopy(by_id[link[1:]])
            for inner in source.iter():
                inner.attrib.pop(ID, None)
            element.attrib = source.attrib | element.attrib
            element.attrib.pop("copyof", None)
            element.attrib.pop("sameas", None)
            element.extend(source)


def grace_notes(music):
    """policy: grace notes are left out, and take no time"""
    remove(music, lambda it: "grace" in it.attrib or it.tag == "graceGrp")
    remove(music, lambda it: it.tag in ("chord", "beam") and not len(it))


def ornaments(music):
    """policy: ornaments, arpeggios and tremolos are read as written"""
    remove(music, lambda it: it.tag in ("trill", "mordent", "turn", "arpeg"))
    for tremolo in music.iterfind(".//bTrem"):
        tremolo.tag, tremolo.attrib = "beam", {}


def cue_notes(music):
    """policy: cue notes are left out"""
    for note in music.iterfind(".//note[@cue='true']"):
        note.tag, note[:] = "rest", []


def chord_durations(music):
    """verovio times a chord as a quarter note if only its notes have a duration"""
    for chord in music.iterfind(".//chord[note]"):
        if "dur" not in chord.attrib:
            chord.attrib |= {
                key: it for key, it in chord.find("note").items() if key in ("dur", "dots")
            }


def triplets(music):
    """verovio does not shorten a triplet that has no @numbase, or only @tuplet"""
    for tuplet in (*music.iter("tuplet"), *music.iter("tupletSpan")):
        if "numbase" not in tuplet.attrib and tuplet.get("num", "3") == "3":
            tuplet.attrib |= {"num": "3", "numbase": "2"}
    spanned = {span.get("startid") for span in music.iter("tupletSpan")}
    spanned |= {f"#{it.get(ID)}" for it in music.iterfind(".//tuplet//*")}
    for measure in music.iter("measure"):
        for at, event in enumerate(measure.findall(".//*[@tuplet]")):
            link = "#" + event.attrib.setdefault(ID, f"triplet{id(measure)}-{at}")
            if event.get("tuplet") == "i1":
                first = link
            elif event.get("tuplet") == "t1" and first not in spanned:
                ElementTree.SubElement(
                    measure, "tupletSpan", num="3", numbase="2", startid=first, endid=link
                )


def tuplets_marked_twice(music):
    """verovio shortens twice a tuplet that also has a <tupletSpan>"""
    inner = {f"#{it.get(ID)}" for it in music.iterfind(".//tuplet//*")}
    remove(music, lambda it: it.tag == "tupletSpan" and it.get("startid") in inner)


def length(element, shortened=()):
    """The quarter notes in a layer or in anything within it."""
    if element.tag in ("note", "chord", "rest", "space"):
        if element.get("dur", "") in ("", "breve"):
            return 8 * ("dur" in element.attrib)
        value = Fraction(4, int(element.get("dur"))) * (
            2 - Fraction(1, 2 ** int(element.get("dots", 0)))
        )
        return value * (Fraction(2, 3) if element in shortened else 1)
    ratio = Fraction(int(element.get("numbase", 1)), int(element.get("num", 1)))
    return ratio * sum(length(child, shortened) for child in element)


def stretch(space, quarters):
    """Give a space any length, as a tuplet of one quarter note."""
    space.tag, space.attrib = (
        "tuplet",
        {"num": str(quarters.denominator), "numbase": str(quarters.numerator)},
    )
    ElementTree.SubElement(space, "space", dur="4")
    if not quarters:
        space.clear()
        space.tag = "annot"


def spaces(music):
    """policy: a space with no duration fills its bar, and verovio makes it a quarter note"""
    full = 0
    for element in list(music.iter()):
        if element.get("meter.count"):
            full = Fraction(4 * int(element.get("meter.count")), int(element.get("meter.unit")))
        if element.tag != "measure":
            continue
        shortened = set(element.iterfind(".//*[@tuplet]")) - set(element.iterfind(".//tuplet//*"))
        lengths = {layer: length(layer, shortened) for layer in element.iter("layer")}
        for layer, filled in lengths.items():
            room = max(full * (element.get("metcon") != "false"), *lengths.values()) - filled
            loose = [space for space in layer.iter("space") if "dur" not in space.attrib]
            for beam in layer.iter("beam"):
                notes = [it for it in beam if it.tag in ("note", "chord") and it not in shortened]
                for space in beam:
                    if space in loose and notes and length(notes[0]) <= room:
                        loose.remove(space)
                        stretch(space, length(notes[0]))
                        room -= length(notes[0])
            for space in loose:
                stretch(space, Fraction(room) / len(loose))


def spaces_in_pulses(music):
    """verovio does not time a space by its @dur.ppq"""
    for staff in music.iter("staff"):
        if (model := staff.find(".//*[@dur][@dur.ppq]")) is None:
            continue
        for space in staff.findall(".//space[@dur.ppq]"):
            if "dur" not in space.attrib:
                stretch(
                    space, length(model) * int(space.get("dur.ppq")) / int(model.get("dur.ppq"))
                )


def missing_durations(music):
    """policy: a note with no duration has that of the note before, if its bar has room"""
    for measure in music.iter("measure"):
        longest = max(map(length, measure.iter("layer")), default=0)
        for layer in measure.iter("layer"):
            events = [it for it in layer.iter() if it.tag in ("note", "chord", "rest")]
            events = [it for it in events if it not in layer.findall(".//chord/note")]
            for before, event in pairwise(events):
                if "dur" not in event.attrib and length(layer) + length(before) <= longest:
                    event.set("dur", before.get("dur", "4"))


def missing_octaves(music):
    """policy: a note with no octave has that of the note before"""
    octaves = {}
    for staff in music.iter("staff"):
        for note in staff.iterfind(".//note[@pname]"):
            octaves[staff.get("n")] = note.attrib.setdefault("oct", octaves.get(staff.get("n")))


def backward_octave_lines(music):
    """policy: an octave line that ends before it begins is held for the bar"""
    for line in music.iterfind(".//octave[@tstamp][@tstamp2]"):
        if "m" not in (end := line.get("tstamp2")) and float(end) < float(line.get("tstamp")):
            line.set("tstamp2", f"0m+{float(line.get('tstamp')) + 0.99}")


def sign(note, attribute):
    return next((it.get(attribute) for it in note.iter() if it.get(attribute)), None)


def tie_marks(music):
    """The notes at which ties begin, and those at which they end."""
    marks = {"startid": set(), "endid": set()}
    links = {(side, tie.get(side)) for tie in music.iter("tie") for side in marks}
    for event in music.iter():
        for side, letters in (("startid", "im"), ("endid", "mt")):
            if (side, f"#{event.get(ID)}") in links or event.get("tie", "-")[0] in letters:
                marks[side].update(event.iter("note"))
    return marks["startid"], marks["endid"]


def staff_notes(music):
    """Each note with its measure, the staff that it is written on and that staff's key."""
    keys = {}
    for element in music.iter():
        if "keysig" in element.attrib:
            keys = keys if element.tag == "staffDef" else {}
            keys[element.get("n")] = element.get("keysig")
        if element.tag == "measure":
            measure = element
        elif element.tag == "staff":
            for event in element.iterfind(".//*"):
                for note in (
                    [event]
                    if event.tag == "note"
                    else event.findall("note") * ("staff" in event.attrib)
                ):
                    staff = note.attrib.setdefault("staff", event.get("staff", element.get("n")))
                    if note is event:
                        yield note, measure, staff, keys.get(staff, keys.get(None, "0"))


def stamped_ties(music):
    """verovio does not join a tie that gives beats in place of notes"""
    onsets, _ = timed(music)
    unit = 4
    for element in music.iter():
        unit = int(element.get("meter.unit", unit))
        for tie in element.findall("tie[@tstamp]"):
            if "startid" not in tie.attrib:
                onset = onsets[element] + (float(tie.get("tstamp")) - 1) * 4 / unit
                for note in element.iterfind(f"staff[@n='{tie.get('staff')}']//note"):
                    if abs(onsets[note] - onset) < TOLERANCE:
                        note.set("tie", "m" if note.get("tie") in ("m", "t") else "i")
    loose_ties(music)


def implied_accidentals(music):
    """verovio plays no accidental that only the key, the bar or a tie implies"""
    onsets, _ = timed(music)
    _, tied = tie_marks(music)
    in_bar, last = {}, {}
    for note, measure, staff, key in sorted(staff_notes(music), key=lambda it: onsets[it[0]]):
        letter = note.get("pname") or note.get("pname.ges")
        place = staff, letter, note.get("oct")
        altered = ("fcgdaeb" if key.endswith("s") else "beadgcf")[: int(key[0])]
        implied = in_bar.get((measure, place), key[-1] if letter in list(altered) else "n")
        if written := sign(note, "accid"):
            implied = in_bar[measure, place] = written.replace("x", "ss")
        elif note in tied:
            implied = last.get(place, implied)
        last[place] = sign(note, "accid.ges") or implied
        remove(note, lambda child: child.tag == "accid")
        note.set("accid.ges", last[place])


def loose_ties(music):
    """policy: a tie joins notes of one pitch that meet, or nearly meet if both ends are marked"""
    onsets, ends = timed(music)
    starts, stops = tie_marks(music)
    by_pitch = {}
    for note, measure, staff, _ in staff_notes(music):
        place = staff, *map(note.get, ("pname", "oct", "accid.ges"))
        by_pitch.setdefault(place, []).append((note, measure))
    remove(music, lambda it: it.tag == "tie" and "startid" in it.attrib)
    for notes in by_pitch.values():
        for note, _ in notes:
            gaps = {it: round(onsets[note] - ends[it[0]], 2) for it in notes}
            earlier = [it for it in notes if onsets[it[0]] < onsets[note]]
            joined = [it for it in earlier if not gaps[it] and (it[0] in starts or note in stops)]
            if not joined and note in stops:
                latest = sorted(earlier, key=lambda it: onsets[it[0]])[-1:]
                joined = [it for it in latest if it[0] in starts and 0 < gaps[it] < 2]
            for first, measure in joined:
                ElementTree.SubElement(
                    measure, "tie", startid=f"#{first.get(ID)}", endid=f"#{note.get(ID)}"
                )
    for element in music.iter():
        element.attrib.pop("tie", None)


# Causes that move onsets come first, because they hide the others.
EDITS = [copies, grace_notes, ornaments, cue_notes, chord_durations, tuplets_marked_twice, triplets]
EDITS += [
    missing_durations,
    spaces_in_pulses,
    spaces,
    missing_octaves,
    backward_octave_lines,
    implied_accidentals,
]
EDITS += [loose_ties, stamped_ties]
