import io
import random
import re
import zipfile

import music21
import pytest

import melogram as mg
from melogram.scores import readers
from melogram.scores.entries import entries_in
from melogram.scores.readers.stream import scores_of
from melogram.scores.reading import Reading
from melogram.scores.tempo import tempo_map
from test_formats import musicxml, note


def transpose(semitones, more="", number=""):
    return f"<transpose {number}><chromatic>{semitones}</chromatic>{more}</transpose>"


def direction(shown, sound=""):
    return f"<direction><direction-type>{shown}</direction-type>{sound}</direction>"


def metronome(unit, rest):
    return direction(f"<metronome><beat-unit>{unit}</beat-unit>{rest}</metronome>")


def archive(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return packed.getvalue()


def test_a_transposition_in_mid_bar_holds_for_every_voice_from_then_on(write):
    change = f"<attributes>{transpose(-2, '<octave-change>-1</octave-change>')}</attributes>"
    upper = note("C5", 3, "<voice>1</voice>") * 2 + "<backup><duration>6</duration></backup>"
    lower = note("E4", 3, "<voice>2</voice>")
    text = musicxml(upper + lower + change + lower, note("F#5", 3))
    table = mg.notes(write("a.xml", text), voice="all")
    assert table.name.tolist() == ["C5", "Bb3", "E4", "E4", "D3"]


def test_a_transposition_for_one_staff_and_its_key(write):
    staves = note("D5", 3, "<staff>1</staff>") + "<backup><duration>3</duration></backup>"
    staves += note("D3", 3, "<voice>2</voice><staff>2</staff>")
    key = "<key><fifths>2</fifths></key><staves>2</staves>"
    text = musicxml(staves, attributes=key + transpose(-2, number='number="1"'))
    notes = mg.load(write("a.xml", text))[0].notes
    assert (notes["pitch"].tolist(), notes["sharps"][0]) == ([72, 50], 0)


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        (['<sound fine="yes"/>', "", '<sound dacapo="yes"/>'], "CDEC"),
        (["", '<sound segno="s"/>', '<sound dalsegno="s"/>'], "CDEDE"),
        (["", '<sound dacapo="no"/>'], "CD"),
        ([direction("<words>Fine</words>"), direction("<words>D.C. al Fine</words>")], "CDC"),
        (
            [
                direction("<coda/>", '<sound tocoda="c"/>'),
                direction("<words>Von vorn</words>", '<sound dacapo="yes"/>'),
                direction("<coda/>", '<sound coda="c"/>'),
            ],
            "CDCE",
        ),
        (
            [f"<sound {it}/>" for it in ('segno="a"', 'dalsegno="a"', 'segno="b"', 'dalsegno="b"')],
            "CDCDEFEF",
        ),
    ],
)
def test_jumps(write, marks, expected):
    bars = (mark + note(f"{letter}4", 12) for letter, mark in zip("CDEF", marks, strict=False))
    table = mg.notes(mg.load(write("a.xml", musicxml(*bars)), repeats="unfold"))
    assert "".join(name[0] for name in table.name) == expected


def unfolded(write, *bars):
    table = mg.notes(mg.load(write("a.xml", musicxml(*bars)), repeats="unfold"))
    return "".join(name[0] for name in table.name)


C, D, E = (note(f"{letter}4", 12) for letter in "CDE")
SILENT = '<note><rest measure="yes"/><duration>12</duration></note>'


@pytest.mark.parametrize(("again", "expected"), [("yes", "CCDECCD"), ("no", "CCDECD")])
def test_a_repeat_after_a_jump(write, again, expected):
    repeat = f'<barline><repeat direction="backward" after-jump="{again}"/></barline>'
    bars = C + repeat, D + '<sound fine="yes"/>', E + '<sound dacapo="yes"/>'
    assert unfolded(write, *bars) == expected


def test_jumps_on_stated_passes(write):
    leave, back = '<sound tocoda="c" time-only="3"/>', '<sound dacapo="yes" time-only="1, 2"/>'
    assert unfolded(write, C + leave, D + back, '<sound coda="c"/>' + E) == "CDCDCE"


def test_a_note_for_some_passes_is_warned_of(write):
    with pytest.warns(mg.MelogramWarning, match="time-only"):
        assert unfolded(write, C.replace("<note>", '<note time-only="2">')) == "C"


def repeat_sign(kind, edge, bars=""):
    sign = f'<{kind}-repeat type="{edge}">{bars}</{kind}-repeat>'
    return f"<attributes><measure-style>{sign}</measure-style></attributes>"


