"""PPM straight from its definition, counting afresh for every prediction."""

from collections import Counter


def counts_in(events, context, exclude):
    """An event is a context, latest token first, and a symbol."""
    depth = len(context)
    matching = [(past, symbol) for past, symbol in events if past[:depth] == context]
    whole = [symbol for past, symbol in matching if len(past) == depth or not exclude]
    longer = {(past[depth], symbol) for past, symbol in matching if exclude and len(past) > depth}
    return Counter(whole + [symbol for _, symbol in longer])


def probability(events, context, symbol, method, exclude, alphabet):
    chance = 1 / alphabet
    for depth in range(len(context) + 1):
        counts = counts_in(events, context[:depth], exclude)
        types, singles = len(counts), sum(count == 1 for count in counts.values())
        shift, escape = {
            "a": (0, 1),
            "b": (-1, types),
            "c": (0, types),
            "d": (-0.5, types / 2),
            "x": (0, singles + 1),
        }[method]
        if total := counts.total() + shift * types:
            own = counts[symbol] + shift if counts[symbol] else 0
            chance = (own + escape * chance) / (total + escape)
    return chance
