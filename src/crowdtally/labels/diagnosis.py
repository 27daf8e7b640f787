"""Saying what a label model did and why, and where the data contradict its assumptions."""

import numpy as np

from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.gold_check import FEWEST_GOLD
from crowdtally.labels.models.majority_vote import MajorityVote
from crowdtally.labels.models.softening import shared_error
from crowdtally.labels.table import NO_GOLD, QuestionLabels
from crowdtally.maths.arrays import Floats

NOTICEABLE_SHARED_ERROR = 0.05
STRONG_SHARED_ERROR = 0.15
MOST_NAMED = 10


def reason(model: LabelModel) -> str:
    """Say in a few sentences which model was used, and why."""
    if not isinstance(model, AutoLabels):
        return f"The {model.name} model was asked for by name."
    shared = [shared_error(scale) for scale in model.difficulty_scales_]
    low, high = f"{min(shared):.2f}", f"{max(shared):.2f}"
    figure = f"error correlation {low}" + ("" if low == high else f" to {high}")
    sentences = ["auto fitted the correlated worker model with item difficulty."]
    if max(shared) >= NOTICEABLE_SHARED_ERROR:
        sentences.append(
            f"Workers tend to err on the same items ({figure}), so it softened its probabilities."
        )
    else:
        sentences.append(
            f"There is little sign that workers err on the same items ({figure}), so it "
            "softened its probabilities only a little."
        )
    if any(question.prior_shift is not None for question in model.table_.questions):
        features = model.record_["features"]
        columns = ", ".join([*features["texts"], *features["numbers"]])
        sentences.append(f"Each item's prior comes from its features ({columns}).")
    where = {question.name: question.where for question in model.table_.questions}
    for check in model.record_.get("gold_checks", ()):
        briers = {each["name"]: each["brier"] for each in check["candidates"]}
        chosen, rival = briers.pop(check["chosen"]), min(briers, key=briers.__getitem__)
        sentences.append(
            f"Cross-validation on {check['gold']:,} gold items{where[check['question']]} chose "
            f"{check['chosen']} (Brier score {chosen:.3f}; {rival} had {briers[rival]:.3f})."
        )
    if "gold_checks" not in model.record_:
        sentences.append(f"With {FEWEST_GOLD} gold items or more it would check this choice.")
    return " ".join(sentences)


def fit_warnings(model: LabelModel) -> list[str]:
    """List the ways in which the data give reason to distrust the fit."""
    found: list[str | None] = list(map(_copying, model.table_.copies[:MOST_NAMED]))
    if unnamed := model.table_.copies[MOST_NAMED:]:
        found.append(f"workers.csv names more sets of workers who seem to copy: {len(unnamed):,}.")
    for q, question in enumerate(model.table_.questions):
        found += [_little_overlap(question), _no_agreement(question), _gold_contradicts(question)]
        if not isinstance(model, MajorityVote):
            found.append(_overruled(question, model.probabilities_[q]))
        if isinstance(model, AutoLabels):
            found.append(_shared_errors(question, model.difficulty_scales_[q]))
    return [warning for warning in found if warning]


def _copying(workers: list[str]) -> str:
    names = ", ".join(map(repr, workers[:MOST_NAMED])) + ", …" * (len(workers) > MOST_NAMED)
    return (
        f"These {len(workers):,} workers seem to copy each other, and together count as one: "
        f"{names}. They give the same label even where the rest of the crowd, or gold, clearly "
        "differs. If they are experts who see what others miss, use `--keep-copies`."
    )


def _little_overlap(question: QuestionLabels) -> str | None:
    compared = (question.n_labels > 1) | ((question.gold != NO_GOLD) & (question.n_labels > 0))
    if (question.worker_votes.sum(axis=1) > 0).sum() > 1 and (
        compared.sum() >= 100 or compared.sum() > 0.1 * (question.n_labels > 0).sum()
    ):
        return None
    return (
        f"Workers{question.where} can hardly be compared with each other, so their rates and the "
        "probabilities rest mostly on assumptions. Have some items read by several workers, "
        "or give gold."
    )


def _no_agreement(question: QuestionLabels) -> str | None:
    several = question.n_labels > 1
    votes, n_labels = question.votes[several], question.n_labels[several]
    if len(votes) < 30:
        return None
    agreement = np.mean(np.einsum("ik,ik->i", votes, votes - 1) / (n_labels * (n_labels - 1)))
    chance = np.sum((np.einsum("ik,i->k", votes, 1 / n_labels) / len(votes)) ** 2)
    if chance > 0.999 or agreement - chance > 0.03 * (1 - chance):
        return None
    return (
        f"Workers{question.where} agree with each other hardly more than by chance, so the "
        "consensus may mean little. Check the instructions, and look for guessing or inverted "
        "workers."
    )


def _gold_contradicts(question: QuestionLabels) -> str | None:
    rows = np.flatnonzero((question.gold != NO_GOLD) & (question.n_labels > 0))
    if len(rows) < 10:
        return None
    truth = question.gold[rows]
    right = question.votes[rows, truth] / question.n_labels[rows]
    if right.mean() >= 1 / len(question.classes):
        return None
    return (
        f"Only {right.mean():.0%} of the labels on gold items{question.where} match the gold, "
        "which is worse than guessing. The gold is taken as right, so many workers may be "
        "inverted, or have read the classes in another sense."
    )


def _overruled(question: QuestionLabels, probabilities: Floats) -> str | None:
    clear = (question.n_labels >= 3) & (question.gold == NO_GOLD)
    clear &= question.vote_shares.max(axis=1) > 0.66
    differs = probabilities[clear].argmax(axis=1) != question.votes[clear].argmax(axis=1)
    if differs.sum() < 10 or differs.mean() < 0.1:
        return None
    return (
        f"The model overrules a two-thirds majority{question.where} on {differs.sum():,} items "
        f"({differs.mean():.0%} of those that have one). That is right if many workers are "
        "careless; check a few of these items, or give gold."
    )


def _shared_errors(question: QuestionLabels, scale: float) -> str | None:
    if shared_error(scale) < STRONG_SHARED_ERROR or (question.gold != NO_GOLD).sum() >= FEWEST_GOLD:
        return None
    return (
        f"Workers{question.where} often err on the same items. Labels alone cannot tell a shared "
        "mistake from the truth, so have an expert check a sample: see `crowdtally audit`."
    )
