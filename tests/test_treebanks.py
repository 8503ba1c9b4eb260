"""Treebanks as sources: GTTM's time-span trees, note lists with parents, and bracketed text."""

import csv
import tarfile

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram import runtime
from melogram.scores import files
from melogram.scores.annotation import Annotation
from melogram.scores.listing import context_columns
from melogram.scores.readers.brackets import syntax
from melogram.scores.sources import files_of


def parents(piece):
    """Each note's parent, counted from 1, with 0 for the root and None where it is not known."""
    onsets, known = piece.notes["onset"].tolist(), dict(piece.trees[piece.top].parents)
    numbers = {None: 0} | {onset: at for at, onset in enumerate(onsets, 1)}
    assert set(known) <= set(onsets)
    return [numbers[known[onset]] if onset in known else None for onset in onsets]


def refused(source, message, **options):
    with pytest.raises(mg.MelogramError, match=message):
        mg.load(source, **options)


def note(letter, duration=1, more=""):
    sound = f"<pitch><step>{letter}</step><octave>4</octave></pitch>" if letter else "<rest/>"
    return f"<note>{sound}<duration>{duration}</duration>{more}</note>"


# A pickup, a rest that the names count, and a tie: C | r D E~ | E F.
SCORE = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 1.0 Partwise//EN" "absent.dtd">
<score-partwise><part-list><score-part id="P1"/></part-list><part id="P1">
<measure number="0"><attributes><divisions>1</divisions>
<time><beats>3</beats><beat-type>4</beat-type></time></attributes>{note("C")}</measure>
<measure number="1">{note("")}{note("D")}{note("E", 1, '<tie type="start"/>')}</measure>
<measure number="2">{note("E", 1, '<tie type="stop"/>')}{note("F", 2)}</measure>
</part></score-partwise>"""
C, D, E, F = "P1-0-1", "P1-1-2", "P1-1-3", "P1-2-2"


def span(tree):
    """The head and the XML of a note's name, or of a primary and a secondary branch."""
    head, branches = tree, ""
    if isinstance(tree, tuple):
        (head, primary), (_, secondary) = map(span, tree)
        branches = f"<primary>{primary}</primary><secondary>{secondary}</secondary>"
    return head, f'<ts><head><chord><note id="{head}"/></chord></head>{branches}</ts>'


def time_spans(tree=((F, (E, D)), C)):
    return f"<tstree>{span(tree)[1]}</tstree>"


SPANS = Annotation(((0, 5), (2, 3), (3, 5), (5, None)), ((0, 5), (2, 3), (2, 5)))


@pytest.fixture
def database(write, tmp_path):
    for number in ("01", "02"):
        write(f"g/{number}/MSC-{number}.xml", SCORE)
        write(f"g/{number}/TS-{number}.xml", time_spans())
        for name, root in {"GPR": "GPR", "MPR": "MPR", "PR": "prtree", "HM": "region"}.items():
            write(f"g/{number}/{name}-{number}.xml", f"<{root}/>")
    return tmp_path / "g"


@pytest.mark.parametrize(
    ("source", "count"), [("", 2), ("01", 1), ("*/TS*", 2), ("*/*", 2), ("01/TS-01.xml", 1)]
)
def test_each_piece_comes_once_with_its_tree(database, source, count):
    for _ in ("parsed", "cached"):
        corpus = mg.load(database / source, strict=True)
        assert corpus.names == ["TS-01", "TS-02"][:count]
        assert all(piece.trees == {1: SPANS} for piece in corpus)
        assert hash(corpus[0].trees[1]) == hash(SPANS)


def test_scores_alone_have_no_tree_and_other_analyses_are_explained(database):
    assert [piece.trees for piece in mg.load(database / "*/MSC*")] == [{}, {}]
    refused(database / "01/GPR-01.xml", "grouping analysis from the GTTM database")
    refused(database / "*/HM*", "harmonic analysis")
    assert database / "01/MSC-01.xml" in files_of(database / "01/TS-01.xml")


