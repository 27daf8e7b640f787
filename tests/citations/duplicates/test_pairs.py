"""Pairs of invented records, each with one way in which databases differ or papers look alike."""

import polars as pl
import pytest

from crowdtally.citations.duplicates.matching import match_records

TITLE = "Early walking after hip surgery in frail adults: a randomised trial"
PAPER = {
    "title": TITLE,
    "authors": "Müller, Anna; de Vries, Joost; Okafor, Chidi",
    "year": "2014",
    "journal": "Journal of Geriatric Surgery",
    "volume": "22",
    "issue": "3",
    "pages": "231-239",
    "doi": "",
    "pmid": "",
    "abstract": "",
}
ABSTRACT = "We asked whether walking on the first day shortens the stay in hospital. " * 3
OTHER_ABSTRACT = "Delirium was scored twice daily by nurses blind to allocation, for one week. " * 3
UNPAGED = {"pages": ""}
ONE_PAGE = {"pages": "S41", "issue": "Suppl 2"}
UNPLACED = {"volume": "", "issue": "", "pages": ""}
DOI = {"doi": "10.5555/jgs.2014.7"}
STRANGERS = {"authors": "Lindqvist, P.; Rao, S."}
COCHRANE = {"journal": "Cochrane Database Syst Rev", "volume": "", "pages": "CD004321"}


def verdict(ours, theirs):
    """How two variants of the paper are judged, which must not depend on their order."""
    verdicts = set()
    for rows in ([ours, theirs], [theirs, ours]):
        found = match_records(pl.DataFrame([PAPER | row for row in rows]))
        joined = found.study == [0, 0]
        verdicts.add("joined" if joined else "doubtful" if found.doubtful.height else "apart")
    (only,) = verdicts
    return only


RESPELT = {
    "case": {"title": TITLE.upper() + "."},
    "American": {"title": TITLE.replace("ised", "ized")},
    "slip": {"title": TITLE.replace("surgery", "surgrey")},
    "markup": {"title": TITLE.replace("hip", "<i>hip</i>")},
    "review note": {"title": f"{TITLE}. [Review] [58 refs]"},
    "translated": {"title": f"[{TITLE}]. [German]"},
    "erratum note": {"title": f"{TITLE}.[Erratum appears in J Geriatr Surg. 2014;22(5):400]"},
    "initials": {"authors": "Muller A, de Vries J, Okafor C"},
    "given names first": {"authors": "Anna Mueller and Joost De Vries and Chidi Okafor"},
    "capitals": {"authors": "MULLER A; DEVRIES J; OKAFOR C"},
    "R's missing value": {"journal": "NA", "authors": "NA"},
    "et al": {"authors": "Müller, A. et al."},
    "abbreviated": {"journal": "J Geriatr Surg", **UNPLACED},
    "acronym": {"journal": "JGS", **UNPLACED},
    "journal's subtitle": {"journal": "Journal of geriatric surgery : official organ", **UNPLACED},
    "online first": {"year": "2013", **UNPLACED},
    "paged from 1": {"year": "2013", **UNPLACED, "pages": "1-9"},
    "pages as a date": {"pages": "12-Mar"},
    "issue as a date": {"issue": "01-Feb"},
    "volume as issue": {"volume": "", "issue": "22"},
}


@pytest.mark.parametrize("change", RESPELT.values(), ids=RESPELT)
def test_a_respelt_record_is_joined_even_without_pages(change):
    assert verdict({}, UNPAGED | change) == "joined"


