"""MusicXML, plain or compressed, through music21."""

import io
import zipfile
from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement

from music21.musicxml.xmlToM21 import MusicXMLImporter

from melogram.scores.readers import MAX_BYTES, markup
from melogram.scores.readers.stream import scores_of
from melogram.scores.score import ReadError, Score


def read(data: bytes) -> list[Score]:
    """The file's one score."""
    root = markup.parse(_unpack(data) if data.startswith(b"PK") else data)
    if root.tag == "score-timewise":
        root = _partwise(root)
    if root.tag != "score-partwise":
        raise ReadError(f"it is not MusicXML: its root element is <{root.tag}>")
    for part in root.iterfind("part"):
        _keep_voices_whole(part)
        _silence_cues(part)
        _keep_chords_whole(part)
    notes = root.iterfind("part/measure/note[pitch]")
    written = sum(note.find("grace") is None for note in notes)
    importer = MusicXMLImporter()
    importer.xmlRootToScore(root, importer.stream)
    scores = scores_of(importer.stream)
    markup.account_for(written, scores)
    return scores


def _unpack(data: bytes) -> bytes:
    def member(name: str) -> bytes:
        # zipfile never gives more than the size that the archive states.
        if archive.getinfo(name).file_size > MAX_BYTES:
            raise ReadError(f"{name} unpacks to more than {MAX_BYTES >> 20} MB")
        with archive.open(name) as packed:
            return packed.read(MAX_BYTES)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.endswith("xml")]
            if "META-INF/container.xml" in names:
                container = markup.parse(member("META-INF/container.xml"))
                names = [each.get("full-path", "") for each in container.iterfind(".//{*}rootfile")]
            if not names:
                raise ReadError("the archive holds no score")
            return member(names[0])
    except (zipfile.BadZipFile, KeyError) as error:
        raise ReadError(f"the archive is damaged: {error}") from None


def _partwise(root: Element) -> Element:
    """music21 reads parts made of measures, not measures made of parts."""
    partwise, parts = Element("score-partwise", root.attrib), dict[str, Element]()
    partwise.extend(child for child in root if child.tag != "measure")
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            if (name := part.get("id", "")) not in parts:
                parts[name] = SubElement(partwise, "part", part.attrib)
            SubElement(parts[name], "measure", measure.attrib).extend(part)
    return partwise


def _keep_voices_whole(part: Element) -> None:
    """music21 cuts a voice in two where it crosses staves. Keep it on the one it mostly uses.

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


def _keep_chords_whole(part: Element) -> None:
    """music21 ends a chord at whatever stands between its notes. Move that after the chord."""
    for measure in part.iterfind("measure"):
        children, last_note = list[Element](), -1
        for child in measure:
            joins = child.tag == "note" and child.find("chord") is not None
            place = last_note + 1 if joins else len(children)
            children.insert(place, child)
            last_note = place if child.tag == "note" else last_note
        measure[:] = children


def _silence_cues(part: Element) -> None:
    """A cue note shows another player's music."""
    for note in part.iterfind("measure/note[cue]"):
        if (pitch := note.find("pitch")) is not None:
            pitch.clear()
            pitch.tag = "rest"
