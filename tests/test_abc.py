import random
import shutil
import subprocess

import pytest
import symusic

import melogram as mg
from melogram.scores import manifests
from melogram.scores.entries import entry_of
from melogram.scores.readers.abc import reader as abc
from melogram.scores.reading import Reading
from melogram.scores.score import ReadError


@pytest.fixture
def read(write):
    def piece(body, header="M:4/4\nL:1/4\nK:C", **options):
        return mg.load(write("a.abc", f"X:1\n{header}\n{body}\n"), **options)[0]

    return piece


def score_of(body, header="M:4/4\nL:1/4\nK:C"):
    return abc.read(f"X:1\n{header}\n{body}\n".encode())[0]


def timed(piece):
    """Each voice as its notes' names and onsets."""
    return [
        " ".join(f"{note.name}@{note.onset:g}" for note in mg.notes(piece, voice=it).itertuples())
        for it in piece.voices
    ]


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
        ("C|\nw:|a bad face|\nW::a bee\nD", "C4 D4"),
        ("C|\nw:a bad\\\nface\n+:a|bee\nD", "C4 D4"),
        ("%%MIDI nobarlines\n^F F [I:MIDI barlines] ^G G", "F#4 F4 G#4 G#4"),
        ("[I:propagate-accidentals not] ^F F", "F#4 F4"),
        ("I:octave=-1\nC [I:octave 1] C [I:octave=0] C", "C3 C5 C4"),
        ("%%MIDI transpose 2\nC [I:MIDI=rtranspose 3] C [I:MIDI transpose -1] C", "D4 F4 B3"),
        ("[I:MIDI=transpose 2 MIDI=rtranspose 2] C", "E4"),
        ("%%MIDI C 48\nC", "C3"),
        ("I:shift CD\nC [K:sound=CD] C [I:sound cc] C [I:score CG] C", "D4 E4 D4 D4"),
        ("C [I:MIDI channel 10] D [I:MIDI channel 1] E", "C4 E4"),
        ("K:D\n+:clef=treble-8\nF", "F#3"),
        ("+CE+ +f+D +ff+E +G2B2+", "E4 D4 E4 B4"),
        ("I:linebreak !\nC!DE!F !trill!G", "C4 D4 E4 F4 G4"),
        ('"^f\\"ur"C "^h\\"oher"D', "C4 D4"),
        ("^F-|1 F G:|2 F G|", "F#4 G4 F#4 G4"),
        ("!poco a poco!C", "C4"),
        ("m: ~G2 = GAG\n~G2 ~G ~G,2", "G4 A4 G4 G4 G3"),
        ("m: ~n2 = (3o/n/m/ !trill!n\n~c2 ~B,2", "D5 C5 B4 C5 C4 B3 A3 B3"),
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
        ("D =c_b", "F#4 C5 Bb4"),
        ("D =f =c clef=bass", "F4 C5 B4"),
        ("Dm=b^c", "F4 C#5 B4"),
        ("G soprano", "F#4 C5 B4"),
        ("G clef=G", "F#4 C5 B4"),
        ("G mezzosoprano middle=d stafflines=4", "F#4 C5 B4"),
        ("bass", "F4 C5 B4"),
        ("G treble+15", "F#6 C7 B6"),
        ("G treble_8", "F#4 C5 B4"),
        ("C sound=c_B", "Eb4 Bb4 A4"),
        ("C shift=C^C", "F#4 C#5 B#4"),
        ("C score=CG", "F4 C5 B4"),
        ("C instrument=_E", "Ab3 Eb4 D4"),
        ("C instrument=_B/c", "F4 C5 B4"),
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
        ("|:: C ::| D", "CCCD"),
        ("C || D :| E || F :|", "CDCDEFF"),
        ('C | "D/C"D | "D7/c"E | "^D/C"F |', "CDEF"),
        ('C "Fine"| D "D.C. al Fine"|', "CDC"),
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


def test_the_key_moves_with_the_sound():
    assert score_of("%%MIDI transpose -2\nC", "K:Am").keys[-1] == (0, -2, 1)


def test_the_header_alone_decides_the_unit(read):
    assert timed(read("M:4/4\nCD", "M:2/4\nK:C")) == ["C4@0 D4@0.25"]
    assert timed(read("M:2/4\nCD", "K:C")) == ["C4@0 D4@0.5"]
    assert timed(read("Z|C", "M:2/4+3/8\nK:C")) == ["C4@3.5"]


def test_a_file_header_is_for_the_tunes_after_it(write):
    tune = "X:1\nK:C\nV:B\n~C|\nV:S\nc|\n\n"
    header = "%%MIDI transpose 2\n%%score S B\nm: ~C = CC\n\n"
    first, second = mg.load(write("a.abc", f"{tune}{header}{tune}"))
    assert (timed(first), timed(second)) == (["C4@0", "C5@0"], ["D5@0", "D4@0 D4@0.5"])


