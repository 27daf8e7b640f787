"""The size of a Parquet file, in which a few bytes can stand for a million equal cells."""

import polars as pl

from crowdtally.formats import limits
from crowdtally.formats.source import Source
from crowdtally.formats.syntax.text import check_expansion


def check_parquet(rows: pl.LazyFrame, height: int, source: Source) -> None:
    """Refuse a table that passes a limit, without holding it in memory."""
    schema, packed = rows.collect_schema(), source.path.stat().st_size
    remedy = "Keep only the columns that are needed, or split it."
    if len(schema) > limits.COLUMNS:
        raise source.error(
            f"This table has more than {limits.COLUMNS:,} columns, the limit.", remedy
        )
    if (cells := height * len(schema)) > limits.PARQUET_CELLS:
        problem = f"This table has more than {limits.PARQUET_CELLS:,} cells, the limit."
        raise source.error(problem, remedy)
    if max(map(_depth, schema.values()), default=0) > limits.DEPTH:
        problem = f"A column is nested more than {limits.DEPTH} levels deep, the limit."
        raise source.error(problem, remedy)
    check_expansion(source.path, cells, packed=packed)


def check_texts(rows: pl.LazyFrame, source: Source) -> None:
    """Refuse a table whose texts, counted for each cell, are too long for the size of its file."""
    lengths = rows.select(pl.selectors.string().str.len_bytes().cast(pl.Int64).sum())
    size = sum(column.item() for column in lengths.collect(engine="streaming"))
    dtypes = enumerate(rows.collect_schema().dtypes())
    for index in (index for index, dtype in dtypes if isinstance(dtype, pl.Categorical | pl.Enum)):
        uses = rows.select(text=pl.nth(index)).group_by("text").len()
        each = pl.col("text").cast(pl.String).str.len_bytes().cast(pl.Int64) * pl.col("len")
        size += uses.select(each.sum()).collect(engine="streaming").item()
    check_expansion(source.path, size, packed=source.path.stat().st_size)


def _depth(dtype: object) -> int:
    level, depth = [dtype], 0
    while level := [inner for outer in level for inner in _inner_types(outer)]:
        depth += 1
    return depth


def _inner_types(dtype: object) -> list[object]:
    if isinstance(dtype, pl.Struct):
        return [field.dtype for field in dtype.fields]
    return [dtype.inner] if isinstance(dtype, pl.List | pl.Array) else []
