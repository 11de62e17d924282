"""The arguments of the `nscl` command, each of which names the function in `commands` that does its work."""

import argparse
from collections.abc import Callable, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn, get_args

from nscl_nl.index.results import Sort
from nscl_nl.ui import server
from nscl_nl.ui.commands import asking, queries, teaching, training, upkeep
from nscl_nl.ui.terminal import one_line


class Parser(argparse.ArgumentParser):
    def _parse_optional(self, argument: str) -> Any:
        """Our options have two dashes, so in a text `-people` is a word."""
        if self.get_default("takes_text") and not argument.startswith("--") and argument != "-h":
            return None
        return super()._parse_optional(argument)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"nscl: {one_line(message)} (see {self.prog} --help)\n")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def box(text: str) -> tuple[float, ...]:
    x1, y1, x2, y2 = map(float, text.strip("[]()").split(","))
    return x1, y1, x2, y2


def day(text: str) -> date:
    return date.fromisoformat(text)


def _add_search(search: argparse.ArgumentParser) -> None:
    search.add_argument("text", nargs="*", help="English, or a program")
    search.set_defaults(takes_text=True)
    search.add_argument("--queries", type=Path, metavar="FILE", help="one search a line")
    search.add_argument("--like", type=Path, metavar="PHOTO", help="search by example")
    search.add_argument("--box", type=box, metavar="X1,Y1,X2,Y2", help="with --like: one object, in pixels")
    amount = search.add_mutually_exclusive_group()
    amount.add_argument("--top", type=positive, default=20, metavar="N", help="list at most N photos (default 20)")
    amount.add_argument("--all", action="store_true", help="list every match")
    search.add_argument("--near", action="store_true", help="fill the list with near misses")
    search.add_argument("--exact", action="store_true", help="judge every photo of a large library, however slow")
    search.add_argument("--sort", choices=get_args(Sort), default="score", help="date: the newest of all matches first")
    search.add_argument("--folder", type=Path, help="only photos in this folder")
    search.add_argument("--since", type=day, metavar="YYYY-MM-DD", help="only photos taken on or after this day")
    search.add_argument("--until", type=day, metavar="YYYY-MM-DD", help="only photos taken on or before this day")
    output = search.add_mutually_exclusive_group()
    for name, text in (("paths", "paths alone, one a line"), ("print0", "paths, each ended by a NUL, for xargs -0"),
                       ("csv", "a table"), ("coco", "every box of the things named, as COCO JSON")):  # fmt: skip
        output.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"print {text}")
    search.add_argument("--copy-to", type=Path, metavar="FOLDER", help="copy the photos there, never overwriting")


def _add_ask(ask: argparse.ArgumentParser) -> None:
    ask.usage = "nscl ask [PHOTO | FOLDER | --search TEXT] QUESTION [options]"
    ask.add_argument("text", nargs="+", metavar="QUESTION", help="English, or a program")
    ask.set_defaults(takes_text=True)
    ask.add_argument("--choice", action="append", default=[], help="a possible answer; repeat for each")
    ask.add_argument("--symbolic", action="store_true", help="never load the reader model")
    ask.add_argument("--search", metavar="TEXT", help="ask about each photo that this search finds")
    amount = ask.add_mutually_exclusive_group()
    amount.add_argument("--top", type=positive, metavar="N", help="at most N photos (default: 20 of a search's)")
    amount.add_argument("--all", action="store_true", help="every match of the search")
    ask.add_argument("--csv", action="store_true", help="print a table")


def _add_teach(teach: argparse.ArgumentParser) -> None:
    teach.add_argument("word", nargs="?")
    teach.add_argument("photos", nargs="*", type=Path, metavar="PHOTO", help="examples, added to any that it has")
    teach.add_argument("--box", type=box, action="append", default=[], metavar="X1,Y1,X2,Y2", help="one for each photo")
    teach.add_argument("--found-by", metavar="SEARCH", help="learn the object that this search finds in each photo")
    teach.add_argument(
        "--not", dest="unlike", nargs="+", action="extend", default=[], metavar="PHOTO", help="counter-examples"
    )
    action = teach.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="list the taught words")
    action.add_argument("--examples", action="store_true", help="list the word's examples, with their boxes")
    action.add_argument("--review", action="store_true", help="list the photos whose answers would teach it most")
    action.add_argument("--remove", metavar="PHOTO", help="take one of its examples back")
    action.add_argument("--rename", metavar="NAME")
    action.add_argument("--synonym", metavar="NAME", help="give it another name as well")
    action.add_argument("--forget", metavar="WORD", help="forget a word or a synonym")
    action.add_argument("--undo", action="store_true", help="bring back the word, or the last one forgotten")
    action.add_argument("--erase", metavar="WORD", help="forget a word and its examples for good")


def _add_question_files(parser: argparse.ArgumentParser, annotations: str) -> None:
    parser.add_argument("--questions", type=Path, required=True, help="a VQA or CLEVR questions file")
    parser.add_argument("--annotations", type=Path, help=annotations)
    parser.add_argument("--images", type=Path, required=True, help="the photo folder")


