"""A grammar whose derivations may not end has the same figures on every route."""

import math

import numpy as np
import pytest

import melogram as mg

# A derivation ends with the probability z = 0.4 + 0.6 z^2, which is 2/3.
FINITE = """
:- viewpoint(symbols).
t :: leaf ==> +a.
t :: fork ==> +b, t, t.
"""
# The same, but for an argument that keeps it from being grounded.
DEEP = """
:- viewpoint(symbols).
:- start(t(0)).
tied(t(_), t).
t(_) :: leaf ==> +a.
t(N) :: fork ==> +b, {M is N + 1}, t(M), t(M).
"""
UNBOUND = """
:- viewpoint(symbols).
s :: only ==> t(_).
t(a) :: leaf ==> +a.
t(b) :: fork ==> +b, t(_), t(_).
"""
# Here the argument takes exponentially many values.
WIDE = """
:- viewpoint(symbols).
:- start(t([])).
tied(t(_), t).
t(_) :: leaf ==> +a.
t(Path) :: fork ==> +b, t([l|Path]), t([r|Path]).
"""


@pytest.mark.parametrize(
    ("text", "options"), [(FINITE, ""), (FINITE, ":route=tabled"), (DEEP, ""), (UNBOUND, "")]
)
def test_surprise_is_conditional_on_ending(write, text, options):
    model = mg.fit(None, f"{write('t.pl', text)}{options}", fixed={"t": [0.4, 0.6]})
    leaf, fork = -math.log2(0.4 / (2 / 3)), -math.log2(0.6 * 2 / 3)
    table = model.surprise(list("babaa"))
    assert table["information"].tolist() == pytest.approx([fork, leaf, fork, leaf, leaf], abs=1e-4)
    assert table["entropy"].to_numpy() == pytest.approx(0.6 * leaf + 0.4 * fork, abs=1e-4)
    assert model.score(list("babaa"))["bits"][0] == pytest.approx(2 * fork + 3 * leaf, abs=1e-4)


def test_gilbert2_scores_alike_on_both_routes():
    one, other = (
        mg.fit(None, name).score([[60, 62, 64, 62], [60]])["bits"].to_numpy()
        for name in ("gilbert2", "gilbert2:route=tabled")
    )
    assert one == pytest.approx(other) and np.isfinite(one).all()


def test_no_figure_is_given_if_the_ending_cannot_be_settled(write, monkeypatch):
    monkeypatch.setattr("melogram.models.grammar.tabled._BUDGETS", (2000,))
    model = mg.fit(None, f"{write('t.pl', WIDE)}:route=tabled", fixed={"t": [0.4, 0.6]})
    with pytest.raises(mg.LimitError, match="never end"):
        model.score(list("baa"))
