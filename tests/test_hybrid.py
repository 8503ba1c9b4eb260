import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.models import registry
from melogram.models.hybrid import lattice
from melogram.models.hybrid.voices import Voice
from melogram.models.message import Message

THEME = [60, 67, 65, 64, 62, 72, 71, 67, 69, 60]


@pytest.fixture(scope="module")
def trained(chorales):
    return mg.fit(chorales[:40], "hybrid")


def message(*melodies):
    return Message.of(mg.load(list(melodies)))


@pytest.mark.parametrize("length", [1, 2, 7, 19])
def test_all_that_can_follow_a_beginning_shares_its_probability(trained, chorales, length):
    """Each continuation is scored as a melody of its own, so a look ahead would show."""
    start = (chorales[3].melody.pitches[:12].tolist() * 2)[:length]
    itself, *longer = trained.fitted.information(
        message(start, *([*start, it] for it in range(128)))
    )
    assert all(np.allclose(it.information[:length], itself.information[:length]) for it in longer)
    bits = np.array([it.information[length] for it in (itself, *longer)])
    assert np.exp2(-bits).sum() == pytest.approx(1.0, abs=1e-9)
    assert longer[0].entropy[length] == pytest.approx(np.exp2(-bits) @ bits)


def test_each_melody_is_sent_with_what_came_before_it_alone(trained, chorales):
    more = mg.fit(chorales[:41], "hybrid").training.length.bits - trained.training.length.bits
    assert more == pytest.approx(trained.score(chorales[40])["bits"].sum())


def test_without_motifs_or_features_parses_are_those_of_the_grammar():
    notes = [60, 62, 64, 64]
    plain = mg.fit(None, "gilbert2").parse(notes, top=100)
    ours = mg.fit(None, "hybrid:motifs=none,depth=3").parse(notes, top=100)
    assert {it.bracketed() for it in ours} == {it.bracketed() for it in plain}
    assert ours.parses == plain.parses


def test_figures_over_all_parses_are_those_of_the_list():
    parses = mg.fit(None, "hybrid:varied=false,depth=1").parse([60, 62, 60, 62, 60], top=1000)
    posteriors = np.array([it.posterior for it in parses])
    assert (len(parses), posteriors.sum()) == (parses.parses, pytest.approx(1.0))
    assert parses.entropy == pytest.approx(-posteriors @ np.log2(posteriors))
    spans = Counter()
    for parse in parses:
        for child in parse.root.children:
            for node, _ in [(child, 0)] if child.symbol == "motif" else child.walk():
                spans[node.symbol, node.begin + 1, node.end] += parse.posterior * bool(node.label)
    rows = parses.spans()
    assert "motif" in set(rows["symbol"])
    for row in rows.itertuples():
        assert row.posterior == pytest.approx(
            spans[row.symbol, row.first_note, row.last_note], abs=1e-3
        )


def test_the_gradient_is_that_of_the_code_length(trained, chorales):
    fitted, pitches = trained.fitted, np.tile(chorales[5].melody.pitches[:9], 2)
    room, (heard,) = fitted.new_moves(), fitted.heard([Voice.of(mg.load(pitches.tolist()))])
    sources = fitted.sources(heard.voice, heard.marks)
    log_linear, derivations = fitted.read(sources, heard.pitches[0], 0, room)
    factor_gradient, note_gradient, _ = lattice.gradient(sources, 0, log_linear, room, derivations)

    def nats(factors, logs):
        probabilities = log_linear * np.exp(logs)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        read = lattice.forward(
            sources._replace(factors=factors), 0, len(pitches), probabilities, room
        )
        return np.log(read.scale).sum()

    random, step = np.random.default_rng(0), 1e-7
    way, direction = (
        np.append(random.normal(size=len(factor_gradient) - 1), 0),
        random.normal(size=note_gradient.shape),
    )
    here = nats(sources.factors, 0 * direction)
    assert (
        nats(sources.factors * np.exp(step * way), 0 * direction) - here
    ) / step == pytest.approx(factor_gradient @ way, abs=0.05)
    note_gradient -= note_gradient.sum(axis=1, keepdims=True) * log_linear
    assert (nats(sources.factors, step * direction) - here) / step == pytest.approx(
        (note_gradient * direction).sum(), abs=0.05
    )


