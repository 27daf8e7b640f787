"""A tagger's marks in a campaign: added, shown to most readings, recorded and exported."""

from dataclasses import replace

import polars as pl
import pytest

from crowdtally import notices
from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.export import export_campaign
from crowdtally.campaign.fitting.evidence import load_evidence
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.work import path, readings
from crowdtally.data.documents import Corpus, Span
from crowdtally.errors import InputError
from crowdtally.formats.corpus import write_corpus, write_stream
from crowdtally.rehearsal.rehearse import rehearse
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.samples import sample_corpus
from crowdtally.spans.simulate import SpanCrowd
from crowdtally.store import items
from tests.campaign.helpers import (
    RIGHT,
    SCREENING,
    arrive,
    arrive_as_model,
    documents,
    on_both,
    reopened,
    work,
)
from tests.spans.crowds import by_doc, part

TRUTH = sample_corpus(24)
DOCS = sorted(TRUTH.documents)
NAMED = [[12, 17, "Disease"]]


def tag(path, docs=DOCS, format=None, spans=None):
    """Write what a simulated tagger finds, as `tag` writes it."""
    program = SpanCrowd(TRUTH, mean_f=0.7)
    found = {doc: spans[doc] if spans else program.mark("program", doc) for doc in docs}
    pairs = [(TRUTH.documents[d], [s._replace(probability=0.9) for s in found[d]]) for d in docs]
    with notices.collecting(quiet=True):
        write_stream(pairs, path, format)
    return {doc: [list(span[:3]) for span in found[doc]] for doc in docs}


def add(campaign, *files, **choices):
    with notices.collecting(quiet=True) as heard:
        return add_items(campaign, *files, **choices), " ".join(heard)


def stored(campaign):
    with campaign.database.read() as db:
        return {item.name: item for _, item in items.every(db)}


def suggested(campaign):
    return {name: item.suggested for name, item in stored(campaign).items()}


def evidence(campaign):
    with campaign.database.read() as db:
        return load_evidence(db, campaign.settings)


def with_suggestion(**counts):
    return [item._replace(suggested=NAMED) for item in documents(**counts)]


@pytest.fixture
def texts(tmp_path):
    write_corpus(Corpus(TRUTH.documents), path := tmp_path / "texts.jsonl")
    return path


@pytest.mark.parametrize(
    "format", ["jsonl", "huggingface", "pubtator", "bioc-xml", "bioc-json", "brat", "conll"]
)
def test_a_taggers_output_is_never_taken_for_gold(make, tmp_path, format):
    found = tag(file := tmp_path / "found", format=format)
    added, heard = add(campaign := make([]), file)
    assert (added.training, added.gold, added.regular, added.suggested) == ([], 0, 24, 24)
    assert "they are suggestions" in heard
    assert {d: len(spans) for d, spans in suggested(campaign).items()} == {
        d: len(spans) for d, spans in found.items()
    }


@pytest.mark.parametrize("name", ["found.csv", "found.conll", "found.jsonl"])
def test_stored_items_take_suggestions_in_their_own_offsets(make, tmp_path, texts, name):
    write_corpus(Corpus({doc: TRUTH.documents[doc] for doc in DOCS[1:]}), texts)
    add(campaign := make([]), texts)
    found = tag(tmp_path / name)
    added, heard = add(campaign, suggestions=tmp_path / name)
    assert suggested(campaign) == {doc: found[doc] for doc in DOCS[1:]}
    assert added.suggested == 23 and "no such item: 1" in heard


def test_marks_with_no_sign_of_a_program_are_trusted_aloud_or_named_as_suggestions(cli, tmp_path):
    write_corpus(TRUTH, corpus := tmp_path / "corpus.jsonl")
    for name in "ab":
        cli("init", tmp_path / name)
    assert "trusted as answers. Give a program's with" in cli("add", tmp_path / "a", corpus).out
    said = cli("add", tmp_path / "b", corpus, "--suggestions", corpus).out
    assert "0 training, 0 gold and 24 ordinary" in said and "to correct: 24." in said