@pytest.mark.parametrize(
    ("body", "voices"),
    [
        ("^f4- & C4|f4 & C4|f", ["F#5@0 F5@8", "C4@0 C4@4"]),
        ("c4 & ^F4-|d4 & F4|", ["C5@0 D5@4", "F#4@0"]),
        ("f2 ^f2 & F4|", ["F5@0 F#5@2", "F4@0"]),
        ("(&c4|d4 & C4|D4&)|e4|", ["C5@0 D5@4 E5@8", "C4@0 D4@4"]),
        ("^c (&d & D & D,&) c|", ["C#5@0 D5@1 C#5@2", "D4@1", "D3@1"]),
        ("c4|d4|\n&& C4|D4|e4|", ["C5@0 D5@4 E5@8", "C4@0 D4@4"]),
        ("c4|d4 && C4|D4|e4|", ["C5@0 D5@4 E5@8", "C4@0 D4@4"]),
        ("c4 & C2|d4|", ["C5@0 D5@4", "C4@0"]),
    ],
)
def test_overlays(read, body, voices):
    assert timed(read(body)) == voices


@pytest.mark.parametrize(
    ("body", "voices"),
    [
        ("V:1\nc3|d4|\nV:2\nC4|D4|", ["C5@0 D5@4", "C4@0 D4@4"]),
        ("V:1\nc5|d4|\nV:2\nC4|D4|", ["C5@0 D5@5", "C4@0 D4@5"]),
        ("V:1\nc4 z|d4|\nV:2\nC4|D4|", ["C5@0 D5@4", "C4@0 D4@4"]),
        ("V:1\nZ|d4|\nV:2\nC|D4|", ["D5@1", "C4@0 D4@1"]),
        ("V:1\nc3-|c2 d2|\nV:2\nC4|D4|", ["C5@0 D5@6", "C4@0 D4@4"]),
        ("P:A\nV:1\nc4|\nP:B\nV:1\nd4|\nV:2\nD4|", ["C5@0 D5@4", "D4@4"]),
        ("V:1\nP:A\nc4|\nP:B\nd4|\nV:2\nC4|D4|", ["C5@0 D5@4", "C4@0 D4@4"]),
        ("V:1\nc4|\n%%score 1 2\nV:1\nd4|\nV:2\nD4|", ["C5@0 D5@4", "D4@4"]),
        ("%%staves [(S A) | B]\n[V:B]C|\n[V:X]D|\n[V:S]c|", ["C5@0", "C4@0", "D4@0"]),
        ("c4|\nV:2\nC4|\nV:1\nd4|", ["C5@0 D5@4", "C4@0"]),
    ],
)
def test_voices_stay_in_step_and_in_order(read, body, voices):
    assert timed(read(body)) == voices


def test_a_channel_in_the_header_is_for_the_voice_above_it(read):
    header = "V:D\n%%MIDI channel 10\nV:S\nK:C"
    assert timed(read("V:D\nC|\nV:S\nc|", header)) == ["C5@0"]


def test_repeats_and_parts_are_followed_in_every_voice(read):
    body = "P:A\nV:1\nc3:|\nV:2\nC4:|\nP:B\nV:2\nD4|"
    piece = read(body, "P:BA\nM:4/4\nL:1/4\nK:C", repeats="unfold")
    assert timed(piece) == ["C5@4 C5@8", "D4@0 C4@4 C4@8"]


@pytest.mark.parametrize(
    ("value", "tempo"),
    [
        ("1/4=90", 90),
        ("3/8 = 50", 75),
        ("1/4 3/8 1/4 3/8=40", 200),
        ('"Allegro 2" 1/2=60', 120),
        ('1/8=100-110 "Slowly"', 50),
        ("Lively 1/4=ca. 96", 96),
        ("120", 30),
        ("C=120", 30),
        ("C3=40", 30),
        ('"Andante"', None),
    ],
)
def test_tempi(value, tempo):
    score = score_of("C4 [Q:1/4=72] D", f"Q:{value}\nL:1/16\nK:C")
    assert score.tempi == [(0, tempo)] * bool(tempo) + [(1, 72)]
    assert not score.warnings


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        *((it, it) for it in ("Bb7", "F#m7b5", "C/E", "Gsus4", "C69", "A7#9", "Cadd9", "Edim")),
        ("B♭maj7", "Bbmaj7"),
        ("Gm/bb", "Gm/Bb"),
        ("D/f+", "D/F#"),
        ("C#d", "C#dim"),
        ("Fa7", "F7#5"),
        ("G(Em)", "G"),
        ("NC", "N.C."),
        *((it, None) for it in ("^Am", "Fine", "End", "D.C.", "Coda", "Allegro", "4", "f", "")),
    ],
)
def test_chord_symbols(text, symbol):
    assert score_of(f'C "{text}"D').chords == [(1, symbol)] * bool(symbol)


