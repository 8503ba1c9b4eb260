"""Chord symbols and Roman numerals, written so that one chord has one text in every format.

A symbol is a root, a quality (m, dim, aug), an extent (6, 7, maj7, 9), a suspension, the altered,
added and omitted degrees in rising order, and a bass: Bb7, F#m7b5, G7sus4b9, C/E. A Roman numeral
shows its inversion by figures: V65, bII6, viio7/V.
"""

import re
from collections.abc import Iterable

from melogram.scores import pitch

NO_CHORD = "N.C."
# MusicXML's kinds of chord. music21's further ones are made of the same words.
_KINDS = {
    "major": "",
    "minor": "m",
    "augmented": "aug",
    "diminished": "dim",
    "dominant": "7",
    "half-diminished": "ø7",
    "major-minor": "mmaj7",
    "major-sixth": "6",
    "suspended-second": "sus2",
    "suspended-fourth": "sus4",
    "suspended-fourth-seventh": "7sus4",
    "seventh-flat-five": "7b5",
    "half-diminished-minor-ninth": "ø7b9",
    "diminished-minor-ninth": "dim7b9",
    "power": "5",
    "other": "",
}
_KIND_WORDS = _KINDS | {"major": "maj", "dominant": "", "half": "ø", "sixth": "6", "seventh": "7"}
_KIND_WORDS |= {"ninth": "9", "11th": "11", "13th": "13"}
_NAMED = {"Neapolitan": "N6", "Italian": "It6", "French": "Fr43", "German": "Ger65"}
_HUMDRUM_NAMED = {"Nb": "N6", "Lt": "It6", "Fr": "Fr43", "Gn": "Ger65"}
_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII")
_TRIAD_FIGURES, _SEVENTH_FIGURES = ("", "6", "64"), ("7", "65", "43", "42")

# The signs of Unicode, and those of SMuFL fonts.
_SIGNS = str.maketrans(
    dict.fromkeys("♭\U0001d12c\U0001d12d\ue260\ued60", "b")
    | dict.fromkeys("♯\U0001d130\U0001d131\ue262\ued62", "#")
    | dict.fromkeys("°º\ue870", "o")
    | dict.fromkeys("Ø\ue871", "ø")
    | dict.fromkeys("∆△^\ue873", "Δ")
    | dict.fromkeys("\u2212\u2013\ue874", "-")
    | dict.fromkeys("()[], \t\n♮", "")
    | {"\U0001d12b": "bb", "\U0001d12a": "##"}
)
_NUMERAL = re.compile(r"[b#]*(?:[IV]+|[iv]+)|N6?$|It|Fr|Ger|Cad")
_SYMBOL = re.compile(r"([A-G](?:bb?|##?)?)(.*?)(?:/([A-Ga-g](?:bb?|##?)?))?")
_QUALITY = re.compile(
    r"(?:(?P<m>(?i:min(?:or)?|mi)|m(?!a(?!dd))|-)|(?P<dim>(?i:dim)|o(?!mit))|(?P<half>ø|hdim)"
    r"|(?P<aug>(?i:aug)|\+)|dom)?"
    r"(?P<major>(?i:maj(?:or)?|ma(?!dd))|M|Δ)?(?P<extent>6/?9|[5679]|11|13)?"
)
_DEGREE = re.compile(r"(sus)([24]?)|(add|no|omit|)([b#+-]?)(1[13]|[1-79])|(alt|aug|\+)")


def text_of(written: str, fifths: int = 0) -> str:
    """Return the standard text of a chord symbol or a numeral, or '' if `written` is neither.

    A symbol is transposed by `fifths`, a move along the line of fifths. A quality that is not
    understood stays as it is written.
    """
    text = written.translate(_SIGNS)
    if text.replace(".", "").upper() == "NC":
        return NO_CHORD
    if _NUMERAL.match(text):
        text = re.sub(r"(?<=\d)/(?=\d)", "", text.replace("/o", "ø"))
        return re.sub(r"(?<=[IViv+oø])2", "42", text)
    if not (symbol := _SYMBOL.fullmatch(text)):
        return ""
    root, bass = (_name(_place(name) + fifths) for name in (symbol[1], symbol[3] or symbol[1]))
    return root + _quality(symbol[2]) + f"/{bass}" * (bass != root)


def altered(name: str, alter: int) -> str:
    """Write sharps or flats after a letter, or before a degree or a numeral."""
    signs = "#" * alter + "b" * -alter
    return name + signs if name in list(pitch.LETTERS) else signs + name


