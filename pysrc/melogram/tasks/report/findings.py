"""Both analyses of some pieces, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from melogram.arrays import Floats
from melogram.drawing.shapes import Bracket
from melogram.libraries import pd
from melogram.scores.piece import Piece
from melogram.tasks.compressing.compression import Compression
from melogram.tasks.parsing.parses import Parses
from melogram.tasks.report import agreement

SLG = "slg"
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class VoiceStudy:
    """The parses and the bits of one voice.

    Attributes
    ----------
    line
        The voice, as a piece of its own.
    phrases
        The best parses of each phrase; or under a conditional grammar, of the whole voice.
    whole
        The voice parsed as one sentence, to see whether the tree finds the marked phrase ends. It
        is None if there are none to find, if the unit is the phrase, or if the tree is given them.
    bits
        For each model, the bits of each note and then those of the end.
    has_ends
        Whether there are marked phrase ends for the rules and the bits to find.
    """

    line: Piece
    phrases: Sequence[Parses]
    whole: Parses | None
    bits: Mapping[str, Floats]
    has_ends: bool


@dataclass(frozen=True, eq=False)
class PieceStudy:
    """Both analyses of one piece.

    Attributes
    ----------
    piece
        The piece as it was analysed.
    fuller
        The same piece with every note of its chords, for engraving.
    grammar
        The straight-line grammar of the intervals of all the voices.
    voices
        The voices that were parsed.
    """

    piece: Piece
    fuller: Piece
    grammar: Compression
    voices: Sequence[VoiceStudy]

    @cached_property
    def brackets(self) -> list[Bracket]:
        return self.grammar.brackets()

    def _each_voice(self) -> Iterator[tuple[VoiceStudy, Row, list[Bracket]]]:
        for voice in self.voices:
            own = [it for it in self.brackets if it.voice == voice.line.top]
            yield voice, {"piece": self.piece.name, "voice": voice.line.top}, own

    def note_rows(self) -> Iterator[Row]:
        for voice, place, _ in self._each_voice():
            for name, bits in voice.bits.items():
                ends = [None] * (len(voice.line) - 1) + [bits[-1]]
                for note, (pitch, own, end) in enumerate(
                    zip(voice.line.pitches, bits, ends, strict=False), 1
                ):
                    row = {"note": note, "pitch": pitch, "model": name}
                    yield place | row | {"information": own, "end_information": end}

    def span_rows(self) -> Iterator[Row]:
        for voice, place, brackets in self._each_voice():
            tree, found = agreement.constituents(voice.phrases), agreement.posteriors(voice.phrases)
            chances = agreement.chance_posteriors(found, len(voice.line) - 1)
            for it in sorted(brackets):
                span = (it.first, it.last)
                yield (
                    place
                    | {"rule": it.name, "first_note": it.first + 1, "last_note": it.last + 1}
                    | {"transform": it.transform, "in_best_parse": span in tree}
                    | {"posterior": found.get(span, 0.0), "chance": chances[it.last - it.first]}
                )

    def agreement_rows(self) -> Iterator[Row]:
        for voice, place, brackets in self._each_voice():
            rules, intervals = {(it.first, it.last) for it in brackets}, len(voice.line) - 1
            tree, found = agreement.constituents(voice.phrases), agreement.posteriors(voice.phrases)
            figures = list(agreement.brackets(tree, rules, found, intervals))
            if voice.has_ends:
                ends = np.flatnonzero(np.diff(voice.line.notes["phrase"]))
                spans = {"tree": agreement.constituents([voice.whole])} if voice.whole else {}
                spans["rules"] = rules
                signs = {name: agreement.openness(it, intervals) for name, it in spans.items()}
                signs |= {f"{name} bits": bits[1:-1] for name, bits in voice.bits.items()}
                figures += [agreement.phrase_ends(*it, ends) for it in signs.items()]
            yield from (place | figure._asdict() for figure in figures)

    def summary(self) -> Row:
        """Give the piece's name, its number of analysed notes, and each model's bits per note."""
        notes, names = sum(len(it.line) for it in self.voices), list(self.voices[0].bits)
        rates = {name: sum(it.bits[name].sum() for it in self.voices) / notes for name in names}
        return {"piece": self.piece.name, "notes": notes} | rates


_PLACE = ["piece", "voice"]
_SPANS = ["rule", "first_note", "last_note", "transform", "in_best_parse", "posterior", "chance"]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The fields of a `Study`, which describes them, and its tables.

    The module that writes the page takes this class, so it need not import that one.
    """

    pieces: Sequence[PieceStudy]
    training: str
    codes: Mapping[str, str]
    comparison: "pd.DataFrame | None" = None
    parser: str = ""

    def note_bits(self) -> "pd.DataFrame":
        """List the information content of each note under each model.

        Returns
        -------
        pandas.DataFrame
            A row for each note under each ``model``, with its ``piece``, its ``voice``, its number
            ``note`` from 1, its ``pitch`` and its ``information`` in bits. The last note of a voice
            also has the ``end_information`` of stopping there. If the unit is the phrase, the end
            of any earlier phrase is counted in the note that follows it.
        """
        return pd.DataFrame([row for it in self.pieces for row in it.note_rows()])

    def rule_spans(self) -> "pd.DataFrame":
        """List each use of a straight-line rule, and whether the parses make it a constituent.

        Returns
        -------
        pandas.DataFrame
            A row for each use in a voice that was parsed. The columns are:

            - ``piece``, ``voice``, ``rule``, ``first_note``, ``last_note`` and ``transform``. Notes
              count from 1 within the voice.
            - ``in_best_parse``, which is True if those notes are a constituent of the best parse.
            - ``posterior``, the probability over all parses that they are a constituent.
            - ``chance``, the mean posterior of all the spans of that length in the voice.
        """
        rows = [row for it in self.pieces for row in it.span_rows()]
        return pd.DataFrame(rows, columns=_PLACE + _SPANS)

    def agreement(self, *, by_piece: bool = False) -> "pd.DataFrame":
        """Measure how far the rules, the trees and the marked phrases agree.

        Parameters
        ----------
        by_piece
            Keep a row for each voice of each piece. Otherwise the voices are pooled, each weighted
            by its number of cases.

        Returns
        -------
        pandas.DataFrame
            A row for each ``measure``, with its ``value``, the value that is expected by
            ``chance``, and the number of ``cases`` that it is a mean over. With ``by_piece``, a row
            also has its ``piece`` and ``voice``.
        """
        rows = [row for it in self.pieces for row in it.agreement_rows()]
        table = pd.DataFrame(rows, columns=[*_PLACE, *agreement.Figure._fields])
        if by_piece:
            return table
        means = ["value", "chance"]
        table[means] = table[means].mul(table["cases"], axis=0)
        table = table.groupby("measure", sort=False)[[*means, "cases"]].sum()
        table[means] = table[means].div(table["cases"], axis=0)
        return table.reset_index()

    @property
    def rival(self) -> str | None:
        """The name of the first model whose bits can be compared with those of ``slg``, or None."""
        return next(
            (it for it, own in self.codes.items() if it != SLG and own == self.codes[SLG]), None
        )

    def index(self) -> "pd.DataFrame":
        """List the pieces, with each model's bits per note.

        Returns
        -------
        pandas.DataFrame
            A row for each ``piece``, with its number of analysed ``notes`` and a column of bits per
            note for each model. ``difference`` is the figure of ``slg`` less that of `rival`, or
            NaN if there is no rival. The pieces whose difference is furthest from the median come
            first.
        """
        table = pd.DataFrame([it.summary() for it in self.pieces])
        if self.rival is None:
            return table.assign(difference=np.nan)
        table["difference"] = table[SLG] - table[self.rival]
        unusual = (table["difference"] - table["difference"].median()).abs()
        return table.iloc[np.argsort(-unusual.to_numpy(), kind="stable")].reset_index(drop=True)
