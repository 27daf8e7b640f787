"""From a fit to what the campaign does about it: consensus, worker estimates and offers.

The adaptive policy is that of `analysis.label_policy`, which `replay` and `next` also run. The
campaign holds its minimum and its audit sample as a quota on each item, so that they need no
fit, and asks the policy about every reading beyond those.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from crowdtally.adaptive.choosing import advise, choose
from crowdtally.adaptive.policy import Policy
from crowdtally.campaign.answers import along_branches
from crowdtally.campaign.evidence import Evidence
from crowdtally.campaign.settings import Settings
from crowdtally.labels.policy import Outlook
from crowdtally.spans.policy import SpanOutlook
from crowdtally.store.snapshot import Conclusion, Verdict

_READINGS_AN_ERROR = 50
"""Unless the settings say otherwise, one error costs as much as this many usual readings."""


class Findings(NamedTuple):
    """What a refit publishes. Only the adaptive policy has an `outlook`."""

    verdicts: list[Verdict]
    rates: dict[int, list[dict[str, Any]]]
    outlook: bytes | None


class Matcher:
    """Gives an arriving worker the doubtful item on which they, in particular, help most."""

    def __init__(self, settings: Settings, revision: int, outlook: bytes) -> None:
        self.revision = revision
        self._policy = policy_of(settings)
        self._outlook = (SpanOutlook if settings.takes_spans else Outlook).from_bytes(outlook)
        self.best(0, "", {0: 0})  # Loads the compiled kernels now, and not in somebody's request.

    def best(self, worker: int, group: str, taken: Mapping[int, int]) -> tuple[int, str] | None:
        """Choose among items with so many readings, and say why, if any is worth the price."""
        candidates = {str(item): count for item, count in taken.items()}
        choice = choose(self._outlook, self._policy, str(worker), group, candidates)
        return None if choice is None else (int(choice.item), choice.why)


def policy_of(settings: Settings) -> Policy:
    """The adaptive policy for readings beyond an item's quota."""
    price = float(settings.price(settings.recruiting.group))
    return Policy(
        price=price,
        group_prices={group: float(settings.price(group)) for group in settings.group_names},
        error_cost=settings.adaptive.error_cost or _READINGS_AN_ERROR * (price or Policy.price),
        miss_cost=settings.adaptive.miss_cost,
        min_readings=settings.adaptive.min_readings,
        max_readings=settings.max_readings,
        audit_share=0,
    )


def conclude(evidence: Evidence) -> Findings:
    """Fit the default model to evidence whose items and workers are numbered."""
    settings = evidence.settings
    outlook: Outlook | None
    if settings.takes_spans:
        spans = evidence.fit_spans()
        conclusions, workers = _span_conclusions(spans.spans, spans.doubt), spans.workers
        outlook = spans.outlook() if settings.is_adaptive else None
    else:
        labels = evidence.fit_labels()
        conclusions, workers = _label_conclusions(settings, labels.items), labels.workers
        outlook = Outlook.of(labels.model) if settings.is_adaptive else None
    counts = Counter(item for item, _, _ in evidence.readings if evidence.items[item].gold is None)
    offers = {} if outlook is None else _offers(settings, outlook, counts)
    verdicts = [
        Verdict(int(item), count, conclusions[item], offers.get(item, {}))
        for item, count in counts.items()
    ]
    rates = defaultdict(list)
    for row in workers.fill_nan(None).iter_rows(named=True):
        rates[int(row.pop("worker"))].append(row)
    return Findings(verdicts, rates, None if outlook is None else outlook.to_bytes())


def _offers(
    settings: Settings, outlook: Outlook, counts: Mapping[str, int]
) -> dict[str, dict[str, float]]:
    """For each item in doubt, its priority for each group whose reading is worth its price."""
    offers: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for group in settings.group_names if counts else ():
        advice = advise(outlook, policy_of(settings), list(counts), list(counts.values()), group)
        for item, priority in advice.filter(reason="doubt").select("item", "priority").rows():
            offers[item][group] = priority
    return offers


def _span_conclusions(spans: pl.DataFrame, doubts: pl.DataFrame) -> dict[str, Conclusion]:
    marks: defaultdict[str, list[list[Any]]] = defaultdict(list)
    probabilities: defaultdict[str, list[float]] = defaultdict(list)
    for doc, *span, p in spans.select("doc", "start", "end", "label", "probability").rows():
        marks[doc].append(span)
        probabilities[doc].append(p)
    return {
        doc: Conclusion(marks[doc], probabilities[doc], doubt)
        for doc, doubt in doubts.select("doc", "doubt").rows()
    }


def _label_conclusions(settings: Settings, items: pl.DataFrame) -> dict[str, Conclusion]:
    choices: defaultdict[str, dict[str, str]] = defaultdict(dict)
    chance = {}
    for item, question, label, p in items.select("item", "question", "label", "probability").rows():
        choices[item][question], chance[item, question] = label, p
    conclusions = {}
    for item, given in choices.items():
        answer = along_branches(settings, given)
        probabilities = [chance[item, question] for question in answer]
        conclusions[item] = Conclusion(answer, probabilities, len(answer) - sum(probabilities))
    return conclusions
