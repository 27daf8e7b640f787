"""`crowdtally prolific`."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from crowdtally.cli import console
from crowdtally.cli.options import CampaignFolder
from crowdtally.errors import InputError

if TYPE_CHECKING:
    from crowdtally.campaign.folder import Campaign
    from crowdtally.campaign.pay.prolific.review import MatchedSubmission, StudyReview
    from crowdtally.campaign.pay.prolific.unrecorded import Question
    from crowdtally.services.prolific import Prolific

app = typer.Typer(
    no_args_is_help=True, help="Recruit and pay on Prolific. The token comes from PROLIFIC_TOKEN."
)

StudyId = Annotated[str, Argument(metavar="STUDY", help="The study's id on Prolific.")]
Confirm = Annotated[
    str | None,
    Option(metavar="TOTAL", help="Go ahead, if this is the preview's total, with any check code."),
]


@app.command()
def draft(
    folder: CampaignFolder,
    places: Annotated[int, Option(min=1, metavar="N", help="How many participants to recruit.")],
    reward: Annotated[
        str, Option(metavar="X", help="The pay for each submission, such as 4.00, before bonuses.")
    ],
    minutes: Annotated[
        int | None, Option(min=1, metavar="N", help="How long a visit takes. Default: a sitting.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="The group that the participants join.")
    ] = None,
    project: Annotated[
        str | None, Option(metavar="ID", help="The Prolific project, if not your default one.")
    ] = None,
) -> None:
    """Make a draft study from a campaign. It costs nothing until you publish it."""
    from crowdtally.campaign.pay.prolific.study import draft_study

    amount = _amount(reward)
    with _connected(folder) as (campaign, prolific):
        study = draft_study(
            campaign,
            prolific,
            places=places,
            reward=amount,
            minutes=minutes,
            group=group,
            project=project,
        )
        console.say(f"Made the draft study {study.id}. Try it and publish it on Prolific's site.")
        console.say(
            f"Its rewards come to {amount * places:.2f} {campaign.settings.pay.currency}, "
            "before bonuses and Prolific's fees."
        )
        _show_spending(campaign)


@app.command()
def status(folder: CampaignFolder, study: StudyId) -> None:
    """Match a study's submissions to workers, and show the hourly pay and the campaign's cost."""
    from crowdtally.campaign.pay.prolific.review import review_study

    with _connected(folder) as (campaign, prolific):
        review = review_study(campaign, prolific, study)
        _show(review.matches, review.flagged)
        counts = Counter(match.submission.status.lower() for match in review.matches).most_common()
        console.say(f"Submissions: {', '.join(f'{n:,} {name}' for name, n in counts) or 'none'}.")
        _show_deadline(review)
        if (hourly := review.hourly) is not None:
            console.say(
                f"Hourly pay at the median time: {hourly.reward:.2f} "
                f"{campaign.settings.pay.currency}, or {hourly.with_bonuses:.2f} with bonuses."
            )
        _show_spending(campaign)


@app.command()
def approve(folder: CampaignFolder, study: StudyId, confirm: Confirm = None) -> None:
    """Preview, and then approve, the submissions that have finished work behind them."""
    from crowdtally.campaign.pay.prolific.review import approve, review_study

    with _connected(folder) as (campaign, prolific):
        review = review_study(campaign, prolific, study)
        _show(review.approvable, review.flagged)
        _show_deadline(review)
        if not (count := len(review.approvable)):
            console.say("There is nothing to approve.")
            return
        cost, currency = review.study.reward * count, campaign.settings.pay.currency
        console.say(f"To approve: {count:,}. Total: {cost:.2f} {currency}, before Prolific's fees.")
        if _confirmed(cost, confirm):
            approved = approve(campaign, prolific, review)
            console.say(f"Approved: {approved:,}. Prolific takes a few minutes to show it.")


@app.command()
def pay(
    folder: CampaignFolder,
    study: StudyId,
    confirm: Confirm = None,
    still_owed: Annotated[
        list[str] | None,
        Option(metavar="ID", help="If asked: this participant, or `all`, has not had this pay."),
    ] = None,
    already_paid: Annotated[
        list[str] | None,
        Option(metavar="ID", help="If asked: this participant, or `all`, has had this pay."),
    ] = None,
) -> None:
    """Preview, and then pay as bonuses, what the ledger still owes a study's participants."""
    from crowdtally.campaign.pay.prolific import bonuses
    from crowdtally.campaign.pay.prolific.unrecorded import Answers

    answers = Answers(still_owed or (), already_paid or ())
    with _connected(folder) as (campaign, prolific):
        try:
            plan = bonuses.plan_bonuses(campaign, prolific, study, answers)
        except bonuses.Unanswered as error:
            _show_questions(error.questions)
            raise
        currency = campaign.settings.pay.currency
        if plan.elsewhere:
            console.warning(
                "Workers with no submission in this study are owed "
                f"{bonuses.total(plan.elsewhere):.2f} {currency}: {len(plan.elsewhere):,} of them, "
                f"first {plan.elsewhere[0].name}. They are not paid here."
            )
        for account in plan.postponed:
            console.warning(
                f"Only the bonuses that Prolific shows count as the pay of {account.name}. Confirm "
                f"this, and run `pay` again to answer for the other {account.owed:.2f} {currency}."
            )
        if not plan.due and not plan.corrections:
            console.say("Nothing is owed to this study's participants.")
            return
        if rows := [(c.account.name, f"{c.pay:.2f}", f"{c.top_up:.2f}") for c in plan.corrections]:
            console.say_table(("Participant", "To record as pay", "To record as a top-up"), rows)
        if owed := [(a.name, a.earned, a.sent, a.owed) for a in plan.due]:
            console.say_table(("Participant", "Earned", "Sent before", "Bonus"), owed)
        console.say(
            f"Workers: {len(plan.due):,}. Bonuses: {bonuses.total(plan.due):.2f}. "
            f"Total with Prolific's fees: {plan.cost:.2f} {currency}."
        )
        if _confirmed(plan.cost, confirm, plan.check_code):
            bonuses.pay_bonuses(campaign, prolific, plan)
            console.say("Paid. Prolific takes a few minutes to show it." if owed else "Recorded.")


