"""The same music gives the same notes in every format."""

import io
import json
import re
import zipfile
from pathlib import Path

import music21
import numpy as np
import pytest
import symusic

import melogram as mg
from melogram.tasks.patterns import exchange

INPUTS = Path(__file__).with_name("inputs")
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
MORE = json.loads((INPUTS / "more/expected.json").read_text())

# A pickup, a key signature, an accidental that lasts, a tie over the bar line, a triplet, a grace
# note, a rest and a chord.
NAMES = ["D4", "F#4", "C#5", "C#5", "A4", "B4", "C5", "G4"]
PITCHES = [62, 66, 73, 73, 69, 71, 72, 67]
ONSETS = [0, 1, 2, 3, 5, 16 / 3, 17 / 3, 7]
DURATIONS = [1, 1, 1, 2, 1 / 3, 1 / 3, 1 / 3, 3]
ABC = "X:1\nM:3/4\nL:1/4\nK:G\nD | F ^c c- | c (3A/B/=c/ z | {a}[B,G]3 |]\n"
KERN = """**kern
*k[f#]
*M3/4
4d
=1
4f#
4cc#
[4cc#
=2
4cc#]
12a
12b
12ccn
4r
=3
8qaa
2.B 2.g
==
*-
"""
MEI = """<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0">
<meiHead><fileDesc><titleStmt><title>Tune</title></titleStmt><pubStmt/></fileDesc></meiHead>
<music><body><mdiv><score><scoreDef keysig="1s" meter.count="3" meter.unit="4"><staffGrp>
<staffDef n="1" lines="5" clef.shape="G" clef.line="2"/></staffGrp></scoreDef><section>
<measure n="0" metcon="false"><staff n="1"><layer n="1"><note pname="d" oct="4" dur="4"/>
</layer></staff></measure>
<measure n="1"><staff n="1"><layer n="1"><note pname="f" oct="4" dur="4"/>
<note pname="c" oct="5" dur="4" accid="s"/><note xml:id="a" pname="c" oct="5" dur="4"/>
</layer></staff><tie startid="#a" endid="#b"/></measure>
<measure n="2"><staff n="1"><layer n="1"><note xml:id="b" pname="c" oct="5" dur="4"/>
<tuplet num="3" numbase="2"><note pname="a" oct="4" dur="8"/><note pname="b" oct="4" dur="8"/>
<note pname="c" oct="5" dur="8"/></tuplet><rest dur="4"/></layer></staff></measure>
<measure n="3"><staff n="1"><layer n="1"><note pname="a" oct="5" dur="8" grace="acc"/>
<chord dur="2" dots="1"><note pname="b" oct="3"/><note pname="g" oct="4"/></chord>
</layer></staff></measure></section></score></mdiv></body></music></mei>"""


def note(name, duration, extra="", before=""):
    pitch = f"<step>{name[0]}</step><alter>{name.count('#')}</alter><octave>{name[-1]}</octave>"
    length = f"<duration>{duration}</duration>" if duration else ""
    return f"<note>{before}<pitch>{pitch}</pitch>{length}{extra}</note>"


def musicxml(*measures, attributes=""):
    start = f"<attributes><divisions>3</divisions>{attributes}</attributes>"
    body = "".join(
        f'<measure number="{number}">{start * (not number)}{content}</measure>'
        for number, content in enumerate(measures)
    )
    parts = '<part-list><score-part id="P"><part-name>Flute</part-name></score-part></part-list>'
    return f'<score-partwise>{parts}<part id="P">{body}</part></score-partwise>'


XML = musicxml(
    note("D4", 3),
    note("F#4", 3) + note("C#5", 3) + note("C#5", 3, '<tie type="start"/>'),
    note("C#5", 3, '<tie type="stop"/>')
    + "".join(note(name, 1) for name in ("A4", "B4", "C5"))
    + "<note><rest/><duration>3</duration></note>",
    note("A5", 0, "<type>eighth</type>", "<grace/>")
    + note("B3", 9)
    + note("G4", 9, "", "<chord/>"),
    attributes="<key><fifths>1</fifths></key><time><beats>3</beats><beat-type>4</beat-type></time>",
)


