"""Chord symbols as data, and time in seconds."""

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.scores.assembly import assemble
from melogram.scores.loading import load_symbols
from melogram.scores.reading import Reading
from melogram.scores.score import FERMATA, Event, Key, Kind, Score, Sign

LEAD_SHEET = """onset,pitch,chord,phrase,key,metre,seconds
0,63,Eb,1,Eb major,3/4,0
2,65,,1,,,1
3,67,Cm7,1,,,1.5
6,65,Bb7,2,,,3
9,63,Eb,2,,,4.5
"""


def repeated():
    """Two bars of 2/4 that are repeated, the second at half speed, and then a third."""
    events = [Event(0, 0, at, 1, 60 + at, marks=FERMATA * (at == 3)) for at in range(6)]
    score = Score([""], events, bars=[(0, 1), (2, 2), (4, 3)], metres=[(0, 2, 4)])
    score.keys, score.signs = [Key(0, -1, -1)], [Sign(4, Kind.BACKWARD)]
    score.tempi, score.chords = [(0, 120), (2, 60)], [(0, "F"), (3, "C7"), (3, "C7"), (4, "F6")]
    return score


def test_seconds_follow_the_tempo_map_through_repeats():
    assert assemble(repeated(), Reading()).notes["seconds"].tolist() == [0, 0.5, 1, 2, 3, 4]
    unfolded = assemble(repeated(), Reading(repeats="unfold"))
    assert unfolded.notes["seconds"].tolist() == [0, 0.5, 1, 2, 3, 3.5, 4, 5, 6, 7]
    assert mg.notes([60, 62])["seconds"].isna().all()


def test_chords_are_unfolded_with_the_notes():
    chords = assemble(repeated(), Reading(repeats="unfold")).voice("chords")
    assert chords.symbols == ("F", "C7", "F", "C7", "F6")
    fields = ["onset", "duration", "bar", "beat", "strength", "phrase", "seconds", "tonic"]
    assert chords.notes[fields].tolist() == [
        (0, 3, 1, 1, 1, 1, 0, -1),
        (3, 1, 2, 2, 0.5, 1, 2, -1),
        (4, 3, 1, 1, 1, 2, 3, -1),
        (7, 1, 2, 2, 0.5, 2, 5, -1),
        (8, 2, 3, 1, 1, 3, 6, -1),
    ]


def test_a_lead_sheet_keeps_its_chords_beside_its_notes(cli, write):
    path = write("song.csv", LEAD_SHEET)
    for (piece,) in (mg.load(path), mg.load(path)):
        assert (piece.symbols, len(piece.voice("all")), len(piece.lines)) == (None, 5, 1)
        assert (piece.chords.name, piece.chords.symbols) == ("song", ("Eb", "Cm7", "Bb7", "Eb"))
        assert piece.chords.notes[["bar", "seconds"]].tolist() == [
            (1, 0),
            (2, 1.5),
            (3, 3),
            (4, 4.5),
        ]
        halves = [("Eb", "Cm7"), ("Bb7", "Eb")]
        assert [it.symbols for it in piece.chords.phrases] == halves
        assert [it.chords.symbols for it in piece.phrases] == halves
        assert piece.before(3).chords.symbols == piece.chords.before(3).symbols == halves[0]
        with pytest.raises(mg.ScoreError, match="song: chord symbols have no pitch"):
            piece.chords.pitches  # noqa: B018
        with pytest.raises(mg.ScoreError, match="no pitch"):
            piece.chords.notes["pitch"]
    row = cli("notes", path, "--voice", "chords", "--format", "json").rows[1]
    assert (row["chord"], row["onset"], "pitch" in row) == ("Cm7", 3, False)


def test_with_no_pitch_a_row_is_a_chord(write):
    text = "piece,onset,duration,chord\na,0,2,C7\na,4,4,C7\nb,0,4,V/V\n"
    assert mg.notes(write("a.csv", text))[["piece", "duration", "chord"]].values.tolist() == [
        ["a", 2, "C7"],
        ["a", 4, "C7"],
        ["b", 4, "V/V"],
    ]