@app.command()
def settle(
    folder: CampaignFolder,
    paid: Annotated[
        int | None, Option(metavar="PAYOUT", help="Record that this payout was made.")
    ] = None,
    unpaid: Annotated[
        int | None, Option(metavar="PAYOUT", help="Record that it was not, so it is owed again.")
    ] = None,
) -> None:
    """Show a payout whose outcome was lost, and record what became of it. No money moves."""
    from crowdtally.campaign.pay.prolific import bonuses

    if paid is not None and unpaid is not None:
        raise InputError("A payout is either paid or unpaid.", "Give one of the two options.")
    named = unpaid if paid is None else paid
    with _connected(folder) as (campaign, prolific):
        unsettled = bonuses.find_unsettled(campaign, prolific)
        if named is not None:
            if unsettled is None or unsettled.payout.id != named:
                remedy = "Leave the option out to see whether another is."
                raise InputError(f"Payout {named} is not waiting to be settled.", remedy)
            bonuses.settle(campaign, unsettled, paid=paid is not None)
            console.say(f"Settled payout {named}. `crowdtally prolific pay` shows what is owed.")
            return
    if unsettled is None:
        console.say("Every payout is settled.")
        return
    payout, sent, arrived, unknown = unsettled
    shown = dict.fromkeys(arrived, "yes") | dict.fromkeys(unknown, "unknown")
    rows = [(a.name, payout.amounts[a.worker], shown.get(a.worker, "no")) for a in sent]
    silent = f", and leaves {len(unknown):,} unknown" if unknown else ""
    console.say_table(("Participant", "Bonus", "Shown on Prolific"), rows)
    console.say(
        f"Payout {payout.id} left at {datetime.fromtimestamp(payout.created_at, UTC):%F %H:%M} UTC "
        f"for study {payout.study}, as Prolific's bulk payment {payout.remote_id}.\n"
        f"Prolific shows {len(arrived):,} of its {len(sent):,} bonuses{silent}. Check your "
        f"balance there, then run this with --paid {payout.id} or --unpaid {payout.id}."
    )


