"""Concept ids and relations through a merge. Every text and id here is invented."""

import json
import random
import warnings
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

from crowdtally.data.documents import Corpus, Document, Reading, Relation, Span
from crowdtally.errors import CrowdtallyWarning, OutputError
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.spans.aggregate import aggregate_spans

TEXT = "Aspirin and zinc eased breast cancer and gout."
DOCUMENTS = {"a": Document("a", TEXT)}


def mark(words, concept="", label="Disease"):
    start = TEXT.index(words)
    return Span(start, start + len(words), label, concept)


ASPIRIN, ZINC = mark("Aspirin", "C1", "Chemical"), mark("zinc", "C2", "Chemical")
CANCER, GOUT = mark("breast cancer", "D1"), mark("gout", "D2")
ALL = [ASPIRIN, ZINC, CANCER, GOUT]


def read_by(*readers):
    """A crowd on the one text. Each reader is a list of marks and of (label, first, second)."""
    readings, relations = [], []
    for number, own in enumerate(readers):
        worker = f"w{number}" if len(readers) > 1 else ""
        readings.append(Reading("a", worker, tuple(x for x in own if isinstance(x, Span))))
        relations += [Relation("a", *x, worker=worker) for x in own if not isinstance(x, Span)]
    return Corpus(DOCUMENTS, tuple(readings), tuple(relations))


def stated(result):
    def side(given):
        return TEXT[given.start : given.end] if isinstance(given, Span) else given

    return [
        (r.label, side(r.first), side(r.second), r.probability) for r in result.corpus.relations
    ]


@pytest.mark.parametrize(
    ("same", "overlapping", "winner"),
    [
        (["D9", "D9", "D1"], [], "D9"),
        (["", "", "D9"], [], "D9"),
        (["D000002|D000003", "MESH:D000003|MESH:D000002", "D000001"], [], "D000002|D000003"),
        (["D1|D2", "D1|D2", "D1"], [], "D1|D2"),
        (["D9", "D1", ""], [], "D1"),
        (["D9", "", ""], ["D1", "D1"], "D9"),
        (["D9", "D1", ""], ["D9"], "D9"),
        (["", "", ""], ["D9"], "D9"),
        (["-1", "-1", "D9"], [], "-1"),
        (["-1", "D9", ""], [], "D9"),
    ],
)
def test_the_vote_on_a_concept(same, overlapping, winner):
    readers = [[mark("breast cancer", c)] for c in same] + [
        [mark("cancer", c)] for c in overlapping
    ]
    for order in (readers, readers[::-1]):
        result = aggregate_spans(read_by(*order), model="vote", k=3)
        assert result.spans.select("text", "concept").rows() == [("breast cancer", winner)]


def test_a_mark_lends_its_id_only_to_its_own_span_and_label():
    nested = [CANCER, mark("cancer"), mark("gout")]
    result = aggregate_spans(
        read_by(nested, nested, [mark("gout", "G", "Gene")]), model="vote", k=2
    )
    assert result.spans["concept"].to_list() == ["D1", None, None]


def test_a_space_at_the_edge_of_a_mark_does_not_weaken_its_vote():
    crowd = read_by([mark("gout", "D1")], *[[mark(" gout", "D2")]] * 2)
    assert aggregate_spans(crowd).spans.select("text", "concept").rows() == [("gout", "D2")]


def test_a_reader_who_marked_the_parts_votes_for_the_composite():
    whole = [mark("breast cancer and gout")]
    result = aggregate_spans(read_by(whole, whole, [CANCER, GOUT]), model="vote", k=2)
    assert result.spans["concept"].to_list() == ["D1|D2"]