def test_bar_repeats_that_hold_only_rests(write):
    start, stop = repeat_sign("measure", "start", 2), repeat_sign("measure", "stop")
    assert unfolded(write, C, D, start + SILENT, SILENT, stop + SILENT, E) == "CDCDE"
    assert unfolded(write, C, D, start + C, D, stop + E) == "CDCDE"
    with pytest.warns(mg.MelogramWarning, match="bar 1: a repeat sign's notes are missing"):
        unfolded(write, C, repeat_sign("beat", "start") + SILENT)


def test_a_gap_at_the_end_of_a_bar_takes_time(write):
    text = musicxml(C, note("D4", 6) + "<forward><duration>6</duration></forward>", E)
    assert mg.notes(write("a.xml", text)).onset.tolist() == [0, 4, 8]


def test_an_ossia_staff_is_left_out(write):
    ossia = '<staff-details number="1"><staff-type>ossia</staff-type></staff-details>'
    bar = note("C5", 3, "<staff>1</staff>") + "<backup><duration>3</duration></backup>"
    bar += note("E4", 3, "<voice>2</voice><staff>2</staff>")
    text = musicxml(bar, attributes="<staves>2</staves>" + ossia)
    assert mg.load(write("a.xml", text))[0].pitches.tolist() == [64]


def test_tempi():
    marks = [
        direction("<words>Allegro</words>"),
        metronome("quarter", "<beat-unit-dot/><per-minute>c. 60</per-minute>"),
        metronome("half", "<per-minute>50</per-minute>") + '<sound tempo="96.5"/>',
        metronome("quarter", "<beat-unit>half</beat-unit>"),
    ]
    text = musicxml(*(note("C4", 3) + mark + note("C4", 9) for mark in marks))
    assert readers.read(text.encode(), ".xml")[0].tempi == [(5, 90), (9, 96.5), (13, 193)]


def test_a_stream_has_no_tempo_that_music21_guessed():
    mark, part = music21.tempo.MetronomeMark, music21.stream.Part()
    for each in (mark("Allegro"), mark(number=40, referent=2.0), mark(numberSounding=66)):
        part.append([each, music21.note.Note()])
    assert tempo_map(scores_of(part)[0].tempi) == [(1, 80), (2, 66)]


@pytest.mark.parametrize(
    "container",
    ["<container><rootfile full-path='it's.xml'/>", '<a><rootfile full-path="gone.xml"/></a>', ""],
)
def test_an_archive_whose_container_is_of_no_use(write, container):
    members = {"META-INF/container.xml": container, "it's.xml": musicxml(note("C4", 3))}
    members["__MACOSX/._it's.xml"] = "\0"
    assert mg.load(write("a.mxl", archive(members)))[0].pitches.tolist() == [60]
    with pytest.raises(mg.ScoreError, match="does not say which is its score"):
        mg.load(write("a.mxl", archive(members | {"other.xml": "<a/>"})))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (note("H4", 3), "<step> is 'H'"),
        (note("C4", "x"), "<duration> is 'x'"),
        (note("C4", 0), "a note has no <duration>"),
        (note("C4", 3, "<type>crotchet</type>"), "<type> is 'crotchet'"),
        ("<attributes><divisions>0</divisions></attributes>", "<divisions> is '0'"),
        ('<barline><repeat direction="up"/></barline>', "a <repeat> is not valid"),
    ],
)
def test_a_fault_is_named_with_its_part_and_bar(write, content, message):
    with pytest.raises(mg.ScoreError, match=f"part Flute: bar 1: {message}"):
        mg.load(write("a.xml", musicxml(note("C4", 3), content)))


def test_a_damaged_file_names_no_exception():
    chord = "<harmony><root><root-step>C</root-step></root><kind>minor</kind></harmony>"
    text = musicxml(
        chord + note("C4", 3, "<type>quarter</type>") + '<sound tempo="60" dacapo="yes"/>',
        attributes="<key><fifths>1</fifths></key><clef><sign>G</sign><line>2</line></clef>"
        "<time><beats>3</beats><beat-type>4</beat-type></time>" + transpose(2),
    )
    values, packed = list(re.finditer(r"(?<=>)[^<]+", text)), archive({"a.xml": text})
    dice = random.Random(0)
    for _ in range(150):
        value, at = dice.choice(values), dice.randrange(len(packed))
        wrong = dice.choice(["", "0", "-1", "x", "1/0", "9" * 30, "1.5", "99"])
        edited = (text[: value.start()] + wrong + text[value.end() :]).encode()
        for damaged in (edited, packed[:at] + dice.randbytes(1) + packed[at + 1 :]):
            (entry,) = entries_in(damaged, ".mxl", Reading())
            assert not re.search("Error|Exception", entry.remark), damaged
