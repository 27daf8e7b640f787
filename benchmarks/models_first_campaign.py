"""What a cheap model saves of people's readings, in a simulated campaign run through the API.

python -m benchmarks.models_first_campaign [--items N] [--seeds N]
"""

import argparse
import tempfile
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import tomlkit
from fastapi.testclient import TestClient

from crowdtally import notices
from crowdtally.campaign.fitting.refit import refit
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import roster
from crowdtally.campaign.results.outcomes import catch_up, model_labelled
from crowdtally.campaign.settings_changes import quota
from crowdtally.data.items import Item
from crowdtally.store import items, outcome_table
from crowdtally.web.app import create_api

PEOPLE, GOLD, RELEVANT, MOST = 8, 40, 0.25, 5
HARD, HARDER_BY = 0.2, 3
"""On this share of the items everybody errs so many times as often, so mistakes are shared."""
ROUNDS = 5
"""Between two refits, people give at most a reading for each so many items."""
CHOICES = ("Include", "Exclude")
QUESTION = {"name": "include", "text": "Include?", "choices": CHOICES, "positive": "Include"}
CASES = [(accuracy, "never") for accuracy in (None, 0.7, 0.9, 0.97)] + [(0.97, "exclusions")]


class Found(NamedTuple):
    """People's readings for each ordinary item, gold included, and shares of those items.

    `wrong_alone` is the share of all of them that are wrong, and that no person read.
    """

    readings: float
    accuracy: float
    model_labelled: float
    wrong_alone: float
    undecided: float


class Reader:
    """A simulated person or model, who is right on this share of all items."""

    def __init__(self, client, accuracy, random, **arrival):
        self.client, self.random, self.readings = client, random, 0
        self.easy_errors = (1 - accuracy) / (1 + HARD * (HARDER_BY - 1))
        token = client.post("workers", json=arrival).raise_for_status().json()["token"]
        self.headers = {"Authorization": f"Bearer {token}"}
        client.post("consent", headers=self.headers)

    def read(self, truth, hard):
        """Answer the next item, and say whether there was one."""
        step = self.client.get("next", headers=self.headers).raise_for_status().json()
        if step["stage"] != "reading":
            return False
        name = step["text"]
        errs = self.random.random() < self.easy_errors * (HARDER_BY if name in hard else 1)
        answer = {"answers": {"include": CHOICES[CHOICES.index(truth[name]) != errs]}}
        lease = f"readings/{step['lease']}"
        self.client.post(lease, json=answer, headers=self.headers).raise_for_status()
        self.readings += 1
        return True


def simulate(folder, size, model_accuracy, require_person="never", seed=0):
    """People who are right on 80% to 90% of items start at the same moment as the model."""
    random = Random(seed)
    truth = {f"item-{n}": CHOICES[random.random() > RELEVANT] for n in range(size + GOLD)}
    hard = {name for name in truth if random.random() < HARD}
    known = {name: {"include": truth[name]} for name in list(truth)[size:]}
    settings = {
        "title": "Simulated",
        "questions": [QUESTION],
        "survey": {"enabled": False},
        "work": {"policy": "adaptive", "readings": MOST, "require_person": require_person},
        "adaptive": {"refit_seconds": 1e6},
    }
    (folder / "campaign.toml").write_text(tomlkit.dumps(settings))
    with (
        open_campaign(folder, database=folder / "campaign.db") as campaign,
        TestClient(create_api(campaign), "http://testserver/api/v1/") as client,
    ):
        campaign.random, campaign.secret = Random(seed), str(seed)
        new = [
            Item(name, text=name, gold=known.get(name), role="gold" if name in known else "regular")
            for name in truth
        ]
        with campaign.database.write() as db:
            items.add(db, new, quota(campaign.settings), campaign.random)
        people = [Reader(client, random.uniform(0.8, 0.9), random) for _ in range(PEOPLE)]
        models = []
        if model_accuracy:
            arrival = {"invitation": roster.models_token(campaign), "model": {"name": "simulated"}}
            models = [Reader(client, model_accuracy, random, **arrival)]
        turns = models * (size // 2) + people * (size // ROUNDS // PEOPLE)
        refit(campaign)
        while _play(turns, truth, hard):
            refit(campaign)
        catch_up(campaign)
        with campaign.database.read() as db:
            batches = outcome_table.every(db, outcome_table.Filter(role="regular"), "added", False)
            rows = [row for batch in batches for row in batch]
    alone = [row for row in rows if model_labelled(row) == "wholly"]
    return Found(
        readings=sum(person.readings for person in people) / size,
        accuracy=fmean(row.answer == truth[row.name] for row in rows),
        model_labelled=len(alone) / size,
        wrong_alone=sum(row.answer != truth[row.name] for row in alone) / size,
        undecided=fmean(not row.settled_by for row in rows),
    )


def _play(turns, truth, hard):
    """Take these turns, and say whether anybody read. Who gets no item sits out the rest."""
    idle, has_read = set(), False
    for reader in turns:
        if reader not in idle and reader.read(truth, hard):
            has_read = True
        else:
            idle.add(reader)
    return has_read


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=400)
    parser.add_argument("--seeds", type=int, default=3, help="How many crowds to simulate.")
    options = parser.parse_args()
    print("Simulated. model, person required:", *Found._fields)
    for accuracy, required in CASES:
        runs = []
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as folder, notices.collecting(quiet=True):
                runs.append(simulate(Path(folder), options.items, accuracy, required, seed))
        means = (f"{fmean(column):.3f}" for column in zip(*runs, strict=True))
        print(f"{accuracy}, {required}:", *means, flush=True)


if __name__ == "__main__":
    main()