JOINED = {
    "short last page": ({"title": "[Walking soon after hip operations]"}, {"pages": "231-9"}),
    "no subtitle": ({}, {"title": TITLE.split(":")[0]}),
    "no abstract": ({"abstract": "Fell."}, {"abstract": "[No abstract available]", **UNPAGED}),
    "no title": ({}, {"title": ""}),
    "slip in the first page": ({}, {"pages": "230-239"}),
    "slip in the volume": ({}, {"volume": "23"}),
    "group as author": ({}, {"authors": "EARLYWALK Collaborators"}),
    "Greek letter": (
        {"title": "TNF-α and IL-6 in sepsis"},
        {"title": "TNF-alpha and IL6 in sepsis", **UNPAGED},
    ),
    "Roman number": ({"title": f"{TITLE}, phase II"}, {"title": f"{TITLE}, phase 2", **UNPAGED}),
    "Chinese": (
        {"title": "髋部手术后早期行走的随机试验"},
        {"title": "髋部手术后早期行走的随机试验。", **UNPAGED},
    ),
    "Cyrillic": (
        DOI,
        {"title": "Ранняя ходьба после операции на бедре", "authors": "Мюллер А", **DOI},
    ),
    "DOI as a link": (
        DOI,
        {"doi": "https://doi.org/10.5555/JGS.2014.7", "year": "2011", **UNPLACED},
    ),
    "only a DOI": (DOI, dict.fromkeys(PAPER, "") | DOI),
    "PMID": ({"pmid": "123"}, {"pmid": "123", "title": "Frühes Gehen", "year": "", **UNPLACED}),
    "new publisher's DOI": (DOI, {"doi": "10.7777/0042"}),
    "only the abstract": (
        {"abstract": ABSTRACT},
        dict.fromkeys(PAPER, "") | {"abstract": ABSTRACT},
    ),
    "article number": (
        {"pages": "e43268"},
        {"pages": "43268", "title": "Walking after hip surgery"},
    ),
    "one editorial": ({"title": "Editorial"}, {"title": "EDITORIAL", "pages": "231-9"}),
    "one Cochrane version": (COCHRANE, COCHRANE | {"volume": "2014", "pages": ""}),
    "listed twice": (ONE_PAGE, ONE_PAGE | {"pages": "S90"}),
    "unmarked short form": ({}, {"issue": "9", "pages": "870-870"}),
    "one correction": (
        {"title": f"Erratum: {TITLE}", "pages": "400"},
        {"title": f"{TITLE} (vol 22, pg 231, 2014)", "pages": "400-400"},
    ),
}


@pytest.mark.parametrize("pair", JOINED.values(), ids=JOINED)
def test_records_of_one_paper_are_joined(pair):
    assert verdict(*pair) == "joined"


def both(shared, ours, theirs):
    return shared | {"title": ours}, shared | {"title": theirs}


DOUBTFUL = {
    "abstract and article": ({}, {"journal": "Age and Mobility", "volume": "8", **ONE_PAGE}),
    "abstract in the same volume": ({}, ONE_PAGE),
    "unpaged abstract": ({}, {"journal": f"{PAPER['journal']}.Conference: Oslo", **UNPLACED}),
    "two meetings": (ONE_PAGE, ONE_PAGE | {"journal": "Age and Mobility", "volume": "8"}),
    "two years' meetings": (UNPLACED, UNPLACED | {"year": "2015"}),
    "two short abstracts": (
        UNPLACED | {"abstract": "It rose in spring."},
        UNPLACED | {"abstract": "Our last word."},
    ),
    "two PMIDs": ({"pmid": "123"}, {"pmid": "124"}),
    "short form with its own DOI": (DOI, {"pages": "870-870", "doi": "10.5555/jgs.2014.90"}),
    "preprint": ({}, {"journal": "medRxiv", **UNPLACED}),
    "Cochrane update": (COCHRANE, COCHRANE | {"year": "2015"}),
    "Cochrane DOIs": (
        COCHRANE | {"doi": "10.1002/1.CD4321.pub2"},
        COCHRANE | {"doi": "10.1002/1.CD4321.pub3"},
    ),
    "parts on one page": both(ONE_PAGE, f"{TITLE}. Part I", f"{TITLE}. Part II"),
    "joints on one page": both(ONE_PAGE, TITLE, TITLE.replace("hip", "knee")),
    "one DOI for a supplement": both(ONE_PAGE | DOI, TITLE, TITLE.replace("frail", "obese")),
    "negation": both(UNPAGED, f"{TITLE} of typical cases", f"{TITLE} of atypical cases"),
    "protocol without pages": ({}, {"title": f"{TITLE}: study protocol", **UNPAGED}),
    "reply on its letter's page": both({"pages": "88"}, TITLE, f"{TITLE} - Reply"),
    "two abstracts on one page": (
        ONE_PAGE | {"abstract": ABSTRACT},
        ONE_PAGE | {"abstract": OTHER_ABSTRACT, "title": f"{TITLE}: effects on delirium"},
    ),
}


