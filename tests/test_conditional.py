"""Grammars with features, against the enumeration of their trees."""

import json
import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.inference import conditional
from melogram.models.annotations import constraints_of
from melogram.models.conditional.forests import Batch, Stages
from melogram.models.features.weights import Weights
from melogram.tasks.fitting.model import FittedModel
from oracles import headed_trees
from oracles.headed_trees import Rule


def at(notes, place, field="pitch"):
    return None if place is None or not 0 <= place < len(notes) else notes[field][place].item()


def minus(one, other):
    return None if one is None or other is None else one - other


def second(edge):
    return edge.split if edge.split < edge.end else None


def run(notes, one, other):
    if other is None:
        return None
    pairs = zip(notes["duration"][one:], notes["duration"][other:], strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), len(notes) - other)


# Each value as a grammar writes it, and as plain Python works it out.
VALUES = {
    "label": lambda edge, notes: edge.rule.label,
    "position(last) - position(first)": lambda edge, notes: edge.end - 1 - edge.begin,
    "pitch(head) - pitch(dependant)": lambda edge, notes: minus(
        at(notes, edge.head), at(notes, edge.dependant)
    ),
    "pitch(head) mod 3": lambda edge, notes: at(notes, edge.head) % 3,
    "duration(previous(first))": lambda edge, notes: at(notes, edge.begin - 1, "duration"),
    "pitch(next(last))": lambda edge, notes: at(notes, edge.end),
    "pitch(first(2)) - pitch(last(1))": lambda edge, notes: minus(
        at(notes, second(edge)), at(notes, edge.split - 1)
    ),
    "sum(duration(each), child(1))": lambda edge, notes: notes["duration"][
        edge.begin : edge.split
    ].sum(),
    "sum(pitch(each) > pitch(head), span)": lambda edge, notes: sum(
        notes["pitch"][edge.begin : edge.end] > at(notes, edge.head)
    ),
    "greatest(pitch(each), span) - least(pitch(each), span)": lambda edge, notes: np.ptp(
        notes["pitch"][edge.begin : edge.end]
    ),
    "position(best(duration(each), span)) = position(head)": lambda edge, notes: int(
        edge.begin + notes["duration"][edge.begin : edge.end].argmax() == edge.head
    ),
    "alike(duration(each), first, first(2))": lambda edge, notes: run(
        notes, edge.begin, second(edge)
    ),
    "bucket(onset(head) - onset(first), [0, 1, 3])": lambda edge, notes: max(
        it for it in (0, 1, 3) if it <= notes["onset"][edge.head] - notes["onset"][edge.begin]
    ),
}


class World:
    """A random grammar with random weights, a random melody, and all its trees."""

    def __init__(self, seed, write):
        self.random = draw = random.Random(seed)
        self.rules = [
            Rule("s", "whole", ("a",)),
            Rule("a", "na", (None,)),
            Rule("b", "nb", (None,)),
        ]
        self.rules += [Rule("a", "up", ("b",))] * (seed % 2)
        for number, symbol in enumerate("aab"):
            children = (draw.choice("ab"), draw.choice(["a", "b", None]))
            children = ("a", "a") if not number else children[:: draw.choice((1, -1))]
            self.rules.append(Rule(symbol, f"r{number}", children, draw.randrange(2)))
        text = ":- given([pitch, rhythm]).\n"
        for rule in self.rules:
            body = ", ".join(it or "+note" for it in rule.children)
            text += f"{rule.symbol} :: {rule.label} ==> {body}.\n"
            text += f":- head({rule.label}, {rule.head + 1}).\n"
        self.features = {}
        for name in "fghij":
            values, labels = draw.sample(list(VALUES), draw.choice((1, 2))), self._labels()
            text += f":- feature({name}, [{', '.join(labels)}], [{', '.join(values)}]).\n"
            self.features[name] = (
                labels,
                lambda edge, notes, values=values: tuple(VALUES[it](edge, notes) for it in values),
            )
        length = draw.randint(3, 5)
        self.table = pd.DataFrame(
            {
                "pitch": [draw.randint(60, 65) for _ in range(length)],
                "duration": [draw.choice((0.5, 1.0, 2.0)) for _ in range(length)],
            }
        )
        self.melody = mg.load(self.table)[0]
        self.trees = headed_trees.trees(self.rules, "s", length)
        self.counts = [
            headed_trees.counts(it, self.features, self.melody.notes) for it in self.trees
        ]
        self.weights = {key: round(draw.gauss(0, 1), 3) for it in self.counts for key in it}
        self.scores = [sum(self.weights[key] * n for key, n in it.items()) for it in self.counts]
        rows = {name: [] for name, _ in self.weights}
        for (name, values), weight in self.weights.items():
            rows[name].append([*values, weight])
        self.stages = Stages(Weights.from_rows(rows))
        blank = mg.fit(None, write("random.pl", text)).fitted
        self.model = FittedModel("random", replace(blank, weights=self.stages))

    def _labels(self):
        return self.random.sample([it.label for it in self.rules], self.random.randint(2, 5))