def of_kind(root: str, kind: str, degrees: Iterable[tuple[str, int, int]], bass: str) -> str:
    """A symbol from the parts that MusicXML and music21 give, to be passed to `text_of`.

    Each of `degrees` is 'add', 'alter' or 'subtract', a degree and its alteration.
    """
    if kind == "none":
        return NO_CHORD
    if kind in _NAMED:
        return _NAMED[kind]
    words = kind.replace("half-diminished", "half").split("-")
    quality = _KINDS.get(kind, "".join(_KIND_WORDS.get(word, word) for word in words))
    for change, degree, alter in degrees:
        prefix = {"add": "add", "subtract": "no"}.get(change, "")
        # Without this, the flat of a fifth would be read as the root's.
        quality = quality or "maj"
        quality += prefix + altered(str(degree), alter * (change != "subtract"))
    return root + quality + f"/{bass}" * bool(bass)


def numeral(degree: int, alter: int, kind: str, inversion: int) -> str:
    """The Roman numeral of a MusicXML kind of chord on a degree of the scale, from 1 to 7."""
    if kind == "none" or kind in _NAMED:
        return of_kind("", kind, (), "")
    quality = _quality(of_kind("", kind, (), ""))
    name = _NUMERALS[degree - 1]
    name = name.lower() if re.match("m(?!aj)|dim", quality) else name
    signs = {"dim": "o", "dim7": "o7", "m7b5": "ø7", "aug": "+", "7#5": "+7", "mMaj7": "M7"}
    figure = signs.get(quality) or quality.replace("maj", "M").removeprefix("m")
    return altered(name, alter) + _inverted(figure, inversion)


def figured(function: str, kind: str, inversion: int) -> str:
    """A numeral given as text, with the figures of its kind and inversion if it has none."""
    bare = re.fullmatch(r"([b#]*)([IV]+|[iv]+)", function.translate(_SIGNS))
    if not bare or bare[2].upper() not in _NUMERALS or kind in ("", "other"):
        return function
    return numeral(_NUMERALS.index(bare[2].upper()) + 1, _alter(bare[1]), kind, inversion)


def bass_of(root: str, kind: str, inversion: int) -> str:
    """The lowest note of a triad or a seventh chord in some inversion."""
    quality = _quality(of_kind("", kind, (), ""))
    # Each is a distance from the root on the line of fifths.
    third = -3 if re.match("m(?!aj)|dim", quality) else 4
    fifth = -6 if re.search("dim|b5", quality) else 8 if re.search("aug|#5", quality) else 1
    seventh = 5 if "aj" in quality else -9 if "dim" in quality else 3 if "6" in quality else -2
    return _name(_place(root) + {1: third, 2: fifth, 3: seventh}.get(inversion, 0))


def of_harm(token: str) -> str:
    """The text of a Humdrum **harm token, which shows inversions by letters and flats by '-'."""
    first, slash, rest = re.sub(r"\[.*\]|[~;()]", "", token).replace("-", "b").partition("/")
    if first == "r":
        return NO_CHORD
    if first in _HUMDRUM_NAMED:
        first = _HUMDRUM_NAMED[first]
    elif found := re.fullmatch(r"([b#]*[IViv]+)(.*?)([a-d]?)", first):
        figure = found[2].replace("oD7", "o7").replace("om7", "ø7").replace("m7", "7")
        first = found[1] + _inverted(figure, "abcd".index(found[3]))
    return first + slash + rest


def of_mxhm(token: str) -> str:
    """The text of a Humdrum **mxhm token, such as 'B- dominant/D', or of a **jazz one."""
    token = re.sub(r"(?:^|(?<=/))([A-G])(-+)", lambda it: it[1] + "b" * len(it[2]), token)
    if found := re.fullmatch(r"([A-G][b#]*)?(?:^| )([A-Za-z][\w-]+)(?:/([A-G][b#]*))?", token):
        kind = found[2]
        if found[1] or kind == "none":
            return text_of(of_kind(found[1] or "", kind, (), found[3] or ""))
    return of_harte(token) if ":" in token else text_of(token)


