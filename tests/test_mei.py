import random
import re

import pytest

import melogram as mg
from melogram.scores import readers
from melogram.scores.entries import entries_in
from melogram.scores.reading import Reading


def notes(text):
    """In 'c4:8 d4:4', each word is a note with its octave and @dur. Anything else is left alone."""
    return re.sub(r"\b([a-g])(\d):(\d+)", r'<note pname="\1" oct="\2" dur="\3"/>', text)


def note(name, dur=4, **attributes):
    more = "".join(f' {key.replace("_", ".")}="{it}"' for key, it in attributes.items())
    more = more.replace(" id=", " xml:id=")
    return f'<note pname="{name[0]}" oct="{name[1]}" dur="{dur}"{more}/>'


def bar(*staves, controls="", attributes=""):
    """A staff's layers are parted by ' & '."""
    body = "".join(
        f'<staff n="{n}">'
        + "".join(f"<layer>{notes(layer)}</layer>" for layer in staff.split(" & "))
        + "</staff>"
        for n, staff in enumerate(staves, 1)
    )
    return f"<measure {attributes}>{body}{controls}</measure>"


def score(*bars, staff="", definition='meter.count="2" meter.unit="4"'):
    staves = f'<staffGrp><staffDef n="1" {staff}/></staffGrp>'
    music = f"<section>{''.join(bars)}</section>"
    return f"<score><scoreDef {definition}>{staves}</scoreDef>{music}</score>"


def document(*movements):
    body = "".join(f"<mdiv>{movement}</mdiv>" for movement in movements)
    return f'<mei xmlns="http://www.music-encoding.org/ns/mei"><music><body>{body}</body></music></mei>'


@pytest.fixture
def read(write):
    """The notes of some bars, as 'name@onset' for each, voice after voice."""

    def text(*bars, repeats="written", **options):
        path = write("a.mei", document(score(*bars, **options)))
        table = mg.notes(mg.load(path, strict=True, repeats=repeats), voice="all")
        return " ".join(f"{row.name}@{row.onset:.3g}" for row in table.itertuples())

    return text


def raw(*bars, **options):
    (result,) = readers.read(document(score(*bars, **options)).encode(), ".mei")
    return result


@pytest.mark.parametrize(
    "line",
    [
        'startid="#a" endid="#b"',
        'staff="1" tstamp="2" tstamp2="1m+1"',
        'staff="1" tstamp="2" dur="2"',
    ],
)
def test_an_octave_line_over_a_bar_line_and_only_on_its_staff(read, line):
    line = f'<octave dis="15" dis.place="below" {line}/>'
    first = bar("c5:4" + note("d5", id="a"), "c3:4 d3:4", controls=line)
    assert read(first, bar(note("e5", id="b", oct_ges=3) + "f5:4")) == (
        "C5@0 D3@1 E3@2 F5@3 C3@0 D3@1"
    )


def test_gestural_attributes_give_the_sounding_note(read):
    sharp = note("b3", accid="s", pname_ges="c", accid_ges="n")
    assert read(bar(note("c4", oct_ges=3, accid="s", accid_ges="f") + sharp)) == "Cb3@0 C4@1"


@pytest.mark.parametrize(
    ("staff", "written", "expected"),
    [
        ('label="Trumpet in B"', "c5:2", "C5@0"),
        ('trans.semi="-2" trans.diat="-1"', "c5:2", "Bb4@0"),
        ('trans.semi="-14" trans.diat="-1"', "c5:2", "Bb3@0"),
        ('trans.semi="-3" keysig="1f"', "b4:2", "G4@0"),
        ('trans.semi="-12"', note("c3", oct_ges=2), "C2@0"),
        ('trans.semi="-2"', note("c5", pname_ges="b", accid_ges="f"), "Bb4@0"),
        ('clef.shape="F" clef.line="4"', '<note loc="2" dur="2"/>', "B2@0"),
    ],
)
def test_what_a_staff_does_to_its_notes(read, staff, written, expected):
    assert read(bar(written), staff=staff) == expected


@pytest.mark.parametrize("key", ['key.sig="2s"', 'keysig="2s"', 'key.sig.mixed="f5s c5s"'])
def test_accidentals_from_the_key_the_bar_and_a_tie(read, key):
    first = bar("f4:4 " + note("g4", accid="s", tie="i") + " & " + note("c4", accid="n") + "c4:4")
    second = bar("g4:4 g4:8 c4:8")
    change = '<scoreDef><keySig sig="1f"/></scoreDef>'
    assert read(first, second, change, bar("f4:4 b4:4"), staff=key) == (
        "F#4@0 G#4@1 G4@3 C#4@3.5 F4@4 Bb4@5 C4@0 C4@1"
    )