@pytest.mark.parametrize("pair", DOUBTFUL.values(), ids=DOUBTFUL)
def test_near_cases_are_left_to_a_person(pair):
    assert verdict(*pair) == "doubtful"


APART = {
    "erratum": ({}, {"title": f"Correction to: {TITLE}", "pages": "400-400"}),
    "unpaged erratum": ({}, {"title": f"Erratum: {TITLE}", **UNPAGED}),
    "comment": ({}, {"title": f"Re: {TITLE}", **UNPLACED}),
    "letter": ({}, STRANGERS | {"pages": "500-501"}),
    "parts": ({"title": f"{TITLE}. Part 1"}, {"title": f"{TITLE}. Part 2", "pages": "240-251"}),
    "later edition": ({}, {"year": "2019", "volume": "27"}),
    "supplement's DOI": (DOI | ONE_PAGE, DOI | ONE_PAGE | STRANGERS | {"title": "Gout in Malta"}),
    "two editorials": (
        {"title": "Editorial"},
        {"title": "Editorial", "issue": "4", "pages": "301"},
    ),
    "bare headings": both(dict.fromkeys(PAPER, ""), "Letter to the editor", "Letter to the editor"),
    "empty records": both(dict.fromkeys(PAPER, ""), "", ""),
    "same pages by chance": ({}, STRANGERS | {"title": "Gout in Malta", "journal": "Rheuma"}),
}


@pytest.mark.parametrize("pair", APART.values(), ids=APART)
def test_different_papers_are_not_even_asked_about(pair):
    assert verdict(*pair) == "apart"


@pytest.mark.parametrize(
    "titles",
    [
        (
            "[Correction of spinal deformity in frail adults]",
            "The correction of spinal deformity in frail adults",
        ),
        ("Walking and recovery: the dose-response", "Walking and recovery: the dose response"),
    ],
)
def test_a_title_with_the_words_of_a_notice_is_not_one(titles):
    assert verdict(*both(UNPAGED, *titles)) == "joined"


def test_reasons_name_what_is_the_same_and_what_is_not():
    found = match_records(
        pl.DataFrame(
            [
                PAPER,
                PAPER | UNPAGED | {"issue": ""},
                PAPER | ONE_PAGE | {"year": "2015", "volume": "23"},
            ]
        )
    )
    assert found.joined.rows() == [(0, 1, "Same title, authors, year, journal and volume", 1.0)]
    reason = found.doubtful["reason"].item()
    assert reason.startswith("Same title, authors and journal, but not the same year")


def trials_in(shared, *groups):
    return both(shared, *(f"Early walking after surgery in {group}: a trial" for group in groups))


OPPOSITE = [
    ("CD4+ patients", "CD4- patients"),
    ("CD4+ T-cell loss", "CD4- T-cell loss"),
    ("ER+ cancer", "ER− cancer"),
    ("ER+", "ER–"),
    ("ER(+) cancer", "ER (-) cancer"),
    ("ER<sup>+</sup> cancer", "ER⁻ cancer"),
    ("ER+ cancer", "ER-negative cancer"),
    ("ER+/HER2- cancer", "ER-/HER2+ cancer"),
    ("ER+ and HER2+ cancer", "ER- and HER2+ cancer"),
    ("CD4+CD8+ lymphoma", "CD4-CD8+ lymphoma"),
    ("Cfh+/- mice", "Cfh-/- mice"),
    ("people aged >65", "people aged <65"),
    ("people aged ≥ 65", "people aged &lt;65"),
    ("people aged > or = 65", "people aged under 65"),
    ("people on 1.5 mg", "people on 15 mg"),
    ("people on 12,5 mg", "people on 1·25 mg"),
    ("people on 0.5 mg", "people on 5 mg"),
]


@pytest.mark.parametrize("place", [UNPLACED, ONE_PAGE | DOI], ids=["unplaced", "supplement"])
@pytest.mark.parametrize("groups", OPPOSITE, ids=" or ".join)
def test_titles_with_opposite_signs_are_not_joined(groups, place):
    assert verdict(*trials_in(place, *groups)) != "joined"