def test_a_taggers_table_by_itself_is_suggestions_for_the_campaigns_items(cli, tmp_path, texts):
    tag(found := tmp_path / "tagged" / "found.csv")
    bare = found.with_name("bare.csv")
    bare.write_text(f"doc,start,end,label\n{DOCS[0]},0,3,Disease\n")
    cli("init", folder := tmp_path / "a")
    cli("add", folder, texts)
    said = cli("add", folder, found).out
    assert said.strip() == "Items given suggestions, for workers to correct: 24."
    assert "offsets, but no documents" in cli("add", folder, bare).err
    assert "to correct: 1." in cli("add", folder, bare, "--suggestions", bare).out
    assert "alone as --suggestions" in cli("add", folder, found, "--suggestions", bare).err


def test_probabilities_are_trusted_when_named_as_gold_or_merged_from_a_crowd(make, tmp_path):
    tag(file := tmp_path / "found.jsonl")
    added, heard = add(make([]), file, gold=file, gold_share=0.5, training=0)
    assert (added.gold, added.suggested) == (12, 0) and "trusted all the same" in heard
    crowd = replace(
        TRUTH, readings=tuple(r._replace(worker=w) for r in TRUTH.readings for w in "ab")
    )
    aggregate_spans(crowd, model="vote").save(tmp_path / "merged")
    added, heard = add(make([]), tmp_path / "merged" / "spans.csv")
    assert added.gold and not added.suggested and "probabilities" not in heard


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,9000,Disease,", "line 2"),
        ("0,3,Planet,", "none of the campaign's"),
    ],
)
def test_suggestions_that_do_not_fit_add_nothing(make, tmp_path, texts, row, message):
    (file := tmp_path / "found.csv").write_text(f"doc,start,end,label,text\n{DOCS[0]},{row}\n")
    with pytest.raises(InputError, match=message):
        add(campaign := make([], labels=["Disease", "Gene"]), texts, suggestions=file)
    assert not stored(campaign)


def test_a_table_of_suggestions_is_checked_against_the_campaigns_text(make, tmp_path, texts):
    tag(file := tmp_path / "found.csv")
    write_corpus(
        Corpus({d: t._replace(text=t.text[::-1]) for d, t in TRUTH.documents.items()}), texts
    )
    with pytest.raises(InputError, match="mentions disagree with their offsets"):
        add(make([]), texts, suggestions=file)


def test_suggestions_need_spans_documents_and_a_file_apart_from_gold(make, tmp_path, texts):
    tag(file := tmp_path / "found.csv")
    for campaign, files, choices, message in [
        (make([], questions=SCREENING), [texts], {}, "cannot show suggestions"),
        (make([]), [], {}, "none of your documents"),
        (make([]), [texts], {"gold": file}, "must not be the gold"),
        (make([]), [file], {}, "none of your documents"),
    ]:
        with pytest.raises(InputError, match=message):
            add(campaign, *files, suggestions=file, **choices)


def test_of_overlapping_suggestions_the_likelier_is_kept(make, tmp_path, texts):
    spans = [Span(0, 9, "Disease", probability=0.4), Span(3, 5, "Disease", probability=0.8)]
    write_stream([(TRUTH.documents[DOCS[0]], spans)], file := tmp_path / "found.csv")
    add(campaign := make([]), texts, suggestions=file)
    assert suggested(campaign)[DOCS[0]] == [[3, 5, "Disease"]]


@pytest.mark.parametrize("order", [1, -1])
def test_gold_without_suggestions_gets_some_that_owe_nothing_to_its_answers(make, tmp_path, order):
    tag(found := tmp_path / "found.jsonl", DOCS[4:])
    gold = tmp_path / "gold.jsonl"
    given = []
    for answers in by_doc(part(TRUTH, DOCS[:4])), dict.fromkeys(DOCS[:4], (Span(0, 2, "Disease"),)):
        write_corpus(Corpus.annotated({d: TRUTH.documents[d] for d in answers}, answers), gold)
        campaign = make([])
        heard = [
            add(campaign, file, gold_share=1, training=0)[1] for file in [gold, found][::order]
        ]
        assert "Gold items with no suggestions: 4" in heard[1]
        given.append([suggested(campaign)[doc] for doc in DOCS[:4]])
    assert given[0] == given[1] and all(given[0])


