"""The campaign's own row, sign-in attempts and invitations."""

from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from crowdtally.store import purses
from crowdtally.store.database import Row, Transaction
from crowdtally.store.prepared import Prepared
from crowdtally.store.schema import attempts, campaign, invitations, queue, workers

SILENT_SECONDS = 30


class State(NamedTuple):
    """The campaign's own row. The schema explains its columns."""

    secret: str
    password_hash: str | None
    paused: bool
    samples: bool
    rules: dict[str, Any] | None
    committed: Decimal
    studies_cost: Decimal
    fee_share: Decimal
    restored: bool
    revision: int
    edits: int
    fitted_revision: int
    refit_due_at: float
    refit_took: float
    refitted_at: float | None
    refit_error: str | None
    refit_wanted: bool
    fitter: str | None
    fitter_seen_at: float | None
    fitter_died_at: float | None

    def has_fitter(self, now: float) -> bool:
        """Whether a fitter is at work."""
        return self.fitter is not None and not self.lacks_fitter(now)

    def lacks_fitter(self, now: float) -> bool:
        """Whether none has been heard from for so long that work must go on without one."""
        return now > (self.fitter_seen_at or self.refit_due_at) + SILENT_SECONDS


_WHOLE = {"committed": purses.COMMITTED, "revision": purses.REVISION}
_GET = Prepared(select(*(_WHOLE.get(name, campaign.c[name]) for name in State._fields)))
_SETTINGS_TEXT = Prepared(select(campaign.c.settings_text))
_REVISE = Prepared(
    update(campaign).values(revision=campaign.c.revision + 1, edits=campaign.c.edits + 1)
)


def exists(db: Transaction) -> bool:
    """Whether this database holds a campaign."""
    return db.scalar(select(campaign.c.id)) is not None


def create(db: Transaction, secret: str) -> None:
    """Start a campaign in an empty database."""
    db.execute(insert(campaign).values(id=1, secret=secret))


def get(db: Transaction) -> State:
    """Read the campaign's row."""
    return State._make(_GET(db)[0])


def settings_text(db: Transaction) -> str | None:
    """The text of `campaign.toml` that was last accepted, if any has been."""
    text: str | None = _SETTINGS_TEXT(db)[0][0]
    return text


def has_items(db: Transaction) -> bool:
    """Whether there is any item, if only a sample."""
    return db.scalar(select(queue.c.item_id).limit(1)) is not None


def change(db: Transaction, **values: Any) -> None:
    """Set columns of the campaign's row."""
    db.execute(update(campaign), values)


def revise(db: Transaction) -> None:
    """Note that the last fit is out of date, by more than some new readings."""
    _REVISE(db)


def claim_fitter(db: Transaction, name: str, now: float, silent_since: float) -> None:
    """Note that a fitter is at work, unless another is, which has not been silent."""
    is_free = campaign.c.fitter.is_(None) | (campaign.c.fitter_seen_at < silent_since)
    claim = update(campaign).where(is_free | (campaign.c.fitter == name))
    db.execute(claim.values(fitter=name, fitter_seen_at=now))


def drop_fitter(db: Transaction, name: str) -> None:
    """Note that a fitter has stopped."""
    db.execute(update(campaign).where(campaign.c.fitter == name).values(fitter=None))


def take_attempt(db: Transaction, key: str, limit: int, now: float, seconds: float) -> float:
    """Count an attempt and return 0, or past the limit return the seconds left to wait."""
    db.execute(delete(attempts).where(attempts.c.expires_at <= now))
    row = db.execute(select(attempts).where(attempts.c.key == key)).first()
    if row is None:
        db.execute(insert(attempts).values(key=key, made=1, expires_at=now + seconds))
    elif row.made < limit:
        db.execute(update(attempts).where(attempts.c.key == key).values(made=row.made + 1))
    else:
        return float(row.expires_at - now)
    return 0.0


def clear_attempts(db: Transaction, key: str) -> None:
    """Forget the attempts counted under this key."""
    db.execute(delete(attempts).where(attempts.c.key == key))


def add_invitation(db: Transaction, **values: Any) -> Row:
    """Store a new invitation: a link that puts those who follow it in a group."""
    return db.execute(insert(invitations).returning(invitations), values).one()


def find_invitation(db: Transaction, token: str) -> Row | None:
    """The invitation with this token, unless it has been revoked."""
    live = select(invitations).where(invitations.c.token == token, ~invitations.c.revoked)
    return db.execute(live).first()


def list_invitations(db: Transaction) -> list[Row]:
    """Every invitation but the models' link, oldest first, with its number of `workers`."""
    joined = select(func.count()).where(workers.c.invitation_id == invitations.c.id)
    query = select(invitations, joined.label("workers")).where(~invitations.c.for_models)
    return list(db.execute(query.order_by(invitations.c.id)))


def models_token(db: Transaction) -> str | None:
    """The token of the models' link, if there is one that has not been revoked."""
    live = select(invitations.c.token).where(invitations.c.for_models, ~invitations.c.revoked)
    return db.execute(live).scalar_one_or_none()


def revoke_invitation(db: Transaction, token: str) -> None:
    """Stop an invitation from admitting anyone else."""
    db.execute(update(invitations).where(invitations.c.token == token).values(revoked=True))
