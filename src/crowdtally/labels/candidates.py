"""A question whose choices differ for each item, between its concepts and a model's classes.

A model's classes are the ranks of an item's candidates, and none of them. Workers never see a rank.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from crowdtally.data.classes import class_key
from crowdtally.data.concepts import concept_key
from crowdtally.data.frames import as_text
from crowdtally.data.ticks import NONE_OF_THESE, means_none
from crowdtally.errors import InputError
from crowdtally.formats.candidates import side_by_side
from crowdtally.labels.columns import one_row_each
from crowdtally.labels.table import LabelTable, QuestionLabels
from crowdtally.notices import warn

_RANK = pl.format("candidate {}", "rank")


def rank_classes(candidates: pl.DataFrame) -> list[str]:
    """The classes for these candidates. There are at least three, so that none is positive."""
    most = max(candidates["rank"].to_numpy().max(), 2)
    return [*pl.DataFrame({"rank": range(1, most + 1)}).select(_RANK).to_series(), NONE_OF_THESE]


def picked(label: str, names: Mapping[str, str]) -> str | None:
    """The one candidate that a label gives, by id or by name; or `NONE_OF_THESE`; or else None.

    The exact spelling comes first, since `250.0` and `250.00`, or `Na` and `NA`, may both be there.
    """
    if label in names:
        return label
    if means_none(label):
        return NONE_OF_THESE
    spellings = [(id, (id, name, f"{id} ({name})")) for id, name in names.items()]
    for fold in str.strip, lambda text: class_key(concept_key(text.strip())):
        if found := [id for id, own in spellings if fold(label) in map(fold, own)]:
            return None if found[1:] else found[0]
    return None


def with_earlier(candidates: pl.DataFrame | None, earlier: LabelTable) -> pl.DataFrame | None:
    """Add the candidates of an earlier fit's items, which stay on as the workers' history."""
    if (question := earlier.among_candidates) is None:
        if candidates is not None and earlier.questions:
            raise InputError("The earlier fit had no candidates.", "Leave out `--start`.")
        return candidates
    if candidates is None or question.candidates is None:
        return question.candidates
    return pl.concat([question.candidates, candidates.join(question.candidates, "item", "anti")])


def of_items(candidates: pl.DataFrame, items: pl.Series) -> pl.DataFrame:
    """The candidates of these items alone."""
    return candidates.filter(pl.col("item").is_in(items.implode()))


def labels_as_ranks(labels: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """Replace each worker's label, which must be among the item's candidates, by its class."""
    if "question" in labels.columns and labels["question"].n_unique() > 1:
        remedy = "Keep only the question that the candidates are for."
        raise InputError("These labels answer several questions.", remedy, source="labels")
    items = as_text(labels["item"])
    if len(strays := items.filter(~items.is_in(candidates["item"].implode()))):
        raise InputError(
            f"Item {strays[0]!r} has no candidates. Such items: {strays.n_unique():,} of "
            f"{items.n_unique():,}.",
            "Give `--candidates` the file of the `ask` that these labels answer. If an export has "
            "the ask's ids in a column of its own, name that with --item-column.",
            source="labels",
        )
    ranks = _ranks(labels, candidates)
    if len(strays := ranks.is_null().arg_true()):
        item, label = items[strays[0]], as_text(labels["label"])[strays[0]]
        own = ", ".join(candidates.filter(item=item)["concept"])
        raise InputError(
            f"Item {item!r} has the label {label[:80]!r}, which is not one of its candidates.",
            f"Use {own} or {NONE_OF_THESE!r}.",
            source="labels",
        )
    return labels.with_columns(label=ranks)


def gold_as_ranks(gold: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """The same for gold. Where the true concept was not on offer, none of them is right."""
    if gold.is_empty():
        return gold
    ranks = _ranks(gold, candidates)
    is_unoffered = ranks.is_null() & gold["item"].is_in(candidates["item"].implode())
    if len(unoffered := gold.filter(is_unoffered)):
        warn(
            f"Gold that is not among its item's candidates counts as {NONE_OF_THESE!r}: "
            f"{unoffered.height:,}, such as {unoffered['label'][0]!r} for {unoffered['item'][0]!r}."
        )
    return gold.with_columns(label=ranks.fill_null(NONE_OF_THESE))


def as_offered(gold: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """Each item of some gold once, with the concept that is right among its candidates."""
    ranked = gold_as_ranks(gold, candidates).join(
        candidates.select("item", "concept", label=_RANK), ["item", "label"], "left"
    )
    answers = ranked.select("item", label=pl.coalesce("concept", "label"))
    return one_row_each(answers, "item", "gold", "has two different answers")


def with_concepts(items: pl.DataFrame, question: QuestionLabels) -> pl.DataFrame:
    """Turn a model's table of items into the user's, in which a label is a concept."""
    assert question.candidates is not None
    candidates = question.candidates.with_columns(label=_RANK)
    chances = items.unpivot([f"p_{name}" for name in question.classes], index="item")
    chances = chances.select("item", pl.col("variable").str.slice(2).alias("label"), "value")
    offered = candidates.join(chances, ["item", "label"])
    named = items.join(
        candidates.select("item", "label", "concept", "name"),
        ["item", "label"],
        "left",
        maintain_order="left",
    )
    return side_by_side(
        offered.select("item", "rank", "concept", "name", probability="value"),
        named.select(
            "item",
            "question",
            pl.coalesce("concept", "label").alias("label"),
            "name",
            pl.exclude("item", "question", "label", "concept", "name", "^p_.*$"),
        ),
    )


def class_names(question: QuestionLabels, row: int) -> Sequence[str]:
    """What each class is called for one of a question's items."""
    if question.candidates is None:
        return question.classes
    own = question.candidates.filter(item=question.items[row]).select(_RANK, "name")
    names = dict(own.rows())
    return [names.get(name, name) for name in question.classes]


def _ranks(answers: pl.DataFrame, candidates: pl.DataFrame) -> pl.Series:
    """Each answer's class, or null."""
    given = pl.DataFrame({"item": as_text(answers["item"]), "concept": as_text(answers["label"])})
    keys = given.columns
    odd = given.unique().join(candidates, keys, "anti").filter(pl.col("concept") != NONE_OF_THESE)
    own = of_items(candidates, odd["item"]).select(*keys, "name").rows_by_key("item")
    meant = [picked(label, dict(own.get(item, ()))) for item, label in odd.rows()]
    respelled = given.join(
        odd.with_columns(meant=pl.Series(meant, dtype=pl.String)),
        keys,
        "left",
        maintain_order="left",
    ).select("item", concept=pl.coalesce("meant", "concept"))
    ranks = candidates.select(*keys, label=_RANK)
    found = respelled.join(ranks, keys, "left", maintain_order="left")
    none = pl.when(pl.col("concept") == NONE_OF_THESE).then("concept")
    return found.select(pl.coalesce("label", none)).to_series()
