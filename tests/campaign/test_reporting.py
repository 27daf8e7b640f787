"""A screening's flow, files and methods, against a review whose counts are known."""

import csv
from collections import Counter

import pytest
import rispy

from crowdtally import __version__, notices
from crowdtally.campaign.audits import recall
from crowdtally.campaign.audits.findings import Findings
from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import roster
from crowdtally.campaign.records.decisions import decide, list_pairs
from crowdtally.campaign.reporting.export import export_screening
from crowdtally.campaign.reporting.flow import flow_of
from crowdtally.campaign.reporting.methods import methods_paragraph
from crowdtally.campaign.reporting.records import selections, write_selection
from crowdtally.campaign.reporting.snapshot import screens_citations, snapshot_of
from crowdtally.citations.prisma.flow import Flow
from crowdtally.data.items import Item
from tests.campaign.audit_helpers import CROWD, check
from tests.campaign.helpers import on_both, reopened, studies, truth_of
from tests.campaign.small_review import (
    ANSWERS,
    DESIGN,
    IN_PAIRS,
    POPULATION,
    QUESTION,
    SEARCHES,
    TITLES,
    add_searches,
    ris_record,
    screen,
    settle,
)


@pytest.fixture
def searched(make, tmp_path, monkeypatch):
    monkeypatch.setattr("crowdtally.store.flow._BATCH", 3)  # So that files take several batches.

    def searched(**settings):
        campaign = make([], **IN_PAIRS | settings)
        add_searches(campaign, tmp_path)
        return campaign

    return searched


def reported(campaign):
    with snapshot_of(campaign) as snapshot:
        flow = flow_of(snapshot)
        return flow, methods_paragraph(snapshot, flow)


def exported(campaign, folder):
    """Each selection's rows, having checked that rispy and the diagram count as many."""
    folder.mkdir(exist_ok=True)
    export_screening(campaign, folder)
    found = {}
    for selection, count in selections(reported(campaign)[0]).items():
        with (folder / f"{selection}.csv").open(encoding="utf-8", newline="") as file:
            found[selection] = list(csv.DictReader(file))
        assert len(found[selection]) == len(ris(folder / f"{selection}.ris")) == count
    return found


def ris(path):
    return rispy.loads(path.read_text(encoding="utf-8"))


def studies_in(rows):
    return sorted(TITLES.index(row["ris:TI"]) for row in rows)


@on_both
def test_the_flow_files_and_methods_of_a_screening_in_pairs(searched, tmp_path):
    campaign = searched()
    screen(campaign)
    settle(campaign, TITLES[6], POPULATION, note="=Retired, so too old")
    settle(campaign, TITLES[7], "Include")
    flow, methods = reported(campaign)
    assert flow == Flow(
        databases={"PubMed": 6, "Embase": 6},
        registers={"ClinicalTrials.gov": 1},
        other_methods={"Citation searching": 2},
        duplicates=4,
        empty=1,
        excluded={POPULATION: 2, DESIGN: 1, "": 1},
        awaiting=2,
        included=4,
    )
    assert methods == (
        "We identified 15 records: 12 from databases (PubMed, n = 6; Embase, n = 6), 1 from "
        "registers (ClinicalTrials.gov) and 2 by other methods (Citation searching). "
        f"Records were managed in crowdtally {__version__}. We removed 4 duplicates and 1 record "
        "with no title or abstract, which left 10 to screen. Duplicates were matched automatically "
        "by identifiers and bibliographic details. Two reviewers independently screened 10 "
        "records by title and abstract, 9 of them in duplicate and 1 singly. Each record was "
        "presented without the other reviewers' answers. Records were offered in random order. An "
        "answer of “Maybe” counted as agreeing with “Include”, and otherwise as a conflict. "
        "The reviewers agreed on 6 records. There were 3 conflicts, of which the "
        "review lead has resolved 2. So far we have retained 4 records for full-text review and "
        "excluded 4. [Provisional: 2 records still to be decided.]"
    )
    files = exported(campaign, tmp_path / "out")
    assert studies_in(files["included"]) == [0, 1, 2, 7]
    assert studies_in(files["excluded"]) == [3, 4, 5, 6]
    assert studies_in(files["undecided"]) == [8, 9]
    by_study = {TITLES.index(row["ris:TI"]): row for row in files["all"]}
    assert by_study[0]["sources"] == "PubMed; Embase; Citation searching"
    assert by_study[1].items() >= {"decision": "Include", "votes": "1 Include, 1 Maybe"}.items()
    assert by_study[6].items() >= {
        ("decision", "Exclude"),
        ("reason", POPULATION),
        ("settled by", "organiser"),
        ("organiser note", "'=Retired, so too old"),
        ("reader notes", "Ada: On 6\nBo: On 6"),
    }
    half_read = by_study[9]
    assert half_read["decision"] == "Undecided"
    assert not any(half_read[name] for name in ("reason", "votes", "reader notes"))


