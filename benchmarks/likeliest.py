"""Likeliest first: how much of a real search is read to find its relevant studies, and the cost.

A reader goes through a real campaign, which is refitted after every few readings. They answer with
the truth, or with the label of one of the item's real crowd workers.
"""

import resource
import tempfile
import time
from math import ceil
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import tomlkit

from benchmarks.tables import public_set, show
from crowdtally.campaign.fitting.held import Held
from crowdtally.campaign.fitting.ranking import Ranking
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import joining
from crowdtally.campaign.settings_changes import quota
from crowdtally.campaign.work import path, readings
from crowdtally.data.items import Item
from crowdtally.store import items, leases

RECALLS, BETWEEN_REFITS, RUNS = (0.5, 0.8, 0.95), 20, 5
QUESTION = {"name": "q", "text": "Include?", "choices": ["1", "0"], "positive": "1"}
KEYWORDS = {
    "include": ["appendicitis", "right lower quadrant", "diagnos*", "sensitivity", "specificity"],
    "exclude": ["case report", "review", "rats", "mice"],
}
"""Written by a language model from the review's subject, before any run, and not tuned."""


class Screening:
    """One screener of a pair, in a campaign of these titles and abstracts."""

    def __init__(self, folder, texts, order, keywords, seed):
        settings = {"title": "Search", "questions": [QUESTION], "survey": {"enabled": False}}
        settings |= {"work": {"policy": "pairs", "order": order}, "keywords": keywords}
        (folder / "campaign.toml").write_text(tomlkit.dumps(settings))
        self.campaign, self.ranking = open_campaign(folder), Ranking()
        self.campaign.random = Random(seed)
        new = [Item(name, title or "", abstract or "") for name, title, abstract in texts.rows()]
        with self.campaign.database.write() as db:
            items.add(
                db, Random(seed).sample(new, len(new)), quota(self.campaign.settings), Random(seed)
            )
        self.worker, _ = joining.join(self.campaign, {})
        path.consent(self.campaign, self.worker)

    def rank(self):
        self.ranking.study(self.campaign)
        with self.campaign.database.read() as db:
            evidence = Held(db, self.campaign.settings).evidence
        self.ranking.publish(self.campaign, evidence)

    def read(self, labels):
        """Read the next item, and return its name."""
        lease = path.next_step(self.campaign, self.worker).lease
        with self.campaign.database.read() as db:
            name = items.get(db, leases.get(db, lease).item_id).name
        readings.submit(self.campaign, self.worker, lease, {"answers": {"q": labels[name]}})
        return name


def shares_read(screening, labels, truth):
    positives = sum(label == "1" for label in truth.values())
    found = [0]
    while found[-1] < max(RECALLS) * positives:
        if len(found) % BETWEEN_REFITS == 1:
            screening.rank()
        found.append(found[-1] + (truth[screening.read(labels)] == "1"))
    return [found.index(ceil(recall * positives)) / len(truth) for recall in RECALLS]


def quality(crowd, truth, texts):
    for order, keywords, reader in (
        ("random", {}, "truth"),
        ("likeliest", {}, "truth"),
        ("likeliest", KEYWORDS, "truth"),
        ("likeliest", KEYWORDS, "crowd worker"),
    ):
        runs = []
        for seed in range(RUNS):
            drawn = crowd.sample(fraction=1, shuffle=True, seed=seed).select("item", "label")
            labels = truth if reader == "truth" else truth | dict(drawn.rows())
            with tempfile.TemporaryDirectory() as folder:
                screening = Screening(Path(folder), texts, order, keywords, seed)
                with screening.campaign:
                    runs.append(shares_read(screening, labels, truth))
        means = dict(zip((f"to {r:.0%}" for r in RECALLS), np.mean(runs, axis=0), strict=True))
        case = {"order": order, "keywords": bool(keywords), "answers": reader}
        yield case | means | {"worst to 95%": np.max(runs, axis=0)[-1]}


def cpu_seconds(action, times=1):
    started = time.process_time()
    for _ in range(times):
        action()
    return (time.process_time() - started) / times


def cost(truth, texts, size):
    """The same texts are repeated to make up the size, and half of `size`, or 2,000, are read."""
    many = texts.sample(size, with_replacement=True, seed=0).with_row_index()
    labels = {str(index): truth[item] for index, item in many.select("index", "item").rows()}
    many = many.select(pl.col("index").cast(str), "title", "abstract")
    with tempfile.TemporaryDirectory() as folder:
        screening = Screening(Path(folder), many, "likeliest", KEYWORDS, 0)
        with screening.campaign:
            first = cpu_seconds(screening.rank)
            reading = cpu_seconds(lambda: screening.read(labels), min(size // 2, 2000))
            later = cpu_seconds(screening.rank, 3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    figures = {"first ranking, s": first, "later, s": later, "a reading, ms": 1000 * reading}
    return {"items": size, **figures, "peak, MB": peak}


def main():
    crowd, truth, texts = public_set("screen_appendicitis", ("labels", "truth", "items"))
    truth = dict(truth.select("item", "label").rows())
    show("The share of the search that is read", pl.DataFrame(quality(crowd, truth, texts)))
    show("CPU time", pl.DataFrame(cost(truth, texts, size) for size in (1000, 100_000)))


if __name__ == "__main__":
    main()
