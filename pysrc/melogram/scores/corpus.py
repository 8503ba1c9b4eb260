"""Some pieces, and what went wrong while they were read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from melogram.exceptions import ScoreError, unknown
from melogram.scores.piece import Piece, Voice


@dataclass(frozen=True)
class Problem:
    """A file or piece that was `skipped`, or else read with a repair."""

    name: str
    place: str
    cause: str
    skipped: bool

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class Corpus(Sequence[Piece]):
    """Pieces in order, each with a name of its own. Index it by name, position or slice."""

    def __init__(self, pieces: Iterable[Piece], problems: Iterable[Problem] = ()) -> None:
        self._pieces = list(pieces)
        self._by_name = {piece.name: piece for piece in self._pieces}
        self.problems = tuple(problems)

    @property
    def names(self) -> list[str]:
        return [piece.name for piece in self._pieces]

    @property
    def skipped(self) -> int:
        """How many files and pieces could not be read."""
        return sum(problem.skipped for problem in self.problems)

    def voice(self, which: Voice) -> "Corpus":
        """The same pieces, each with just one voice."""
        if which == "all":
            return self
        return Corpus((piece.voice(which) for piece in self), self.problems)

    def without(self, pieces: Sequence[Piece], cause: str) -> "Corpus":
        """The corpus with some of its pieces skipped."""
        if not pieces:
            return self
        skipped, problems = set(pieces), (Problem(it.name, it.name, cause, True) for it in pieces)
        return Corpus((it for it in self if it not in skipped), [*self.problems, *problems])

    def __len__(self) -> int:
        return len(self._pieces)

    def __iter__(self) -> Iterator[Piece]:
        return iter(self._pieces)

    def __contains__(self, item: object) -> bool:
        return item in self._by_name if isinstance(item, str) else item in self._pieces

    @overload
    def __getitem__(self, key: int | str) -> Piece: ...
    @overload
    def __getitem__(self, key: slice) -> "Corpus": ...
    def __getitem__(self, key: int | str | slice) -> "Piece | Corpus":
        if isinstance(key, slice):
            return Corpus(self._pieces[key])
        if not isinstance(key, str):
            return self._pieces[key]
        if key not in self._by_name:
            raise ScoreError(unknown("piece", key, self._by_name))
        return self._by_name[key]

    def __repr__(self) -> str:
        skipped = f", {self.skipped} skipped" * bool(self.skipped)
        return f"<Corpus: {len(self)} pieces, {sum(map(len, self))} notes{skipped}>"