def test_copies_of_copies_with_their_ties(read):
    tied = note("c4", id="a") + note("c4", id="b")
    first = bar(tied, controls='<tie startid="#a" endid="#b"/>', attributes='xml:id="m"')
    later = '<measure copyof="#n"/><measure xml:id="n" copyof="#m"/>'
    shared = bar(note("e4", id="e") + '<note copyof="#e" oct="5"/> & <note sameas="#e"/>')
    assert read(first, later, shared) == "C4@0 C4@2 C4@4 E4@6 E5@7 E4@6"


@pytest.mark.parametrize(
    ("bars", "expected"),
    [
        (["c4:4 d4:4", "<mRpt/>", "<mRpt/>"], "C4@0 D4@1 C4@2 D4@3 C4@4 D4@5"),
        (["c4:8 d4:8 <beatRpt/>"], "C4@0 D4@0.5 C4@1 D4@1.5"),
        (['c4:8 <beatRpt beatdef="0.5"/> e4:4', "<beatRpt/> f4:4"], "C4@0 C4@0.5 E4@1 E4@2 F4@3"),
        (["c4:4 <halfmRpt/>"], "C4@0 C4@1"),
        (["c4:2", "d4:2", "<mRpt2/>", "e4:2"], "C4@0 D4@2 C4@4 D4@6 E4@8"),
        (["c4:2", "d4:2", "<mRpt2/>", "<mSpace/>", "e4:2"], "C4@0 D4@2 C4@4 D4@6 E4@8"),
        (["c4:2", "<mRest/>", "d4:2", '<multiRpt num="3"/>'], "C4@0 D4@4 C4@6 D4@10"),
        (["c4:2", '<multiRest num="3"/>', "d4:2"], "C4@0 D4@8"),
        (["<fTrem>c4:2 e4:2</fTrem>", "<bTrem>d4:2</bTrem>"], "C4@0 E4@1 D4@2"),
        (["<graceGrp>b4:8</graceGrp>" + note("c4", cue="true") + "d4:4"], "D4@1"),
        (['c4:8 <note pname="d"/> <space/> e4:8'], "C4@0 D4@0.5 E4@1.5"),
    ],
)
def test_signs_that_stand_for_notes_or_time(read, bars, expected):
    assert read(*map(bar, bars)) == expected


def test_a_repeated_bar_keeps_its_accidentals(read):
    assert read(bar(note("f4", accid="s") + "f4:4"), bar("<mRpt/>")) == "F#4@0 F#4@1 F#4@2 F#4@3"


TRIPLET = note("c4", 8, id="a") + note("d4", 8, id="b") + note("e4", 8, id="c")
SPAN = '<tupletSpan num="3" numbase="2" startid="#a" endid="#c"/>'


@pytest.mark.parametrize(
    ("triplet", "span"),
    [
        (f'<tuplet num="3">{TRIPLET}</tuplet>', ""),
        (f'<tuplet num="3" numbase="2">{TRIPLET}</tuplet>', SPAN),
        (f'<tuplet num="3" numbase="2">{TRIPLET}</tuplet>', SPAN.replace("#c", "#b")),
        (TRIPLET, SPAN * 2),
        (TRIPLET, '<tupletSpan num="3" numbase="2" staff="1" tstamp="1" tstamp2="0m+1.667"/>'),
        (note("c4", 8, tuplet="i1") + "d4:8" + note("e4", 8, tuplet="t1"), ""),
    ],
)
def test_a_triplet_is_shortened_once_however_it_is_marked(read, triplet, span):
    assert read(bar(triplet + "f4:4", controls=span)) == "C4@0 D4@0.333 E4@0.667 F4@1"


def test_a_span_within_a_tuplet_is_a_nested_one(read):
    outer = f'<tuplet num="3" numbase="2">{TRIPLET} f4:4 g4:4</tuplet>'
    assert read(bar(outer, controls=SPAN)) == "C4@0 D4@0.222 E4@0.444 F4@0.667 G4@1.33"