def of_harte(token: str) -> str:
    """The text of a chord in Harte's syntax, such as 'Bb:min7(9)/b3'."""
    found = re.fullmatch(
        r"([A-G][b#]*)(?::([^(/]*)(?:\((.*)\))?)?(?:/([b#]*)(\d\d?)|(/.*))?", token
    )
    if not found:
        return NO_CHORD if token == "N" else text_of(token)
    root, shorthand, listed, signs, degree, bass = found.groups("")
    if listed and not shorthand:
        return token
    if degree:
        above = pitch.fifths_of(pitch.LETTERS[(int(degree) - 1) % 7], _alter(signs))
        bass = f"/{_name(_place(root) + above)}"
    changes = "".join(
        f"no{each.lstrip('*b#')}" if "*" in each else f"add{each}"
        for each in listed.replace(",", " ").split()
    )
    # A seventh with no flat is a major one here.
    quality = {"h7": "ø7"}.get(shorthand, shorthand or "maj")
    if "add7" in changes:
        quality, changes = quality.removesuffix("maj") + "maj7", changes.replace("add7", "")
    return text_of(root + quality + changes + bass)


def sequence(chords: Iterable[tuple[float, str]]) -> list[tuple[float, str]]:
    """Sort chords by onset, and keep the first that is given at each onset.

    If there are both chord symbols and Roman numerals, only the commoner kind is kept.
    """
    chords = [(onset, text) for onset, text in chords if text]
    numerals = {text for _, text in chords if _NUMERAL.match(text)}
    named = [text in numerals for _, text in chords if text != NO_CHORD]
    wanted = 2 * sum(named) > len(named)
    kept = (each for each in chords[::-1] if each[1] == NO_CHORD or (each[1] in numerals) == wanted)
    return sorted(dict(kept).items())


def _alter(signs: str) -> int:
    return signs.count("#") - signs.count("b")


def _place(name: str) -> int:
    return pitch.fifths_of(name[0], _alter(name[1:]))


def _name(place: int) -> str:
    sharps, letter = divmod(place + 1, 7)
    return altered("FCGDAEB"[letter], sharps)


def _inverted(figure: str, inversion: int) -> str:
    stem = figure.removesuffix("7")
    figures = _TRIAD_FIGURES if stem == figure else _SEVENTH_FIGURES
    if re.search(r"\d", stem) or not 0 <= inversion < len(figures):
        return figure + "abcdefg"[inversion % 7] * bool(inversion)
    return stem + figures[inversion]


def _quality(written: str) -> str:
    """The standard form of what stands between a symbol's root and its bass."""
    head = _QUALITY.match(written)
    if not head or _DEGREE.sub("", tail := written[head.end() :]):
        return written
    triad = "m" if head["m"] or head["half"] else "dim" if head["dim"] else ""
    extent = (head["extent"] or "7" * bool(head["half"] or head["major"] == "Δ")).replace("/", "")
    suspension, alt, added, omitted = "", "", dict[int, str](), set[int]()
    changed = {5: "#"} if head["aug"] else {5: "b"} if head["half"] else {}
    for sus, held, verb, sign, degree, word in _DEGREE.findall(tail):
        sign = {"+": "#", "-": "b"}.get(sign, sign)
        if sus:
            suspension = f"sus{held or 4}"
        elif word == "alt":
            alt = word
        elif word:
            changed[5] = "#"
        elif verb in ("no", "omit"):
            omitted.add(int(degree))
        else:
            (changed if sign and (not verb or degree == "5") else added)[int(degree)] = sign

    major = bool(head["major"] and extent)
    if not extent and 7 in added:
        extent, major = "7", added.pop(7) == "#"
    if 3 in omitted and added.get(4) == "":
        suspension, _, omitted = "sus4", added.pop(4), omitted - {3}
    for lower, degree, higher in (("6", 9, "69"), ("7", 9, "9"), ("9", 11, "11"), ("11", 13, "13")):
        if extent == lower and added.get(degree) == "":
            extent, _ = higher, added.pop(degree)
    if extent in ("7", "9", "11", "13"):
        changed |= {degree: added.pop(degree) for degree in list(added) if added[degree]}
        extent = ("Maj" if triad else "maj") * major + extent
    elif not extent and (triad, changed.get(5)) in (("", "#"), ("m", "b")):
        triad = "aug" if changed.pop(5) == "#" else "dim"
    degrees = "".join(f"{changed[degree]}{degree}" for degree in sorted(changed))
    if degrees and not triad + extent + suspension:
        degrees = f"({degrees})"
    degrees += "".join(f"add{added[degree]}{degree}" for degree in sorted(added))
    degrees += "".join(f"no{degree}" for degree in sorted(omitted))
    return triad + extent + suspension + alt + degrees
