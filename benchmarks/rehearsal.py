"""Good et al.'s campaign on the NCBI training set with simulated workers, fixed and adaptive.

python -m benchmarks.rehearsal [--policies NAME ...] [--seeds N]
"""

import argparse
import json
import shutil

from benchmarks.common import DATA, OUT
from crowdtally import notices
from crowdtally.campaign.creating import create_campaign
from crowdtally.campaign.folder import DATABASE_FILE, open_campaign
from crowdtally.campaign.items.adding import add_items
from crowdtally.rehearsal.rehearse import rehearse

CORPUS = DATA / "corpora" / "ncbi-disease" / "NCBItrainset_corpus.txt"
WORKERS, GUESSERS = 145, 5


def run(policy, seed):
    folder = OUT / "rehearsal" / f"{policy}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    create_campaign(folder, "disease-mentions").close()
    settings = folder / "campaign.toml"
    settings.write_text(settings.read_text().replace('policy = "fixed"', f'policy = "{policy}"'))
    with open_campaign(folder, database=folder / DATABASE_FILE) as campaign:
        add_items(campaign, CORPUS, training=4, gold_share=0.1)
        out = folder / "results"
        found = rehearse(campaign, CORPUS, out, workers=WORKERS, guessers=GUESSERS, seed=seed)
    scores = json.loads((out / "summary.json").read_text())["scores"]
    best = max(scores["k_curve"], key=lambda vote: vote["f"])
    print(
        f"{policy}, seed {seed}: {found.readings_per_item:.2f} readings an ordinary document, "
        f"{found.readings:,} in all, ${found.spent}. Model F {found.quality:.3f}; "
        f"vote at the best K ({best['k']}) {best['f']:.3f}. Blocked {found.guessers_blocked} "
        f"guessers and {found.honest_blocked} honest workers."
    )
    for rule, held in found.rules.items():
        print(f"  {'yes' if held else 'NO '}  {rule}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--policies", nargs="+", default=["fixed", "adaptive"])
    parser.add_argument("--seeds", type=int, default=1, help="How many crowds to simulate.")
    options = parser.parse_args()
    with notices.collecting(quiet=True):
        for seed in range(options.seeds):
            for policy in options.policies:
                run(policy, seed)


if __name__ == "__main__":
    main()
