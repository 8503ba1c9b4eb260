import math

import numpy as np
import pytest
from scipy.special import gammaln

import melogram as mg
from melogram.coding import signed_gamma_bits

PAIRS = """
:- viewpoint(symbols).
values(first, [a, b, c, d, e, f]).
values(second(_), [p, q, r, s, t, u, v, w]).
pair :: only ==> X ~ first, Y ~ second(X), [X, Y].
"""


def evidence_bits(counts, prior):
    nats = (gammaln(prior + counts) - gammaln(prior)).sum()
    return (gammaln((prior + counts).sum()) - gammaln(prior.sum()) - nats) / math.log(2)


def test_backing_off_has_the_closed_form_and_is_paid_for(write, tmp_path):
    random = np.random.default_rng(0)
    strings = [[random.choice(list("abcdef")), random.choice(list("pppq"))] for _ in range(200)]
    path = write("pairs.pl", PAIRS)
    plain, shared = (mg.fit(strings, f"{path}{it}") for it in ("", ":backoff=second"))
    weights = np.array(list(shared.priors.shared["second"].values()))
    assert weights[0] > weights[1] > weights[2:].max()
    side = 1 + sum(map(signed_gamma_bits, np.diff(np.log2([1, *weights])).astype(int).tolist()))
    tables = shared.switches.groupby("switch")[["count", "prior"]]
    bits = sum(evidence_bits(*it.to_numpy().T) for _, it in tables)
    assert shared.training.length.bits == pytest.approx(bits + side)
    assert shared.training.length.bits < plain.training.length.bits
    shared.save(tmp_path / "shared.json")
    assert mg.load_model(tmp_path / "shared.json").switches.equals(shared.switches)


@pytest.mark.parametrize("options", ["backoff=secnd", "backoff=second,route=tabled"])
def test_a_backoff_that_cannot_be_is_refused(write, options):
    with pytest.raises(mg.MelogramError, match=r"did you mean 'second'|not tabled"):
        mg.fit([["a", "p"]], f"{write('pairs.pl', PAIRS)}:{options}")


def test_knowing_the_key_pays(chorales):
    table = mg.compare(chorales[:25], ["gilbert2", "tonal"], unit="phrase", folds=2)
    assert table["model"].tolist() == ["tonal", "gilbert2"]


@pytest.mark.parametrize("model", ["chained", "phrased", "tonal"])
def test_the_richer_grammars_derive_anything_and_lose_no_probability(model):
    """A loss would be a warning, and so an error here."""
    melodies = [[60], [30, 90], [60, 61, 62, 63, 60, 60, 66]]
    assert np.isfinite(mg.fit(melodies, model).score(melodies)["bits"]).all()


def test_induction_finds_what_was_planted(cli, tmp_path):
    """A rise is followed by a fall, and one figure comes again and again."""
    random, figure, melodies = np.random.default_rng(0), [9, -3, 11, -6, -10], []
    for _ in range(40):
        moves = [random.choice([6, 7, 8]) * way for way in [1, -1] * 4]
        melodies.append(np.cumsum([60, *moves[:4], *figure, *moves[4:]]).tolist())
    induced = mg.induce(melodies, output=tmp_path / "mine.pl", tries=8)
    kept = induced.steps.query("kept")
    assert kept["bits"].is_monotonic_decreasing
    assert "split s" in kept["change"].tolist()
    assert "[6, 7, 8" in induced.text or "[-8, -7, -6" in induced.text
    table = mg.compare(melodies, [tmp_path / "mine.pl", "gilbert2"])
    assert table["bits"][0] == pytest.approx(kept["bits"].iloc[-1])
    assert table["bits"][0] < 0.7 * table["bits"][1]
    assert table["side_bits"][0] > 20
    assert cli("induce", "chorales185", "-o", tmp_path / "mine.txt").status == 2
