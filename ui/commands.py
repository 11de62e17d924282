"""The commands that work on a library."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, replace

from nscl_nl.index import IndexReport, Library, Results, Scope, Skipped, UserError, exports
from nscl_nl.textfiles import numbered_lines
from nscl_nl.ui.terminal import heading, one_line, print_json, print_results, print_trace, progress_bar, results_as_json

Command = Callable[[Namespace], None]

WATCH_SECONDS = 3.0
SKIPPED_SHOWN = 20
FORMATS = {
    "paths": exports.path_list,
    "print0": lambda hits: exports.path_list(hits, b"\0"),
    "csv": exports.as_csv,
    "coco": exports.as_coco,
}


def _library(options: Namespace) -> Library:
    return Library(options.library, detector=options.detector, concepts=options.concepts)


def _print_skipped(skipped: list[Skipped], most: int | None = None) -> None:
    for item in skipped[:most]:
        print(one_line(f"Skipped {item.path}: {item.reason}"))
    if most and len(skipped) > most:
        print(f"... and {len(skipped) - most:,} more; `nscl status` lists them all")


def _print_report(report: IndexReport, as_json: bool) -> None:
    if as_json:
        return print_json(report)
    _print_skipped(report.skipped, SKIPPED_SHOWN)
    for folder in report.unplugged:
        print(one_line(f"{folder} is missing or empty, so its photos were kept; `nscl forget` discards them"))
    return print(report, flush=True)


def index(options: Namespace) -> None:
    with _library(options) as library:
        with progress_bar("Indexing") as progress:
            report = library.index(*options.folders, exclude=options.exclude, progress=progress, ray=options.ray)
        _print_report(report, options.json)
        pause = WATCH_SECONDS
        while options.watch:
            time.sleep(pause)
            started, earlier = time.monotonic(), report
            try:
                report = library.index(ray=options.ray)
            except UserError as error:  # another writer, or a full disk: both may pass
                print(one_line(error), file=sys.stderr)
            if report is not earlier and (
                report.indexed
                or replace(earlier, indexed=0, removed=0, reused=earlier.reused + earlier.indexed) != report
            ):
                _print_report(report, options.json)
            # An idle watch spends at most a tenth of its time scanning.
            pause = WATCH_SECONDS if report.indexed else max(WATCH_SECONDS, 9 * (time.monotonic() - started))


def _each_text(options: Namespace, work: Callable[[str], None], key: str) -> None:
    """The typed text; or each line of `--queries`, where a bad line does not stop the others."""
    if not options.queries:
        return work(" ".join(options.text))
    if options.text:
        raise UserError("Give a text or --queries, not both")
    texts = [text for _, text in numbered_lines(options.queries)]
    if not texts:
        raise UserError(f"{options.queries} holds no queries")
    for text in texts:
        try:
            work(text)
        except UserError as error:
            if options.json:
                print_json({"query": text, key: text, "error": str(error)})
            else:
                print(one_line(f"{text}: {error}"), file=sys.stderr)
    return None


def _first_paths(results: Results, limit: int | None) -> Results:
    """`--top` counts lines, and each copy of a photo has one."""
    hits, left = [], limit
    for hit in results.hits:
        hits.append(replace(hit, paths=hit.paths[:left]))
        left = left and left - len(hits[-1].paths)
    return replace(results, hits=tuple(hit for hit in hits if hit.paths))


def search(options: Namespace) -> None:
    scope, top = Scope(options.folder, options.since, options.until), None if options.all else options.top
    # A pipe gets plain paths, unless many searches would run together in it.
    form = options.format or ("paths" if not (sys.stdout.isatty() or options.json or options.queries) else None)
    if options.queries and options.format in ("csv", "coco"):
        raise UserError(f"--{options.format} holds one search; use --json with --queries")
    if (options.box and not options.like) or (options.like and (options.text or options.queries or options.all)):
        raise UserError("--like takes a photo and perhaps --box, in place of a text, --queries or --all")

    def show(results: Results) -> None:
        results = _first_paths(results, top)
        if options.json:
            print_json(results_as_json(results))
        elif form:
            print(
                *heading(results),
                *["No match."] * (not any(hit.match for hit in results.hits)),
                sep="\n",
                file=sys.stderr,
            )
            sys.stdout.buffer.write(FORMATS[form](results.hits))
        else:
            print_results(results)
        if options.copy_to:
            copies = exports.copy_photos(results.hits, options.copy_to)
            print(one_line(f"Copied {len(copies)} photos to {options.copy_to}"), file=sys.stderr)

    with _library(options) as library:
        if options.like:
            return show(library.similar(options.like, options.box, top=options.top, scope=scope))
        if options.queries:
            library.search("Exist(Scene())", top=1, scope=scope)  # an empty library is one error, not one a line
        return _each_text(
            options, lambda text: show(library.search(text, top=top, near=options.near, scope=scope)), "query"
        )


def parse(options: Namespace) -> None:
    from nscl_nl.parsers.wording import in_words

    def show(text: str) -> None:
        best, *others = library.parse(text)
        if options.json:
            candidates = [{"program": str(r.program), "probability": r.probability} for r in (best, *others)]
            read = {"program": str(best.program), "reading": in_words(best.program), "candidates": candidates}
            return print_json({"text": text, **read, "triples": best.triples, "unused": best.unused})
        lines = [f"Read as: {in_words(best.program)}", f"Program: {best.program}"]
        lines += [f"Triple: {' | '.join(triple)}" for triple in best.triples]
        lines += [f"Not used: {', '.join(best.unused)}"] * bool(best.unused)
        lines += [f"Or ({other.probability:.2f}): {other.program}" for other in others]
        return print(*map(one_line, lines), sep="\n")

    with _library(options) as library:
        _each_text(options, show, "text")


def ask(options: Namespace) -> None:
    with _library(options) as library:
        answer = library.ask(options.photo, " ".join(options.question), options.choice, symbolic=options.symbolic)
    if options.json:
        return print_json({**asdict(replace(answer, program=None)), "program": str(answer.program or "")})
    print(one_line(f"{answer.answer}  (confidence {answer.confidence:.2f}, answered by the {answer.answered_by})"))
    for line in (*[f"Program: {answer.program}"] * bool(answer.program), *answer.notes):
        print(one_line(line))
    return print_trace(answer.trace)


def teach(options: Namespace) -> None:
    with _library(options) as library:
        if options.forget:
            library.forget_word(options.forget)
            lines = [f"Forgot {options.forget}"]
        elif options.list:
            lines = library.words()
        else:
            learned = library.teach(options.word or "", options.photos, boxes=options.box, unlike=options.unlike)
            lines = [f"Learned {options.word} from {len(options.photos)} photos, as {learned}"]
        if options.json:
            print_json({"words": library.words()})
        else:
            print("".join(f"{one_line(line)}\n" for line in lines), end="")


def status(options: Namespace) -> None:
    with _library(options) as library:
        found, problems = library.status(), library.check() if options.check else []
    if options.json:
        folders = [{"path": folder, "photos": photos} for folder, photos in found.folders.items()]
        print_json({**asdict(found), "folders": folders, **({"problems": problems} if options.check else {})})
    else:
        lines = [
            f"Library: {found.path} ({found.bytes / 1e6:,.1f} MB)",
            f"Photos: {found.photos:,}, of which {found.undated:,} have no capture date",
        ]
        lines += [f"Models: {found.detector}, {found.encoder}"] * bool(found.detector)
        lines += [
            f"Folder: {folder} ({n:,} photos{'' if folder.is_dir() else ', missing'})"
            for folder, n in found.folders.items()
        ]
        lines += [f"Scenes kept for deleted photos: {found.deleted:,}; `nscl forget --deleted` discards them"] * bool(
            found.deleted
        )
        lines += [f"Taught words: {', '.join(found.words)}"] * bool(found.words)
        print(*map(one_line, lines), *["Check: the library is whole"] * (options.check and not problems), sep="\n")
        _print_skipped(found.skipped)
    if problems:
        raise UserError(f"The library is damaged ({problems[0]}); restore a copy, or index into a new one")


def forget(options: Namespace) -> None:
    with _library(options) as library:
        discarded = library.forget_folder(options.folder)
    print_json({"discarded": discarded}) if options.json else print(
        f"Discarded {discarded:,} scenes; no photo was touched"
    )


def app(options: Namespace) -> None:
    from nscl_nl.ui.server import serve

    serve(_library(options), options.detector, options.port)
