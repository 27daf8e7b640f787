"""Refusing labels that cannot be classes, before a model tries to give each a row and column."""

import polars as pl

from crowdtally.formats import limits
from crowdtally.formats.tables.table import Table

_STRUCTURE = r"""^\[?\s*\{\s*["'][^"']*["']\s*:"""


def refuse_free_text(table: Table) -> None:
    """Refuse a table whose labels are prose, ids or JSON objects."""
    keys = [name for name in ("question", "label") if name in table.frame.columns]
    by = pl.col("question") if "question" in keys else pl.lit("").alias("question")
    labels = table.frame.lazy().drop_nulls("label")
    text = pl.col("label").cast(pl.String)
    questions = (
        labels.group_by(keys)
        .len()
        .group_by(by)
        .agg(
            classes=pl.len(),
            labels=pl.sum("len"),
            length=text.str.len_chars().mean(),
            structure=text.filter(text.str.contains(_STRUCTURE)).min(),
        )
    )
    found = questions.collect(engine="streaming").sort("classes", "question", descending=True)
    for question, classes, count, length, structure in found.rows():
        asked = f" to question {question!r}" if question != "" else ""
        if structure:
            raise table.error(
                f"The labels{asked} are JSON objects, such as {structure[:60]!r}, not classes.",
                "Give the tool's own export, or a table with a row for each label or span.",
            )
        seldom_repeated = 2 * classes > count and classes > (20 if length > 25 else 200)
        if seldom_repeated or classes > limits.CLASSES or length > limits.LABEL_CHARACTERS:
            raise table.error(
                f"The {count:,} labels{asked} have {classes:,} different values of about "
                f"{length:,.0f} characters, so they look like free text or ids, not classes.",
                "Name the column that holds the classes with --label-column. If each item had "
                "choices of its own, give `aggregate labels` those with --candidates.",
            )
