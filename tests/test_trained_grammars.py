"""gttm, jazz and grouping as they come, and scoring them against an analyst."""

import io
import json
import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.models.conditional import shipped
from melogram.pdcg import sources
from melogram.pdcg.program import Program
from melogram.tasks.evaluating import measures

SONATA = """X:1
M:6/8
L:1/8
K:A
c3/2 d/ c e2 e|B3/2 c/ B d2 d|A2 A B2 B|c2 e/d/ c2 B|
c3/2 d/ c e2 e|B3/2 c/ B d2 d|A2 B c2 d|c2 B A2 z|]
"""
CHANGES = pd.DataFrame(
    {"chord": ["Cmaj7", "A7", "Dm7", "G7", "Cmaj7"], "duration": [4, 4, 4, 4, 16]}
).assign(key="C major", metre="4/4")


@pytest.fixture
def sonata(write):
    return write("sonata.abc", SONATA)


@pytest.mark.parametrize("name", ["gttm", "jazz", "grouping"])
def test_the_weights_were_trained_on_the_grammar_as_it_is_now(name):
    stored, program = shipped.trained(name), Program.read(sources.shipped()[name], name, {})
    program.ground()
    assert stored.declarations.program.source == program.source, "run training/grammars.py"
    assert stored.declarations.program.replies == program.replies
    assert "Learned from" in stored.credit


