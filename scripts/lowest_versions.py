"""Print each requirement of melogram and of its users' extras, pinned to its lower bound."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = [group for name, group in project["optional-dependencies"].items() if name != "dev"]
for group in (project["dependencies"], *extras):
    for requirement in group:
        versions, semicolon, marker = requirement.partition(";")
        if ">=" not in versions:
            sys.exit(f"pyproject.toml: give {requirement!r} a lower bound, with >=")
        print(versions.replace(">=", "==") + semicolon + marker)
