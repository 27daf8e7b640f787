"""The toy kind is listed for every test here."""

import pytest

from tests.kinds import toy


@pytest.fixture(scope="module", autouse=True)
def toy_kind(tmp_path_factory):
    with toy.installed(tmp_path_factory.mktemp("toy")):
        yield