def test_gold_keeps_its_ids_and_relations_and_the_crowd_fills_in_the_rest():
    crowd = read_by(*[[*ALL, ("eases", ZINC, GOUT)]] * 2)
    spans = [ZINC, CANCER._replace(concept="MESH:D000009|D000008"), mark("gout")]
    result = aggregate_spans(crowd, gold=read_by(spans))
    assert result.spans["concept"].to_list() == ["C2", "MESH:D000009|D000008", "D2"]
    assert stated(result) == [("eases", "zinc", "gout", 1)]

    gold = read_by([*spans, ("causes", "C2", "D7"), ("causes", ZINC, spans[1])])
    result = aggregate_spans(crowd, gold=gold)
    assert stated(result) == [("causes", "zinc", "breast cancer", 1), ("causes", "C2", "D7", 1)]
    for unused in ({"truth": gold}, {"gold": gold, "model": "vote"}):
        result = aggregate_spans(crowd, **unused)
        assert result.spans["concept"].to_list() == ["C1", "C2", "D1", "D2"]
        assert stated(result) == [("eases", "zinc", "gout", 1)]


def test_gold_relations_follow_their_mentions_to_the_crowds_label():
    sides = ZINC._replace(label="Drug"), GOUT._replace(label="Illness")
    with pytest.warns(CrowdtallyWarning, match="all taken as"):
        result = aggregate_spans(
            read_by(*[[mark("gout")]] * 2), gold=read_by([*sides, ("eases", *sides)])
        )
    assert result.corpus.relations[0][2:4] == result.corpus.readings[0].spans


def test_relations_need_half_of_the_readers_and_attach_to_merged_mentions():
    short, stray = mark("cancer"), mark("eased")
    crowd = read_by(
        [*ALL, ("eases", ASPIRIN, CANCER), ("CID", "C000002", "D2"), ("CID", "C000002", "D2")],
        [*ALL, ("eases", ASPIRIN, CANCER), ("CID", "MESH:C000002", "D2"), ("CID", "C1", "D2")],
        [ASPIRIN, short, stray, ("Eases", ASPIRIN, short), ("eases", ASPIRIN, stray)],
        [],
    )
    with pytest.warns(CrowdtallyWarning, match="not two of the merged spans: 1"):
        result = aggregate_spans(crowd, model="vote")
    expected = [("eases", "Aspirin", "breast cancer", 0.75), ("CID", "C000002", "D2", 0.5)]
    assert stated(result) == expected
    assert {*result.corpus.relations[0][2:4]} <= {*result.corpus.readings[0].spans}
    assert result.summary["links"].items() >= {"relations": 2, "outvoted": 1}.items()
    assert len(aggregate_spans(crowd, model="vote", k=1).corpus.relations) == 5


def test_the_order_of_a_pair_counts_unless_it_is_ignored():
    crowd = read_by(*[[*ALL, ("binds", "C2", "C1")]] * 2, [*ALL, ("binds", "C1", "C2")])
    with pytest.warns(CrowdtallyWarning, match="--ignore-order"):
        assert stated(aggregate_spans(crowd)) == [("binds", "C2", "C1", 2 / 3)]
    assert stated(aggregate_spans(crowd, ignore_order=True)) == [("binds", "C2", "C1", 1)]


def test_novelty_is_voted_on_and_the_names_of_parts_survive():
    crowd = read_by(*[[*ALL, ("eases", "C1", "D1")]] * 3)
    said = zip(crowd.relations, ["No", "Novel", "Novel"], strict=True)
    parts = {("a", *CANCER[:2], "D1"): "breast|cancer"}
    crowd = replace(crowd, relations=tuple(r._replace(novelty=n) for r, n in said), parts=parts)
    merged = aggregate_spans(crowd).corpus
    assert (merged.relations[0].novelty, merged.parts) == ("Novel", parts)


