import math

from nscl_nl.parsers.english.ranker_training import fit


def test_a_ranker_learns_which_feature_marks_the_right_option():
    examples = [([("near", "seen"), ("far", "seen")], {0}), ([(), ("far",), ("near",), ("near", "seen")], {2, 3})]
    ranker = fit(examples * 50, rate=0.3)
    assert math.exp(ranker.log_probabilities([("far",), ("near",)])[1]) > 0.9
