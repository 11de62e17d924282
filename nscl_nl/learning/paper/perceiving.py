"""The lessons that teach concepts before there is a parser: objects, then relations, and last of all metaconcepts.

Their questions are so short that only one or two sketches can give an answer of the right type. The likelihood of the
answer is summed over those, and back-propagated through the executor.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from nscl_nl.learning.paper.course import Course, Lesson, View, grouped, is_about_words
from nscl_nl.learning.paper.rounds import Round, drawn
from nscl_nl.learning.paper.trial import Trial
from nscl_nl.parsers.learned.grammar import Type, sketches
from nscl_nl.parsers.learned.words import Kind

IMAGES = 12  # In a step that trains the encoder, with all of their questions.
QUESTIONS = 384  # In a step that does not.
OBJECT_RATE, RELATION_RATE, METACONCEPT_RATE = 3e-3, 5e-3, 2e-2
NEW_WORD_RATE = 1e-3  # Low, so that what the encoder knew survives a few images.
GROWING_SHARE = (
    0.15  # Of a stage, over which ever fuller scenes are let in. A word is tied most easily in a sparse one.
)
FIRST_SHARE = 0.12  # Of the scenes, the sparsest, with which it starts.
# Beyond this loss, a question's gradient fades. It is then likelier that the detector missed an object, which no
# change to the concepts could mend.
DOUBTED_LOSS = 3.0


def _links(lesson: Lesson) -> int:
    return lesson.signature.count(Kind.RELATIONS) + lesson.signature.count(Kind.SUPERLATIVES)


def is_about_objects(lesson: Lesson) -> bool:
    """Yes and no are left out, since "is there a cube" and "no cubes" cannot yet be told apart."""
    return lesson.answer_type is not Type.TRUTH and lesson.signature.count(Kind.OBJECTS) == 1 and not _links(lesson)


def is_about_relations(lesson: Lesson) -> bool:
    return lesson.answer_type is not Type.TRUTH and lesson.signature.count(Kind.OBJECTS) <= 2 and _links(lesson) == 1


def likelihoods(view: View, lessons: Iterable[Lesson]) -> Tensor:
    """Log-likelihoods, in no particular order."""
    found = []
    for (answer_type, signature), alike in grouped(lessons, lambda each: (each.answer_type, each.signature)).items():
        trial = Trial(view, alike)
        found.append(torch.stack([trial.explained(each) for each in sketches(answer_type, signature)]).logsumexp(0))
    return torch.cat(found).clamp(max=0)


def robust_loss(log_likelihoods: Tensor) -> Tensor:
    return (DOUBTED_LOSS * torch.log1p(-log_likelihoods / DOUBTED_LOSS)).mean()


def share_explained(course: Course, lessons: Sequence[Lesson]) -> float:
    """In percent: the questions whose answer some sketch makes likelier than not."""
    view = course.recall(lesson.image for lesson in lessons)
    return 100 * float((likelihoods(view, lessons).exp() > 0.5).float().mean())


def encoder_parameters(course: Course) -> list[nn.Parameter]:
    return [*course.weights.perception.encoder.parameters(), *course.weights.concepts.object_parameters()]


def _object_loss(course: Course, by_image: dict[int, list[Lesson]], images: Sequence[int]) -> Tensor:
    chosen = drawn(images, IMAGES)
    return robust_loss(likelihoods(course.look(chosen), (lesson for image in chosen for lesson in by_image[image])))


def teach_objects(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    by_image = grouped(lessons, lambda lesson: lesson.image)
    sparsest_first = sorted(by_image, key=lambda image: course.scenes[image].detections)

    def loss_at(progress: float) -> Tensor:
        allowed = max(IMAGES, round(len(by_image) * (FIRST_SHARE + progress / GROWING_SHARE)))
        return _object_loss(course, by_image, sparsest_first[:allowed])

    course.weights.perception.encoder.train()
    loss = part.descend(encoder_parameters(course), OBJECT_RATE, loss_at)
    course.weights.perception.encoder.eval()
    return loss


def teach_new_words(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    """The encoder's batch statistics stay as they are, since a few images would skew them."""
    by_image = grouped(lessons, lambda lesson: lesson.image)
    images = list(by_image)
    return part.descend(encoder_parameters(course), NEW_WORD_RATE, lambda _: _object_loss(course, by_image, images))


def frozen_loss(course: Course, lessons: Sequence[Lesson]) -> Tensor:
    return robust_loss(likelihoods(course.recall(lesson.image for lesson in lessons), lessons))


def teach_relations(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    by_image = list(grouped(lessons, lambda lesson: lesson.image).values())
    images = max(1, QUESTIONS * len(by_image) // len(lessons))

    def loss_at(_: float) -> Tensor:
        return frozen_loss(course, [lesson for asked in drawn(by_image, images) for lesson in asked])

    return part.descend(course.weights.concepts.relation_parameters(), RELATION_RATE, loss_at)


def teach_metaconcepts(course: Course, lessons: Sequence[Lesson], part: Round) -> float:
    assert all(map(is_about_words, lessons))
    percepts, metaconcepts = course.recall(range(len(course.scenes))).percepts, course.weights.concepts.metaconcepts
    metaconcepts.observe(percepts.fits[percepts.present.exp() > 0.5])
    return part.descend(
        metaconcepts.parameters(), METACONCEPT_RATE, lambda _: frozen_loss(course, drawn(lessons, QUESTIONS))
    )
