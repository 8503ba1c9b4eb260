"""The language of features: its values, its mistakes, and learning and storing its weights."""

import json

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.viewpoints import chords

GRAMMAR = """\
:- given([pitch, rhythm]).
:- head(right, 1).
:- head(left, 2).
s :: whole ==> x.
x :: note ==> +note.
x :: right ==> x, x.
x :: left ==> x, x.
"""
HIGHER_WINS = ":- feature(higher, [left, right], [sign(pitch(head) - pitch(dependant))]).\n"
TUNE = "X:1\nM:3/4\nL:1/4\nK:Gm\nD | G3/2 (3A/B/c/ z/ | ^F2 G |]\n"


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("position(first)", [1, 2, 3, 4, 5, 6, 7]),
        ("interval(first)", [5, 2, 1, 2, -6, 1, None]),
        ("3 * duration(first) = 1", [0, 0, 1, 1, 1, 0, 0]),
        ("floor(duration(first) + 2 * duration(next(first)))", [4, 2, 1, 1, 4, 4, None]),
        ("pitch(later(first, 3))", [70, 66, 66, 66, 67, None, None]),
        ("pitch(later(first, -1))", [None, 62, 67, 67, 67, 70, 66]),
        ("1 / (pitch(first) - 67) > 0", [0, 0, 1, 1, 1, 0, 0]),
        ("round(log2(duration(first)))", [0, 1, -2, -2, -2, 1, 0]),
        ('if(mode(first) = "minor", tonic(first), "no")', [7] * 7),
        (
            'if(beat(first) = 1, "strong", "weak")',
            ["weak", "strong", *["weak"] * 3, "strong", "weak"],
        ),
        ("clip(pitch(first), 66, 69) - bar_length(first)", [63, 64, 66, 66, 66, 63, 64]),
        ("(member(pitch(first), [62, 66]) ; \\+ duration(first) < 1.5)", [1, 1, 0, 0, 0, 1, 0]),
        ("sum(1, from(first, last(melody_of(first))))", [7, 6, 5, 4, 3, 2, 1]),
        ("least(pitch(each), from(next(first), first))", [None] * 7),
        ("alike_back(pitch(each), first, last(melody_of(first)))", [0, 1, 0, 0, 0, 0, 7]),
        (
            "pitch(latest(duration(each) < 1, from(previous(first), first)))",
            [None, None, 69, 70, 72, 72, None],
        ),
        (
            "pitch(latest((duration(each) = duration(first), mode(first) = mode(each)), "
            "from(first(melody_of(first)), previous(first))))",
            [None, None, None, 69, 70, None, 62],
        ),
        ("greatest(sum(1, from(each, first)), melody_of(first))", [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_the_value_of_an_expression(write, expression, wanted):
    from melogram.models.features.evaluation import Notes, codes_of, values_of
    from melogram.models.features.operations import value_of

    text = GRAMMAR.replace("rhythm", "rhythm, key") + f":- feature(f, note, [{expression}]).\n"
    (_, feature) = mg.fit(None, write("mine.pl", text)).fitted.declarations.features[-1]
    # A melody before it must make no difference.
    notes = Notes([mg.load([50, 90])[0], mg.load(write("tune.abc", TUNE))[0]])
    values = notes.at({"first": np.arange(2, 9)})(feature.values[0])
    assert list(map(value_of, values_of(codes_of(values)).tolist())) == wanted


@pytest.mark.parametrize("aggregate", ["sum({}, {})", "position(latest({}, {}))"])
def test_matching_by_sorting_agrees_with_comparing_all_notes(write, aggregate):
    """The product with 1 hides that the condition is a conjunction of equations."""
    from melogram.models.features.evaluation import Notes

    same = "(pitch(each) = pitch(first), interval(last) = interval(each))"
    both = ", ".join(aggregate.format(it, "from(first, last)") for it in (same, f"1 * {same}"))
    text = GRAMMAR + f":- feature(f, [left], [{both}]).\n"
    (_, feature) = mg.fit(None, write("mine.pl", text)).fitted.declarations.features[-1]
    random = np.random.default_rng(0)
    notes = Notes([mg.load(random.integers(60, 63, 40).tolist())[0]])
    values = notes.at(dict(zip(("first", "last"), random.integers(0, 40, (2, 500)), strict=True)))
    sorting, comparing = map(values, feature.values)
    assert np.nanmax(sorting) > 2
    np.testing.assert_array_equal(sorting, comparing)


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        (":- feature(f, x, [pich(head)]).", 8, "did you mean 'pitch'"),
        (":- feature(f, x, [head]).", 8, "head is a place, where there should be a value"),
        (":- feature(f, x, [pitch(3)]).", 8, "3 is a value, where there should be a note"),
        (":- feature(f, x, [pitch]).", 8, r"as in pitch\(first\)"),
        (":- feature(f, x, [scale_degree(head)]).", 8, "needs key, which given/1 does not list"),
        (":- feature(f, x, [pitch(each)]).", 8, "first argument of sum"),
        (":- feature(f, x, [pitch(parent)]).", 8, "it is for roles"),
        (":- feature(f, x, [clip(1, 2)]).", 8, "there is no clip/2, only clip/3"),
        (":- feature(f, x, [bucket(1, [2, 1])]).", 8, "must rise"),
        (":- feature(f, x, [bucket(1, [])]).", 8, "a list of numbers"),
        (":- feature(f, x, [pitch(first(child(3)))]).", 8, "a child is 1 or 2"),
        (":- feature(f, x, [alike(pitch(head), first, last)]).", 8, "must read `each`"),
        (":- feature(f, y, [1]).", 8, "no rule has the label or nonterminal y"),
        (":- feature(f, x, pitch(head)).", 8, "should be feature"),
        (":- feature(f, x, [pitch(Note)]).", 8, "has no variable"),
        (":- feature(f, x, [1]).\n:- feature(f, x, [2]).", 9, "already declared on line 8"),
        ("g(N) := pich(N).\n:- feature(f, x, [g(head)]).", 8, "pich"),
        ("g(N) := pitch(N).\n:- feature(f, x, [g(haed)]).", 9, "haed"),
        ("g(N) := 1 + g(N).\n:- feature(f, x, [g(head)]).", 8, "leads back to itself"),
        ("g(N) := pitch(M).", 8, "none of its arguments"),
        ("g(N) := 1.\ng(N) := 2.", 9, "already defined on line 8"),
        ("values(leap, X) := numlist(1, 3, X).", 8, "write :- in its place"),
        ("d(X) := X + X.\n:- feature(f, x, [" + "d(" * 40 + "1" + ")" * 40 + "]).", 8, "20,000"),
        (":- note_role(structural, pitch(before) > 0).", 8, "roles other than structural"),
        (":- note_role(odd, pitch(head) > 0).", 8, "head means nothing here"),
        (":- head(nowhere, 1).", 8, "no rule has the label nowhere"),
        (":- prune_with([nothing]).", 8, "unknown feature"),
    ],
)
def test_a_mistake_is_named_with_its_line(write, lines, line, words):
    with pytest.raises(mg.GrammarError, match=rf"mine\.pl, line {line}: .*{words}"):
        mg.fit(None, write("mine.pl", GRAMMAR + lines))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GRAMMAR.replace("pitch, ", ""), "with one of pitch and chords"),
        (GRAMMAR + "x :: three ==> x, x, x.", "one or two children"),
        (GRAMMAR + "x :: none ==> nil.", "one or two children"),
        (GRAMMAR + "x :: again ==> x.", "the cycle"),
        (GRAMMAR.replace("+note", "+60"), r"emit \+note"),
        (GRAMMAR + ":- default(pases, 3).", "did you mean 'passes'"),
    ],
)
def test_a_grammar_that_is_no_random_field_is_refused(write, text, words):
    with pytest.raises(mg.MelogramError, match=words):
        mg.fit(None, write("mine.pl", text))


