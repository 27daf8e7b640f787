"""The tables of a campaign's people, items, work and pay.

`readings` and `ledger` are the evidence, and are only appended to, though a reading's score follows
its gold. The counters in `campaign`, `queue`, `workers` and `sittings` change in the same
transaction as the rows that they count, so that a request costs the same however large the campaign
is. Times are Unix seconds.
"""

from decimal import Decimal

import sqlalchemy as sa

from crowdtally.store.schema.parts import Cost, Json, Money, link, partial_index, required, table


def _role() -> sa.Column[str]:
    """An item's `Role`. The database keeps the column's released name."""
    return sa.Column("kind", sa.Text, nullable=False, key="role")


# A query uses a partial index only if it spells out the same condition, with no parameters.
HAS_ROOM = "taken < wanted"
IS_FRESH = "fresh"
IS_STALE = "stale"
IS_OPEN = "state = 'open'"
IS_SKIPPED = "state = 'skipped'"
IS_MODEL = "model IS NOT NULL"
BEFORE_MODELS = f"model_taken = 0 AND {HAS_ROOM}"
AFTER_MODELS = f"model_taken > 0 AND {HAS_ROOM}"

campaign = table(
    "campaign",
    required("secret", sa.Text),
    sa.Column("password_hash", sa.Text),
    required("paused", sa.Boolean, False),
    required("samples", sa.Boolean, False),  # Whether the items are still the template's.
    sa.Column("rules", Json),  # The settings that the stored items were last brought in line with.
    sa.Column("settings_text", sa.Text),  # campaign.toml as last accepted, for every process.
    required("committed", Money, Decimal(0)),  # The ledger's total, plus open leases.
    required("studies_cost", Money, Decimal(0)),  # Prolific's rewards and top-ups, with fees.
    required("fee_share", Money, Decimal(0)),  # What Prolific adds to a bonus of 1.
    required("restored", sa.Boolean, False),  # If so, it may have lost the record of a payment.
    required("revision", sa.BigInteger, 0),  # Rises with each change that a fit would notice.
    required("edits", sa.BigInteger, 0),  # The part of them that were not readings or lapses.
    required("fitted_revision", sa.BigInteger, 0),
    required("refit_due_at", sa.Double, 0.0),
    required("refit_took", sa.Double, 0.0),  # The length of the last fit, in seconds.
    sa.Column("refitted_at", sa.Double),
    sa.Column("refit_error", sa.Text),
    required("refit_wanted", sa.Boolean, False),  # Whether somebody has no work until the next.
    sa.Column("fitter", sa.Text),  # The name of the one that fits, while any others stand by.
    sa.Column("fitter_seen_at", sa.Double),  # Null if no server has yet expected one.
    sa.Column("fitter_died_at", sa.Double),
)

# The campaign's `committed` and `revision` are its own, plus these. See `store/purses.py`.
purses = table(
    "purses",
    required("committed", Money, Decimal(0)),
    required("revision", sa.BigInteger, 0),
    sa.Column("spare", sa.BigInteger, sa.CheckConstraint("spare >= 0", "no_overspend")),
)

attempts = table(
    "attempts",
    sa.Column("key", sa.Text, primary_key=True),
    required("made", sa.Integer),
    required("expires_at", sa.Double),
)

invitations = table(
    "invitations",
    sa.Column("token", sa.Text, nullable=False, unique=True),
    required("group_name", sa.Text),
    required("created_at", sa.Double),
    required("revoked", sa.Boolean, False),
    required("for_models", sa.Boolean, False),  # The models' link, which names no group.
)

items = table(
    "items",
    sa.Column("name", sa.Text, nullable=False, unique=True),
    required("title", sa.Text),
    required("text", sa.Text),
    required("passages", Json),
    required("image", sa.Text),
    sa.Column("gold", Json),
    sa.Column("payload", Json),
    sa.Column("suggested", Json),
    # These three go with `gold`. Who gave it is the organiser or an audit, or null for a file.
    sa.Column("settled_by", sa.Text),
    sa.Column("exclusion_reason", sa.Text),
    sa.Column("note", sa.Text),
)

