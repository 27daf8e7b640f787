import pytest

from crowdtally.labels.models import MODELS, model_class
from crowdtally.notices import collecting


@pytest.fixture(params=MODELS)
def make(request):
    """Each label model's constructor in turn."""
    settings = {"max_iterations": 300} if request.param == "hybrid-confusion" else {}
    return lambda **more: model_class(request.param)(**settings | more)


@pytest.fixture(autouse=True)
def warned():
    """The warnings that a test's library calls have given so far."""
    with collecting(quiet=True) as warnings:
        yield warnings