def test_chord_symbols_follow_time_and_transposition():
    assert score_of('"C"C"G/B">D', "L:1/4\nK:C sound=c_B").chords == [(0, "Bb"), (1.5, "F/A")]
    assert score_of('C D E F|G A\ns:"C" * "F"|* "G7"').chords == [(0, "C"), (2, "F"), (5, "G7")]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("K:B flat", "K:B flat is not a key"),
        ("K:A harmonic minor", "is not a key"),
        ("K:C sound=2", "sound= needs two notes"),
        ("V:1 instrument=flute", "instrument= needs a note"),
        ("L:1/0", "L:1/0 is not a note length"),
        ("%%MIDI transpose up", "%%MIDI transpose needs a whole number"),
        ("%%propagate-accidentals all", "needs not, octave or pitch"),
        ("I:abc-include style.abh", "abc-include"),
        ("m: ~G", "is not a macro"),
        ("U: z = !trill!", "does not redefine"),
        ("(&C|D & E", "is not closed"),
        ("[CE[GB]", "is not closed"),
        ("Z999999", "past 100,000 bars"),
        ("C" + "9" * 5000, "is not a note length"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_by_name(body, cause):
    fault = score_of(body).fault
    assert fault.startswith("line 5: ")
    assert cause in fault


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("K:G mnor", "'mnor'"),
        ("K:C _/e", "microtone"),
        ("Q:1/4=3/8", "is not a tempo"),
        ("%%transpose 2", "only the printed score"),
        ("%%MIDI temperamentlinear 1200 696", "tuning"),
        ("!8va(!C", "left in their octave"),
        ("|: || |: C :|", "begun twice"),
        ('C|["last time"D|', "no number"),
        ("(1C", "not a tuplet"),
        ("C|\n%%begintext\nX:2", "no %%end"),
        ("V:1\nC3|D4|E4|\nV:2\nC4|D4|", "out of step"),
    ],
)
def test_what_is_passed_over_is_warned_of(body, cause):
    (warning,) = score_of(body).warnings
    assert cause in warning


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="abc2midi is not installed")
@pytest.mark.parametrize(
    "body",
    [
        "K:D =c^g\nAcfg|",
        "K:C\nV:1 sound=c_B\nCDEF|[K:C shift=CG]CDEF|",
        "%%MIDI nobarlines\nK:C\n%%MIDI transpose 3\n^FF\n%%MIDI rtranspose -1\nF[I:octave=-1]F|",
        "K:C\n^f4- & C4|f4 & ^F2F2|Z2|(3:2:2C2D (5CDEFG|",
        "K:C\nC4||D4:|E4||F4:|",
    ],
)
def test_abc2midi_plays_the_same_notes(write, body):
    path = write("a.abc", f"X:1\nT:t\nM:4/4\nL:1/4\n{body}\n")
    midi = path.with_suffix(".mid")
    subprocess.run(["abc2midi", path, "-o", midi], check=True, capture_output=True)
    played = [note for track in symusic.Score(midi).tracks for note in track.notes]
    notes = mg.load(path, repeats="unfold")[0].notes
    ours = zip((480 * notes["onset"]).round() + 1, notes["pitch"], strict=True)
    assert sorted(ours) == sorted((note.time, note.pitch) for note in played)


SYMBOLS = [
    *"CDEcde_^=,'zxZ0123/|||:[]{}()&&<>-~.!+\"\\% \n\n",
    *("(&", "&)", "(3", "|:", ":|", "[1", "[2", '"Am"', "!D.S.!", "!segno!", "9" * 400, "٣", "²"),
    *(f"\n{field}:" for field in "KLMmPQUVsIwX+"),
    *("[K:", "[V:1]", "[V:2]", "\nP:B\nV:2\n", "1/4", "=", "n", "sound=", "octave=", "clef="),
    *("\n%%score ", "\n%%MIDI transpose ", "\nm: ~n = ", "\nU: T = ", "instrument="),
]


def test_any_text_gives_notes_or_a_named_fault():
    rng, pieces = random.Random(0), 0
    for _ in range(3000):
        body = "".join(rng.choices(SYMBOLS + [*"CDE|"] * 40, k=rng.randrange(1, 40)))
        try:
            scores = abc.read(f"X:1\nM:3/4\nK:D\n{body}".encode())
        except ReadError:
            continue
        for score in scores:
            entry = entry_of(score, Reading(repeats="unfold"))
            assert entry.piece or entry.remark
            assert not score.fault or score.fault.startswith("line ")
            pieces += bool(entry.piece)
    assert pieces > 500


def test_two_chords_in_one_text_are_no_da_capo(write):
    path = write("a.abc", 'X:1\nL:1/4\nK:G\nG4|"D7 C7"A4|B4|\n')
    assert mg.load(path, repeats="unfold")[0].pitches.tolist() == [67, 69, 71]
