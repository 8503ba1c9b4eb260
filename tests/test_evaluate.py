"""What `evaluate` shows a model, what it counts, and what it says that the model has seen."""

import pandas as pd
import pytest

import melogram as mg
from melogram.models.conditional.fitted import TrainedGrammar

pytestmark = pytest.mark.filterwarnings("ignore:.*not held out")


@pytest.fixture(scope="module")
def sopranos(chorales):
    return mg.parse(chorales[:3], "gttm").table("notes")


@pytest.fixture(scope="module")
def choirs(chorales):
    return mg.parse(mg.load("chorales185")[6:8], "gttm", voice="all").table("notes")


def values(*arguments, **options):
    return mg.evaluate(*arguments, baselines=False, **options)["value"].tolist()


def test_a_grammar_of_phrases_is_never_given_the_marks(chorales, write, monkeypatch):
    cheat = write("cheat.pl", ":- use_grammar(grouping).\n:- respect(phrases).\n")
    with pytest.raises(mg.MelogramError, match="give it the answer"):
        mg.evaluate(chorales[:2], f"{cheat}:start=grouping")
    shown, phrases = [], TrainedGrammar.phrases

    def spy(self, message):
        shown.extend(message.melodies)
        return phrases(self, message)

    monkeypatch.setattr(TrainedGrammar, "phrases", spy)
    mg.evaluate(chorales[:2], "grouping")
    assert shown and not any(it.marked or len(set(it.notes["phrase"])) > 1 for it in shown)


@pytest.mark.parametrize("learned", ["melody", "phrase"])
@pytest.mark.parametrize("scored", ["melody", "phrase"])
def test_a_melody_is_seen_whatever_the_units(sopranos, learned, scored):
    model = mg.fit(sopranos[sopranos["piece"] != sopranos["piece"][0]], "gttm", unit=learned)
    table = mg.evaluate(sopranos, model, unit=scored, baselines=False, by_piece=True)
    assert table["seen"].tolist() == [0, 1, 1]


def test_a_model_that_keeps_no_record_does_not_claim_to_be_held_out(sopranos):
    table = mg.evaluate(sopranos, mg.fit(sopranos, "gilbert2"))
    assert table["seen"].isna().tolist() == (table["model"] == "gilbert2").tolist()


def test_two_models_of_one_name_are_both_scored(sopranos):
    table = mg.evaluate(sopranos, [mg.fit(None, "gttm"), mg.fit(sopranos, "gttm")], baselines=False)
    assert table["model"].tolist() == ["gttm", "gttm (2)"] * 2
    assert table["difference"][1] > 0


def test_the_default_model_trains_on_the_voice_that_is_asked_for(sopranos, choirs):
    assert values(sopranos, train=choirs) == values(sopranos, "gttm", train=choirs)


def test_each_voice_counts_in_an_experiment(choirs, write):
    assert mg.evaluate(choirs, voice="all", by_piece=True)["voice"][:4].tolist() == [1, 2, 3, 4]
    path = write("choirs.csv", choirs.to_csv(index=False))
    text = "[[evaluate]]\ncorpus = 'choirs.csv'\nvoice = 'all'\nmodel = ['gttm', 'next-note']\n"
    results = mg.run(write("trees.toml", text), output=path.parent / "out", jobs=1)
    assert set(results["differences"]["pieces"]) == {8}


def test_brackets_with_no_heads_are_looked_for_in_the_tree_itself(chorales, write):
    melody = chorales["bwv270"].melody
    mg.save(melody, score := write("air.musicxml", ""))
    write("air.tree", mg.parse(score)[0][0].bracketed().replace("*", ""))
    table = mg.evaluate(score.with_suffix(".tree"), baselines=False).set_index("measure")
    assert table["value"]["span_accuracy"] == 1
    assert table["pieces"].tolist() == [0, 1]


def test_a_tree_for_each_phrase_has_constituents_to_find(chorales):
    notes = mg.parse(chorales[:2], "gttm", unit="phrase").table("notes")
    assert values(notes, unit="phrase") == [1, 1]


def test_a_piece_with_an_unknown_parent_has_no_spans(sopranos):
    partial = sopranos.assign(parent=sopranos["parent"].mask(sopranos.index == 2, pd.NA))
    assert mg.evaluate(partial, baselines=False)["pieces"].tolist() == [3, 2]


def test_an_experiment_warns_of_what_its_starting_weights_have_seen(sopranos, write):
    path = write("three.csv", sopranos.to_csv(index=False))
    mg.fit(path, "gttm").save(path.with_name("mine.json"))
    text = "[[evaluate]]\ncorpus = 'three.csv'\nmodel = 'gttm:start=mine.json'\n"
    with pytest.warns(mg.MelogramWarning, match="trained on 3 of the 3 pieces"):
        mg.run(write("trees.toml", text), output=path.parent / "out", jobs=1)


def test_an_experiment_refuses_a_grammar_of_notes_for_chords_before_it_begins(write):
    path = write("chords.csv", "chord,parent\nG7,2\nC,0\n")
    text = "[[evaluate]]\ncorpus = 'chords.csv'\nmodel = 'gttm'\n"
    with pytest.raises(mg.MelogramError, match="use jazz"):
        mg.dry_run(write("trees.toml", text), path.with_name("out"))


def test_guessed_phrases_are_never_the_answer(cli, write, sopranos):
    source, fault = "chorales185:bwv270", "drop --phrases guess"
    outcome = cli("evaluate", source, "-m", "grouping", "--phrases", "guess")
    assert outcome.status == 2 and fault in " ".join(outcome.err.split())
    with pytest.raises(mg.MelogramError, match=fault):
        mg.evaluate(mg.load(source, phrases="guess"), "grouping")
    for model in ("grouping", "rests"):
        text = f'[[evaluate]]\ncorpus = "{source}"\nmodel = "{model}"\nphrases = "guess"\n'
        outcome = cli("run", write(f"{model}.toml", text), "--jobs", "1")
        assert outcome.status and fault in " ".join((outcome.out + outcome.err).split())
    # Trees are still scored against the analyst's.
    assert values(mg.load(sopranos, phrases="guess"), "gttm")
