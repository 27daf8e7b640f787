"""Tables in and out, for the benchmarks on labels."""

import polars as pl

import crowdtally
from benchmarks.common import DATA

SETS = [path.parent.name for path in sorted(DATA.glob("labels/*/truth.csv"))]
AUDITED = ("screen_appendicitis", "screen_protonbeam", "senti_1k", "snow_rte", "zencrowd")


def public_set(name, parts=("labels", "truth")):
    """Some tables of a public set, with None for any that it lacks."""
    files = (DATA / "labels" / name / f"{part}.csv" for part in parts)
    return [pl.read_csv(path, infer_schema=False) if path.exists() else None for path in files]


def audited_set(name):
    """A two-class set's merged items and their truth, row for row."""
    labels, truth, texts = public_set(name, ("labels", "truth", "items"))
    labels = labels.join(truth, on="item", how="semi")
    items = crowdtally.aggregate_labels(labels, items=texts).items.join(truth, on="item")
    return items.drop("label_right"), items.select("item", label="label_right")


def with_blind_spot(items, truth):
    """The truth with a tenth more positives, in the quarter that the crowd is surest to exclude."""
    surest = items.sort("p_1", "item").head(len(items) // 4)["item"]
    hidden = surest.sample((truth["label"] == "1").sum() // 10, seed=0).to_list()
    return truth.with_columns(
        label=pl.when(pl.col("item").is_in(hidden)).then(pl.lit("1")).otherwise("label")
    )


def show(title, table):
    """Print a frame as Markdown."""
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=160,
        float_precision=4,
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        print(f"\n{title}\n{table}", flush=True)
