"""The table of outcomes, against what the readings themselves say."""

import csv
from collections import Counter
from itertools import product
from random import Random

import pytest

from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items import review
from crowdtally.campaign.overview import Overview
from crowdtally.campaign.people import roster
from crowdtally.campaign.report import report_html
from crowdtally.campaign.results import outcomes, table
from crowdtally.campaign.work import path, readings
from crowdtally.data.items import Item, Remark
from crowdtally.errors import InputError
from crowdtally.store import items as stored_items
from crowdtally.store import outcome_table
from crowdtally.store import outcomes as stored
from crowdtally.store import search as stored_words
from crowdtally.store.outcome_table import Filter
from tests.campaign.helpers import (
    EXCLUDE,
    INCLUDE,
    SCREENING,
    arrive,
    on_both,
    refusal,
    reopened,
    studies,
    truthfully,
    work,
)

QUESTION = [SCREENING[0] | {"maybe": "Maybe", "reasons": ["Wrong people", "Wrong design"]}]
PAIRS = {"questions": QUESTION, "work": {"policy": "pairs"}, "gold": {"share": 0}}


def screen(campaign, name, votes):
    """Read every item. `votes` has a choice, and perhaps a reason, for each item's text."""
    worker = arrive(campaign, name)
    while (step := path.next_step(campaign, worker)).stage == "reading":
        choice, _, reason = votes[step.text].partition(": ")
        answer = {"answers": {"include": choice}}
        readings.submit(campaign, worker, step.lease, answer, Remark(reason))
    return worker


def rows(campaign, *fields, **chosen):
    found = table.list_items(campaign, Filter(**chosen)).rows
    return [tuple(getattr(row, field) for field in fields) for row in found]


def names(campaign, search):
    return [name for (name,) in rows(campaign, "name", search=search)]


def screened(make):
    campaign = make([Item(name, text=name) for name in "abcde"], **PAIRS)
    first = ["Include", "Include", "Maybe", "Exclude: Wrong design", "Exclude: Wrong design"]
    second = ["Include", "Maybe", "Maybe", "Include", "Exclude"]
    workers = [
        screen(campaign, name, dict(zip("abcde", votes, strict=True)))
        for name, votes in (("one", first), ("two", second))
    ]
    return campaign, workers


@on_both
def test_pairs_settle_what_they_agree_on_and_queue_the_rest(make):
    campaign, _ = screened(make)
    assert rows(campaign, "answer", "settled_by", "reason", "votes", "queued") == [
        ("Include", "readers", "", "2 Include", False),
        ("Include", "readers", "", "1 Include, 1 Maybe", False),
        ("", "", "", "2 Maybe", True),
        ("", "", "", "1 Exclude, 1 Include", True),
        ("Exclude", "readers", "Wrong design", "2 Exclude", False),
    ]
    review.skip(campaign, 3)
    assert [row.name for row in table.queued_items(campaign).rows] == ["d", "c"]
    maybe = {"answers": {"include": "Maybe"}}
    assert refusal(review.set_gold, campaign, 4, maybe, "settled") == "invalid"
    review.set_gold(campaign, 4, EXCLUDE, "settled", remark=Remark("Wrong people"))
    assert rows(campaign, "name", "reason", state="organiser") == [("d", "Wrong people")]
    assert table.queued_items(campaign).total == 1
    review.clear_gold(campaign, 4)
    assert table.queued_items(campaign).total == 2


def test_a_first_vote_is_hidden_from_the_organiser_until_the_second_is_in(make):
    campaign, (_, second) = screened(make)
    roster.block(campaign, second.id, set_aside=True)
    refit(campaign)
    assert set(rows(campaign, "answer", "probability", "votes", "readings")) == {("", None, "", 1)}
    detail = review.item_detail(campaign, 1)
    assert (detail.readings, detail.consensus, detail.counts, detail.withheld) == ([], None, {}, 1)