@pytest.fixture(params=range(24))
def world(request, write):
    return World(request.param, write)


def check(parses, trees, scores):
    total = headed_trees.log_sum(scores)
    wanted = sorted((it - total for it in scores), reverse=True)
    assert parses.parses == len(trees)
    assert [it.log2_probability * math.log(2) for it in parses] == pytest.approx(wanted[:6])
    assert parses.entropy * math.log(2) == pytest.approx(-sum(math.exp(it) * it for it in wanted))
    by_shape = {
        tuple((it.rule.label, it.begin, it.end, it.head) for it in tree): (score - total, tree)
        for tree, score in zip(trees, scores, strict=True)
    }
    for parse in parses:
        nodes = (it for it, _ in parse.root.walk() if it.label)
        score, tree = by_shape.pop(tuple((it.label, it.begin, it.end, it.head) for it in nodes))
        assert parse.posterior == pytest.approx(math.exp(score))
        assert parse.parents == headed_trees.parents(tree)
    spans = Counter()
    for tree, score in zip(trees, scores, strict=True):
        for edge in tree:
            spans[edge.begin + 1, edge.end, edge.rule.symbol] += math.exp(score - total)
    found = {tuple(it.values())[:3]: it["posterior"] for it in parses.span_rows()}
    assert found == pytest.approx(dict(spans))


def test_the_k_best_and_the_posteriors_agree_with_enumeration(world):
    check(world.model.parse(world.melody, top=6), world.trees, world.scores)


def keeps_to(tree, constituent, structural, elaborates):
    parents = headed_trees.parents(tree)
    return (
        all((first - 1, last) in {(it.begin, it.end) for it in tree} for first, last in constituent)
        and all(parents[note - 1] in (0, *structural) for note in structural)
        and all(parents[note - 1] == parent for note, parent in elaborates.items())
    )


def test_constrained_parses_agree_with_enumeration(world):
    draw, notes = world.random, range(1, len(world.melody) + 1)
    for _ in range(12):
        parents = headed_trees.parents(draw.choice(world.trees))
        constraints = {
            "constituent": [tuple(sorted(draw.sample(notes, 2))) for _ in range(draw.randrange(2))],
            "structural": draw.sample(notes, draw.choice((0, 0, 1, 2))),
            "elaborates": {it: parents[it - 1] for it in draw.sample(notes, draw.randrange(3))},
        }
        kept = [at for at, tree in enumerate(world.trees) if keeps_to(tree, **constraints)]
        if not kept:
            with pytest.raises(mg.GrammarError, match="keeps to the constraints"):
                mg.parse(world.melody, world.model, **constraints)
            continue
        (parses,) = mg.parse(world.melody, world.model, top=6, **constraints)
        check(parses, [world.trees[it] for it in kept], [world.scores[it] for it in kept])


def test_the_partition_function_and_the_gradient_agree_with_enumeration(world):
    parents = headed_trees.parents(world.random.choice(world.trees))
    known = {note: parents[note - 1] for note in (1, 3)}
    column = [known.get(note) for note in range(1, len(parents) + 1)]
    melody = mg.load(world.table.assign(parent=column))[0]
    batch = Batch(world.model.fitted.declarations.scheme([melody]), [melody], 1000)
    layout, source = batch.lexicalised(np.ones(len(batch.plain.rule), np.bool_))
    design, _ = batch.design(layout)
    example = conditional.Example(
        layout.block, design, batch.allowed(constraints_of(melody))[source]
    )
    likelihood, slope = conditional.gradient(example, world.stages.fine.of(design.keys))

    def moments(members):
        total, expected = headed_trees.log_sum([world.scores[it] for it in members]), Counter()
        for it in members:
            for key, count in world.counts[it].items():
                expected[key] += count * math.exp(world.scores[it] - total)
        return total, expected

    every = range(len(world.trees))
    whole, expected = moments(every)
    part, observed = moments([it for it in every if keeps_to(world.trees[it], [], [], known)])
    assert likelihood == pytest.approx(part - whole, abs=1e-9)
    for name, values in world.weights:
        (key,) = Weights.from_rows({name: [[*values, 0]]}).keys
        wanted = observed[name, values] - expected[name, values]
        assert slope[design.keys == key].sum() == pytest.approx(wanted, abs=1e-9)


