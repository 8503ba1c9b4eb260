"""Rendering the results of `analyse` as one HTML page."""

import html
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from melogram.arrays import offsets
from melogram.drawing import overlays, pages, shapes, tables
from melogram.drawing.engraving import MAX_NOTES
from melogram.drawing.shapes import PALETTE, Glyphs
from melogram.drawing.sheets import Sheet
from melogram.scores.piece import Piece
from melogram.tasks.parsing import reduction
from melogram.tasks.report.findings import SLG, Findings, PieceStudy, VoiceStudy

_LEVELS = 4
_LISTED_SYMBOLS = 24


def page(study: Findings, pieces: int) -> str:
    """Return the report's HTML. For a corpus, only the first `pieces` of the index get a score."""
    index, glyphs = study.index(), Glyphs()
    by_name = {it.piece.name: it for it in study.pieces}
    shown = [by_name[name] for name in index["piece"]]
    if len(index) > 1:
        shown = [it for it in shown if len(it.fuller) <= MAX_NOTES][:pieces]
    return pages.fill(
        Path(__file__).with_name("report.html"),
        pieces=[_piece(replace(study, pieces=[it]), it, glyphs) for it in shown],
        corpus=study.comparison is not None
        and {
            "comparison": pages.table(study.comparison.iloc[:, :6]),
            "agreement": pages.table(study.agreement()),
            "index": pages.table(index),
            "links": {tables.printable(it.piece.name): at for at, it in enumerate(shown, 1)},
        },
        training=study.training,
        rival=study.rival,
        unlike={name: it for name, it in study.codes.items() if it != study.codes[SLG]},
        full_strip=overlays.FULL_STRIP,
        glyphs=Markup(glyphs.definitions()),
    )


def framed(document: str) -> str:
    """Wrap an HTML document in a sandboxed iframe, for display in a notebook."""
    size = "width:100%;height:720px;border:0;background:white"
    return (
        f'<iframe sandbox="allow-scripts" style="{size}" srcdoc="{html.escape(document)}"></iframe>'
    )


def _sounds(piece: Piece) -> list[Any]:
    """Return the [onset, duration, pitch] of each note, for the page to play."""
    return [
        [round(it, 4) for it in row] for row in piece.notes[["onset", "duration", "pitch"]].tolist()
    ]


def _piece(findings: Findings, study: PieceStudy, glyphs: Glyphs) -> dict[str, Any]:
    """Return the template's values for one piece. `findings` must hold that piece alone."""
    sheet, ranks = Sheet(study.piece, study.fuller), 1
    sheet.add_brackets(study.brackets)
    for voice in study.voices:
        firsts = offsets([len(it.melody) for it in voice.phrases]).tolist()
        for parses, first in zip(voice.phrases, firsts, strict=False):
            ranks = max(ranks, len(parses))
            for parse in parses:
                # A phrase that has no further parse keeps its last.
                data = {"rank": parse.rank, "last": int(parse is parses[-1])}
                kind = "tree" + " off" * (parse.rank > 1)
                sheet.add_tree(parse.tree, voice.line.top, first, kind, data)
        sheet.add_strips(voice.line.top, {name: bits[:-1] for name, bits in voice.bits.items()})
    # music21 takes a file's name for a missing title.
    title = study.piece.title.removesuffix(".mxl")
    return {
        "name": tables.printable(study.piece.name),
        "title": "" if title == study.piece.name else tables.printable(study.piece.title),
        "ranks": ranks,
        "model": findings.parser,
        "legend": overlays.legend([parse.tree for it in study.voices for parse in it.phrases[0]]),
        "melody": shapes.spans(sheet.notes(study.voices[0].line.top).tolist()),
        "systems": [Markup(shapes.svg(it, glyphs)) for it in sheet.drawings()],
        "sounds": _sounds(study.fuller),
        "rules": _rules(findings, study, sheet),
        "bits": pages.table(findings.index().iloc[:, 1:]),
        "agreement": pages.table(findings.agreement()),
        "reductions": [it for voice in study.voices if (it := _reductions(voice, sheet, glyphs))],
    }


def _rules(findings: Findings, study: PieceStudy, sheet: Sheet) -> list[dict[str, Any]]:
    """Return a row of the table of rules for each rule that has a bracket in the score."""
    grammar, rows = study.grammar, []
    posteriors = findings.rule_spans().groupby("rule")[["posterior", "chance"]].mean()
    voices = {voice: sheet.notes(voice).tolist() for voice in study.piece.voices}
    uses: dict[str, list[list[int]]] = {name: [] for name in grammar.names}
    for bracket in study.brackets:
        uses[bracket.name].append(voices[bracket.voice][bracket.first : bracket.last + 1])
    for rule, name in enumerate(grammar.names):
        word, onsets = grammar.words[grammar.grammar.strings + rule], study.fuller.notes["onset"]
        if uses[name]:
            means = list(posteriors.loc[name]) if name in posteriors.index else []
            rows.append(
                {
                    "name": name,
                    "colour": PALETTE[rule % (len(PALETTE) - 1)],
                    "word": " ".join(map(str, word[:_LISTED_SYMBOLS]))
                    + " …" * (len(word) > _LISTED_SYMBOLS),
                    "uses": len(uses[name]),
                    "notes": shapes.spans(note for use in uses[name] for note in use),
                    "first": shapes.spans(min(uses[name], key=lambda use: onsets[use[0]])),
                    "belief": [f"{it:.3f}" for it in means] or ["", ""],
                }
            )
    return rows


def _reductions(voice: VoiceStudy, sheet: Sheet, glyphs: Glyphs) -> dict[str, Any] | None:
    """Engrave the reductions of a voice's best parses, or return None if it has no elaboration.

    Depths beyond `_LEVELS` are merged. Each note is tagged with its index in the main score, so
    that the page can highlight both together.
    """
    depths = np.array([depth for parses in voice.phrases for _, depth in parses[0].roles])
    if not depths.any():
        return None
    levels = np.minimum(depths, _LEVELS)
    score = reduction.stacked([voice.line], levels.tolist())
    score = replace(score, voices={**score.voices, 1: "all notes"})
    notes = sheet.notes(voice.line.top)
    origin = np.concatenate([notes[levels <= it] for it in range(levels.max(), -1, -1)]).tolist()
    systems = []
    for drawing in Sheet(score).drawings():
        groups = [
            it._replace(data={"note": origin[int(str(it.data["note"]))]}) if it.data else it
            for it in drawing.groups
        ]
        systems.append(Markup(shapes.svg(drawing._replace(groups=groups), glyphs)))
    return {
        "voice": tables.printable(voice.line.voices[voice.line.top]) or f"voice {voice.line.top}",
        "levels": [(line.voices[line.top], _sounds(line)) for line in score.lines],
        "systems": systems,
    }
