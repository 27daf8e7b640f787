"""Everything in `surface.json` is still there, unchanged."""

import pytest

from tests.released.files import read_json
from tests.released.record import PARTS, RECORD
from tests.released.surface.facts import extended, losses


@pytest.mark.parametrize("part", PARTS)
def test_what_was_released_is_still_there(part, tmp_path):
    recorded = read_json(RECORD)[part]
    assert recorded
    if lost := losses(PARTS[part](tmp_path), recorded):
        pytest.fail("\n".join([f"Released {part} no longer hold:", *lost]), pytrace=False)


@pytest.mark.parametrize(
    ("now", "word"),
    [
        ({"columns": ["a", "b"]}, "missing: seed"),
        ({"columns": ["a", "b"], "seed": "= 1"}, "changed: seed"),
        ({"columns": ["a"], "seed": "= 0"}, "changed: columns"),
        ({"columns": ["b", "a"], "seed": "= 0"}, "changed: columns"),
    ],
)
def test_a_loss_is_named_and_cannot_be_recorded_away(now, word):
    recorded = {"columns": ["a", "b"], "seed": "= 0"}
    assert [line.splitlines()[0] for line in losses(now, recorded)] == [word]
    assert extended(recorded, now) == recorded


def test_additions_pass_and_are_recorded():
    recorded, now = {"columns": ["a", "b"]}, {"columns": ["a", "new", "b"], "seed": "= 0"}
    assert losses(now, recorded) == []
    assert extended(recorded, now) == now
