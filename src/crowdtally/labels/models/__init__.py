"""Estimators that merge workers' labels. They share one interface and one fitting loop."""

from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.correlated import CorrelatedWorkers
from crowdtally.labels.models.dawid_skene import DawidSkene
from crowdtally.labels.models.hybrid_confusion import HybridConfusion
from crowdtally.labels.models.majority_vote import MajorityVote
from crowdtally.labels.models.two_coin import TwoCoin

MODELS: dict[str, type[LabelModel]] = {
    model.name: model
    for model in (AutoLabels, MajorityVote, DawidSkene, TwoCoin, HybridConfusion, CorrelatedWorkers)
}

__all__ = [
    "MODELS",
    "AutoLabels",
    "CorrelatedWorkers",
    "DawidSkene",
    "HybridConfusion",
    "LabelModel",
    "MajorityVote",
    "TwoCoin",
]
