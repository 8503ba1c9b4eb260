"""Forests, trellises and learning. Arrays only: no music and no Prolog."""
