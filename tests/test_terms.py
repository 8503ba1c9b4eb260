"""What is given and what is coded, in compare, fit, surprise and run."""

from dataclasses import replace

import numpy as np
import pytest

import melogram as mg
from melogram.models import onsets, registry
from melogram.models.family import Family, Settings
from melogram.models.message import Message

BOTH = "pitch+onset"


@pytest.fixture(scope="module")
def tunes(chorales):
    return list(chorales.voice("top"))[:12]


def timed(melody, gaps):
    notes = melody.notes[: len(gaps) + 1].copy()
    notes["onset"] = np.append(0.0, np.cumsum(gaps))
    return replace(melody, notes=notes)


def test_a_table_names_its_terms(tunes):
    plain = mg.compare(tunes, "slg")
    assert plain[["given", "codes"]].values.tolist() == [["none", "pitch"]]
    for given in ("key+rhythm", ["rhythm", "key"]):
        table = mg.compare(tunes, "slg", given=given)
        assert (table["given"][0], table["bits"][0]) == ("rhythm+key", plain["bits"][0])
    assert set(mg.compare(tunes, ["slg", "ppm"], target=BOTH)["codes"]) == {"onset and pitch"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": "tempo"}, "value for given"),
        ({"target": "onset"}, "target"),
        ({"given": "rhythm", "target": BOTH}, "both given and coded"),
        ({"target": BOTH}, "i1gram codes pitch, and cannot"),
    ],
)
@pytest.mark.parametrize("task", [mg.compare, mg.fit, mg.surprise])
def test_bad_terms(task, options, message, tunes):
    with pytest.raises(mg.MelogramError, match=message):
        task(tunes, "i1gram", **options)


@pytest.mark.parametrize("options", [{"given": "rhythm"}, {"target": BOTH}])
@pytest.mark.parametrize("task", [mg.compare, mg.fit, mg.surprise])
def test_a_list_of_pitches_has_no_rhythm(task, options):
    with pytest.raises(mg.MelogramError, match="no rhythm"):
        task([60, 62, 64], "ppm", **options)


def test_a_fitted_model_keeps_its_terms(tunes):
    for options in ({"given": "rhythm"}, {"target": BOTH}):
        fitted = mg.fit(tunes, "ppm", **options)
        for use in (fitted.surprise, fitted.score):
            with pytest.raises(mg.MelogramError, match="no rhythm"):
                use([60, 62, 64])
    with pytest.raises(mg.MelogramError, match="not fitted to onsets"):
        mg.surprise(tunes, mg.fit(tunes, "ppm"), target=BOTH)
    with pytest.warns(mg.MelogramWarning, match="no rhythm"):
        mg.compare([*tunes, mg.load([60, 62, 64])[0]], "ppm", given="rhythm")


def test_a_model_that_reads_more_is_not_ranked(tunes, monkeypatch):
    monkeypatch.setattr(registry, "_registered", [])
    reading = registry.resolve("listener", Settings(given=frozenset(["rhythm"])))
    mg.register_family(Family({"peeker": ""}, lambda *_: reading))
    with pytest.raises(mg.MelogramError, match="add --given rhythm"):
        mg.compare(tunes, "peeker", folds=2)
    assert len(mg.compare(tunes, ["peeker", "ppm"], folds=2, given="rhythm")) == 2


def test_an_experiment_ranks_within_terms(tunes, tmp_path):
    grid = {"corpus": "chorales185", "every": 20, "model": ["ppm", "slg"]}
    grids = [grid | {"given": ["none", "rhythm"]}, grid | {"target": BOTH}]
    results = mg.run({"compare": grids}, tmp_path, jobs=1)
    assert results["differences"].groupby("terms").size().tolist() == [2, 2, 2]
    bits = results["compare"].query("model == 'ppm'")["bits"].tolist()
    assert bits[1] < bits[0] < bits[2]
    pieces = results["compare-pieces"].query("model == 'slg' and target == @BOTH")
    assert pieces["bits"].sum() == pytest.approx(results["compare"]["bits"].iloc[-1])


def test_slg_pays_for_the_rhythm_as_compress_does(tunes):
    outcomes = np.concatenate([onsets.outcomes_of(it)[:-1] for it in tunes])
    rhythm = mg.compress_bytes(bytes(outcomes.tolist()), method="bits").bits
    plain, both = (mg.compare(tunes, "slg", target=it)["bits"][0] for it in ("pitch", BOTH))
    assert both - plain == pytest.approx(rhythm)


def test_slg_held_out_rhythms_are_a_complete_code(tunes):
    train, gaps = Message.of(tunes), [*onsets.INTERVALS, 1.1]
    test = Message(tuple(timed(tunes[0], [it]) for it in gaps))
    both = registry.resolve("slg", Settings(target=BOTH)).held_out(train, test)[1]
    rhythm = both - registry.resolve("slg").held_out(train, test)[1]
    spelling = [onsets.spelling_bits(it).sum() for it in test.melodies]
    assert spelling[-1] > 0
    assert 0.98 < np.sum(2 ** (spelling - rhythm)) <= 1


@pytest.mark.parametrize("model", ["slg", "gzip"])
def test_melodies_of_one_note(model, tunes):
    single = [timed(it, []) for it in tunes]
    for options in ({}, {"test": tunes[:1], "group": "none"}):
        assert np.isfinite(mg.compare(single, model, target=BOTH, **options)["bits"][0])


def test_onset_figures_lie_on_their_own_notes(tunes):
    fitted = mg.fit(tunes, "ppm", target=BOTH)
    late = timed(tunes[0], [1, 1, 1, 1, 7 / 3, 1, 1])
    table = fitted.surprise(late)
    assert table["onset_information"].idxmax() == 5
    assert table["onset_information"][0] == table["onset_entropy"][0] == 0
    total = table[["information", "onset_information", "end_information"]].sum().sum()
    assert total == pytest.approx(fitted.score(late)["bits"][0])
    idyom = fitted.surprise(late, idyom=True)
    assert idyom["onset.information.content"].tolist() == table["onset_information"].tolist()
    assert np.allclose(
        idyom["probability"], idyom["cpitch.probability"] * idyom["onset.probability"]
    )


def test_the_command_line(cli):
    flags = ("--given", "rhythm", "--given", "key", "--format", "json")
    assert (
        cli("compare", "chorales185:bwv270", "-m", "ppm", *flags).rows[0]["given"] == "rhythm+key"
    )


@pytest.mark.parametrize("model", ["ppm", "listener"])
def test_an_unstated_key_comes_from_the_notes_so_far_as_the_notice_says(cli, write, model):
    train, opening = write("train.csv", "pitch\n60\n67\n65\n64\n62\n60\n"), [60, 62, 64, 65, 67]
    bits = []
    for rest in ([64, 60] * 6, [66, 70, 73, 78] * 3):
        tune = write("tune.csv", "\n".join(map(str, ["pitch", *opening, *rest])))
        options = ("-m", model, "--given", "key", "--train", train, "--format", "json")
        outcome = cli("surprise", tune, *options)
        assert "estimated from the notes so far" in " ".join(outcome.err.split())
        bits.append([row["information"] for row in outcome.rows[: len(opening)]])
    assert bits[0] == bits[1]