def test_the_score_is_found_under_other_names(database, write):
    tree, score = database / "01/TS-01.xml", database / "01/MSC-01.xml"
    for name in ("01_Waltz in E flat Op.18.xml", "Waltz Op.18.musicxml"):
        score = score.rename(score.with_name(name))
        assert [piece.trees for piece in mg.load(tree.parent, strict=True)] == [{1: SPANS}]
    other = write("g/01/Air.xml", SCORE)
    refused(tree, "not clear which score .* Air.xml, Waltz")
    score.unlink()
    other.rename(other.with_name("02_Air.xml"))
    refused(tree, "score is missing.*MSC-01.xml")


def test_many_trees_and_scores_in_one_folder(write):
    for number, letter in (("1", "G"), ("10", "A")):
        write(f"{number}_Air.xml", SCORE.replace(">C<", f">{letter}<"))
        folder = write(f"TS-{number:0>2}.xml", time_spans()).parent
    assert [piece.pitches[0] for piece in mg.load(folder, strict=True)] == [67, 69]


def test_the_cache_hides_no_edit(database, write):
    tree = database / "01/TS-01.xml"
    assert parents(mg.load(tree)[0]) == [4, 3, 4, 0]
    write("g/01/TS-01.xml", time_spans(((C, D), (E, F))))
    assert parents(mg.load(tree)[0]) == [0, 1, 1, 3]
    write("g/01/MSC-01.xml", SCORE.replace(">C<", ">G<"))
    assert mg.load(tree)[0].pitches[0] == 67


def test_trees_survive_workers_and_manifests(database, write, monkeypatch, tmp_path):
    monkeypatch.setenv("MELOGRAM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(files, "_PARALLEL_ABOVE_SECONDS", 0)
    write("g/labels.csv", "TS-01,waltz\nTS-02,air\n")
    manifest = write("g/m.toml", 'files = ["*/MSC*", "*/TS*"]\nlabels = "labels.csv"\nvoice = "1"')
    with runtime.running(2):
        corpus = mg.load(manifest, strict=True)
    assert [(it.label, it.trees) for it in corpus] == [("waltz", {1: SPANS}), ("air", {1: SPANS})]


def test_a_time_span_takes_in_a_tie_that_is_split(database):
    (piece,) = mg.load(database / "01", ties="split")
    assert parents(piece) == [5, 3, 5, None, 0]
    assert piece.trees[1].units == ((0, 5), (2, 4), (2, 5), (3, 4))


def test_a_span_that_skips_a_note_is_no_unit(database, write):
    (piece,) = mg.load(write("g/01/TS-01.xml", time_spans(((C, E), (D, F)))))
    assert (parents(piece), piece.trees[1].units) == ([0, 1, 1, 2], ((0, 5),))


def test_a_leaf_that_comes_twice_is_counted_once(database, write):
    with pytest.warns(mg.MelogramWarning, match="P1-2-2 is a leaf of the tree twice"):
        (piece,) = mg.load(write("g/01/TS-01.xml", time_spans((((F, F), (E, D)), C))))
    assert piece.trees == {1: SPANS}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (time_spans((F, (E, D))), "P1-0-1 of its score is not in the tree"),
        (time_spans((F, "P1-1-1")), "'P1-1-1', which is not a sounding note"),
        (time_spans((F, "P1-2-1")), "continues a tie"),
        (time_spans(((F, C), ((E, C), D))), "two different parents"),
        (time_spans(((F, C), ((E, F), D))), "elaborates a note that elaborates it"),
        (time_spans().replace(F, D, 1), "neither of its branches"),
        ("<tstree><ts/></tstree>", "has no <head>"),
        (time_spans()[:-20], "not well-formed"),
    ],
    ids=range(8),
)
def test_faulty_time_spans(database, write, text, message):
    refused(write("g/01/TS-01.xml", text), message)


def test_a_deep_time_span_tree(database, write):
    head = f'<ts><head><chord><note id="{F}"/></chord></head><primary>'
    inner = span(((F, (E, D)), C))[1]
    text = f"<tstree>{head * 5000}{inner}{'</primary></ts>' * 5000}</tstree>"
    (database / "01/TS-01.xml").unlink()
    assert mg.load(write("g/01/TS-01.XML", text).parent, strict=True)[0].trees == {1: SPANS}


def test_a_faulty_score_is_named(database, write):
    write("g/01/MSC-01.xml", SCORE[:-30])
    refused(database / "01", "TS-01.xml: its score, MSC-01.xml: it is not well-formed")


