"""Comparing what the product gives today with what it gave, allowing for new fields."""

import pytest


def assert_holds(now, before, tolerance=0, place="the value"):
    """`now` equals `before`, except that its dictionaries may have gained keys."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in before.items():
            assert key in now, f"{place} has lost {key!r}"
            assert_holds(now[key], value, tolerance, f"{place}[{key!r}]")
    elif isinstance(before, list) and isinstance(now, list):
        assert len(now) == len(before), f"{place} has {len(now)} entries, and had {len(before)}"
        for number, pair in enumerate(zip(now, before, strict=True)):
            assert_holds(*pair, tolerance, f"{place}[{number}]")
    else:
        wanted = pytest.approx(before, abs=tolerance) if isinstance(before, float) else before
        assert now == wanted, f"{place} is {now!r}, and was {before!r}"