@pytest.mark.parametrize(
    "text",
    [
        "<app><rdg>{no}</rdg><lem>{yes}</lem></app>",
        "<app><rdg>{yes}</rdg><rdg>{no}</rdg></app>",
        "<app><rdg>{no}</rdg><rdgGrp><lem>{yes}</lem></rdgGrp></app>",
        "<choice><sic>{no}</sic><corr>{yes}</corr></choice>",
        "<choice><orig>{no}</orig><reg><supplied>{yes}</supplied></reg></choice>",
        "<subst><del>{no}</del><add>{yes}</add></subst>",
        "<del>{no}</del><restore><del>{yes}</del></restore>",
    ],
)
def test_a_reading_that_is_left_out_leaves_nothing_behind(read, text):
    wrong = note("f4", accid="s")
    assert read(bar(text.format(yes="f4:4", no=wrong) + "f4:4")) == "F4@0 F4@1"
    assert read(text.format(yes=bar("f4:2"), no=bar(wrong)), bar("f4:2")) == "F4@0 F4@2"


@pytest.mark.parametrize("tag", ["oStaff", "staff"])
def test_an_ossia_is_left_out(read, tag):
    other, main = (f"<layer>{notes(it)}</layer>" for it in ("g5:2", "c4:2"))
    ossia = f'<ossia><{tag}>{other}</{tag}><staff n="1">{main}</staff></ossia>'
    assert read(f"<measure>{ossia}</measure>") == "C4@0"


def test_parts_share_their_bar_lines_and_movements_are_pieces(write):
    def part(name, *bars):
        definition = '<staffDef n="1" meter.count="2" meter.unit="4"/>'
        return (
            f'<part label="{name}">{definition}<section>{"".join(map(bar, bars))}</section></part>'
        )

    flute = part("Flute", "g5:4", "a5:2", "b5:2", "c6:2")
    viola = part("Viola", "<mRest/>", '<multiRest num="2"/>', "c4:2")
    one, two = mg.load(
        write("a.mei", document(f"<parts>{flute}{viola}</parts>", score(bar("d4:2"))))
    )
    assert (one.name, two.name, two.pitches.tolist()) == ("a-1", "a-2", [62])
    assert one.voice("viola").notes[["onset", "bar"]].tolist() == [(5, 3)]


def test_ties_by_beat_by_chord_and_across_staves(read):
    stamped = '<tie staff="1" tstamp="1" tstamp2="1m+1"/>'
    assert read(bar(note("c4", 2, accid="s"), controls=stamped), bar("c4:4 c4:4")) == "C#4@0 C4@3"
    assert read(bar('<chord dur="4" tie="i">c4:4 e4:4</chord> e4:4')) == "E4@0"
    across = '<tie startid="#a" endid="#b"/>'
    lower = '<space dur="4"/>' + note("c4", id="b")
    assert read(bar(note("c4", id="a"), lower, controls=across)) == "C4@0"


@pytest.mark.parametrize("mark", ['startid="#a"', 'staff="1" tstamp="2.5"'])
def test_a_fermata_ends_a_phrase(write, mark):
    bars = bar("c4:4" + note("d4", id="a"), controls=f"<fermata {mark}/>"), bar("e4:2")
    assert mg.notes(write("a.mei", document(score(*bars)))).phrase.tolist() == [1, 1, 2]


def test_endings_jumps_and_expansions(read):
    first = f'<ending n="1-2" xml:id="x">{bar("d4:2", attributes="""right="rptend" """)}</ending>'
    last = f'<ending n="3" xml:id="y">{bar("e4:2")}</ending>'
    music = f'<section xml:id="a">{bar("c4:2")}</section>{first}{last}'
    assert read(music, repeats="unfold") == "C4@0 D4@2 C4@4 D4@6 C4@8 E4@10"
    expanded = f'<section><expansion plist="#a #x #a #y #a"/>{music}</section>'
    assert read(expanded, bar("f4:2"), repeats="unfold") == "C4@0 D4@2 C4@4 E4@6 C4@8 F4@10"
    assert read(expanded) == "C4@0 D4@2 E4@4"
    fine, again = "<dir>Fine</dir>", '<repeatMark func="daCapo"/>'
    bars = bar("c4:2", controls=fine), bar("d4:2", controls=again)
    assert read(*bars, repeats="unfold") == "C4@0 D4@2 C4@4"


