"""The export page and its downloads, with 1,000 and with 100,000 simulated records.

A real server runs in a process of its own, whose CPU time and memory are read from /proc. While it
writes a file, one worker screens through the API, to show whether workers are held up.

    python -m benchmarks.export
"""

import multiprocessing
import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_lowercase
from unittest.mock import patch

from benchmarks.common import OUT
from crowdtally import notices
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.campaign.people import joining
from crowdtally.campaign.work import path
from tests.web.sites import Site, make_campaign, organiser, serving

SIZES = 1_000, 100_000
PAGES = 100
FOLDER = OUT / "export"


def build(folder, size):
    """A campaign of records of about 2 kB, with titles and abstracts of random words."""
    make_campaign(folder, "team-screening", recruiting={"invitation_only": False})
    random = Random(0)
    words = ["".join(random.choices(ascii_lowercase, k=7)) for _ in range(20_000)]
    lengths = {"TI": 12, "AU": 2, "A2": 2, "T2": 3, "AB": 200, "KW": 8, "AD": 12}
    with (folder / "search.ris").open("w") as file:
        for number in range(size):
            tags = (
                f"{tag}  - {' '.join(random.choices(words, k=n))}\n" for tag, n in lengths.items()
            )
            file.write(f"TY  - JOUR\nID  - {number}\n{''.join(tags)}ER  - \n\n")
    with open_campaign(folder) as campaign, notices.collecting(quiet=True):
        add_items(campaign, folder / "search.ris", keep_duplicates=True)


def serve(folder, pipe):
    with patch("crowdtally.web.app.refitting", nullcontext), serving(folder) as site:
        pipe.send(site.url)
        pipe.recv()


def cpu_seconds(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def download(visitor, name):
    with visitor.stream("GET", f"/organiser/export/{name}", timeout=600) as reply:
        return sum(map(len, reply.raise_for_status().iter_bytes()))


def waits(visitor, goes_on):
    """How long each reading takes to fetch and to submit, at five a second."""
    found = []
    while not found or goes_on(len(found)):
        started = time.perf_counter()
        lease = visitor.get("/api/v1/next").json()["lease"]
        answer = {"answers": {"include": "Exclude"}}
        visitor.post(f"/api/v1/readings/{lease}", json=answer).raise_for_status()
        found.append(1000 * (time.perf_counter() - started))
        time.sleep(0.2)
    return f"a reading takes {median(found):.0f} ms, and at worst {max(found):.0f}"


def measure(site, pid):
    lead = organiser(site)
    worker, token = joining.join(site.campaign, {"worker": f"reader-{time.time()}"})
    path.consent(site.campaign, worker)
    lead.headers["Authorization"] = f"Bearer {token}"
    lead.get("/organiser/export").raise_for_status()
    before = cpu_seconds(pid)
    for _ in range(PAGES):
        lead.get("/organiser/export").raise_for_status()
    print(f"  page: {1000 * (cpu_seconds(pid) - before) / PAGES:.1f} ms of CPU")
    print(f"  idle: peak {peak_megabytes(pid):.0f} MB; {waits(lead, lambda done: done < 20)}")
    for name in "all.ris", "all.csv":
        before = cpu_seconds(pid)
        with ThreadPoolExecutor(1) as pool:
            size = pool.submit(download, lead, name)
            meanwhile = waits(lead, lambda _, size=size: not size.done())
        took = cpu_seconds(pid) - before
        print(
            f"  {name}: {size.result() / 2**20:.0f} MB in {took:.1f} s of CPU, "
            f"peak {peak_megabytes(pid):.0f} MB; {meanwhile}"
        )


def main():
    context = multiprocessing.get_context("spawn")
    for size in SIZES:
        shutil.rmtree(FOLDER, ignore_errors=True)
        build(FOLDER, size)
        ours, theirs = context.Pipe()
        server = context.Process(target=serve, args=(FOLDER, theirs), daemon=True)
        server.start()
        print(f"{size:,} records")
        with open_campaign(FOLDER) as campaign:
            measure(Site(ours.recv(), campaign), server.pid)
        ours.send("stop")
        server.join()


if __name__ == "__main__":
    main()
