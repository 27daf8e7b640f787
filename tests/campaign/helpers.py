"""Made-up items, and workers who go through a campaign."""

import time
from decimal import Decimal

import pytest
import tomlkit

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import joining, roster
from crowdtally.campaign.work import path, readings
from crowdtally.campaign.work.steps import Model
from crowdtally.data.items import Item
from crowdtally.errors import Refusal
from crowdtally.formats.corpus import write_corpus
from crowdtally.spans.samples import sample_corpus
from crowdtally.store import listings, state

on_both = pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)

RIGHT = {"spans": [{"start": 0, "end": 6, "label": "Disease"}]}
NOTHING = {"spans": []}
QUIZ = [{"text": f"Statement {n}", "answer": True, "explanation": "Because."} for n in range(5)]
SCREENING = [
    {
        "name": "include",
        "text": "Include?",
        "choices": ["Include", "Exclude"],
        "positive": "Include",
    }
]
INCLUDE, EXCLUDE = ({"answers": {"include": choice}} for choice in SCREENING[0]["choices"])
QUESTIONS = [
    {"name": "shape", "text": "Shape?", "choices": ["Smooth", "Disk"], "positive": "Disk"},
    {"name": "edge", "text": "Edge-on?", "choices": ["Yes", "No"], "when": {"shape": "Disk"}},
    {"name": "bar", "text": "Bar?", "choices": ["Yes", "No"], "when": {"edge": "No"}},
]


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


def documents(regular=3, gold=0, training=0):
    """Documents whose one mention is their first word, and whose last word is their name."""
    counts = {"training": training, "gold": gold, "regular": regular}
    return [
        Item(
            name=f"{role}{n}",
            text=f"Asthma 😀 is named in {role}{n}",
            gold=None if role == "regular" else [[0, 6, "Disease"]],
            role=role,
        )
        for role, count in counts.items()
        for n in range(count)
    ]


def studies(regular=20, gold=0, training=0):
    """Citations to screen, of which every fourth is relevant. Each one's text is its name."""
    counts = {"training": training, "gold": gold, "regular": regular}
    names = [(f"{role}-{n}", role) for role, count in counts.items() for n in range(count)]
    return [
        Item(name, text=name, role=role, gold=None if role == "regular" else truth_of(name))
        for name, role in names
    ]


def truth_of(name):
    return {"include": "Exclude" if int(name.split("-")[1]) % 4 else "Include"}


def truthfully(step):
    return {"answers": truth_of(step.text)}


def name_of(step):
    return step.text.split()[-1]


def arrive(campaign, name="", invitation=None, address=None):
    worker, _ = joining.join(campaign, {"worker": name}, invitation, address=address)
    path.consent(campaign, worker)
    return worker


def arrive_as_model(campaign, name="small-model", group=None, prompt="Read it."):
    token = roster.invite(campaign, group).token if group else roster.models_token(campaign)
    return joining.join(campaign, {}, token, model=Model(name=name, prompt=prompt))[0]


def work(campaign, worker, answer=RIGHT, limit=1000, seconds=0):
    """Read until there is nothing more, and return each reading's feedback."""
    done = []
    while len(done) < limit and (step := path.next_step(campaign, worker)).stage == "reading":
        if seconds:
            campaign.clock.now += seconds
        given = answer(step) if callable(answer) else answer
        done.append(readings.submit(campaign, worker, step.lease, given))
    return done


def refusal(action, *arguments):
    with pytest.raises(Refusal) as caught:
        action(*arguments)
    return caught.value.code


def stored(campaign):
    with campaign.database.read() as db:
        return listings.all_readings(db)


def reopened(campaign, **changes):
    """The same campaign, after the organiser has edited its settings."""
    file = campaign.folder / "campaign.toml"
    file.write_text(tomlkit.dumps(tomlkit.parse(file.read_text()).unwrap() | changes))
    return open_campaign(campaign.folder)


def assert_counters_match_evidence(campaign):
    """Every counter that requests rely on equals what the rows beneath it add up to."""
    with campaign.database.read() as db:

        def count(query):
            return db.exec_driver_sql(query).scalar() or 0

        held = (
            "SELECT count(*) FROM assignments a JOIN workers w ON w.id = a.worker_id"
            " WHERE a.item_id = q.item_id AND state != 'lapsed' AND NOT set_aside"
        )
        read = (
            "SELECT count(*) FROM readings r JOIN workers w ON w.id = r.worker_id"
            " WHERE r.item_id = q.item_id AND NOT set_aside"
        )
        person, model = "AND model IS NULL", "AND model IS NOT NULL"
        assert not count(
            f"SELECT count(*) FROM queue q WHERE readings != ({read} {person})"
            f" OR taken != ({held} {person}) OR newcomers != ({held} {person} AND newcomer)"
            f" OR model_readings != ({read} {model}) OR model_taken != ({held} {model})"
        )
        assert not count(
            "SELECT count(*) FROM workers w WHERE"
            " readings != (SELECT count(*) FROM readings r WHERE r.worker_id = w.id) OR"
            " earned != (SELECT coalesce(sum(amount), 0) FROM ledger l WHERE l.worker_id = w.id)"
        )
        promised = count("SELECT sum(price) FROM assignments WHERE state = 'open'")
        promised += count("SELECT sum(amount) FROM ledger")
        assert state.get(db).committed == Decimal(promised) / 10_000


def pubtator(path, numbers):
    """Write an annotated corpus, in which each document has a mention under a finer label."""
    records = (
        f"{n}|t|Asthma in town {n}\n{n}|a|We asked.\n{n}\t0\t6\tAsthma\tKind{n % 2}\n\n"
        for n in numbers
    )
    path.write_text("".join(records))
    return path


def span_campaign(cli, parent, old, new):
    """Make the default template with one setting changed. Return it, and its 50 documents' file."""
    folder, corpus = parent / "c", parent / "corpus.txt"
    write_corpus(sample_corpus(50), corpus)
    cli("init", folder)
    settings = folder / "campaign.toml"
    settings.write_text(settings.read_text().replace(old, new))
    cli("add", folder, corpus)
    return folder, corpus
