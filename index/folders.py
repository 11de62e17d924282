"""Adding, following and forgetting indexed folders. docs/library.md gives the rule of which folder owns a path."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from nscl_nl.errors import UserError
from nscl_nl.index.exclusions import Exclusions
from nscl_nl.index.files import Files, Folder, as_path, real_path


def owner_of(path: Path, roots: Iterable[Path]) -> Path | None:
    """The innermost indexed folder that is or holds a path."""
    return max(filter(path.is_relative_to, roots), key=lambda root: len(root.parts), default=None)


def add(files: Files, named: Sequence[Path], excludes: Sequence[str] | None) -> None:
    """Named folders take `excludes` in place of their own. With none named, every folder takes them as well."""
    folders = files.folders()
    for path in named:
        if path not in files.roots():  # the files that it takes over may now have more folder names above them
            files.mark_stale_at(files.photos_at(path))
        folder = replace(folders.get(path, Folder()), is_scanned=True)
        files.set_folder(path, folder if excludes is None else replace(folder, excludes=tuple(excludes)))
    if excludes and not named:
        for path in files.roots():
            files.set_folder(path, replace(folders[path], excludes=_joined(folders[path].excludes, excludes)))


def _joined(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*first, *second]))


def follow(files: Files, old: Path, new: Path) -> None:
    """Record that a folder was renamed. Its files, its patterns and the indexed folders inside it go with it."""

    def moved(pattern: str) -> str:
        return str(new / Path(pattern).relative_to(old)) if Path(pattern).is_relative_to(old) else pattern

    files.move(old, new)
    folders = files.folders()
    for path, folder in folders.items():
        if path.is_relative_to(old):
            target = new / path.relative_to(old)
            there = folders.get(target, Folder(is_scanned=False))
            excludes = _joined([*map(moved, folder.excludes)], there.excludes)
            files.remove_folder(path)
            files.set_folder(target, Folder(excludes, folder.is_scanned or there.is_scanned, folder.volumes))


def follow_links(files: Files) -> list[Path]:
    """Move each folder that has become a link to where the link leads. Returns those places."""
    followed = []
    for path in reversed(files.folders()):  # inner folders first, since their links may lead elsewhere
        if (real := real_path(path)) != path and real.is_dir():
            follow(files, path, real)
            followed.append(real)
    return followed


def volume_of(path: Path, folders: Mapping[Path, Folder]) -> Path:
    """The innermost place above a path at which a drive can come and go: an indexed folder, a mount or a link."""
    volumes = (root / name for root, folder in folders.items() for name in (".", *folder.volumes))
    return owner_of(path, volumes) or path.parent


def is_plugged_in(volume: Path) -> bool:
    """An empty folder is what an unplugged drive leaves behind."""
    try:
        with os.scandir(volume) as entries:
            return any(entries)
    except OSError:
        return False


def forget(files: Files, path: Path) -> list[int]:
    """Stop scanning a folder, and drop the files in it that no other indexed folder covers. Returns their photos."""
    folders, roots = files.folders(), files.roots()
    others = [root for root in roots if root != path]
    outer = owner_of(path, others)
    inner = [root for root in others if root.is_relative_to(path)]
    exclusions, can_tell = Exclusions(folders), outer is not None and is_plugged_in(outer)

    def goes(file: bytes) -> bool:
        if inner and owner_of(as_path(file), inner):
            return False
        if outer is None or exclusions.leaves_out(os.fsencode(outer), file):
            return True
        return can_tell and not os.path.exists(file)

    going, photos = [*filter(goes, files.stamps(path))], files.photos_at(path)
    if path not in roots and not going:
        if outer and photos:
            advice = f"add --exclude {path} to `nscl index`, then run `nscl forget --deleted`"
            raise UserError(f"{path} is part of the indexed folder {outer}; to leave it out, {advice}")
        holds = f", but {inner[0]} inside it is; name that" if inner else ""
        raise UserError(f"{path} is not in the library{holds}")
    files.mark_stale_at(photos)  # those that stay may have fewer folder names above them
    files.remove(going)
    for each, folder in folders.items():
        if each == path or not folder.is_scanned:
            # Its patterns go on keeping files out for as long as another folder would bring them in.
            if folder.excludes and owner_of(each, others):
                files.set_folder(each, replace(folder, is_scanned=False))
            else:
                files.remove_folder(each)
    return [photos[file] for file in going if file in photos]
