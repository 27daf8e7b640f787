"""Whole searches: chains, earlier studies, row order, and simulated and real labelled sets."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.duplicates import pairs, scores
from benchmarks.simulated_searches import simulated_search
from crowdtally.citations.duplicates.matching import match_records
from crowdtally.citations.duplicates.profiles import FIELDS

SPARSE = dict.fromkeys(FIELDS, "") | {
    "title": "Early walking after hip surgery in frail adults",
    "authors": "Okafor, C.; Rao, S.",
    "year": "2014",
}
ARTICLE = SPARSE | {"journal": "Geriatric Surgery", "volume": "22", "pages": "231-239"}
ELSEWHERE = SPARSE | {"journal": "Age and Mobility", "volume": "8", "pages": "41"}


def match(*records, **known):
    return match_records(pl.DataFrame(records), **known)


def test_a_sparse_record_joins_the_one_paper_that_it_fits():
    assert match(ARTICLE, SPARSE).study == [0, 0]


def test_a_sparse_record_that_fits_two_papers_joins_neither():
    found = match(ARTICLE, SPARSE, ELSEWHERE, SPARSE)
    assert found.study == [0, 1, 2, 1]
    assert found.doubtful.height == 3


def test_a_record_without_a_pmid_does_not_bridge_two_that_differ_in_theirs():
    found = match(ARTICLE | {"pmid": "1"}, ARTICLE, ARTICLE | {"pmid": "2"})
    assert found.study[0] != found.study[2]
    assert found.doubtful.height == 1


def test_earlier_studies_are_neither_split_nor_joined():
    other = ARTICLE | {"title": "Gout in Malta", "pages": "5-9", "authors": "Borg, M."}
    found = match(ARTICLE, other, ARTICLE, ARTICLE, other, studies=[7, 7, 9])
    assert found.study[:3] == [0, 0, 2]
    assert found.study[3] in (0, 2)
    assert found.study[4] == 0
    assert found.doubtful.height == 1
    assert min(found.joined["second"].min(), found.doubtful["second"].min()) >= 3


def test_pairs_kept_apart_are_not_joined_through_a_third_nor_asked_again():
    found = match(ARTICLE, ARTICLE, ARTICLE, apart=[(0, 2)])
    assert found.study[0] != found.study[2]
    assert len(set(found.study)) == 2
    assert found.doubtful.is_empty()


def test_a_person_may_join_what_the_rules_would_not():
    found = match(ARTICLE, ELSEWHERE, ARTICLE, ELSEWHERE, together=[(0, 1)])
    assert found.study == [0, 0, 0, 0]


def test_an_article_stands_for_its_study_before_a_page_about_it():
    found = match(ARTICLE | {"pages": "870-870", "doi": "10.5555/1"}, ARTICLE)
    assert found.study == [0, 0]
    assert found.fullness[1] > found.fullness[0]


def test_no_records_and_no_fields():
    assert match_records(pl.DataFrame(schema={"title": pl.String})).study == []
    assert match_records(pl.DataFrame({"other": [1, 2]})).study == [0, 1]


def test_many_copies_are_one_study_and_many_editorials_are_not():
    editorials = [ARTICLE | {"title": "Editorial", "pages": str(n)} for n in range(300, 900)]
    found = match(*[ARTICLE] * 2_000, *editorials, *editorials)
    assert found.study == [0] * 2_000 + [*range(2_000, 2_600)] * 2
    assert found.doubtful.is_empty()


@pytest.fixture(scope="module")
def search():
    return simulated_search(1_500, seed=7)


def test_a_simulated_search_with_look_alikes(search):
    found = scores(search, search["paper"])
    assert found["found"] > 0.97
    assert found["wrong"] <= 0.002 * found["true pairs"]
    assert found["missed but doubtful"] >= 0.8 * found["missed"]
    assert found["doubtful pairs"] < 0.05 * search.height


def test_the_order_of_rows_changes_nothing(search):
    def outcome(records):
        found, ids = match_records(records), records["id"].to_list()
        joined = {frozenset((ids[a], ids[b])) for a, b in pairs(found.study)}
        study = [
            min(i for i, s in zip(ids, found.study, strict=True) if s == t) for t in found.study
        ]
        asked = {(frozenset((study[a], study[b])), why) for a, b, why, _ in found.doubtful.rows()}
        return joined, asked

    assert outcome(search) == outcome(search.sample(fraction=1, shuffle=True, seed=1))


def test_blocking_loses_nothing_against_judging_every_pair(monkeypatch):
    records = simulated_search(120, seed=3)
    blocked = match_records(records).study

    def every_pair(profiles):
        first, second = (profiles.select(pl.col("row").alias(n)) for n in ("first", "second"))
        return first.join(second, how="cross").filter(pl.col("first") < pl.col("second"))

    monkeypatch.setattr("crowdtally.citations.duplicates.matching.candidate_pairs", every_pair)
    assert match_records(records).study == blocked


ODD = st.text("aZé中Ω09 -–.,:;()[]|=/<>&\\\n\0²٣", max_size=25) | st.sampled_from(
    ["9" * 30, "0", "|"]
)


@settings(max_examples=15)
@given(st.lists(st.fixed_dictionaries(dict.fromkeys(FIELDS, ODD)), min_size=1, max_size=6))
def test_any_text_in_any_field_is_matched_without_an_error(records):
    sharing = [record | {"pmid": "5"} for record in records]
    found = match(*records, *sharing, *records)
    assert all(found.study[first] == first <= row for row, first in enumerate(found.study))
    assert found.joined.height == len(found.study) - len(set(found.study))


@pytest.mark.parametrize(
    ("name", "found", "wrong"), [("stroke", 0.995, 1), ("haematology", 0.85, 3)]
)
def test_real_searches(real_data, name, found, wrong):
    records, truth = (
        pl.read_csv(real_data / "duplicates" / name / file, infer_schema=False)
        for file in ("records.csv", "truth.csv")
    )
    result = scores(records, records.join(truth, on="id", maintain_order="left")["study"])
    assert result["found"] >= found
    assert result["wrong"] <= wrong
