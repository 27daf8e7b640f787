"""`tag` on folders of files: in parts, in several processes, and on a Dask cluster."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crowdtally.data.documents import Corpus
from crowdtally.errors import CrowdtallyError
from crowdtally.formats.corpus import read_corpus, write_corpus
from crowdtally.store import locks
from crowdtally.tagger import parts, pools
from crowdtally.tagger.pools import Pool
from crowdtally.tagger.tagging import tag_file
from tests.tagger.notes import clinic_notes

ALONE = ("--processes", 1)
PUBMED = (
    "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article><ArticleTitle>"
    "The patient has kuritis.</ArticleTitle><Abstract><AbstractText>Nothing else was found."
    "</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"
)


@pytest.fixture(scope="module")
def model(tagger, tmp_path_factory):
    tagger.save(path := tmp_path_factory.mktemp("model") / "model")
    return path


def write_notes(path, n, seed=0):
    notes = clinic_notes(n, seed).documents.values()
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"doc": f"{seed}-{note.id}", "text": note.text}) for note in notes)
    path.write_text("\n".join(lines))
    return path


def collection(folder, n_files, n_notes):
    for number in range(n_files):
        write_notes(folder / f"{number:02}.jsonl", n_notes, number)
    return folder


def contents(folder):
    """Every file and folder, hidden ones too."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("It never happened.")


def test_each_file_becomes_the_part_that_it_would_be_alone(cli, model, tmp_path):
    top = collection(tmp_path / "in", 2, 5)
    (top / "2026").mkdir()
    (top / "2026" / "n1.xml.gz").write_bytes(gzip.compress(PUBMED.encode()))
    (top / "2026" / "n1.xml.gz.md5").write_text("0")
    (top / "README.txt").write_text("These are some notes that were made up for a test.")
    run = cli("tag", model, top, "--out", top / "out", *ALONE)
    assert "Documents: 11." in run.out and "3. Done before: 0." in run.out
    assert "2 (2026/n1.xml.gz.md5, README.txt)" in run.err
    rows = []
    for name in "00.jsonl", "01.jsonl", "2026/n1.xml.gz":
        cli("tag", model, top / name, "--out", tmp_path / "one.csv")
        assert (top / "out" / f"{name}.csv").read_text() == (tmp_path / "one.csv").read_text()
        rows += (tmp_path / "one.csv").read_text().splitlines()[1:]
    assert rows[-1].startswith("7,16,23,Disease,kuritis,")
    assert "3. Done before: 3." in cli("tag", model, top, "--out", top / "out").out
    (top / "out").rename(tmp_path / "out")
    assert cli("tag", model, top, "--out", tmp_path / "all.csv").status == 0
    assert (tmp_path / "all.csv").read_text().splitlines()[1:] == rows


def test_a_rerun_does_only_what_is_new_changed_or_lost(cli, model, tmp_path):
    top, out = collection(tmp_path / "in", 5, 5), tmp_path / "out"
    cli("tag", model, top, "--out", out, *ALONE)
    untouched = (out / "00.jsonl.csv").stat().st_ino
    write_notes(top / "01.jsonl", 6, seed=9)
    write_notes(top / "new.jsonl", 5, seed=8)
    (out / "02.jsonl.csv").unlink()
    (out / ".receipts" / "03.jsonl.json").write_text("[")
    (out / ".crowdtally-left").mkdir()
    again = cli("tag", model, top, "--out", out, *ALONE)
    fresh = cli("tag", model, top, "--out", tmp_path / "fresh", *ALONE)
    assert "6. Done before: 2." in again.out and (out / "00.jsonl.csv").stat().st_ino == untouched
    assert again.out.splitlines()[:-1] == fresh.out.splitlines()[:-1]
    assert contents(out) == contents(tmp_path / "fresh")
    (top / "new.jsonl").unlink()
    assert "no input now: 1" in cli("tag", model, top, "--out", out).err


def test_parts_of_different_runs_are_never_mixed(cli, model, tmp_path):
    top, out = collection(tmp_path / "in", 2, 5), tmp_path / "out"
    assert cli("tag", model, top, "--out", out, "--threshold", 2).status == 2
    assert cli("tag", model, top, "--out", out, "--to", "ris").status == 2 and not out.exists()
    cli("tag", model, top, "--out", out, *ALONE)
    before = contents(out)
    write_corpus(clinic_notes(5), tmp_path / "corpus.jsonl")
    cli("train", tmp_path / "corpus.jsonl", "--out", tmp_path / "other")
    for tagger, *options in [tmp_path / "other"], [model, "--threshold", 0.9], [model, "--to=tsv"]:
        run = cli("tag", tagger, top, "--out", out, *options)
        assert run.status == 2 and "another tagger, threshold or format" in run.err
    with locks.trying(out / ".tagging.lock"):
        assert "Another run" in cli("tag", model, top, "--out", out).err
    assert "taken for documents" in cli("tag", model, top, "--out", top).err
    assert contents(out) == before


def test_a_bad_file_is_named_and_holds_up_no_other(cli, model, tmp_path):
    top, out = collection(tmp_path / "in", 3, 5), tmp_path / "out"
    (top / "01.jsonl").write_text((top / "01.jsonl").read_text() + "\n{")
    run = cli("tag", model, top, "--out", out, *ALONE)
    assert run.status == 2 and "1 of 3 files" in run.err and "01.jsonl, line 6" in run.err
    assert sorted(path.name for path in out.glob("*.csv")) == ["00.jsonl.csv", "02.jsonl.csv"]
    write_notes(top / "01.jsonl", 5, seed=1)
    assert "Done before: 2." in cli("tag", model, top, "--out", out).out


