"""Estimators that merge workers' labels, one a file. `base` has what they share.

A model is named here and imported only on use, so that `--help` can list the models at once.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from crowdtally.errors import InputError

if TYPE_CHECKING:
    from crowdtally.labels.models.base import LabelModel

MODELS = {
    "auto": "auto:AutoLabels",
    "majority": "majority_vote:MajorityVote",
    "dawid-skene": "dawid_skene:DawidSkene",
    "two-coin": "two_coin:TwoCoin",
    "hybrid-confusion": "hybrid_confusion:HybridConfusion",
    "correlated": "correlated:CorrelatedWorkers",
    "ticks": "ticks:SeveralTicks",
    "candidates": "candidates:AmongCandidates",
}
"""Each model's `name`, and its file and class. The command line and saved models go by this."""


def model_class(name: str) -> "type[LabelModel]":
    """Return the model with this name."""
    if name not in MODELS:
        raise InputError(f"There is no model named {name!r}.", f"Choose from {', '.join(MODELS)}.")
    found: type[LabelModel] = resolve_name(f"{__name__}.{MODELS[name]}")
    return found
