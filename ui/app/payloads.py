"""Photos, steps and answers as the JSON that the components in `web/` draw."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nscl_nl.index import Hit, Scope
from nscl_nl.index.trees import Branch
from nscl_nl.ui.app.listing import Section
from nscl_nl.ui.app.state import library
from nscl_nl.ui.app.view import View
from nscl_nl.ui.app.wording import as_text, for_app
from nscl_nl.ui.messages import answer_notes, clock

if TYPE_CHECKING:
    from nscl_nl.answering.answer import Answer
    from nscl_nl.explanation import Found, Step

Json = dict[str, Any]


def thumbnail_address(photo: int) -> str:
    return f"/photos/{photo}/thumbnail"


def layout(sections: Sequence[Section]) -> Json:
    """Columns, since there may be a hundred thousand photos. The grid asks for the rest of what it shows."""
    photos = [photo for section in sections for photo in section.photos]
    hits = [photo for photo in photos if isinstance(photo, Hit)]
    return {
        "sections": [{"title": each.title, "note": each.note, "count": len(each.photos)} for each in sections],
        "ids": [photo.id for photo in photos],
        "shapes": [round(photo.size[0] / photo.size[1], 2) for photo in photos],
        "scores": [round(hit.score, 2) for hit in hits],
        "boxes": {hit.id: boxes(hit.objects) for hit in hits if hit.objects},
    }


def boxes(objects: Iterable["Found"]) -> list[Json]:
    return [{"label": as_text(found.label), "box": found.box} for found in objects]


def tile(hit: Hit) -> Json:
    taken = hit.taken
    return {
        "id": hit.id,
        "name": as_text(hit.path.name),
        "size": hit.size,
        "taken": taken and f"{taken.day} {taken:%B %Y, %H:%M}",
        "moment": hit.moment,
        "clock": None if hit.moment is None else clock(hit.moment),
        "copies": len(hit.paths),
        "absence": library().browse.absence(hit),
    }


def about(hit: Hit) -> Json:
    """All that the viewer tells of a photo, apart from how it fits a search."""
    files = [
        {"path": as_text(path), "folder": View(scope=Scope(path.parent)).address}
        for path in (*hit.paths, *library().browse.raw_files(hit))
    ]
    return tile(hit) | {
        "files": files,
        "details": {heading: [*map(as_text, texts)] for heading, texts in hit.details.items()},
        "places": {place: View(scope=Scope(place=place)).address for place in hit.details.get("place", ())},
        "objects": [{"label": label, "box": box} for label, box in library().objects(hit.picture)],
        "words": [word.name for word in library().taught.all()],
    }


def steps(trace: Iterable["Step"]) -> list[Json]:
    """A search's truths are told by their probability alone. An answer's steps each name their result and source."""

    def text(step: "Step") -> str:
        is_told = step.result in ("yes", "no") and not step.source
        return as_text(step.text if is_told else f"{step.text}: {step.result}")

    def chance(step: "Step") -> float | None:
        """That of the result which is named."""
        is_denial = step.source and step.result == "no"
        return 1 - step.probability if is_denial and step.probability is not None else step.probability

    return [
        {"text": text(step), "probability": chance(step), "sources": step.sources_line, "boxes": boxes(step.objects)}
        for step in trace
    ]


def notes(given: "Answer") -> list[str]:
    return [*map(for_app, answer_notes(given, in_app=True))]


def answer(given: "Answer") -> Json:
    return {
        "question": as_text(given.question),
        "answer": as_text(given.answer),
        "by": f"{given.confidence:.0%} confident. Answered by {given.by_line}.",
        "notes": notes(given),
        "steps": steps(given.trace),
    }


def tree(branches: Iterable[Branch], view: View) -> list[Json]:
    """Each branch links to the view with its own folder or place in the place of the view's."""
    found = []
    for branch in branches:
        folder, place = branch.scope.folder or view.scope.folder, branch.scope.place or view.scope.place
        narrowed = replace(view, scope=replace(view.scope, folder=folder, place=place))
        found.append(
            {
                "name": as_text(branch.name),
                "title": as_text(branch.scope.folder or branch.scope.place),
                "photos": branch.photos,
                "address": narrowed.address,
                "isChosen": narrowed == view,
                "branches": tree(branch.branches, view),
            }
        )
    return found
