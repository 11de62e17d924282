"""The commands that teach a library: `teach`, `correct` and `people`."""

import shlex
from argparse import Namespace
from collections.abc import Sequence

from nscl_nl.index import Library, UserError
from nscl_nl.index.words import Example, Word
from nscl_nl.parsers.language.wording import counted
from nscl_nl.scene import Box
from nscl_nl.ui.commands import open_library
from nscl_nl.ui.terminal import print_json, print_lines

# The options of `nscl teach` that learn nothing new.
ABOUT_ONE_WORD = ("examples", "review", "remove", "rename", "synonym")
ABOUT_THE_LIBRARY = ("list", "forget", "erase", "undo")


def _box(box: Box) -> str:
    """As `--box` takes it."""
    return ",".join(f"{edge:.0f}" for edge in box)


def _word_line(word: Word) -> str:
    also = f" (also {', '.join(word.synonyms)})" if word.synonyms else ""
    answers = f"{counted(word.examples, 'example')}, {word.counter_examples:,} against"
    return f"{word.name}{also}: {word.learned_as}; {answers}"


def _example_line(example: Example) -> str:
    line = f"{'yes' if example.is_positive else 'no '}  {example.path}"
    return f"{line}  {_box(example.box)}" if example.box else line


def _report(library: Library, options: Namespace, lines: Sequence[str], **fields: object) -> None:
    if options.json:
        print_json({"words": library.words(), **fields})
    else:
        print_lines(*lines)


def _learn(library: Library, options: Namespace) -> None:
    word = options.word or ""
    learned = library.teach(word, options.photos, boxes=options.box, unlike=options.unlike, found_by=options.found_by)
    examples = library.taught.examples(word)
    new = examples[-len(options.photos) - len(options.unlike) :]
    lines = [f"Learned {word} from {counted(len(examples), 'photo')}, as {learned}", *map(_example_line, new)]
    if any(example.is_positive and example.other_boxes for example in new):
        lines.append("If a box is on the wrong thing, give that photo again with --box; --examples lists the others.")
    if learned == "a kind of person" and library.people.note:
        lines.append(library.people.note)
    _report(library, options, lines, learned_as=learned, examples=examples)


def _list_examples(library: Library, options: Namespace) -> None:
    examples, lines = library.taught.examples(options.word), []
    for example in examples:
        lines.append(_example_line(example))
        if example.is_positive and example.other_boxes:
            lines.append(f"     or: {'; '.join(f'{label} {_box(box)}' for label, box in example.other_boxes)}")
    _report(library, options, lines, examples=examples)


def _review(library: Library, options: Namespace) -> None:
    hits = library.to_review(options.word)
    lines = [f"{hit.score:.2f}  {hit.picture}" for hit in hits]
    advice = (
        f"Answer with: nscl correct PHOTO --is {shlex.quote(options.word)}, or --not"
        if hits
        else "Nothing is in doubt."
    )
    review = [{"path": hit.picture, "score": hit.score, "objects": hit.objects} for hit in hits]
    _report(library, options, [*lines, advice], review=review)


def _change(library: Library, options: Namespace) -> str:
    """Carries out the one option that changes a word with no new photo, and says what it did."""
    taught, word = library.taught, options.word
    if options.forget is not None:
        taught.forget(options.forget)
        undo = "; `nscl teach --undo` brings it back" if _is_restorable(library, options.forget) else ""
        return f"Forgot {options.forget}{undo}"
    if options.erase is not None:
        taught.forget(options.erase, for_good=True)
        return f"Erased {options.erase} and its examples"
    if options.undo:
        return f"Brought back {taught.restore(word)}"
    if options.rename is not None:
        taught.rename(word, options.rename)
        return f"{word} is now {options.rename}"
    if options.synonym is not None:
        taught.add_synonym(word, options.synonym)
        return f"{options.synonym} now means {word}"
    taught.remove_example(word, options.remove)
    return f"Removed {options.remove} from the examples of {word}"


def _is_restorable(library: Library, name: str) -> bool:
    """A synonym is not: it is simply given again."""
    return any(word.name.lower() == name.lower() for word in library.taught.forgotten())


def teach(options: Namespace) -> None:
    given = [name for name, value in vars(options).items() if value not in (None, False)]
    about_word, other = ([name for name in given if name in names] for names in (ABOUT_ONE_WORD, ABOUT_THE_LIBRARY))
    if about_word and not options.word:
        raise UserError(f"Name the word first: nscl teach WORD --{about_word[0]}")
    if (about_word or other) and (options.photos or options.unlike or options.box or options.found_by):
        raise UserError(f"--{(about_word + other)[0]} takes no photos or boxes to learn from; give those separately")
    with open_library(options) as library:
        if options.list:
            words = library.taught.all()
            _report(library, options, [*map(_word_line, words)], taught=words)
        elif options.examples:
            _list_examples(library, options)
        elif options.review:
            _review(library, options)
        elif about_word or other:
            _report(library, options, [_change(library, options)])
        else:
            _learn(library, options)


def correct(options: Namespace) -> None:
    is_right = options.right is not None
    word = options.right if is_right else options.wrong
    with open_library(options) as library:
        learned = library.correct(word, options.photo, is_right, options.box)
        _report(library, options, [f"{options.photo} is {'' if is_right else 'not '}{word}"], learned_as=learned)


def _list_groups(library: Library, options: Namespace) -> None:
    named, groups = [word for word in library.taught.all() if word.is_person], library.people.groups(options.top)
    lines = [*map(_word_line, named)]
    for group in groups:
        lines.append(f"Group {group.id}: {counted(group.photos, 'photo')}, such as")
        lines += [f"  {face.path}  {_box(face.box)}" for face in group.faces]
    advice = "Name a group with: nscl people --name GROUP NAME" if groups else "No unnamed face is in two photos."
    _report(library, options, [*lines, library.people.note or advice], people=named, groups=groups)


def people(options: Namespace) -> None:
    with open_library(options) as library:
        if options.off:
            library.people.turn_off()
            _report(library, options, ["Faces are off in this library, and those it had are erased"])
        elif options.on:
            library.people.turn_on()
            _report(library, options, [library.people.note or "Faces are on; `nscl index` finds them"])
        elif options.name:
            learned = library.people.name_group(*options.name)
            _report(library, options, [f"Learned {options.name[1]} as {learned}"], learned_as=learned)
        else:
            _list_groups(library, options)
