"""The files that each command writes, with their columns or keys, and the keys of `--json`."""

import csv
import json
import shutil
import sys
import zipfile
from contextlib import chdir
from pathlib import Path

from tests.released.files import CAMPAIGNS, INPUTS, read_json, read_rows, unzip
from tests.released.product import CommandFailed, run
from tests.released.surface.facts import note_json

# They run in order, in a copy of `inputs/`. Each is recorded under its name.
COMMANDS = {
    "aggregate labels": "aggregate labels labels.csv --gold label_gold.csv --groups groups.csv "
    "--items items.csv --recall 0.9 --save-model --out merged-labels",
    "aggregate labels, majority": "aggregate labels labels.csv --model majority --out majority",
    "aggregate spans": "aggregate spans annotations.csv --gold span_gold.csv "
    "--truth span_truth.csv --groups groups.csv --out merged-spans",
    "aggregate spans, vote": "aggregate spans annotations.csv --model vote --out vote",
    "aggregate ticks": "aggregate labels ticks.csv --multiple --out merged-ticks",
    "aggregate ratings": "aggregate ratings ratings.csv --out merged-ratings",
    "aggregate pairs": "aggregate pairs pairs.csv --out merged-pairs",
    "agreement": "agreement labels.csv --groups groups.csv --json",
    "compare": "compare labels.csv --groups groups.csv --group expert --out compared",
    "score ratings": "score merged-ratings/items.csv rating_truth.csv --json",
    "score pairs": "score merged-pairs/items.csv pair_truth.csv --json",
    "next pairs": "next pairs.csv --out next-pairs.csv",
    "score labels": "score merged-labels/items.csv label_truth.csv --json",
    "score spans": "score merged-spans/spans.csv span_truth.csv --json",
    "check labels": "check labels.csv --json",
    "check spans": "check annotations.csv --json",
    "check items": "check items.csv --json",
    "convert labels": "convert labels.csv converted-labels.jsonl",
    "convert spans": "convert annotations.csv converted-spans",
    "convert spans, huggingface": "convert span_truth.csv tokens.jsonl --to huggingface",
    "budget": "budget --items 9 --redundancy 3 --reward 0.06 --workers 2 --seconds 30 --json",
    "next labels": "next labels.csv --out next-labels.csv",
    "next spans": "next annotations.csv --out next-spans.csv",
    "replay labels": "replay labels.csv --budget 0.5 --truth label_truth.csv --out replay-labels",
    "replay spans": "replay annotations.csv --budget 0.7 --truth span_truth.csv --out replay-spans",
    "train": "train merged-spans --out disease.tagger",
    "tag": "tag disease.tagger documents.jsonl --out found.csv",
    "audit draw labels": "audit draw merged-labels --size 30 --out audit-labels",
    "audit estimate labels": "audit estimate audit-labels label_truth.csv --json",
    "audit draw spans": "audit draw vote --size 8 --out audit-spans",
    "audit estimate spans": "audit estimate audit-spans span_truth.csv --json",
    "audit screen": "audit screen majority --recall 0.9 --out screen",
    "audit screen, done": "audit screen merged-labels --recall 0.9 "
    "--answers label_truth.csv --out done",
    "init": "init diseases",
    "init citation-screening": "init review --template citation-screening",
    "init galaxy-questions": "init galaxies --template galaxy-questions",
    "add spans": "add diseases span_truth.csv",
    "add labels": "add review items.csv --gold label_gold.csv",
    "rehearse spans": "rehearse diseases --truth span_truth.csv --workers 3 --out rehearsed-spans",
    "rehearse labels": "rehearse review --truth label_truth.csv --workers 2 --out rehearsed",
    "export spans": "export stored-spans --survey --out export-spans",
    "export labels": "export stored-labels --survey --out export-labels",
    "duplicates": "duplicates search.ris --out studies.csv --doubtful doubtful.csv",
    "init team-screening": "init team --template team-screening",
    "add citations": "add team search.ris --source Invented",
    "export a screening": "export team --out export-screening",
    "ask concepts": "ask concepts linked.txt --label Disease --vocabulary vocabulary.csv --out c",
    "ask relations": "ask relations linked.txt --between Chemical,Disease --relation CID --out r",
    "rehearse concepts": "rehearse c --truth c/truth.csv --workers 2 --out picked",
    "apply concepts": "apply c picked --out applied-concepts.csv",
    "apply relations": "apply r r/truth.csv --out applied-relations.jsonl",
    "score concepts": "score applied-concepts.csv linked.txt --of concepts --json",
    "score relations": "score applied-relations.jsonl linked.txt --of relations --json",
    "backup": "backup stored-spans --out backup.zip",
    "restore": "restore backup.zip restored",
    "demo": "demo",
}
_UNLISTED = (".jpg", ".png", ".lock")


def observe(scratch):
    facts = {}
    shutil.copytree(INPUTS, scratch, dirs_exist_ok=True)
    for kind in ("spans", "labels"):
        unzip(CAMPAIGNS / kind / "folder.zip", scratch / f"stored-{kind}")
    with chdir(scratch):
        for name, line in COMMANDS.items():
            before = _files()
            try:
                printed = run(*line.split())
            except CommandFailed as failure:  # Its facts are then reported as missing.
                print(failure, file=sys.stderr)
                continue
            if "--json" in line:
                note_json(facts, f"{name} --json", json.loads(printed))
            for path, _ in _files() - before:
                _note_file(facts, f"{name} > {path.as_posix()}", path)
    return facts


def _files():
    """Each file and when it was written, except images, locks and the stored campaigns' own."""
    return {
        (path, path.stat().st_mtime_ns)
        for path in Path().rglob("*")
        if path.is_file()
        and path.suffix not in _UNLISTED
        and not path.parts[0].startswith("stored-")
    }


def _note_file(facts, name, path):
    facts[name] = "file"
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            facts[name] = next(csv.reader(file))
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            facts[name] = sorted(zipped.namelist())
    elif path.suffix == ".jsonl":
        for row in read_rows(path):
            note_json(facts, name, row)
    elif path.name == "ask.json":
        return  # It is internal, and its keys are ids. test_asks.py holds that it stays readable.
    elif path.suffix == ".json" and path.parts[0] != "crowdtally-demo":
        note_json(facts, name, read_json(path))
