"""Importing this module lets a piece draw itself in a notebook."""

from melogram.scores.piece import Piece


def _svg(piece: Piece) -> str:
    from melogram.drawing.sheets import excerpt_svg

    return excerpt_svg(piece)


Piece.to_svg = _svg
