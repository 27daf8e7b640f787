"""Where the inputs and the stored files are, and how they are read."""

import csv
import json
import zipfile
from pathlib import Path

INPUTS = Path(__file__).with_name("inputs")
STORED = Path(__file__).with_name("stored")
CAMPAIGNS, MODELS, TEMPLATES = (STORED / name for name in ("campaigns", "models", "templates"))


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_rows(path):
    """The rows of a CSV or JSON Lines file, as dictionaries."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))


def unzip(path, folder):
    with zipfile.ZipFile(path) as zipped:
        zipped.extractall(folder)
    return folder
