"""A rehearsal of the whole chain on CDR abstracts: mentions, concepts, relations, PubTator out.

python -m benchmarks.chain [--policy fixed|adaptive] [--seed N]

The workers are simulated. Half of the corpus goes through the chain, and the other half is known.
"""

import argparse
import csv
import io
import json
import shlex
import shutil
from collections import Counter, defaultdict
from contextlib import chdir, redirect_stdout
from pathlib import Path

import tomlkit

from benchmarks.common import DATA, OUT
from crowdtally import read_corpus
from crowdtally.cli.main import main as crowdtally
from crowdtally.data.concepts import concept_ids

CORPUS = DATA / "relations" / "cdr" / "corpus.txt"
DISEASES = DATA / "vocabularies" / "mesh_diseases.csv"
WORKERS, GUESSERS = 60, 3
QUESTION = "Does the text say that {first} causes {second}?"


def run(command):
    print(f"$ crowdtally {command}", flush=True)
    with redirect_stdout(io.StringIO()) as printed:
        try:
            crowdtally(shlex.split(command))
        except SystemExit as stop:
            if stop.code:
                raise
    return printed.getvalue()


def prepare():
    """The public data has no vocabulary of chemicals, so each one's commonest name stands in."""
    documents = CORPUS.read_text(encoding="utf-8").strip().split("\n\n")
    for name, half in ("known.txt", documents[::2]), ("truth.txt", documents[1::2]):
        Path(name).write_text("\n\n".join(half) + "\n", encoding="utf-8")
    corpus, names = read_corpus(CORPUS), defaultdict(Counter)
    for doc, _, spans in corpus.readings:
        for span in spans:
            if span.label == "Chemical" and len(ids := concept_ids(span.concept)) == 1:
                names[ids[0]][corpus.documents[doc].text[span.start : span.end]] += 1
    with Path("chemicals.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(concept, uses.most_common(1)[0][0]) for concept, uses in names.items()]
        csv.writer(file).writerows([("concept", "name"), *rows])
    shutil.copyfile(DISEASES, "diseases.csv")


def change(folder, policy, **settings):
    path = Path(folder, "campaign.toml")
    document = tomlkit.parse(path.read_text(encoding="utf-8"))
    document.update(settings)
    document["work"].update(policy=policy, readings=5)
    path.write_text(tomlkit.dumps(document), encoding="utf-8")


def rehearse(folder, truth, seed):
    crowd = f"--workers {WORKERS} --spammers {GUESSERS} --seed {seed}"
    run(f"rehearse {folder} --truth {truth} {crowd} --out {folder}-run")
    return json.loads(Path(f"{folder}-run", "rehearsal.json").read_text(encoding="utf-8"))


def score(corpus, of, label=None):
    found = json.loads(run(f"score {corpus} truth.txt --of {of} --json"))
    return found["labels"][label] if label else found


def chain(policy, seed):
    """Yield each stage's name, its rehearsal and its score."""
    run("init mentions")
    change("mentions", policy, labels=["Disease", "Chemical"])
    run("add mentions truth.txt")
    found = rehearse("mentions", "truth.txt", seed)
    yield "mentions", found, score("mentions-run/spans.csv", "mentions")
    corpus = "mentions-run"
    for label, name in ("Disease", "diseases"), ("Chemical", "chemicals"):
        sources = f"--vocabulary {name}.csv --known known.txt --answers truth.txt"
        run(f"ask concepts {corpus} --label {label} {sources} --skip-unknown-ids --out {name}")
        change(name, policy)
        found, corpus = rehearse(name, f"{name}/truth.csv", seed), f"{name}.jsonl"
        run(f"apply {name} {name}-run --out {corpus}")
        yield f"concepts of {name}", found, score(corpus, "concepts", label)
    pairs = f"--between Chemical,Disease --relation CID --question '{QUESTION}'"
    run(f"ask relations {corpus} {pairs} --answers truth.txt --out relations")
    change("relations", policy)
    found = rehearse("relations", "relations/truth.csv", seed)
    run("apply relations relations-run --out facts.txt")
    yield "relations", found, score("facts.txt", "relations")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--policy", choices=["fixed", "adaptive"], default="adaptive")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder = OUT / "chain" / options.policy
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with chdir(folder):
        prepare()
        stages = list(chain(options.policy, options.seed))
    print(f"\nSimulated workers, {options.policy} policy. The corpus is {folder / 'facts.txt'}.")
    for name, found, scores in stages:
        print(
            f"{name:22} {found['readings']:6,} readings, {found['readings_per_item']:.1f} an "
            f"ordinary item, ${float(found['spent']):7.2f}. Guessers blocked "
            f"{found['guessers_blocked']}, others {found['honest_blocked']}. P "
            f"{scores['precision']:.3f}, R {scores['recall']:.3f}, F {scores['f']:.3f}"
        )
    print(f"In all: ${sum(float(found['spent']) for _, found, _ in stages):,.2f}")


if __name__ == "__main__":
    main()