@on_both
def test_every_record_that_came_in_comes_out_whole(searched, tmp_path):
    files = exported(searched(), tmp_path / "out")
    given = [ris_record(name, n) for (name, _), found in SEARCHES.items() for n in found]
    written = ris(tmp_path / "out" / "all.ris") + ris(tmp_path / "out" / "removed.ris")
    assert all("crowdtally decision: " in record.pop("notes")[0] for record in written)
    by_number = lambda record: record["accession_number"]  # noqa: E731
    assert sorted(written, key=by_number) == sorted(rispy.loads("".join(given)), key=by_number)
    kept = {row["study"]: row for row in files["all"]}
    assert Counter(row["reason"] for row in files["removed"]) == {
        "Duplicate": 4,
        "No title or abstract": 1,
    }
    for row in files["removed"]:
        assert row["ris:AN"].startswith(row["sources"])
        if row["reason"] == "Duplicate":
            assert kept[row["study"]]["doi"] == row["doi"]
            assert row["duplicate of"] == row["title"]


@on_both
def test_the_counts_follow_a_join_that_is_undone_doubted_and_made_by_hand(searched, tmp_path):
    campaign = searched()
    settle(campaign, TITLES[3], POPULATION)
    (pair,) = (p for p in list_pairs(campaign, "joined").rows if p.first.title == TITLES[3])
    for state, counts, words in (
        ("apart", (3, 10, 0), "We judged 1 pair of similar records not to be duplicates."),
        ("doubtful", (3, 10, 1), "10 records and 1 pair of possible duplicates still to be"),
        ("joined", (4, 9, 0), "3 automatically and 1 after a check by hand."),
    ):
        decide(campaign, pair.id, state)
        flow, methods = reported(campaign)
        assert (flow.duplicates, flow.awaiting, flow.doubtful_pairs) == counts
        assert (flow.identified, flow.unrecorded, flow.excluded) == (15, 0, {POPULATION: 1})
        assert words in methods
        files = exported(campaign, tmp_path / "out")
        assert len({row["ris:AN"] for row in files["all"] + files["removed"]}) == 15


def test_a_search_that_lands_just_before_the_snapshot_is_counted(make, tmp_path, monkeypatch):
    campaign, searches = make([], **IN_PAIRS), [SEARCHES]

    def add_meanwhile(campaign):
        if searches:
            add_searches(campaign, tmp_path, searches.pop())
        return Findings(None, "")

    monkeypatch.setattr("crowdtally.campaign.items.adding.catch_up", lambda _: None)
    monkeypatch.setattr("crowdtally.campaign.reporting.snapshot.findings", add_meanwhile)
    assert reported(campaign)[0].awaiting == 10


def test_items_with_no_record_count_apart_and_are_written_from_their_text(make, tmp_path):
    campaign = make([Item("old-1", "An earlier item", "Its text.")], **IN_PAIRS)
    assert reported(campaign)[0] == Flow(unrecorded=1, awaiting=1)
    with snapshot_of(campaign) as snapshot:
        write_selection(snapshot, "undecided", tmp_path / "old.ris", "ris")
    (old,) = ris(tmp_path / "old.ris")
    assert (old["id"], old["title"], old["abstract"]) == ("old-1", "An earlier item", "Its text.")
    assert "crowdtally sources: Not recorded" in old["notes"]
    add_searches(campaign, tmp_path)
    flow, methods = reported(campaign)
    assert (flow.unrecorded, flow.identified, flow.screened) == (1, 16, 11)
    assert "and 1 from sources that were not recorded." in methods
    assert exported(campaign, tmp_path / "out")["all"][0]["sources"] == "Not recorded"


