"""MusicXML, plain or compressed, through music21."""

import io
import re
import traceback
import zipfile
import zlib
from contextlib import suppress
from xml.etree.ElementTree import Element, SubElement

from music21.musicxml.xmlToM21 import MusicXMLImporter

from melogram.scores.readers import MAX_BYTES, OTHER_ANALYSES, TIME_SPANS, markup
from melogram.scores.readers.musicxml import rewriting
from melogram.scores.readers.musicxml.directions import NOTE_VALUES, Directions
from melogram.scores.readers.stream import scores_of
from melogram.scores.score import REST, ReadError, Score

_NEEDED = {"note", "backup", "forward", "attributes", "barline"}
_ENGRAVING = {"lyric", "beam", "stem", "notehead"}
_NOTATIONS = {"fermata", "tied", "tuplet"}
_SCORE_NAME = re.compile(r"(?!META-INF/|__MACOSX/).*\.(music)?xml", re.IGNORECASE)


def root_of(data: bytes) -> Element:
    """Return the <score-partwise> of a file in any of MusicXML's forms."""
    root = _unpack(data) if data.startswith(b"PK") else markup.parse(data)
    if root.tag == "score-timewise":
        root = _partwise(root)
    if root.tag in OTHER_ANALYSES:
        raise ReadError(
            f"it is a {OTHER_ANALYSES[root.tag]} analysis from the GTTM database, which is not "
            "read: name the time-span tree (TS), the score or their folder"
        )
    if root.tag == TIME_SPANS:
        raise ReadError("it is a time-span tree, which is read as an .xml file beside its score")
    if root.tag != "score-partwise":
        raise ReadError(f"it is not MusicXML: its root element is <{root.tag}>")
    return root


def read(data: bytes) -> list[Score]:
    """Return the file's one score, in a list."""
    root = root_of(data)
    directions, warnings = Directions(), []
    for part in root.iterfind("part"):
        with markup.place(_declare(part, root)):
            warnings += rewriting.write_out_repeat_signs(part)
            directions.begin_part()
            for index, measure in enumerate(part.iterfind("measure")):
                with markup.place(f"bar {measure.get('number', index + 1)}"):
                    directions.take(measure, index)
                    _reduce(measure)
        rewriting.silence_cues_and_ossias(part)
        rewriting.keep_final_gaps(part)
        rewriting.keep_voices_whole(part)
        rewriting.keep_chords_whole(part)
    notes = root.iterfind("part/measure/note[pitch]")
    written = sum(note.find("grace") is None for note in notes)
    score = _imported(root)
    directions.add_to(score)
    score.warnings += warnings
    if (lost := written - sum(event.pitch != REST for event in score.events)) > 0:
        score.warnings.append(f"{lost} of its {written} pitched notes were left out")
    return [score]


def _imported(root: Element) -> Score:
    importer = MusicXMLImporter()
    try:
        importer.xmlRootToScore(root, importer.stream)
        return scores_of(importer.stream)[0]
    except (ReadError, MemoryError):
        raise
    except Exception as error:
        # music21 raises errors of every kind on a damaged file, and few of them say where.
        frames = [frame.f_locals for frame, _ in traceback.walk_tb(error.__traceback__)]
        within = [it for frame in frames for it in frame.values() if isinstance(it, Element)]
        tags = {element.tag: element for element in within}
        where = f"{_declare(tags['part'], root)}: " if "part" in tags else ""
        where += f"bar {tags['measure'].get('number', '?')}: " if "measure" in tags else ""
        raise ReadError(f"{where}a <{(within or [root])[-1].tag}> is not valid MusicXML") from None


def _declare(part: Element, root: Element) -> str:
    """Return a part's name for messages, and add it to the <part-list> if it is not there.

    music21 ignores a part that is not listed.
    """
    if (listed := root.find("part-list")) is None:
        listed = SubElement(root, "part-list")
    entries = {entry.get("id", ""): entry for entry in listed.iterfind("score-part")}
    name = part.attrib.setdefault("id", next(iter(entries), "P1"))
    entry = entries[name] if name in entries else SubElement(listed, "score-part", id=name)
    return f"part {markup.words(entry.find('part-name')) or name}"


def _reduce(measure: Element) -> None:
    """Keep only what bears on pitch and time, so that a fault elsewhere cannot stop the reading."""
    measure[:] = [child for child in measure if child.tag in _NEEDED]
    for note in measure.iterfind("note"):
        note[:] = [child for child in note if child.tag not in _ENGRAVING]
        for notations in note.iterfind("notations"):
            notations[:] = [child for child in notations if child.tag in _NOTATIONS]
        if (value := markup.words(note.find("type"))) and value not in NOTE_VALUES:
            raise ReadError(f"<type> is {value!r}, which is not a note value")
    for figure in (*measure.iterfind("*/time/beats"), *measure.iterfind("*/time/beat-type")):
        for term in (figure.text or "").split("+"):
            markup.integer(term, f"<{figure.tag}>", 1, 1024)


def _unpack(data: bytes) -> Element:
    """Parse the score that an archive's container file names, or else the only score in it."""

    def member(name: str) -> Element:
        # zipfile never gives more than the size that the archive states.
        if archive.getinfo(name).file_size > MAX_BYTES:
            raise ReadError(f"{name} unpacks to more than {MAX_BYTES >> 20} MB")
        with archive.open(name) as packed, markup.place(name):
            return markup.parse(packed.read(MAX_BYTES))

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names, named = archive.namelist(), []
            with suppress(ReadError, KeyError):
                rootfiles = member("META-INF/container.xml").iterfind(".//{*}rootfile")
                named = [it.get("full-path", "") for it in rootfiles][:1]
            scores = [name for name in named if name in names]
            scores = scores or [name for name in names if _SCORE_NAME.fullmatch(name)]
            if not scores:
                raise ReadError("the archive holds no MusicXML score")
            if len(scores) > 1:
                raise ReadError(f"the archive does not say which is its score: {', '.join(scores)}")
            return member(scores[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        raise ReadError("the archive is damaged, or needs a password") from None


def _partwise(root: Element) -> Element:
    """Convert a timewise score to a partwise one, which is the only kind that music21 reads."""
    partwise, parts = Element("score-partwise", root.attrib), dict[str, Element]()
    partwise.extend(child for child in root if child.tag != "measure")
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            if (name := part.get("id", "")) not in parts:
                parts[name] = SubElement(partwise, "part", part.attrib)
            SubElement(parts[name], "measure", measure.attrib).extend(part)
    return partwise
