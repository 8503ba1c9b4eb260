"""One chord has one text in every format."""

import music21
import pytest

from melogram.scores import readers
from melogram.scores.readers.chord_symbols import text_of
from melogram.scores.readers.stream import scores_of
from test_formats import musicxml, note
from test_mei import bar, raw


def in_musicxml(harmony):
    text = musicxml(f"<harmony>{harmony}</harmony>" + note("C4", 3))
    return readers.read(text.encode(), ".xml")[0].chords


def in_kern(spine, token):
    return readers.read(f"**kern\t**{spine}\n4c\t{token}\n".encode(), ".krn")[0].chords


def in_stream(chord):
    return scores_of(music21.stream.Part([chord, music21.note.Note()]))[0].chords


def root(step, alter, kind, more=""):
    name = f"<root-step>{step}</root-step><root-alter>{alter}</root-alter>"
    return f"<root>{name}</root><kind>{kind}</kind>{more}"


def degree(value, alter, kind="add"):
    parts = {"value": value, "alter": alter, "type": kind}
    return f"<degree>{''.join(f'<degree-{k}>{v}</degree-{k}>' for k, v in parts.items())}</degree>"


OVER_E = "<bass><bass-step>E</bass-step></bass>"


@pytest.mark.parametrize(
    ("text", "xml", "mxhm", "harte", "printed", "figure"),
    [
        ("Bb7", root("B", -1, "dominant"), "B- dominant", "Bb:7", "B♭7", "B-7"),
        (
            "F#m7b5",
            root("F", 1, "half-diminished"),
            "F# half-diminished",
            "F#:hdim7",
            "F♯ø",
            "F#ø7",
        ),
        (
            "Am7b5",
            root("A", 0, "minor-seventh", degree(5, -1, "alter")),
            "Am7b5",
            "A:hdim7",
            "A-7(♭5)",
            "Am7b5",
        ),
        ("C/E", root("C", 0, "major", OVER_E), "C major/E", "C:maj/3", "C / E", "C/E"),
        (
            "Cm/Eb",
            root("C", 0, "minor", "<inversion>1</inversion>"),
            "C minor/E-",
            "C:min/b3",
            "Cmi/E♭",
            "Cm/E-",
        ),
        ("Ebmaj7", root("E", -1, "major-seventh"), "E- major-seventh", "Eb:maj7", "E♭Δ", "E-M7"),
        ("G7b9", root("G", 0, "dominant", degree(9, -1)), "G7b9", "G:7(b9)", "G7(-9)", "G7b9"),
        (
            "D7sus4",
            root("D", 0, "suspended-fourth", degree(7, 0)),
            "D7sus",
            "D:sus4(b7)",
            "D7sus",
            "D7sus4",
        ),
        ("CmMaj7", root("C", 0, "major-minor"), "C major-minor", "C:minmaj7", "CMI(MA7)", "CmM7"),
        ("Cadd9", root("C", 0, "major", degree(9, 0)), "Cadd9", "C:maj(9)", "C(add9)", "Cadd9"),
        ("Gaug", root("G", 0, "augmented"), "G augmented", "G:aug", "G+", "G+"),
        (
            "Bdim7",
            root("B", 0, "diminished-seventh"),
            "B diminished-seventh",
            "B:dim7",
            "B°7",
            "Bo7",
        ),
    ],
)
def test_chord_symbols(text, xml, mxhm, harte, printed, figure):
    expected = [(0, text)]
    assert in_musicxml(xml) == in_kern("mxhm", mxhm) == in_kern("harte", harte) == expected
    assert raw(bar("c4:2", controls=f"<harm>{printed}</harm>")).chords == expected
    assert in_stream(music21.harmony.ChordSymbol(figure)) == expected
    assert text_of(text) == text


@pytest.mark.parametrize(
    ("text", "parts", "harm", "figure"),
    [
        ("V65", (5, 0, "dominant", 1), "V7b", "V6/5"),
        ("V42", (5, 0, "dominant", 3), "V7d", "V2"),
        ("ii6", (2, 0, "minor", 1), "iib", "ii6"),
        ("bVII", (7, -1, "major", 0), "-VII", "bVII"),
        ("viio7", (7, 0, "diminished-seventh", 0), "viioD7", "viio7"),
    ],
)
def test_roman_numerals(text, parts, harm, figure):
    xml = "<numeral><numeral-root>{}</numeral-root><numeral-alter>{}</numeral-alter></numeral>"
    xml += "<kind>{}</kind><inversion>{}</inversion>"
    assert in_musicxml(xml.format(*parts)) == in_kern("harm", harm) == [(0, text)]
    assert in_stream(music21.roman.RomanNumeral(figure, "C")) == [(0, text)]


def test_no_chord_and_a_secondary_dominant():
    assert in_musicxml(root("C", 0, "none")) == in_kern("harte", "N") == [(0, "N.C.")]
    assert in_stream(music21.harmony.NoChord()) == [(0, "N.C.")]
    functions = (
        "<function>V</function><kind>dominant</kind><function>ii</function><kind>minor</kind>"
    )
    assert in_musicxml(functions) == in_kern("harm", "V7/ii") == [(0, "V7/ii")]
