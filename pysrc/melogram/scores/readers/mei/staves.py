"""What MEI's definitions say of each staff: its name, key, clef, transposition and metre."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from melogram.scores import pitch
from melogram.scores.readers import markup
from melogram.scores.readers.notation import Transposition, summed_metre
from melogram.scores.score import FREE_METRE, Metre, ReadError

_ACCIDENTALS = {"n": 0.0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "ns": 1, "nf": -1}
_ACCIDENTALS |= {"xs": 3, "sx": 3, "ts": 3, "tf": -3, "su": 1.5, "sd": 0.5, "fu": -0.5, "fd": -1.5}
_ACCIDENTALS |= {"nu": 0.5, "nd": -0.5, "1qf": -0.5, "3qf": -1.5, "1qs": 0.5, "3qs": 1.5}
_ACCIDENTALS |= {"xu": 2.5, "xd": 1.5, "ffu": -1.5, "ffd": -2.5, "koron": -0.5, "sori": 0.5}
# The Turkish signs count ninths of a tone.
_COMMAS = {"bms": 8, "kms": 5, "bs": 4, "ks": 1, "kf": -1, "bf": -4, "kmf": -5, "bmf": -8}
_ACCIDENTALS |= {name: commas * 2 / 9 for name, commas in _COMMAS.items()}
_CLEF_STEPS = {"G": 39, "GG": 32, "F": 31, "C": 35}
_METRE_SIGNS = {"common": (4, 4), "cut": (2, 2), "open": FREE_METRE}


@dataclass(frozen=True)
class Staff:
    """A staff's state at some point.

    Attributes
    ----------
    signature, sharps, tonic
        How the written key alters each letter from C to B; its count of sharps, if it is a usual
        one; and its tonic in fifths, if that is named.
    bottom_line
        The diatonic pitch of the lowest line, if there is a clef that gives it.
    duration, octave
        The values of @dur and @oct for notes that have none.
    ppq
        The pulses to a quarter note, for @dur.ppq.
    """

    signature: tuple[float, ...] = (0,) * 7
    sharps: int | None = None
    tonic: int | None = None
    transposition: Transposition = field(default_factory=Transposition)
    percussion: bool = False
    bottom_line: int | None = None
    duration: str = ""
    octave: str = ""
    ppq: Fraction = Fraction(0)

    def after(self, element: Element) -> "Staff":
        """The state after a <scoreDef>, a <staffDef>, a <keySig> or a <clef>."""
        kind = element.get("notationtype", "cmn")
        if kind != "cmn":
            raise ReadError(f"{kind} notation is not read, only common Western notation")
        if any(it.get("trans.semi", "0") != "0" for it in element.iterfind("layerDef")):
            raise ReadError("the transposition of a <layerDef> is not read: put it on the staff")
        staff = self._keyed(element)._with_clef(element)
        if (transposition := _transposition(element)) is not None:
            staff = replace(staff, transposition=transposition)
        return replace(
            staff,
            duration=element.get("dur.default", self.duration),
            octave=element.get("oct.default") or element.get("octave.default") or self.octave,
            ppq=markup.number(element.get("ppq"), "@ppq") if element.get("ppq") else self.ppq,
        )

    def _keyed(self, element: Element) -> "Staff":
        key = _properties(element, "keySig", "key.")
        written = key.get("sig") or element.get("keysig")
        accidentals = [*element.iterfind("keyAccid"), *element.iterfind("keySig/keyAccid")]
        listed = [(it.get("pname", ""), it.get("accid", "n")) for it in accidentals]
        listed += re.findall(r"([a-g])\d(\w+)", key.get("sig.mixed", ""))
        staff = self
        if usual := re.fullmatch(r"0[sf]?|(\d\d?)([sf])", written or ""):
            sharps = int(usual[1] or 0) * (-1 if usual[2] == "f" else 1)
            staff = replace(self, signature=(*pitch.signature(sharps),), sharps=sharps, tonic=None)
        elif listed:
            alters = {markup.letter(name): alteration(sign) for name, sign in listed}
            signature = tuple(alters.get(name, 0) for name in pitch.LETTERS)
            staff = replace(self, signature=signature, sharps=None, tonic=None)
        elif written:
            raise ReadError(f"the key signature {written!r} does not say which notes it alters")
        mode = pitch.MODES.get(key.get("mode", "")[:3])
        if name := key.get("pname"):
            by_key = staff.signature[pitch.LETTERS.index(markup.letter(name))]
            alter = alteration(key["accid"]) if "accid" in key else by_key
            return replace(staff, tonic=pitch.fifths_of(markup.letter(name), round(alter)))
        if mode is not None and staff.sharps is not None:
            return replace(staff, tonic=staff.sharps - mode)
        return staff

    def _with_clef(self, element: Element) -> "Staff":
        clef = _properties(element, "clef", "clef.")
        if not (shape := clef.get("shape")):
            return self
        bottom = None
        if shape in _CLEF_STEPS and "line" in clef:
            line = markup.integer(clef["line"], "the clef's line", 0, 20)
            bottom = _CLEF_STEPS[shape] - 2 * (line - 1) + 7 * octaves(clef)
        return replace(self, percussion=shape == "perc", bottom_line=bottom)


def alteration(name: str) -> float:
    """The semitones by which an accidental alters a note."""
    if name not in _ACCIDENTALS:
        raise ReadError(f"the accidental {name!r} is not known")
    return _ACCIDENTALS[name]


def octaves(attributes: dict[str, str]) -> int:
    """The octaves by which @dis and @dis.place raise a clef or the notes under a line."""
    count = {"": 0, "8": 1, "15": 2, "22": 3}.get(attributes.get("dis", ""))
    if count is None:
        raise ReadError(f"the octave displacement {attributes['dis']!r} is not 8, 15 or 22")
    return -count if attributes.get("dis.place") == "below" else count


def metres_in(element: Element) -> list[Metre]:
    """The metre that an element sets; several, if they alternate; or none."""
    group = element if element.tag == "meterSigGrp" else element.find("meterSigGrp")
    if group is not None:
        metres = [metre for child in group for metre in metres_in(child)]
        if group.get("func") == "mixed" and metres and FREE_METRE not in metres:
            return [summed_metre(metres)]
        return metres if group.get("func") == "alternating" else metres[:1]
    metre = _properties(element, "meterSig", "meter.")
    if "count" in metre:
        terms = metre["count"].split("+")
        count = sum(markup.integer(term, "the metre's count", 0, 1024) for term in terms)
        unit = markup.integer(metre.get("unit", "4"), "the metre's unit", 0, 1024)
        return [(count, unit) if count and unit else FREE_METRE]
    return [_METRE_SIGNS[metre["sym"]]] if metre.get("sym") in _METRE_SIGNS else []


def label_of(element: Element) -> str:
    """The name of a staff, a group of staves or a part."""
    holders = (element, *element.iterfind("instrDef"))
    labels = (it.get("label") or it.get("midi.instrname", "").replace("_", " ") for it in holders)
    label = markup.words(element.find("label")) or next(filter(None, labels), "").strip()
    program = next((it.get("midi.instrnum", "") for it in element.iterfind("instrDef")), "")
    return label or _instrument(program)


def _instrument(program: str) -> str:
    """The name of a General MIDI program, which counts from 0, or from 1 if written as 'in74'."""
    found = re.fullmatch(r"(in)?(\d{1,3})", program)
    if not found or not 0 <= (number := int(found[2]) - bool(found[1])) < 128:
        return ""
    from music21 import instrument

    return str(instrument.instrumentFromMidiProgram(number).instrumentName or "")


def _properties(element: Element, tag: str, prefix: str) -> dict[str, str]:
    """A key, a clef or a metre is an element of its own, or prefixed attributes of a definition."""
    if element.tag == tag:
        return element.attrib
    own = {name[len(prefix) :]: it for name, it in element.items() if name.startswith(prefix)}
    child = element.find(tag)
    return own if child is None else own | child.attrib


def _transposition(element: Element) -> Transposition | None:
    semitones, steps = (
        markup.integer(element.get(name), f"@{name}", -127, 127) if name in element.attrib else None
        for name in ("trans.semi", "trans.diat")
    )
    if semitones is not None:
        return Transposition.of(semitones, steps)
    if steps is not None and steps % 7:
        raise ReadError("@trans.diat does not give the sounding pitch without @trans.semi")
    return None if steps is None else Transposition(steps // 7 * 12, steps)