def test_tempi_and_chords():
    marks = ['mm="60" mm.unit="4" mm.dots="1">', 'mm="50">', ">Lento", ">Vivo (♪ = 200)"]
    bars = [bar("c4:1", controls=f'<tempo tstamp="2" {mark}</tempo>') for mark in marks]
    result = raw(*bars, definition='meter.sym="cut" midi.bpm="72"')
    assert result.tempi == [(0, 72), (2, 90), (6, 100), (14, 100)]
    figures = '<harm tstamp="1"><fb><f>6</f></fb></harm>'
    symbol = '<harm staff="1" tstamp="2">C<rend rend="sup">MI7</rend></harm>'
    result = raw(bar("c4:2", controls=figures + symbol), staff='trans.semi="-2"')
    assert (result.chords, result.tempi) == ([(1, "Bbm7")], [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("c4:3", "bar 1: the duration '3'"),
        ('<note pname="h" oct="4" dur="4"/>', "bar 1: the pitch name is 'h'"),
        ('<note pname="c" oct="x" dur="4"/>', "bar 1: @oct is 'x'"),
        ('<note pname="c" oct="4"/>', "bar 1: a <note> has no duration"),
        ("<mRpt/>", "bar 1: <mRpt> has nothing before it"),
        ("<tabGrp/>", "bar 1: <tabGrp> in a layer is not read"),
        ('<chord copyof="#x"/>', "points to nothing"),
        ('<beam xml:id="x"><beam copyof="#x"/></beam>', "a copy of itself"),
        ('<multiRest num="999999"/>', "bar 1: the @num of <multiRest>"),
        ('<staffDef notationtype="mensural"/>', "mensural notation is not read"),
        ("<beam>" * 5000 + "</beam>" * 5000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_refused_by_name(read, content, message):
    with pytest.raises(mg.ScoreError, match=message):
        read(bar(content))


def test_a_damaged_file_names_no_exception():
    line = '<octave dis="8" dis.place="above" tstamp="1" tstamp2="1m+1"/><tempo mm="60"/>'
    text = document(
        score(
            '<expansion plist="#s #s"/><section xml:id="s">',
            bar(f'<tuplet num="3" numbase="2">{TRIPLET}</tuplet><beatRpt/>', controls=SPAN + line),
            bar('<note copyof="#a" dots="1"/><space/>', controls='<harm tstamp="1">C7</harm>'),
            bar('<multiRest num="2"/>'),
            "</section>",
            staff='keysig="2s" trans.semi="-2" clef.shape="G" clef.line="2"',
        )
    )
    assert entries_in(text.encode(), ".mei", Reading())[0].piece
    values, dice = list(re.finditer(r'(?<==")[^"]*', text)), random.Random(0)
    for _ in range(500):
        value = dice.choice(values)
        wrong = dice.choice(["", "0", "-1", "x", "1/0", "9" * 30, "1.5", dice.choice(values)[0]])
        damaged = text[: value.start()] + wrong + text[value.end() :]
        for entry in entries_in(damaged.encode(), ".mei", Reading(repeats="unfold")):
            assert "Error" not in entry.remark, damaged


def test_a_time_stamp_places_a_note_where_another_layer_leaves_room(read):
    late = note("e4", tstamp=2)
    assert read(bar(f"c5:2 & {late}")) == "C5@0 E4@1"
    assert read(bar(late), bar("c5:2")) == "E4@0 C5@1"


def test_a_ratio_on_a_note_counts_once(read):
    third = note("c4", num=3, numbase=2)
    tuplet = f'<tuplet num="3" numbase="2">{third * 3}</tuplet>'
    for triplet in (third * 3, tuplet):
        assert read(bar(triplet), bar("d4:2")) == "C4@0 C4@0.667 C4@1.33 D4@2"


@pytest.mark.parametrize("program", ["73", "in74"])
def test_a_staff_is_named_by_its_midi_program(write, program):
    text = document(score(bar("c4:2"), staff=f'><instrDef midi.instrnum="{program}"'))
    text = text.replace("</staffGrp>", "</staffDef></staffGrp>")
    assert mg.load(write("a.mei", text))[0].voices == {1: "Flute"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<section target="more.mei"/>', "another file"),
        ('<include xmlns="http://www.w3.org/2001/XInclude" href="more.mei"/>', "another file"),
        ('<staffDef n="1"><layerDef n="1" trans.semi="-2"/></staffDef>', "<layerDef>"),
    ],
)
def test_music_that_would_be_lost_or_misread_is_refused(read, content, cause):
    with pytest.raises(mg.ScoreError, match=cause):
        read(bar("c4:2"), content, bar("d4:2"))
