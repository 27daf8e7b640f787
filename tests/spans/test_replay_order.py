"""A replay's files have one order, whatever the order of what it was given."""

from crowdtally.adaptive.policy import Policy
from crowdtally.adaptive.replay import EVEN, replay
from crowdtally.data.documents import Corpus
from crowdtally.spans.replay import SpanRecording
from tests.spans.crowds import part


def test_curves_go_by_method_and_then_by_cost_whatever_the_order_of_rows(simulated):
    few = part(simulated, sorted(simulated.documents)[:5])
    backwards = Corpus(dict(reversed(few.documents.items())), few.readings[::-1])
    first, again = (
        replay(SpanRecording, crowd, budget=0.5, policy=Policy()) for crowd in (few, backwards)
    )
    methods = ["Adaptive", EVEN, f"{EVEN}, {SpanRecording.vote_name}"]
    places = [(methods.index(method), cost) for method, cost, _ in first.curves.rows()]
    assert places == sorted(places)
    assert first.curves["method"].n_unique() == len(methods)
    assert again.curves.equals(first.curves)
    assert all(again.tables[name].equals(table) for name, table in first.tables.items())