def test_a_note_that_changed_meanwhile_is_not_overwritten(make):
    campaign, _ = screened(make)
    review.set_gold(campaign, 3, INCLUDE, "settled")
    seen = review.item_detail(campaign, 3).version
    for _ in range(2):
        review.set_gold(campaign, 3, INCLUDE, "settled", seen=seen, remark=Remark(note="Mine"))
    late = {"seen": seen, "remark": Remark(note="Theirs")}
    assert refusal(lambda: review.set_gold(campaign, 3, INCLUDE, "settled", **late))
    assert review.item_detail(campaign, 3).remark.note == "Mine"


def test_a_settled_item_tests_nobody_and_a_gold_one_does(make):
    campaign = make(studies(6), questions=SCREENING, gold={"share": 0.5})
    review.set_gold(campaign, 1, INCLUDE, "settled")
    review.set_gold(campaign, 2, EXCLUDE, "gold")
    seen = {each.text: each.score for each in work(campaign, arrive(campaign), truthfully)}
    assert "regular-0" not in seen and seen["regular-1"] == 1
    assert rows(campaign, "name", "role", state="decided") == [
        ("regular-0", "settled"),
        ("regular-1", "gold"),
    ]


@pytest.fixture
def index(request, monkeypatch):
    """Unless the index of words is asked for, make every search test one item after another."""
    if not request.param:
        monkeypatch.setattr(stored_words, "is_common", lambda db, starts, wanted: bool(starts))


searched_each_way = pytest.mark.parametrize(
    ("database_url", "index"),
    [("sqlite", True), ("sqlite", False), ("postgresql", True)],
    indirect=True,
)


@searched_each_way
def test_a_search_ignores_case_and_accents_and_is_never_a_query(make, index):
    titles = [
        "Sjögren's SYNDROME",
        "Cafe\u0301 au lait",
        "Łódź ΑΣΘΜΑ Straße",
        "糖尿病の研究",
        "NOT or",
    ]
    campaign = make([Item(f"n{n}", title) for n, title in enumerate(titles)], **PAIRS)
    for search, found in {
        "sjogren syndr": ["n0"],
        "SJÖGREN’S": ["n0"],
        "café": ["n1"],
        "lodz άσθμα strasse": ["n2"],
        "尿病": ["n3"],
        "NOT OR": ["n4"],
        "n1": ["n1"],
        "cafe sjogren": [],
        "yndrome": [],
        "la": [],
        "au": ["n1"],
        "\"' * & | ! : \\ \0 %": [],
        "lait" + "x" * 5000: [],
    }.items():
        assert names(campaign, search) == found, search[:20]


def test_only_a_search_that_many_items_match_passes_over_the_index(make):
    texts = ["trial " + "odd " * (n % 3 == 0) + "rare" * (n % 97 == 0) for n in range(200)]
    campaign = make([Item(f"n{n}", text=text) for n, text in enumerate(texts)], **PAIRS)
    outcomes.catch_up(campaign)
    with campaign.database.read() as db:
        for word, wanted, expected in [
            ("trial", 20, True),
            ("trial", 100, False),
            ("odd", 2, True),
            ("odd", 20, False),
            ("rare", 2, False),
            ("absent", 2, False),
        ]:
            assert stored_words.is_common(db, [word], wanted) is expected, (word, wanted)