def test_a_random_crowd_matches_a_plain_count_in_any_order_and_keeps_its_spans(simulated):
    rng = random.Random(0)
    readings = [
        r._replace(spans=tuple(s._replace(concept=rng.choice(["", "A", "B"])) for s in {*r.spans}))
        for r in simulated.readings
    ]
    relations = [
        Relation(r.doc, "CID", rng.choice("AB"), rng.choice("CD"), worker=r.worker)
        for r in readings * 2
    ]
    result = aggregate_spans(Corpus(simulated.documents, tuple(readings), tuple(relations)))
    assert result.spans.drop("concept").equals(aggregate_spans(simulated).spans)

    votes = Counter(relation[:4] for relation in set(relations))
    kept = {relation[:4]: relation.probability for relation in result.corpus.relations}
    assert kept == {key: n / 5 for key, n in votes.items() if n >= 3}
    ids = Counter((r.doc, *span[:4]) for r in readings for span in r.spans)
    for *place, concept in result.spans.select("doc", "start", "end", "label", "concept").rows():
        if abs(lead := ids[*place, "A"] - ids[*place, "B"]):
            assert concept == ("A" if lead > 0 else "B")

    backward = tuple(r._replace(spans=r.spans[::-1]) for r in readings[::-1])
    again = aggregate_spans(Corpus(simulated.documents, backward, tuple(relations[::-1])))
    assert again.corpus == result.corpus


RELATED = read_by(*[[*ALL, ("eases", ZINC, GOUT), ("CID", "C1", "D1")]] * 2, ALL)


def test_the_command_saves_a_corpus_that_reads_back(cli, tmp_path):
    write_corpus(RELATED, tmp_path / "annotations.csv")
    run = cli("aggregate", "spans", tmp_path / "annotations.csv", "--out", tmp_path / "out")
    assert (run.status, run.err) == (0, "")
    assert "Relations kept: 2, outvoted: 0" in " ".join(run.out.split())
    saved = read_corpus(tmp_path / "out" / "spans.csv")
    zinc, gout = saved.readings[0].spans[1::2]
    assert (zinc.concept, gout.concept) == ("C2", "D2")
    assert {relation[1:4] for relation in saved.relations} == {
        ("eases", zinc, gout),
        ("CID", "C1", "D1"),
    }
    assert [each.probability for each in saved.relations] == pytest.approx([2 / 3] * 2)
    assert cli("audit", "draw", tmp_path / "out", "--size", 1, "--out", tmp_path / "a").status == 0


def test_a_later_merge_without_relations_leaves_none_behind(tmp_path):
    aggregate_spans(RELATED).save(tmp_path)
    assert pl.read_csv(tmp_path / "relations.csv").height == 2
    aggregate_spans(read_by(*[[mark("gout")]] * 2)).save(tmp_path)
    assert read_corpus(tmp_path / "spans.csv").relations == ()
    assert "concept" not in pl.read_csv(tmp_path / "spans.csv").columns
    assert "links" not in json.loads((tmp_path / "summary.json").read_text())


def test_the_crowds_own_relations_are_never_replaced(tmp_path):
    write_corpus(RELATED, tmp_path / "annotations.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for crowd in (tmp_path / "annotations.csv", read_by(ALL, ALL)):
        with pytest.raises(OutputError, match=r"would share relations\.csv with annotations\.csv"):
            aggregate_spans(crowd).save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_somebody_elses_relations_file_is_left_alone(tmp_path):
    (tmp_path / "relations.csv").write_text("mine")
    aggregate_spans(read_by(ALL, ALL)).save(tmp_path)
    assert (tmp_path / "relations.csv").read_text() == "mine"


def test_three_copies_of_the_cdr_corpus_merge_to_itself(real_data):
    with warnings.catch_warnings(action="ignore"):
        cdr = read_corpus(real_data / "relations" / "cdr" / "corpus.txt")
    readings, relations = (
        tuple(each._replace(worker=worker) for each in part for worker in "abc")
        for part in (cdr.readings, cdr.relations)
    )
    merged = aggregate_spans(Corpus(cdr.documents, readings, relations), model="vote").corpus
    assert {r[:4] for r in merged.relations} == {r[:4] for r in cdr.relations} != set()
    ours, theirs = ({(r.doc, *s[:4]) for r in c.readings for s in r.spans} for c in (merged, cdr))
    assert ours == theirs
