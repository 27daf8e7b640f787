"""`tag` on one core and on two, on ten times the input, and on a local Dask cluster.

    python -m benchmarks.tag_scale [--files 6] [--abstracts 1000] [--repeats 3]

The input is NCBI Disease's abstracts, repeated under new ids as gzipped PubMed XML. Each figure is
of the whole command. Memory is the most that its processes held between them. It needs Linux.
"""

import argparse
import gzip
import os
import shutil
import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from statistics import median
from subprocess import DEVNULL
from xml.sax.saxutils import escape

import psutil
from distributed import LocalCluster

from benchmarks.common import OUT
from benchmarks.tagger_data import ncbi
from crowdtally import notices
from crowdtally.tagger.model import Tagger

FOLDER = OUT / "tag_scale"
ARTICLE = (
    "<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>{}</ArticleTitle>"
    "<Abstract><AbstractText>{}</AbstractText></Abstract></Article></MedlineCitation>"
    "</PubmedArticle>\n"
)


def write_files(name, corpus, n_files, n_abstracts):
    (folder := FOLDER / name).mkdir()
    documents = enumerate(cycle(corpus.documents.values()), 1)
    for number in range(n_files):
        with gzip.open(folder / f"{number:04}.xml.gz", "wt", 1, encoding="utf-8") as file:
            file.write("<PubmedArticleSet>\n")
            for pmid, (_, text, passages) in islice(documents, n_abstracts):
                file.write(ARTICLE.format(pmid, *(escape(text[a:b]) for a, b, _ in passages)))
            file.write("</PubmedArticleSet>\n")
    return folder


def tag(documents, cores, *options, again=False):
    """The command's seconds and peak megabytes."""
    out = FOLDER / "out"
    if not again:
        shutil.rmtree(out, ignore_errors=True)
    command = [sys.executable, "-m", "crowdtally", "tag", FOLDER / "model", documents, "--out", out]
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [*command, *options],
        stdout=DEVNULL,
        stderr=DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    ) as run:
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(own.memory_info().rss for own in (run, *run.children())))
            time.sleep(0.1)
    assert run.returncode == 0
    return time.perf_counter() - started, peak / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=6)
    parser.add_argument("--abstracts", type=int, default=1000, help="in each file")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    shutil.rmtree(FOLDER, ignore_errors=True)
    corpus = ncbi("train")
    with notices.collecting(quiet=True):
        Tagger().fit(corpus).save(FOLDER / "model")
    small = write_files("small", corpus, given.files, given.abstracts)
    large = write_files("large", corpus, 10 * given.files, given.abstracts)

    def show(name, *runs):
        seconds, megabytes = map(median, zip(*runs, strict=True))
        print(f"{name:36} {seconds:6.1f} s {megabytes:6.0f} MB", flush=True)

    runs = [(tag(small, 1), tag(small, 2)) for _ in range(given.repeats)]
    show("one core", *(one for one, _ in runs))
    show("two cores", *(two for _, two in runs))
    show("ten times the input, one core", tag(large, 1))
    show("ten times the input, two cores", tag(large, 2))
    show("the same again, with every part done", tag(large, 2, again=True))
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **where) as cluster:
        seconds, _ = tag(large, 2, "--scheduler", cluster.scheduler_address)
    print(f"{'ten times the input, on a cluster':36} {seconds:6.1f} s")


if __name__ == "__main__":
    main()
