"""Files past the limits are refused in little memory, and damaged ones raise only our errors."""

import gzip
import json
import random
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
import xlsxwriter

from crowdtally.errors import CrowdtallyError
from crowdtally.formats.check import check_file
from crowdtally.formats.convert import convert_file
from crowdtally.formats.corpus import read_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_gold, read_labels

pytestmark = pytest.mark.usefixtures("heard")

SAMPLES = sorted(p.name for p in (Path(__file__).parent / "samples").iterdir() if p.suffix != ".md")

CAPPED = """
import resource, sys
from crowdtally.errors import InputError
from crowdtally.formats.check import check_file
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    try:
        print(check_file(path))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="memory is capped as Linux does it")
def test_refusals_under_a_memory_cap(save, tmp_path, monkeypatch):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item")
        sheet.write("XFD1048576", "x")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**26)
    prose = "".join(f"{n},w,I thought about item {n} at length\n" for n in range(200))
    far = {"id": 1, "passages": [{"offset": 10**12, "text": "x"}]}
    cases = {
        save(
            f'<!DOCTYPE collection [<!ENTITY e0 "x">{entities}]><collection>&e12;</collection>', "a"
        ): "entities",
        save("<collection>" + "<a>" * 10**6, "b"): "nested more than 100",
        save(
            gzip.compress(b"item,worker,label\n") + gzip.compress(b"a,b,c\n" * 2**22) * 400, "c"
        ): "250 times",
        save('{"a":' * 10**6, "d"): "nested more than 100",
        save("[" * 10**6, "e"): "nested more than 100",
        save("item,worker,label\n" + prose, "f"): "free text",
        save(
            "item,worker,label\n" + "".join(f"{n},w,{n}\n" for n in range(10**5)), "g"
        ): "ids, not classes",
        save(json.dumps(far), "h"): "far beyond",
        save("item,worker,label" + ",x" * 30_000 + "\n", "i"): "20,000 columns",
        save("item,worker,label" + ",x" * 19_000 + "\n" + "a\n" * 10**6, "j"): "far fewer cells",
        save("".join(f'{{"k{n}": 1}}\n' for n in range(10**5)), "k"): "too many different fields",
        tmp_path / "far.xlsx": "10,000,000 cells",
        tmp_path / "bomb.xlsx": "250 times",
    }
    assert_refused_under_a_cap(cases, monkeypatch)


def assert_refused_under_a_cap(cases, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *cases], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    for line, expected in zip(run.stdout.splitlines(), cases.values(), strict=True):
        assert expected in line


SCRAPS = [
    *b'\0\t\n\r ",;|<>{}[]\\-0\xff',
    *b"null true [] {} [[]] -1 1e999 99999999999999999999 \\ud83d".split(),
]


def damage(data, rng):
    """Change a few bytes, words or JSON values."""
    for _ in range(rng.randint(1, 3)):
        pattern = rng.choice(
            [rb"(?s).", rb"\w+", rb'"[^"]*"|\[[^][]*\]|\{[^{}]*\}', rb".*\n", rb"(?s).{9}\Z"]
        )
        if places := list(re.finditer(pattern, data)):
            place, scrap = (
                rng.choice(places),
                rng.choice([*SCRAPS, b"", b"", *rng.choices(places, k=9)]),
            )
            scrap = (
                bytes([scrap])
                if isinstance(scrap, int)
                else scrap
                if isinstance(scrap, bytes)
                else scrap[0]
            )
            data = data[: place.start()] + scrap + data[place.end() :]
    return data


@pytest.mark.parametrize("name", [*SAMPLES, "bioc.json", "own.jsonl", "brat/ann/a.ann"])
def test_damaged_files_raise_only_our_errors(name, samples, tmp_path, rounds=15):
    path, rng = tmp_path / name, random.Random(f"{name} {rounds}")
    if name in SAMPLES:
        path.write_bytes((samples / name).read_bytes())
    else:
        out = tmp_path / name.partition("/")[0]
        convert_file(samples / "bioc.xml", out, to="brat" if "/" in name else None)
    original, read = path.read_bytes(), 0
    for _ in range(rounds):
        path.write_bytes(damage(original, rng))
        for reader in (check_file, rng.choice([read_labels, read_gold, read_items, read_corpus])):
            with suppress(CrowdtallyError):
                reader(path)
                read += 1
    assert read, "the damage was too heavy to reach the parser"