def test_parents_count_the_notes_of_each_voice(write):
    text = "piece,voice,pitch,parent\na,1,C4,2\na,2,C3,0\na,1,rest,\na,1,D4,0\na,2,G2,1.0\n"
    text += "a,1,E4,?\na,1,F4,NA\na,3,C2,\nb,1,C4,\n"
    for _ in ("parsed", "cached"):
        one, other = mg.load(write("a.csv", text), strict=True)
        assert [parents(one.voice(it)) for it in (1, 2)] == [[2, 0, None, None], [0, 1]]
        assert (list(one.trees), list(one.voice(2).trees), other.trees) == ([1, 2], [2], {})
    assert one.renamed("c", "d").phrases[0].trees == {1: one.trees[1]}


def test_parents_from_pandas_count_rows_and_not_time():
    frame = pd.DataFrame({"pitch": [64, 60, 62], "onset": [2, 0, 1], "parent": [0, 1, np.nan]})
    assert parents(mg.load(frame)[0]) == [3, None, 0]


def test_parents_of_chords(write):
    (piece,) = mg.load(write("a.tsv", "chord\tduration\tparent\nDm7\t2\t2\nG7\t2\t3\nC\t4\t0\n"))
    assert piece.voice("chords").trees == {1: Annotation(((0, 2), (2, 4), (4, None)))}
    (piece,) = mg.load(write("a.csv", "pitch,chord,parent\nD4,G7,2\nC4,C,0\n"))
    assert (parents(piece), piece.voice("chords").trees) == ([2, 0], {})


def test_note_numbers_may_start_again_in_each_phrase(write):
    rows = "phrase,note,pitch,parent\n1,1,60,2\n1,2,62,0\n2,{},64,0\n2,{},65,{}\n"
    for numbers in ((1, 2, 1), (7, 9, 7)):
        (piece,) = mg.load(write("a.csv", rows.format(*numbers)))
        assert piece.trees == {1: Annotation(((0, 1), (3, 2)), structural=(1, 2))}


@pytest.mark.parametrize(
    "text", ["note,parent\n60,2\n62,0\n", "note,name,parent\n1,C4,2\n2,D4,0\n"]
)
def test_the_column_note_may_be_the_pitch_or_count_names(write, text):
    (piece,) = mg.load(write("a.csv", text))
    assert (list(piece), parents(piece)) == ([60, 62], [2, 0])


def test_parents_follow_a_tie_and_are_not_lost_in_silence(write):
    (piece,) = mg.load(write("a.csv", "pitch,tie,parent\n60,start,0\n60,stop,1\n62,,2\n"))
    assert parents(piece) == [0, 1]
    with pytest.warns(mg.MelogramWarning, match=r"1 parent\(s\) were left out"):
        (piece,) = mg.load(write("a.csv", "pitch,onset,parent\n64,0,0\n60,0,1\n62,1,1\n"))
    assert parents(piece) == [0, 1]


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        ("parent", "60,0 62,3", "piece 'a', line 3: the parent 3 is not a note .* from 1 to 2"),
        ("parent", "60,0 62,-1", "piece 'a', line 3: the parent '-1' is not a whole number"),
        ("parent", "60,0 62,1.5", "line 3: the parent '1.5'"),
        ("parent", "60,0 62,2", "piece 'a', line 3: note 2 is its own parent"),
        ("parent", "60,2 62,3 64,2", r"piece 'a', line 3: .* circle \(lines 3 -> 4 -> 3\)"),
        ("parent", "60,0 rest,1", "line 3: a rest has no parent"),
        ("note,parent", "60,1,0 62,1,1", "line 3: line 2 has the note number 1 too"),
        ("note,parent", "60,0,1 62,1,0", "line 2: the note number '0'"),
        ("rank,note,parent", "60,1,1,0 60,2,1,0", "line 3: .* keep the rows of one rank"),
        ("grace,parent", "60,1, 62,0,0", "whether 'parent' counts the grace notes"),
        ("metre,parent", "60,04-Mar,0", "a spreadsheet has made a date of it"),
    ],
)
def test_faulty_parents(write, columns, rows, message):
    text = f"piece,pitch,{columns}\n" + "".join(f"a,{row}\n" for row in rows.split())
    refused(write("a.csv", text), message)


