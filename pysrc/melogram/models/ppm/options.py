"""The options of `ppm`, and the viewpoints that they stand for."""

from dataclasses import dataclass
from typing import NamedTuple

from melogram import viewpoints
from melogram.exceptions import MelogramError
from melogram.inference.markov import contexts
from melogram.models.family import choice, flag, number, several
from melogram.models.ppm.access import Access
from melogram.viewpoints import Link

DEFAULT = "default"
Names = tuple[str, ...]


@dataclass(frozen=True)
class Options:
    """The options of `ppm`. docs/ppm.md describes them."""

    long: Names = several((DEFAULT,), None)
    short: Names = several((DEFAULT,), None)
    onset_long: Names = several((DEFAULT,), None)
    onset_short: Names = several((DEFAULT,), None)
    memory: str = choice("both", ("both", "long", "short"))
    order: int = number(8, 0, 32)
    link_order: int = number(3, 0, 32)
    escape: str = choice("c", contexts.ESCAPES, "escape method")
    exclusion: bool = flag(False)
    ends: bool = flag(True)
    phrases: bool = flag(False)
    select: bool = flag(False)
    candidates: Names = several((DEFAULT,), None)


class Defaults(NamedTuple):
    """What the word "default" stands for in each memory, and among the candidates for selection."""

    long: str
    short: str
    candidates: str = ""


_PITCH = Defaults(
    "pitch from-first from-key steps",
    "pitch steps",
    "pitch interval steps from-first from-key pitch-class contour pitch*interval from-key*interval",
)
_WITH_KEY = Defaults("cpintfref*mode", "", "cpintfref cpintfref*interval cpintfref*from-first")
_WITH_ONSETS = Defaults(
    "steps*metrical-level", "pitch*posinbar", "interval*ioi interval*ioi-ratio thrbar thrtactus"
)
_WITH_RHYTHM = Defaults(
    "steps*duration", "pitch*posinbar", "interval*duration interval*dur-ratio thrbar thrtactus"
)
ONSETS = Defaults("ioi ioi*posinbar*barlength", "ioi ioi*posinbar", "ioi-ratio ioi-contour")
SYMBOLS = Defaults("symbols", "symbols", "chord-root chord-triad*chord-seventh")


def pitch_defaults(access: Access) -> Defaults:
    """Give the default viewpoints of pitch, which grow with what may be read."""
    groups = [_PITCH]
    if access.has_onsets:
        groups.append(_WITH_ONSETS if access.codes_onsets else _WITH_RHYTHM)
    if "key" in access.given:
        groups.append(_WITH_KEY)
    return Defaults(*map(" ".join, zip(*groups, strict=True)))


class System(NamedTuple):
    """A multiple viewpoint system: the links of the long-term and of the short-term memory."""

    long: tuple[Link, ...]
    short: tuple[Link, ...]

    @property
    def links(self) -> tuple[Link, ...]:
        """The link of each expert, with the long-term ones first."""
        return self.long + self.short


def name_of(link: Link) -> str:
    """Write a link as the options do."""
    return "*".join(link.names)


def links_of(names: Names, default: str, access: Access) -> tuple[Link, ...]:
    """Look up the viewpoints of an option, and check that a prediction may read them."""
    words = [word for name in names for word in (default.split() if name == DEFAULT else [name])]
    links = tuple(viewpoints.link(word.replace("*", "+")) for word in dict.fromkeys(words))
    for refusal in filter(None, (access.refusal(part) for it in links for part in it.parts)):
        raise MelogramError(refusal)
    return links


def system_of(long: Names, short: Names, memory: str, usual: Defaults, access: Access) -> System:
    """Give the system that two options name, with only the memories that are asked for."""
    return System(
        links_of(long, usual.long, access) if memory != "short" else (),
        links_of(short, usual.short, access) if memory != "long" else (),
    )
