"""Having people check a model that nothing else has checked.

A fit that sees one reader alone may take its answers for the truth, and find nothing in doubt.
Gold or the audit sample usually prevents that, but a small campaign may have neither.
"""

from collections import Counter, defaultdict

from crowdtally.campaign.settings import Settings
from crowdtally.data.groups import model_names
from crowdtally.task import Evidence

_ITEMS, _PEOPLE = 5, 2
"""A model is checked on so many items, each by its known answer or by so many people."""


def items_to_check(settings: Settings, evidence: Evidence) -> set[str]:
    """The first items of each unchecked model. It read those in a random order."""
    if not (settings.is_adaptive and settings.adaptive.audit_share):
        return set()
    models, read = model_names(evidence.groups), defaultdict(list)
    people: Counter[str] = Counter()
    for item, worker, _ in evidence.readings:
        if worker in models:
            read[worker].append(item)
        else:
            people[item] += 1
    enough, known = min(_PEOPLE, settings.max_readings), evidence.gold()
    wanted = set()
    for items in read.values():
        unchecked = [item for item in items if item not in known and people[item] < enough]
        missing = _ITEMS - (len(items) - len(unchecked))
        wanted.update(unchecked[: max(missing, 0)])
    return wanted