def mxl(score):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("aaa.xml", "<other/>")
        root = '<container><rootfiles><rootfile full-path="s.xml"/></rootfiles></container>'
        archive.writestr("META-INF/container.xml", root)
        archive.writestr("s.xml", score)
    return packed.getvalue()


def midi(*tracks):
    """Each track is a list of (onset, duration, pitch), and then perhaps the Track's options."""
    score = symusic.Score(480)
    for notes, options in tracks:
        track = symusic.Track(**options)
        for onset, duration, pitch in notes:
            track.notes.append(symusic.Note(round(480 * onset), round(480 * duration), pitch, 64))
        score.tracks.append(track)
    return score.dumps_midi()


ROWS = list(zip(ONSETS, DURATIONS, PITCHES, strict=True))
CSV = "onset,duration,pitch\n" + "".join(
    f"{o!r},{d!r},{n}\n" for (o, d, _), n in zip(ROWS, NAMES, strict=True)
)
FILES = {
    "a.abc": ABC,
    "a.krn": KERN,
    "a.mei": MEI,
    "a.musicxml": XML,
    "a.mxl": mxl(XML),
    "a.mid": midi(([*ROWS, (7, 3, 59)], {}), ([(0, 1, 81)], {"is_drum": True})),
    "a.csv": CSV,
}


def check(source):
    table = mg.notes(source, voice="all")
    assert (table.pitch.tolist(), table.name.tolist()) == (PITCHES, NAMES)
    assert (table.onset.tolist(), table.duration.tolist()) == (ONSETS, DURATIONS)
    return table


@pytest.mark.parametrize("name", FILES)
def test_one_melody_in_every_format(write, name):
    table = check(write(name, FILES[name]))
    if name not in ("a.mid", "a.csv"):
        assert table.bar.tolist() == [0, 1, 1, 1, 2, 2, 2, 3]
        assert table.beat.tolist() == pytest.approx([3, 1, 2, 3, 2, 7 / 3, 8 / 3, 1])


def test_a_music21_stream_and_a_table_of_notes():
    check(check(music21.converter.parse(XML, format="musicxml")))


@pytest.mark.parametrize("name", ["a.abc", "a.krn", "a.mei", "a.mxl"])
def test_the_thesis_reading_keeps_ties_apart_and_spells_chords(write, name):
    (piece,) = mg.load(write(name, FILES[name]), ties="split", chords="spell")
    assert piece.pitches.tolist() == [62, 66, 73, 73, 73, 69, 71, 72, 59, 67]