def test_one_output_refuses_an_id_with_two_texts(cli, model, tmp_path):
    top = collection(tmp_path / "in", 2, 2)
    (top / "later.jsonl").write_text(json.dumps({"doc": "0-note1", "text": "Revised."}))
    run = cli("tag", model, top, "--out", tmp_path / "all.csv")
    assert run.status == 2 and "later.jsonl: Document '0-note1' came earlier" in run.err


@pytest.mark.parametrize("form", ["pubtator", "jsonl", "huggingface", "bioc-xml", "brat", "tsv"])
def test_parts_can_be_in_any_format_and_pubtator_files_are_not_plain_texts(
    cli, model, tmp_path, form
):
    for name in "ab":
        write_corpus(Corpus(clinic_notes(3).documents), tmp_path / "in" / f"{name}.txt")
    run = cli("tag", model, tmp_path / "in", "--out", tmp_path / "out", "--to", form, *ALONE)
    assert "Documents: 6." in run.out
    (part,) = (tmp_path / "out").glob("a.txt.*")
    assert len(read_corpus(part).readings) == 3


def test_a_folder_of_plain_texts_is_still_one_corpus(cli, model, tmp_path):
    (top := tmp_path / "in").mkdir()
    for name in "ab":
        (top / f"{name}.txt").write_text("The patient has kuritis, as we saw today.")
    (top / "about.csv").write_text("name,year\na,2026\n")
    assert cli("tag", model, top, "--out", tmp_path / "out").status == 0
    assert len(read_corpus(tmp_path / "out" / "annotations.csv").readings) == 2


def test_one_file_can_be_cut_into_parts(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_PART_CHARACTERS", 2000)
    notes, out = write_notes(tmp_path / "notes.jsonl", 25), tmp_path / "out"
    assert "3. Done before: 0." in cli("tag", model, notes, "--out", out, "--parts", *ALONE).out
    write_notes(notes, 45)
    assert "5. Done before: 2." in cli("tag", model, notes, "--out", out, "--parts", *ALONE).out
    cli("tag", model, notes, "--out", tmp_path / "one.csv")
    rows = [row for part in sorted(out.glob("*.csv")) for row in part.read_text().splitlines()[1:]]
    assert rows == (tmp_path / "one.csv").read_text().splitlines()[1:]


def test_a_pool_takes_up_only_a_few_jobs_ahead_and_keeps_their_order():
    taken = []
    jobs = (taken.append(number) or -number for number in range(40))
    for number, (job, result) in enumerate(Pool(2).run(abs, jobs, in_order=True)):
        assert (job, result) == (-number, number) and len(taken) <= number + 5
    assert len(taken) == 40


def test_a_process_that_dies_is_explained():
    with pytest.raises(CrowdtallyError, match="processes died"):
        list(Pool(2).run(os._exit, [1, 1], in_order=False))


def test_a_killed_run_leaves_no_process_and_goes_on_to_the_same_output(model, tmp_path):
    import psutil

    top, out = collection(tmp_path / "in", 12, 200), tmp_path / "out"
    command = [sys.executable, "-m", "crowdtally", "tag", model, top, "--out", out]
    with psutil.Popen([*command, "--processes", "2"], stderr=subprocess.DEVNULL) as run:
        wait_until(lambda: list(out.glob(".receipts/*.json")))
        children = run.children()
        run.kill()

    def is_gone(child):
        return not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

    wait_until(lambda: all(map(is_gone, children)))
    assert len(children) >= 2 and 0 < tag_file(model, top, out).n_skipped < 12
    tag_file(model, top, tmp_path / "alone")
    assert contents(out) == contents(tmp_path / "alone")


def test_a_cluster_that_loses_a_worker_writes_the_same(model, tmp_path):
    from distributed import Client, LocalCluster

    top, out = collection(tmp_path / "in", 12, 200), tmp_path / "out"
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **where) as grid,
        Client(grid, set_as_default=False) as client,
        ThreadPoolExecutor(1) as aside,
    ):
        pids, address = client.run(os.getpid), grid.scheduler_address
        running = aside.submit(tag_file, model, top, out, scheduler=address)
        wait_until(lambda: list(out.glob(".receipts/*.json")) or running.done())
        busy = next(worker for worker, tasks in client.processing().items() if tasks)
        os.kill(pids[busy], signal.SIGKILL)
        assert len(list(out.glob("*.csv"))) < 12
        assert running.result().n_documents == 2400
        tag_file(model, top, tmp_path / "cluster.jsonl", scheduler=address)
    tag_file(model, top, tmp_path / "alone")
    tag_file(model, top, tmp_path / "alone.jsonl")
    assert contents(out) == contents(tmp_path / "alone")
    assert (tmp_path / "cluster.jsonl").read_bytes() == (tmp_path / "alone.jsonl").read_bytes()


def test_a_scheduler_that_does_not_answer_is_named(cli, model, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "_CONNECT_SECONDS", 0.2)
    notes = write_notes(tmp_path / "notes.jsonl", 2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for address in f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://127.0.0.1:1":
            run = cli("tag", model, notes, "--out", tmp_path / "out.csv", "--scheduler", address)
            assert run.status == 2 and f"{address}: No Dask scheduler answers" in run.err