def test_ranking_by_agreement_maximises_the_expected_accuracy(world, write):
    saved = write("model.json", "")
    world.model.save(saved)
    stored = json.loads(saved.read_text()) | {"options": {"rank": "agreement"}}
    (parses,) = mg.parse(world.melody, params=write("other.json", json.dumps(stored)), top=3)
    total, shares = headed_trees.log_sum(world.scores), Counter()

    def decisions(tree):
        spans = [(it.rule.symbol, it.begin, it.end) for it in tree if it.dependant is not None]
        return spans + list(enumerate(headed_trees.parents(tree)))

    for tree, score in zip(world.trees, world.scores, strict=True):
        parts = {(it.rule.symbol, it.begin, it.end) for it in tree} | set(decisions(tree))
        shares.update(dict.fromkeys(parts, math.exp(score - total)))
    wanted = sorted(np.mean([shares[it] for it in decisions(tree)]) for tree in world.trees)
    assert [it.expected_accuracy for it in parses] == pytest.approx(wanted[::-1][:3])


def test_melodies_that_are_parsed_together_get_what_they_get_alone(chorales):
    melodies = [replace(it.melody, marked=frozenset()) for it in chorales[:6]] + [mg.load([60])[0]]
    for melody, parses in zip(melodies, mg.parse(mg.Corpus(melodies), "gttm", top=2), strict=True):
        (alone,) = mg.parse(melody, "gttm", top=2)
        assert [it.parents for it in alone] == [it.parents for it in parses]
        assert alone.entropy == pytest.approx(parses.entropy)


def test_pruning_keeps_the_best_parse_of_a_phrase_or_two(chorales):
    melodies = mg.Corpus(
        replace(it.melody, notes=it.melody.notes[:20], marked=frozenset()) for it in chorales[:12]
    )
    pruned, exact = (mg.parse(melodies, it) for it in ("gttm:beam=300", "gttm:beam=1000000"))
    assert all(one.parses < other.parses for one, other in zip(pruned, exact, strict=True))
    alike = [one[0].parents == other[0].parents for one, other in zip(pruned, exact, strict=True)]
    assert sum(alike) >= 10


@pytest.mark.parametrize("seed", range(8))
def test_a_grammar_with_switches_keeps_to_constraints_too(seed):
    draw, model = random.Random(seed), mg.fit(None, "gilbert2")
    melody = list(np.cumsum([60, *(draw.choice((-2, 0, 1, 2)) for _ in range(5))]))
    every = model.parse(melody, top=1000)
    chosen, note = draw.choice(every), draw.randint(2, 5)
    for constraints, holds in (
        ({"structural": [note]}, lambda it: it.roles[note - 1][0] == "structural"),
        (
            {"elaborates": {note: chosen.parents[note - 1]}},
            lambda it: it.parents[note - 1] == chosen.parents[note - 1],
        ),
    ):
        wanted = [it.log2_probability for it in every if holds(it)]
        (found,) = mg.parse(melody, model, top=1000, unit="melody", **constraints)
        assert [it.log2_probability for it in found] == pytest.approx(wanted)
        assert found.parses == len(wanted) < 1000


def test_a_grammar_with_switches_counts_only_the_annotated_trees():
    table = pd.DataFrame({"pitch": [60, 62, 64], "parent": [0, 1, 0]})
    switches = mg.fit(table, "gilbert2:annotated=true").switches.set_index(["switch", "value"])
    assert switches["count"]["i(4)", "pass"] == pytest.approx(1)
    assert switches["count"]["leap", "2"] == 0
    with pytest.raises(mg.MelogramError, match="annotated is for fit"):
        mg.compare(table, "gilbert2:annotated=true")