def test_a_mistake_in_a_used_file_names_that_file(write):
    write("base.pl", GRAMMAR + ":- start(s).\nwrong(N) := pich(N).")
    with pytest.raises(mg.GrammarError, match=r"base\.pl, line 9"):
        mg.fit(None, write("top.pl", ":- use_grammar(base).\n:- feature(f, x, [wrong(head)])."))


def treebank(count, seed, known=1.0):
    """In these trees a note depends on the lower of the nearest higher notes on its two sides."""
    draw, rows = np.random.default_rng(seed), []
    for piece in range(count):
        pitches = (60 + draw.permutation(14)[:8]).tolist()
        for at, pitch in enumerate(pitches):
            sides = (range(at - 1, -1, -1), range(at + 1, 8))
            higher = [it for side in sides for it in [n for n in side if pitches[n] > pitch][:1]]
            parent = min(higher, key=pitches.__getitem__) + 1 if higher else 0
            rows.append((f"p{seed}-{piece}", pitch, parent if draw.random() < known else None))
    return pd.DataFrame(rows, columns=["piece", "pitch", "parent"])


NEAREST = ":- feature(near, [left, right], [min(abs(pitch(head) - pitch(dependant)), 9)]).\n"


@pytest.mark.parametrize("known", [1.0, 0.6])
def test_training_finds_the_rule_behind_a_treebank(write, known):
    model = mg.fit(
        treebank(30, 0, known), f"{write('mine.pl', GRAMMAR + HIGHER_WINS + NEAREST)}:rate=1"
    )
    weights = model.switches.set_index(["feature", "value"])["weight"]
    assert weights["higher", "1"] > 1 and weights["higher", "-1"] < -1
    table = mg.evaluate(treebank(20, 1), model).set_index(["measure", "model"])["value"]
    assert table["head_accuracy", model.name] > 0.9 > 0.5 > table["head_accuracy", "next-note"]


