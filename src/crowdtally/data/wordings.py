"""The few scales in words whose order nobody would dispute."""

from collections.abc import Iterable, Iterator

from crowdtally.data.classes import class_key

_SIDES = [
    ("Strongly", "disagree", "agree"),
    ("Very", "dissatisfied", "satisfied"),
    ("Very", "negative", "positive"),
    ("Very", "unlikely", "likely"),
]
_OTHERS = [
    ("Never", "Rarely", "Sometimes", "Often", "Always"),
    ("Poor", "Fair", "Good", "Very good", "Excellent"),
    ("Poor", "Fair", "Good", "Excellent"),
    *(
        ("Very poor", "Poor", middle, "Good", best)
        for middle in ("Fair", "Average")
        for best in ("Very good", "Excellent")
    ),
]


def usual_wording(labels: Iterable[str]) -> tuple[str, ...] | None:
    """The steps of the shortest well-known scale that has all these labels, of three or more."""
    keys = set(map(class_key, labels))
    fitting = [words for words in _wordings() if keys <= set(map(class_key, words))]
    return min(fitting, key=len) if fitting and len(keys) > 2 else None


def _wordings() -> Iterator[tuple[str, ...]]:
    yield from _OTHERS
    for very, low, high in _SIDES:
        neither = (f"Neither {high} nor {low}", f"Neither {low} nor {high}")
        for middle in [[], *([word] for word in ("Neutral", "Undecided", *neither))]:
            for degrees in (
                [very, ""],
                [very, "Somewhat"],
                [very, "", "Somewhat"],
                [very, "", "Slightly"],
            ):
                words = [
                    *(f"{d} {low}" for d in degrees),
                    *middle,
                    *(f"{d} {high}" for d in degrees[::-1]),
                ]
                yield tuple(word.strip().capitalize() for word in words)
