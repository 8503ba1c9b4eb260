"""A probabilistic grammar as a model, whose code length is its variational free energy."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from melogram.arrays import Ints
from melogram.coding import gamma_bits
from melogram.exceptions import GrammarError, LimitError
from melogram.inference import forest, prefix, routes, structure, variational
from melogram.inference.explanation import Explanation
from melogram.inference.grammar import NONE
from melogram.models.base import CodeLength, Model, UnderivableError
from melogram.models.message import Message
from melogram.pdcg.program import Ground, Program
from melogram.scores import viewpoints
from melogram.scores.piece import Piece

END = "end"
Sentence = tuple[object, ...]


@dataclass(frozen=True)
class ProbabilisticModel(Model):
    """A grammar file, with how it is to be learned."""

    program: Program
    viewpoint: str
    alpha: float
    restarts: int
    seed: int

    def code_length(self, message: Message) -> CodeLength:
        sentences = [self._sentence(melody) for melody in message.melodies]
        numbers = [symbol for symbol in set().union(*sentences) if isinstance(symbol, int)]
        extent = (min(numbers), max(numbers)) if numbers else None
        ground = self.program.ground(extent)
        switches = ground.grammar.switches
        fit = variational.learn(
            self._explain(ground, sentences, message),
            switches,
            np.full(switches.parameters, self.alpha),
            restarts=self.restarts,
            seed=self.seed,
        )
        opening = message.opening_bits if self.viewpoint == "interval" else 0.0
        side = float(sum(_widening_bits(*each, extent) for each in ground.ranges))
        return CodeLength(
            fit.free_energy / math.log(2) + opening + side, opening, side, fit.converged
        )

    def _sentence(self, melody: Piece) -> Sentence:
        """One symbol for each note. The last note has no interval to the next."""
        symbols = viewpoints.view(melody, self.viewpoint).symbols
        return (*symbols, *[END] * (len(melody) - len(symbols)))

    def _explain(self, ground: Ground, sentences: list[Sentence], message: Message) -> Explanation:
        grammar, distinct = ground.grammar, Counter(sentences)
        terminal = {name: number for number, name in enumerate(ground.names[: grammar.terminals])}
        number = {symbol: terminal.get(str(symbol), NONE) for symbol in set().union(*distinct)}
        words = {it: np.array([number[symbol] for symbol in it], np.int64) for it in distinct}
        copies = np.array(list(distinct.values()), np.float64)
        try:
            explanation = routes.explain(grammar, list(words.values()), copies)
            uniform = grammar.switches.normalised(np.ones(grammar.switches.parameters))
            log_inside, _ = explanation.expect(grammar.switches.rule_weights(uniform))
        except structure.CycleError as error:
            cycle = " -> ".join(filter(None, (ground.names[symbol] for symbol in error.symbols)))
            raise GrammarError(
                f"{self.program.origin}: the cycle {cycle} emits nothing, "
                "so a melody would have endless parses"
            ) from None
        except forest.TooLongError as error:
            melody = message.melodies[sentences.index(list(distinct)[error.sentence])]
            raise LimitError(
                f"{melody.place} has {len(melody):,} notes, too many for {self.program.origin} "
                f"(at most {forest.MAX_CUBIC_LENGTH:,} notes, and a forest of 2 GB): "
                "use --unit phrase, or leave this model out"
            ) from None
        failed = {it for it, log in zip(distinct, log_inside, strict=True) if log == -np.inf}
        lost = [pair for pair in zip(message.melodies, sentences, strict=True) if pair[1] in failed]
        if lost:
            melody, sentence = lost[0]
            pieces = frozenset(each.name for each, _ in lost)
            others = f" ({len(pieces) - 1} more fail too)" * (len(pieces) > 1)
            raise UnderivableError(
                f"{self.program.origin} cannot derive {melody.place}: "
                f"{self._failure(ground, sentence, words[sentence])}{others}. "
                "--drop-underivable leaves such melodies out, for every model",
                pieces,
            )
        return explanation

    def _failure(self, ground: Ground, sentence: Sentence, words: Ints) -> str:
        viable = prefix.viable_length(ground.grammar, words)
        if viable == len(sentence) or sentence[viable] == END:
            return f"no derivation ends at note {len(sentence)}, its last"
        note = viable + 1 + (sentence[-1] == END)
        return f"no derivation reaches note {note} ({self.viewpoint} {sentence[viable]})"


def _widening_bits(low: int, high: int, extent: tuple[int, int] | None) -> int:
    """One bit says whether a range was stretched; if so, two gamma codes say how far each way."""
    below, above = (max(low - extent[0], 0), max(extent[1] - high, 0)) if extent else (0, 0)
    return 1 + (gamma_bits(below + 1) + gamma_bits(above + 1) if below or above else 0)