# The changing part of each item, kept apart so that a lease does not rewrite its text.
# `wanted`, `taken` and `readings` are of people. Models are counted apart, and fill no item.
queue = table(
    "queue",
    link("item_id", "items", key=True),
    _role(),
    required("position", sa.Integer, 0),  # The order of training items.
    required("wanted", sa.Integer),  # Readings to buy whatever the model says.
    required("taken", sa.Integer, 0),  # Readings, plus open leases.
    required("readings", sa.Integer, 0),  # Those that are not set aside.
    # The places that the latest lease left, of the most that the item can have.
    sa.Column("spare", sa.Integer, sa.CheckConstraint("spare >= 0", "no_overfill")),
    required("newcomers", sa.Integer, 0),  # The part of `taken` that newcomers hold.
    required("model_taken", sa.Integer, 0),  # Models' readings, open leases and skips.
    required("model_readings", sa.Integer, 0),
    required("excluded", sa.Boolean, False),  # By a model, or by the fit after a model's reading.
    required("lot", sa.Double),  # Uniform, and drawn again at each lease: the random order.
    required("audit_lot", sa.Double),  # Uniform, and drawn once: the lowest are the audit sample.
    required("fresh", sa.Boolean, False),  # Whether it has changed since the last fit.
    required("chance", sa.Double, 0.0),  # How likely it is to be relevant, to order unread items.
    sa.Column("skipped_at", sa.Double),  # When the organiser last put off settling it.
    # Whether its outcome is out of date. Every update sets this, unless it says otherwise.
    sa.Column("stale", sa.Boolean, nullable=False, server_default=sa.true(), onupdate=sa.true()),
    partial_index("ix_queue_stale", "item_id", where=IS_STALE),
    partial_index("ix_queue_likeliest", "taken", "chance", "lot", where=HAS_ROOM),
    partial_index("ix_queue_random", "lot", where=HAS_ROOM),
    partial_index("ix_queue_least_read", "taken", "lot", where=HAS_ROOM),
    partial_index("ix_queue_fresh", "taken", "lot", where=IS_FRESH),
    partial_index("ix_queue_before_models", "audit_lot", where=BEFORE_MODELS),
    partial_index("ix_queue_after_models", "taken", "lot", where=AFTER_MODELS),
    sa.Index(None, "role", "taken", "lot"),
    sa.Index(None, "audit_lot"),
)
IS_READ = queue.c.readings + queue.c.model_readings > 0

workers = table(
    "workers",
    sa.Column("name", sa.Text, nullable=False, unique=True),
    required("recruited", sa.Boolean),  # Whether the name came in their link.
    required("group_name", sa.Text),
    sa.Column("invitation_id", sa.ForeignKey("invitations.id")),
    sa.Column("token_hash", sa.Text, unique=True),
    required("joined_at", sa.Double),
    sa.Column("consented_at", sa.Double),
    required("quiz_tries", sa.Integer, 0),
    sa.Column("quiz_score", sa.Double),
    sa.Column("qualified", sa.Boolean),  # Null until they pass the quiz or run out of tries.
    required("surveyed", sa.Boolean, False),
    sa.Column("survey", Json),
    required("blocked", sa.Boolean, False),
    required("erased", sa.Boolean, False),
    required("out_of_gold", sa.Boolean, False),
    required("strikes", sa.Integer, 0),  # Failed gold items in a row.
    required("readings", sa.Integer, 0),
    required("trained", sa.Integer, 0),
    required("earned", Money, Decimal(0)),
    sa.Column("lease_id", sa.Integer),  # Their latest assignment, until they move on from it.
    sa.Column("sitting_id", sa.Integer),
    sa.Column("origin", sa.Text),  # Their invitation, or a short digest of their address.
    required("newcomer", sa.Boolean, True),  # Whether they have yet to pass gold.
    required("allowance", Money, Decimal(0)),  # What a newcomer's earnings may rise to ...
    required("allowance_until", sa.Double, 0.0),  # ... and until when that is kept for them.
    sa.Column("blocked_by", sa.Text),  # gold or organiser.
    required("pardoned_readings", sa.Integer, 0),  # Failed gold among so many is forgiven.
    required("set_aside", sa.Boolean, False),  # Whether their readings are left out of results.
    sa.Column("model", sa.Text),  # The model's name, or null for a person. The rest is of models.
    required("skipped", sa.Integer, 0),
    sa.Column("input_tokens", sa.BigInteger),  # These three are null until it reports them.
    sa.Column("output_tokens", sa.BigInteger),
    sa.Column("cost", Cost),
    required("busy_until", sa.Double, 0.0),  # Until then it is taken to be at work.
    required("reached_lot", sa.Double, 0.0),  # Its place in a round of all items, by `audit_lot`.
    sa.Index(None, "origin", "joined_at"),
    partial_index("ix_workers_models", "busy_until", where=IS_MODEL),
)
IS_PERSON = workers.c.model.is_(None)

prompts = table("prompts", link("worker_id", "workers", key=True), required("prompt", sa.Text))