def test_a_tagger_that_learned_from_the_gold_does_not_give_it_away(make, tmp_path, texts):
    write_corpus(part(TRUTH, DOCS[:12]), gold := tmp_path / "gold.jsonl")
    found = tag(file := tmp_path / "found.csv", spans=by_doc(TRUTH))
    _, heard = add(campaign := make([]), texts, gold=gold, suggestions=file, training=0)
    assert "give their answers away" in heard
    same = {doc for doc in DOCS if suggested(campaign)[doc] == found[doc]}
    assert same >= set(DOCS[12:]) and len(same) < 20


def test_a_share_of_readings_gets_none_whatever_their_role(make):
    campaign = make(with_suggestion(regular=80, gold=80), gold={"share": 0.5})
    shown = {"gold": [], "regular": []}

    def note(step):
        shown["gold" if "gold" in step.text else "regular"].append("suggestions" in step.payload)
        return RIGHT

    work(campaign, arrive(campaign), note)
    assert all(len(own) > 70 and 0.7 < sum(own) / len(own) < 0.9 for own in shown.values())


@on_both
def test_a_lease_keeps_what_it_was_shown(make, tmp_path):
    campaign = make(with_suggestion(regular=1), unaided_share=0)
    worker = arrive(campaign, "ada")
    step = path.next_step(campaign, worker)
    assert step.payload == {"suggestions": [{"start": 12, "end": 17, "label": "Disease"}]}
    (file := tmp_path / "new.csv").write_text("doc,start,end,label\nregular0,0,6,Disease\n")
    add(campaign, suggestions=file)
    with reopened(campaign, unaided_share=1) as changed:
        assert path.next_step(changed, worker).payload == step.payload
        readings.submit(changed, worker, step.lease, RIGHT)
        work(changed, arrive(changed, "bo"))
        drawn = {key[1]: own[:2] for key, own in evidence(changed).suggestions.items()}
    assert drawn == {"ada": (NAMED, True), "bo": ([[0, 6, "Disease"]], False)}


def test_a_model_is_shown_none_and_is_in_neither_arm(make):
    campaign = make(with_suggestion(regular=2), unaided_share=0)
    done = work(campaign, arrive_as_model(campaign))
    assert [feedback.payload for feedback in done] == [{}, {}]
    assert not evidence(campaign).suggestions


def test_a_backups_export_merges_as_the_campaign_does(make, tmp_path):
    found = tag(file := tmp_path / "found.jsonl")
    add(campaign := make([]), file)
    people, names = SpanCrowd(TRUTH), {doc.text: name for name, doc in TRUTH.documents.items()}
    task = campaign.settings.task

    def answer(step):
        own = task.as_sent(people.mark(name, names[step.text]))
        return {"spans": step.payload.get("suggestions", own) if name == "idle" else own}

    for name in ("ada", "bo", "idle"):
        work(campaign, arrive(campaign, name), answer, seconds=7)
    back_up(campaign, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    with open_campaign(tmp_path / "restored") as restored:
        export_campaign(restored, out := tmp_path / "export")
    shown = pl.read_csv(out / "shown.csv").filter(doc=DOCS[0], worker="ada")
    assert shown.select("start", "end", "label").rows() == list(map(tuple, found[DOCS[0]]))
    ours, theirs = task.fit(evidence(campaign)).result, aggregate_spans(out / "annotations.csv")
    assert ours.spans.equals(theirs.spans) and ours.workers.equals(theirs.workers)
    assert ours.summary["suggestions"] == theirs.summary["suggestions"]
    assert ours.summary["suggestions"]["measures"]["seconds"]["with"]["value"] == 7
    assert ours.workers.drop_nulls("flag")["worker"].to_list() == ["idle"]


def test_simulated_workers_lean_on_suggestions_in_a_rehearsal(make, tmp_path):
    tag(file := tmp_path / "found.jsonl")
    write_corpus(TRUTH, truth := tmp_path / "truth.jsonl")
    add(campaign := make([], work={"readings": 3}, gold={"share": 0}), file)
    with notices.collecting(quiet=True):
        rehearse(campaign, truth, tmp_path / "out", workers=3, guessers=1)
    exported = next((tmp_path / "out").rglob("annotations.csv"))
    workers = aggregate_spans(exported, model="vote").workers
    assert sorted(workers["accepted"] == 1) == [False, False, True]
