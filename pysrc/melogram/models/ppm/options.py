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

    long: tuple[str, ...] = several((DEFAULT,), None)
    short: tuple[str, ...] = several((DEFAULT,), None)
    onset_long: tuple[str, ...] = several((DEFAULT,), None)
    onset_short: tuple[str, ...] = several((DEFAULT,), None)
    memory: str = choice("both", ("both", "long", "short"))
    order: int = number(8, 0, 32)
    link_order: int = number(3, 0, 32)
    escape: str = choice("c", contexts.ESCAPES, "escape method")
    exclusion: bool = flag(False)
    ends: bool = flag(True)
    phrases: bool = flag(False)
    select: bool = flag(False)
    candidates: tuple[str, ...] = several((DEFAULT,), None)


class Defaults(NamedTuple):
    """What the word "default" stands for in each memory, and among the candidates for selection."""

    long: str
    short: str
    candidates: str


# The links were chosen by a stepwise search on chorales185 and half of essen1000a.
_OF_PITCH = "pitch interval steps from-first from-key pitch-class contour from-key*interval"
_OF_ONSETS = f"{_OF_PITCH} interval*ioi interval*ioi-ratio from-key*posinbar thrbar"
_PITCH = Defaults("pitch from-first from-key steps", "pitch steps", _OF_PITCH)
_WITH_ONSETS = Defaults(
    "pitch from-first from-key from-key*ioi*metrical-level steps*ioi*metrical-level thrtactus",
    "pitch pitch*posinbar steps*ioi",
    _OF_ONSETS,
)
_WITH_RHYTHM = Defaults(
    "pitch from-key from-key*relative-length*metrical-level from-key*rhythm-ahead "
    "from-first*relative-length steps*ioi*metrical-level thrtactus",
    "pitch pitch*posinbar*rhythm-ahead pitch*posinbar*bar-of-two steps*posinbar",
    f"{_OF_ONSETS} interval*duration interval*dur-ratio from-key*notes-left",
)
_ADDED_BY_KEY = Defaults(
    "pitch*tonic*mode cpintfref*mode inscale", "", "cpintfref*interval cpintfref*from-first"
)
ONSETS = Defaults(
    "ioi-ratio ioi*posinbar*barlength ioi*from-key*metrical-level ioi*from-first*beat "
    "ioi*steps*metrical-level",
    "ioi*posinbar ioi*posinbar*bar-of-two ioi*pitch*posinbar",
    "ioi ioi-ratio ioi-contour ioi*beat*bar-of-four ioi*steps",
)
SYMBOLS = Defaults("symbols", "symbols", "chord-root chord-triad*chord-seventh")


def pitch_defaults(access: Access) -> Defaults:
    """Give the default viewpoints of pitch, which depend on what may be read."""
    usual = _WITH_ONSETS if access.codes_onsets else _WITH_RHYTHM if access.has_onsets else _PITCH
    if "key" not in access.given:
        return usual
    return Defaults(*map(" ".join, zip(usual, _ADDED_BY_KEY, strict=True)))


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
    links = tuple(dict.fromkeys(viewpoints.link(word.replace("*", "+")) for word in words))
    for refusal in filter(None, (access.refusal(part) for it in links for part in it.parts)):
        raise MelogramError(refusal)
    return links


def system_of(long: Names, short: Names, memory: str, usual: Defaults, access: Access) -> System:
    """Give the system that two options name, with only the memories that are asked for."""
    return System(
        links_of(long, usual.long, access) if memory != "short" else (),
        links_of(short, usual.short, access) if memory != "long" else (),
    )