@searched_each_way
def test_every_view_of_the_table_is_the_plain_sort_of_its_rows(make, index, monkeypatch):
    monkeypatch.setattr(outcome_table, "_FEW", 60)
    random = Random(0)
    items = [
        Item(f"i-{n}", f"{random.choice('ÉeAzÖ')}{n % 7} {'odd' * (n % 2)}", f"i-{n}")
        for n in range(130)
    ]
    campaign = make(items, questions=SCREENING, work={"readings": 2}, gold={"share": 0})
    for limit in 70, 50:
        work(campaign, arrive(campaign), lambda _: random.choice([INCLUDE, EXCLUDE]), limit)
    refit(campaign)
    review.set_gold(campaign, 5, INCLUDE, "settled")

    def listed(chosen, order="added", descending=False):
        pages = [
            table.list_items(campaign, chosen, order, descending=descending, page=n)
            for n in (1, 2, 3)
        ]
        return [row for page in pages[: pages[0].pages] for row in page.rows], pages[0].total

    everything, _ = listed(Filter())
    assert [row.name for row in everything] == [item.name for item in items]
    filters = {
        Filter(): lambda row: True,
        Filter("ODD"): lambda row: "odd" in row.title,
        Filter(answer="Include"): lambda row: row.answer == "Include",
        Filter("odd", state="undecided"): lambda row: "odd" in row.title and not row.settled_by,
        Filter(state="queued"): lambda row: row.queued,
    }
    plain = str.maketrans("ÉAÖ", "eao")
    keys = {
        "added": lambda row: row.id,
        "title": lambda row: row.title.translate(plain).strip(),
        "answer": lambda row: row.answer or None,
        "probability": lambda row: row.probability,
        "readings": lambda row: row.readings,
        "settled_by": lambda row: row.settled_by or None,
    }
    for (chosen, keeps), (order, key), down in product(filters.items(), keys.items(), (0, 1)):
        kept = list(filter(keeps, everything))[:: -1 if down else 1]
        filled = [row for row in kept if key(row) is not None]
        filled.sort(key=lambda row, key=key: (key(row), row.id), reverse=bool(down))
        expected = [row.id for row in filled + [row for row in kept if key(row) is None]]
        found, total = listed(chosen, order, down)
        assert ([row.id for row in found], total) == (expected, len(expected)), (chosen, order)
        assert expected


def test_a_long_list_of_matches_is_counted_only_so_far(make, monkeypatch):
    monkeypatch.setattr(outcome_table, "_COUNTED_AHEAD", 100)
    campaign = make(studies(180), **PAIRS)
    pages = [table.list_items(campaign, Filter("regular"), page=n) for n in (1, 3, 10**30)]
    assert [(page.total, page.is_cut) for page in pages] == [(100, True), *[(180, False)] * 2]


def test_the_download_has_every_chosen_row_and_no_formula(make, tmp_path):
    campaign = make([Item(f"n{n}", f"=SUM({n})", f"n-{n}") for n in range(70)], **PAIRS)
    review.set_gold(campaign, 2, EXCLUDE, "settled", remark=Remark("Wrong design", "a\nnote"))
    table.write_items(campaign, Filter("sum"), "answer", False, tmp_path / "items.csv")
    with (tmp_path / "items.csv").open(encoding="utf-8") as file:
        first, *rest = csv.DictReader(file)
    assert (first["item"], first["title"], first["note"]) == ("n1", "'=SUM(1)", "a\nnote")
    assert (first["settled_by"], first["reason"], len(rest)) == ("organiser", "Wrong design", 69)


@on_both
def test_totals_that_were_kept_up_equal_totals_that_are_made_afresh(make):
    adaptive = {"work": {"policy": "adaptive", "readings": 4}, "gold": {"share": 0.2}}
    campaign, random = make(studies(20, gold=3), questions=SCREENING, **adaptive), Random(1)
    workers = [arrive(campaign) for _ in range(5)]

    def slipping(step):
        return truthfully(step) if random.random() < 0.85 else INCLUDE

    steps = [
        *[lambda: work(campaign, random.choice(workers), slipping, limit=9)] * 6,
        lambda: path.next_step(campaign, random.choice(workers)),
        lambda: refit(campaign),
        lambda: review.set_gold(campaign, random.randint(4, 23), INCLUDE, "settled"),
        lambda: review.clear_gold(campaign, random.randint(4, 23)),
        lambda: roster.block(campaign, workers[0].id, set_aside=True),
        lambda: roster.restore_readings(campaign, workers[0].id),
    ]

    def state():
        seen = Overview(campaign)
        listed = table.list_items(campaign).rows
        assert Counter(row.stage for row in listed if row.stage != "known") == seen.stages
        return listed, seen.summary.counts, seen.reasons, seen.offers, seen.readings_left

    for _ in range(2):
        for step in random.sample(steps, len(steps)):
            step()
            kept_up = state()
            with campaign.database.write() as db:
                stored.clear(db)
            assert state() == kept_up


