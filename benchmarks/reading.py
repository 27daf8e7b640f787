"""Time and memory to read each format, at a usual size and at ten times that.

    python -m benchmarks.reading          # about a minute
    python -m benchmarks.reading --long   # adds 60 million labels from Parquet

The files are simulated, apart from pico. Each is read in a fresh process. Time is CPU seconds
after the imports, and memory is the rise in the process's peak.
"""

import argparse
import csv
import gzip
import json
import multiprocessing
import random
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.common import DATA, OUT
from crowdtally import notices
from crowdtally.data.documents import Corpus, Reading, Span
from crowdtally.errors import InputError
from crowdtally.formats.base import titled
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.formats.items import read_items
from crowdtally.formats.labels import read_labels

WORDS = ("patients", "with", "gout", "were", "treated", "in", "a", "trial", "of", "naïve", "mice")


def prose(rng, words=200):
    return " ".join(rng.choices(WORDS, k=words))


def label_rows(count):
    row = pl.int_range(count, eager=True).alias("row").to_frame().lazy()
    return row.select(
        item=pl.format("i{}", pl.col("row") // 60),
        worker=pl.format("w{}", pl.col("row").hash(1) % 83_000),
        label=pl.format("c{}", pl.col("row").hash(2) % 3),
        question=pl.format("q{}", pl.col("row") % 11),
    )


def write_labels(method, path, count):
    getattr(label_rows(count), method)(path)


def write_workbook(path, count):
    label_rows(count).collect().write_excel(path)


def write_spans(format, path, count):
    rng = random.Random(0)
    documents = {str(n): titled(str(n), prose(rng, 12), prose(rng)) for n in range(count)}
    spans = tuple(Span(start, start + 9, "Disease") for start in range(0, 500, 50))
    write_corpus(Corpus(documents, tuple(Reading(d, "", spans) for d in documents)), path, format)


def write_label_studio(path, count):
    rng = random.Random(0)
    marks = [{"type": "labels", "value": {"start": s, "end": s + 9}} for s in range(0, 500, 50)]
    annotations = [{"completed_by": worker, "result": marks} for worker in (1, 2, 3)]
    tasks = [
        {"id": n, "data": {"text": prose(rng)}, "annotations": annotations} for n in range(count)
    ]
    path.write_text(json.dumps(tasks))


def write_mturk(path, count):
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["HITId", "WorkerId", "Input.text", "Answer.taskAnswers"])
        rows.writerows([n // 5, n % 97, "Gout", '[{"q":{"label":"yes"}}]'] for n in range(count))


def write_citations(template, path, count, around="{}"):
    rng = random.Random(0)
    records = (template.format(n + 1, prose(rng, 12), prose(rng)) for n in range(count))
    path.write_text(around.format("".join(records)), encoding="utf-8")


RIS = "TY  - JOUR\nID  - {}\nTI  - {}\nAB  - {}\nER  - \n"
ARTICLE = (
    "<PubmedArticle><MedlineCitation><PMID>{}</PMID><ArticleTitle>{}</ArticleTitle><Abstract>"
    "<AbstractText>{}</AbstractText></Abstract></MedlineCitation></PubmedArticle>\n"
)
write_pubmed = partial(write_citations, ARTICLE, around="<PubmedArticleSet>{}</PubmedArticleSet>")

# File name, usual size and its unit, writer, reader.
CASES = [
    ("labels.csv", 200_000, "labels", partial(write_labels, "sink_csv"), read_labels),
    ("labels.jsonl", 200_000, "labels", partial(write_labels, "sink_ndjson"), read_labels),
    ("labels.parquet", 200_000, "labels", partial(write_labels, "sink_parquet"), read_labels),
    ("labels.xlsx", 10_000, "labels", write_workbook, read_labels),
    ("mturk.csv", 10_000, "labels", write_mturk, read_labels),
    ("spans.csv", 1_000, "abstracts", partial(write_spans, "csv"), read_corpus),
    ("pubtator.txt", 1_000, "abstracts", partial(write_spans, "pubtator"), read_corpus),
    ("bioc.xml", 500, "abstracts", partial(write_spans, "bioc-xml"), read_corpus),
    ("bioc.json", 500, "abstracts", partial(write_spans, "bioc-json"), read_corpus),
    ("tags.conll", 200, "abstracts", partial(write_spans, "conll"), read_corpus),
    ("label-studio.json", 500, "abstracts", write_label_studio, read_corpus),
    ("citations.ris", 5_000, "citations", partial(write_citations, RIS), read_items),
    ("pubmed.xml", 5_000, "citations", write_pubmed, read_items),
]

ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
REFUSED = {
    "entity expansion": lambda: f"<!DOCTYPE collection [{ENTITIES}]><collection/>".encode(),
    "gzip of 10 GB": lambda: gzip.compress(b"a,b,c\n" * 2**22) * 400,
    "JSON a million deep": lambda: b'{"a":' * 10**6,
    "a million free-text labels": lambda: (
        label_rows(10**6)
        .with_columns(label=pl.format("my own view of {}", pl.int_range(10**6)))
        .collect()
        .write_csv()
        .encode()
    ),
}


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # Unlike ru_maxrss, this does not start from the parent's peak.
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def cost(read, path, refused):
    before, start = peak_megabytes(), time.process_time()
    try:
        with notices.collecting(quiet=True):
            read(path)
        assert not refused, f"{path} was not refused"
    except InputError:
        if not refused:
            raise
    return f"{time.process_time() - start:.2f} s, {peak_megabytes() - before:,.0f} MB"


def measure(read, path, refused=False):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(cost, (read, path, refused))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also read 60 million labels")
    long = parser.parse_args().long
    OUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=OUT) as scratch, notices.collecting(quiet=True):
        print("| file | usual size | at that size | at ten times |\n| --- | --- | --- | --- |")
        for name, size, unit, write, read in CASES:
            costs = []
            for count in (size, 10 * size):
                write(path := Path(scratch, name), count)
                costs.append(measure(read, path))
            print(f"| {name} | {size:,} {unit} | {' | '.join(costs)} |", flush=True)
        for name, make in REFUSED.items():
            (path := Path(scratch, "refused")).write_bytes(make())
            print(f"Refusing {name}: {measure(read_labels, path, refused=True)}", flush=True)
        if (pico := DATA / "spans" / "pico" / "annotations.csv").exists():
            print(f"All of pico: {measure(read_corpus, pico)}")
        if long:
            write_labels("sink_parquet", path := Path(scratch, "large.parquet"), 60_000_000)
            print(f"60 million labels from Parquet: {measure(read_labels, path)}")


if __name__ == "__main__":
    main()
