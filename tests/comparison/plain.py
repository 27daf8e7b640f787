"""The test and the scores written out slowly, and small simulated crowds to run them on."""

from collections import defaultdict
from itertools import combinations
from statistics import fmean

import numpy as np
import polars as pl
from scipy import stats

from crowdtally.audit.comparison import compare_group

PEOPLE = ["ana", "ben", "chen", "dev", "eve"]
SKILL = dict.fromkeys(PEOPLE, 0.75) | {"good": 0.85, "fair": 0.65, "poor": 0.3}
GROUPS = pl.DataFrame({"worker": list(SKILL), "group": ["crowd"] * 5 + ["model"] * 3})


def crowd(seed=0, items=90, classes=4, read=0.8, skill=SKILL):
    """Labels from 0 up, of which each worker gives a share, and their truth."""
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=items)
    rows = [
        (f"i{item}", worker, int(true if random.random() < right else random.integers(classes)))
        for item, true in enumerate(truth)
        for worker, right in skill.items()
        if random.random() < read
    ]
    known = pl.DataFrame({"item": [f"i{item}" for item in range(items)], "label": truth})
    return pl.DataFrame(rows, ["item", "worker", "label"], orient="row"), known


def compared(answers, groups=GROUPS, group="model", **settings):
    if isinstance(answers, pl.DataFrame) and "label" in answers and "left" not in answers:
        settings = {"level": "nominal"} | settings
    return compare_group(answers, groups=groups, group=group, **settings)


def by_item(rows):
    answers = defaultdict(dict)
    for item, worker, answer in rows:
        answers[item][worker] = answer
    return list(answers.values())


def same(answer, others):
    return fmean(answer == other for other in others)


def near(answer, others):
    return -(fmean((answer - other) ** 2 for other in others) ** 0.5)


def f(answer, others):
    each = [2 * len(answer & o) / (len(answer) + len(o)) if answer or o else 1 for o in others]
    return round(fmean(each), 10)


def alt_test(items, worker, align, epsilon):
    """Each tested person's p-value, and the winning rate and advantage probability."""
    p_values, advantages = {}, []
    for person in PEOPLE:
        wins = []
        for answers in items:
            rest = [answers[p] for p in PEOPLE if p in answers and p != person]
            if rest and person in answers and worker in answers:
                theirs, own = align(answers[person], rest), align(answers[worker], rest)
                wins.append((int(theirs >= own), int(own >= theirs)))
        if len(wins) >= 30:
            differences = [theirs - own for theirs, own in wins]
            p_values[person] = stats.ttest_1samp(differences, epsilon, alternative="less").pvalue
            advantages.append(fmean(own for _, own in wins))
    adjusted = stats.false_discovery_control(list(p_values.values()), method="by")
    return p_values, fmean(adjusted <= 0.05), fmean(advantages)


def votes(items, size, score):
    """The mean over items of `score(voters, judge)`, for each vote of this size and each judge."""
    means = []
    for answers in items:
        given = [answers[person] for person in PEOPLE if person in answers]
        if len(given) > size:
            rests = [(judge, given[:at] + given[at + 1 :]) for at, judge in enumerate(given)]
            means.append(fmean(score(v, j) for j, rest in rests for v in combinations(rest, size)))
    return fmean(means)
