import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import gammaln

import melogram as mg
from melogram import locations
from melogram.inference import routes
from melogram.models.compressors.model import StraightLineModel
from melogram.models.message import Message
from melogram.pdcg.program import Program
from melogram.slg.methods import Search
from oracles import range_coding

GILBERT2 = (locations.MODELS / "gilbert2.pl").read_text()

# Free energies in nats on chorales185, from an independent program that agrees with PRISM 2.4.
REFERENCE = {
    "melody": ([24364.005, 20342.887, 20039.304, 18602.494], 17285.74, 814.606),
    "phrase": ([27064.584, 22654.509, 19685.506, 18100.364], 17796.68, 4402.798),
}
# gilbert2's probabilities with uniform switches, from PRISM.
PRISM = {
    "end": 0.25,
    "0 end": 4.292929292929e-2,
    "2 -2 end": 3.017070962147e-4,
    "2 2 1 end": 1.294741745682e-6,
    "5 2 1 -1 -2 0 end": 1.200506636930e-9,
    "2 2 1 2 -2 -1 5 -7 5 0 end": 1.996113478751e-16,
}


def free_energies(table):
    nats = (table.bits - table.opening_bits - table.side_bits) * math.log(2)
    return dict(zip(table.model, nats, strict=True))


@pytest.mark.parametrize("unit", REFERENCE)
def test_free_energies_on_the_chorales(chorales, unit):
    ngrams, gilbert2, opening = REFERENCE[unit]
    table = mg.compare(chorales, unit=unit)
    nats, rows = free_energies(table), table.set_index("model")
    assert [nats[it] for it in ("p1gram", "p2gram", "i1gram", "i2gram")] == pytest.approx(
        ngrams, abs=0.01
    )
    assert nats["gilbert2"] == pytest.approx(gilbert2, abs=0.02)
    assert rows.opening_bits["i1gram"] == pytest.approx(opening, abs=0.001)
    assert (len(table), set(table.notes), table.converged.all()) == (7, {9273}, True)
    assert table.bits_per_note.is_monotonic_increasing
    assert rows.bits["slg"] < rows.bits["i1gram"]
    assert rows.bits["phmm"] < rows.bits["p1gram"]


def test_gilbert2_gives_prisms_probabilities():
    ground = Program(GILBERT2, "gilbert2").ground()
    switches = ground.grammar.switches
    sentences = [np.array([ground.names.index(word) for word in it.split()]) for it in PRISM]
    weights = switches.rule_weights(switches.normalised(np.ones(switches.parameters)))
    logs, _ = routes.explain(ground.grammar, sentences, np.ones(6)).expect(weights)
    assert np.exp(logs) == pytest.approx(list(PRISM.values()), rel=1e-11, abs=0)


def test_the_slg_stream_decodes_to_the_corpus(chorales):
    message, model = Message.of(chorales.voice("top")), StraightLineModel(Search("bits"))
    stream = range_coding.encode(model.search, [it.pitches for it in message.melodies])
    decoded = range_coding.decode(stream, len(chorales))
    assert [it.tolist() for it in decoded] == [it.melody.pitches.tolist() for it in chorales]
    assert 8 * len(stream) == pytest.approx(model.code_length(message).bits, abs=64)


def evidence(counts, size, alpha):
    seen = np.array(list(counts))
    each = (gammaln(alpha + seen) - gammaln(alpha)).sum()
    return gammaln(alpha * size + seen.sum()) - gammaln(alpha * size) - each


@pytest.mark.parametrize("alpha", [0.01, 1.0, 7.0])
def test_a_widened_range_has_the_closed_form_and_is_paid_for(alpha):
    melodies = [[30, 60, 62, 60], [60, 103, 60]]
    table = mg.compare(melodies, "p1gram", alpha=alpha)
    pitches = Counter(pitch for melody in melodies for pitch in melody).values()
    expected = evidence(pitches, 103 - 30 + 1, alpha) + evidence([7, 2], 2, alpha)
    assert free_energies(table)["p1gram"] == pytest.approx(expected, rel=1e-10)
    # A flag, and the gamma codes of 10 + 1 and 3 + 1.
    assert table.side_bits[0] == 1 + 7 + 5


def test_every_model_codes_extreme_melodies():
    table = mg.compare([[0, 127, 0, 64], [60], [127, 127]])
    assert (len(table), set(table.notes)) == (7, {7})
    assert np.isfinite(table.bits).all()


def test_an_hmm_of_one_state_draws_pitches_as_p1gram_does(chorales):
    nats = free_energies(mg.compare(chorales[:20], ["p1gram", "phmm:states=1"]))
    notes = sum(len(piece.melody) for piece in chorales[:20])
    ends = evidence([20], 2, 1) + evidence([notes - 20, 20], 2, 1) - evidence([notes, 20], 2, 1)
    assert nats["phmm:states=1"] == pytest.approx(nats["p1gram"] + ends)


def test_restarts_are_seeded_and_never_hurt(chorales):
    def bits(model, **options):
        return mg.compare(chorales[:30], model, **options).bits[0]

    assert bits("phmm", seed=1, jobs=1) == bits("phmm", seed=1, jobs=3) != bits("phmm", seed=2)
    assert bits("phmm:restarts=6") <= bits("phmm") <= bits("phmm:restarts=1")


def test_a_changed_copy_of_gilbert2_gives_another_result(chorales, write):
    same = write("it's a copy/same.pl", GILBERT2)
    changed = write("changed.pl", GILBERT2.replace("i(0), i(P).", "integer(P) | i(P), i(0)."))
    bits = mg.compare(chorales[:40], ["gilbert2", same, changed]).set_index("model").bits
    assert bits[str(same)] == bits["gilbert2"]
    assert abs(bits[str(changed)] - bits["gilbert2"]) > 1


def test_a_long_melody_does_not_underflow():
    melody = 60 + np.random.default_rng(0).integers(-6, 7, 500)
    table = mg.compare(melody, ["gilbert2", "phmm:states=3", "i2gram"])
    assert table.bits_per_note.between(math.log2(13) - 0.3, 7).all()


def test_a_melody_past_the_limit_is_refused_but_linear_models_take_it():
    melody = [60, 62, 64, 62] * 5000
    with pytest.raises(mg.LimitError, match=r"20,000 notes.*--unit phrase"):
        mg.compare(melody, "gilbert2")
    assert mg.compare(melody, "p2gram").bits_per_note[0] < 0.6


def test_threads_may_compare_at_once(chorales):
    with ThreadPoolExecutor(4) as pool:
        bits = list(pool.map(lambda _: mg.compare(chorales[:5], "i2gram").bits[0], range(8)))
    assert len(set(bits)) == 1