def listed(units):
    """The table of a parse in which each note elaborates the one before it."""
    frames = []
    for unit in units:
        what = {"pitch": unit.pitches} if unit.symbols is None else {"symbol": unit.symbols}
        numbers = np.arange(1, len(unit) + 1)
        place = {"piece": unit.name, "voice": unit.top, "phrase": unit.part, "rank": 1}
        tree = {"role": "passing", "depth": numbers, "parent": numbers - 1}
        frames.append(pd.DataFrame(place | {"note": numbers} | what | tree | context_columns(unit)))
    return pd.concat(frames)


def assert_same_notes(one, other):
    assert list(one) == list(other)
    for field in set(one.notes.dtype.names) - {"phrase", "seconds", "symbol", "estimated"}:
        np.testing.assert_array_equal(one.notes[field], other.notes[field], f"{one.name} {field}")


TUNES = {
    "pickup": 'M:3/4\nK:Cm\nG|"Cm"c z (3e/d/c/|"G7"H=B2 z|[M:6/8]"Fm"c/d/e/ f3/2|z3|"Cm"z/c/ c2|]',
    "late": 'M:4/4\nK:F#m\nz|z4|z "F#m"^E F2-|F4-|F "C#7"(5:4:5G/4A/4B/4c/4d/4 c2|]',
    "short bars": 'M:4/4\nK:Ddor\n"Dm"DEFG|A3|"C"G|FEDC|D2|1 "Dm"D2 z2|]',
    "repeat": 'M:2/4\nK:Bb\n"Bb"B|:"F"c d:|[K:D]"D"f2|]',
    "free": 'M:none\nK:Emix\n"E"EFG "D"A2|Bcd|]',
    "cadenza": 'M:3/4\nK:G\n"G"GAB|[M:none]"D7"cdefg|[M:2/4]"G"g d|G2|]',
    "no key": 'M:2/4\nK:none\n"G"G^F|"D"AG|]',
}


@pytest.mark.parametrize("digits", [None, "%.9g"])
@pytest.mark.parametrize("unit", ["melody", "phrase", "chords"])
def test_a_listed_parse_reads_back(write, tmp_path, unit, digits):
    for name, tune in TUNES.items():
        write(f"tunes/{name}.abc", f"X:1\nL:1/4\n{tune}\n")
    voice = "chords" if unit == "chords" else "top"
    corpus = mg.load(tmp_path / "tunes", voice=voice, repeats="unfold", strict=True)
    units = [it for piece in corpus for it in (piece.phrases if unit == "phrase" else [piece])]
    listed(units).to_csv(tmp_path / "parse.csv", index=False, float_format=digits)
    again = mg.load(tmp_path / "parse.csv", strict=True)
    assert again.names == corpus.names
    for piece, read in zip(corpus, again, strict=True):
        assert_same_notes(piece, read)
        tree = read.trees[read.top]
        assert len(tree.parents) + len(tree.structural) == len(piece)


def test_only_what_is_stated_of_a_key_is_listed(write):
    (piece,) = mg.load([60, 62])
    assert context_columns(piece) == {
        "name": ["C4", "D4"],
        "onset": [0, 1],
        "duration": [1, 1],
        "bar": [0, 0],
        **{column: [None, None] for column in ("beat", "metre", "key")},
    }
    for key in ("Eb major", "F# minor", "D dorian", "3 flats", "1 sharp", "C with 3 sharps"):
        (piece,) = mg.load(write("a.csv", f"pitch,key\n60,{key}\n"))
        assert context_columns(piece)["key"] == [key]


def test_the_chorales_read_back(chorales):
    for piece, read in zip(chorales, mg.load(listed(chorales.voice("top"))), strict=True):
        for field in ("step", "onset", "duration", "bar", "beat", "strength", "metre", "sharps"):
            np.testing.assert_array_equal(piece.melody.notes[field], read.notes[field])
    with pytest.raises(mg.MelogramError, match="has 4 voices"):
        context_columns(chorales[0])


