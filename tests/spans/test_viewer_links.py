"""Concept ids and relations in the document viewer."""

import pytest

from crowdtally.data.documents import Corpus, Document, Reading
from crowdtally.errors import InputError
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.report.viewer import render_corpus_page
from tests.spans.test_linking import ALL, CANCER, GOUT, RELATED, ZINC, read_by


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(f"#viewer {selector}").all_inner_texts()]


def test_a_report_shows_merged_and_true_ids_and_relations(show, printed):
    truth = read_by([ZINC, GOUT._replace(concept="D7"), ("eases", "C2", "D7")])
    tab = show(aggregate_spans(RELATED, model="vote", truth=truth).report())
    assert "and not a model's" in tab.inner_text("#summary")
    assert texts(tab, "sup")[-2:] == ["Disease D2 1.00", "D7"]
    assert texts(tab, "h4") == ["Relations Share of readers", "The truth’s relations"]
    assert texts(tab, ".relation") == [
        "zinc C2 eases gout D2 0.67",
        "Aspirin C1 CID breast cancer D1 0.67",
        "zinc C2 eases gout D7",
    ]
    tab.locator("#viewer .trusted").last.focus()
    assert "3 of 3: Disease “gout” as D2" in tab.inner_text("#viewer .detail")
    assert "The truth: Disease “gout” as D7" in tab.inner_text("#viewer .detail")
    for row, mentions in [(0, ["zinc", "gout"]), (1, ["Aspirin", "breast cancer"]), (1, [])]:
        tab.locator("#viewer .relation").nth(row).click()
        assert texts(tab, ".related") == mentions
    assert len(printed(tab, "#viewer .on-paper .relation")) == 3


def test_held_out_gold_lends_the_viewer_neither_ids_nor_relations(show):
    gold = read_by([*ALL[:3], GOUT._replace(concept="D7"), ("causes", "C2", "D7")])
    tab = show(aggregate_spans(RELATED, gold=gold).report())
    assert texts(tab, "sup")[-2].startswith("Disease D2")
    assert texts(tab, ".relation .label") == ["eases", "CID", "causes"]


def test_gold_relations_are_not_shown_as_a_share_of_readers(show):
    crowd = Corpus(
        {**RELATED.documents, "b": Document("b", "Flu.")},
        (*RELATED.readings, Reading("b", "w0", ())),
    )
    gold, truth = read_by([*ALL, ("causes", "C2", "D2")]), Corpus.annotated({}, {"b": []})
    tab = show(aggregate_spans(crowd, gold=gold, truth=truth).report())
    tab.locator("#viewer input").fill("zinc")
    assert texts(tab, "h4") == ["Relations, as the gold gave them"]
    assert texts(tab, ".relation") == ["zinc C2 causes gout D2"]


def test_a_plain_corpus_keeps_its_probabilities_and_its_text_stays_text(show):
    nasty = "</script><img src=x onerror=alert(1)>" * 3
    odd = GOUT._replace(concept=nasty, probability=0.25)
    corpus = read_by([ZINC, CANCER, odd, (nasty, "C2", "D1", 0.4), ("eases", ZINC, odd, 0.9)])
    tab = show(render_corpus_page(corpus, note=nasty), width=360)
    assert texts(tab, "sup")[0] == "Chemical C2"
    assert texts(tab, "sup")[2].endswith("… 0.25")
    assert texts(tab, "h4") == ["Relations Probability"]
    assert texts(tab, ".relation") == [
        f"zinc C2 eases gout {nasty} 0.90",
        f"zinc C2 {nasty} breast cancer D1 0.40",
    ]
    assert tab.locator("img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    for wanted, position in [("d1", "1 of 1"), ("d5", "No match")]:
        tab.locator("#viewer input").fill(wanted)
        assert texts(tab, "output") == [position]


def test_a_plain_corpus_needs_its_text_and_one_reader():
    with pytest.raises(InputError, match="3 workers"):
        render_corpus_page(RELATED)
    with pytest.raises(InputError, match="without their text"):
        render_corpus_page(Corpus({}, RELATED.readings[:1]))