def test_plain_texts_count_under_their_source_before_and_after_a_search(make, tmp_path):
    campaign = make([], **IN_PAIRS)
    (tmp_path / "texts.csv").write_text("id,text\na,A poster on gout.\nb,A thesis on flu.\n")
    with notices.collecting(quiet=True):
        add_items(campaign, tmp_path / "texts.csv", sources=["Hand search"])
    assert reported(campaign)[0] == Flow(other_methods={"Hand search": 2}, awaiting=2)
    with snapshot_of(campaign) as snapshot:
        write_selection(snapshot, "undecided", tmp_path / "texts.ris", "ris")
    assert "crowdtally sources: Hand search" in ris(tmp_path / "texts.ris")[0]["notes"]
    add_searches(campaign, tmp_path)
    flow = reported(campaign)[0]
    assert (flow.other_methods["Hand search"], flow.unrecorded, flow.identified) == (2, 0, 17)


def test_a_crowds_decisions_are_the_models_and_readers_set_aside_do_not_count(searched, tmp_path):
    campaign = searched(work={"readings": 4, "notes": True})
    screen(campaign, dict.fromkeys(("Ada", "Bo", "Cy"), ANSWERS["Ada"]) | {"Di": ["Maybe"] * 10})
    assert reported(campaign)[0].awaiting == 10
    (spoiler,) = (row.id for row in roster.list_workers(campaign).rows if row.name == "Di")
    roster.block(campaign, spoiler, set_aside=True)
    with reopened(campaign, work={"readings": 3}) as campaign:
        refit(campaign)
        flow, methods = reported(campaign)
        files = exported(campaign, tmp_path / "out")
    assert studies_in(files["included"]) == [0, 1, 2, 6, 7]
    assert flow.excluded == {POPULATION: 2, DESIGN: 2, "": 1}
    assert all(row["settled by"] == "model" for row in files["all"])
    assert all(0.5 < float(row["probability"]) <= 1 for row in files["all"])
    assert not any("Di" in row["reader notes"] for row in files["all"])
    for expected in (
        "Three reviewers independently screened 10 records by title and abstract, with 3 for each",
        "The answers of 1 further reviewer were set aside.",
        "“Maybe” counted as “Include”. The answers on 10 records were merged",
    ):
        assert expected in methods
    assert methods.endswith("We retained 5 records for full-text review and excluded 5.")
    assert "conflict" not in methods


def test_after_a_certified_recall_unread_records_are_not_called_excluded(
    searched, tmp_path, monkeypatch
):
    campaign = searched()
    screen(campaign, {"Ada": ["Exclude"]})
    settle(campaign, TITLES[1], "Include", by="audit")
    settle(campaign, TITLES[2], DESIGN, by="audit")
    certified = Findings(0.95, "The audit's own words.")
    monkeypatch.setattr("crowdtally.campaign.reporting.snapshot.findings", lambda _: certified)
    flow, methods = reported(campaign)
    assert (flow.included, flow.all_excluded, flow.awaiting, flow.unread) == (1, 1, 1, 7)
    files = exported(campaign, tmp_path / "out")
    assert studies_in(files["undecided"]) == [0]
    assert {row["decision"] for row in files["unread"]} == {"Not screened"}
    assert "One reviewer screened 1 record" in methods
    assert "The audit's own words. In auditing, the review lead decided 2 records." in methods
    assert (
        "Once recall was certified, we left unscreened 7 records that nobody had read." in methods
    )


def test_a_real_certificate_ends_the_flow_until_a_later_search_outgrows_it(make, tmp_path):
    campaign = make(studies(80), **CROWD)
    recall.start(campaign, 0.8)
    asked = check(campaign, "recall")
    found = sum(truth_of(name)["include"] == "Include" for name in asked)
    flow, methods = reported(campaign)
    assert (flow.included, flow.screened, flow.unread) == (found, len(asked), 80 - len(asked))
    assert flow.unread and not flow.is_provisional
    assert "at least 80%" in methods
    add_searches(campaign, tmp_path)
    later = reported(campaign)[0]
    assert (later.unread, later.awaiting) == (0, flow.unread + 10)


def test_samples_are_called_samples_and_pictures_are_no_citations(tmp_path):
    with create_campaign(tmp_path / "samples", "citation-screening") as campaign:
        flow, methods = reported(campaign)
    assert flow.samples and flow.unrecorded == 12
    assert "sample records, not those of a search" in methods
    for template in "galaxy-questions", "disease-mentions":
        with create_campaign(tmp_path / template, template) as campaign:
            assert not screens_citations(campaign)


def test_a_campaign_with_no_items_has_an_empty_flow(make):
    assert reported(make([], questions=[QUESTION])) == (Flow(), "No records have been added yet.")
