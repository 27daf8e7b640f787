"""One sweep of expectation propagation over a question's ratings.

A worker's impression of an item is `offset + spread * (r * item + sqrt(1 - r**2) * noise)`, where
`item` and `noise` are standard normal. A guess is the same with `r = 0`. Each rating sends a normal
*message* to its item and to each of its worker's three traits: the offset, the log of the spread,
and Fisher's z of `r`. Messages and beliefs are held as (precision, precision * mean), so they add.
"""

import math

from crowdtally.maths.arrays import Floats, Ints
from crowdtally.maths.compiled import kernel

OFFSET, LOG_SPREAD, FISHER_Z = TRAITS = range(3)
ITEM = 3

LAPSE = 0.01
"""The share of a careful worker's ratings that are guesses."""
_LARGEST_Z, _LARGEST_LOG = 5.0, 6.0


@kernel
def sweep(
    item: Ints,
    rater: Ints,
    bounds: Floats,
    messages: Floats,
    evidence: Floats,
    items: Floats,
    traits: Floats,
    careful: Floats,
    step: float,
) -> None:
    """Renew each rating's messages, and the beliefs that they are part of, in place.

    Args:
        item, rater: (ratings,).
        bounds: (ratings, 2), between which the impression fell.
        messages: (ratings, 4, 2), to the traits and to the item.
        evidence: (ratings,), each one's part of `careful`.
        items: (items, 2), beliefs.
        traits: (raters, 3, 2), beliefs, supposing that the rater is not guessing.
        careful: (raters,), the log odds against guessing, less the `log_mass` of Fisher's z.
        step: How far a message moves to its new value.
    """
    for n in range(len(item)):
        i, w, sent = item[n], rater[n], messages[n]
        # What all the other ratings say, so that no rating vouches for itself.
        value, value_var = _without(items[i], sent[ITEM])
        offset, offset_var = _without(traits[w, OFFSET], sent[OFFSET])
        log_spread, log_spread_var = _without(traits[w, LOG_SPREAD], sent[LOG_SPREAD])
        z, z_var = _without(traits[w, FISHER_Z], sent[FISHER_Z])
        mass = (z * z / z_var + math.log(z_var)) / 2

        spread = math.exp(min(max(log_spread, -_LARGEST_LOG), _LARGEST_LOG))
        r = 1 - 2 / (math.exp(2 * min(max(z, -_LARGEST_Z), _LARGEST_Z)) + 1)
        slope, turn = spread * r, spread * (1 - r * r)  # `turn` is the slope's derivative in z.
        noise = spread * turn
        slope_var = z_var * turn**2 + log_spread_var * slope**2
        own = noise + slope**2 * value_var
        variance = own + offset_var + slope_var * (value**2 + value_var)
        low, high = bounds[n, 0] - offset, bounds[n, 1] - offset
        chance, pull, bend = _between(low - slope * value, high - slope * value, variance)
        guessed = _chance(low, high, spread**2 + offset_var)

        either = (1 - LAPSE) * chance + LAPSE * guessed
        meant = (1 - LAPSE) * chance / either
        odds = math.exp(min(max(careful[w] - evidence[n] + mass, -50), 50)) * either / guessed
        trusted = meant * odds / (1 + odds)
        sure = max(trusted * bend - trusted * (1 - trusted) * pull**2, 0) * slope**2
        _send(items[i], sent[ITEM], value, value_var, trusted * slope * pull, sure, step)

        pull, bend, widen = meant * pull, meant * bend, meant * (pull**2 - bend)
        _send(traits[w, OFFSET], sent[OFFSET], offset, offset_var, pull, bend, step)
        # The other two traits move the impression's mean, and half its variance. Fisher's
        # information stands in for their curvature, which can have the wrong sign.
        moves, grows = slope * value, own
        score, information = pull * moves + widen * grows, bend * moves**2 + 2 * (bend * grows) ** 2
        _send(traits[w, LOG_SPREAD], sent[LOG_SPREAD], log_spread, 0.0, score, information, step)
        moves, grows = turn * value, turn * slope * value_var - r * noise
        score, information = pull * moves + widen * grows, bend * moves**2 + 2 * (bend * grows) ** 2
        _send(traits[w, FISHER_Z], sent[FISHER_Z], z, 0.0, score, information, step)

        precision, shift = traits[w, FISHER_Z, 0], traits[w, FISHER_Z, 1]
        part = math.log(either / guessed * math.sqrt(precision)) + mass - shift**2 / precision / 2
        careful[w] += part - evidence[n]
        evidence[n] = part


@kernel
def _without(belief: Floats, message: Floats) -> tuple[float, float]:
    variance = 1 / (belief[0] - message[0])
    return (belief[1] - message[1]) * variance, variance


@kernel
def _send(
    belief: Floats,
    message: Floats,
    mean: float,
    variance: float,
    pull: float,
    bend: float,
    step: float,
) -> None:
    """Match the moments that a log likelihood with this gradient and curvature gives a belief."""
    gain = 1 / (1 - variance * bend)
    precision = step * (gain * bend - message[0])
    shift = step * (gain * (pull + mean * bend) - message[1])
    message[0] += precision
    message[1] += shift
    belief[0] += precision
    belief[1] += shift


@kernel
def _between(low: float, high: float, variance: float) -> tuple[float, float, float]:
    """`_chance`, with the gradient and the curvature of its log as the mean moves."""
    chance = _chance(low, high, variance)
    scale = 1 / (math.sqrt(2 * math.pi * variance) * chance)
    at_low, at_high = math.exp(-(low**2) / variance / 2), math.exp(-(high**2) / variance / 2)
    pull = (at_low - at_high) * scale
    bend = pull**2 + (high * at_high - low * at_low) * scale / variance
    return chance, pull, min(max(bend, 0), 1 / variance)


@kernel
def _chance(low: float, high: float, variance: float) -> float:
    """That a normal variable of mean 0 falls between two bounds. It is never quite 0."""
    scale = math.sqrt(0.5 / variance)
    if low + high < 0:
        low, high = -high, -low  # Only in the upper tail does erfc keep its digits.
    return (math.erfc(low * scale) - math.erfc(high * scale)) / 2 + 1e-100