@pytest.mark.parametrize(
    ("text", "leaves", "expected"),
    [
        ("((C4* D4) E4*)", [60, 62, 64], [3, 1, 0]),
        ("(piece:whole (span:prolong (span:note* C4) (span:note D4)))", [60, 62], [0, 1]),
        ("( (S (i[2]:N C4*) (N D4)))", [60, 62], [0, 1]),
        ("(S (A* C4 D4*) (B E4* F4))", [60, 62, 64, 65], [2, 0, 2, 3]),
        ("(S ( C4* D4) E4*)", [60, 62, 64], [3, 1, 0]),
        ("(C4 D4* F#4)", [60, 62, 66], [2, 0, 2]),
        ("(C4 C4*)", [60, 60], [2, 0]),
        ("(C4 C4* D4)", [60, 60, 62], [2, 0, 2]),
        ("((C4* D4)* (E4 F4*))", [60, 62, 64, 65], [0, 1, 4, 1]),
        ("((* C4* D4) E4)", [60, 62, 64], [0, 1, 1]),
        ("((C4* D4) (E4 F4))", [60, 62, 64, 65], [None, 1, None, None]),
        ("((C4 D4) E4* F4)", [60, 62, 64, 65], [None, None, 0, 3]),
        ("(E4 (C4 C4 D4) E4)", [60, 62, 64], [3, 1, 0]),
        ("[.C [.G7 Dm7 G7 ] C ]", ["Dm7", "G7", "C"], [2, 3, 0]),
        ("\\Tree [.{C} C [.$C$ G7(b9) C ] ]", ["C", "G7(b9)", "C"], [3, 3, 0]),
        ("(C (G7 Dm7 G7) C)", ["Dm7", "G7", "C"], [2, 3, 0]),
        ("(C (G7 G7) (C C))", ["G7", "C"], [2, 0]),
        ("(C ((Dm7 G7*) C*)*)", ["C", "Dm7", "G7", "C"], [4, 3, 4, 0]),
        ("(Dm7 G7*)", ["Dm7", "G7"], [2, 0]),
        ("(TR (D ii V*) (T* I))", ["ii", "V", "I"], [2, 3, 0]),
        ("( C G7 C)", ["C", "G7", "C"], [None, None, None]),
    ],
)
@pytest.mark.parametrize("suffix", [".tree", ".txt"])
def test_brackets(write, suffix, text, leaves, expected):
    (piece,) = mg.load(write("a" + suffix, text if text[0] in "([" else text[6:]), strict=True)
    assert (piece.name, list(piece), parents(piece)) == ("a", leaves, expected)
    assert (0, len(leaves) - 1) in piece.trees[1].units


def test_names_durations_and_several_trees(write):
    text = (
        '# Trees\nAir: ((C4*:1.5 D4:1/2)\n  E4:2*)\n\n"Blues (1)"\n\\Tree [.F Bb7:4 F ]\n(D7 G7*)'
    )
    air, blues, last = mg.load(path := write("a.tree", text), strict=True)
    assert (air.name, blues.name, last.name, last.symbols) == (
        "Air",
        "Blues (1)",
        "a-3",
        ("D7", "G7"),
    )
    assert air.trees == {1: Annotation(((0, 2), (1.5, 0), (2, None)), ((0, 1.5), (0, 2)))}
    assert blues.notes["duration"].tolist() == [4, 1]
    assert mg.load(f"{path}:Air").names == ["Air"]


@pytest.mark.parametrize(
    ("text", "message"), [("(C G7 C)", "first C is read as a label"), ("(D7 G7*)", "as pitches")]
)
def test_doubtful_brackets_are_warned_of(write, text, message):
    with pytest.warns(mg.MelogramWarning, match=message):
        assert parents(mg.load(write("a.tree", text))[0]) == [2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C4 D4", "no tree in brackets"),
        ("\n((C4 D4) E4", "line 2: a bracket is opened and never closed"),
        ("(C4 D4))", "closes nothing"),
        ("(C4 D4) E4 (F4 G4)", "'E4' is outside the brackets"),
        ("(C4 ())", "holds no leaf"),
        ("(C4* D4*)", "has 2 heads"),
        ("(C4 D4 *)", "write a star straight after"),
        ("(C4 D4\nH4)", "line 2: the leaf 'H4' is not a pitch name"),
        ("((H4 D4*) E4*)", "label every node or none"),
        ("(S (C4* D4) E4*)", "label every node or none"),
        ("(1 2*)", "needs a score"),
        ("(C4:0 D4)", "has no length"),
        ("(C4:1/0 D4)", "not a number of quarter notes"),
    ],
)
def test_faulty_brackets(write, text, message):
    refused(write("a.tree", text), message)


