import pytest

import melogram as mg
from melogram.scores import manifests


@pytest.fixture
def read(write):
    def piece(body, header="M:4/4\nL:1/4\nK:C", **options):
        return mg.load(write("a.abc", f"X:1\n{header}\n{body}\n"), **options)[0]

    return piece


def names(piece):
    return " ".join(mg.notes(piece, voice="all").name)


@pytest.mark.parametrize("decoration", [*".~HLMOPSTuvJRk", "!trill!", "!D.C.!", "+fermata+", "!>!"])
def test_a_decoration_is_not_a_note_and_hides_none(read, decoration):
    assert names(read(f"{decoration}G {decoration}^A {decoration}[ce] A |")) == "G4 A#4 E5 A#4"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("^F f F, =F | F", "F#4 F#5 F#3 F4 F4"),
        ("^F2- | F F", "F#4 F4"),
        ("{^f}g f", "G5 F#5"),
        ("__B ^^c c'' C,,", "Bbb4 C##5 C##7 C##2"),
        ("F [K:D] F\nK:Bb\nB [K:clef=bass] B", "F4 F#4 Bb4 Bb4"),
        ("C [Q:1/4=90] [r:a bad face] [M:3/4] [P:B] [N:egg] D", "C4 D4"),
        ('"Am7"C "^dal segno"D % a fade', "C4 D4"),
        ("C D\nw: a bee\nW: face\nE", "C4 D4 E4"),
        ("C|\n%%begintext\nbad | face |\n%%endtext\nD", "C4 D4"),
        ("C D|\n\nCollected by Ada | 1903\n", "C4 D4"),
        ("C-D (E F)", "C4 D4 E4 F4"),
        ("[CE]-[CE] [C-E][CG]", "E4 E4 G4"),
        ("%%propagate-accidentals octave\n^F f F", "F#4 F5 F#4"),
        ("C |\nA:|", "C4 A4"),
    ],
)
def test_pitches(read, body, expected):
    assert names(read(body)) == expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("Ador", "F#4 C5 B4"),
        ("g Minor", "F4 C5 Bb4"),
        ("F#m", "F#4 C#5 B4"),
        ("D =c", "F#4 C5 B4"),
        ("Dmix=f", "F4 C5 B4"),
        ("D exp _b", "F4 C5 Bb4"),
        ("HP", "F#4 C#5 B4"),
        ("none", "F4 C5 B4"),
        ("G clef=treble-8", "F#3 C4 B3"),
        ("G bass octave=-1", "F#3 C4 B3"),
        ("C transpose=-2", "Eb4 Bb4 A4"),
    ],
)
def test_keys_and_clefs(read, key, expected):
    assert names(read("F c B", f"K:{key}")) == expected


@pytest.mark.parametrize(
    ("body", "durations"),
    [
        ("C2 C/ C// C3/2 C/8", [2, 0.5, 0.25, 1.5, 0.125]),
        ("C>D C<<D [CE]>F", [1.5, 0.5, 0.25, 1.75, 1.5, 0.5]),
        ("(3CDE F (3:2:2C2D (2CD", [2 / 3] * 3 + [1, 4 / 3, 2 / 3, 1.5, 1.5]),
        ("[CE]2 [C2E2]3/2 [L:1/8] C", [2, 3, 0.5]),
    ],
)
def test_durations(read, body, durations):
    assert read(body).notes["duration"].tolist() == durations


def test_the_unit_follows_the_metre_and_rests_keep_time(read):
    assert read("C Z2 | x z D", "M:2/4\nK:C").notes["onset"].tolist() == [0, 4.75]


def test_voices_and_overlays(read):
    header = 'L:1/4\nV:S name="Soprano"\nV:B clef=bass octave=-1\nV:D clef=perc\nK:G'
    piece = read("[V:B] F2 F2|\n[V:S] ^c c d e & G2 A2|\nV:D\nc c|\nV:B\nc", header)
    assert piece.voices == {1: "Soprano", 2: "Soprano/2", 3: "B"}
    assert [names(line) for line in piece.lines] == ["C#5 C#5 D5 E5", "G4 A4", "F#3 F#3 C4"]


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("C |: D :| E", "CDDE"),
        ("C :: D :|", "CCDD"),
        ("C :| D :|", "CCDD"),
        ("|: C |1 D :|2 E || F |1 G :|2 A |]", "CDCEFGFA"),
        ("|: C [1,3 D :| [2 E :| [4 F |]", "CDCECDCF"),
        ("|: C |1 D :| E", "CDCE"),
        ("|: C |: D :| E :|", "CDDECDDE"),
        ("|: C !fine!D :| E !D.C.!F |]", "CDCDEFCD"),
        ("C | !segno!D !dacoda!| E !D.S.!| !coda!F |]", "CDEDF"),
    ],
)
def test_repeats(read, body, played):
    assert names(read(body, repeats="unfold"))[::3] == played
    assert names(read(body))[::3] == "".join(sorted(set(played), key="CDEFGA".index))


def test_the_order_of_parts(read):
    piece = read("P:A\nC :|\nP:B\nD |", "P:(AB)2B\nK:C", repeats="unfold")
    assert names(piece)[::3] == "CCDCCDD"


def test_phrases_from_fermatas_or_lines(read):
    body = "C HD E\\\nF G-\nG A B\nz c"
    assert read(body).notes["phrase"].tolist() == [1, 1, 2, 2, 2, 2, 2, 2]
    assert read(body, phrases="lines").notes["phrase"].tolist() == [1, 1, 1, 1, 1, 2, 2, 3]


def test_a_bad_tune_is_named_and_the_others_are_read(write):
    path = write("book.abc", "X:1\nK:C\nC\n\nX:2\nK:Es\nD\n\nX:3\nK:C\nE | 4F\n\nX:3\nK:C\nG\n")
    with pytest.warns(mg.MelogramWarning) as caught:
        corpus = mg.load(path)
    assert (corpus.names, corpus.skipped) == (["book-1", "book-3", "book-3-2"], 1)
    assert "(book-2): line 6: K:Es" in str(caught[0].message)
    assert "(book-3): line 11: skipped '4'" in str(caught[1].message)


def test_essen_tunes_agree_with_music21_reading_abc_2_1():
    import music21

    path = manifests.read_manifest(manifests.bundled()["essen"]).folder() / "irl.abc"
    tunes = path.read_text("latin-1").split("X:")[1:]
    for piece, tune in zip(mg.load(path, ties="split"), tunes, strict=True):
        if "-" not in tune.partition("\nK:")[2]:
            notes = music21.converter.parse(f"%abc-2.1\nX:{tune}", format="abc").flatten()
            assert piece.pitches.tolist() == [note.pitch.midi for note in notes.stripTies().notes]


def test_a_part_is_played_as_often_as_the_header_says(read):
    def played(form):
        return names(read("P:A\nC |\nP:B\nD |", f"P:{form}\nK:C", repeats="unfold")).split()

    assert played("(A120B)10") == (["C4"] * 120 + ["D4"]) * 10
    assert played("Air of 1790000") == ["C4", "D4"]
    with pytest.raises(mg.ScoreError, match="over 10,000 passages"):
        played("((A999)999)" + "9" * 5000)
