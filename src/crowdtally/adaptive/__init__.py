"""Adaptive collection, the same for every kind of answer: when to stop, who reads what, replay."""
