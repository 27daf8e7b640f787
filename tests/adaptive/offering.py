"""What a campaign does with a fit: offer the doubtful items, and let a worker choose among them."""

from crowdtally.adaptive.stopping import Doubt, advise, choose


def best_for(fitted, policy, worker, group, readings):
    """The item that this worker gets, of some that have so many `readings`, or None."""
    advice = advise(fitted, policy, list(readings), list(readings.values()), group)
    rows = advice.filter(reason="doubt").select("item", "priority", "readings").rows()
    doubts = {item: Doubt(*rest) for item, *rest in rows}
    return next(iter(doubts and choose(fitted, policy, worker, group, doubts)), None)
