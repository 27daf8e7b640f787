"""Having people check a random sample of each model's answers.

Doubt alone never sends people to the answers that a model is trusted on, so a lucky start would go
uncorrected. And a fit that sees one reader alone may take its answers for the truth.
"""

from collections import Counter, defaultdict
from math import sqrt

from crowdtally.campaign.settings import Settings
from crowdtally.data.groups import model_names
from crowdtally.task import Evidence

_MOST_SHARE, _PER_ROOT = 0.2, 4
"""The sample grows as the root of the items that a model has read, up to this share of them."""
_SURE_CHECKS = 5
"""So many of its items need a known answer or two people: one alone may be taken to be wrong."""


def items_to_check(settings: Settings, evidence: Evidence) -> set[str]:
    """Those of each model's first items that still want a person. It read them in random order."""
    if not (settings.is_adaptive and settings.adaptive.audit_share):
        return set()
    models, read = model_names(evidence.groups), defaultdict(list)
    people: Counter[str] = Counter()
    for item, worker, _ in evidence.readings:
        if worker in models:
            read[worker].append(item)
        else:
            people[item] += 1
    enough, known = min(2, settings.max_readings), evidence.gold()
    wanted: set[str] = set()
    for items in read.values():
        ordinary = [item for item in items if item not in known]
        size = int(min(_MOST_SHARE * len(ordinary), _PER_ROOT * sqrt(len(ordinary))))
        wanted.update(item for item in ordinary[:size] if not people[item])
        unsure = [item for item in ordinary if people[item] < enough]
        missing = _SURE_CHECKS - (len(items) - len(unsure))
        wanted.update(unsure[: max(missing, 0)])
    return wanted
