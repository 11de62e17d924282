"""What the owner wrote of a photo: keywords, people, titles, captions, albums, a rating."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from nscl_nl.evidence.file_metadata import WRITTEN, records
from nscl_nl.evidence.labels import Field, LabelledSource, holds, is_given_name, words_of
from nscl_nl.evidence.source import DerivedSource, Details, Mark, Vocabulary
from nscl_nl.media.metadata import Metadata, merged
from nscl_nl.parsers import lexicon
from nscl_nl.parsers.language import claims
from nscl_nl.parsers.language.program import Fact
from nscl_nl.parsers.parser import FactRule, SenseKind
from nscl_nl.perception.settings import Perception

REJECTED = -1


def _people(tags: Metadata) -> Iterator[str]:
    """People are also called by their first names alone."""
    return (name for person in tags.people for name in (person, person.split()[0]))


def _keywords(tags: Metadata) -> Iterator[str]:
    """Programs repeat a face's name as a keyword. Rose is no flower for that, but Rex the dog is a dog."""
    names = {person.lower() for person in tags.people}
    yield from (keyword for keyword in tags.keywords if keyword.lower() not in names)
    yield from filter(None, (name.partition(" the ")[2] for name in names))
    yield from (name for name in names if lexicon.entry(name).noun and not is_given_name(name))  # a face called "cat"
    yield from tags.locations


class Tags(DerivedSource[Metadata], LabelledSource[Metadata]):
    name = "tags"
    description = "tags"
    needs = WRITTEN
    fields = (
        Field("person", claims.NAMED, SenseKind.PERSON, _people),
        Field("keyword", claims.TAGGED, SenseKind.LABEL, _keywords),
        Field("caption", claims.CAPTIONED, SenseKind.LABEL, lambda tags: (*tags.titles, *tags.captions)),
        Field("album", claims.IN_ALBUM, SenseKind.COLLECTION, lambda tags: tags.albums),
    )

    def version(self, perception: Perception) -> str:
        return "1"

    def derive(self, layers: Mapping[str, Any]) -> bytes:
        said = merged(records(layers))
        return Metadata(
            locations=said.locations,
            keywords=said.keywords,
            titles=said.titles,
            captions=said.captions,
            albums=said.albums,
            people=said.people,
            faces=said.faces,
            rating=said.rating,
            is_favourite=said.is_favourite,
        ).pack()

    def unpack(self, packed: bytes) -> Metadata:
        return Metadata.unpack(packed)

    def flags(self, value: Metadata) -> Iterator[Fact]:
        if value.rating is not None:
            yield claims.REJECTED if value.rating == REJECTED else claims.rated(value.rating, value.rating)
        if value.is_favourite:
            yield claims.FAVOURITE
        if value.keywords or value.people:
            yield claims.HAS_KEYWORDS

    def flags_meant(self, claim: str) -> Collection[Fact]:
        if found := claims.RATED.fullmatch(claim):
            return [claims.rated(stars, stars) for stars in range(int(found[1]), int(found[2] or found[1]) + 1)]
        return [flag for flag in (claims.FAVOURITE, claims.REJECTED, claims.HAS_KEYWORDS) if flag.claim == claim]

    def rules(self, vocabulary: Vocabulary) -> tuple[FactRule, ...]:
        from nscl_nl.parsers.english.file_facts import split_ratings

        return (split_ratings,)

    def marks(self, claim: str, value: Metadata) -> Iterable[Mark]:
        wanted = words_of(claims.NAMED.words_in(claim) or "")
        return [Mark(face.name, face.box) for face in value.faces if holds(face.name, wanted)]

    def details(self, value: Metadata) -> Details:
        rating = [flag.claim for flag in self.flags(value) if flag != claims.HAS_KEYWORDS]
        return {
            "people": value.people,
            "tags": [keyword for keyword in value.keywords if keyword not in value.people],
            "title": value.titles,
            "caption": [caption for caption in value.captions if caption not in value.titles],
            "album": value.albums,
            "place": value.locations,
            "rating": rating,
        }
