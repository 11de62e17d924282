"""The commands that take a search: `search` and `parse`."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from nscl_nl.index import Results, Scope, UserError, exports
from nscl_nl.index.diagnosis import closest
from nscl_nl.parsers.language.wording import in_words, unused_note
from nscl_nl.textfiles import numbered_lines
from nscl_nl.ui.commands import given_path, open_library
from nscl_nl.ui.messages import coco_note, copy_report, word_notes
from nscl_nl.ui.terminal import heading, print_json, print_lines, print_results, readings_as_json, results_as_json

CLOSEST_SHOWN = 5
FORMATS = {
    "paths": exports.path_list,
    "print0": lambda hits: exports.path_list(hits, b"\0"),
    "csv": exports.as_csv,
    "coco": exports.as_coco,
}


def _each_text(options: Namespace, work: Callable[[str], None], key: str) -> None:
    """The typed text; or each line of `--queries`, where a bad line does not stop the others."""
    if not options.queries:
        work(" ".join(options.text))
        return
    if options.text:
        raise UserError("Give a text or --queries, not both")
    texts = [text for _, text in numbered_lines(options.queries)]
    if not texts:
        raise UserError(f"{options.queries} holds no queries")
    failures = 0
    for text in texts:
        try:
            work(text)
        except UserError as error:
            failures += 1
            if options.json:
                print_json({"query": text, key: text, "error": str(error)})
            else:
                print_lines(f"{text}: {error}", file=sys.stderr)
    if failures == len(texts):
        raise UserError(f"Every line of {options.queries} failed")


def _first_paths(results: Results, limit: int | None) -> Results:
    """`--top` counts lines, and each copy of a photo has one."""
    hits, left = [], limit
    for hit in results.hits:
        if left != 0:
            hits.append(replace(hit, paths=hit.paths[:left]))
            left = left and left - len(hits[-1].paths)
    return replace(results, hits=tuple(hits))


def _is_for_a_reader(options: Namespace) -> bool:
    return sys.stdout.isatty() and not (options.json or options.format)


def _show(results: Results, options: Namespace, cause: str | None = None) -> None:
    results = _first_paths(results, None if options.all else options.top)
    if options.json:
        print_json(results_as_json(results))
    elif options.format or not (sys.stdout.isatty() or options.queries):  # many searches would run together in a pipe
        left_out = coco_note(results.hits) if options.format == "coco" else []
        print_lines(*heading(results), *left_out, file=sys.stderr)
        sys.stdout.buffer.write(FORMATS[options.format or "paths"](results.hits))
    else:
        print_results(results, cause)
    if options.copy_to:
        asked_for = [hit for hit in results.hits if hit.match or options.near or options.like]
        copies = exports.copy_photos(asked_for, options.copy_to)
        print_lines(*copy_report(copies, options.copy_to), file=sys.stderr)
        if copies.missing and not (copies.made or copies.already_there):
            raise UserError("None of the photos can be read; plug their drive in, or scan again with: nscl index")


def search(options: Namespace) -> None:
    scope = Scope(options.folder and given_path(options, options.folder), options.since, options.until)
    top = None if options.all else options.top
    if options.queries and options.format in ("csv", "coco"):
        raise UserError(f"--{options.format} holds one search; use --json with --queries")
    if (options.box and not options.like) or (options.like and (options.text or options.queries or options.all)):
        raise UserError("--like takes a photo and perhaps --box, in place of a text, --queries or --all")
    if options.like and options.sort != "score":
        raise UserError("--like ranks by likeness, so it takes no --sort")

    def show(text: str) -> None:
        results = library.search(text, top=top, near=options.near, scope=scope, sort=options.sort, exact=options.exact)
        cause = None
        if _is_for_a_reader(options) and not any(hit.match for hit in results.hits):
            nearest, cause = closest(library, results, scope, CLOSEST_SHOWN)
            results = results if options.near else nearest
        _show(results, options, cause)

    with open_library(options) as library:
        if options.like:
            _show(
                library.similar(given_path(options, options.like), options.box, top=options.top, scope=scope), options
            )
            return
        if options.queries:
            library.search("Exist(Scene())", top=1, scope=scope)  # an empty library is one error, not one a line
        _each_text(options, show, "query")


def parse(options: Namespace) -> None:
    def show(text: str) -> None:
        best, *others = library.parse(text)
        if options.json:
            print_json(readings_as_json(text, [best, *others]))
        else:
            print_lines(f"Read as: {in_words(best.program)}", f"Program: {best.program}")
            print_lines(*(f"Triple: {' | '.join(triple)}" for triple in best.triples), *unused_note(best.unused))
            print_lines(*word_notes(best))
            print_lines(*(f"Or ({other.probability:.2f}): {other.program}" for other in others))

    with open_library(options) as library:
        _each_text(options, show, "text")
