"""Saying what a label model did and why, and where the data contradict its assumptions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from crowdtally.labels.models.auto import AutoLabels
from crowdtally.labels.models.base import LabelModel
from crowdtally.labels.models.gold_check import CANDIDATES, FEWEST_GOLD
from crowdtally.labels.models.majority_vote import MajorityVote
from crowdtally.labels.models.softening import shared_error
from crowdtally.labels.models.ticks import SeveralTicks
from crowdtally.labels.scale_hint import warn_of_scales
from crowdtally.labels.table import NO_GOLD, QuestionLabels
from crowdtally.maths.arrays import Floats
from crowdtally.notices import warn

NOTICEABLE_SHARED_ERROR = 0.05
STRONG_SHARED_ERROR = 0.15
MOST_NAMED = 10
_NO_AGREEMENT = (
    "agree with each other hardly more than by chance, so the consensus may mean little. Check "
    "the instructions, and look for guessing or inverted workers."
)


def reason(model: LabelModel) -> str:
    """Say in a few sentences which model was used, and why."""
    if not isinstance(model, AutoLabels):
        return f"The {model.name} model was asked for by name."
    ticks = model.table_.ticks if isinstance(model, SeveralTicks) else []
    sentences = _softening(np.delete(model.difficulty_scales_, ticks))
    if ticks:
        sentences.append(
            f"The ticks model fitted the {len(ticks):,} choices together, so what a worker shows "
            "on one counts on all."
        )
    if model.table_.among_candidates:
        sentences.append(
            "Each item has candidates of its own, so a worker has one rate for all of them, and "
            "one for none. A candidate's rank sets only its prior."
        )
    if any(question.prior_shift is not None for question in model.table_.questions):
        features = model.record_["features"]
        columns = ", ".join([*features["texts"], *features["numbers"]])
        sentences.append(f"Each item's prior comes from its features ({columns}).")
    if model.table_.model_weights is not None:
        sentences.append(
            "Models make mistakes of their own, and make them together, so they had one vote "
            "between them, which was heard apart from the people's."
        )
    sentences += [
        f"Gold shows that {_voice(model, q, int(second[0]))} often right where the vote is "
        f"wrong{question.where}, so those labels got more weight."
        for q, question in enumerate(model.table_.questions)
        if (second := model.parameters_.get(f"{q}/second_opinion")) is not None and q not in ticks
    ]
    sentences += [
        f"Gold shows many inverted workers{question.where}, so it did not lean on the vote."
        for q, question in enumerate(model.table_.questions)
        if f"{q}/vote_misleads" in model.parameters_
    ]
    where = {question.name: question.where for question in model.table_.questions}
    checks = model.record_.get("gold_checks", ())
    if ticks and len(checks) > 1:
        changed = sum(check["chosen"] != CANDIDATES[0] for check in checks)
        sentences.append(
            f"Cross-validation on gold changed how {changed:,} of {len(checks):,} questions' "
            "answers are formed."
        )
        checks = ()
    for check in checks:
        briers = {each["name"]: each["brier"] for each in check["candidates"]}
        chosen, rival = briers.pop(check["chosen"]), min(briers, key=briers.__getitem__)
        sentences.append(
            f"Cross-validation on {check['gold']:,} gold items{where[check['question']]} chose "
            f"{check['chosen']} (Brier score {chosen:.3f}; {rival} had {briers[rival]:.3f})."
        )
        if briers[rival] < chosen:
            sentences.append("Lower is better, but so little gold cannot tell these two apart.")
    if "gold_checks" not in model.record_:
        sentences.append(f"With {FEWEST_GOLD} gold items or more it would check this choice.")
    return " ".join(sentences)


def _voice(model: LabelModel, q: int, worker: int) -> str:
    """A worker and any who share their vote, as the subject and verb of a sentence."""
    table, sharing = model.table_, model.table_.questions[q].voice_of(worker)
    if sharing.sum() == 1:
        return f"{table.workers[worker]!r} is"
    if table.is_model[sharing].all():
        return "the models are"
    return f"{table.workers[worker]!r} and those who share that vote are"


def _softening(scales: Floats) -> list[str]:
    shared = [shared_error(scale) for scale in scales]
    if not shared:
        return []
    low, high = f"{min(shared):.2f}", f"{max(shared):.2f}"
    figure = f"error correlation {low}" + ("" if low == high else f" to {high}")
    return [
        "auto fitted the correlated worker model with item difficulty.",
        f"Workers tend to err on the same items ({figure}), so it softened its probabilities."
        if max(shared) >= NOTICEABLE_SHARED_ERROR
        else f"There is little sign that workers err on the same items ({figure}), so it "
        "softened its probabilities only a little.",
    ]


def ruled_out(questions: Sequence[Mapping[str, Any]]) -> str:
    """The sentences to add to the `reason` where the summary's questions branch."""
    answers, gold = (sum(q[count] for q in questions) for count in ("ruled_out", "gold_ruled_out"))
    if not answers:
        return ""
    said = f" Answers left out because the merged earlier ones do not lead to them: {answers:,}."
    remedy = "give those items gold for the earlier questions too"
    return f"{said} Gold among them: {gold:,}; {remedy}." if gold else said


