"""Finding all the derivations of some melodies, and reporting why a melody has none."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from melogram import runtime
from melogram.arrays import Ints
from melogram.exceptions import GrammarError, LimitError, MelogramWarning
from melogram.inference import forest, routes, structure, viable
from melogram.inference.explanation import Explanation
from melogram.inference.precomputed import PrecomputedForests
from melogram.models.base import UnderivableError
from melogram.models.encoding import Encoding
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Data, Program, Sentence, Tabled
from melogram.scores.piece import Piece

MAX_RULES = 1 << 19


@dataclass(frozen=True)
class Explained:
    """The derivations of some melodies, ready for the inside-outside algorithm.

    `sentences` holds the distinct sentences, and melody `m` is `sentences[index[m]]`. If `ground`
    is the whole ground grammar, `words` holds those sentences as arrays of terminal numbers. On the
    tabled route, `ground` has only the rules that the sentences reach, and `words` is None.
    """

    ground: Ground
    explanation: Explanation
    sentences: list[Sentence]
    words: list[Ints] | None
    index: Ints


@dataclass(frozen=True)
class Explainer:
    """A grammar together with the `data` that fix its ranges and alphabets.

    `ground` is its ground form, or None if each sentence must be parsed by tabling in Prolog.
    """

    program: Program
    encoding: Encoding
    data: Data
    ground: Ground | None

    def explain(
        self, melodies: Sequence[Piece], sentences: Sequence[Sentence], *, lenient: bool = False
    ) -> Explained:
        """Find all the derivations of `sentences`, which encode `melodies` in the same order.

        Unless `lenient` is true, UnderivableError is raised if any melody has no derivation.
        """
        counts = Counter(sentences)
        distinct, copies = list(counts), np.array(list(counts.values()), np.float64)
        number = {sentence: index for index, sentence in enumerate(distinct)}
        index = np.array([number[sentence] for sentence in sentences])
        ground, words, tabled = self.ground, None, list[Tabled]()
        try:
            if ground is None:
                with runtime.task(f"Tabling {self.program.origin}"):
                    ground, tabled = self.program.explain(self.data, distinct)
                self._check_size(ground)
                forests = [(each.root, each.edges) for each in tabled]
                explanation: Explanation = PrecomputedForests(ground.grammar, forests, copies)
            else:
                words = ground.words(distinct)
                explanation = routes.explain(ground.grammar, words, copies)
            log_inside, _ = explanation.expect(np.full(ground.grammar.rules, 0.5))
        except structure.CycleError as error:
            assert ground is not None
            cycle = " -> ".join(filter(None, (ground.names[symbol] for symbol in error.symbols)))
            raise GrammarError(
                f"{self.program.origin}: the cycle {cycle} emits nothing, "
                "so a melody would have endless parses"
            ) from None
        except forest.TooLongError as error:
            raise self.too_long(melodies[int(np.argmax(index == error.sentence))]) from None
        self._warn_of_losses(ground)
        if len(lost := np.flatnonzero(log_inside[index] == -np.inf)) and not lenient:
            first = int(index[lost[0]])
            reached = (
                viable.viable_length(ground.grammar, words[first])
                if words
                else tabled[first].reached
            )
            raise self._underivable(
                [melodies[it] for it in lost.tolist()], distinct[first], reached
            )
        return Explained(ground, explanation, distinct, words, index)

    def too_long(self, melody: Piece) -> LimitError:
        """Return the error for a melody that is too long to parse."""
        return LimitError(
            f"{melody.place} has {len(melody):,} notes, too many for {self.program.origin} "
            f"(at most {forest.MAX_CUBIC_LENGTH:,} notes, and a forest of 2 GB): "
            "use --unit phrase, or another model"
        )

    def _check_size(self, ground: Ground) -> None:
        if ground.grammar.rules > MAX_RULES:
            raise LimitError(
                f"{self.program.origin}: the melodies use more than {MAX_RULES:,} different "
                "ground rules: take fewer melodies, or a smaller grammar"
            )

    def _warn_of_losses(self, ground: Ground) -> None:
        for line, cause in ground.losses:
            message = (
                f"{self.program.place(line)}: {cause}, so some probability goes to no melody. "
                "A guard before | rules a choice out without that loss"
            )
            warnings.warn(message, MelogramWarning, stacklevel=2)

    def _underivable(self, lost: list[Piece], sentence: Sentence, reached: int) -> GrammarError:
        """Return the error for the melodies `lost`, saying where the first of them fails.

        `reached` is the length of the longest prefix of its `sentence` that a derivation can
        produce.
        """
        noun = "note" if self.encoding.of_notes else "symbol"
        if reached == len(sentence) or self.encoding.is_ending(sentence[reached]):
            where = f"no derivation ends at {noun} {len(sentence)}, its last"
        else:
            note = reached + 1 + self.encoding.is_ending(sentence[-1])
            viewpoint = "+".join(self.encoding.names) + " " if self.encoding.of_notes else ""
            where = f"no derivation reaches {noun} {note} ({viewpoint}{sentence[reached]})"
        pieces = frozenset(melody.name for melody in lost)
        others = f" ({len(pieces) - 1} more fail too)" * (len(pieces) > 1)
        message = f"{self.program.origin} cannot derive {lost[0].place}: {where}{others}"
        return UnderivableError(message, pieces)
