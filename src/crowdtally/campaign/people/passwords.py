"""The organiser's password, the one-time token that lets them choose it, and a limit on guesses.

The campaign stores a hash of the password or the token, in Werkzeug's format. A browser's session
is derived from that hash, so it is never rewritten until the password is reset.
"""

import hashlib
import hmac
import secrets
import unicodedata

from werkzeug.security import check_password_hash, generate_password_hash

from crowdtally.campaign.folder import Campaign
from crowdtally.store import state

_PASSWORD_METHOD = "scrypt:16384:8:5"
_TOKEN_METHOD = "pbkdf2:sha256:1"  # A token is too random to guess, so its hash need not be slow.


def stored_hash(campaign: Campaign) -> str | None:
    """The hash of the password or the set-up token, once there is one."""
    with campaign.database.read() as db:
        return state.get(db).password_hash


def has_password(campaign: Campaign) -> bool:
    """Whether the organiser has chosen a password."""
    return (stored_hash(campaign) or "").startswith("scrypt")


def set_password(campaign: Campaign, password: str) -> None:
    """Store a new password, which uses up the set-up token."""
    _store(campaign, generate_password_hash(_normalised(password), _PASSWORD_METHOD))


def is_password(campaign: Campaign, given: str) -> bool:
    """Whether this is the organiser's password."""
    stored = stored_hash(campaign) or ""
    return stored.startswith("scrypt") and _matches(stored, given)


def new_set_up_token(campaign: Campaign) -> str:
    """Forget any password, and return a token that lets its holder choose a new one."""
    token = secrets.token_urlsafe(24)
    _store(campaign, generate_password_hash(token, _TOKEN_METHOD))
    return token


def is_set_up_token(campaign: Campaign, given: str) -> bool:
    """Whether this is the latest set-up token, and it is unused."""
    stored = stored_hash(campaign) or ""
    return stored.startswith((_TOKEN_METHOD, "setup1")) and _matches(stored, given)


def take_attempt(campaign: Campaign, key: str, limit: int, seconds: float) -> float:
    """Count an attempt and return 0, or after `limit` in `seconds` return how long to wait."""
    with campaign.database.write() as db:
        return state.take_attempt(db, key, limit, campaign.clock(), seconds)


def clear_attempts(campaign: Campaign, key: str) -> None:
    """Forget the attempts counted under this key."""
    with campaign.database.write() as db:
        state.clear_attempts(db, key)


def _store(campaign: Campaign, hashed: str) -> None:
    with campaign.database.write() as db:
        state.change(db, password_hash=hashed)


def _normalised(secret: str) -> str:
    """The same text from any keyboard, without the lone surrogates that UTF-8 cannot hold."""
    return unicodedata.normalize("NFKC", secret).encode(errors="replace").decode()


def _matches(stored: str, given: str) -> bool:
    """Older campaigns hold a SHA-256, of the token or the scrypt key, in a format of their own."""
    method, salt, digest = stored.split("$")
    if method not in ("scrypt1", "setup1"):
        return check_password_hash(stored, _normalised(given))
    key = _normalised(given).encode()
    if method == "scrypt1":
        key = hashlib.scrypt(key, salt=salt.encode(), n=2**14, r=8, p=5)
    return hmac.compare_digest(digest, hashlib.sha256(key).hexdigest())