@pytest.mark.parametrize("name", ["a.abc", "a.krn", "a.csv"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: "My tune, as I typed it\n\n" + text.rstrip(),
    ],
)
def test_text_as_people_save_it(write, name, save):
    check(write(name.upper(), save(FILES[name])))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace(".", ","),
        lambda text: text.replace(",", " | "),
        lambda text: text.replace(",", "  "),
        lambda text: '"' + text.replace(",", '","').replace(".", ",").replace("\n", '"\n"') + '"',
        lambda text: "sep=;\n" + text.replace(",", ";").upper() + ";;\n",
        lambda text: text.lower().replace("onset", "Onset (beats)").replace("\n", ",,\n"),
        lambda text: text.replace(repr(1 / 3), "1/3").replace("#", "♯"),
    ],
)
def test_note_lists_as_people_save_them(write, save):
    check(write("a.csv", save(CSV)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset,pitch\n0,60\n0,5,62\n", "line 3: 3 values under 2 headings"),
        ("onset;pitch\n0.5;60\n1,5;62\n", "line 3: the onset '1,5' has another decimal sign"),
        ("onset;pitch\n480;60\n960;62\n1.440;64\n", "line 4: .*thousands"),
        ("pitch,duration\n60,1\n,1\n", "line 3: the pitch is empty"),
        ("piece,pitch\na,60\n,62\n", "line 3: the piece is empty"),
        ("pitch\n60.5\n", "line 2: the pitch '60.5'"),
        ("pitch\n440\n", "line 2: the pitch '440'"),
        ("pitch,duration\n60,-1\n", "negative"),
        ("0,60,1\n1,62,1\n", "no header"),
        ("pitch\n60\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_an_ambiguous_note_list_is_refused(write, text, message):
    with pytest.raises(mg.ScoreError, match=message):
        mg.load(write("a.csv", text))


@pytest.mark.parametrize("text", ["60\n62\n64\n", "C4, D4, E4", "60 62 64\n"])
def test_a_bare_row_or_column_of_pitches(write, text):
    assert mg.load(write("a.txt", text))[0].pitches.tolist() == [60, 62, 64]


def test_a_note_list_with_pieces_voices_phrases_and_rests(write):
    text = "piece,voice,phrase,pitch\nx,0,1,50\nx,0,1,rest\nx,0,2,52\nx,3,1,Bb4\ny,1,1,b-3\n"
    x, y = mg.load(write("a.csv", text))
    assert (x.name, list(x.voices), x.top, y.pitches.tolist()) == ("x", [0, 3], 3, [58])
    assert x.voice(0).notes[["phrase", "onset"]].tolist() == [(1, 0), (2, 2)]


@pytest.mark.parametrize("name", EXPECTED)
def test_small_files_that_music21_misreads(name):
    melodies = [piece.melody.pitches.tolist() for piece in mg.load(INPUTS / name)]
    assert melodies == EXPECTED[name]["melodies"], EXPECTED[name]["why"]


@pytest.mark.filterwarnings("ignore::melogram.MelogramWarning")
@pytest.mark.parametrize("name", MORE)
def test_small_files_of_each_kind(name):
    expected = MORE[name]
    (piece,) = mg.load(INPUTS / "more" / name, **expected.get("options", {}))
    notes = piece.melody.notes
    for key, field in (("pitches", "pitch"), ("onsets", "onset"), ("durations", "duration")):
        if key in expected:
            assert notes[field].tolist() == pytest.approx(expected[key], abs=1e-3), expected["why"]


def test_musescore_files_get_advice_even_in_a_folder(write, tmp_path):
    with pytest.raises(mg.ScoreError, match="export it as MusicXML"):
        mg.load(write("b.mscz", b"PK"))
    write("a.mscx", "<museScore/>"), write("a.musicxml", XML)
    with pytest.warns(mg.MelogramWarning, match=r"b\.mscz.*export it as MusicXML"):
        corpus = mg.load(tmp_path)
    assert (corpus.names, corpus.skipped) == (["a"], 1)


def test_a_failure_within_a_reader_shows_no_python(write, monkeypatch):
    monkeypatch.setattr("melogram.scores.readers.kern.read", lambda data: None.spine)
    with pytest.raises(mg.ScoreError, match="damaged") as caught:
        mg.load(write("a.krn", "**kern, but failing"))
    assert not re.search("Error|NoneType", str(caught.value))


def test_the_lowest_pitches_are_exported_as_valid_musicxml(tmp_path):
    mg.save(mg.load([0, 5, 11, 12, 60])[0], path := tmp_path / "low.musicxml")
    assert "<octave>-" not in path.read_text()
    assert mg.load(path)[0].pitches.tolist() == [0, 5, 11, 12, 60]
    with pytest.raises(mg.MelogramError, match="ten octaves"):
        mg.save(mg.load([0, 127])[0], path)


@pytest.mark.parametrize(
    "label",
    [
        {"type": "S", "ioi": 3, "staff": "1"},
        {"type": "S", "duration": 4},
        {"type": "S", "actual-duration": 4, "duration": 3},
        {"ioi": 3},
    ],
)
def test_dezrann_labels(write, label):
    labels = [label | {"start": 0}, label | {"start": 8}, {"start": 4, "comment": "an instant"}]
    path = write("a.dez", json.dumps({"labels": labels}))
    (piece,) = mg.load([60, 62, 64, 65, 67, 69, 71, 72] * 2)
    subject = [[(start + at, it) for at, it in enumerate([60, 62, 64, 65])] for start in (0, 8)]
    assert exchange.read(path, piece) == [subject]
    with pytest.raises(mg.MelogramError, match="label 1: its 'start' must be a number"):
        exchange.read(write("b.dez", '{"labels": [{"ioi": 1}]}'), piece)


def test_sounding_pitch_and_no_cues_in_musicxml(write):
    clarinet = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    score = musicxml(
        note("C5", 3) + note("E5", 3, "", "<cue/>") + note("D5", 3), attributes=clarinet
    )
    table = mg.notes(write("a.xml", score))
    assert (table.name.tolist(), table.onset.tolist()) == (["Bb4", "C5"], [0, 2])


def test_a_played_melody_over_an_accompaniment(write):
    tune = [(0.02, 2.1, 72), (2, 1, 71), (3, 1, 69)]
    chords = [(0, 1, 48), (1, 1, 55), (2.01, 1, 52)]
    bass = [(0, 4, 36)]
    (piece,) = mg.load(write("a.mid", midi((bass, {"name": "Bass"}), (tune + chords, {}))))
    assert piece.melody.pitches.tolist() == [72, 71, 69]
    assert piece.voice("bass").pitches.tolist() == [36]
    assert len(mg.load(write("a.mid", midi((tune + chords, {}))), chords="spell")[0]) == 6


def test_spelling_is_estimated_well_from_pitches_alone(chorales):
    right = [
        mg.load(piece.melody.pitches)[0].notes["step"] == piece.melody.notes["step"]
        for piece in chorales
    ]
    assert np.concatenate(right).mean() > 0.98


def test_an_archive_that_unpacks_to_too_much_is_refused(write):
    with pytest.raises(mg.ScoreError, match="more than 64 MB"):
        mg.load(write("a.mxl", mxl(b" " * (65 << 20))))


def test_a_file_past_the_limit_is_refused(write):
    with write("a.krn", "").open("wb") as file:
        file.truncate(1 << 32)
    with pytest.raises(mg.ScoreError, match="limit of 64 MB"):
        mg.load(file.name)


def test_xml_fetches_nothing(write):
    secret = write("secret.txt", "hidden")
    doctype = f'<!DOCTYPE score-partwise [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(mg.ScoreError, match="entity"):
        mg.load(write("a.xml", doctype + XML.replace("Flute", "&e;")))


def test_a_tie_out_of_a_short_bar_still_joins():
    note, streams = music21.note.Note, music21.stream
    held = note("D4", quarterLength=1)
    held.tie = music21.tie.Tie("start")
    upper = [[note("C4", type="half"), held], [note("D4", type="whole")]]
    lower = [[note("C3", type="whole")], [note("D3", type="whole")]]
    score = streams.Score([streams.Part([*map(streams.Measure, it)]) for it in (upper, lower)])
    assert mg.notes(score)[["onset", "duration"]].values.tolist() == [[0, 2], [2, 6]]


@pytest.mark.parametrize(
    ("upper", "lower", "length"),
    [
        ("r4 r4", "n4", 4),
        ("n2 r2 r4", "n4", 4),
        ("n2", "n4", 4),
        ("n3", "r4", 3),
        ("n4 n2", "n4", 6),
        ("r4", "n4 n4", 8),
        ("r4 r4", "r4", 4),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_parts_stay_in_step_after_a_bar_that_differs(write, upper, lower, length, order):
    def notes(words):
        kinds = {"n": "<pitch><step>C</step><octave>4</octave></pitch>", "r": "<rest/>"}
        return "".join(f"<note>{kinds[a]}<duration>{b}</duration></note>" for a, b in words.split())

    head = "<attributes><divisions>1</divisions><time><beats>4</beats><beat-type>4</beat-type>"
    again = '<barline location="right"><repeat direction="backward"/></barline>'
    parts = "".join(
        f'<part id="{at}"><measure number="1">{head}</time></attributes>{notes("n4")}</measure>'
        f'<measure number="2">{notes(odd)}{again}</measure>'
        f'<measure number="3">{notes("n4")}</measure></part>'
        for at, odd in enumerate([upper, lower][::order])
    )
    names = "<part-list><score-part id='0'/><score-part id='1'/></part-list>"
    path = write("a.xml", f"<score-partwise>{names}{parts}</score-partwise>")
    for repeats, turns in (("written", 1), ("unfold", 2)):
        last = mg.notes(mg.load(path, repeats=repeats), voice="all").groupby("voice").last()
        assert last[["onset", "bar", "beat"]].values.tolist() == [[turns * (4 + length), 3, 1]] * 2
