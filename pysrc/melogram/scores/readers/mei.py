"""MEI, through converter21, whose reader for music21 knows fermatas, ties and version 5."""

import contextlib
import io
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from converter21.mei import MeiReader

from melogram.scores import pitch
from melogram.scores.readers import markup
from melogram.scores.readers.stream import scores_of
from melogram.scores.score import ReadError, Score

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "ss"}
# What a written accidental sounds as, where the two have different names.
_SOUNDING = {"x": "ss", "ns": "s", "nf": "f"}


def read(data: bytes) -> list[Score]:
    """The file's music, as one score."""
    root = markup.parse(data)
    if root.tag != "{http://www.music-encoding.org/ns/mei}mei":
        raise ReadError(f"it is not MEI: its root element is <{root.tag}>")
    title = root.findtext("{*}meiHead//{*}title", "").strip()
    # converter21 4 reads the header through a method that music21 10 no longer has.
    root[:] = root.findall("{*}music")
    # It also refuses the versions before 4, which encode notes in the same way.
    if not root.get("meiversion", "").startswith(("4", "5")):
        root.set("meiversion", "4.0.0")
        for element in root.iter():
            element.attrib.pop("dur.ges", None)
    _state_accidentals(root)
    # It prints every ornament and label that it passes over. Notes that it drops are counted below.
    with contextlib.redirect_stderr(io.StringIO()):
        scores = scores_of(MeiReader(ElementTree.tostring(root, encoding="unicode")).run())
    graces = {
        note
        for path in (".//{*}note[@grace]", ".//*[@grace]//{*}note", ".//{*}graceGrp//{*}note")
        for note in root.iterfind(path)
    }
    markup.account_for(len(set(root.iterfind(".//{*}note[@pname]")) - graces), scores)
    scores[0].title = title
    return scores


def _state_accidentals(root: Element) -> None:
    """Give each note the accidental that its key, its bar or a tie implies. No reader does."""
    tied_from = {tie.get("endid"): tie.get("startid") for tie in root.iterfind(".//{*}tie")}
    sharps: dict[str | None, int] = {None: 0}
    sounded: dict[object, str] = {}
    in_bar: dict[object, str] = {}
    staff, chord_tie = None, dict[Element, str]()
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]
        if tag in ("scoreDef", "staffDef", "staff"):
            staff = element.get("n") if tag != "scoreDef" else None
        signature = element.get("sig") if tag == "keySig" else None
        signature = signature or element.get("keysig") or element.get("key.sig") or ""
        if found := re.fullmatch(r"(\d)([sf]?)", signature):
            count = int(found[1]) * (-1 if found[2] == "f" else 1)
            sharps = {None: count} if staff is None else sharps | {staff: count}
        if tag == "layer":
            in_bar = {}
        elif tag == "chord":
            chord_tie = dict.fromkeys(element, element.get("tie", ""))
        elif tag == "note" and (letter := element.get("pname", "").upper()) in list(pitch.LETTERS):
            place = (staff, letter, element.get("oct"))
            holders = [element, *element.iterfind(".//{*}accid")]
            written = next(filter(None, (each.get("accid") for each in holders)), "")
            stated = next(filter(None, (each.get("accid.ges") for each in holders)), "")
            if written:
                in_bar[place] = _SOUNDING.get(written, written)
            by_key = pitch.signature(sharps.get(staff, sharps[None]))[pitch.LETTERS.index(letter)]
            implied = in_bar.get(place, _ACCIDENTALS[by_key])
            if not written and re.search("[mt]", element.get("tie") or chord_tie.get(element, "")):
                implied = sounded.get(place, implied)
            elif not written:
                implied = sounded.get(tied_from.get(f"#{element.get(_ID)}"), implied)
            sounded[place] = sounded[f"#{element.get(_ID)}"] = stated or implied
            if not (written or stated):
                element.set("accid.ges", implied)