def test_outcomes_follow_the_settings_and_come_back_from_a_backup(make, tmp_path):
    campaign, _ = screened(make)
    assert table.queued_items(campaign).total == 2
    back_up(campaign, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    with open_campaign(tmp_path / "restored") as restored:
        assert (names(restored, "d"), table.queued_items(restored).total) == (["d"], 2)
    with reopened(campaign, work={"policy": "fixed", "readings": 3}) as changed:
        assert table.summary(changed).total(state="undecided") == 5


def test_a_page_waits_only_so_long_and_says_when_it_is_behind(make, monkeypatch):
    monkeypatch.setattr(outcomes, "_BATCH", 3)
    campaign = make(studies(200), **PAIRS)
    assert table.summary(campaign).is_behind
    outcomes.catch_up(campaign)
    assert (table.summary(campaign).is_behind, table.summary(campaign).total()) == (False, 200)


@pytest.mark.parametrize(
    "page",
    [
        Overview,
        table.queued_items,
        lambda campaign: table.list_items(campaign, Filter(state="undecided"), "title"),
    ],
)
def test_the_work_of_a_page_does_not_grow_with_the_items(make, page):
    """Counted in SQLite's own instructions, so that no clock is involved."""

    def instructions(size):
        campaign, ticks = make(studies(size), **PAIRS), []
        outcomes.catch_up(campaign)
        with campaign.database.read() as db:
            db.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)
        page(campaign)
        return len(ticks)

    assert 0 < instructions(3000) < 1.5 * instructions(100)


def test_a_change_of_pay_leaves_settled_items_settled(make):
    campaign = make(studies(4), questions=SCREENING, work={"readings": 2}, gold={"share": 0})
    for _ in range(2):
        work(campaign, arrive(campaign), truthfully)
    refit(campaign)
    with reopened(campaign, pay={"reading": 1}) as changed:
        assert table.summary(changed).total(state="model") == 4


def test_a_lone_readers_answer_stands_and_their_maybe_waits(make):
    alone = PAIRS | {"work": {"readings": 1}}
    campaign = make([Item(name, text=name) for name in "abc"], **alone)
    screen(campaign, "one", {"a": "Include", "b": "Maybe", "c": "Exclude"})
    refit(campaign)
    assert rows(campaign, "answer", "settled_by", "queued") == [
        ("Include", "readers", False),
        ("", "", True),
        ("Exclude", "readers", False),
    ]


def test_of_two_reasons_the_first_given_stands_however_they_are_listed(make):
    campaign = make([Item("a", text="a")], **PAIRS)
    for name, reason in ("one", "Wrong design"), ("two", "Wrong people"):
        screen(campaign, name, {"a": f"Exclude: {reason}"})
    assert rows(campaign, "reason") == [("Wrong design",)]


def test_a_known_answer_to_a_later_question_decides_nothing(make):
    trial = {"name": "trial", "text": "A trial?", "choices": ["Yes", "No"]}
    known = Item("a", text="a", role="gold", gold={"trial": "Yes"})
    campaign = make([known], questions=[*QUESTION, trial])
    assert rows(campaign, "answer", "settled_by", "queued") == [("", "", True)]


def test_joining_and_undoing_leaves_the_count_of_readings_as_it_was(make):
    campaign, _ = screened(make)
    for _ in range(2):
        with campaign.database.write() as db:
            stored_items.retire(db, [1])
        assert Overview(campaign).readings == 8
        with campaign.database.write() as db:
            stored_items.revive(db, 1, "regular", stored_items.Quota(2, 2, 0))
        assert Overview(campaign).readings == 10


def test_the_report_shows_no_first_vote(make):
    campaign = make([Item(f"n-{n}", f"Title {n}.", f"n-{n}") for n in range(5)], **PAIRS)
    work(campaign, arrive(campaign), truthfully)
    with pytest.raises(InputError, match="both of its readings"):
        report_html(campaign)
    whole = {each.title for each in work(campaign, arrive(campaign), truthfully, limit=3)}
    html = report_html(campaign)
    assert {title for n in range(5) if (title := f"Title {n}.") in html} == whole
