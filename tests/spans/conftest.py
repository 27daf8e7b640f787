import pytest

from crowdtally.formats.corpus import write_corpus
from crowdtally.spans.aggregate import aggregate_spans
from crowdtally.spans.samples import sample_corpus
from crowdtally.spans.simulate import simulate_spans


@pytest.fixture(scope="session")
def truth():
    return sample_corpus(60)


@pytest.fixture(scope="session")
def simulated(truth):
    return simulate_spans(truth, n_workers=16, readers=5, guessers=2)


@pytest.fixture(scope="session")
def merged(simulated, truth):
    return aggregate_spans(simulated, truth=truth)


@pytest.fixture(scope="session")
def saved(simulated, truth, tmp_path_factory):
    """A folder with annotations.csv, documents.jsonl and truth.csv."""
    folder = tmp_path_factory.mktemp("crowd")
    write_corpus(simulated, folder / "annotations.csv")
    write_corpus(truth, folder / "truth.csv")
    return folder
