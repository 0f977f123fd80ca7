import pytest

from handrail.effects.programs.patterns import regex


@pytest.mark.parametrize("part", ["a?", "a{0,1}", "(a|a)", "a*"])
def test_a_pattern_with_too_many_ways_to_match_is_not_tried(part):
    assert regex(part * 40 + "c", "extended") is None
    assert regex(part * 3 + "c", "extended").search("aaac")
