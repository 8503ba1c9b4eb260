"""The mixture of PPM models straight from its definition, with weights that are already learned.

A melody is a list of notes, each a dict. An expert has two functions of a melody and a place: `tag`
gives what is known there, and `symbol` what a candidate value there would be. It is undefined
where the tag is None, and has no tags if that is always UNTAGGED.
"""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracles.plain_ppm import counts_in, probability

UNTAGGED, START, END = "untagged", "start", "end"


class Expert(NamedTuple):
    lasting: bool
    symbol: Callable
    tag: Callable


def context_of(expert, melody, field, at, order):
    tag = expert.tag(melody, at)
    tokens = [] if tag == UNTAGGED else [tag]
    earlier = [it for it in reversed(range(at)) if expert.tag(melody, it) is not None]
    for place in earlier[:order]:
        symbol = expert.symbol(melody, place, melody[place][field])
        if symbol == START:
            return (*tokens, START)
        tokens += [symbol] if tag == UNTAGGED else [symbol, expert.tag(melody, place)]
    return (*tokens, START) if len(earlier) < order else tuple(tokens)


def events_of(expert, melody, field, stop, order):
    return [
        (
            context_of(expert, melody, field, at, order),
            END if at == len(melody) else expert.symbol(melody, at, melody[at][field]),
        )
        for at in range(1, stop)
        if expert.tag(melody, at) is not None
    ]


def predict(experts, weights, corpus, melody, field, at, order):
    """Give the probability of each of 128 values at a place if there is one, and of the end."""
    logs, odds = np.zeros(128), weights.length[0, int(4 * math.log2(at))]
    for row, expert in enumerate(experts):
        if expert.tag(melody, at) is None:
            continue
        strings = [(it, len(it) + 1) for it in corpus] if expert.lasting else [(melody, at)]
        events = [it for past, n in strings for it in events_of(expert, past, field, n, order)]
        context = context_of(expert, melody, field, at, order)
        depth = sum(bool(counts_in(events, context[:n], False)) for n in range(len(context) + 1))
        symbols = [expert.symbol(melody, at, value) for value in range(128)]
        members = Counter(symbols)
        of = {it: probability(events, context, it, "c", False, 129) for it in (*members, END, None)}
        shares = [of[None] + (of[it] - of[None]) / members[it] for it in symbols]
        logs += weights.value[0, row, depth] * np.log(shares)
        if expert.lasting:
            odds += weights.end[0, row, depth] * math.log(of[END] / (1 - of[END]))
    return np.exp(logs) / np.exp(logs).sum(), 1 / (1 + math.exp(-odds))
