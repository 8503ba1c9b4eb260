import music21
import pytest

import melogram as mg
from melogram.scores import manifests, readers


@pytest.fixture
def read(write):
    """Lines are parted by ' / ' and spines by ' | '."""

    def pieces(text, **options):
        return mg.load(write("a.krn", text.replace(" | ", "\t").replace(" / ", "\n")), **options)

    return pieces


def lines(piece):
    return [line.pitches.tolist() for line in piece.lines]


def test_voices_by_number_and_name(read):
    (piece,) = read(
        '**kern | **dynam | **kern / *Ibass | * | *I"Soprano 1 / 2C | f | 4g / . | . | 4a'
    )
    assert piece.voices == {1: "Soprano 1", 2: "bass"}
    assert piece.voice("soprano").pitches.tolist() == piece.melody.pitches.tolist() == [67, 69]
    assert piece.voice("BASS").pitches.tolist() == piece.voice("2").pitches.tolist() == [48]


def test_the_upper_line_of_a_split_is_on_top_whichever_side_it_is(read):
    for pair in ("4ee | 4g", "4g | 4ee"):
        (piece,) = read(f"**kern / 4cc / *^ / {pair} / *v | *v / 4dd / *-")
        assert lines(piece) == [[72, 76, 74], [67]]


def test_an_occasional_split_does_not_shift_the_numbers_of_the_voices(read):
    (piece,) = read("**kern | **kern / " + "4C | 4cc / " * 5 + "* | *^ / 4C | 4cc | 4g")
    assert [line[0] for line in lines(piece)] == [72, 48, 67]


def test_exchanged_added_and_ended_spines(read):
    text = "**kern | **kern / 4C | 4c / *x | *x / 4d | 4D / *+ | *- / * | **kern / 4e | 4gg"
    assert lines(read(text)[0]) == [[79], [60, 62, 64], [48, 50]]


def test_rhythms_and_double_tabs(read):
    (piece,) = read("**kern |  | **kern / 0c |  | 1r / . | 1r / 3%2d | 3%2r / 4..e | 4..r")
    assert piece.notes["duration"].tolist() == [8, 8 / 3, 1.75]


def test_braces_come_before_fermatas_and_a_voice_may_borrow_fermatas(read):
    (piece,) = read("**kern | **kern / 4C | {4c; / 4D | 4d} / 4E | {8qf / . | 4e")
    assert piece.voice(1).notes["phrase"].tolist() == [1, 1, 2]
    assert piece.voice(2).notes["phrase"].tolist() == [1, 2, 2]


def test_an_expansion_list_and_a_tie_into_each_ending(read):
    text = "**kern / *>[A,B,A,C] / *>A / [4c / *>B / 4c] / =:|! / *>C / 4c] / 4d"
    assert read(text, repeats="unfold")[0].notes["duration"].tolist() == [2, 2, 1]


def test_several_pieces_in_one_file(read):
    corpus = read(
        "!!!OTL: One / **kern / 4c / *- / !!!!SEGMENT: b / !!!OTL: Two / **kern / 4d / *-"
    )
    assert [(it.name, it.title) for it in corpus] == [("a-1", "One"), ("a-2", "Two")]


@pytest.mark.parametrize(
    "alternatives",
    [
        "*S/sic | *S/ossia / 4e | 8g / . | 8a",
        "*S/ossia | *S/sic / 8g | 4e / 8a | .",
        "*S/1 | *S/2 / 4e | 8g / . | 8a / *S/fin | *S/fin",
        "* | *S/ossia / * | *^ / 4e | 4g | 4b / * | *v | *v",
    ],
)
def test_only_the_main_text_of_a_strophic_passage_is_read(read, alternatives):
    text = f"**kern / 4c / *strophe / *^ / {alternatives} / *v | *v / *S- / 4f / *^ / 4a | 4d"
    (piece,) = read(text)
    assert lines(piece) == [[60, 64, 65, 69], [62]]
    assert piece.melody.notes["onset"].tolist() == [0, 1, 2, 3]


def test_a_duration_alone_is_a_rest(read):
    assert read("**kern / 4c / 4. / 8L / 4e")[0].notes["onset"].tolist() == [0, 3]


@pytest.mark.parametrize(
    ("chords", "onsets"), [(("I", "IV", "V"), [0, 2, 4]), (("2.I", "4IV", "1V"), [0, 3, 4])]
)
def test_tempi_and_chords_under_a_held_note(chords, onsets):
    text = "**kern\t**harm\n*MM72.5\t*\n1c\t{}\n.\t{}\n=\t=\n*MM60\t*\n1d\t{}".format(*chords)
    (score,) = readers.read(text.encode(), ".krn")
    assert score.tempi == [(0, 72.5), (4, 60)]
    assert score.chords == list(zip(onsets, ["I", "IV", "V"], strict=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("**kern | **kern / 4c 4d", "line 2: 1 field"),
        ("**kern / 4c / 4h", "line 3: '4h'"),
        ("**text / la", r"no \*\*kern spine"),
        ("**kern / *clefX / 4c / 4R", "no pitched note"),
    ],
)
def test_faults(read, text, message):
    with pytest.raises(mg.ScoreError, match=message):
        read(text)


def test_palestrina_agrees_with_music21():
    folder = manifests.read_manifest(manifests.bundled()["palestrina"]).folder()
    for path in sorted(folder.glob("*.krn"))[::260]:
        parts = music21.converter.parse(path, forceSource=True, storePickle=False).parts
        expected = [[(n.offset, n.pitch.midi) for n in part.flatten().notes] for part in parts]
        (piece,) = mg.load(path, ties="split")
        found = [line.notes[["onset", "pitch"]].tolist() for line in piece.lines]
        assert found == [part for part in expected if part]


def test_a_mensural_spine_is_warned_of(write):
    with pytest.warns(mg.MelogramWarning, match="mensural"):
        assert len(mg.load(write("a.krn", "**kern\t**mens\n1c\tsC\n*-\t*-\n"))[0]) == 1
