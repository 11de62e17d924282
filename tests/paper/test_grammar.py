import pytest
import torch

from nscl_nl.errors import UserError
from nscl_nl.learning.paper.training import read_words
from nscl_nl.parsers.language import program as p
from nscl_nl.parsers.learned.grammar import NO_SLOT, RULES, Draft, Type, program_of, sketches, ways
from nscl_nl.parsers.learned.network import SequenceToTree
from nscl_nl.parsers.learned.words import CLEVR_WORDS, ConceptWords, Form, Kind

WORDS = read_words(CLEVR_WORDS)
OBJECTS, RELATIONS, ATTRIBUTES, SUPERLATIVES, METACONCEPTS = Kind
SIGNATURES = [
    (OBJECTS,),
    (OBJECTS, OBJECTS, METACONCEPTS),
    (OBJECTS, OBJECTS, RELATIONS, SUPERLATIVES),
    (OBJECTS, OBJECTS, OBJECTS, RELATIONS, ATTRIBUTES),
    (OBJECTS, OBJECTS, OBJECTS, RELATIONS, RELATIONS),
]


def finished(draft):
    if not draft.gaps:
        return [draft.choices]
    assert draft.options(), "A dead end."
    return [sketch for choice in draft.options() for sketch in finished(draft.then(choice))]


def test_concept_words_enter_by_their_type():
    sentence = WORDS.read("How big is the big red ball to the left of the cubes made of the same material?")
    assert " ".join(sentence.form.tokens) == (
        "<attributes> is the <objects> <relations> the <objects> <attributes> the same <repeated>"
    )
    assert sentence.slots == (("big", "red", "ball"), ("cube",), ("left of",), ("size",), ("material",))
    assert WORDS.read("What color is the cube?").form == WORDS.read("what SHAPE is the tiny shiny thing").form


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        ({"nouns": {}}, "not 'nouns'"),
        ({"objects": {"cube": ["block"], "block": []}}, "'block' twice"),
        ({"superlatives": {"best": []}}, "not 'best'"),
    ],
)
def test_a_bad_list_of_words_is_refused(listing, cause):
    with pytest.raises(UserError, match=cause):
        ConceptWords(listing)


@pytest.mark.parametrize("signature", SIGNATURES)
def test_every_sketch_is_well_typed_and_uses_each_slot_once(signature):
    written, slots = finished(Draft.start(signature)), [(p.Slot(number),) for number in range(len(signature))]
    assert len(set(written)) == ways((Type.PROGRAM,), signature)
    for sketch in written:
        assert sorted(choice.slot for choice in sketch if choice.slot != NO_SLOT) == list(range(len(signature)))
        assert isinstance(program_of(sketch, slots), p.Program)


@pytest.mark.parametrize("signature", SIGNATURES)
def test_the_search_misses_only_mirror_images(signature):
    searched = sketches(Type.PROGRAM, signature)
    assert set(searched) <= set(finished(Draft.start(signature)))
    mirrors = sum(2 ** sum(RULES[choice.rule].in_order for choice in sketch) for sketch in searched)
    assert mirrors == ways((Type.PROGRAM,), signature)


@pytest.mark.parametrize("signature", SIGNATURES)
def test_the_network_shares_all_probability_among_the_grammars_sketches(signature):
    torch.manual_seed(0)
    network, form = SequenceToTree(["is"]).eval(), Form(("is", *(kind.token for kind in reversed(signature))))
    written = finished(Draft.start(signature))
    with torch.no_grad():
        log_p = dict(zip(written, network([form] * len(written), written).tolist(), strict=True))
    assert torch.tensor(list(log_p.values())).exp().sum() == pytest.approx(1, abs=1e-4)
    for found in (*network.decode([form], beam=3), *network.decode([Form((OBJECTS.token,)), form], sample=True)[1:]):
        assert found
        assert [score for _, score in found] == pytest.approx([log_p[sketch] for sketch, _ in found], abs=1e-4)
