"""The paragraph for a paper's methods section. Every clause follows from the answers."""

import polars as pl

from crowdtally import __version__


def methods_paragraph(
    history: pl.DataFrame, total: int, recall: float, positive: str, seed: int, *, done: bool
) -> str:
    """Say what was read, in what order, and what may be claimed."""
    gold, ranked, random, other = (
        history.filter(stage=stage) for stage in ("gold", "ranked", "random", "other")
    )
    unread, rest = total - history.height, total - gold.height - ranked.height
    sentences = [
        f"We screened {total:,} items with crowdtally {__version__}, "
        f"counting the label “{positive}” as positive."
    ]
    if gold.height:
        sentences.append(f"Trusted answers were already known for {_count(gold)}.")
    if ranked.height:
        sentences.append(
            f"The {'other ' * bool(gold.height)}items were ranked by their probability of being "
            f"positive, from the merged crowd labels, and we read the first {_count(ranked)}."
        )
    if random.height:
        pool = f" of the remaining {rest:,}" if done else ""
        sentences.append(f"We read {_count(random)}{pool}, drawn at random with seed {seed}.")
    if other.height:
        sentences.append(f"We also read {_count(other)} outside that order.")
    sentences.append(f"In all, {_count(history)} had an answer, and {unread:,} were not read.")
    sentences.append(_claim(recall, unread, bool(random.height), done))
    return " ".join(sentences)


def _count(rows: pl.DataFrame) -> str:
    return f"{rows.height:,} ({rows['positive'].sum():,} positive)"


def _claim(recall: float, unread: int, tested: bool, done: bool) -> str:
    target = f"{100 * recall:g}%"
    if not done:
        return f"Screening has not ended, and a recall of {target} is not certified."
    if not unread:
        return "No stopping rule was needed."
    if not tested:
        return f"Recall is at least {target} even if every unread item is positive."
    return (
        "Screening stopped when an exact sequential hypergeometric test on the random draws, "
        f"which allows for repeated testing, rejected a recall below {target} at the 5% level. "
        f"Recall is thus at least {target} with 95% confidence, taking the answers as correct."
    )