def warn_of_doubts(model: LabelModel) -> None:
    """Warn of each way in which the data give reason to distrust the fit."""
    for workers in model.table_.copies[:MOST_NAMED]:
        names = ", ".join(map(repr, workers[:MOST_NAMED])) + ", …" * (len(workers) > MOST_NAMED)
        warn(
            f"These {len(workers):,} workers seem to copy each other, and together count as one: "
            f"{names}. They give the same label even where the rest of the crowd, or gold, clearly "
            "differs. If they are experts who see what others miss, use `--keep-copies`."
        )
    if unnamed := model.table_.copies[MOST_NAMED:]:
        warn(f"workers.csv names more sets of workers who seem to copy: {len(unnamed):,}.")
    warn_of_scales(model.table_)
    _check_ticks(model)
    for q, question in enumerate(model.table_.questions):
        if question.is_tick:
            continue
        _check_overlap(question)
        if _is_chance_agreement(question):
            warn(f"Workers{question.where} {_NO_AGREEMENT}")
        _check_against_gold(question)
        if not isinstance(model, MajorityVote):
            _check_against_vote(question, model.probabilities_[q])
        if isinstance(model, AutoLabels):
            _check_shared_errors(question, model.difficulty_scales_[q])


def _check_ticks(model: LabelModel) -> None:
    """One warning for all the choices. That a vote is overruled is no sign: it misses many."""
    choices = [model.table_.questions[q] for q in model.table_.ticks]
    if not choices:
        return
    busiest = replace(max(choices, key=lambda choice: choice.counts.nnz), name="")
    _check_overlap(busiest)
    _check_against_gold(busiest)
    if isinstance(model, AutoLabels):
        _check_shared_errors(busiest, model.difficulty_scales_[model.table_.ticks].max())
    if names := [repr(choice.name) for choice in choices if _is_chance_agreement(choice)]:
        listed = ", ".join(names[:MOST_NAMED]) + ", …" * (len(names) > MOST_NAMED)
        warn(f"Workers on {listed} {_NO_AGREEMENT}")


def _check_overlap(question: QuestionLabels) -> None:
    read = question.n_labels > 0
    compared = ((question.n_labels > 1) | (read & (question.gold != NO_GOLD))).sum()
    alone = np.count_nonzero(question.worker_votes.sum(axis=1)) <= 1
    if alone or (compared < 100 and compared <= 0.1 * read.sum()):
        warn(
            f"Workers{question.where} can hardly be compared with each other, so their rates and "
            "the probabilities rest mostly on assumptions. Have some items read by several "
            "workers, or give gold."
        )


def _is_chance_agreement(question: QuestionLabels) -> bool:
    several = question.n_labels > 1
    votes, n_labels = question.votes, np.where(several, question.n_labels, np.inf)
    if (items := several.sum()) < 30:
        return False
    agreement = ((votes * (votes - 1)).sum(axis=1) / (n_labels * (n_labels - 1))).sum() / items
    chance = np.sum((np.einsum("ik,i->k", votes, 1 / n_labels) / items) ** 2)
    if question.candidates is not None:
        chance = 1 / len(question.classes)  # Workers cannot favour a rank, which they never see.
    return bool(chance <= 0.999 and agreement - chance <= 0.03 * (1 - chance))


def _check_against_gold(question: QuestionLabels) -> None:
    rows = np.flatnonzero((question.gold != NO_GOLD) & (question.n_labels > 0))
    right = question.votes[rows, question.gold[rows]] / question.n_labels[rows]
    if len(rows) >= 10 and right.mean() < 1 / len(question.classes):
        warn(
            f"Only {right.mean():.0%} of the labels on gold items{question.where} match the gold, "
            "which is worse than guessing. The gold is taken as right, so many workers may be "
            "inverted, or have read the classes in another sense."
        )


def _check_against_vote(question: QuestionLabels, probabilities: Floats) -> None:
    clear = (question.n_labels >= 3) & (question.gold == NO_GOLD)
    clear &= question.vote_shares.max(axis=1) > 0.66
    differs = (question.vote_shares > 0.66) & (probabilities < probabilities.max(axis=1)[:, None])
    differs = differs.any(axis=1)[clear]
    if differs.sum() >= 10 and differs.mean() >= 0.1:
        warn(
            f"The model overrules a two-thirds majority{question.where} on {differs.sum():,} items "
            f"({differs.mean():.0%} of those that have one). That is right if many workers are "
            "careless; check a few of these items, or give gold."
        )


def _check_shared_errors(question: QuestionLabels, scale: float) -> None:
    gold = (question.gold != NO_GOLD).sum()
    if shared_error(scale) >= STRONG_SHARED_ERROR and gold < FEWEST_GOLD:
        warn(
            f"Workers{question.where} often err on the same items. Labels alone cannot tell a "
            "shared mistake from the truth, so have an expert check a sample: see "
            "`crowdtally audit`."
        )