@contextmanager
def _connected(folder: Path) -> Iterator[tuple["Campaign", "Prolific"]]:
    from crowdtally.campaign.folder import open_campaign
    from crowdtally.services.prolific import Prolific

    with open_campaign(folder) as campaign, Prolific() as prolific:
        yield campaign, prolific


def _show(matches: list["MatchedSubmission"], flagged: list["MatchedSubmission"]) -> None:
    rows = [
        (m.submission.participant_id, m.submission.status.lower(), m.readings, m.earned)
        for m in matches
    ]
    if rows:
        console.say_table(("Participant", "Status", "Readings", "Earned"), rows)
    if flagged:
        console.say("Left for you to judge on Prolific's site:")
    for match in flagged:
        console.say(f"  {match.submission.participant_id} {match.concern}.")


def _show_deadline(review: "StudyReview") -> None:
    from crowdtally.campaign.pay.prolific.review import unreviewed_since
    from crowdtally.campaign.pay.spending import REVIEW_DAYS, approval_date

    if since := unreviewed_since(review.matches):
        console.say(
            f"Prolific approves any that still await review after {REVIEW_DAYS} days, the first on "
            f"{approval_date(since)}."
        )
    if since := unreviewed_since(review.flagged):
        console.warning(
            "Those that are left for you to judge will be approved and paid too, the first on "
            f"{approval_date(since)}, unless they are returned or rejected."
        )


def _show_spending(campaign: "Campaign") -> None:
    from crowdtally.campaign.pay.spending import spending

    earned, costs = spending(campaign)
    pay = campaign.settings.pay
    rows = {
        "Earned in the ledger": earned,
        "Rewards of its studies": costs.rewards,
        "Top-ups": costs.top_ups or None,
        "Prolific's fees and tax": costs.fees,
        "Total": earned + costs.total,
        "Budget": pay.budget,
    }
    if costs.read_at is not None:
        shown = [(name, f"{amount:.2f}") for name, amount in rows.items() if amount is not None]
        console.say_table(("The campaign's cost", pay.currency), shown)


def _show_questions(questions: Sequence["Question"]) -> None:
    rows = [
        (account.name, study, account.owed, "unknown" if extra is None else f"{extra:.2f}")
        for account, study, extra in questions
    ]
    console.say_table(("Participant", "Study", "Owed", "Unrecorded bonuses"), rows)


def _amount(text: str) -> Decimal:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,2})?", text.strip()):
        raise InputError(f"{text!r} is not an amount.", "Write it with a point, as in 4.50.")
    return Decimal(text)


def _confirmed(cost: Decimal, confirm: str | None, check_code: str = "") -> bool:
    """Whether the organiser has repeated the total, in an option or at a terminal.

    An option was copied from an earlier run, so it must also repeat the check code, if any.
    """
    suffix = f"/{check_code}" if check_code else ""
    if confirm is None and sys.stdin.isatty():
        question = "Type the total to go ahead, or nothing to stop"
        if typed := typer.prompt(question, default="", show_default=False, err=True):
            confirm = typed + suffix
    if confirm is None:
        console.say(f"No money has moved. To go ahead, add --confirm {cost:.2f}{suffix}")
        return False
    total, _, code = confirm.partition("/")
    if _amount(total) != cost:
        raise InputError(
            f"The total is {cost:.2f}, not {total}, so no money has moved.",
            "Read the preview again, and confirm its total.",
        )
    if code.strip() != check_code:
        raise InputError(
            "The check code is missing or is that of another preview, so nothing was recorded "
            "and no money has moved.",
            f"Read this preview. If it is right, use --confirm {cost:.2f}{suffix}",
        )
    return True