sittings = table(
    "sittings",
    link("worker_id", "workers"),
    required("study", sa.Text),
    required("submission", sa.Text),
    required("started_at", sa.Double),
    sa.Column("ended_at", sa.Double),
    sa.Column("outcome", sa.Text),
    sa.Column("ending", sa.Text),
    required("readings", sa.Integer, 0),
    required("seconds", sa.Double, 0.0),
    sa.Index(None, "worker_id"),
)

assignments = table(
    "assignments",
    link("worker_id", "workers"),
    link("item_id", "items"),
    _role(),
    required("reason", sa.Text),
    required("detail", sa.Text),
    required("price", Money),
    required("state", sa.Text),  # open, done, lapsed or skipped.
    required("leased_at", sa.Double),
    required("expires_at", sa.Double),
    sa.Column("suggestion", Json),  # The item's, at the time, and whether this lease shows it.
    sa.Column("input_tokens", sa.Integer),  # These three are as a model reported them.
    sa.Column("output_tokens", sa.Integer),
    sa.Column("cost", Cost),
    sa.Column("skip_reason", sa.Text),
    sa.Column("skipped_before", sa.Integer),  # The position of the worker's next reading.
    sa.Index(None, "item_id", "worker_id"),
    partial_index("ix_assignments_open", "expires_at", where=IS_OPEN),
    partial_index("ix_assignments_held", "worker_id", where=IS_OPEN),
    partial_index("ix_assignments_skipped", "worker_id", "id", where=IS_SKIPPED),
    sqlite_autoincrement=True,  # A browser may still hold the number of a deleted sample's lease.
)

readings = table(
    "readings",
    link("assignment_id", "assignments", key=True),
    link("worker_id", "workers"),
    link("item_id", "items"),
    link("sitting_id", "sittings"),
    required("position", sa.Integer),  # 1, 2, … for each worker.
    required("answer", Json),  # In the form that the task stores.
    sa.Column("score", sa.Double),
    required("seconds", sa.Double),
    required("submitted_at", sa.Double),
    sa.Column("exclusion_reason", sa.Text),
    sa.Column("note", sa.Text),
    sa.UniqueConstraint("worker_id", "item_id"),
    sa.Index(None, "worker_id", "position"),
    partial_index("ix_readings_scored", "worker_id", "score", where="score IS NOT NULL"),
    sa.Index(None, "item_id"),
)

ledger = table(
    "ledger",
    link("worker_id", "workers"),
    required("reason", sa.Text),
    required("amount", Money),
    required("created_at", sa.Double),
    sa.Index(None, "worker_id"),
    partial_index("ix_ledger_survey", "worker_id", where="reason = 'survey'", unique=True),
)

payouts = table(
    "payouts",
    required("study", sa.Text),
    required("state", sa.Text),  # sending, paid, cancelled or top-up.
    sa.Column("remote_id", sa.Text),
    required("created_at", sa.Double),
    required("updated_at", sa.Double),
)

payout_lines = table(
    "payout_lines",
    link("payout_id", "payouts", key=True),
    link("worker_id", "workers", key=True),
    required("amount", Money),
)

# What Prolific last said of each study.
studies = table(
    "studies",
    sa.Column("study", sa.Text, primary_key=True),
    required("is_draft", sa.Boolean),
    required("had_sitting", sa.Boolean),  # Whether a submission ever matched one, erased or not.
    required("rewards", Money),  # For every place, until the study is complete.
    required("fees", Money),  # Fees and tax on the rewards.
    required("bonuses", Money),
    sa.Column("unreviewed_since", sa.Double),  # The oldest submission that awaits review.
    required("read_at", sa.Double),
)

# The last four tables are the snapshot that a refit publishes. All of it can be derived again.
conclusions = table(
    "conclusions",
    link("item_id", "items", key=True),
    required("answer", Json),
    required("probabilities", Json),
    required("doubt", sa.Double),
    sa.Index(None, "doubt"),
)

offers = table(
    "offers",
    link("item_id", "items", key=True),
    sa.Column("group_name", sa.Text, primary_key=True),
    required("priority", sa.Double),
    sa.Index(None, "group_name", "priority", "item_id"),
)

estimates = table(
    "estimates",
    link("worker_id", "workers", key=True),
    required("rates", Json),
    sa.Column("quality", sa.Double),  # The task's measure, as a mean over `rates`.
    sa.Column("warning_sign", sa.Text),
)

reading_values = table(
    "reading_values",
    sa.Column("revision", sa.BigInteger, primary_key=True, autoincrement=False),
    required("contents", sa.LargeBinary),
)
