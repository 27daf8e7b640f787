"""A real chat server's model, sent through each template's samples.

python -m benchmarks.real_chat URL [--model NAME] [--templates NAME ...] [--limit N] [--quiz]

Start the server first, as with `llama-server -m FILE.gguf -a NAME` or `transformers serve`.
The samples are few and invented, so this shows that `work` works, and not how good a model is.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from crowdtally import CrowdtallyError, notices
from crowdtally.campaign.people import roster
from crowdtally.machines.work import work
from tests.web.sites import running

TEMPLATES = [
    "citation-screening",
    "several-ticks",
    "ratings",
    "pairs",
    "disease-mentions",
    "galaxy-questions",
]


def run(template, scratch, options):
    print(f"\n## {template}", flush=True)
    with running(scratch / template, template) as site:
        link = f"{site.url}/?invitation={roster.models_token(site.campaign)}"
        started = time.perf_counter()
        try:
            outcome = work(
                site.url if options.quiz else link,
                model=options.model,
                url=options.url,
                limit=options.limit,
                concurrency=options.concurrency,
                max_tokens=options.max_tokens,
            )
        except CrowdtallyError as error:
            print(f"Error: {error}")
        else:
            print(outcome, *(f"Skip: {fault}" for fault in outcome.skipped), sep="\n")
        print(f"Seconds: {time.perf_counter() - started:.0f}.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url", help="The server's API, such as http://127.0.0.1:8080/v1.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--templates", nargs="+", default=TEMPLATES)
    parser.add_argument("--limit", type=int, default=7, help="Items of each template.")
    parser.add_argument("--concurrency", type=int, default=2)
    parser.add_argument("--max-tokens", type=int, default=200)
    parser.add_argument("--quiz", action="store_true", help="Come by the people's link.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, notices.listening(print):
        os.environ["XDG_STATE_HOME"] = scratch  # The workers' tokens go with their campaigns.
        for template in options.templates:
            run(template, Path(scratch), options)


if __name__ == "__main__":
    main()