def build_parser() -> Parser:
    shared = Parser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--library", metavar="DIR", help="default: $NSCL_LIBRARY, else in your data folder")
    shared.add_argument(
        "--detector",
        metavar="NAME",
        help="a Hugging Face detector, detectron2:ZOO_NAME or detectron2:CONFIG,WEIGHTS; `index` switches to it",
    )
    shared.add_argument("--concepts", metavar="FILE", help="concepts from `nscl train`")
    shared.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser = Parser(
        prog="nscl", description="Search your photos in plain English, and ask about them.", parents=[shared]
    )
    parser.add_argument("--version", action="version", version=f"nscl-nl {version('nscl-nl')}")
    choices = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        added = choices.add_parser(name, help=summary, description=summary, parents=[shared])
        added.set_defaults(run=run)
        return added

    index = command("index", upkeep.index, "add folders of photos, or with none scan the known ones again")
    index.add_argument("folders", nargs="*", metavar="FOLDER")
    index.add_argument(
        "--exclude",
        action="append",
        metavar="PATTERN",
        help="leave out names or paths like this",
    )
    index.add_argument("--ray", metavar="ADDRESS", help="run the models on this Ray cluster: HOST:PORT, or auto")
    index.add_argument("--watch", action="store_true", help="keep scanning for changes")

    _add_search(command("search", queries.search, "find photos and videos"))

    _add_ask(command("ask", asking.ask, "answer a question about a photo, about each of many, or about the library"))

    parse = command("parse", queries.parse, "show how a search or a question is read")
    parse.add_argument("text", nargs="*")
    parse.set_defaults(takes_text=True)
    parse.add_argument("--queries", type=Path, metavar="FILE", help="one text a line")

    _add_teach(command("teach", teaching.teach, "learn a word from about five photos, or a person from one to three"))

    correct = command("correct", teaching.correct, "say that a photo does or does not show a word, taught or ordinary")
    correct.add_argument("photo", type=Path)
    answer = correct.add_mutually_exclusive_group(required=True)
    answer.add_argument("--is", dest="right", metavar="WORD")
    answer.add_argument("--not", dest="wrong", metavar="WORD")
    correct.add_argument("--box", type=box, metavar="X1,Y1,X2,Y2", help="only the object there, in pixels")

    people = command("people", teaching.people, "list the named people, and the groups of unnamed faces")
    action = people.add_mutually_exclusive_group()
    action.add_argument("--top", type=positive, default=20, metavar="N", help="list at most N groups (default 20)")
    action.add_argument("--name", nargs=2, metavar=("GROUP", "NAME"), help="teach a name from a group")
    action.add_argument("--off", action="store_true", help="erase this library's faces, and look for no more")
    action.add_argument("--on", action="store_true", help="look for faces again")

    status = command("status", upkeep.status, "show what the library holds")
    status.add_argument("--check", action="store_true", help="also verify all that is stored")

    forget = command("forget", upkeep.forget, "discard scenes from the library; photos are never touched")
    target = forget.add_mutually_exclusive_group(required=True)
    target.add_argument("folder", nargs="?", help="this folder's, unless another indexed folder covers them")
    target.add_argument("--deleted", action="store_true", help="those of photos that are in no folder now")

    command("ui", server.app, "open the app").add_argument("--port", type=positive, help="default 8501")
    serve = command("serve", server.serve, "keep the models loaded, for quick commands and for an HTTP API")
    serve.add_argument("--port", type=positive, help="default 8501")

    train = command("train", training.train, "learn concepts from questions and answers")
    _add_question_files(train, "VQA's annotations; or with --recipe paper CLEVR's scenes, for their boxes")
    train.add_argument("--out", type=Path, required=True, metavar="FILE", help="the concept file to write")
    train.add_argument("--recipe", choices=("default", "glove", "paper"), default="default")
    train.add_argument("--words", type=Path, metavar="FILE", help="the paper recipe's concept words; default: CLEVR's")
    train.add_argument(
        "--glove", metavar="FILE", help="GloVe vectors as text, or `random`; default: spaCy's en_core_web_lg"
    )
    train.add_argument(
        "--prior-text", type=Path, metavar="FILE", help="more question<TAB>answer lines, for the answer prior"
    )
    train.add_argument("--epochs", type=positive, metavar="N", help="passes over each stage of the curriculum")
    train.add_argument("--reader", action="store_true", help="also calibrate how far to trust the reader model")
    train.add_argument("--seed", type=int, default=0)

    evaluate = command("eval", training.evaluate, "score a file of multiple-choice or open-ended questions")
    _add_question_files(evaluate, "VQA's annotations")
    evaluate.add_argument(
        "--results", type=Path, required=True, metavar="OUT", help="the official results file to write"
    )
    evaluate.add_argument("--symbolic", action="store_true", help="never load the reader model")
    evaluate.add_argument(
        "--vqs", type=Path, nargs=2, metavar=("LIST", "QUESTION_LIST"), help="the VQS authors' two list files"
    )
    evaluate.add_argument("--limit", type=positive, metavar="N", help="only the first N questions")
    evaluate.add_argument("--open-ended", action="store_true", help="ask without the file's choices")
    evaluate.add_argument("--wrong", action="store_true", help="draw only wrong answers in the report")
    return parser


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """The words of a text may stand on both sides of an option."""
    parser, defaults = build_parser(), argparse.Namespace(library=None, detector=None, concepts=None, json=False)
    # A server reads each command that it is handed with `parse`, and then sets the other two.
    defaults.parse, defaults.working_folder, defaults.served = parse_arguments, Path(), None
    options, rest = parser.parse_known_args(arguments, defaults)
    if rest and ("takes_text" not in options or any(word.startswith("--") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        options.text = [*options.text, *rest]
    return options
