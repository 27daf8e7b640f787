"""The organiser's password: the format that is stored now, and the one that was before."""

import pytest
from werkzeug.security import check_password_hash

from crowdtally.campaign.backup import back_up, restore
from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people import passwords
from crowdtally.store import state
from crowdtally.web.visit import COOKIE_SECONDS
from tests.web.sites import Visitor, make_campaign

# An earlier release wrote both, for the password "ﬁrst pässword" and the campaign secret "fixed".
EARLIER_HASH = (
    "scrypt1$5f0c1d9e7a3b48c2a6e4d8b0c2f41e77$"
    "31416f2525e01fc7093af53c5e781fd4a63c12c045138d133be39c56e6ef6f63"
)
EARLIER_COOKIE = (
    "crowdtally-organiser-f9c20d45="
    "b94568254cffa233bcc6d22d3ab631c51ddc6fc9d2d056d6f9507d632c38b964"
    ".ay90kg.lGNtsBqYoYV0rm6GMMSi9Z9LYmxsAibHgN_CEswQJ8U"
)


@pytest.fixture
def quick_passwords():
    """These tests hash at full strength."""


@pytest.fixture
def campaign(tmp_path):
    make_campaign(tmp_path / "campaign")
    with open_campaign(tmp_path / "campaign") as campaign:
        yield campaign


def store_earlier_hash(campaign):
    with campaign.database.write() as db:
        state.change(db, password_hash=EARLIER_HASH, secret="fixed")


def test_a_password_is_stored_in_werkzeugs_format(campaign):
    passwords.set_password(campaign, "ﬁrst pässword\ud800")
    assert check_password_hash(passwords.stored_hash(campaign), "first pässword?")
    assert passwords.has_password(campaign)
    assert passwords.is_password(campaign, "first pa\u0308ssword\ud800")
    assert not passwords.is_password(campaign, "second pässword")


def test_a_token_is_not_a_password_nor_a_password_a_token(campaign):
    assert not passwords.is_password(campaign, "") and not passwords.is_set_up_token(campaign, "")
    token = passwords.new_set_up_token(campaign)
    assert passwords.is_set_up_token(campaign, token)
    assert not passwords.has_password(campaign) and not passwords.is_password(campaign, token)
    passwords.set_password(campaign, token)
    assert not passwords.is_set_up_token(campaign, token)


def test_an_earlier_hash_survives_a_backup(campaign, tmp_path):
    store_earlier_hash(campaign)
    back_up(campaign, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "restored")
    with open_campaign(tmp_path / "restored") as restored:
        assert passwords.has_password(restored)
        assert passwords.is_password(restored, "first pässword")
        assert not passwords.is_password(restored, "first password")


def test_an_earlier_password_and_cookie_still_sign_in(serve, monkeypatch):
    monkeypatch.setitem(COOKIE_SECONDS, "organiser", 10**10)

    def make_earlier_campaign(folder):
        make_campaign(folder)
        with open_campaign(folder) as campaign:
            store_earlier_hash(campaign)

    monkeypatch.setattr("tests.web.sites.make_campaign", make_earlier_campaign)
    site = serve()
    visitor = Visitor(site.url)
    assert visitor.send_form("/organiser/sign-in", password="wrong").status_code == 401
    assert visitor.send_form("/organiser/sign-in", password="ﬁrst pässword").status_code == 200
    page = Visitor(site.url).get("/organiser", headers={"Cookie": EARLIER_COOKIE})
    assert page.url.path == "/organiser"
