"""The default of `surprise`: `listener`, trained on a broad corpus without what it scores."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol, cast

from melogram import runtime
from melogram.models import registry
from melogram.models.base import Model, Trained
from melogram.models.family import Settings
from melogram.models.message import Message, Unit, lines_of
from melogram.scores.corpus import Corpus
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.tasks.held_out import splits, variants
from melogram.tasks.held_out.splits import Result, Split
from melogram.tasks.session import are_symbols, corpus_of
from melogram.tasks.training import DEFAULT_MODEL, Choice, bundled_melodies

MODEL = "listener"
# Counting is quick enough for the first corpora, but ppm would take seconds over them.
COUNTED, REMEMBERED = ("essen", "chorales371"), ("chorales185", "essen1000a")


def default_for(source: Source, voice: Voice, settings: Settings) -> tuple[Corpus, Settings]:
    """Read the source, give the rhythm if it has a metre, and tell the user what is chosen."""
    pieces = corpus_of(source, voice)
    if are_symbols(pieces):
        return pieces, settings
    if any(it.notes["metre"].any() for it in pieces):
        settings = replace(settings, given=settings.given | {"rhythm"})
    flags = "".join(f" --given {it}" for it in sorted(settings.given))
    runtime.notice(
        f"The figures are those of -m {MODEL}{flags}, our best predictor of listeners, trained on "
        f"Essen's folk songs and Bach's chorales. -m {DEFAULT_MODEL} gives a grammar's."
    )
    return pieces, settings


def with_broad_training(choice: Choice) -> Choice:
    """Give `listener` its own default training. Any other choice stays as it is."""
    untrained = isinstance(choice.model, Model) and choice.train is None and choice.folds is None
    if untrained and MODEL in registry.family_of(choice.name).models:
        return _BroadChoice(choice.name, choice.model, choice.pieces)
    return choice


class _Memories(Protocol):
    """A fitted `listener`, whose counts and longer patterns can come from different melodies."""

    def remembering(self, message: Message) -> "_Memories":
        """Keep the counts, and take the longer patterns from other melodies."""

    def without(self, message: Message) -> Trained:
        """Take some of the melodies that were counted out of the counts."""


class _BroadChoice(Choice):
    """`listener` with no training named. Neither of its memories holds a variant of a melody."""

    model: Model

    def applied(
        self, work: Callable[[Trained, Message], Sequence[Result]], unit: Unit
    ) -> list[tuple[Piece, Result]]:
        lines, counted = lines_of(self.pieces), _melodies(COUNTED)
        whole = cast(_Memories, self.model.fit(Message.of(counted, unit)))
        links = variants.between(lines, counted)
        related: dict[Piece, set[int]] = defaultdict(set)
        for one, other in zip(links.one.tolist(), links.other.tolist(), strict=True):
            related[lines[one]].add(other)
        if related:
            runtime.notice(
                f"{len(related):,} of the melodies have copies, excerpts or variants among the "
                f"{len(counted):,} that {MODEL} counts, and each is scored without its own."
            )

        def scored(split: Split) -> dict[Piece, list[tuple[Piece, Result]]]:
            shared, found = whole.remembering(Message.of(split.train, unit)), {}
            for line in split.test:
                barred = Message.of([counted[at] for at in related.get(line, ())], unit)
                fitted, message = shared.without(barred), Message.of([line], unit)
                found[line] = list(zip(message.melodies, work(fitted, message), strict=True))
            return found

        parts = runtime.parallel(scored, splits.apart(_melodies(REMEMBERED), lines))
        by_line = {line: pairs for part in parts for line, pairs in part.items()}
        return [pair for line in lines for pair in by_line[line]]


def _melodies(corpora: Sequence[str]) -> list[Piece]:
    return [melody for name in corpora for melody in bundled_melodies(name)]
