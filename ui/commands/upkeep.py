"""The commands that keep a library: `index`, `status` and `forget`."""

import sys
import time
from argparse import Namespace
from dataclasses import asdict, replace

from nscl_nl.index import IndexReport, Library, Skipped, Status, UserError
from nscl_nl.index.files import real_path
from nscl_nl.index.folders import owner_of
from nscl_nl.parsers.language.wording import counted
from nscl_nl.ui.commands import open_library
from nscl_nl.ui.terminal import print_json, print_lines, progress_bar

WATCH_SECONDS = 3.0
IDLE_RATIO = 9  # an idle watch waits this many times as long as it scans
SKIPPED_SHOWN = 20


def _print_skipped(skipped: list[Skipped], most: int | None = None) -> None:
    for item in skipped[:most]:
        print_lines(f"Skipped {item.path}: {item.reason}")
    if most and len(skipped) > most:
        print_lines(f"... and {len(skipped) - most:,} more; `nscl status` lists them all")


def _print_report(report: IndexReport, as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    _print_skipped(report.skipped, SKIPPED_SHOWN)
    for folder in report.unplugged:
        print_lines(f"{folder} seems to be unplugged, so its photos were kept as offline; `nscl forget` discards them")
    for pattern in report.unmatched:
        print_lines(f"The pattern {pattern} excludes nothing; it is kept for files to come")
    print_lines(report)


def _watch(library: Library, last: IndexReport, options: Namespace) -> None:
    pause = WATCH_SECONDS
    while True:
        time.sleep(pause)
        started = time.monotonic()
        unchanged = replace(last, indexed=0, filled=0, added=0, moved=0, removed=0, unmatched=[])
        unchanged.reused += last.indexed
        try:
            last = library.index(ray=options.ray)
        except UserError as error:  # another writer, or a full disk: both may pass
            print_lines(error, file=sys.stderr)
            last = unchanged
        if last != unchanged:
            _print_report(last, options.json)
        pause = WATCH_SECONDS if last.indexed else max(WATCH_SECONDS, IDLE_RATIO * (time.monotonic() - started))


def index(options: Namespace) -> None:
    with open_library(options) as library:
        with progress_bar("Indexing") as progress:
            report = library.index(*options.folders, exclude=options.exclude, progress=progress, ray=options.ray)
        _print_report(report, options.json)
        if options.watch:
            _watch(library, report, options)


def _print_status(found: Status) -> None:
    print_lines(f"Library: {found.path} ({found.bytes / 1e6:,.1f} MB)")
    print_lines(f"Photos: {found.photos:,} ({found.undated:,} with no capture date)")
    if found.detector:
        print_lines(f"Models: {found.detector}, {found.encoder}")
    for folder, photos in found.folders.items():
        print_lines(f"Folder: {folder} ({counted(photos, 'photo')}{'' if folder.is_dir() else ', missing'})")
    if found.offline:
        print_lines(f"Offline at the last scan: {counted(found.offline, 'file')}")
    if found.run and found.run.unread:
        print_lines(f"Unfinished: {counted(found.run.unread, 'file')} still to read; `nscl index` goes on with them")
    for layer, photos in found.unfinished.items():
        print_lines(f"Unfinished: {layer}, for {counted(photos, 'photo')}; `nscl index` goes on with them")
    if found.deleted:
        print_lines(f"Scenes kept for deleted photos: {found.deleted:,}; `nscl forget --deleted` discards them")
    if found.words:
        print_lines(f"Taught words: {', '.join(found.words)}")
    _print_skipped(found.skipped)


def status(options: Namespace) -> None:
    with open_library(options) as library:
        problems = library.check() if options.check else []
        try:
            found = library.status()
        except UserError:
            if options.json and problems:
                print_json({"path": library.path, "problems": problems})
            raise
    if options.json:
        folders = [{"path": folder, "photos": photos} for folder, photos in found.folders.items()]
        print_json({**asdict(found), "folders": folders, **({"problems": problems} if options.check else {})})
    else:
        _print_status(found)
        if options.check and not problems:
            print_lines("Check: the library is whole")
    if problems:
        others = f" ({len(problems) - 1:,} more, which --json lists)" if problems[1:] else ""
        raise UserError(f"The library is damaged: {problems[0]}{others}")


def forget(options: Namespace) -> None:
    with open_library(options) as library:
        discarded = library.forget_folder(options.folder)
        outer = owner_of(real_path(options.folder), library.status().folders) if options.folder else None
    if options.json:
        print_json({"discarded": discarded})
    else:
        print_lines(f"Discarded {counted(discarded, 'scene')}; no photo was touched")
        if outer:
            print_lines(f"{outer} is indexed too, and still covers this folder; --exclude leaves it out")