def test_they_need_no_prolog(sonata):
    script = f"""
import melogram as mg
from melogram.pdcg import engine
engine._Engine = None
print(len(mg.load({str(sonata)!r})[0].phrases), mg.parse({str(sonata)!r})[0][0].parents[-1])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["4", "0"]


def test_the_theme_of_k331_reduces_as_in_the_textbooks(sonata):
    (parses,) = mg.parse(sonata)
    notes = mg.Analyses([parses]).table("notes")
    assert notes["role"][:5].tolist() == [
        "structural",
        "neighbour",
        "repeat",
        "arpeggiation",
        "repeat",
    ]
    assert notes["parent"][:5].tolist() == [36, 1, 1, 1, 4]
    downbeats = notes.query("bar < 5 and beat == 1")
    assert (downbeats["role"] == "structural").all()
    assert [len(it) for it in parses[0].reductions()][-1] == 36


def test_each_role_is_true_in_the_first_reduction_that_has_its_note(chorales):
    seen = set()
    for parses in mg.parse(chorales[:60]):
        best, notes = parses[0], parses.melody.notes
        pitch, step, strength = (notes[it].tolist() for it in ("pitch", "step", "strength"))
        for note, (role, depth) in enumerate(best.roles):
            level = [at for at, (_, own) in enumerate(best.roles) if own <= depth]
            parent, place = best.parents[note] - 1, level.index(note)
            seen.add(role)
            assert (role == "structural") == (depth == 0)
            if role == "structural":
                assert parent < 0 or best.roles[parent][1] == 0
                continue
            assert best.roles[parent][1] < depth
            before, after = level[place - 1], level[(place + 1) % len(level)]
            into, out = pitch[note] - pitch[before], pitch[after] - pitch[note]
            steps = [into != 0 and abs(step[note] - step[before]) < 2]
            steps += [out != 0 and abs(step[note] - step[after]) < 2]
            accented, leap = strength[note] > strength[after], abs(pitch[note] - pitch[parent])
            assert {
                "passing": all(steps) and into * out > 0,
                "neighbour": all(steps) and into == -out,
                "repeat": leap == 0,
                "suspension": into == 0 and steps[1] and out < 0 and accented,
                "anticipation": steps[0] and out == 0 and strength[note] < strength[after],
                "appoggiatura": abs(into) > 2 and steps[1] and accented,
                "escape": steps[0] and abs(out) > 2 and into * out < 0 and not accented,
                "arpeggiation": leap > 2 and leap % 12 in (0, 3, 4, 5, 7, 8, 9),
                "incomplete neighbour": abs(step[note] - step[parent]) < 2,
                "free tone": abs(step[note] - step[parent]) > 1,
            }[role]
    assert len(seen) >= 10


def test_a_marked_phrase_is_a_constituent_and_its_last_note_is_structural(chorales):
    for parses in mg.parse(chorales[:10]):
        ends = np.cumsum([0, *map(len, parses.melody.phrases)]).tolist()
        assert set(pairwise(ends)) <= {(it.begin, it.end) for it, _ in parses[0].root.walk()}
        assert {parses[0].roles[end - 1][0] for end in ends[1:]} == {"structural"}


def end_to_end(melodies):
    parts, now, phrases = [it.melody.notes.copy() for it in melodies], 0.0, 0
    for part in parts:
        part["onset"] += now
        part["phrase"] += phrases
        now, phrases = part["onset"][-1] + part["duration"][-1], part["phrase"][-1]
    return replace(melodies[0].melody, notes=np.concatenate(parts))


@pytest.mark.parametrize("marked", [True, False])
def test_a_long_piece_gets_one_tree_over_the_heads_of_its_phrases(chorales, marked):
    melody = end_to_end(chorales[:12])
    melody = melody if marked else replace(melody, marked=frozenset())
    (parses,) = mg.parse(melody, top=2, constituent=["1-3"], elaborates={2: 3})
    parents, ends = parses[0].parents, np.cumsum([0, *map(len, melody.phrases)]).tolist()
    assert len(melody) > 500 and parents.count(0) == 1 and parents[1] == 3
    assert parses[0].posterior >= parses[1].posterior
    for begin, end in pairwise(ends):
        assert sum(not begin < it <= end for it in parents[begin:end]) == 1


@pytest.mark.parametrize("lengths", [[150, 50], [10, 700, 130], [140]])
def test_a_marked_phrase_is_a_constituent_however_long(lengths):
    dice, phrases = np.random.default_rng(0), np.repeat(range(len(lengths)), lengths) + 1
    notes = {"pitch": dice.integers(55, 75, len(phrases)), "phrase": phrases}
    (parses,) = mg.parse(pd.DataFrame(notes).assign(duration=dice.choice([1, 2], len(phrases))))
    ends = np.cumsum([0, *lengths]).tolist()
    assert set(pairwise(ends)) <= {(it.begin, it.end) for it, _ in parses[0].root.walk()}


def test_notes_that_are_named_structural_have_that_role(chorales):
    (parses,) = mg.parse(chorales["bwv270"], structural=[3, 4, 5])
    assert parses[0].roles[2:5] == [("structural", 0)] * 3


def test_one_structural_note_needs_no_list(sonata):
    assert mg.parse(sonata, structural=np.int64(3))[0][0].parents[2] == 0
    with pytest.raises(mg.MelogramError, match="the number of a note"):
        mg.parse(sonata, structural=3.5)


def test_parses_and_models_can_be_sent_to_another_process(sonata):
    analyses, model = mg.parse(sonata), mg.fit(None, "gttm:start=gttm")
    copies = pickle.loads(pickle.dumps((analyses, model)))
    assert copies[0][0][0].roles == copies[1].parse(sonata)[0].roles == analyses[0][0].roles


def test_the_most_extreme_options_train_and_any_beyond_are_refused(sonata, tmp_path):
    table = mg.parse(sonata).table("notes")
    mg.fit(table, "gttm:rate=10,margin=20,temperature=0.1,penalty=0").save(tmp_path / "m.json")
    assert np.isfinite(mg.load_model(tmp_path / "m.json").parse(sonata).entropy)
    for option in ("margin=1000", "rate=11", "temperature=1e-300"):
        with pytest.raises(mg.MelogramError, match="must be a number from"):
            mg.fit(table, f"gttm:{option}")


def test_the_table_of_notes_keeps_the_marked_phrases(chorales):
    table = mg.parse(chorales[:3]).table("notes")
    assert (
        mg.parse(table)
        .table("notes")[["phrase", "role", "parent"]]
        .equals(table[["phrase", "role", "parent"]])
    )


def test_a_conditional_grammar_with_no_heads_takes_parents_from_its_roles(chorales, write):
    path = write("given.pl", ":- use_grammar(gilbert2). :- given([pitch]).")
    table = mg.parse(chorales["bwv270"], "gilbert2", uniform=True, unit="melody").table("notes")
    (parses,) = mg.parse(table, path, uniform=True, annotated=True)
    assert parses[0].parents == table["parent"].tolist()
    assert mg.fit(table, path).parse(table)[0].roles != mg.fit(None, path).parse(table)[0].roles


def test_a_grammar_with_neither_heads_nor_roles_learns_from_constituents(write):
    rules = ":- given([pitch]). :- start(s). s :: one ==> +note. s :: two ==> s, s.\n"
    path = write("bare.pl", rules + ":- feature(low, two, [pitch(last(1)) < pitch(first(2))]).")
    assert mg.fit(write("a.tree", "((C4 B3*) E4*)"), path).training.notes == 3
    with pytest.raises(mg.MelogramError, match="learns from bracketed constituents"):
        mg.fit(pd.DataFrame({"pitch": [60, 62], "parent": [2, 0]}), path)


def test_the_analyst_overrules_the_marked_phrases(chorales):
    (parses,) = mg.parse(chorales["bwv270"], constituent=[(6, 9)])
    assert (5, 9) in {(it.begin, it.end) for it, _ in parses[0].root.walk()}


def test_the_default_depends_on_what_the_source_has(cli, sonata, write):
    chart = write("chart.csv", CHANGES.to_csv(index=False))
    for source, words, root in (
        (sonata, "of gttm", "(piece"),
        (write("bare.csv", "pitch\n60\n62\n64\n"), "no rhythm", "(s "),
        (chart, "of jazz", "(tune"),
    ):
        outcome = cli("parse", source, "--format", "json")
        assert words in outcome.err and outcome.rows[0]["tree"].startswith(root)
    for options in (["-m", "gilbert2"], ["--uniform"], ["--train", sonata]):
        assert cli("parse", sonata, *options, "--format", "json").rows[0]["phrase"] == 1
    assert mg.analyse(sonata).parser == "gttm"


def test_jazz_hears_a_chain_of_fifths():
    notes = mg.parse(CHANGES).table("notes")
    assert notes["parent"].tolist() == [5, 3, 4, 5, 0]
    assert notes["role"].tolist() == [
        "prolongation",
        "dominant",
        "falling fifth",
        "dominant",
        "structural",
    ]


def test_a_treebank_is_not_looked_at_unless_that_is_asked(sonata):
    table = mg.parse(sonata).table("notes")
    chain = table.assign(parent=range(len(table)))
    assert mg.parse(chain)[0][0].parents == table["parent"].tolist()
    assert mg.parse(chain, annotated=True)[0][0].parents == chain["parent"].tolist()


def test_exported_trees_read_back_and_corrections_are_learned(cli, sonata, write):
    text = cli("parse", sonata, "--show", "notes", "--format", "csv").out
    table = pd.read_csv(io.StringIO(text))
    write("sonata.tree", mg.parse(sonata)[0][0].bracketed())
    for source in (write("notes.csv", text), sonata.with_suffix(".tree")):
        with pytest.warns(mg.MelogramWarning, match="not held out"):
            assert mg.evaluate(source, baselines=False)["value"].tolist() == [1, 1]
    table.loc[1, "parent"] = 3
    corrected = write("corrected.csv", table.to_csv(index=False))
    assert mg.parse(sonata, "gttm:start=gttm,rate=0.2", train=corrected)[0][0].parents[1] == 3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--constituent", "3"], "a first and a last note"),
        (["--constituent", "7-3"], "the first note first"),
        (["--constituent", "3-99"], "no note 99"),
        (["--structural", "0"], "no note 0"),
        (["--elaborates", "2:2"], "not itself"),
        (["--elaborates", "2:3", "--elaborates", "2:1"], "just one note"),
        (["--elaborates", "2:3", "--elaborates", "3:2"], "contradict each other"),
        (["--constituent", "1-4", "--constituent", "3-6"], "do two of them cross"),
        (["--constituent", "1-30", "--unit", "phrase"], "in different phrases"),
        (["--annotated"], "needs a source with trees"),
        (["--structural", "1", "-m", "grouping"], "has no heads"),
        (["--structural", "1", "-m", "hybrid", "--uniform"], "cannot parse under constraints"),
        (["--structural", "1", "chorales185:bwv270"], "for one melody"),
    ],
)
def test_a_bad_constraint_is_explained(cli, sonata, options, words):
    outcome = cli("parse", sonata, *options)
    assert outcome.status == 2 and words in outcome.err


@pytest.mark.parametrize("command", ["compare", "surprise", "errors"])
def test_a_conditional_grammar_has_no_bits(cli, sonata, command):
    outcome = cli(command, sonata, "-m", "gttm")
    assert outcome.status == 2 and "no bits per note" in outcome.err


def test_guessed_phrases_ignore_the_marks_and_need_no_metre(cli, sonata, write):
    table = mg.notes(sonata).assign(phrase=[1] * 3 + [2] * 33)[
        ["pitch", "onset", "duration", "phrase"]
    ]
    marked = write("marked.csv", table.to_csv(index=False))
    guessed = cli("notes", marked, "--phrases", "guess", "--format", "json").rows
    assert [it["phrase"] for it in guessed][:5] == [1] * 5 and guessed[-1]["phrase"] > 1
    assert mg.notes(mg.load(table, phrases="guess"))["phrase"].tolist() == [
        it["phrase"] for it in guessed
    ]
    assert [len(it) for it in mg.load(sonata, phrases="guess")[0].phrases] == [9, 9, 10, 8]
    assert [it.end for it in mg.parse(sonata, "grouping")[0][0].root.children] == [9, 18, 28, 36]


def test_spans_are_rebuilt_with_the_right_dependants_first():
    assert measures.spans_of([1, -1, 1, 4, 1]) == {(1, 3), (3, 5), (1, 5), (0, 5)}
    assert measures.head_accuracy([1, -1, 1], [1, -2, 0]) == 0.5
    assert measures.span_accuracy({(0, 3), (1, 3)}, [(0, 2), (1, 3)]) == 0.5


def test_the_baselines_and_the_figures_by_hand():
    pitches, parents = [60, 62, 64, 65, 67], [5, 1, 1, 3, 0]
    tune = pd.DataFrame({"pitch": pitches, "duration": 1, "metre": "4/4", "parent": parents})
    table = mg.evaluate(tune, by_piece=True).set_index("model")
    # The stronger beat gives 0 1 1 3 1, in which the spans 1-2, 3-4, 1-4 and 1-5 are all right.
    assert table.loc["stronger-beat", ["head_accuracy", "span_accuracy"]].tolist() == [0.6, 1.0]
    assert table.loc["previous-note", ["head_accuracy", "span_accuracy"]].tolist() == [0.4, 0.25]


def test_folds_hold_out_and_a_trained_piece_is_noticed(chorales, write, cli):
    trees = mg.parse(chorales[:6], "gttm").table("notes")
    path = write("six.csv", trees.to_csv(index=False))
    rows = cli(
        "evaluate", path, "-m", "gttm", "-m", "gilbert2", "--folds", 3, "--format", "json"
    ).rows
    figures = {it["model"]: it for it in rows if it["measure"] == "head_accuracy"}
    assert (
        1 > figures["gttm"]["value"] > figures["gilbert2"]["value"] and not figures["gttm"]["seen"]
    )
    assert figures["gilbert2"]["difference_high"] < 0
    with pytest.warns(mg.MelogramWarning, match="trained on 6 of the 6 pieces"):
        mg.evaluate(path, mg.fit(path, "gttm"))
    with pytest.raises(mg.MelogramError, match="every training piece"):
        mg.evaluate(path, train=path)

    experiment = "[[evaluate]]\ncorpus = 'six.csv'\nmodel = ['gttm', 'next-note']\nfolds = 3\n"
    results = mg.run(write("trees.toml", experiment), output=path.parent / "out", jobs=1)
    wanted = [figures[it]["value"] for it in ("gttm", "next-note")]
    assert results["evaluate"]["head_accuracy"].tolist() == pytest.approx(wanted)
    assert set(results["differences"]["figure"]) == {"head_accuracy", "span_accuracy"}


def test_phrases_are_scored_by_their_ends(chorales):
    some = mg.Corpus(chorales[:30])
    table = mg.evaluate(some, "grouping", folds=2).set_index(["measure", "model"])["value"]
    precision, recall = table["precision", "grouping"], table["recall", "grouping"]
    assert table["f1", "grouping"] == pytest.approx(2 * precision * recall / (precision + recall))
    assert table["f1", "grouping"] > max(0.7, table["f1", "long-notes"])
    with pytest.raises(mg.MelogramError, match="evaluate them apart"):
        mg.evaluate(some, ["grouping", "gttm"])
    with pytest.raises(mg.MelogramError, match="no tree to score against"):
        mg.evaluate(some)


def test_a_tree_with_heads_is_drawn_and_exported(sonata, tmp_path):
    best = mg.parse(sonata)[0][0]
    assert repr(best).splitlines()[3].split()[:6] == ["2", "1", "1.5", "D5", "neighbour", "─┘"]
    assert best._repr_svg_().count(">Ne<") == [role for role, _ in best.roles].count("neighbour")
    exported = json.loads(best.to_json())
    assert [it["parent"] for it in exported["notes"]] == best.parents
    assert exported["nodes"][0]["head_note"] == 36
    mg.save_figure(mg.plot_tree(best), tmp_path / "tree.svg")
    assert "Ne is neighbour" in mg.analyse(sonata).to_html()
    weights = mg.plot_switches(mg.fit(None, "gttm:start=gttm"), "balance")
    assert all(it.get_text().startswith("balance(") for it in weights.get_yticklabels())


def test_analyse_trains_the_trees_as_parse_does(sonata):
    chain = pd.DataFrame({"pitch": [60, 67, 63, 70, 58, 61], "parent": range(6)})
    (voice,) = mg.analyse(sonata, "gttm", train=chain).pieces[0].voices
    parents = voice.phrases[0][0].parents
    assert parents == mg.parse(sonata, "gttm", train=chain)[0][0].parents
    assert parents != mg.parse(sonata, "gttm")[0][0].parents
    for command in (mg.parse, mg.analyse):
        with pytest.raises(mg.MelogramError, match="tree"):
            command(sonata, "gttm", train=chain[["pitch"]])


def test_parsing_more_melodies_takes_little_more_memory():
    corpus, peaks = mg.load("chorales185", voice="top"), []
    mg.parse(corpus[:1])
    for count in (12, 60):
        tracemalloc.start()
        mg.parse(corpus[:count], jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]
