"""Which part of the package may import which."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import melogram

PACKAGE = Path(melogram.__file__).parent
LAYERS = ["scores", "viewpoints", "inference", "pdcg", "slg", "models", "drawing", "tasks"]
LAYERS += ["experiments", "cli"]
# These know nothing of music.
ONLY = {"inference": set(), "slg": set(), "pdcg": {"inference"}}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if not path.relative_to(PACKAGE).parts[0].startswith("__")
}


def imported(path):
    """Each dotted name that a file imports: at its top, within a function or only for types."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, path
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def own_imports(path):
    names = (it.removeprefix("melogram.") for it in imported(path) if it.startswith("melogram."))
    return {name if name in MODULES else name.rpartition(".")[0] for name in names}


GRAPH = {module: own_imports(path) for module, path in MODULES.items()}


def test_imports_point_one_way():
    assert len(GRAPH) > 100
    for module, others in GRAPH.items():
        layer = module.partition(".")[0]
        below = ONLY.get(layer, LAYERS[: LAYERS.index(layer)] if layer in LAYERS else ())
        for other in others:
            assert other in MODULES, (module, other)
            assert (it := other.partition(".")[0]) in (layer, *below) or it not in LAYERS, module
        outside = {name.partition(".")[0] for name in imported(MODULES[module])}
        assert "pyswip" not in outside or layer == "pdcg", module
        # The public names are the top of the house.
        assert "melogram" not in imported(MODULES[module]) or layer == "cli", module


def test_no_modules_form_a_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(MODULES)


def test_no_folders_form_a_circle():
    """A task's folder or a family's counts as one."""

    def folder(module):
        return ".".join(module.split(".")[:2]) if module.startswith(("tasks", "models")) else module

    graph = {folder(module): set() for module in GRAPH}
    for module, others in GRAPH.items():
        graph[folder(module)] |= set(map(folder, others)) - {folder(module)}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_only_the_registry_and_induction_know_a_family():
    families = {"grammar", "hybrid", "ppm", "compressors", "conditional", "grammar_files"}
    families |= {"listener"}
    knowing = {
        module
        for module, others in GRAPH.items()
        if any(it.startswith("models.") and it.split(".")[1] in families for it in others)
        and not (module.startswith("models.") and module.split(".")[1] in families)
    }
    assert knowing == {"models.registry", "tasks.inducing.induction"}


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
