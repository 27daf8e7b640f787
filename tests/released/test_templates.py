"""The `campaign.toml` that each released template wrote still loads."""

import shutil
import tomllib

import pytest

from tests.released.compare import assert_holds
from tests.released.files import TEMPLATES
from tests.released.product import serving


@pytest.mark.parametrize("name", ["citation-screening", "disease-mentions", "galaxy-questions"])
def test_a_template_s_settings_load(name, tmp_path):
    path = shutil.copy(TEMPLATES / f"{name}.toml", tmp_path / "campaign.toml")
    written = tomllib.loads(path.read_text(encoding="utf-8"))
    with serving(tmp_path) as browser:
        shown = browser.get("/api/v1/campaign").json()
    task = "labels" if "labels" in written else "questions"
    assert_holds(shown, {key: written[key] for key in ("title", "description", task)})
