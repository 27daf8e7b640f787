"""A large campaign of simulated readings, written straight into its database.

The rows are those that workers would have left in the first release's SQLite database. The
version that is asked for then opens the campaign, which migrates it. No model has been fitted.

    python -m benchmarks.big_campaign FOLDER READINGS [labels|spans]
"""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import accumulate, product
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks import before

QUOTA = 5
WORKERS = 2000
GOLD_ITEMS = 200
GOLD_EACH = 10
CENT = 100
"""What a reading costs, in the database's units."""

_TASKS = {
    "labels": """[[questions]]
name = "include"
text = "Include it?"
choices = ["Include", "Exclude"]
positive = "Include"
""",
    "spans": 'labels = ["Disease"]\n',
}
_TEMPLATES = {"labels": "citation-screening", "spans": "disease-mentions"}
_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
_OPEN = "import sys, crowdtally.campaign.folder as f; f.open_campaign(sys.argv[1]).close()"


class Abstract(NamedTuple):
    text: str
    mentions: list


def build(folder, version, readings, policy="fixed", kind="labels", unread=20_000):
    """Make a campaign for a version of `benchmarks.before`, and return its folder.

    Items are named and titled i0, i1, …, and in screening every fourth is to be included. The
    first are gold, and the last `unread` have no reading. The others have five each.
    """
    folder = Path(folder)
    subprocess.run(
        [*before.command("before"), "init", folder, "--template", _TEMPLATES[kind]],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    (folder / "campaign.db").unlink()  # With the samples.
    _set_policy(folder, kind, "fixed")
    open_once(folder, "before")
    with closing(sqlite3.connect(folder / "campaign.db")) as db:
        db.executescript("PRAGMA synchronous=OFF; PRAGMA cache_size=-1000000")
        _fill(db, readings, kind, unread, Random(0))
        db.commit()
    _set_policy(folder, kind, policy)
    open_once(folder, version)
    return folder


def open_once(folder, version):
    """Have a version migrate a campaign, and bring it in line with its settings."""
    subprocess.run([*before.python(version), "-c", _OPEN, folder], check=True)


def _set_policy(folder, kind, policy):
    work = f'[training]\nitems = 0\n[work]\npolicy = "{policy}"\nreadings = {QUOTA}\n'
    (folder / "campaign.toml").write_text(f'title = "Simulated"\n{_TASKS[kind]}{work}')


def _fill(db, readings, kind, unread, random):
    workers = min(WORKERS, max(readings // 100, QUOTA)) if readings else 0
    read = (readings - workers * GOLD_EACH) // QUOTA
    abstracts = abstracts_of(GOLD_ITEMS + read + unread, random)
    answer = {"labels": _screened, "spans": _marked}[kind]
    truth = [answer(number, each, 1.0, random) for number, each in enumerate(abstracts)]
    rows = (
        (n + 1, f"i{n}", f"i{n}", each.text, "[]", "", truth[n] if n < GOLD_ITEMS else None)
        for n, each in enumerate(abstracts)
    )
    _insert(db, "items", "id name title text passages image gold", rows)

    everybody = range(1, workers + 1)
    turns = [(w, n) for w in everybody for n in random.sample(range(GOLD_ITEMS), GOLD_EACH)]
    turns += [(w, GOLD_ITEMS + n) for n in range(read) for w in random.sample(everybody, QUOTA)]
    random.shuffle(turns)
    skill = {worker: random.betavariate(8, 1.5) for worker in everybody}
    started = time.time() - len(turns) / 10 - 3600
    done, seconds = dict.fromkeys(everybody, 0), dict.fromkeys(everybody, 0.0)
    taken, leases, said, paid = [0] * len(abstracts), [], [], []
    for lease, (worker, n) in enumerate(turns, 1):
        role, reason = ("gold", "gold") if n < GOLD_ITEMS else ("regular", "random")
        now, took = started + lease / 10, random.uniform(5, 60)
        given = answer(n, abstracts[n], skill[worker], random)
        score = _score(given, truth[n], kind) if role == "gold" else None
        done[worker] += 1
        seconds[worker] += took
        taken[n] += 1
        leases.append((lease, worker, n + 1, role, reason, "", CENT, "done", now - took, now + 600))
        said.append((lease, worker, n + 1, worker, done[worker], given, score, took, now))
        paid.append((worker, role, CENT, now))
    columns = "id worker_id item_id kind reason detail price state leased_at expires_at"
    _insert(db, "assignments", columns, leases)
    columns = "assignment_id worker_id item_id sitting_id position answer score seconds"
    _insert(db, "readings", f"{columns} submitted_at", said)
    _insert(db, "ledger", "worker_id reason amount created_at", paid)

    roles = [("gold", 0)] * GOLD_ITEMS + [("regular", QUOTA)] * (read + unread)
    rows = (
        (n, role, 0, wanted, count, count, random.random(), random.random(), wanted and count > 0)
        for n, ((role, wanted), count) in enumerate(zip(roles, taken, strict=True), 1)
    )
    _insert(db, "queue", "item_id kind position wanted taken readings lot audit_lot fresh", rows)
    columns = "id name joined_at consented_at readings earned sitting_id"
    rows = ((w, f"w{w}", started, started, done[w], done[w] * CENT, w) for w in everybody)
    flags = ("recruited", "quiz_tries", "blocked", "erased", "out_of_gold", "strikes", "trained")
    _insert(db, "workers", columns, rows, group_name="", surveyed=1, **dict.fromkeys(flags, 0))
    rows = ((w, w, started, done[w], seconds[w]) for w in everybody)
    columns = "id worker_id started_at readings seconds"
    _insert(db, "sittings", columns, rows, study="", submission="")
    db.execute("UPDATE campaign SET committed = ?, revision = ?", (len(paid) * CENT, len(said)))


def _insert(db, table, columns, rows, **constants):
    names = [*columns.split(), *constants]
    values = ["?"] * len(columns.split()) + list(map(repr, constants.values()))
    db.executemany(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join(values)})", rows)


def abstracts_of(count, random):
    """About 200 made-up words each, drawn by Zipf's law. Each sentence names a disease."""
    words = ["".join(random.choices(_SYLLABLES, k=random.randint(1, 5))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    diseases = [word + random.choice(["itis", "oma", " syndrome"]) for word in words[-500:]]

    def phrase():
        return " ".join(random.choices(words, cum_weights=weights, k=random.randint(5, 17)))

    sentences = [
        (f"{phrase().capitalize()} ", random.choice(diseases), f", {phrase()}. ")
        for _ in range(20_000)
    ]
    found = []
    for _ in range(count):
        text, mentions = "", []
        for start, disease, end in random.choices(sentences, k=9):
            text += start
            mentions.append((len(text), len(text) + len(disease)))
            text += disease + end
        found.append(Abstract(text.rstrip(), mentions))
    return found


def _screened(number, abstract, skill, random):
    is_included = (number % 4 == 0) == (random.random() < skill)
    return '{"include": "Include"}' if is_included else '{"include": "Exclude"}'


def _marked(number, abstract, skill, random):
    """A worker misses some mentions, and may take the first word for one."""
    spans = [span for span in abstract.mentions if random.random() < skill]
    if random.random() > skill:
        spans.insert(0, (0, abstract.text.index(" ")))
    return json.dumps([[*span, "Disease"] for span in spans])


def _score(given, truth, kind):
    if kind == "labels":
        return float(given == truth)
    marked, right = ({tuple(span) for span in json.loads(each)} for each in (given, truth))
    return 2 * len(marked & right) / (len(marked) + len(right))


if __name__ == "__main__":
    build(sys.argv[1], "now", int(sys.argv[2]), kind="".join(sys.argv[3:]) or "labels")
