"""The only internal names that these tests use. Repoint them when modules move."""

from crowdtally.campaign.folder import open_campaign
from crowdtally.campaign.people.roster import invitations
from crowdtally.campaign.settings import Settings
from crowdtally.cli.main import build_app, main
from crowdtally.kinds import task_settings
from crowdtally.web.app import create_app

__all__ = [
    "Settings",
    "build_app",
    "create_app",
    "invitations",
    "main",
    "open_campaign",
    "task_settings",
]