def test_samples_come_as_often_as_their_probability():
    model = mg.fit([[60, 62, 64], [60, 62, 60, 62], [60, 62]] * 60, "hybrid")
    drawn = Counter(it for it in model.fitted.draw(list(range(3000)), 30) if isinstance(it, tuple))
    melodies, counts = zip(*drawn.most_common(3), strict=True)
    opening = model.surprise([60])["information"][0]
    probabilities = np.exp2(opening - model.score(list(map(list, melodies)))["bits"])
    assert np.array(counts) / 3000 == pytest.approx(probabilities.to_numpy(), abs=0.03)


def motifs(parse):
    return [it for it in parse.root.children if it.symbol == "motif"]


def test_motifs_are_named_after_their_source(trained, chorales):
    (moved,) = motifs(trained.parse([*THEME, 55, *(it + 5 for it in THEME)])[0])
    assert (moved.label, moved.begin, moved.end) == ("1-10 +5", 11, 20)
    (varied,) = motifs(trained.parse([*THEME, 55, *THEME[:6], 74, *THEME[6:]])[0])
    assert (varied.label, varied.draws) == ("1-10 varied", ("added 18",))
    borrowed = motifs(trained.parse((chorales[7].melody.pitches + 3).tolist())[0])
    assert borrowed[-1].label.startswith(chorales[7].name)
    assert borrowed[-1].label.endswith(f"-{len(chorales[7].melody)} +3")
    assert not any(
        chorales[7].name in it.label for it in motifs(trained.parse(chorales[7].melody)[0])
    )


@pytest.mark.parametrize("unit", ["melody", "phrase"])
def test_every_tree_spells_its_melody(trained, chorales, unit):
    wide = [[0, 127, 0, 127], [60], [60] * 70]
    for source in (chorales[38:43], wide):
        for parses in trained.parse_all(source, top=3, unit=unit):
            for parse in parses:
                words = [it.symbol for it, _ in parse.root.walk() if it.label is None]
                assert words == [*map(str, np.diff(parses.melody.pitches)), "end"]
                assert parse.reductions()[-1].pitches.tolist() == parses.melody.pitches.tolist()


def test_a_saved_model_predicts_the_same(trained, chorales, tmp_path):
    trained.save(path := tmp_path / "hybrid.json")
    assert mg.load_model(path).surprise(chorales[50]).equals(trained.surprise(chorales[50]))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"voices": [["x", [[128]]]]}))
    with pytest.raises(mg.MelogramError, match="damaged"):
        mg.load_model(path)


def test_it_beats_ppm_and_serves_the_report_and_errors(chorales):
    assert mg.compare(chorales, ["ppm", "hybrid"])["model"].tolist() == ["hybrid", "ppm"]
    theme = pd.DataFrame({"pitch": THEME * 2, "phrase": 1, "duration": 1})
    theme = pd.concat([theme, theme[:3].assign(phrase=2)])
    study = mg.analyse(theme, "hybrid", train=chorales[:20])
    assert "motif:1-10" in study.to_html()
    slipped = THEME * 3 + [*THEME[:5], 74, *THEME[6:]]
    assert mg.errors(slipped, "hybrid", train=chorales[:40], top=1)["note"][0] == 36


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("motifs=borowed", "did you mean 'borrowed'"),
        ("depth=x", "depth must be"),
        ("depth=9", "over 200,000 steps"),
        ("grammar=p1gram", "grammar of intervals"),
        ("leanings=lines", "did you mean 'line'"),
        ("grammar=ppm", "unknown model"),
        ("alpha=1/2", "grid"),
    ],
)
def test_mistakes(options, cause):
    with pytest.raises(mg.MelogramError, match=cause):
        registry.resolve(f"hybrid:{options}")
