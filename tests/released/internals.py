"""The only internal names that these tests use. Repoint them when modules move."""

from crowdtally.campaign.settings import Settings
from crowdtally.cli.main import build_app, main
from crowdtally.web.app import create_app

__all__ = ["Settings", "build_app", "create_app", "main"]
