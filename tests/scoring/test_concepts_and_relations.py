"""Scoring concepts and relations, against plain sets. The small cases are invented."""

import json
import random

import pytest

from crowdtally.data.documents import Corpus, Document, Reading, Relation, Span
from crowdtally.errors import CrowdtallyWarning, InputError
from crowdtally.formats.corpus import write_corpus
from crowdtally.spans.scoring import score_corpus

ZINC, GOUT = Span(0, 4, "Chemical", "D000001"), Span(11, 15, "Disease", "D000002")
BARE = ZINC._replace(concept=""), GOUT._replace(concept="")


def corpus(spans=(ZINC, GOUT), *relations, docs="a"):
    return Corpus(
        {doc: Document(doc, "Zinc eased gout, and flu.") for doc in docs},
        tuple(Reading(doc, "", tuple(spans)) for doc in docs),
        tuple(Relation(doc, *relation) for doc in docs for relation in relations),
    )


def related(*relations, **settings):
    return corpus((ZINC, GOUT), *relations, **settings)


TRUTH = related(("CID", "D000001", "D000002"))


def counts(found, truth=TRUTH, of="relations", **settings):
    return score_corpus(found, truth, of=of, **settings).overall.counts


def test_concepts_are_each_documents_set_wherever_they_are_marked():
    found = corpus(
        [
            Span(0, 2, "chemical", "MESH:D000001"),
            Span(5, 9, "Chemical", "D000001"),
            Span(11, 15, "Disease", "D000003|D000001"),
            Span(21, 24, "Disease", "-1"),
        ]
    )
    scores = score_corpus(found, TRUTH, of="concepts")
    assert scores.overall.counts == (1, 1, 1)
    by_label = {label: score.counts for label, score in scores.by_label.items()}
    assert by_label == {"Chemical": (1, 0, 0), "Disease": (0, 2, 1)}
    assert score_corpus(found, TRUTH, of="concepts", ignore_labels=True).by_label == {}


@pytest.mark.parametrize(("of", "n"), [("concepts", 2), ("relations", 1)])
def test_only_the_truths_documents_count_and_absent_ones_are_missed(of, n):
    found, truth = (related(("CID", ZINC, GOUT), docs=docs) for docs in ("ax", "abc"))
    with pytest.warns(CrowdtallyWarning, match="count as missed: 2"):
        assert counts(found, truth, of) == (n, 0, 2 * n)


def test_relations_between_mentions_score_as_concepts_or_else_by_offsets():
    both = GOUT._replace(concept="MESH:D000002|D000003")
    assert counts(corpus([ZINC, both], ("cid", ZINC, both))) == (1, 1, 0)
    bare = corpus(BARE, ("CID", *BARE))
    assert counts(bare, bare) == counts(bare, related(("CID", ZINC, GOUT))) == (1, 0, 0)
    moved = BARE[1]._replace(start=12)
    assert counts(corpus([BARE[0], moved], ("CID", BARE[0], moved)), bare) == (0, 1, 1)
    flu = Span(21, 24, "Disease")
    mixed = corpus([ZINC, GOUT, flu], ("CID", ZINC, GOUT), ("CID", ZINC, flu))
    with pytest.warns(CrowdtallyWarning, match="only by their offsets: 1"):
        assert counts(mixed, mixed) == (2, 0, 0)


def test_a_truth_of_relations_alone_speaks_for_all_its_documents():
    found = related(("CID", ZINC, GOUT), docs="ab")
    assert counts(found, Corpus(found.documents, (), TRUTH.relations)) == (1, 1, 0)


def test_a_reversed_pair_is_wrong_and_says_how_to_accept_it():
    found = related(("CID", "D000002", "D000001"))
    with pytest.warns(CrowdtallyWarning, match="--ignore-order"):
        assert counts(found) == (0, 1, 1)
    assert counts(found, ignore_order=True) == (1, 0, 0)


def test_another_vocabulary_is_named():
    with pytest.warns(CrowdtallyWarning, match="share no concept id"):
        assert counts(corpus([GOUT._replace(concept="DOID:1")]), of="concepts") == (0, 1, 2)


def test_another_name_for_the_relation_needs_ignore_labels():
    found = related(("induces", ZINC, GOUT), ("causes", ZINC, GOUT))
    with pytest.raises(InputError, match=r"\(causes, induces\).*\(CID\)"):
        counts(found)
    assert counts(found, ignore_labels=True) == (1, 0, 0)


@pytest.mark.parametrize(
    ("found", "flags", "message"),
    [
        (corpus(BARE), "--of concepts", "no concept ids here"),
        (corpus(), "--of relations", "no relations here"),
        (corpus(BARE, ("CID", *BARE)), "--of relations", "have no concept ids"),
        (TRUTH, "--of concepts --overlap", "--overlap is for mentions"),
        (TRUTH, "--ignore-order", "--of relations"),
        (TRUTH, "--of mentions --kind labels", "--of does not apply to labels"),
    ],
)
def test_what_cannot_be_scored_is_refused(cli, tmp_path, found, flags, message):
    write_corpus(found, tmp_path / "found.csv")
    write_corpus(TRUTH, tmp_path / "truth.csv")
    run = cli("score", tmp_path / "found.csv", tmp_path / "truth.csv", *flags.split())
    assert (run.status, run.out) == (2, "")
    assert message in " ".join(run.err.split())


def test_a_wrong_word_in_python_is_refused():
    with pytest.raises(InputError, match="Cannot score 'concept'"):
        counts(TRUTH, of="concept")


def plain_sets(lines):
    """The ids and relations in lines of PubTator, read without the product."""
    sets = {"Disease": set(), "Chemical": set(), "CID": set()}
    for cells in (line.split("\t") for line in lines):
        if len(cells) == 4:
            sets["CID"].add(tuple(cells))
        elif len(cells) >= 6:
            sets[cells[4]] |= {(cells[0], each) for each in cells[5].split("|") if each != "-1"}
    return sets | {"concepts": sets["Disease"] | sets["Chemical"], "relations": sets["CID"]}


def test_a_damaged_cdr_corpus_scores_as_plain_sets_do(cli, real_data, tmp_path):
    truth, rng = real_data / "relations" / "cdr" / "corpus.txt", random.Random(0)
    lines = truth.read_text(encoding="utf-8").splitlines()
    damaged = []
    for line in "\n\n".join("\n".join(lines).split("\n\n")[20:]).splitlines():
        cells = line.split("\t")[:6]
        if len(cells) > 1 and rng.random() < 0.2:
            cells[-1] = rng.choice(["D012640", "D006973", "D003866"])
        if len(cells) == 1 or rng.random() < 0.8:
            damaged.append("\t".join(cells))
    (tmp_path / "found.txt").write_text("\n".join(damaged) + "\n", encoding="utf-8")
    ours, true = plain_sets(damaged), plain_sets(lines)
    for of in ("concepts", "relations"):
        run = cli("score", tmp_path / "found.txt", truth, "--of", of, "--json")
        assert "missed: 20" in " ".join(run.err.split())
        record = json.loads(run.out)
        assert (record["of"], record["documents"]) == (of, 500)
        for name, score in {of: record, **record["labels"]}.items():
            a, b = ours[name], true[name]
            assert [score[key] for key in ("right", "wrong", "missed")] == [
                *map(len, (a & b, a - b, b - a))
            ]
            assert score["f"] == pytest.approx(2 * len(a & b) / (len(a) + len(b)))
            assert score["intervals"]["f"][0] < score["f"] < score["intervals"]["f"][1]