def test_a_sign_counts_when_one_title_lacks_the_subtitle():
    titles = "Early walking in ER+ cancer: a trial", "Early walking in ER- cancer"
    assert verdict(*both(ONE_PAGE, *titles)) == "doubtful"


ONE_SIGN = [
    ("CD4+ patients", "CD4 patients"),
    ("CD4+ patients", "CD4(+) patients"),
    ("CD4+ T cell loss", "CD4-T-cell loss"),
    ("ER− cancer", "ER- cancer"),
    ("ER+/HER2− cancer", "ER+/HER2 cancer"),
    ("ER+ and ER- cancer", "ER and ER- cancer"),
    ("ER+, HER2- cancer", "ER-positive, HER2-negative cancer"),
    ("CD4+ and CD8+ lymphoma", "CD4- and CD8-positive lymphoma"),
    ("people on aspirin + heparin", "people on aspirin plus heparin"),
    ("people aged >65", "people aged 65"),
    ("people aged <65", "people aged under 65"),
    ("people aged ≥65", "people aged >or=65"),
    ("people aged ≥65", "people aged greater than or equal to 65"),
    ("people on 1.5 mg", "people on 1,5 mg"),
    ("people on 1.5 mg", "people on 1 5 mg"),
    ("people on 1·5 mg", "people on 1 center dot 5 mg"),
    ("1,200 people", "1200 people"),
]


@pytest.mark.parametrize("groups", ONE_SIGN, ids=" or ".join)
def test_a_sign_that_is_dropped_or_spelt_out_parts_nothing(groups):
    assert verdict(*trials_in(UNPLACED, *groups)) == "joined"


def registered(*numbers):
    return [UNPLACED | {"abstract": f"{ABSTRACT * 4}Registration: {n}."} for n in numbers]


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        (("NCT01111111", "NCT02222222"), "doubtful"),
        (("ISRCTN11111111", "isrctn 22222222"), "doubtful"),
        (("EudraCT 2011-001111-11", "EUCTR2011-002222-22-DE"), "doubtful"),
        (("NCT01111111", "NCT 01111111"), "joined"),
        (("NCT01111111", "NCT02222222 and NCT01111111"), "joined"),
        (("NCT01111111", "ISRCTN22222222"), "joined"),
        (("NCT01111111", "none"), "joined"),
    ],
)
def test_two_numbers_in_one_register_are_two_trials(numbers, expected):
    assert verdict(*registered(*numbers)) == expected


def test_a_record_without_a_number_does_not_bridge_two_trials():
    rows = registered("NCT01111111", "none", "NCT02222222")
    found = match_records(pl.DataFrame([PAPER | row for row in rows]))
    assert found.study[0] != found.study[2]


UNRELATED = {"title": "Vitamin D and falls in nursing homes: a randomised trial"}
GERMAN = "Frühes Gehen nach Hüftoperationen bei gebrechlichen Erwachsenen"
ONLY_A_PMID = UNPLACED | {"pmid": "12", "journal": ""}


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({}, UNRELATED, "doubtful"),
        ({}, {"title": "Gout in Malta"}, "doubtful"),
        (ONLY_A_PMID, ONLY_A_PMID | UNRELATED, "doubtful"),
        ({"pmid": "12"}, UNPLACED | UNRELATED | {"pmid": "12", "year": "1996"}, "doubtful"),
        (ONLY_A_PMID, ONLY_A_PMID | STRANGERS | {"title": ""}, "doubtful"),
        ({}, {"title": GERMAN}, "doubtful"),
        ({"title": f"[{TITLE}]"}, {"title": GERMAN}, "joined"),
        (ONLY_A_PMID | {"title": f"[{TITLE}]"}, ONLY_A_PMID | {"title": GERMAN}, "joined"),
        ({"abstract": ABSTRACT}, {"title": GERMAN, "abstract": ABSTRACT}, "joined"),
        ({}, {"title": "Ранняя ходьба после операции на бедре"}, "joined"),
        ({}, {"title": "Frail adults who walk early after operations on the hip"}, "joined"),
    ],
)
def test_a_place_or_a_pmid_joins_translations_but_not_unrelated_titles(ours, theirs, expected):
    assert verdict(ours, theirs) == expected
