"""Priors that back off: the switches of one name share Dirichlet weights, which are learned.

The weights are those of greatest evidence (Minka, 2000), rounded to powers of two and sent first.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.special import digamma

from melogram.arrays import Floats, offsets
from melogram.coding import signed_gamma_bits
from melogram.models.priors import bare_name
from melogram.pdcg.ground import Switch

_LOWEST, _HIGHEST = -10, 8
_ROUNDS = 60


def shared_weights(
    switches: Sequence[Switch], counts: Floats, names: Collection[str]
) -> dict[str, dict[str, float]]:
    """For each name, each value's weight, in the order in which the grammar has them."""
    first, members = offsets([len(it.values) for it in switches]), defaultdict(list)
    for at, switch in enumerate(switches):
        if bare_name(switch.name) in names:
            members[bare_name(switch.name)].append(at)
    found = {}
    for name, own in members.items():
        values = dict.fromkeys(it for at in own for it in switches[at].values)
        number = {value: at for at, value in enumerate(values)}
        value = np.array([number[it] for at in own for it in switches[at].values])
        owner = np.repeat(np.arange(len(own)), np.diff(first)[own])
        seen, weights = (
            np.concatenate([counts[first[at] : first[at + 1]] for at in own]),
            np.ones(len(values)),
        )
        for _ in range(_ROUNDS):
            totals = np.bincount(owner, weights[value])
            rises = digamma(totals + np.bincount(owner, seen)) - digamma(totals)
            gains = np.bincount(value, digamma(weights[value] + seen) - digamma(weights[value]))
            weights *= (gains + 1e-9) / (np.bincount(value, rises[owner]) + 1e-9)
            weights = weights.clip(2.0**_LOWEST, 2.0**_HIGHEST)
        found[name] = dict(zip(values, np.exp2(np.log2(weights).round()).tolist(), strict=True))
    return found


def side_bits(shared: Mapping[str, Mapping[str, float]]) -> float:
    """One bit for whether there are weights, and each exponent's step from the one before."""
    steps = (np.diff(np.log2([1.0, *weights.values()])) for weights in shared.values())
    return 1.0 + sum(signed_gamma_bits(round(it)) for own in steps for it in own.tolist())