def test_a_preference_is_a_weight_that_is_not_learned(write):
    text = GRAMMAR + ":- preference(rising, left, log2(pitch(head) - pitch(dependant))).\n"
    (parses,) = mg.parse([60, 64], write("mine.pl", text), uniform=True, top=2)
    assert [it.parents for it in parses] == [[2, 0], [0, 1]]
    assert parses[0].posterior == pytest.approx(1 / (1 + np.exp(-2)))


def test_gilbert2_can_be_made_conditional(write):
    text = ":- use_grammar(gilbert2).\n:- given([pitch]).\n:- feature(f, pass, [drawn]).\n"
    (parses,) = mg.parse([60, 62, 64, 64], write("mine.pl", text), uniform=True, top=50)
    every = mg.parse([60, 62, 64, 64], "gilbert2", uniform=True, top=50)[0]
    assert sorted(it.bracketed() for it in parses) == sorted(it.bracketed() for it in every)
    assert [it.posterior for it in parses] == pytest.approx([1 / len(every)] * len(every))


def test_a_saved_model_needs_no_other_file_and_can_start_another(write, tmp_path):
    path, saved = write("mine.pl", GRAMMAR + HIGHER_WINS), tmp_path / "mine.json"
    model = mg.fit(treebank(5, 0), path)
    model.save(saved)
    test = treebank(3, 1)
    wanted = mg.parse(test, model, top=2).table()
    pd.testing.assert_frame_equal(mg.parse(test, f"{path}:start={saved}", top=2).table(), wanted)
    with pytest.raises(mg.MelogramError, match="has no weights yet"):
        mg.parse(test, path)
    path.unlink()
    pd.testing.assert_frame_equal(mg.parse(test, params=saved, top=2).table(), wanted)
    pd.testing.assert_frame_equal(mg.load_model(saved).switches, model.switches)


@pytest.mark.parametrize("rows", [[[1, "heavy"]], [[1, None]], [[1, 2], [1]], [[]], [], 3])
def test_damaged_weights_are_refused(write, tmp_path, rows):
    mg.fit(None, write("mine.pl", GRAMMAR + HIGHER_WINS)).save(tmp_path / "mine.json")
    stored = json.loads((tmp_path / "mine.json").read_text()) | {"weights": {"higher": rows}}
    with pytest.raises(mg.MelogramError, match="damaged"):
        mg.load_model(write("mine.json", json.dumps(stored)))


def test_training_says_what_it_passes_over(write):
    path, table = write("mine.pl", GRAMMAR + HIGHER_WINS), treebank(2, 0)
    crossing = pd.DataFrame({"piece": "odd", "pitch": 60, "parent": [3, 4, 0, 3]})
    with pytest.warns(mg.MelogramWarning, match="no tree that agrees .*: odd"):
        assert mg.fit(pd.concat([table, crossing]), path).training.notes == 16
    with pytest.warns(mg.MelogramWarning, match="passed over what has none: bare"):
        mg.fit({"one": table[:8], "bare": [60, 62]}, path)
    with pytest.raises(mg.MelogramError, match="do its branches cross"):
        mg.fit(crossing, path)
    with pytest.raises(mg.MelogramError, match="learns from the trees of a treebank"):
        mg.fit([60, 62], path)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Bb^7", (10, 10, "major", "major")),
        ("C^", (0, 0, "major", "none")),
        ("F#%7", (6, 6, "diminished", "minor")),
        ("F#m7b5", (6, 6, "diminished", "minor")),
        ("Ebo7", (3, 3, "diminished", "diminished")),
        ("Am^7", (9, 9, "minor", "major")),
        ("G13b9/B", (7, 11, "major", "minor")),
        ("Cadd9", (0, 0, "major", "none")),
        ("Dm69", (2, 2, "minor", "sixth")),
        ("G7sus4", (7, 7, "suspended", "minor")),
        ("V65/V", (4, 4, "major", "minor")),
        ("ii6", (4, 4, "minor", "none")),
        ("viio7", (1, 1, "diminished", "diminished")),
        ("bVII", (0, 0, "major", "none")),
        ("N.C.", (None, None, None, None)),
    ],
)
def test_the_parts_of_a_chord_in_d_major(text, wanted):
    assert chords.read(text, 2) == wanted
