"""The commands. Each calls the public function of its name, and prints what that gives."""

from collections import Counter
from typing import Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

import melogram as mg
from melogram.cli import about, applications, experiments, grammars, scores
from melogram.cli.sources import on_scores

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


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


@app.callback()
def melogram(
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the grammar of melodies in two ways, and compare them in bits per note."""


for _command in (
    grammars.compare,
    grammars.parse,
    grammars.fit,
    grammars.induce,
    grammars.sample,
    grammars.surprise,
    grammars.analyse,
    scores.compress,
    applications.patterns,
    applications.errors,
    applications.classify,
    applications.edit,
    scores.notes,
):
    app.command(cls=_Command)(on_scores(_command))
for _other in (experiments.run, about.corpora, about.models, about.doctor):
    app.command(cls=_Command)(_other)
