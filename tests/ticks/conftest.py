"""The fixtures of the folders whose parts several ticks go through."""

from tests.campaign.conftest import database_url, make
from tests.formats.conftest import heard, save

__all__ = ["database_url", "heard", "make", "save"]
