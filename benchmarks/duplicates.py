"""How well and how fast `crowdtally duplicates` finds the records of one paper.

    python -m benchmarks.duplicates real [--peer PYTHON]   # two labelled searches
    python -m benchmarks.duplicates simulated              # with look-alikes
    python -m benchmarks.duplicates scale                  # 10,000 and 100,000 records

PYTHON is an interpreter that has bib-dedupe. Times are for a whole process, start-up included.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks.common import DATA
from benchmarks.simulated_searches import simulated_search
from crowdtally.citations.duplicates.matching import match_records

PEER = """
import json, sys
import pandas as pd
from bib_dedupe.bib_dedupe import block, cluster, match, prep

names = {"id": "ID", "authors": "author", "issue": "number"}
records = pd.read_csv(sys.argv[1], dtype=str).fillna("").rename(columns=names)
studies = cluster(match(block(prep(records.assign(ENTRYTYPE="article")))))
with open(sys.argv[2], "w") as file:
    json.dump([list(study) for study in studies], file)
"""
ROW = pl.int_range(pl.len())
BLANK = {name: pl.lit("") for name in ("doi", "pmid", "abstract")}
SHAPES = {
    "ordinary": {},
    "all titled Editorial or Reply": BLANK
    | {"title": pl.when(ROW % 2 == 0).then(pl.lit("Editorial")).otherwise(pl.lit("Reply"))},
    "one journal, volume and year": {n: pl.first(n) for n in ("journal", "volume", "year")},
    "one author and year": {"authors": pl.lit("Smith, J."), "year": pl.lit("2020")},
    "one DOI": {"doi": pl.lit("10.5555/supplement")},
    "one title, author and year": BLANK
    | {"title": pl.first("title"), "authors": pl.lit("Smith, J."), "year": pl.lit("2020")},
    "each record 5,000 times": {
        n: pl.col(n).gather(ROW // 5_000)
        for n in ("title", "authors", "year", "journal", "volume", "issue", "pages", *BLANK)
    },
    "titles of 2,000 characters": BLANK
    | {"title": pl.concat_str("title", "abstract", "abstract", separator=" ").str.head(2_000)},
}


def pairs(studies):
    """Every pair of rows that have the same study."""
    rows = defaultdict(list)
    for row, study in enumerate(studies):
        rows[study].append(row)
    return {pair for members in rows.values() for pair in combinations(members, 2)}


def scores(records, truth):
    """What was found, and how many of the missed pairs the doubtful ones would recover."""
    matches = match_records(records)
    study, true, found = matches.study, pairs(truth), pairs(matches.study)
    asked = {frozenset((study[a], study[b])) for a, b, *_ in matches.doubtful.iter_rows()}
    return {
        "records": records.height,
        "true pairs": len(true),
        "found": round(len(found & true) / len(true), 4),
        "wrong": len(found - true),
        "missed": len(true - found),
        "missed but doubtful": sum(
            frozenset((study[a], study[b])) in asked for a, b in true - found
        ),
        "doubtful pairs": len(asked),
    }


def measure(*command):
    """A process's seconds on the clock and of CPU, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def command(path, folder):
    return sys.executable, "-m", "crowdtally", "duplicates", path, "--out", folder / "out.csv"


def real(folder, peer):
    for search in sorted((DATA / "duplicates").iterdir()):
        path = search / "records.csv"
        records = pl.read_csv(path, infer_schema=False)
        labelled = dict(pl.read_csv(search / "truth.csv", infer_schema=False).iter_rows())
        truth = [labelled[name] for name in records["id"]]
        print(search.name, scores(records, truth))
        commands = {"crowdtally": command(path, folder)}
        if peer:
            commands["bib-dedupe"] = peer, "-W", "ignore", "-c", PEER, path, folder / "peer.json"
        rounds = [{name: measure(*words) for name, words in commands.items()} for _ in range(3)]
        for name in commands:
            clock, cpu, _ = map(median, zip(*(times[name] for times in rounds), strict=True))
            print(f"  {name}: {clock:.2f} s, {cpu:.2f} s of CPU (medians of 3)")
        if peer:
            studies = json.loads((folder / "peer.json").read_text())
            study = {name: names[0] for names in studies for name in names}
            found, true = pairs(study.get(name, name) for name in records["id"]), pairs(truth)
            print(
                f"  bib-dedupe found {len(found & true) / len(true):.4f}, wrong {len(found - true)}"
            )


def simulated():
    for seed in (101, 102, 103):
        records = simulated_search(10_000, seed)
        print(f"seed {seed}", scores(records, records["paper"]))
    bare = records.drop("doi", "pmid", "abstract")
    print("the last, without DOIs, PMIDs and abstracts", scores(bare, records["paper"]))


def scale(folder):
    for size in (10_000, 100_000):
        search = simulated_search(size).drop("paper", "kind")
        for shape, columns in SHAPES.items():
            search.with_columns(**columns).write_csv(folder / "in.csv")
            _, cpu, memory = measure(*command(folder / "in.csv", folder))
            print(f"{size:>7,}  {shape:32}{cpu:6.1f} s of CPU {memory:6.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["real", "simulated", "scale"])
    parser.add_argument("--peer", metavar="PYTHON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        match arguments.part:
            case "real":
                real(Path(scratch), arguments.peer)
            case "simulated":
                simulated()
            case "scale":
                scale(Path(scratch))
