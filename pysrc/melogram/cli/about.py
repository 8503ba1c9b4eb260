"""Commands that tell of melogram itself."""

import typer

import melogram as mg
from melogram.cli import options
from melogram.cli.printing import show


def corpora(style: options.Format = "table") -> None:
    """List the named corpora, with their credit and licence."""
    table = mg.corpora()
    if style != "table":
        show(table, style)
        return
    for name, title, bundled, credit, licence in table.to_numpy():
        where = "" if bundled else " (not bundled: give the path of its folder)"
        print(f"{name}{where}\n    {title}\n    Credit: {credit}\n    Licence: {licence}")


def models(style: options.Format = "table") -> None:
    """List the built-in models."""
    show(mg.list_models(), style)


def doctor(style: options.Format = "table") -> None:
    """Check the installation. Exits with 1 if something is missing."""
    table = mg.doctor()
    show(table, style)
    raise typer.Exit(0 if table["ok"].all() else 1)
