"""A real CrowdFlower job on CDR sentences: F against the corpus, with its test questions as gold.

python -m benchmarks.relations

Workers said whether a sentence's chemical causes its disease. Only `yes_direct` is taken as a yes.
A sentence is truly positive if the corpus relates the two concepts in its abstract.
"""

import polars as pl

from benchmarks.common import DATA
from crowdtally import aggregate_labels, notices, read_corpus

FOLDER = DATA / "relations" / "cdr"
PAIR = pl.concat_str("pmid", "chemical_id", "disease_id", separator="/")
SENTENCE = pl.col("_unit_id")


def is_yes(column):
    return (pl.col(column) == "yes_direct").cast(pl.Int8)


def merged(rows, item, **settings):
    """Each item's label. A pair's gold is yes if any of its test questions' is."""
    labels = rows.select(item=item, worker="_worker_id", label=is_yes("verify_relationship"))
    tests = rows.filter(_golden="true").group_by(item=item)
    gold = tests.agg(label=is_yes("verify_relationship_gold").max())
    return aggregate_labels(labels, gold=gold, **settings).items.select("item", said="label")


def scores(sentences, item, answers):
    rows = sentences.with_columns(item=item).join(answers, "item")
    right, said, true = (
        each.sum() for each in (rows["said"] * rows["true"], rows["said"], rows["true"])
    )
    return f"P {right / said:.3f}, R {right / true:.3f}, F {2 * right / (said + true):.3f}"


def main():
    rows = pl.read_csv(FOLDER / "crowdflower.csv", infer_schema=False).filter(_tainted="false")
    relations = read_corpus(FOLDER / "corpus.txt").relations
    holding = [f"{each.doc}/{each.first}/{each.second}" for each in relations]
    sentences = rows.filter(_golden="false").unique("_unit_id")
    sentences = sentences.with_columns(true=PAIR.is_in(holding).cast(pl.Int8))
    tested = rows.filter(_golden="true").select(PAIR).to_series()
    untested = sentences.filter(~PAIR.is_in(tested.implode()))
    print(
        f"{sentences.height} sentences, of {sentences.select(PAIR).n_unique()} pairs. "
        f"{untested.height} are of a pair that has no test question."
    )
    for name, item in ("each sentence", SENTENCE), ("each pair", PAIR):
        for model in "majority", "dawid-skene", "auto":
            answers = merged(rows, item, model=model)
            print(
                f"An item for {name}, {model:12}{scores(sentences, item, answers)}. "
                f"With no test question: {scores(untested, item, answers)}"
            )


if __name__ == "__main__":
    with notices.collecting(quiet=True):
        main()
