"""Which part of the package may import which."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import melogram

PACKAGE = Path(melogram.__file__).parent
LAYERS = ["scores", "inference", "pdcg", "slg", "models", "analysis", "experiments", "render"]
LAYERS += ["api", "cli"]
# These know nothing of music.
ONLY = {"inference": set(), "slg": set(), "pdcg": {"inference"}}


def imports(node, in_method=False):
    """Each module that is imported, and whether that happens within a class."""
    if isinstance(node, ast.ImportFrom):
        yield from ((f"{node.module}.{alias.name}", in_method) for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from ((alias.name, in_method) for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child, in_method or isinstance(node, ast.ClassDef))


def test_imports_point_one_way():
    """But a result may call render, from a method that shows it."""
    paths = set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*"))
    assert len(paths) > 100
    for path in paths:
        own = path.relative_to(PACKAGE).parts[0]
        below = ONLY.get(own, LAYERS[: LAYERS.index(own)] if own in LAYERS else ())
        for name, in_method in imports(ast.parse(path.read_text("utf-8"))):
            package, layer, *_ = [*name.split("."), None]
            assert package != "pyswip" or own == "pdcg", path
            if package == "melogram" and layer in LAYERS:
                assert layer in (own, *below) or (layer == "render" and in_method), (path, name)


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("notes", "music21 numba matplotlib scipy"),
        ("compress", "music21 pandas matplotlib joblib verovio"),
        ("parse", "music21 pandas matplotlib joblib verovio"),
        ("errors", "music21 matplotlib joblib verovio mir_eval"),
    ],
)
def test_a_command_on_cached_notes_imports_only_what_it_uses(cli, command, unused):
    arguments = [command, "chorales185:bwv270"]
    assert cli(*arguments).status == 0
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from melogram.cli import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert not set(unused.split()) & set(printed.splitlines()[-1].split())
