"""Only a search is matched, and one that an older crowdtally added is not counted again."""

import pytest

from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.records.decisions import decide
from crowdtally.campaign.records.sources import list_sources
from crowdtally.data.items import Item
from tests.campaign.helpers import SCREENING, on_both
from tests.campaign.searches import assert_adds_up, live, look_alike, pairs_in, paper, search
from tests.campaign.test_adding import contents, written
from tests.campaign.test_adding_searches import counts

pytestmark = pytest.mark.filterwarnings("ignore::crowdtally.errors.CrowdtallyWarning")

TASKS = {
    "spans": {},
    "labels": {"questions": [{"name": "q", "text": "?", "choices": ["A", "B", "C"]}]},
    "screening": {"questions": SCREENING},
}


def near_copies(folder, header, more):
    """Three rows with one title, of which two have one body."""
    title, body = paper(1)["title"], paper(1)["abstract"]
    lines = (f"n{n},{title},{body} {end},{more}\n" for n, end in enumerate(("up", "up", "down")))
    return written(folder / "rows.csv", f"id,title,{header}\n" + "".join(lines))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("header", "more", "is_search"),
    [
        ("text,author,year", "Ann Smith,2020", False),
        ("text,author,year,source", "Ann Smith,2020,Daily Grain", False),
        ("text,author,year,doi", "Ann Smith,2020,", False),
        ("text,author,year,doi", "Ann Smith,2020,10.5555/1", True),
        ("text,author,year,journal", "Ann Smith,2020,Gut", True),
        ("abstract,author,year", "Ann Smith,2020", True),
    ],
)
def test_rows_are_joined_only_in_a_screening_of_papers(
    make, tmp_path, task, header, more, is_search
):
    campaign = make([], **TASKS[task])
    add_items(campaign, near_copies(tmp_path, header, more))
    assert len(live(campaign)) == (1 if is_search and task == "screening" else 3)


@pytest.mark.parametrize("task", ["spans", "labels"])
def test_outside_a_screening_only_identical_citations_are_joined(make, tmp_path, task):
    campaign = make([], **TASKS[task])
    add_items(campaign, search(tmp_path, "a", [paper(1), paper(2), paper(3, abstract="")]))
    longer = paper(2, abstract=paper(2)["abstract"] + " More.")
    added = add_items(campaign, search(tmp_path, "b", [paper(1), longer, paper(3, id="a3")]))
    assert (added.doubtful, added.fuller) == (1, 0)
    assert assert_adds_up(campaign) == [["a1", "b1"], ["a2"], ["a3", "a3"], ["b2"]]


@pytest.fixture
def older(make):
    """It has the items of a search `a`, and neither records nor sources."""
    papers = enumerate(map(paper, range(6)), 1)
    return make([Item(f"a{n}", p["title"], p["abstract"]) for n, p in papers], questions=SCREENING)


@on_both
@pytest.mark.parametrize("order", ["a b", "b a", "ab", "ba"])
def test_an_older_campaigns_file_is_counted_once(older, tmp_path, order):
    found = {"a": map(paper, range(6)), "b": map(paper, range(4, 8))}
    before = live(older)
    for names in order.split():
        added = add_items(older, *(search(tmp_path, name, found[name]) for name in names))
        assert added.duplicates == 2 * ("b" in names)
    assert sorted(counts(older)) == [("a", 6, 0, 0), ("b", 4, 2, 0)]
    assert len(assert_adds_up(older)) == 8 and before.items() <= live(older).items()


def test_another_search_with_some_of_the_same_ids_has_duplicates(older, tmp_path):
    add_items(older, search(tmp_path, "b", [paper(0, id="a1"), paper(9)]))
    assert counts(older) == [("Added earlier", 6, 0, 0), ("b", 2, 1, 0)]


@on_both
def test_decisions_on_older_items_outlast_their_file(older, tmp_path):
    ids, twins = live(older), [look_alike(n, author="", year="") for n in (0, 1)]
    add_items(older, search(tmp_path, "b", [t | {"abstract": "word " * 99} for t in twins]))
    for pair, state in zip(pairs_in(older, "doubtful"), ("joined", "apart"), strict=True):
        decide(older, pair.id, state)
    studies = assert_adds_up(older)
    add_items(older, search(tmp_path, "a", map(paper, range(5))))
    assert assert_adds_up(older) == studies and len(pairs_in(older, "apart")) == 1
    assert [(s.name, s.records) for s in list_sources(older)][::2] == [
        ("Added earlier", 1),
        ("a", 5),
    ]
    (join,) = pairs_in(older, "joined")
    decide(older, join.id, "apart")
    assert len(assert_adds_up(older)) == 8 and ids.items() <= live(older).items()


def test_an_older_file_again_changes_no_item(older, tmp_path):
    before = contents(older)
    lines = ("a{0},{title},{abstract},yes\n".format(n + 1, **paper(n)) for n in range(6))
    add_items(older, written(tmp_path / "a.csv", "id,title,abstract,label\n" + "".join(lines)))
    assert contents(older) == before and counts(older) == [("a", 6, 0, 0)]
