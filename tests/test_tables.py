"""Note lists in the forms that data sets give them."""

import importlib
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import melogram as mg


def rows(source, *fields, voice="all"):
    return mg.notes(source, voice=voice)[list(fields)].values.tolist()


# A pickup, a grace note, a tie, a second layer and two endings.
MS3 = """\
mc mn quarterbeats quarterbeats_all_endings duration_qb volta mn_onset timesig staff voice \
duration gracenote tied tpc midi
1 0 0 0 1.0 . 1/2 3/4 1 1 1/4 . . 6 66
2 1 1 1 3.0 . 0 3/4 2 1 3/4 . . 2 50
2 1 1 1 0.0 . 0 3/4 1 1 0 acciaccatura . 3 81
2 1 1 1 3.0 . 0 3/4 1 1 3/4 . 1 -6 78
2 1 2 2 1.0 . 1/4 3/4 1 2 1/4 . . 2 62
3 2 . 4 1.0 1 0 3/4 1 1 1/4 . -1 -6 78
3 2 . 5 1.0 1 1/4 3/4 1 1 1/4 . . 4 76
4 2 4 6 3.0 2 0 3/4 1 1 3/4 . . 2 74
""".replace(" ", "\t").replace("\t.", "\t")


def test_an_ms3_table(write):
    (piece,) = mg.load(write("a.tsv", MS3))
    assert rows(piece, "name", "onset", "duration", "bar", "beat", voice="top") == [
        ["F#4", 0, 1, 0, 3],
        ["Gb5", 1, 4, 1, 1],
        ["E5", 5, 1, 2, 2],
        ["D5", 6, 3, 2, 1],
    ]
    assert [line.pitches.tolist() for line in piece.lines[1:]] == [[62], [50]]


def test_an_arpeggio_is_tied_into_a_chord(write):
    text = "onset,duration,pitch,tied\n0,.5,60,1\n.5,.5,64,1\n1,1,60,-1\n1,1,64,-1\n"
    (piece,) = mg.load(write("a.csv", text), chords="spell")
    assert rows(piece, "pitch", "onset", "duration") == [[60, 0, 2], [64, 0.5, 1.5]]


def test_first_endings_with_no_place_are_warned_of():
    table = pd.read_csv(io.StringIO(MS3), sep="\t").drop(columns="quarterbeats_all_endings")
    with pytest.warns(mg.MelogramWarning, match="2 rows with no quarterbeats"):
        assert rows(table, "pitch", "onset", voice="top") == [[66, 0], [78, 1], [74, 4]]


