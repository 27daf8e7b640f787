"""Windows over long texts, checked against what they promise."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdtally.tagger.windows import cut_windows, in_batches

TEXTS = st.lists(st.lists(st.integers(1, 6), max_size=60), min_size=1, max_size=4)
SIZE = 18


def arrays(texts):
    offsets = np.cumsum([0, *(pieces for text in texts for pieces in text)])
    return offsets, np.cumsum([0, *map(len, texts)])


@given(TEXTS, st.integers(0, 6), st.booleans())
def test_windows_fit_score_each_token_once_and_stay_in_their_text(texts, margin, moved):
    offsets, bounds = arrays(texts)
    random = np.random.default_rng(0) if moved else None
    windows = list(cut_windows(offsets, bounds, SIZE, margin, random))
    assert [t for w in windows for t in range(w.first, w.after)] == list(range(bounds[-1]))
    for start, first, after, end in windows:
        assert start <= first < after <= end and offsets[end] - offsets[start] <= SIZE
        assert not any(start < bound < end for bound in bounds)


def test_scored_tokens_have_their_margin_wherever_the_text_goes_on():
    windows = cut_windows(np.arange(31), np.array([0, 30]), size=12, margin=2)
    assert list(windows) == [(0, 0, 10, 12), (8, 10, 18, 20), (16, 18, 26, 28), (24, 26, 30, 30)]


@given(TEXTS)
def test_batches_hold_every_window_within_their_size(texts):
    offsets, bounds = arrays(texts)
    windows = list(cut_windows(offsets, bounds, SIZE, 2))
    batches = list(in_batches(windows, offsets, 40))
    assert sorted(window for batch in batches for window in batch) == windows
    for batch in batches:
        assert len(batch) * max(offsets[w.end] - offsets[w.start] for w in batch) <= 40
