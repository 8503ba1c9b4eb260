"""A corpus of pieces, with the problems that were met in reading them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import overload

from melogram.exceptions import ScoreError, unknown
from melogram.scores.piece import Piece, Voice


@dataclass(frozen=True)
class Problem:
    """A file or piece that was skipped, or that was read with a repair.

    ``str(problem)`` gives the place and the cause on one line.

    Parameters
    ----------
    name : str
        The name that the piece has, or would have had, in the corpus.
    place : str
        Where the problem is: the file, and the piece's name if the file holds several.
    cause : str
        What was wrong, with the line or the bar where that is known.
    skipped : bool
        True if the piece was left out of the corpus, and False if it was read with a repair.

    Examples
    --------
    >>> problem = Problem("air", "tunes/air.abc", "the file is empty", skipped=True)
    >>> print(problem)
    tunes/air.abc: the file is empty
    """

    name: str
    place: str
    cause: str
    skipped: bool

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


class Corpus(Sequence[Piece]):
    """An ordered collection of pieces, each with a name of its own.

    :func:`melogram.load` returns a corpus. Indexing it by name or position gives a piece, and a
    slice gives a corpus with no problems. ``in`` tests for a name or a piece.

    Parameters
    ----------
    pieces : iterable of Piece
        The pieces, in order. Their names should be distinct.
    problems : iterable of Problem, optional
        What was skipped or repaired while the pieces were read.

    Attributes
    ----------
    problems : tuple of Problem
        What was skipped or repaired while the pieces were read.

    Examples
    --------
    >>> import melogram as mg
    >>> corpus = mg.load({"rising": [60, 62, 64], "falling": [67, 65]})
    >>> corpus
    <Corpus: 2 pieces, 5 notes>
    >>> corpus["falling"].pitches.tolist()
    [67, 65]
    >>> corpus[:1].names
    ['rising']
    """

    def __init__(self, pieces: Iterable[Piece], problems: Iterable[Problem] = ()) -> None:
        self._pieces = list(pieces)
        self._by_name = {piece.name: piece for piece in self._pieces}
        self.problems = tuple(problems)

    @property
    def names(self) -> list[str]:
        """The names of the pieces.

        Returns
        -------
        list of str
            One name for each piece, in order.
        """
        return [piece.name for piece in self._pieces]

    @property
    def skipped(self) -> int:
        """The number of files and pieces that were left out.

        Returns
        -------
        int
            How many of the ``problems`` are skips, and not repairs.
        """
        return sum(problem.skipped for problem in self.problems)

    def voice(self, which: Voice) -> "Corpus":
        """Select one voice of every piece.

        Parameters
        ----------
        which : int or str
            A voice's number or name, ``"top"`` for the melody, ``"chords"`` for the chord symbols,
            or ``"all"`` to keep every voice.

        Returns
        -------
        Corpus
            The same pieces with only that voice, and the same problems.

        Raises
        ------
        ScoreError
            If a piece has no such voice, or more than one.

        Examples
        --------
        >>> import melogram as mg
        >>> dict(mg.load("chorales185:bwv270").voice("bass")[0].voices)
        {4: 'Bass'}
        """
        if which == "all":
            return self
        return Corpus((piece.voice(which) for piece in self), self.problems)

    def without(self, pieces: Sequence[Piece], cause: str) -> "Corpus":
        """Leave some pieces out, and record each as skipped.

        Parameters
        ----------
        pieces : sequence of Piece
            The pieces of this corpus to leave out.
        cause : str
            The reason, which becomes the cause of each new problem.

        Returns
        -------
        Corpus
            The other pieces, with one more problem for each piece that was left out.

        Examples
        --------
        >>> import melogram as mg
        >>> corpus = mg.load({"long": [60, 62, 64], "short": [67]})
        >>> corpus.without([corpus["short"]], "it has only one note")
        <Corpus: 1 pieces, 3 notes, 1 skipped>
        """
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
