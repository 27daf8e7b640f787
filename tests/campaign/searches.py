"""Invented papers, searches that find them, and what must hold of any campaign's records."""

from collections import Counter
from random import Random

from crowdtally.campaign.records import decisions
from crowdtally.campaign.results.outcomes import catch_up
from crowdtally.store import items, outcomes

_TAGS = {"id": "ID", "title": "TI", "author": "AU", "year": "PY", "journal": "JO", "volume": "VL"}
_TAGS |= {"page": "SP", "doi": "DO", "abstract": "AB", "database": "DB"}


def paper(number, **changes):
    """Papers with different numbers have nothing in common."""
    random = Random(number)

    def words(count):
        return " ".join("".join(random.choices("abdeiklmnorstu", k=7)) for _ in range(count))

    return {
        "title": f"Trial of {words(6)}",
        "author": f"{words(1).title()}, A.",
        "year": 1990 + number % 30,
        "journal": f"Journal of {words(1).title()}",
        "volume": number + 1,
        "page": 100 + number,
        "doi": f"10.5555/{number}",
        "abstract": words(30),
    } | changes


def look_alike(number, **changes):
    """The same title and author a year later, with nothing else to go by: a doubtful pair."""
    blank = dict.fromkeys(("doi", "abstract", "volume", "page"), "")
    return paper(number, year=1991 + number % 30, journal="Notes", **blank) | changes


def ris_text(papers, prefix="r"):
    records = ({"id": f"{prefix}{number}"} | each for number, each in enumerate(papers, 1))
    tagged = ("".join(f"{_TAGS[n]}  - {v}\n" for n, v in each.items() if v) for each in records)
    return "".join(f"TY  - JOUR\n{lines}ER  - \n\n" for lines in tagged)


def search(folder, name, papers):
    """Write a RIS file whose ids are its name and 1, 2, …"""
    (path := folder / f"{name}.ris").write_text(ris_text(papers, name), encoding="utf-8")
    return path


def live(campaign):
    """The ids of the live items, by name."""
    with campaign.database.read() as db:
        return {item.name: number for number, item in items.every(db)}


def pairs_in(campaign, state):
    pages = range(1, decisions.list_pairs(campaign, state).pages + 1)
    return [pair for page in pages for pair in decisions.list_pairs(campaign, state, page).rows]


def rows(campaign, query):
    with campaign.database.read() as db:
        return db.exec_driver_sql(query).all()


def assert_adds_up(campaign):
    """Count everything again from the rows, and return each study as its records' names."""
    whole = "source_id IN (SELECT id FROM sources WHERE complete)"
    records = rows(campaign, f"SELECT * FROM records WHERE {whole}")
    plain = 0
    for source in rows(campaign, "SELECT * FROM sources WHERE complete"):
        own = [record for record in records if record.source_id == source.id]
        assert source.records == len(own)
        assert source.empty == sum(r.item_id is None for r in own)
        assert source.duplicates == sum(r.item_id is not None and not r.shown for r in own)
        plain += source.plain_items
    alive = set(live(campaign).values())
    shown = Counter(record.item_id for record in records if record.shown)
    assert set(shown.values()) <= {1} and shown.keys() <= alive
    assert len(alive) == len(shown) + plain
    studies = {item: {r.id for r in records if r.item_id == item} for item in shown}
    assert sum(map(len, studies.values())) == sum(r.item_id is not None for r in records)
    joins = pairs_in(campaign, "joined")
    assert len(joins) == sum(len(members) - 1 for members in studies.values())
    for item, members in studies.items():
        assert {m.record.id for m in decisions.records_of(campaign, item).members} == members
    for pair in (*pairs_in(campaign, "doubtful"), *pairs_in(campaign, "apart")):
        assert pair.first.item_id != pair.second.item_id
    catch_up(campaign)
    with campaign.database.read() as db:
        assert sum(count.items for count in outcomes.counts(db)) == len(alive)
    return sorted(sorted(r.name for r in records if r.id in ids) for ids in studies.values())
