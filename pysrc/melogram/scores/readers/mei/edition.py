"""Reducing an MEI file to one text, by writing out copies and choosing among variant readings."""

import copy
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from melogram.scores.score import ReadError

ID = "{http://www.w3.org/XML/1998/namespace}id"
NAMESPACE = "{http://www.music-encoding.org/ns/mei}"
MAX_COPIED = 1_000_000

# For each set of alternatives, those that are preferred. Failing them, the first is taken.
_PREFERRED = {"app": ("lem",), "rdgGrp": ("lem",), "choice": ("corr", "reg", "expan")}
_LEFT_OUT = {"del", "oStaff", "oLayer", "annot", "metaMark", "handShift"}
_WRAPPERS = {"lem", "rdg", "corr", "sic", "reg", "orig", "expan", "abbr", "add", "subst", "restore"}
_WRAPPERS |= {"supplied", "unclear", "damage", "ossia", *_PREFERRED}
_SHARED = {"note", "chord", "rest", "space", "beam", "tuplet", "layer", "staff", "measure"}
_EXTERNAL = (".//{http://www.w3.org/2001/XInclude}include", ".//section[@target]")
_LINKS = ("startid", "endid", "plist")


def reduce_to_main_text(root: Element) -> None:
    """Reduce the tree to its main text, in place, and remove the MEI namespace from its tags."""
    for element in root.iter():
        element.tag = element.tag.removeprefix(NAMESPACE)
    copier = _Copier(root)
    for body in list(root.iter("body")):
        if any(not len(link) for path in _EXTERNAL for link in body.iterfind(path)):
            raise ReadError("it includes music from another file: put that music in its place")
        copier.write_out(body)
    _choose(root)


def targets(element: Element, attribute: str) -> list[str]:
    """The ids that an attribute points to."""
    return [link.removeprefix("#") for link in element.get(attribute, "").split()]


class _Copier:
    """Fills each element that has @copyof or @sameas from the element that it points to."""

    def __init__(self, root: Element) -> None:
        self._by_id = {element.get(ID): element for element in root.iter()}
        self._open: set[Element] = set()
        self._copied = 0

    def write_out(self, tree: Element) -> None:
        for element in [it for it in tree.iter() if "copyof" in it.attrib or "sameas" in it.attrib]:
            # A note that two layers share often has all its own attributes as well.
            bare = element.tag in _SHARED and not len(element)
            bare &= "dur" not in element.attrib or (
                element.tag in ("note", "chord") and "pname" not in element.attrib
            )
            for attribute in ("copyof", "sameas")[: 1 + bare]:
                if links := targets(element, attribute):
                    self._fill(element, attribute, links[0])

    def _fill(self, element: Element, attribute: str, link: str) -> None:
        what = f'<{element.tag} {attribute}="{element.get(attribute)}">'
        if (source := self._by_id.get(link)) is None:
            if attribute == "sameas" and "pname" in element.attrib:
                return
            raise ReadError(f"{what} points to nothing in this file")
        if element in self._open:
            raise ReadError(f"{what} is a copy of itself")
        self._open.add(element)
        self.write_out(source)
        self._open.remove(element)
        del element.attrib[attribute]
        inherited = {name: value for name, value in source.items() if name not in (ID, "sameas")}
        element.attrib = inherited | element.attrib
        if not len(element):
            element.text = source.text
            element.extend(copy.deepcopy(child) for child in source)
            self._rename([inner for child in element for inner in child.iter()])

    def _rename(self, copies: list[Element]) -> None:
        """Give copies new ids. Links among them follow, and links that leave them are cut."""
        self._copied += len(copies)
        if self._copied > MAX_COPIED:
            raise ReadError(f"its copies (@copyof) come to more than {MAX_COPIED:,} elements")
        names = {name: f"{name}:{self._copied}" for it in copies if (name := it.get(ID))}
        for element in copies:
            if name := element.get(ID):
                element.set(ID, names[name])
            for attribute in _LINKS:
                if links := [names[it] for it in targets(element, attribute) if it in names]:
                    element.set(attribute, " ".join(links))
                else:
                    element.attrib.pop(attribute, None)


def _choose(parent: Element) -> None:
    if len(parent):
        parent[:] = [kept for child in parent for kept in _text_of(child, restored=False)]


def _text_of(element: Element, *, restored: bool) -> Iterator[Element]:
    """Yield what stands for an element in the main text, which includes a restored deletion."""
    if element.tag not in _WRAPPERS and not (restored and element.tag == "del"):
        if element.tag not in _LEFT_OUT:
            _choose(element)
            yield element
        return
    children = list(element)
    if element.tag in _PREFERRED:
        children = [it for it in children if it.tag != "annot"]
        wanted = _PREFERRED[element.tag]
        holders = (it for it in children if it.tag in wanted or it.find("lem") is not None)
        children = [*holders, *children][:1]
    elif element.tag == "ossia" and not any(it.tag in ("oStaff", "oLayer") for it in children):
        # Before MEI 4, the main text is the staff or layer that has a number.
        children = [*(it for it in children if "n" in it.attrib), *children][:1]
    restored |= element.tag == "restore"
    element[:] = [kept for child in children for kept in _text_of(child, restored=restored)]
    if element.find(".//measure") is not None:
        element.tag = "section"
        yield element
    elif (element.text or "").strip() or (element.tail or "").strip():
        element.tag = "rend"
        yield element
    else:
        yield from element
