"""A library's folders and places, each as a tree that counts its photos."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nscl_nl.evidence.places import ANYWHERE, Places
from nscl_nl.index.files import as_path
from nscl_nl.index.results import PLACE_SEPARATOR, Scope
from nscl_nl.index.store import Store
from nscl_nl.index.terms import Terms
from nscl_nl.parsers.place_names import place_spellings


@dataclass(frozen=True)
class Branch:
    name: str
    scope: Scope  # which gives its photos to `Library.browse.timeline` or to `Library.search`
    photos: int  # with those of its branches; copies count once
    branches: tuple["Branch", ...]


def short_names(folders: Sequence[Path]) -> dict[Path, str]:
    """The fewest last parts of each path that tell it from the others."""
    names = {}
    for folder in folders:
        parts = 1
        while any(other != folder and other.parts[-parts:] == folder.parts[-parts:] for other in folders):
            parts += 1
        names[folder] = str(Path(*folder.parts[-parts:]))
    return names


def folder_tree(store: Store, shown_as: Mapping[int, int]) -> tuple[Branch, ...]:
    """`shown_as` names the photos that count as another, as a RAW file does as its JPEG."""
    roots = store.files.roots()
    tops = [root for root in roots if not any(other in root.parents for other in roots)]
    directly_in: dict[bytes, set[int]] = defaultdict(set)
    for path, photo in store.files.photos_at(None).items():
        directly_in[path.rpartition(os.fsencode(os.sep))[0]].add(shown_as.get(photo, photo))
    inside: dict[Path, set[int]] = defaultdict(set)
    children: dict[Path, set[Path]] = defaultdict(set)
    for stored, photos in directly_in.items():
        folder = as_path(stored or os.fsencode(os.sep))
        for each in (folder, *folder.parents):
            inside[each] |= photos
            if each in tops:
                break
            children[each.parent].add(each)

    def branch(folder: Path, name: str) -> Branch:
        inner = sorted(children[folder] - {folder}, key=lambda each: each.name.casefold())
        return Branch(name, Scope(folder), len(inside[folder]), tuple(branch(each, each.name) for each in inner))

    return tuple(branch(top, name) for top, name in short_names(tops).items() if inside[top])


def place_tree(store: Store, listed: Iterable[int]) -> tuple[Branch, ...]:
    """Countries, regions and towns, the one with the most of the `listed` photos first."""
    source, wanted = Places(), set(listed)
    filed_under: dict[str, set[int]] = defaultdict(set)
    addresses = set()  # each from its widest part to its narrowest
    for packed, photos in Terms(store).layers_with(source.name, [[ANYWHERE]]):
        if (present := wanted.intersection(photos)) and (place := source.unpack(packed)):
            addresses.add(tuple(part for part in reversed(place.address.split(PLACE_SEPARATOR)) if part in place.names))
            for term in source.terms(place):
                filed_under[term] |= present

    def branches(outer: tuple[str, ...], within: set[int], among: Iterable[tuple[str, ...]]) -> tuple[Branch, ...]:
        by_name = defaultdict(list)
        for address in filter(None, among):
            by_name[address[0]].append(address[1:])
        found = []
        for name, rests in by_name.items():
            photos = set().union(*(within & filed_under[term] for term in place_spellings(name)))
            scope = Scope(place=PLACE_SEPARATOR.join((name, *outer)))
            found.append(Branch(name, scope, len(photos), branches((name, *outer), photos, rests)))
        return tuple(sorted((each for each in found if each.photos), key=lambda each: (-each.photos, each.name)))

    return branches((), wanted, addresses)
