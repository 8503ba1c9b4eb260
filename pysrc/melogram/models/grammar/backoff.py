"""Back-off priors, in which all the switches of one name share learned Dirichlet weights.

The weights maximise the marginal likelihood, by the fixed-point iteration of Minka (2000). They are
rounded to powers of two, and are paid for as side information.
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
    """Estimate the Dirichlet weights that the switches of each of `names` share.

    `counts` has the expected count of every value of every switch, concatenated in order. The
    result maps each name to its values' weights, with the values in the grammar's order.
    """
    first, members = offsets([len(it.values) for it in switches]), defaultdict(list)
    for at, switch in enumerate(switches):
        if bare_name(switch.name) in names:
            members[bare_name(switch.name)].append(at)
    shared = {}
    for name, group in members.items():
        values = dict.fromkeys(it for at in group for it in switches[at].values)
        number = {value: at for at, value in enumerate(values)}
        value = np.array([number[it] for at in group for it in switches[at].values])
        owner = np.repeat(np.arange(len(group)), np.diff(first)[group])
        seen = np.concatenate([counts[first[at] : first[at + 1]] for at in group])
        weights = np.ones(len(values))
        for _ in range(_ROUNDS):
            totals = np.bincount(owner, weights[value])
            rises = digamma(totals + np.bincount(owner, seen)) - digamma(totals)
            gains = np.bincount(value, digamma(weights[value] + seen) - digamma(weights[value]))
            weights *= (gains + 1e-9) / (np.bincount(value, rises[owner]) + 1e-9)
            weights = weights.clip(2.0**_LOWEST, 2.0**_HIGHEST)
        shared[name] = dict(zip(values, np.exp2(np.log2(weights).round()).tolist(), strict=True))
    return shared


def side_bits(shared: Mapping[str, Mapping[str, float]]) -> float:
    """Return the code length of the shared weights, in bits.

    One bit says whether there are any. Each weight's base-2 exponent is then sent as a signed Elias
    gamma code of its difference from the previous one.
    """
    steps = (np.diff(np.log2([1.0, *weights.values()])) for weights in shared.values())
    return 1.0 + sum(signed_gamma_bits(round(it)) for row in steps for it in row.tolist())
