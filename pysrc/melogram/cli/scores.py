"""The commands that show what melogram reads, and what it has."""

from typing import Annotated

import typer
from typer import Option

import melogram as mg
from melogram.cli.binding import Call, command
from melogram.cli.printing import Format, show


@command()
def notes(
    call: Call,
    viewpoint: Annotated[
        str | None, Option(help="Show this viewpoint's symbols, and the notes behind each.")
    ] = None,
    style: Format = "table",
) -> None:
    """Show the notes that were read."""
    show(call(mg.symbols if viewpoint else mg.notes, source=call.read(), voice="all"), style)


@command()
def corpora(_: Call, style: Format = "table") -> None:
    """List the named corpora, with their credit and licence."""
    table = mg.corpora()
    if style != "table":
        show(table, style)
        return
    for name, title, bundled, credit, licence in table.to_numpy():
        where = "" if bundled else " (not bundled: give the path of its folder)"
        print(f"{name}{where}\n    {title}\n    Credit: {credit}\n    Licence: {licence}")


@command("list_models")
def models(_: Call, style: Format = "table") -> None:
    """List the built-in models."""
    show(mg.list_models(), style)


@command()
def doctor(_: Call, style: Format = "table") -> None:
    """Check the installation. Exits with 1 if something is missing."""
    show(table := mg.doctor(), style)
    raise typer.Exit(0 if table["ok"].all() else 1)
