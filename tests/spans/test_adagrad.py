import numpy as np

from crowdtally.maths.adagrad import SparseFeatures, add_scores, descend

FEATURES = SparseFeatures(np.array([1, 0, 2]), np.float32([1, 1, 0.5]), np.array([0, 1, 3]))


def test_a_tokens_score_is_the_weighted_sum_of_its_own_features():
    scores = np.float32([10, 20])
    add_scores(FEATURES, 1, np.float32([[1, 2], [100, 100], [4, 8]]), scores)
    assert scores.tolist() == [13, 26]


def test_a_step_shrinks_with_past_errors_and_a_settled_token_takes_none():
    weights, squares = np.zeros((3, 2), np.float32), np.float32([0, 0, 75])
    descend(FEATURES, 1, np.float32([3, -4]), weights, squares, 0.1, 1e-4)
    descend(FEATURES, 0, np.float32([0.001, 0]), weights, squares, 0.1, 1e-4)
    np.testing.assert_allclose(weights, [[-0.06, 0.08], [0, 0], [-0.015, 0.02]], rtol=1e-6)
    assert squares.tolist() == [25, 0, 100]
