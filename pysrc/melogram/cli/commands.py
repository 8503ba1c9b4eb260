"""The program, put together from the commands that the other modules here declare."""

from collections import Counter
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

import melogram as mg
from melogram.cli import applications, grammars, scores
from melogram.cli.binding import COMMANDS


class _Command(TyperCommand):
    """A command that refuses a second value for an option, where only the last would be kept."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter[Any](given).items():
            if count > 1 and not (option.multiple or option.is_flag):
                ctx.fail(f"{option.opts[0]} takes one value here, but is given {count} times.")
        return super().parse_args(ctx, args)


def _version(asked: bool) -> None:
    if asked:
        print(f"melogram {mg.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the grammar of melodies in two ways, and compare them in bits per note."""


def application(chosen: str | None) -> typer.Typer:
    """Build the program. Only the `chosen` command gets its options, and so imports its task."""
    app = typer.Typer(
        callback=_program,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    # The help lists the main commands first.
    for module in (grammars, applications, scores):
        for name, each in COMMANDS.items():
            if each.run.__module__ == module.__name__:
                function = each.bound() if name == chosen else lambda: None
                app.command(name, cls=_Command, help=each.run.__doc__)(function)
    return app
