"""Workers' rates on many classes, as the sum of a few normal effects.

A few labels cannot show how each two classes go together. So a worker's logit on one is their skill
at the whole question, plus the class's effect, plus a residual for the two together. Skills are
pooled as any other logits are, and the rest of a step costs workers times classes.
"""

from collections.abc import Callable

import numpy as np

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.pooling import LONGEST_STEP, SMALLEST_VARIANCE, Pooled

CLASS_VARIANCE = 0.3
RESIDUAL_VARIANCE = 0.56
RESIDUAL_WEIGHT = 16.0
"""How many well-known residuals that guess is worth, beside those from which it is learned."""


def pool_classes(
    last: Pooled,
    gradient: Floats,
    curvature: Floats,
    sizes: Ints,
    pool_skills: Callable[[Pooled, Floats, Floats], Pooled],
) -> Pooled:
    """Improve the skills, then the classes' effects, then the residuals and their variance.

    Args:
        last: The estimates so far.
        gradient, curvature: (workers, D), `binomial_slopes` at `last.mode`.
        sizes: (skills,) how many logits in a row share each skill. A lone logit is its skill.
        pool_skills: `pool` for the skills, given their estimates and slopes.
    """
    ends, skill = sizes.cumsum() - 1, np.arange(len(sizes)).repeat(sizes)
    firsts, shared = ends - sizes + 1, sizes > 1

    def summed(values: Floats) -> Floats:
        return np.add.reduceat(values, firsts, axis=-1)

    between = last.covariance[:, firsts[:, None], ends]
    residual = last.covariance[0, firsts, firsts] - np.diag(between[0])
    residual = np.maximum(residual, SMALLEST_VARIANCE) * shared
    mean, mode = summed(last.mean) / sizes, summed(last.mode) / sizes
    effect = last.mean[0] - mean[0, skill]

    # The likelihood as a normal's precision and shift, with the residual integrated out.
    kept = 1 / (1 + residual[skill] * curvature)
    precision, shift = kept * curvature, kept * (gradient + curvature * last.mode)
    skills = pool_skills(
        Pooled(mode, np.zeros_like(mode), mean, np.zeros_like(mean), between),
        summed(shift - precision * (mode[:, skill] + effect)),
        summed(precision),
    )
    own, doubt = skills.mode[:, skill], skills.variance[:, skill]
    unsure = shared[skill] / (precision.sum(axis=0) + 1 / CLASS_VARIANCE)
    effect = unsure * (shift - precision * own).sum(axis=0)
    pull = shift - precision * (own + effect)
    move = own + effect + residual[skill] * pull - last.mode

    # MacKay's update: what the residuals were found to be, over how much could be found.
    found = residual**2 * summed((pull**2).sum(axis=0)) + RESIDUAL_WEIGHT * RESIDUAL_VARIANCE
    resolved = residual * summed((precision * (1 - precision * (doubt + unsure))).sum(axis=0))
    learned = shared * found / (np.maximum(resolved, 0) + RESIDUAL_WEIGHT)
    return Pooled(
        last.mode + np.clip(move, -LONGEST_STEP, LONGEST_STEP),
        kept * residual[skill] + kept**2 * doubt,
        skills.mean[:, skill] + effect,
        skills.mean_variance[:, skill] + unsure,
        skills.covariance.repeat(sizes, axis=1).repeat(sizes, axis=2) + np.diag(learned[skill]),
    )