def test_deep_trees_and_the_limit(write, monkeypatch):
    count = 5000
    (piece,) = mg.load(write("a.tree", "(" * count + "C4" + "* D4)" * count))
    assert len(piece.trees[1].parents) == count + 1
    monkeypatch.setattr(syntax, "MAX_ITEMS", 4)
    refused(write("b.tree", "((C4 D4) E4)"), "more than 4 nodes, labels and leaves")


SHEET = 'X:1\nM:3/4\nL:1/4\nK:F\nC|"Gm7"D z "C7"E|"Fmaj7"F3|]\n'


@pytest.mark.parametrize("text", ["(C4 ((D4 E4*) F4*)*)", "(1 ((2 3*) 4*)*)"])
def test_a_tree_takes_its_music_from_the_score_beside_it(write, text):
    (plain,) = mg.load(write("a.abc", SHEET))
    (piece,) = mg.load(write("a.tree", text).parent, strict=True)
    assert_same_notes(plain, piece)
    assert (piece.name, parents(piece), plain.trees) == ("a", [4, 3, 4, 0], {})


@pytest.mark.parametrize("text", ["[.F^7 [.C7 G-7 C7 ] F^7 ]", "((1 2*) 3*)"])
def test_a_tree_of_the_chords_of_a_score(write, text):
    write("a.abc", SHEET)
    for _ in ("parsed", "cached"):
        (piece,) = mg.load(write("a.tree", text))
        assert (piece.trees, parents(piece.voice("chords"))) == ({}, [2, 3, 0])
        assert piece.phrases[0].voice("chords").trees == piece.chords.trees


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(C4 D4 G4 A4)", r"leaf 3 is G4, but note 3 \(bar 1\) of its score is E4"),
        ("(C4 D4 E4)", r"note 4 \(bar 2\), F4, has no leaf"),
        ("(C4 D4 E4 F4 G4)", "leaf 5, G4, has no note"),
        ("(1 3 2 4)", "leaf 2 is 3"),
        ("(Gm7 D7 F)", "leaf 2 is D7, but chord 2 .* is C7"),
    ],
)
def test_the_first_mismatch_is_named(write, text, message):
    write("a.abc", SHEET)
    refused(write("a.tree", text), message)


def test_only_one_tree_pairs_with_only_one_score(write):
    write("a.abc", SHEET)
    assert len(mg.load(write("a.tree", "(C4 D4*)\n(E4 F4*)").parent)) == 3
    write("a.abc", SHEET + "\n" + SHEET)
    refused(path := write("a.tree", "(C4 D4*)"), "its score, a.abc: it holds 2 pieces")
    write("a.csv", "pitch\n60\n62\n")
    refused(path, "keep only one of a.abc, a.csv")


def test_the_gttm_database_has_the_parents_that_mudep_found_in_it(data, tmp_path):
    with tarfile.open(data / "gttm/gttm-database.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with pytest.warns(mg.MelogramWarning, match="is a leaf of the tree twice"):
        corpus = mg.load(tmp_path)
    assert (len(corpus), [it.name for it in corpus.problems]) == (200, ["TS-154", "TS-169"])
    expected = pd.read_csv(data / "gttm/mudep.csv", dtype={"piece": str}).groupby("piece")
    assert len(expected) == 198
    for name, rows in expected:
        assert parents(corpus[f"TS-{name}"]) == rows["parent"].tolist()


def test_the_jazz_harmony_treebank(data):
    corpus = mg.load(data / "jht/treebank.csv", strict=True)
    with (data / "jht/treebank.csv").open(encoding="utf-8") as file:
        expected = [int(row["parent"]) for row in csv.DictReader(file)]
    assert len(corpus) == 120
    assert [parent for piece in corpus for parent in parents(piece)] == expected
