"""Finding keywords, whatever their case and accents."""

import pytest
from pydantic import ValidationError

from crowdtally.data.keywords import Keywords


def found(text, include=(), exclude=()):
    places = Keywords(include=include, exclude=exclude).find(text)
    return [("+" if side == "include" else "-") + text[start:end] for start, end, side in places]


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        ("rat", "Rat, rats, a rate and a brat. RAT", ["Rat", "RAT"]),
        ("rat", "rat rat rat", ["rat"] * 3),
        ("random*", "Randomised, not nonrandom: random", ["Randomised", "random"]),
        ("sjogren", "😀 Sjögren, SJØGREN, Sjo\u0308gren", ["Sjögren", "SJØGREN", "Sjo\u0308gren"]),
        ("Ménière", "İ ß meniere's", ["meniere"]),
        ("back pain", "Back-pain, back\n pain, back. Pain", ["Back-pain", "back\n pain"]),
        ("low-back", "low back", ["low back"]),
        ("randomi* trial*", "randomized trials", ["randomized trials"]),
        ("fibrosis", "cystic ﬁbrosis", ["ﬁbrosis"]),
        ("糖尿", "二型糖尿病", ["糖尿"]),
        ("CD4+ (a.b)", "cd4+ (a.b) cd44 (axb)", ["cd4+ (a.b)"]),
        ("rat", "", []),
    ],
)
def test_a_keyword_is_found_as_whole_words(keyword, text, expected):
    assert found(text, [keyword]) == [f"+{words}" for words in expected]


def test_of_two_that_overlap_the_earlier_wins_and_then_the_longer():
    text = "A non-randomised trial protocol, and a randomised trial"
    assert found(text, ["random*", "trial"], ["non-random*", "trial protocol"]) == [
        *("-non-randomised", "-trial protocol", "+randomised", "+trial")
    ]


@pytest.mark.parametrize("keyword", ["*", "-", "*itis", "ra*om", "random *", "a**", " "])
def test_a_keyword_that_would_not_find_what_it_seems_to_is_refused(keyword):
    with pytest.raises(ValidationError):
        Keywords(include=[keyword])


def test_keywords_on_one_line_are_parted_at_commas():
    typed = Keywords(include=["eculizumab, Soliris;PNH,", "2,4-D", "back pain"])
    assert typed.include == ("eculizumab", "Soliris", "PNH", "2,4-D", "back pain")
