"""Prolog terms as text. Users' text enters a query through `quoted` alone, and so stays text."""

import re

_UNSAFE = re.compile(r"[^A-Za-z0-9 _(),.:=+/-]")


def quoted(text: str) -> str:
    """A Prolog string, in plain ASCII on one line."""
    return '"' + _UNSAFE.sub(lambda match: f"\\x{ord(match[0]):x}\\", text) + '"'


def listed(items: list[str]) -> str:
    """A Prolog list of terms."""
    return "[" + ",".join(items) + "]"
