"""Learning a conditional random field over trees, from whole or partial annotations.

A tree's probability is in proportion to the exponential of its edges' scores. An annotation allows
some of a forest's edges, and its likelihood is the share of the partition function that those make
up. The gradient is each feature's expected count under the annotation, less its expected count over
all trees. It is followed by AdaGrad (Duchi, Hazan and Singer, 2011), and the weights that are
returned are the mean of those along the way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Bools, Floats, Ints
from melogram.inference import inside
from melogram.inference.block import Block
from melogram.inference.loglinear import Design


class Example(NamedTuple):
    """The forests of a few annotated sentences. `allowed` marks the annotations' edges."""

    block: Block
    design: Design
    allowed: Bools


class Schedule(NamedTuple):
    """How AdaGrad runs.

    Attributes
    ----------
    passes
        How many times each example is visited.
    rate
        The size of a weight's first step.
    penalty
        The precision of a Gaussian prior on each weight, about its starting value.
    margin
        What is added to the score of an edge that the annotation rules out, so that the annotated
        trees must win by more (softmax-margin; Gimpel and Smith, 2010).
    temperature
        What is learned is divided by this at the end. A margin makes posteriors too sure, and a
        temperature above 1 mends that without changing which tree is best.
    """

    passes: int
    rate: float
    penalty: float
    margin: float
    temperature: float = 1.0


def gradient(example: Example, weights: Floats, margin: float = 0.0) -> tuple[float, Floats]:
    """Return the log likelihood of an example's annotations, and its gradient by each weight."""
    block, design, allowed = example
    edge_weights, once = np.exp(design.scores(weights)), np.ones(len(block.node_first) - 1)
    annotated = edge_weights * allowed
    log_annotated, observed = inside.expect(block, annotated, True, once)
    every = np.where(allowed, edge_weights, edge_weights * np.exp(margin))
    log_partition, expected = inside.expect(block, every, True, once)
    return float((log_annotated - log_partition).sum()), design.counts(observed - expected)


def learn(
    examples: Sequence[Example], slots: Sequence[Ints], start: Floats, schedule: Schedule, seed: int
) -> tuple[Floats, list[float]]:
    """Return the learned weights, and minus the log likelihood that was met in each pass.

    `slots[e]` has the index in `start` of each of the keys of example `e`. A weight's prior is
    shared among the examples that use it, so that a step touches no other weight.
    """
    weights, squares, history = start.copy(), np.full(len(start), _FIRST_SQUARE), []
    penalty = schedule.penalty / np.maximum(np.bincount(np.concatenate(slots), None, len(start)), 1)
    random, steps = np.random.default_rng(seed), schedule.passes * len(examples)
    mean, step = start.copy(), 0
    for _ in range(schedule.passes):
        loss = 0.0
        for at in random.permutation(len(examples)).tolist():
            runtime.checkpoint()
            own = slots[at]
            likelihood, slope = gradient(examples[at], weights[own], schedule.margin)
            slope -= penalty[own] * (weights[own] - start[own])
            squares[own] += slope**2
            change = schedule.rate * slope / np.sqrt(squares[own])
            weights[own] += change
            # The mean is over the later half of the steps, and a change stays in all that follow.
            mean[own] += change * min(2 * (steps - step) / steps, 1.0)
            loss, step = loss - likelihood, step + 1
        history.append(loss)
    return start + (mean - start) / schedule.temperature, history


# AdaGrad's sums begin here, so that a weight whose first gradient is tiny takes a tiny step.
_FIRST_SQUARE = 1.0