def test_the_jazz_harmony_treebank(data):
    own, corpus = pd.read_csv(data / "jht/treebank.csv"), mg.load(data / "jht/treebank.csv")
    fields = ["piece", "onset", "duration", "chord"]
    assert mg.notes(corpus)[fields].values.tolist() == own[fields].values.tolist()
    bar_lengths = own.metre.map(lambda it: 4 * int(it[0]) / int(it[2]))
    assert mg.notes(corpus).bar.tolist() == (own.onset // bar_lengths + 1).tolist()


def test_pieces_with_no_chords_or_nothing_else_are_skipped_aloud(write, tmp_path):
    write("a.csv", LEAD_SHEET), write("b.csv", "pitch\n60\n"), write("c.csv", "chord\nC\n")
    with pytest.warns(mg.MelogramWarning, match="skipped c: it has chord symbols but no notes"):
        corpus = mg.load(tmp_path)
    with pytest.warns(mg.MelogramWarning, match="skipped b: it has no chords"):
        assert mg.load(corpus, voice="chords").names == ["a"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I IV V I\n\nI, ii6/5; V7\n", {"a-1": ("I", "IV", "V", "I"), "a-3": ("I", "ii6/5", "V7")}),
        ("C7 F7 Dm7 G7", {"a-1": ("C7", "F7", "Dm7", "G7")}),
        ("C7 F7\nG7 C7", {"a-1": ("C7", "F7"), "a-2": ("G7", "C7")}),
        ("chord\nC7\nF7\n", {"a": ("C7", "F7")}),
        ("C4 F4 G7", {"a": None}),
    ],
)
def test_symbols_in_a_text_file(write, text, expected):
    for _ in range(2):
        assert {it.name: it.symbols for it in mg.load(write("a.txt", text))} == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (["I", "viio6", "V/V"], [("I", "viio6", "V/V")]),
        (["I IV V", "Cmaj7 N.C."], [("I", "IV", "V"), ("Cmaj7", "N.C.")]),
        ([["C", "Am"], ["G7", "Dm"]], [("C", "Am"), ("G7", "Dm")]),
        (["C major", "A minor"], [("C major", "A minor")]),
    ],
)
def test_symbols_in_a_list(source, expected):
    for load in (mg.load, load_symbols):
        assert [piece.symbols for piece in load(source)] == expected


@pytest.mark.parametrize("source", [["esen", "ryan"], ["a.abc", "b.krn"], ["C4", "X4", "E4"]])
def test_mistyped_sources_are_not_symbols(source):
    with pytest.raises(mg.ScoreError, match="no such file"):
        mg.load(source)


@pytest.mark.parametrize("text", ["60 62 6x 64", "60 62 200", "0 60 1\n1 62 1", "C4 D4\nE4 F4"])
def test_a_faulty_list_of_pitches_is_not_symbols(write, text):
    with pytest.raises(mg.ScoreError, match=r"pitch"):
        mg.load(write("a.txt", text))


def test_text_that_could_be_either_is_warned_of_and_can_be_forced(write):
    for source in (["C7", "F7", "G7"], write("a.txt", "C7 F7 G7")):
        with pytest.warns(mg.MelogramWarning, match="If these are chords"):
            assert mg.load(source)[0].pitches.tolist() == [96, 101, 103]
        assert load_symbols(source)[0].symbols == ("C7", "F7", "G7")
    assert load_symbols(write("b.csv", "60,1.5,x"))[0].symbols == (60, 1.5, "x")
    assert load_symbols(write("c.csv", LEAD_SHEET))[0].symbols == ("Eb", "Cm7", "Bb7", "Eb")
    assert load_symbols(np.array([3, 4]))[0].symbols == (3, 4)