def test_real_ms3_tables_agree_with_their_own_columns(data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    tables = importlib.import_module("real_files").compare(data, "dcml")
    assert [table["differing"] for table in tables] == [0] * 13


@pytest.mark.parametrize(
    "text",
    [
        "onset,midi_number,morphetic_number,duration\n0,60,60,1\n1,62,61,.5\n",
        "offset,nameWithOctave,quarterLength\n0,C4,1\n1,D4,.5\n",
        "onset,offset,pitch\n0,1,60\n1,1.5,62\n",
        "Onset (quarter notes);MIDI note number;Length\n0;60;1\n1;62;0,5\n",
        "onset_beat,duration_beat,onset_quarter,duration_quarter,pitch\n0,2,0,1,60\n2,1,1,.5,62\n",
        "onset_beat,duration_beat,pitch,ts_beats,ts_beat_type\n0,2,60,6,8\n2,1,62,6,8\n",
        "onset_div,duration_div,pitch,divs_pq\n0,12,60,12\n12,6,62,12\n",
        "onset_sec,duration_sec,onset_quarter,duration,pitch\n0,3,0,1,60\n3,1.5,1,.5,62\n",
    ],
)
def test_other_headings(write, text):
    assert rows(write("a.csv", text), "pitch", "onset", "duration") == [[60, 0, 1], [62, 1, 0.5]]


def test_a_structured_array():
    fields = [("onset_quarter", "f4"), ("pitch", "i4"), ("voice", "i4"), ("id", "U8")]
    array = np.array([(-1, 60, 1, "n0"), (0, 62, 1, "n1")], fields)
    assert rows(array, "pitch", "onset") == [[60, -1], [62, 0]]


def test_the_weimar_jazz_database(write):
    text = """eventid,melid,onset,pitch,duration,period,division,bar,beat,tatum,num,denom,beatdur
1,1,10.3,65.0,0.2,4,2,0,4,2,4,4,0.5
2,1,10.6,63.0,0.9,4,1,1,1,1,4,4,0.5
3,1,11.2,58.0,0.25,4,4,1,2,2,4,4,0.5
4,2,3.1,70.0,0.4,3,1,-1,3,1,3,4,0.4
5,2,4.7,72.0,0.4,3,1,1,1,1,3,4,0.4
"""
    assert rows(write("a.csv", text), "piece", "onset", "duration", "bar", "beat", "seconds") == [
        ["1", 3.5, 0.4, 0, 4.5, 10.3],
        ["1", 4, 1.25, 1, 1, 10.6],
        ["1", 5.25, 0.5, 1, 2.25, 11.2],
        ["2", 2, 1, -1, 3, 3.1],
        ["2", 6, 1, 1, 1, 4.7],
    ]


def test_musicnet(write):
    text = """start_time,end_time,instrument,note,start_beat,end_beat,note_value
22050,66150,43,53,4.0,1.5,Dotted Quarter
44100,88200,41,69,4.5,1.0,Quarter
"""
    found = rows(write("a.csv", text), "voice", "pitch", "onset", "duration", "seconds")
    assert found == [[41, 69, 4.5, 1, 1], [43, 53, 4, 1.5, 0.5]]


@pytest.mark.parametrize(
    ("header", "scale"),
    [("onset_sec,duration_sec", 1), ("Onset (s),Duration", 1), ("time_ms,dur_ms", 1000)],
)
def test_seconds_are_converted_with_a_warning(write, header, scale):
    text = f"{header},pitch\n0,{scale / 4},60\n{scale},{scale},62\n"
    with pytest.warns(mg.MelogramWarning, match="seconds, and were read at 120"):
        found = rows(write("a.csv", text), "onset", "duration", "seconds")
    assert found == [[0, 0.5, 0], [2, 2, 1]]


@pytest.mark.parametrize(
    "text", ["onset,pitch\n0.31,60\n0.72,62\n1.19,64\n", "start,end,pitch,velocity\n0,.5,60,80\n"]
)
def test_times_that_may_be_seconds_are_warned_of(write, text):
    with pytest.warns(mg.MelogramWarning, match="may be in seconds"):
        mg.load(write("a.csv", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset_tick,pitch\n0,60\n4,62\n", "'onset_tick' is not in quarter notes"),
        ("onset,pitch\n0,60\n480,62\n960,64\n", "seems to count ticks"),
        ("score_onset,pitch\n0,60\n", "unit of the column 'score_onset'"),
        ("mc,mc_onset,duration,midi\n1,0,1/4,60\n", "no column 'quarterbeats'"),
        ("opus,onset,pitch\na,0,60\na,1,62\nb,0,64\nb,1,65\n", "column 'opus'"),
        ("onset,pitch,x\n0,72,r\n0,48,l\n0,52,l\n1,74,r\n1,50,l\n1,53,l\n", "column 'x'"),
        ("opus,pitch\na,60\na,62\na,64\nb,60\nb,62\nb,64\n", "column 'opus'"),
        ("pitch,key\n60,H dur\n", "line 2: the key 'H dur'"),
        ("pitch,metre\n60,04-Mar\n", "line 2: the metre '04-Mar'"),
        ("pitch,tied\n60,1\n60,0\n", "line 2: write the tie"),
        ("onset,chord\n0,C\n0,F\n", "lines 2 and 3: two chords"),
    ],
)
def test_what_would_be_misread_is_refused(write, text, message):
    with pytest.raises(mg.ScoreError, match=message):
        mg.load(write("a.csv", text))


def test_unknown_columns_that_part_nothing_are_ignored(write):
    text = "onset,pitch,stress,form\n" + "".join(
        f"{at},{60 + at % 5},{at % 2},{'AB'[at // 6]}\n" for at in range(12)
    )
    assert rows(write("a.csv", text), "onset") == [[at] for at in range(12)]


@pytest.mark.parametrize(
    ("key", "tonic", "sharps"),
    [
        ("Eb major", -3, -3),
        ("F#m", 6, 3),
        ("bb", -2, -5),
        ("B minor", 5, 2),
        ("B- major", -2, -2),
        ("E-flat major", -3, -3),
        ("Bb-maj", -2, -2),
        ("D dorian", 2, 0),
    ],
)
def test_keys(write, key, tonic, sharps):
    (piece,) = mg.load(write("a.csv", f"pitch,key\n60,C major\n62,{key}\n64,\n"))
    assert piece.notes[["tonic", "sharps"]].tolist() == [(0, 0), (tonic, sharps), (tonic, sharps)]


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("onset,metre\n0,3/4\n2,3/4\n7,3/4\n9.5,2/4\n11,2/4", [1, 1, 1, 3, 3, 2, 4, 1.5, 5, 1]),
        ("onset,metre\n-1,3/4\n0,\n4,", [0, 3, 1, 1, 2, 2]),
        ("onset,metre\n7,3/4\n9,3/4", [3, 2, 4, 1]),
        ("onset,metre,bar\n0,3/4,0\n1,3/4,1\n5,3/4,2", [0, 3, 1, 1, 2, 2]),
        ("onset,metre,bar,beat\n0,3/4,0,3\n2,3/4,1,2\n4,3/4,2,1", [0, 3, 1, 2, 2, 1]),
    ],
)
def test_bars_from_a_metre(write, text, places):
    text = "pitch," + text.replace("\n", "\n60,")
    assert np.ravel(rows(write("a.csv", text), "bar", "beat")).tolist() == places


def test_staves_of_several_parts_stay_apart(write):
    text = "part,staff,voice,onset,pitch\nFlute,1,1,0,70\nPiano,2,1,0,48\nPiano,1,1,0,76\n"
    assert [it.pitches.tolist() for it in mg.load(write("a.csv", text))[0].lines] == [
        [70],
        [76],
        [48],
    ]


@pytest.mark.parametrize("voice", ["top", "all"])
def test_what_notes_writes_reads_back(cli, write, voice):
    tune = write("-tune.abc", "X:1\nM:6/8\nL:1/8\nK:Bb\nF|(3B^cd e Hf3|z2 _g a3|")
    sources = [tune, "chorales185:bwv270", write("a.txt", "I -VI V7\n")]
    sources += [write("b.csv", "onset,seconds,pitch\n0,1.5,0\n1,2.25,127\n")]
    first = cli("notes", *sources, "--voice", voice, "--format", "csv").out
    again = cli("notes", write("again.csv", first), "--voice", voice, "--format", "csv", "--strict")
    assert again.out.splitlines() == first.splitlines(), again.err


def test_octaves_and_rests_in_columns_of_their_own(write):
    text = "pitch,octave,is_rest\nC,4,False\n0,,True\nBb,3,False\n"
    assert rows(write("a.csv", text), "pitch", "onset") == [[60, 0], [58, 2]]
    with pytest.raises(mg.ScoreError, match="line 2: the pitch 7 seems to be a pitch class"):
        mg.load(write("b.csv", "pitch,octave\n7,4\n"))
