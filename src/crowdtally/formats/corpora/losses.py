"""What a document holds besides its spans, and what of that a format loses."""

from crowdtally.data.documents import NOBODY, Reading
from crowdtally.formats.base import Annotated, Feature, Format, Target

_LOSSES: dict[Feature, str] = {
    "concepts": "Documents whose concept ids are lost",
    "parts": "Documents in which the names of composite mentions' parts are lost",
    "relations": "Documents whose relations are lost",
    "passages": "Documents whose passages are lost",
    "probabilities": "Documents whose probabilities are lost",
    "workers": "Documents whose workers' names are lost, and their spans pooled",
}


def features_of(pair: Annotated, target: Target) -> list[Feature]:
    """What a format must be able to hold, to lose nothing of this document."""
    document, readings = pair
    spans = [span for reading in readings for span in reading.spans]
    present: dict[Feature, bool] = {
        "concepts": any(span.concept for span in spans),
        "parts": bool(target.parts) and any(target.parts_of(document.id, span) for span in spans),
        "relations": document.id in target.relations,
        "passages": bool(document.passages),
        "probabilities": any(span.probability is not None for span in spans),
        "workers": any(reading.worker for reading in readings),
    }
    return [feature for feature, found in present.items() if found]


def fitted(pair: Annotated, form: Format, target: Target) -> Annotated:
    """Count what the format cannot hold, and pool the readings if it has no place for workers."""
    document, readings = pair
    for feature in features_of(pair, target):
        target.losses.add(_LOSSES[feature], count=feature not in form.keeps)
    if not readings or "workers" not in target.features or "workers" in form.keeps:
        return pair
    spans = {span for reading in readings for span in reading.spans}
    ordered = sorted(spans, key=lambda span: (*span[:4], span.probability or 0))
    return document, [Reading(document.id, NOBODY, tuple(ordered))]
